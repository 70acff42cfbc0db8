"""The ergodic HMMs against hmmlearn, and against the sources of sampled data."""

import numpy as np
import pytest
from hmmlearn.hmm import GMMHMM, CategoricalHMM
from numpy.testing import assert_allclose
from scipy.linalg import solve_toeplitz, toeplitz
from scipy.signal import lfilter
from scipy.sparse import csr_array
from scipy.special import logsumexp

from sklearn_talker import Autocorrelation, AutoregressiveHMM, DiscreteHMM, ErgodicHMM

TRANSMAT = np.array([[0.95, 0.05], [0.15, 0.85]])
GAUSSIANS = ["startprob_", "transmat_", "weights_", "means_"]
SYMBOLS = ["startprob_", "transmat_", "emissionprob_"]


@pytest.fixture
def states(rng):
    """A run of the chain `TRANSMAT`."""
    states = [0]
    for draw in rng.random(9999):
        states.append(int(draw > TRANSMAT[states[-1], 0]))
    return np.array(states)


def steps(model, X):
    """Return the model after two iterations, and after three."""
    return [type(model)(**model.get_params() | {"max_iter": n}).fit(X) for n in (2, 3)]


def copy_to(oracle, model, names):
    for name in names:
        setattr(oracle, name, getattr(model, name).copy())
    return oracle


@pytest.mark.parametrize("init", ["lbg", "uniform"])
def test_continuous_likelihoods_and_a_step_match_hmmlearn(init, states, rng):
    X = rng.normal(2 * states[:600, None], size=(600, 3)).reshape(6, 100, 3)
    before, after = steps(ErgodicHMM(2, 3, init=init, tol=0), X)
    oracle = copy_to(GMMHMM(2, 3, n_iter=1, init_params=""), before, GAUSSIANS)
    oracle.covars_ = before.covariances_.copy()
    assert_allclose(100 * before.score_samples(X), [*map(oracle.score, X)], rtol=1e-6)

    oracle.fit(np.vstack(X), [100] * 6)
    for name in GAUSSIANS:
        assert_allclose(getattr(after, name), getattr(oracle, name), atol=3e-4)
    # hmmlearn takes variances about the old means.
    variances = oracle.covars_ - (oracle.means_ - before.means_) ** 2
    assert_allclose(after.covariances_, variances, rtol=1e-4)


@pytest.mark.parametrize("init", ["lbg", "uniform"])
def test_discrete_likelihoods_and_a_step_match_hmmlearn(init, states, rng):
    symbols = (rng.integers(3, size=600) + 2 * states[:600]).reshape(6, 100, 1)
    X = [csr_array(np.eye(5)[run.ravel()]) for run in symbols]
    before, after = steps(DiscreteHMM(2, smoothing=0.5, init=init, tol=0), X)
    oracle = CategoricalHMM(2, emissionprob_prior=1.5, n_iter=1, init_params="")
    expected = [*map(copy_to(oracle, before, SYMBOLS).score, symbols)]
    assert_allclose(100 * before.score_samples(X), expected, rtol=1e-6)

    oracle.fit(np.vstack(symbols), [100] * 6)
    for name in SYMBOLS:
        assert_allclose(getattr(after, name), getattr(oracle, name), atol=3e-4)


def test_a_fuzzy_frame_counts_towards_each_of_its_codewords():
    model = DiscreteHMM(1, smoothing=0.5).fit([[[0.75, 0.25, 0]] * 4])
    expected = np.array([3.5, 1.5, 0.5]) / 5.5  # the unseen codeword is possible
    assert_allclose(model.emissionprob_[0], expected)
    score = model.score([[[0.5, 0, 0.5]]])
    assert_allclose(score, np.log(expected[[0, 2]]).mean(), rtol=1e-6)


def test_autoregressive_densities_follow_the_ratio_of_residuals(frames):
    model = AutoregressiveHMM(1, 3, n_samples=30).fit(frames)

    def log_density(r):
        own = r[0] - r[1:] @ solve_toeplitz(r[:-1], r[1:])
        ratios = np.array([a @ toeplitz(r) @ a for a in model.filters_[0]]) / own
        return logsumexp(-15 * (np.log(2 * np.pi) + ratios), b=model.weights_[0])

    expected = [log_density(lags) for lags in frames[0]]
    assert_allclose(model.score_samples(frames[0, :, None]), expected, rtol=1e-6)


def test_other_frames_than_autocorrelations_draw_a_warning(rng):
    with pytest.warns(UserWarning, match="output of Autocorrelation"):
        AutoregressiveHMM(1, 1).fit(rng.normal(size=(2, 20, 3)))


def test_the_continuous_hmm_recovers_its_source(states, rng):
    model = ErgodicHMM(2, 1, tol=1e-5).fit(
        [rng.normal(3 * states, 1 + states)[:, None]]
    )
    order = model.means_.ravel().argsort()
    assert_allclose(model.transmat_[np.ix_(order, order)], TRANSMAT, atol=0.02)
    assert_allclose(model.means_.ravel()[order], [0, 3], atol=0.1)
    assert_allclose(model.covariances_.ravel()[order], [1, 4], rtol=0.06)


def test_the_discrete_hmm_recovers_its_source(states, rng):
    emissions = np.array([[0.7, 0.25, 0.05], [0.1, 0.2, 0.7]])
    model = DiscreteHMM(2, tol=1e-6).fit([rng.multinomial(1, emissions[states])])
    order = model.emissionprob_[:, -1].argsort()
    assert_allclose(model.transmat_[np.ix_(order, order)], TRANSMAT, atol=0.02)
    assert_allclose(model.emissionprob_[order], emissions, atol=0.03)


def test_the_autoregressive_hmm_recovers_its_source(states, rng):
    filters = np.array([[1, -0.9, 0.4], [1, 0.5, 0.2]])
    audio = [lfilter([1], filters[k], rng.normal(size=240)) for k in states[:3000]]
    front_end = Autocorrelation(2, frame_step=0.03, preemphasis=0, sample_rate=8000)
    model = AutoregressiveHMM(2, 1).fit(front_end.fit_transform([np.hstack(audio)]))
    order = model.filters_[:, 0, 1].argsort()
    assert_allclose(model.transmat_[np.ix_(order, order)], TRANSMAT, atol=0.03)
    assert_allclose(model.filters_[order, 0], filters, atol=0.02)


def test_a_move_that_training_never_made_stays_possible(rng):
    rising = rng.normal(np.repeat([0, 20], 50))[:, None]
    model = ErgodicHMM(2, 1).fit([rising])
    forwards, backwards = 100 * model.score_samples([rising, rising[::-1]])
    assert 5 < forwards - backwards < 20  # one unseen start and one unseen move


def test_a_spare_state_changes_no_score():
    X = np.ones((2, 30, 2))
    spare, single = (ErgodicHMM(n, 1).fit(X).score(X) for n in (3, 1))
    assert spare == pytest.approx(single, abs=1e-3)
