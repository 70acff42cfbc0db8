"""The models that ignore time order, and MAP adaptation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.mixture import GaussianMixture

from sklearn_talker import GMM, CosineModel, ErgodicHMM, SubwordHMM, VQCodebook

ADAPTABLE = [GMM(3), ErgodicHMM(2, 2), SubwordHMM(n_units=2)]


@pytest.fixture
def table(rng):
    return rng.normal(rng.integers(3, size=(600, 1)), size=(600, 5))


def twin(model):
    """Return a `GaussianMixture` that holds the parameters of `model`."""
    mixture = GaussianMixture(len(model.weights_), covariance_type="diag", reg_covar=0)
    mixture.weights_, mixture.means_ = model.weights_, model.means_
    mixture.precisions_cholesky_ = model.covariances_**-0.5
    return mixture


def test_gmm_scores_match_gaussian_mixture(table):
    model = GMM(3).fit(table)
    expected = twin(model).score_samples(table)
    assert_allclose(model.score_samples(table), expected, rtol=1e-5)
    assert_allclose(model.score_samples([table]), expected.mean(), rtol=1e-6)


@pytest.mark.filterwarnings("ignore:Best performing initialization")
def test_an_em_step_matches_gaussian_mixture(table):
    before, after = (GMM(3, max_iter=n, tol=0).fit(table) for n in (1, 2))
    expected = twin(before).set_params(
        weights_init=before.weights_,
        means_init=before.means_,
        precisions_init=1 / before.covariances_,
        init_params="random",
        max_iter=1,
    )
    expected.fit(table)
    for name in ["weights_", "means_", "covariances_"]:
        assert_allclose(getattr(after, name), getattr(expected, name), atol=1e-5)


def test_gmm_recovers_the_parameters_of_sampled_data(rng):
    weights, means = [0.2, 0.3, 0.5], np.array([[-5, 0], [0, 3], [4, -1]])
    variances = np.array([[1, 0.25], [0.5, 2], [1, 1]])
    which = rng.choice(3, 20_000, p=weights)
    model = GMM(3, tol=1e-5).fit(rng.normal(means[which], variances[which] ** 0.5))
    order = model.means_[:, 0].argsort()
    assert_allclose(model.weights_[order], weights, atol=0.01)
    assert_allclose(model.means_[order], means, atol=0.05)
    assert_allclose(model.covariances_[order], variances, rtol=0.06)


def test_gmm_samples_have_its_parameters(table):
    model = GMM(3).fit(table * [1, 2, 3, 4, 5])
    frames, drawn = model.sample(50_000)
    assert_allclose(np.bincount(drawn) / len(drawn), model.weights_, atol=0.01)
    standard = (frames - model.means_[drawn]) / np.sqrt(model.covariances_[drawn])
    assert_allclose(standard.mean(axis=0), 0, atol=0.02)
    assert_allclose(np.cov(standard.T), np.eye(5), atol=0.02)


def test_variances_stop_at_their_floor():
    model = GMM(2, variance_floor=0.01).fit(np.repeat([[-3.0], [3.0]], 50, axis=0))
    assert_allclose(model.covariances_, 0.09)


@pytest.mark.parametrize("model", [GMM(1), VQCodebook(1), CosineModel()], ids=str)
def test_partial_fit_counts_every_frame_equally(model, table):
    in_parts = clone(model).fit(table[:100]).partial_fit(table[100:])
    expected = clone(model).fit(table).score_samples(table)
    assert_allclose(in_parts.score_samples(table), expected, rtol=1e-5)


def test_vq_scores_minus_the_mean_distortion(table):
    model = VQCodebook(10).fit(table)
    distortion = cdist(table, model.codebook_, "sqeuclidean").min(axis=1).mean()
    assert_allclose(model.score_samples([table]), -distortion, rtol=1e-6)


@pytest.mark.parametrize("size", [1, 10])
def test_the_distortion_curve_falls_to_that_of_the_codebook(table, size):
    model = VQCodebook(size, max_iter=200, tol=0).fit(table)
    curve = model.distortion_curve_
    assert len(curve) == model.n_iter_ and (np.diff(curve) <= 0).all()
    assert curve[-1] == pytest.approx(-model.score(table), rel=1e-5)


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_cosine_scores_the_angle_of_the_mean_frame(scale):
    model = CosineModel().fit(scale * np.array([[2, 0], [0, 30]]))
    X = scale * np.array([[[1, 0], [5, 8]], [[1, 1], [-1, -1]]])
    assert_allclose(model.score_samples(X), [1.4 / np.sqrt(2), 0])


def test_adaptation_follows_the_map_formula(table):
    background, speech = GMM(3).fit(table), table[:20] + 1
    posteriors = twin(background).predict_proba(speech)
    counts = posteriors.sum(axis=0)[:, None]
    expected = (posteriors.T @ speech + 7 * background.means_) / (counts + 7)
    talker = background.adapt([speech], relevance=7)
    assert_allclose(talker.means_, expected, atol=1e-5)
    scatter = np.einsum("tm,tmd->md", posteriors, (speech[:, None] - expected) ** 2)
    variances = (scatter + 56 * background.covariances_) / (counts + 56)
    assert_allclose(talker.covariances_, variances, rtol=1e-4)
    weights = (counts.ravel() + 21 * background.weights_) / (20 + 21)
    assert_allclose(talker.weights_, weights, rtol=1e-4)


@pytest.mark.parametrize("model", ADAPTABLE, ids=str)
def test_adapting_in_parts_is_adapting_at_once(model, frames, unchanged):
    background, speech = clone(model).fit(frames), frames + 0.1
    with unchanged(background):
        in_parts = background.adapt(speech[:2]).partial_fit(speech[2:])
    assert_allclose(in_parts.means_, background.adapt(speech).means_, atol=1e-6)
    assert in_parts.score(speech) > background.score(speech)


@pytest.mark.parametrize("model", ADAPTABLE, ids=str)
def test_a_talker_outlives_a_refit_of_its_background(model, frames, unchanged):
    background = clone(model).fit(frames)
    with unchanged(background.adapt(frames[:1, :1])):
        background.partial_fit(frames + 1).fit(frames + 2)


@pytest.mark.parametrize("model", ADAPTABLE, ids=str)
def test_adaptation_moves_no_transition_and_a_new_fit_ends_it(model, frames):
    background = clone(model).fit(frames)
    talker = background.adapt(frames[:2] + 0.1).partial_fit(frames[2:])
    for name in {"startprob_", "transmat_", "stay_", "bigram_"} & {*vars(talker)}:
        assert getattr(talker, name) is getattr(background, name)
    talker.fit(frames).partial_fit(frames + 1)
    assert talker.background_ is None
    assert_allclose(talker.means_, background.partial_fit(frames + 1).means_)
