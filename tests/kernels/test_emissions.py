"""Frame densities, on sizes that fill neither a tile nor a run of four features."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp, softmax
from scipy.stats import norm

from sklearn_talker._kernels._autoregressive import mixture_emissions
from sklearn_talker._kernels._gaussian import (
    Gaussians,
    likeliest_gaussians,
    log_emissions,
    soft_moments,
)
from sklearn_talker._kernels._jit import fast_exp, fast_log


def test_fast_exp_has_single_precision():
    x = np.linspace(-50, 0, 2001, dtype=np.float32)
    assert_allclose([fast_exp(v) for v in x], np.exp(x.astype(float)), rtol=4e-6)


def test_fast_exp_is_negligible_but_never_denormal_far_below_zero():
    for x in np.float32([-51, -1e30, -np.inf]):
        assert np.finfo(np.float32).tiny < fast_exp(x) < 1e-21


def test_fast_log_has_single_precision():
    x = np.float32([*np.geomspace(1e-37, 1e38, 1000), *np.linspace(0.5, 2, 1000)])
    assert_allclose([fast_log(v) for v in x], np.log(x.astype(float)), 3e-7, 1e-7)


@pytest.fixture(params=[(1, 1, 1), (129, 3, 6), (300, 5, 11), (70, 2, 37)], ids=str)
def mixtures(request, rng):
    """Frames, two states' Gaussians, and log terms as (state, mixture, frame)."""
    n_frames, n_mixtures, n_features = request.param
    frames = rng.normal(size=(n_frames, n_features)).astype(np.float32)
    weights = rng.dirichlet(np.ones(n_mixtures), size=2)
    means = rng.normal(size=(2, n_mixtures, n_features))
    variances = rng.uniform(0.5, 2, means.shape)
    terms = norm.logpdf(frames, means[:, :, None], np.sqrt(variances)[:, :, None])
    terms = terms.sum(axis=-1) + np.log(weights)[..., None]
    return frames, Gaussians.from_moments(weights, means, variances), terms


def test_gaussian_emissions_match_scipy(mixtures):
    frames, gaussians, terms = mixtures
    assert_allclose(log_emissions(frames, gaussians), logsumexp(terms, 1), rtol=1e-5)


def test_soft_moments_are_sums_weighted_by_the_posteriors(mixtures, rng):
    frames, gaussians, terms = mixtures
    occupancy = rng.random((2, len(frames)), np.float32)
    shares = np.vstack(softmax(terms, axis=1) * occupancy[:, None])
    total = (logsumexp(terms, axis=1) * occupancy).sum()
    expected = shares.sum(axis=1), shares @ frames, shares @ frames**2, total
    for a, b in zip(soft_moments(frames, gaussians, occupancy), expected, strict=True):
        assert_allclose(a, b, rtol=1e-4, atol=1e-4)


def test_the_likeliest_gaussian_belongs_to_the_frames_state(mixtures, rng):
    frames, gaussians, terms = mixtures
    states = rng.integers(-1, 2, len(frames), np.int32)
    best = terms[states, :, np.arange(len(frames))].argmax(axis=1)
    expected = np.where(states < 0, -1, states * terms.shape[1] + best)
    assert_array_equal(likeliest_gaussians(frames, gaussians, states), expected)


def test_autoregressive_emissions_match_a_matrix_product(rng):
    lags, slopes = rng.normal(size=(5, 131)), rng.normal(size=(2, 3, 5))
    peaks, occupancy = rng.normal(size=(2, 3)), rng.random((2, 131), np.float32)
    terms = peaks[..., None] - slopes @ lags
    emissions, counts, sums = mixture_emissions(lags, slopes, peaks, occupancy)
    assert_allclose(emissions, logsumexp(terms, axis=1), atol=1e-5)
    shares = softmax(terms, axis=1) * occupancy[:, None]
    assert_allclose(counts, shares.sum(axis=-1), atol=1e-4)
    assert_allclose(sums, shares @ lags.T, atol=1e-4)
