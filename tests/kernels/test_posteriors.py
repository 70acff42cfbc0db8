import numpy as np
import pytest
from numpy.testing import assert_allclose

from sklearn_talker._kernels import SYSTEMS, solve_posteriors


@pytest.mark.parametrize("second_moments", [False, True])
@pytest.mark.parametrize("rank", [1, 3, 4, 5, 14])
def test_posteriors_match_plain_inverses(rng, rank, second_moments):
    factors = rng.normal(0, 3, size=(2 * SYSTEMS, rank, 6))
    added, vectors = factors @ factors.mT, rng.normal(size=(2 * SYSTEMS, rank))
    covariances = np.linalg.inv(np.eye(rank) + added)
    means = np.vecdot(covariances, vectors[:, None])
    moments = covariances + means[:, None] * means[..., None]

    i, j = np.triu_indices(rank)
    triangles, columns = added[:, i, j].T.copy(), vectors.T.copy()
    log_volume = solve_posteriors(triangles, columns, second_moments)
    assert_allclose(log_volume, np.linalg.slogdet(covariances)[1].sum() / 2)
    assert_allclose(columns.T, means, atol=1e-12)
    expected = moments if second_moments else added
    assert_allclose(triangles.T, expected[:, i, j], atol=1e-12)
