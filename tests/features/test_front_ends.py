from contextlib import suppress

import numpy as np
import pytest
import scipy.fft
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as s
from hypothesis.extra import numpy as hnp
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import solve_toeplitz
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from sklearn_talker import (
    MFCC,
    Autocorrelation,
    CepstralNormalizer,
    Deltas,
    FilterBank,
    FrameUnion,
    FuzzyQuantizer,
    LPCCepstrum,
    SpeechDetector,
    Utterance,
)

FRONT_ENDS = [LPCCepstrum(), LPCCepstrum(band=(200, 3200)), MFCC(), Autocorrelation()]
each_front_end = pytest.mark.parametrize("front_end", FRONT_ENDS, ids=str)
each_audio_step = pytest.mark.parametrize(
    "step", [*FRONT_ENDS, SpeechDetector()], ids=str
)


@pytest.fixture
def wave(speech):
    return speech.data[0].data


def analyze(front_end, samples, rate=8000):
    return (
        clone(front_end).fit_transform([Utterance(samples, sample_rate=rate)])[0].data
    )


def windowed(samples, length, step, preemphasis):
    frames = sliding_window_view(samples.astype(float), length)[::step]
    frames = frames - frames.mean(axis=1, keepdims=True)
    delayed = np.hstack([frames[:, :1], frames[:, :-1]])
    return (frames - preemphasis * delayed) * np.hamming(length)


