import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_talker import SpeechDetector

TONE = np.cos(np.arange(1600, dtype=np.float32))


def detect(samples, **options):
    return SpeechDetector(sample_rate=8000, **options).fit_transform([samples])[0].data


@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (1e-4, 0), (1, 0.5)])
def test_quiet_stretches_go_whatever_the_level(gain, offset):
    samples = np.hstack([TONE / 1000, TONE, TONE / 1000, TONE]) * gain + offset
    assert_allclose(detect(samples, margin=0), np.tile(TONE, 2) * gain + offset)


def test_the_threshold_and_margin_set_what_stays():
    samples = np.hstack([TONE / 1000, TONE, TONE / 1000])
    assert_array_equal(detect(samples, margin=0.05), samples[1200:-1200])
    # It loses 1 dB every 10 ms, and the peak is its fifth such block.
    fading = np.outer(10 ** (-np.arange(60) / 20), TONE[:80]).ravel()
    assert_allclose(detect(fading, threshold=20.5, margin=0), fading[: 25 * 80], 1e-6)
    assert_allclose(detect(fading, threshold=70), fading, 1e-6)


def test_digital_silence_of_any_length_goes_without_a_trace():
    assert_array_equal(detect(np.pad(TONE, (12_345, 777))), TONE)


def test_one_click_does_not_set_the_peak():
    samples = np.hstack([TONE, np.float32([1e4]), TONE])
    assert_array_equal(detect(samples), samples)


@pytest.mark.parametrize("n_samples", [1, 8000])
def test_silence_alone_is_kept(n_samples):
    assert_array_equal(detect(np.zeros(n_samples)), np.zeros(n_samples))


def test_stacking_changes_nothing():
    table = np.array([np.pad(TONE, (0, 1600)), np.tile(TONE, 2)])
    results = SpeechDetector(sample_rate=8000).fit_transform(table)
    assert [u.data.tolist() for u in results] == [detect(x).tolist() for x in table]


def test_pauses_are_cut_even_when_they_hold_steady_noise(rng):
    word = np.sin(np.arange(4000))
    recording = np.pad(word, 8000) + 0.05 * rng.normal(size=20000)  # 23 dB down
    kept = SpeechDetector(margin=0, sample_rate=8000).fit_transform([recording])[0]
    assert_allclose(kept.data, recording[8000:12000], atol=1e-6)


@pytest.mark.parametrize("hz", [50, 60])
def test_pauses_are_cut_even_when_they_hold_a_buzz(hz):
    phases = 2 * np.pi * hz / 8000 * np.outer(np.arange(20000), range(1, 12))
    buzz = np.cos(phases + 1).sum(axis=1)  # one pulse in each cycle
    recording = np.pad(np.sin(np.arange(4000)), 8000) + 0.05 * buzz / buzz.std()
    kept = SpeechDetector(margin=0, sample_rate=8000).fit_transform([recording])[0]
    assert_allclose(kept.data, recording[8000:12000], atol=1e-6)
