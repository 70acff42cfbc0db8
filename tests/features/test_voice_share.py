"""The network that tells a voice from other sounds, and the detector's use of it."""

import numpy as np
import pytest
import soxr
from numpy.testing import assert_allclose

from sklearn_talker import SpeechDetector, Utterance, load_audio
from sklearn_talker.datasets import make_talkers
from sklearn_talker.features import resample, seconds_of, voice_shares

RATE = 16000


def at_rate(samples, rate=RATE):
    return Utterance(np.float32(samples), sample_rate=rate)


def kept(X, voice_share=0.5, margin=0):
    detector = SpeechDetector(45, margin=margin, voice_share=voice_share)
    return detector.fit_transform(X)


@pytest.fixture(scope="module")
def phrase():
    corpus = make_talkers(1, 1, n_words=5, sample_rate=RATE, random_state=3)
    return kept(corpus.data, 0)[0].data


@pytest.fixture(scope="module")
def notes(phrase):
    """Two seconds of a plucked tune, 6 dB below the phrase."""
    time = np.arange(RATE // 4) / RATE
    tune = np.concatenate(
        [
            sum(np.sin(2 * np.pi * k * hz * time) / k for k in range(1, 6))
            * np.exp(-5 * time)
            for hz in (392, 330, 262, 330, 440, 523, 392, 294)
        ]
    )
    return tune * phrase.std() / tune.std() / 2


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_a_tune_goes_and_the_words_stay(phrase, notes, rate):
    X = [
        at_rate(soxr.resample(x, RATE, rate), rate)
        for x in (phrase, np.append(phrase, notes))
    ]
    words = len(phrase) / RATE
    assert seconds_of(kept(X, 0)) == pytest.approx([words, words + 2], abs=0.2)
    assert seconds_of(kept(X)) == pytest.approx([words, words], rel=0.15)


@pytest.mark.parametrize(("seconds", "gain"), [(0.002, 100), (0.03, 30)])
def test_a_bang_does_not_take_the_words_with_it(phrase, rng, seconds, gain):
    bang = gain * abs(phrase).max() * rng.uniform(-1, 1, int(seconds * RATE))
    X = [at_rate(np.insert(phrase, RATE, bang))]
    assert seconds_of(kept(X)) > 0.85 * len(phrase) / RATE


def test_a_margin_is_kept_around_the_voice(phrase, notes):
    X = [at_rate([*notes, *phrase, *notes])]
    assert seconds_of(kept(X, margin=0.2)) >= seconds_of(kept(X)) + 0.4


@pytest.mark.parametrize("n_samples", [1, 159, 160, 401, 32000])
@pytest.mark.parametrize("gain", [0, 1])
def test_a_quarter_of_anything_stays(notes, n_samples, gain):
    X = [at_rate(gain * notes[:n_samples])]
    assert len(kept(X, 1)[0].data) >= len(kept(X, 0)[0].data) / 4


@pytest.mark.parametrize("change", [lambda x: 1e-30 * x, lambda x: 1e9 * x + 1e8])
def test_gain_and_offset_have_no_effect(phrase, change):
    expected, changed = (voice_shares(at_rate(x)) for x in (phrase, change(phrase)))
    for first, second in zip(expected, changed, strict=True):
        assert_allclose(first, second, atol=0.01)


@pytest.mark.parametrize("name", ["music-trumpet", "music-jazz", "birds", "city"])
def test_shares_follow_the_truth_in_real_sounds(shared, name):
    """Neither this talker nor any real sound was in the training."""
    corpora = shared / "corpora"
    voice = load_audio(corpora / "sentences/61/61-70968-0000.flac").data
    voice = np.insert(voice, len(voice) // 2, np.zeros(RATE))  # a pause
    sound = resample(load_audio(corpora / "sounds" / f"{name}.opus"), RATE)[
        : len(voice)
    ]
    sound = np.resize(sound, len(voice)) * voice.std() / sound.std() / 3
    own, other = (
        np.lib.stride_tricks.sliding_window_view(x, 400)[::160].var(axis=1)
        for x in (voice, sound)
    )
    shares = voice_shares(at_rate(voice + sound)).voice
    assert np.mean(shares[own > 10 * other] > 0.5) > 0.85
    assert np.mean(shares[other > 10 * own] < 0.5) > 0.7
