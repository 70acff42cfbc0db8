"""The scorers of embeddings."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as some
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import multivariate_normal
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import normalize

from sklearn_talker import Utterance, equal_error_rate
from sklearn_talker._core import add_labels
from sklearn_talker.scoring import CosineClassifier, PLDAClassifier

both = pytest.mark.parametrize("kind", [CosineClassifier, PLDAClassifier])


def embeddings(rng, counts, width, noise=0.5):
    y = np.arange(len(counts)).repeat(counts)
    voices = rng.normal(size=(len(counts), width))
    return voices[y] + noise * rng.normal(size=(len(y), width)), y


def test_cosines_are_with_the_weighted_sum_of_unit_rows(rng):
    X, y = embeddings(rng, [3, 1, 5], 6)
    weights = rng.random(len(y))
    scorer = CosineClassifier().fit(X[4:6], y[4:6], weights[4:6])
    rest = [8, 0, 1, 2, 3, 6, 7]
    scorer.partial_fit(X[rest], y[rest], sample_weight=weights[rest])
    sums = [weights[y == t] @ normalize(X[y == t]) for t in range(3)]
    assert_allclose(scorer.sums_, sums, atol=1e-6)
    assert_allclose(scorer.score_samples(X), cosine_similarity(X, sums), atol=1e-6)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scale", [1e-200, np.float32(1e-30), np.float32(1e30), 1e200])
def test_cosines_ignore_scale_and_are_zero_for_zero_vectors(scale):
    X = scale * np.array([[3, 4], [0, 0], [1, 0], [-1, 0]], type(scale))
    scores = CosineClassifier().fit(X, list("abcc")).score_samples(X[:3])
    assert_allclose(scores, [[1, 0, 0], [0, 0, 0], [0.6, 0, 0]], atol=1e-6)


@pytest.mark.parametrize("weights", [[1, -1], [1, np.nan], [0, 0], [1], [[1], [1]]])
def test_bad_weights_are_refused(weights, unchanged):
    scorer = CosineClassifier().fit(np.eye(2), [0, 1])
    with unchanged(scorer), pytest.raises(ValueError, match="sample_weight"):
        scorer.partial_fit(np.eye(2), [1, 2], sample_weight=weights)


def test_a_hundred_thousand_talkers(rng):
    X, y = rng.normal(size=(100_000, 16)), np.arange(100_000).astype(str)
    scorer = CosineClassifier().fit(X, y).forget("7").partial_fit(X[7:8], ["5 and up"])
    assert scorer.predict(X[6:9]).tolist() == ["6", "5 and up", "8"]


@given(
    some.sampled_from(
        [some.text("abé ", max_size=4), some.integers(-3, 2**65)]
    ).flatmap(lambda label: some.lists(some.lists(label, min_size=1), min_size=1))
)
def test_labels_join_in_order_and_unchanged(batches):
    classes = np.array([])
    for batch in batches:
        classes = add_labels(classes, np.array(batch, object))
    assert classes.tolist() == sorted({label for batch in batches for label in batch})


@both
@pytest.mark.parametrize(
    "form", [list, lambda X: pd.Series(list(X)), np.ndarray.tolist]
)
def test_wide_rows_may_come_as_a_list(rng, kind, form):
    X, y = embeddings(rng, [2, 2, 2], 18_000)
    scores = kind().fit(form(X), y).score_samples(form(X))
    assert_allclose(scores, kind().fit(X, y).score_samples(X))
    assert_array_equal(scores.argmax(axis=1), y)


@both
@pytest.mark.parametrize(
    "X",
    [
        ["a.wav", "b.wav"],
        [Utterance(np.ones(800), sample_rate=8000)] * 2,
        [np.ones(800), np.ones(900)],
        [np.ones((5, 3))] * 2,
    ],
)
def test_audio_and_frames_are_refused_with_the_cure(kind, X):
    with pytest.raises(ValueError, match="put an embedding first"):
        kind().fit(X, [0, 1])


@pytest.mark.parametrize("n_components", [3, 200])
def test_plda_gives_the_ratio_of_joint_gaussian_likelihoods(rng, n_components):
    X, y = embeddings(rng, [1, 2, 5, *[3] * 20], 5)
    plda = PLDAClassifier(n_components, background_talkers=range(3, 23)).fit(X, y)
    plda.partial_fit(X[-2:], [2, 2])
    rows = normalize((X - plda.mean_) @ plda.scalings_) - plda.center_
    assert rows.shape[1] == min(n_components, 5)
    inverse = np.linalg.inv(plda.basis_)
    within, between = inverse.T @ inverse, inverse.T * plda.between_variances_ @ inverse

    def one_talker(*rows):
        n = len(rows)
        covariance = np.kron(np.ones((n, n)), between) + np.kron(np.eye(n), within)
        return multivariate_normal(cov=covariance).logpdf(np.ravel(rows))

    enrolled = [rows[y == 0], rows[y == 1], [*rows[y == 2], *rows[-2:]]]
    expected = [
        [one_talker(*own, row) - one_talker(*own) - one_talker(row) for own in enrolled]
        for row in rows[:10]
    ]
    assert_allclose(plda.score_samples(X[:10]), expected, atol=1e-8)


def test_plda_is_calibrated_on_new_talkers_and_ignores_a_loud_nuisance(rng):
    X, y = embeddings(rng, np.full(2300, 2), 12, noise=1)
    X += rng.normal(0, 5, (len(X), 1)) * rng.normal(size=12)
    train, enroll, test = slice(600, None), slice(0, 600, 2), slice(1, 600, 2)
    is_target = np.eye(300, dtype=bool)
    plda = PLDAClassifier(background_talkers=y[train]).fit(X[train], y[train])
    ratios = plda.partial_fit(X[enroll], y[enroll]).score_samples(X[test])
    cosines = CosineClassifier().fit(X[enroll], y[enroll]).score_samples(X[test])
    errors = [equal_error_rate(is_target.ravel(), s.ravel()) for s in (ratios, cosines)]
    assert errors[0] < errors[1] / 2
    # A true likelihood ratio averages 1 over strangers.
    assert np.exp(ratios[~is_target]).mean() == pytest.approx(1, abs=0.1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("width", [8, 300])
@pytest.mark.parametrize("counts", [[1, 1], [9, 9], [1] * 6, [1, 1, 7, 1]], ids=str)
def test_plda_tells_talkers_apart_on_scant_data(rng, counts, width, noise):
    X, y = embeddings(rng, counts, width, noise)
    X[:, 0] = 4
    plda = PLDAClassifier().fit(X, y)
    assert_array_equal(plda.predict(X + 0.05 * rng.normal(size=X.shape)), y)
    assert np.isfinite(plda.score_samples([plda.mean_, 1e9 * X[0]])).all()


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [(np.eye(2), [0, 0], "only 1 class"), (np.ones((2, 2)), [0, 1], "all the same")],
)
def test_plda_refuses_what_it_cannot_learn_from(X, y, message):
    with pytest.raises(ValueError, match=message):
        PLDAClassifier().fit(X, y)
