"""Speech passes, and noise, machines and music do not."""

import tracemalloc

import numpy as np
import pytest
import scipy.signal
import soundfile
import soxr
from numpy.testing import assert_allclose

from sklearn_talker import Utterance, load_audio
from sklearn_talker.datasets import make_talkers
from sklearn_talker.features import is_speech, keep_speech, resample
from sklearn_talker.features._speech_cues import measure_cues

RATE = 16000
TIME = np.arange(2 * RATE) / RATE
NOISE = np.random.default_rng(0).normal(size=len(TIME))


def tones(*frequencies):
    return sum(np.sin(2 * np.pi * f * TIME) / k for k, f in enumerate(frequencies, 1))


NOT_SPEECH = {
    "silence": 0 * TIME,
    "offset": 1 + 0 * TIME,
    "white noise": NOISE,
    "rumble": scipy.signal.lfilter([0.1], [1, -0.99], NOISE),
    "bursts": NOISE * (tones(3) > 0),
    "hum": tones(50, 100, 150, 200, 250),
    "buzzer": tones(*range(120, 4000, 120)),
    "pulsed buzzer": tones(*range(120, 4000, 120)) * (tones(2) > 0),
    "throbbing hum": tones(*range(100, 1300, 100)) * (1.1 + tones(3)),
    "tone": tones(440),
    "key press": tones(697, 1209),
    "beeps": tones(800) * (tones(3) > 0),
    "sweep": scipy.signal.chirp(TIME, 100, 2, 3000),
    "one sample": np.ones(1),
    "click": np.pad(NOISE[:40], RATE),
    "bang": np.pad(NOISE[:3000] * np.logspace(0, -2, 3000), RATE),
    "thump": np.pad(tones(80)[:6000] * np.logspace(0, -2, 6000), RATE),
}


def cut(samples, rate=RATE):
    return keep_speech(Utterance(np.float32(samples), sample_rate=rate), 45, margin=0)


