import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.special import softmax
from scipy.stats import norm

from sklearn_talker._kernels import (
    Gaussians,
    add_multiples,
    damped_shifts,
    inner_products,
    offset_sums,
    sixth_powers,
)


@pytest.mark.parametrize("n_features", [3, 49, 64, 100])
def test_offset_sums_match_their_definition_in_any_batch(rng, n_features):
    offsets = np.cumsum([0, 1, 63, 64, 1, 130, 7, 300])
    frames = rng.normal(size=(offsets[-1], n_features)).astype(np.float32)
    means, scales = rng.uniform(0.5, 1.5, (2, 5, n_features)).astype(np.float32)
    columns, weights = np.array([2, 0]), rng.dirichlet(np.ones(5))
    gaussians = Gaussians.from_moments(weights, means[:, columns], np.ones((5, 2)))
    model = columns, gaussians, means, scales
    found = offset_sums(frames, offsets, *model)
    for sums, own in zip(found, np.split(frames, offsets[1:-1]), strict=True):
        gaps = own[:, None] - means
        densities = norm.logpdf(gaps[..., columns]).sum(axis=2)
        shares = softmax(densities + np.log(weights), axis=1)
        assert_allclose(sums[:, 0], shares.sum(axis=0), atol=2e-3)
        expected = np.einsum("tg,tgd->gd", shares, gaps * scales)
        assert_allclose(sums[:, 1:], expected, atol=1e-2)
        assert_array_equal(offset_sums(own, np.array([0, len(own)]), *model)[0], sums)


@pytest.mark.parametrize("dtype", [np.int8, np.float32])
@pytest.mark.parametrize("n", [0, 1, 4, 7])
def test_products_match_numpy_in_any_batch(rng, dtype, n):
    left = rng.normal(size=(19, 101)).astype(np.float32)
    right = rng.integers(-127, 127, (n, 101)).astype(dtype)
    products = inner_products(left, right)
    assert_allclose(products, left @ right.T.astype(float), atol=1e-2)
    assert_array_equal(inner_products(left[5:6], right[1:]), products[5:6, 1:])
    amounts = rng.normal(size=(19, n)).astype(np.float32)
    expected = left + amounts @ right.astype(float)
    add_multiples(left, amounts, right)
    assert_allclose(left, expected, atol=1e-3)


@pytest.mark.parametrize("power", [0.3, 0.5, 1.0])
def test_damped_shifts_match_their_definition(rng, power):
    statistics = rng.normal(size=(3, 4, 6)).astype(np.float32)
    center = rng.normal(size=(4, 5)).astype(np.float32)
    divisors = rng.uniform(1, 2, (3, 4)).astype(np.float32)
    shifts = (statistics[..., 1:] - statistics[..., :1] * center) / divisors[..., None]
    expected = (np.sign(shifts) * np.abs(shifts) ** power).reshape(3, -1)
    found = damped_shifts(statistics, center, divisors, power)
    assert_allclose(found, expected, atol=1e-4)


def test_inner_products_keep_double_precision(rng):
    left, right = rng.normal(size=(2, 5, 9))
    assert_allclose(inner_products(left, right), left @ right.T, rtol=1e-12)


def test_sixth_powers_match_scipy(rng):
    first, second = rng.normal(size=(5, 35)), rng.normal(size=(3, 35))
    expected = cdist(first, second, "minkowski", p=6) ** 6
    assert_allclose(sixth_powers(first, second), expected)