@pytest.mark.parametrize("rate", [16_000, 48_000])  # 1,200 samples a frame
@pytest.mark.parametrize("scale", ["mel", "linear"])
def test_mfcc_matches_plain_numpy(scale, rate, rng):
    samples, n_fft = rng.normal(size=3 * rate), {16_000: 512, 48_000: 2048}[rate]
    edges = np.linspace(100, 7000, 22)
    if scale == "mel":
        mels = np.linspace(*2595 * np.log10(1 + edges[[0, -1]] / 700), 22)
        edges = 700 * (10 ** (mels / 2595) - 1)
    hertz = np.fft.rfftfreq(n_fft, 1 / rate)
    bank = [np.interp(hertz, edges[i : i + 3], [0, 1, 0]) for i in range(20)]
    spectra = np.fft.rfft(windowed(samples, rate // 40, rate // 100, 0.97), n_fft)
    expected = scipy.fft.dct(
        np.log(abs(spectra) ** 2 @ np.transpose(bank)), norm="ortho"
    )

    mfcc = MFCC(13, 20, scale=scale, low_frequency=100, high_frequency=7000)
    mfcc.set_params(analysis_rate=rate)
    assert_allclose(analyze(mfcc, samples, rate), expected[:, 1:14], atol=1e-4)
    mfcc.set_params(energy=True)
    assert_allclose(analyze(mfcc, samples, rate), expected[:, :13], atol=1e-4)


def test_lpc_features_match_plain_numpy(wave):
    frames = windowed(wave, 360, 120, 0.95)
    lags = np.array([np.correlate(x, x, "full")[359:368] for x in frames])
    filters = [[1, *solve_toeplitz(r[:-1], -r[1:])] for r in lags]
    cepstra = np.fft.irfft(-2 * np.log(abs(np.fft.rfft(filters, 8192))))[:, 1:13]
    lifter = 1 + 6 * np.sin(np.pi * np.arange(1, 13) / 12)

    paper = {
        "frame_length": 0.045,
        "frame_step": 0.015,
        "preemphasis": 0.95,
        "order": 8,
    }
    for front_end, expected in [
        (Autocorrelation(**paper), lags / lags[:, :1]),
        (LPCCepstrum(lifter=None, **paper), cepstra),
        (LPCCepstrum(lifter=12, **paper), cepstra * lifter),
    ]:
        assert_allclose(analyze(front_end, wave), expected, atol=1e-4)


def test_the_band_pass_removes_hum(rng):
    noise, hum = rng.normal(size=8000), 10 * np.sin(2 * np.pi * np.arange(8000) / 160)
    front_end = Autocorrelation(band=(300, 3200))
    clean, humming = analyze(front_end, noise), analyze(front_end, noise + hum)
    assert_allclose(humming[5:], clean[5:], atol=1e-2)


@pytest.mark.parametrize("rate", [8000, 44_100])
@pytest.mark.parametrize("level", [0, 0.3])
@pytest.mark.parametrize("front_end", [*FRONT_ENDS[:2], MFCC()], ids=str)
def test_a_constant_has_a_flat_spectrum(front_end, level, rate):
    assert_allclose(analyze(front_end, np.full(8000, level), rate), 0, atol=1e-4)


def test_a_pure_tone_gives_a_spectrum_that_peaks_there():
    tone = np.sin(2 * np.pi * np.arange(800) / 8)
    cepstra = analyze(LPCCepstrum(64, lifter=None), tone)
    spectra = np.fft.rfft(np.pad(cepstra, [(0, 0), (1, 0)]), 8000).real
    assert_allclose(spectra.argmax(axis=1), 1000, atol=10)


@each_front_end
@pytest.mark.parametrize("n_samples", [1, 2, 100])
def test_a_clip_shorter_than_a_frame_gives_one_frame(front_end, wave, n_samples):
    frames = analyze(front_end, wave[:n_samples], 44_100)
    assert len(frames) == 1 and np.isfinite(frames).all()


@each_front_end
@pytest.mark.parametrize(
    "change",
    [lambda x: x / 10, lambda x: x + 0.2, lambda x: np.int32(x * 2.0**30)],
    ids=["quieter", "dc-offset", "int32"],
)
def test_level_and_offset_have_no_effect(front_end, wave, change):
    assert_allclose(
        analyze(front_end, change(wave)), analyze(front_end, wave), atol=2e-3
    )


@pytest.mark.parametrize("dtype", [np.int16, np.uint8])
def test_integer_samples_are_scaled_as_pcm(dtype):
    limits = np.iinfo(dtype)
    samples = np.array([limits.min, (limits.min + limits.max + 1) // 2], dtype)
    assert_array_equal(analyze(SpeechDetector(), samples), [-1, 0])


@each_front_end
def test_frames_do_not_depend_on_the_batch(front_end, wave, rng):
    loud = [Utterance(rng.normal(0, 1e4, n), sample_rate=8000) for n in (260_001, 77)]
    batch = clone(front_end).fit_transform([*loud, Utterance(wave, sample_rate=8000)])
    assert_allclose(batch[2].data, analyze(front_end, wave), atol=1e-5)


@each_front_end
def test_a_table_of_waveforms_gives_stacked_frames(front_end, wave):
    table = wave[:2000].reshape(2, -1)
    stacked = clone(front_end).set_params(sample_rate=8000).fit_transform(table)
    assert_allclose(stacked, [analyze(front_end, row) for row in table], atol=1e-5)


@each_audio_step
def test_a_path_is_analysed_as_its_samples(step, wave, tmp_path):
    soundfile.write(path := tmp_path / "a.wav", wave, 8000, "FLOAT")
    for result in clone(step).fit_transform([path, str(path)]):
        assert_allclose(result.data, analyze(step, wave), atol=1e-5)


def test_frames_keep_the_transcript_and_state_their_rate(speech):
    frames = MFCC(frame_step=0.02).fit_transform(speech.data[:1])[0]
    assert (frames.sample_rate, frames.transcript) == (50, speech.transcripts[0])


@pytest.mark.parametrize(
    ("rates", "expected"), [([44_100, 8000], 8000), ([48_000, 22_050], 16_000)]
)
def test_the_rate_of_analysis_is_the_lowest_seen_up_to_16_khz(rates, expected):
    X = [Utterance(np.ones(9), sample_rate=rate) for rate in rates]
    assert MFCC().fit(X).analysis_rate_ == expected


def test_audio_at_a_higher_rate_is_resampled(wave):
    narrow = soxr.resample(wave, 8000, 7000)  # resamplers differ at the band's edge
    X = [
        Utterance(soxr.resample(narrow, 7000, r), sample_rate=r) for r in (8000, 44_100)
    ]
    low, high = MFCC(high_frequency=3000).fit(X[:1]).transform(X)
    assert_allclose(high.data[1:-1], low.data[1:-1], atol=0.05)


def test_narrow_band_audio_is_refused_with_the_cure(speech):
    wide = MFCC().fit([Utterance(np.ones(9), sample_rate=16_000)])
    with pytest.raises(ValueError, match=r"utterance 0 is narrow-band.*_rate=8000"):
        wide.transform(speech.data)


@each_audio_step
@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (np.ones(900), "no sample rate"),
        (Utterance([0, np.nan], sample_rate=8000), "NaN"),
        (Utterance([], sample_rate=8000), "empty"),
        (Utterance(np.ones((900, 2)), sample_rate=8000), "stereo"),
        (Utterance(np.ones(9), sample_rate=8), "outside the limits"),
        (Utterance(np.broadcast_to(0.0, 10**9), sample_rate=8000), "4 hours"),
        (Utterance(["a"], sample_rate=8000), "not real numbers"),
    ],
)
def test_a_bad_recording_is_named(step, speech, bad, message, unchanged):
    step = clone(step).fit(speech.data)
    with unchanged(step), pytest.raises(ValueError, match=f"utterance 1 .*{message}"):
        step.transform([speech.data[0], bad])


@each_audio_step
@pytest.mark.parametrize("content", [None, b"", b"RIFF\x24\x08\0\0WAVEfmt "])
def test_a_bad_file_is_named(step, speech, content, tmp_path, unchanged):
    step, path = clone(step).fit(speech.data), tmp_path / "bad.wav"
    if content is not None:
        path.write_bytes(content)
    with unchanged(step), pytest.raises((ValueError, OSError), match=r"bad\.wav"):
        step.fit([speech.data[0], path])


def test_a_stereo_array_is_not_taken_for_many_waveforms():
    with pytest.raises(ValueError, match="channels of one recording"):
        MFCC(sample_rate=8000).fit(np.zeros((8000, 2)))


@pytest.mark.parametrize(
    ("front_end", "message"),
    [
        (MFCC(20, 20), "at least 21 filters"),
        (MFCC(high_frequency=5000), "half the analysis rate"),
        (LPCCepstrum(band=(200, 4000)), "half the analysis rate"),
    ],
)
def test_parameters_that_do_not_fit_together_are_refused(front_end, speech, message):
    with pytest.raises(ValueError, match=message):
        front_end.fit(speech.data)


@each_front_end
def test_a_parameter_spoiled_after_fit_never_reaches_a_kernel(front_end, speech):
    front_end = clone(front_end).fit(speech.data).set_params(frame_length=0)
    with pytest.raises(ValueError, match="frame_length must be"):
        front_end.transform(speech.data)


@each_audio_step
@given(
    samples=hnp.arrays(
        s.sampled_from(["f2", "f4", ">f8", "i2", ">i2", "i8", "u1", "?"]),
        s.integers(0, 600),
    ),
    rate=s.sampled_from([8000, 1000, 11_025.5, 384_000]),
)
def test_any_samples_give_finite_output_or_a_value_error(step, samples, rate):
    with suppress(ValueError):
        output = analyze(step, samples[::-1], rate)
        assert len(output) and np.isfinite(output).all()


@pytest.mark.parametrize("kind", [MFCC, LPCCepstrum, Autocorrelation])
def test_a_noise_floor_is_like_adding_white_noise(kind, rng):
    tone = np.sqrt(2) * np.sin(np.arange(80_000))
    noisy = tone + 10 ** (-20 / 20) * rng.normal(size=len(tone))

    def mean_frame(samples, **options):
        front_end = kind(preemphasis=0, frame_length=0.2, sample_rate=8000, **options)
        return front_end.fit_transform([samples])[0].data.mean(axis=0)

    error = np.linalg.norm(mean_frame(tone, noise_floor=20) - mean_frame(noisy))
    assert error < 0.1 * np.linalg.norm(mean_frame(tone) - mean_frame(noisy))


@pytest.mark.parametrize(
    "front_end",
    [
        MFCC(frame_step=0.02, sample_rate=8000),
        LPCCepstrum(sample_rate=11025),
        FilterBank(frame_step=0.005, sample_rate=8000),
        FrameUnion([("mel", MFCC(frame_step=0.02, sample_rate=8000))]),
    ],
    ids=str,
)
def test_a_table_of_waveforms_keeps_an_unusual_frame_rate(front_end, rng):
    table = rng.normal(size=(3, 4000)).cumsum(axis=1) * [[1], [0.1], [0.01]]
    pipeline = make_pipeline(front_end, CepstralNormalizer(prior_seconds=1))
    stacked, listed = (clone(pipeline).fit_transform(X) for X in (table, list(table)))
    for ours, expected in zip(stacked, listed, strict=True):
        assert ours.sample_rate == expected.sample_rate != 100
        assert_array_equal(ours.data, expected.data)


@pytest.mark.parametrize("container", ["default", "pandas"])
def test_set_output_leaves_sequences_alone(container, speech):
    union = FrameUnion([("lpc", LPCCepstrum())])
    for steps in [(MFCC(), Deltas()), (union, CepstralNormalizer(), FuzzyQuantizer(2))]:
        pipeline = make_pipeline(*steps).set_output(transform=container)
        assert isinstance(pipeline.fit_transform(speech.data[:2])[0], Utterance)
    with pytest.raises(ValueError, match="transform must be"):
        MFCC().set_output(transform="panda")
