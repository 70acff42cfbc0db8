"""One half of the open-set protocol on `digits`, and its claims in other formats."""

from copy import copy
from itertools import pairwise

import av
import numpy as np
import pytest
import soundfile
import soxr
from scipy.signal import butter, sosfilt

import sklearn_talker as st
from sklearn_talker.datasets import load_corpus
from sklearn_talker.decisions import _claims


@pytest.fixture(scope="module")
def digits(shared):
    digits = load_corpus(shared / "corpora" / "digits")
    X, y, role = digits.data, digits.target, digits.role
    is_own = np.isin(y, sorted(set(y[role == "test"]))[::2])
    rows = (role == "background") | (role == "enroll") & is_own
    digits.verifier = st.TalkerVerifier(
        lexicon=digits.lexicon,
        background_talkers=sorted(set(y[role == "background"])),
        n_jobs=2,
    ).fit(X[rows], y[rows])
    digits.own, digits.claimed = (
        X[is_own & (role == "test")],
        y[is_own & (role == "test")],
    )
    digits.strangers = X[~is_own & (role == "test")]
    digits.accepted = digits.verifier.verify(digits.own, digits.claimed)
    return digits


def test_error_rates_on_one_digit(digits):
    verifier = digits.verifier
    is_claimed = digits.claimed[:, None] == verifier.classes_
    true = verifier.score_samples(digits.own)[is_claimed]
    false = verifier.score_samples(digits.strangers).ravel()
    trials = np.repeat([1, 0], [len(true), len(false)]), np.concatenate([true, false])
    assert st.equal_error_rate(*trials) <= 0.04
    assert st.cllr(*trials) <= 0.25
    assert digits.accepted.mean() >= 0.75
    assert np.mean(false >= verifier.threshold_) <= 0.02
    assert (
        np.isin(verifier.identify(digits.strangers), verifier.classes_).mean() <= 0.02
    )


def test_newcomers_are_found_to_be_alike(digits):
    assert 0.01 < digits.verifier.state_.trained.prior.newcomer < 0.15


def test_each_of_many_training_talkers_has_a_kinship(digits):
    voices = digits.verifier.state_.voices
    assert 0.5 < voices.kinship.mean() < 1


def test_the_right_talker_saying_another_digit_is_refused(digits):
    others = (
        [word for word in digits.lexicon if word != u.transcript] for u in digits.own
    )
    misread = [
        st.Utterance(u.data, sample_rate=u.sample_rate, transcript=words[i % 9])
        for i, (u, words) in enumerate(zip(digits.own, others, strict=True))
    ]
    assert digits.verifier.verify(misread, digits.claimed).mean() <= 0.03


def mixed(X, sound, rng, snr=10):
    """Return the recordings with random stretches of one sound behind them."""
    starts = rng.integers(len(sound), size=len(X))
    parts = (
        np.resize(np.roll(sound, s), len(u.data))
        for s, u in zip(starts, X, strict=True)
    )
    return [
        u.with_data(u.data + part * u.data.std() / part.std() / 10 ** (snr / 20))
        for u, part in zip(X, parts, strict=True)
    ]


def sound(shared, name):
    if name == "hum":
        return np.sin(np.outer(np.arange(3200), range(1, 12)) * np.pi / 160).sum(axis=1)
    u = st.load_audio(shared / "corpora" / "sounds" / f"{name}.opus")
    return soxr.resample(u.data, u.sample_rate, 16000)


@pytest.fixture(scope="module")
def newcomers(digits):
    """The other half's talkers, saying four digits at a time."""
    is_new = ~np.isin(digits.target, digits.verifier.classes_)
    return [
        st.join_utterances(digits.data[rows], digits.target[rows], 4)
        for rows in (is_new & (digits.role == role) for role in ("enroll", "test"))
    ]


@pytest.mark.parametrize("n_enrolled", [1, 3])
@pytest.mark.parametrize("name", ["hum", "music-jazz", "city"])
def test_strangers_who_share_a_sound_stay_out(
    digits, newcomers, shared, rng, name, n_enrolled
):
    (X, y), (claims, speakers) = newcomers
    behind, accepted = sound(shared, name), []
    claims, speakers = np.array(mixed(claims[::2], behind, rng)), speakers[::2]
    # The rate is that over groups, since one pair of like voices is 5% of a group.
    for talkers in np.unique(y)[:9].reshape(-1, n_enrolled):
        verifier = copy(digits.verifier)
        for talker in talkers:
            verifier.enroll(mixed(X[y == talker], behind, rng), talker)
        scores = verifier.score_samples(claims[~np.isin(speakers, talkers)])
        own = scores[:, np.isin(verifier.classes_, talkers)]
        accepted.append(np.mean(own >= verifier.threshold_))
    assert np.mean(accepted) <= 0.02