def tune(rng, n_voices):
    """Pluck eight random notes or chords."""
    time, harmonics = TIME[: RATE // 4], np.arange(1, 9)[:, None]
    timbre = rng.uniform(0.2, 1, (8, 1)) / harmonics * np.exp(-3 * harmonics * time)
    notes = [
        sum((timbre * np.sin(2 * np.pi * f * harmonics * time)).sum(0) for f in chord)
        for chord in 130 * 2 ** (rng.integers(24, size=(8, n_voices)) / 12)
    ]
    return np.concatenate(notes)


@pytest.fixture(scope="module")
def phrases():
    corpus = make_talkers(6, 2, n_words=4, sample_rate=RATE, random_state=11)
    return [utterance.data for utterance in corpus.data]


@pytest.mark.parametrize("hiss", [0, 0.05])
@pytest.mark.parametrize("sound", NOT_SPEECH)
def test_what_is_not_speech_is_refused(sound, hiss):
    samples = NOT_SPEECH[sound] + hiss * np.resize(NOISE[::-1], len(NOT_SPEECH[sound]))
    assert not is_speech([samples, cut(samples)], sample_rate=RATE).any()


@pytest.mark.parametrize("n_voices", [1, 3])
def test_music_is_refused(rng, n_voices):
    tunes = [tune(rng, n_voices) for _ in range(10)]
    assert not is_speech(tunes, sample_rate=RATE).any()


@pytest.mark.parametrize("hiss", [0, 0.01, 0.1])
def test_pulsed_alarms_are_refused(rng, hiss):
    X = []
    for pitch, pulse in zip(rng.uniform(80, 300, 8), rng.uniform(1, 5, 8), strict=True):
        for alarm in (
            tones(3 * pitch, 5.3 * pitch),
            scipy.signal.chirp(TIME, pitch, 2, 2000),
        ):
            X += [
                alarm * gain + hiss * NOISE
                for gain in (tones(pulse) > 0, 1.1 + tones(pulse))
            ]
    assert not is_speech(X, sample_rate=RATE).any()


def test_single_words_pass(speech):
    assert is_speech(speech.data).all()


@pytest.mark.parametrize("rate", [4000, 11025, 48000])
def test_any_rate_will_do(phrases, rate):
    X = [soxr.resample(samples, RATE, rate) for samples in [phrases[0], NOISE]]
    assert is_speech(X, sample_rate=rate).tolist() == [True, False]


@pytest.mark.parametrize("sound", ["white noise", "hum", "music"])
def test_speech_passes_over_a_quieter_sound(phrases, rng, sound):
    under = tune(rng, 3) if sound == "music" else NOT_SPEECH[sound]
    X = [x + np.resize(under, len(x)) * 0.3 * x.std() / under.std() for x in phrases]
    assert is_speech(X, sample_rate=RATE).all()


@pytest.mark.parametrize("sound", ["click", "bang", "thump"])
def test_a_louder_bump_does_not_hide_speech(phrases, sound):
    X = [np.append(5 * NOT_SPEECH[sound], samples) for samples in phrases]
    assert is_speech(X, sample_rate=RATE).all()


@pytest.mark.parametrize("pitch", [50, 120])
def test_a_word_passes_during_a_thump(speech, pitch):
    time = np.arange(8000) / 8000
    thump = 20 * np.sin(2 * np.pi * pitch * time) * np.exp(-6 * time)
    words = [word.data / abs(word.data).max() for word in speech.data]
    X = [word + np.resize(thump, len(word)) for word in words]
    assert is_speech(X, sample_rate=8000).all()


def test_most_syllables_pass_after_a_far_louder_bang(speech):
    bang = 100 * NOISE[:1200] * np.logspace(0, -1, 1200)
    words = [cut(word.data / abs(word.data).max(), 8000).data for word in speech.data]
    X = [np.append(bang, word[800:2000]) for word in words]
    assert is_speech(X, sample_rate=8000).mean() > 0.75


@pytest.mark.parametrize("start", [0, 1800, 3598])
def test_speech_is_found_anywhere_in_an_hour_with_little_memory(speech, start):
    word, hour = speech.data[0].data, np.zeros(3599 * 8000, np.float32)
    hour[start * 8000 :][: len(word)] = word
    is_speech([word], sample_rate=8000)  # loads the kernels
    tracemalloc.start()
    found = is_speech([hour], sample_rate=8000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.tolist() == [True]
    assert peak < hour.nbytes / 10


def test_cues_ignore_gain_and_offset(speech):
    samples = speech.data[0].data
    for changed in 1e-6 * samples, 1e9 * samples, samples + 0.5:
        assert_allclose(measure_cues(changed), measure_cues(samples), atol=1e-3)


@pytest.mark.parametrize("octaves_a_second", [0, 1])
def test_cues_follow_a_known_pitch(octaves_a_second):
    pitch = 150 * 2 ** (octaves_a_second * np.linspace(-0.25, 0.25, 4000))
    phase = 2 * np.pi * np.cumsum(pitch) / 8000
    cues = measure_cues(np.float32(sum(np.sin(k * phase) / k for k in range(1, 18))))
    assert 8000 / np.exp(cues.period) == pytest.approx(150, rel=0.01)
    assert np.exp(cues.glide) == pytest.approx(octaves_a_second, abs=0.1)
    assert cues.still == pytest.approx(1 - octaves_a_second, abs=0.1)


def test_paths_and_stacked_waveforms_are_taken(phrases, tmp_path):
    soundfile.write(tmp_path / "a.wav", phrases[0], RATE)
    assert is_speech([tmp_path / "a.wav"]).tolist() == [True]
    stacked = np.array([phrases[0][:RATE], NOISE[:RATE]])
    assert is_speech(stacked, sample_rate=RATE).tolist() == [True, False]


@pytest.mark.parametrize(
    ("X", "sample_rate", "message"),
    [
        ([NOISE], None, "no sample rate"),
        ([NOISE], "high", "sample_rate must be"),
        ([NOISE, NOISE * np.nan], RATE, "utterance 1.*NaN"),
        ("a.wav", None, "one path"),
    ],
)
def test_a_mistake_is_named(X, sample_rate, message):
    with pytest.raises(ValueError, match=message):
        is_speech(X, sample_rate=sample_rate)


def test_real_noise_and_music_are_refused(shared):
    for path in (shared / "corpora" / "sounds").iterdir():
        samples = resample(load_audio(path), 8000)
        pieces = np.array_split(samples, len(samples) // 40000)
        assert not is_speech([samples, *pieces], sample_rate=8000).any(), path.name


def test_few_single_seconds_of_real_noise_pass(shared):
    sounds = (shared / "corpora" / "sounds").glob("[!m]*")
    samples = np.concatenate(
        [resample(load_audio(path), 8000) for path in sorted(sounds)]
    )
    seconds = np.array_split(samples, len(samples) // 8000)
    assert is_speech(seconds, sample_rate=8000).mean() <= 0.06


def test_real_calls_pass(shared):
    assert is_speech(sorted(shared.glob("corpora/calls/*/*.opus"))[::32]).all()
