import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import solve_toeplitz

from sklearn_talker._kernels import Framing, all_pole_models, predictive_frames
from sklearn_talker._kernels._lanes import LANES
from sklearn_talker._kernels._lpc import _autocorrelate, _cepstra


@pytest.fixture
def frames(rng):
    return rng.normal(size=(LANES, 200)) + np.sin(np.arange(200))


def lags_of(frames, order):
    tile = np.pad(frames.T, [(0, order + 5), (0, 0)]).copy(order="C")
    return _autocorrelate(tile, frames.shape[1], order, 0.0)


def test_lags_match_numpy(frames):
    full = np.array([np.correlate(frame, frame, "full")[199:210] for frame in frames])
    assert_allclose(lags_of(frames, 10).T, full / full[:, :1], atol=1e-8)


@pytest.mark.parametrize("order", [1, 2, 7, 16])
def test_levinson_solves_the_toeplitz_equations(frames, order):
    lags = np.hstack([lags_of(frames, order), lags_of(frames**2, order)[:, :3]])
    filters, residuals, _ = all_pole_models(lags)
    expected = np.array([[1, *solve_toeplitz(r[:-1], -r[1:])] for r in lags.T]).T
    assert_allclose(filters, expected, atol=1e-10)
    assert_allclose(residuals, (expected * lags).sum(axis=0))


@pytest.mark.parametrize("n_cepstra", [3, 8, 20])
def test_cepstra_are_those_of_the_all_pole_spectrum(frames, n_cepstra):
    filters, _, first = all_pole_models(lags_of(frames, 8))
    log_power = -2 * np.log(np.abs(np.fft.rfft(filters, 8192, axis=0)))
    expected = np.fft.irfft(log_power, axis=0)[1 : n_cepstra + 1]
    assert_allclose(_cepstra(filters, np.ones(n_cepstra)), expected, atol=1e-9)
    assert_allclose(first[:n_cepstra], expected[:9], atol=1e-9)


def test_the_filter_of_a_perfectly_predictable_frame_is_stable():
    filters, residuals, _ = all_pole_models(np.cos(0.3 * np.arange(13))[:, None].copy())
    assert np.abs(np.roots(filters[:, 0])).max() <= 1 + 1e-6
    assert residuals[0] >= 0


@pytest.mark.parametrize("order", [1, 4, 5, 30])
def test_each_frame_of_a_waveform_gets_its_own_lags(rng, order):
    samples = rng.normal(size=220).astype(np.float32)
    frames = np.lib.stride_tricks.sliding_window_view(samples, 20)[::10].astype(float)
    frames = np.pad(frames - frames.mean(axis=1, keepdims=True), [(0, 0), (0, order)])
    full = np.array([np.correlate(frame, frame[:20]) for frame in frames])
    lags = predictive_frames(samples, Framing(np.ones(20), 10), order, None)
    assert_allclose(lags, full / full[:, :1], atol=1e-7)