@pytest.mark.parametrize("name", ["fireplace", "summer-night"])
def test_strangers_single_words_stay_out_in_a_shared_sound(digits, shared, rng, name):
    behind, accepted = sound(shared, name), []
    is_new = ~np.isin(digits.target, digits.verifier.classes_)
    rows = np.flatnonzero(is_new & (digits.role == "test"))[::7]
    claims = np.array(mixed(digits.data[rows], behind, rng))
    for talker in np.unique(digits.target[rows])[:5]:
        own = digits.data[(digits.target == talker) & (digits.role == "enroll")]
        verifier = copy(digits.verifier).enroll(mixed(own[:10], behind, rng), talker)
        scores = verifier.score_samples(claims[digits.target[rows] != talker])
        accepted.append(scores[:, verifier.classes_ == talker] >= verifier.threshold_)
    assert np.concatenate(accepted).mean() <= 0.02


def test_music_alone_is_never_the_talker_who_enrolled_over_it(
    digits, newcomers, shared, rng, monkeypatch
):
    (X, y), _ = newcomers
    music = sound(shared, "music-jazz")
    verifier = copy(digits.verifier).enroll(mixed(X[y == y[0]], music, rng, 20), "ada")
    pieces, _ = st.cut_utterances([music], [0], 3, sample_rate=16000)
    monkeypatch.setattr(_claims, "least_evidence", lambda *_: -np.inf)
    columns = verifier.explain(pieces, "ada", prompts=next(iter(digits.lexicon)))
    assert set(columns["reason"]) == {"no speech"}


def test_the_recipe_refuses_an_enrollment_of_two_people(digits, newcomers):
    (X, y), _ = newcomers
    talkers, n_refused = np.unique(y)[:6], 0
    for first, second in pairwise(talkers):
        copy(digits.verifier).enroll(X[y == first], "ada")
        try:
            copy(digits.verifier).enroll([*X[y == first], *X[y == second]], "ada")
        except ValueError as error:
            n_refused += "different people" in str(error)
    assert n_refused >= 3


def write_m4a(path, samples, rate):
    with av.open(str(path), "w") as file:
        stream = file.add_stream("aac", rate=rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], format="fltp", layout="mono")
        frame.sample_rate = rate
        file.mux(stream.encode(frame) + stream.encode())


def writer(change=lambda samples: samples, **options):
    return lambda path, samples, rate: soundfile.write(
        path, change(samples), rate, **options
    )


@pytest.mark.parametrize(
    ("name", "rate", "write"),
    [
        ("24 bit.wav", 48000, writer(subtype="PCM_24")),
        pytest.param(
            "8 bit.wav",
            16000,
            writer(subtype="PCM_U8"),
            marks=pytest.mark.xfail(strict=True, reason="Its noise buries the treble."),
        ),
        ("Café.FLAC", 44100, writer()),
        ("a.mp3", 44100, writer()),
        ("a.ogg", 16000, writer()),
        ("a.opus", 48000, writer(format="OGG", subtype="OPUS")),
        ("a.sph", 16000, writer(format="NIST")),
        ("a.m4a", 44100, write_m4a),
        ("dead channel.wav", 16000, writer(lambda x: np.column_stack([0 * x, x]))),
        ("quiet.wav", 16000, writer(lambda x: x / 10)),
        ("offset.wav", 16000, writer(lambda x: 0.8 * x + 0.1)),
        ("padded.wav", 44100, writer(lambda x: np.pad(x, 100_001))),
    ],
)
def test_the_same_speech_gets_the_same_decision(digits, tmp_path, name, rate, write):
    path, X = tmp_path / name, []
    # These change the most, and a third of the claims cannot tell 4% from 5%.
    rows = slice(None, None, 1 if name in ("a.m4a", "padded.wav") else 3)
    for u in digits.own[rows]:
        write(path, soxr.resample(u.data, u.sample_rate, rate).clip(-1, 1), rate)
        X.append(st.load_audio(path, transcript=u.transcript))
    changed = digits.verifier.verify(X, digits.claimed[rows]) != digits.accepted[rows]
    assert changed.mean() <= 0.05


def test_claims_at_8_khz_still_work(digits):
    def narrowed(X):
        return [u.with_data(soxr.resample(u.data, 16000, 8000), 8000) for u in X]

    verifier = digits.verifier
    assert verifier.verify(narrowed(digits.own), digits.claimed).mean() >= 0.75
    assert verifier.verify(narrowed(digits.strangers), digits.claimed).mean() <= 0.02


def test_a_voice_is_recognised_through_a_phone_line(digits):
    line = butter(4, (300, 3400), "bandpass", fs=8000, output="sos")
    calls = [
        u.with_data(sosfilt(line, soxr.resample(u.data, 16000, 8000)), 8000)
        for u in digits.own
    ]
    verifier = digits.verifier
    true = verifier.score_samples(calls)[digits.claimed[:, None] == verifier.classes_]
    assert np.mean(true >= verifier.threshold_) >= 0.75
