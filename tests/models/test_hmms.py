"""The ergodic HMMs against hmmlearn, and against the sources of sampled data."""

import numpy as np
import pytest
from hmmlearn.base import BaseHMM
from hmmlearn.hmm import GMMHMM, CategoricalHMM
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import solve_toeplitz, toeplitz
from scipy.signal import lfilter
from scipy.sparse import csr_array
from scipy.special import logsumexp
from sklearn.pipeline import make_pipeline

import sklearn_talker as st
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


def assert_decodes_like(oracle, observations, model, X):
    decoded = zip(observations, model.align(X), model.state_posteriors(X), strict=True)
    for observed, path, posteriors in decoded:
        assert_array_equal(path.states, oracle.predict(observed))
        assert_array_equal(path.units.repeat(np.diff(path.boundaries)), path.states)
        assert np.diff(path.units).all()
        assert_allclose(posteriors, oracle.predict_proba(observed), atol=1e-4)


@pytest.mark.parametrize("init", ["lbg", "uniform"])
def test_continuous_likelihoods_and_a_step_match_hmmlearn(init, states, rng):
    X = rng.normal(2 * states[:600, None], size=(600, 3)).reshape(6, 100, 3)
    before, after = steps(ErgodicHMM(2, 3, init=init, tol=0), X)
    oracle = copy_to(GMMHMM(2, 3, n_iter=1, init_params=""), before, GAUSSIANS)
    oracle.covars_ = before.covariances_.copy()
    assert_allclose(100 * before.score_samples(X), [*map(oracle.score, X)], rtol=1e-6)
    ragged = [X[0], X[1, :1], X[2, :17]]
    assert_decodes_like(oracle, ragged, before, ragged)

    oracle.fit(np.vstack(X), [100] * 6)
    assert_allclose(
        600 * after.log_likelihood_curve_[2:], oracle.monitor_.history, 1e-6
    )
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
    assert_decodes_like(oracle, symbols, before, X)

    oracle.fit(np.vstack(symbols), [100] * 6)
    for name in SYMBOLS:
        assert_allclose(getattr(after, name), getattr(oracle, name), atol=3e-4)


def test_a_fuzzy_frame_counts_towards_each_of_its_codewords():
    model = DiscreteHMM(1, smoothing=0.5).fit([[[0.75, 0.25, 0]] * 4])
    expected = np.array([3.5, 1.5, 0.5]) / 5.5  # the unseen codeword is possible
    assert_allclose(model.emissionprob_[0], expected)
    score = model.score([[[0.5, 0, 0.5]]])
    assert_allclose(score, np.log(expected[[0, 2]]).mean(), rtol=1e-6)


def log_densities(model, r):
    """Return each autoregressive state's log density of the lags `r`."""
    own = r[0] - r[1:] @ solve_toeplitz(r[:-1], r[1:])
    ratios = np.einsum("smi,ij,smj->sm", model.filters_, toeplitz(r), model.filters_)
    terms = -model.n_samples / 2 * (np.log(2 * np.pi) + ratios / own)
    return logsumexp(terms, b=model.weights_, axis=1)


def test_autoregressive_densities_follow_the_ratio_of_residuals(frames):
    model = AutoregressiveHMM(1, 3, n_samples=30).fit(frames)
    expected = [log_densities(model, lags)[0] for lags in frames[0]]
    assert_allclose(model.score_samples(frames[0, :, None]), expected, rtol=1e-6)


def test_autoregressive_paths_and_posteriors_match_hmmlearn(frames):
    model = AutoregressiveHMM(3, 2, n_samples=100).fit(frames)

    class Oracle(BaseHMM):
        def _compute_log_likelihood(self, X):
            return np.array([log_densities(model, lags) for lags in X])

    oracle = copy_to(Oracle(3), model, ["startprob_", "transmat_"])
    assert_decodes_like(oracle, frames, model, frames)


