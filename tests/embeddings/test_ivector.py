import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import subspace_angles
from scipy.special import softmax
from scipy.stats import norm
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from sklearn_talker import MFCC, IVector
from sklearn_talker.embeddings import _ivector

MEANS = 12.0 * np.eye(3, 4)
LOADINGS = np.random.default_rng(1).normal(0, 0.5, size=(2, 3, 4))


@pytest.fixture(scope="module")
def utterances():
    """Frames from a total-variability model of rank 2."""
    rng = np.random.default_rng(0)
    means = MEANS + np.tensordot(rng.normal(size=(150, 2)), LOADINGS, 1)
    return [rng.normal(m[rng.integers(3, size=rng.integers(5, 80))]) for m in means]


def test_the_training_curve_rises(utterances):
    model = IVector(2, n_mixtures=3, max_iter=4, tol=0).fit(utterances)
    assert len(model.log_likelihood_curve_) == model.n_iter_ == 4
    assert (np.diff(model.log_likelihood_curve_) > -1e-4).all()
    assert model.log_likelihood_curve_[-1] > model.log_likelihood_curve_[0] > 0


def naive_posterior(model, frames):
    """Return an utterance's counts and sums, and its factors' mean and covariance."""
    deviations = np.sqrt(model.covariances_)
    densities = norm.logpdf(frames[:, None], model.means_, deviations).sum(axis=2)
    shares = softmax(densities + np.log(model.weights_), axis=1)
    offsets = (frames[:, None] - model.means_) / deviations
    counts = shares.sum(axis=0).repeat(frames.shape[1])
    sums = np.einsum("tc,tcd->cd", shares, offsets).ravel()
    T = model.components_.reshape(model.n_components, -1).astype(float)
    covariance = np.linalg.inv(np.eye(len(T)) + T * counts @ T.T)
    return counts, sums, covariance @ T @ sums, covariance


def test_an_ivector_is_the_posterior_mean(utterances):
    model = IVector(3, n_mixtures=4).fit(utterances)
    expected = [naive_posterior(model, frames)[2] for frames in utterances]
    assert_allclose(model.transform(utterances), expected, atol=1e-4)
    assert_allclose(model.transform(utterances[7:8])[0], expected[7], atol=1e-4)


def test_an_iteration_is_textbook_em_with_minimum_divergence(utterances, monkeypatch):
    monkeypatch.setattr(_ivector, "_CHUNK", 64)
    old, new = (IVector(3, n_mixtures=4, max_iter=n).fit(utterances) for n in (1, 2))
    posteriors = [naive_posterior(old, frames) for frames in utterances]
    counts, sums, means, covariances = map(np.array, zip(*posteriors, strict=True))
    moments = covariances + means[:, :, None] * means[:, None]
    T = np.linalg.solve(np.tensordot(counts.T, moments, 1), (sums.T @ means)[..., None])
    expected = T[..., 0] @ np.linalg.cholesky(moments.mean(axis=0))
    assert_allclose(new.components_.reshape(3, -1).T, expected, atol=1e-4)


def test_the_true_subspace_is_found(utterances):
    model = IVector(2, n_mixtures=3, max_iter=50, tol=1e-4).fit(utterances)
    found = model.components_ * np.sqrt(model.covariances_)
    found = found[:, model.means_[:, :3].argmax(axis=0)]
    assert subspace_angles(found.reshape(2, -1).T, LOADINGS.reshape(2, -1).T)[0] < 0.15
    assert 1 < model.n_iter_ < 50


@pytest.mark.parametrize(
    "X",
    [
        [np.ones((1, 2))],
        [np.zeros((400, 3))] * 2,
        [np.arange(900.0).reshape(-1, 1) % 2, np.full((300, 1), 1e12)],
    ],
)
def test_degenerate_training_gives_finite_rows_of_the_full_width(X):
    ivectors = IVector(6).fit(X).transform([*X, X[0] + 1e9])
    assert ivectors.shape == (len(X) + 1, 6)
    assert np.isfinite(ivectors).all()


def test_a_pipeline_from_audio_gives_a_data_frame(speech):
    pytest.importorskip("pandas")
    pipeline = make_pipeline(MFCC(), IVector(2, n_mixtures=2))
    table = clone(pipeline).set_output(transform="pandas").fit_transform(speech.data)
    assert list(table) == ["ivector0", "ivector1"]
    assert_allclose(table, pipeline.fit_transform(speech.data))
