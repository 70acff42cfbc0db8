from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp, softmax

from sklearn_talker._kernels._forward_backward import forward_backward

ERGODIC = [0.2, 0.3, 0.5], [[0.6, 0.3, 0.1], [0.2, 0.5, 0.3], [0.3, 0.3, 0.4]]
NEVER_LEFT = [0.2, 0.3, 0.5], [[0.6, 0.3, 0.1], [0.2, 0.5, 0.3], [0, 0, 1]]
NEVER_ENTERED = [0.5, 0.5, 0], [[0.6, 0.4, 0], [0.2, 0.8, 0], [0.3, 0.3, 0.4]]


@pytest.mark.parametrize("n_frames", [1, 2, 6])
@pytest.mark.parametrize("chain", [ERGODIC, NEVER_LEFT, NEVER_ENTERED])
def test_results_are_sums_over_every_path(chain, n_frames, rng):
    startprob, transmat = map(np.array, chain)
    emissions = rng.normal(-1000, 3, (3, n_frames)).astype(np.float32)
    paths = np.array(list(product(range(3), repeat=n_frames)))
    moves = startprob[paths[:, 0]] * transmat[paths[:, :-1], paths[:, 1:]].prod(axis=1)
    paths, moves = paths[moves > 0], moves[moves > 0]
    scores = np.log(moves) + emissions[paths, range(n_frames)].sum(axis=1, dtype=float)
    weights, visits = softmax(scores), np.eye(3)[paths]

    totals, occupancy, transitions = forward_backward(
        emissions, np.array([0, n_frames]), startprob, transmat, True
    )
    assert_allclose(totals, logsumexp(scores))
    assert_allclose(occupancy, np.einsum("p,pts->st", weights, visits), atol=1e-6)
    pairs = np.einsum("p,pti,ptj->ij", weights, visits[:, :-1], visits[:, 1:])
    assert_allclose(transitions, pairs, atol=1e-6)


def test_a_long_run_of_unlikely_moves_matches_the_log_domain(rng):
    startprob, transmat = np.full(3, 1 / 3), np.eye(3) * (1 - 3e-9) + 1e-9
    emissions = rng.normal(0, 30, (3, 400)).astype(np.float32)
    alpha, beta = np.zeros((2, 400, 3))
    alpha[0] = np.log(startprob) + emissions[:, 0]
    for t in range(1, 400):
        alpha[t] = logsumexp(alpha[t - 1], b=transmat.T, axis=1) + emissions[:, t]
        beta[-1 - t] = logsumexp(beta[-t] + emissions[:, -t], b=transmat, axis=1)

    totals, occupancy, _ = forward_backward(
        emissions, np.array([0, 400]), startprob, transmat, True
    )
    assert_allclose(totals, logsumexp(alpha[-1]), rtol=1e-6)
    assert_allclose(occupancy.T, softmax(alpha + beta, axis=1), atol=1e-4)


def test_a_state_that_is_never_entered_cannot_spoil_the_others():
    startprob, transmat = map(np.array, NEVER_ENTERED)
    emissions = np.repeat(np.float32([[-100], [-100], [0]]), 50, axis=1)
    totals, occupancy, transitions = forward_backward(
        emissions, np.array([0, 50]), startprob, transmat, True
    )
    assert_allclose(totals, -5000)
    assert_allclose(occupancy[:2].sum(axis=0), 1, rtol=1e-6)
    assert_allclose(transitions[:2, :2].sum(), 49)
