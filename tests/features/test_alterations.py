"""Altered copies of speech, its bandwidth, and the options that the recipe uses."""

import numpy as np
import pytest
import soxr
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

import sklearn_talker as st
from sklearn_talker import Utterance, change_speed, degrade
from sklearn_talker.features import NARROW, TELEPHONE, WIDE, band_of, to_telephone


def tone(hz, rate=8000):
    samples = np.sin(2 * np.pi * hz * np.arange(rate) / rate)
    return Utterance(samples, sample_rate=rate, transcript="one")


def peak(u):
    return np.abs(np.fft.rfft(u.data)).argmax() * u.sample_rate / len(u.data)


@pytest.mark.parametrize("factor", [0.5, 0.9, 2])
def test_speed_scales_pitch_and_length(factor):
    (changed,) = change_speed([tone(400)], factor)
    assert peak(changed) == pytest.approx(400 * factor, abs=2)
    assert len(changed.data) == pytest.approx(8000 / factor, abs=1)
    assert (changed.sample_rate, changed.transcript) == (8000, "one")


def test_degraded_copies_are_seeded_and_leave_the_originals(speech):
    X = speech.data[:8]
    before = [u.data.copy() for u in X]
    first, again, other = (degrade(X, random_state=seed) for seed in (0, 0, 1))
    for u, samples, a, b, c in zip(X, before, first, again, other, strict=True):
        assert_array_equal(u.data, samples)
        assert_array_equal(a.data, b.data)
        assert not np.allclose(a.data, c.data)
        assert (a.data.shape, a.transcript) == (samples.shape, u.transcript)


@pytest.mark.parametrize("snr", [10, 25])
def test_the_sound_lies_so_far_below_the_speech(snr):
    clean, noisy = (
        degrade([tone(400)] * 30, snr=(level, level), random_state=0)
        for level in (200, snr)
    )
    ratios = [
        c.data.std() / (n.data - c.data).std()
        for c, n in zip(clean, noisy, strict=True)
    ]
    assert 20 * np.log10(np.median(ratios)) == pytest.approx(snr, abs=0.1)


@pytest.mark.parametrize("same_place", [True, False])
def test_recordings_share_a_room_only_if_asked(same_place):
    a, b = degrade(
        [tone(400)] * 2, snr=(200, 200), same_place=same_place, random_state=0
    )
    assert np.allclose(a.data, b.data, atol=1e-5) == same_place


def test_real_noises_keep_their_pitch_and_are_used_half_the_time():
    noises = [tone(3000, 44100)]
    X = degrade([tone(400)] * 60, snr=(-20, -20), noises=noises, random_state=0)
    assert 0.3 < np.mean([abs(peak(u) - 3000) < 2 for u in X]) < 0.7


@pytest.mark.parametrize("samples", [np.ones(1), np.zeros(500), np.arange(3.0)])
def test_next_to_nothing_is_altered_without_harm(samples):
    X = [Utterance(samples, sample_rate=8000)] * 12
    for u in [*degrade(X, random_state=0), *change_speed(X, 2), to_telephone(X[0])]:
        assert len(u.data) and np.isfinite(u.data).all()
    assert band_of(X[0]) in (TELEPHONE, NARROW)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda X: change_speed(X, 0), "factor must be"),
        (lambda X: degrade(X, snr=10), "snr must be"),
        (lambda X: degrade(X, snr=(20, 10)), "snr must be"),
        (lambda X: degrade(X, noises="street.wav"), "one path"),
        (lambda X: degrade([X[0].data]), "no sample rate"),
    ],
)
def test_a_mistake_is_named(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake([tone(400)])


@pytest.mark.parametrize("rate", [11025, 16000, 44100])
def test_the_band_is_told_from_the_spectrum_and_not_the_rate(rate, rng):
    def stored(u):
        return u.with_data(soxr.resample(u.data, u.sample_rate, rate), rate)

    for tilt in (0, 0.9):
        u = Utterance(
            lfilter([1], [1, -tilt], rng.normal(size=16000)), sample_rate=16000
        )
        narrow = u.with_data(soxr.resample(u.data, 16000, 8000), 8000)
        bands = [band_of(stored(each)) for each in (u, narrow, to_telephone(u))]
        assert bands == [WIDE, NARROW, TELEPHONE]


def test_suppressing_the_energy_keeps_its_slopes(speech):
    X = [speech.data[0], speech.data[0].with_data(speech.data[0].data / 10)]
    frames = st.MFCC(energy=True).fit_transform(X)
    whole = st.Deltas(order=2).fit_transform(frames)[0]
    loud, quiet = st.Deltas(order=2, suppress_energy=True).fit_transform(frames)
    assert_array_equal(loud.data, whole.data[:, 1:])
    assert_allclose(loud.data, quiet.data, atol=1e-2)


def test_bandwidth_spares_the_top_of_the_band(rng):
    noise = rng.normal(size=8000)
    X = [noise, noise + 3 * tone(3900).data * np.hanning(8000)]
    whole, spared = (
        st.LPCCepstrum(bandwidth=share, sample_rate=8000).fit_transform(X)
        for share in (1, 0.9)
    )
    assert np.abs(whole[0].data - whole[1].data).max() > 1
    assert_allclose(spared[0].data, spared[1].data, atol=0.01)


@pytest.mark.parametrize("scale", [False, True])
def test_pieces_are_normalised_as_utterances_of_their_own(scale, rng):
    long, short = (rng.normal(size=(n, 3)).cumsum(axis=0) for n in (310, 20))
    X = [Utterance(long, sample_rate=50), short]
    normalizer = st.CepstralNormalizer(scale=scale, prior_seconds=1).fit(X)
    pieces = [Utterance(piece, sample_rate=50) for piece in np.array_split(long, 3)]
    expected = np.vstack([u.data for u in normalizer.transform([*pieces, short])])
    found = normalizer.set_params(piece_seconds=2).transform(X)
    assert [len(u.data) for u in found] == [310, 20]
    assert_allclose(np.vstack([u.data for u in found]), expected)