@pytest.mark.filterwarnings("error")
def test_a_path_makes_no_impossible_move(rng):
    rising = rng.normal(np.repeat([0, 5], [30, 10]))[:, None]
    model = ErgodicHMM(2, 1).fit([rising])
    model.transmat_ = np.eye(2)
    assert model.align([rising])[0].units.tolist() == [model.means_.argmin()]


def test_samples_follow_the_chain_and_the_mixtures(rng):
    model = ErgodicHMM(2, 2).fit(rng.normal(size=(1, 50, 1)))
    model.startprob_, model.transmat_ = np.array([0.0, 1.0]), TRANSMAT
    model.weights_ = np.array([[0.2, 0.8], [0.6, 0.4]])
    model.means_ = np.array([0.0, 100, 200, 300]).reshape(2, 2, 1)
    model.covariances_ = np.array([1.0, 4, 9, 16]).reshape(2, 2, 1)
    frames, states = model.sample(40_000)
    moves = np.bincount(2 * states[:-1] + states[1:]).reshape(2, 2)
    assert_allclose(moves / moves.sum(axis=1, keepdims=True), TRANSMAT, atol=0.01)
    gaussians = np.rint(frames.ravel() / 100).astype(int)
    assert_array_equal(gaussians // 2, states)
    counts = np.bincount(gaussians).reshape(2, 2)
    assert_allclose(counts / counts.sum(1, keepdims=True), model.weights_, atol=0.015)
    spreads = [frames[gaussians == g].std() for g in range(4)]
    assert_allclose(spreads, [1, 2, 3, 4], rtol=0.04)
    assert all(model.sample(1, seed)[1] == [1] for seed in range(20))


# What the autoregressive HMM takes


@pytest.mark.parametrize("method", ["fit", "partial_fit", "score_samples", "align"])
@pytest.mark.parametrize(
    "front_end",
    [
        st.LPCCepstrum(12),
        st.MFCC(12),
        make_pipeline(Autocorrelation(5), st.Deltas()),
        make_pipeline(Autocorrelation(11), st.CepstralNormalizer()),
    ],
    ids=["lpc", "mel", "deltas", "normalized"],
)
def test_other_frames_than_autocorrelations_are_refused(
    speech, front_end, method, unchanged
):
    lags = Autocorrelation(11).fit_transform(speech.data[:2])
    X = [*lags, *front_end.fit_transform(speech.data[:1])]
    model = AutoregressiveHMM(1, 1).fit(lags)
    with unchanged(model), pytest.raises(ValueError, match=r"2 .*not autocorrelations"):
        getattr(model, method)(X)


@pytest.mark.parametrize("n_lags", [1, 2, 3, 6])
def test_lags_are_taken_if_their_matrix_has_no_negative_eigenvalue(n_lags, rng):
    model = AutoregressiveHMM(1, 1).fit([np.eye(1, n_lags)])
    for lags in rng.normal(np.eye(n_lags)[0], 1 / n_lags, (60, n_lags)):
        lowest = np.linalg.eigvalsh(toeplitz(lags))[0]
        if lowest >= 0:
            assert np.isfinite(model.score([lags[None]]))
        elif lowest < -0.002:
            with pytest.raises(ValueError, match="not autocorrelations"):
                model.score([lags[None]])


@pytest.mark.parametrize("order", [1, 12, 256])
@pytest.mark.parametrize(("length", "preemphasis"), [(0.002, 1), (0.03, 0.7), (1, 0)])
def test_the_lags_of_any_sound_are_taken(order, length, preemphasis, rng):
    time = np.arange(9000)
    tones = np.cos(np.outer([0, 0.001, 0.3, np.pi / 2, np.pi], time))
    sounds = [*tones, tones[1:4].sum(axis=0), 0 * time, time, 1.0 * (time == 99)]
    sounds += [1e-20 * tones[2], 1e9 * tones[2], np.sign(tones[2]), rng.random(3)]
    front_end = Autocorrelation(
        order, frame_length=length, frame_step=0.1, preemphasis=preemphasis
    )
    lags = front_end.set_params(sample_rate=8000).fit_transform(sounds)
    assert np.isfinite(AutoregressiveHMM(1, 1).fit(lags).score_samples(lags)).all()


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
