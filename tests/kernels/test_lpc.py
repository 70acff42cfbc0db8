import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import solve_toeplitz

from sklearn_talker._kernels._lpc import autocorrelate, cepstra, levinson


@pytest.fixture
def frames(rng):
    return rng.normal(size=(4, 200)) + np.sin(np.arange(200))


def lags_of(frames, order):
    return autocorrelate(
        np.pad(frames, [(0, 0), (0, order)]), order, np.zeros(len(frames))
    )


def test_lags_match_numpy(frames):
    full = np.array([np.correlate(frame, frame, "full")[199:210] for frame in frames])
    assert_allclose(lags_of(frames, 10).T, full / full[:, :1], atol=1e-8)


@pytest.mark.parametrize("order", [1, 2, 7, 16])
def test_levinson_solves_the_toeplitz_equations(frames, order):
    lags = lags_of(frames, order)
    filters, residuals = levinson(lags)
    expected = np.array([[1, *solve_toeplitz(r[:-1], -r[1:])] for r in lags.T]).T
    assert_allclose(filters, expected, atol=1e-10)
    assert_allclose(residuals, (expected * lags).sum(axis=0))


@pytest.mark.parametrize("n_cepstra", [3, 8, 20])
def test_cepstra_are_those_of_the_all_pole_spectrum(frames, n_cepstra):
    filters, _ = levinson(lags_of(frames, 8))
    log_power = -2 * np.log(np.abs(np.fft.rfft(filters, 8192, axis=0)))
    expected = np.fft.irfft(log_power, axis=0)[1 : n_cepstra + 1]
    assert_allclose(cepstra(filters, n_cepstra), expected, atol=1e-9)


def test_the_filter_of_a_perfectly_predictable_frame_is_stable():
    filters, residuals = levinson(np.cos(0.3 * np.arange(13))[:, None].copy())
    assert np.abs(np.roots(filters[:, 0])).max() <= 1 + 1e-6
    assert residuals[0] >= 0
