import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from sklearn_talker._kernels._lbg import hard_moments, lbg, lbg_by_state, nearest


@pytest.fixture
def frames(rng):
    return rng.normal(size=(300, 6)).astype(np.float32)


@pytest.mark.parametrize("k", [1, 5, 20])
def test_nearest_codewords_match_a_sort(frames, k):
    codebook = frames[:20] + 1
    expected = cdist(codebook, frames, "sqeuclidean")
    labels, distances = nearest(frames, codebook, k)
    assert_array_equal(labels, expected.argsort(axis=0)[:k])
    assert_allclose(distances, np.sort(expected, axis=0)[:k], rtol=1e-5)


def test_hard_moments_pass_over_unlabelled_frames(frames, rng):
    labels = rng.integers(-1, 3, len(frames), np.int32)
    members, exact = labels == np.arange(4)[:, None], frames.astype(float)
    expected = members.sum(axis=1), members @ exact, members @ exact**2
    for a, b in zip(hard_moments(frames, labels, 4), expected, strict=True):
        assert_allclose(a, b)


@pytest.mark.parametrize("size", [1, 2, 7, 16])
def test_a_converged_codebook_meets_both_of_lloyds_conditions(frames, size, rng):
    codebook, labels, _ = lbg(frames, rng.normal(size=(size, 6)), 200, 0.0)
    assert_array_equal(labels, cdist(codebook, frames).argmin(axis=0))
    centroids = [frames[labels == cell].mean(axis=0) for cell in range(size)]
    assert_allclose(codebook, centroids, atol=1e-5)


@pytest.mark.parametrize("size", [5, 8])
def test_every_distinct_frame_gets_a_codeword_if_there_are_enough(frames, size, rng):
    repeated = np.repeat(frames[:5], [200, 1, 30, 2, 7], axis=0)
    codebook, labels, _ = lbg(repeated, rng.normal(size=(size, 6)), 20, 1e-3)
    assert_allclose(codebook[labels], repeated, atol=1e-5)


def test_states_are_clustered_apart():
    frames = np.float32([[0], [9], [5], [0], [9], [1]])
    states = np.int32([0, 0, -1, 2, 2, 0])
    labels = lbg_by_state(frames, states, np.ones((2, 1)))
    assert labels.tolist() == [0, 1, -1, 4, 5, 0]
