import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator
from sklearn.mixture import GaussianMixture

import sklearn_talker as st
from sklearn_talker import GMM, VerificationClassifier
from sklearn_talker._core import _batch


@pytest.fixture
def X(cepstra):
    return cepstra


@pytest.fixture
def y(speech):
    return np.repeat(["cy", "ada", "bob"], len(speech.target) // 3)


@pytest.fixture
def fitted(X, y):
    return VerificationClassifier(GMM(4)).fit(X, y)


def columns(train, X, y):
    """Score `X` against ``train(utterances)`` for each talker in turn."""
    return np.transpose([train(X[y == t]).score_samples(X) for t in np.unique(y)])


class LengthModel(BaseEstimator):
    """An outside model that knows a talker by the length of their utterances."""

    def fit(self, X, y=None):
        self.lengths_ = []
        return self.partial_fit(X)

    def partial_fit(self, X, y=None):
        self.lengths_ += [len(x) for x in X]
        return self

    def score_samples(self, X):
        return [-abs(np.log(len(x) / np.mean(self.lengths_))) for x in X]


def test_without_a_background_scores_are_the_models_own(X, y):
    scores = VerificationClassifier(GMM(4), background=None).fit(X, y).score_samples(X)
    assert_array_equal(scores, columns(GMM(4).fit, X, y))


@pytest.mark.parametrize(
    ("model", "relevance"), [(GMM(4), None), (st.VQCodebook(4), 4)], ids=str
)
def test_talkers_trained_from_scratch_lose_the_pooled_score(X, y, model, relevance):
    scores = (
        VerificationClassifier(model, relevance=relevance).fit(X, y).score_samples(X)
    )
    pooled = clone(model).fit(X).score_samples(X)
    assert_allclose(scores, columns(clone(model).fit, X, y) - pooled[:, None])


@pytest.mark.parametrize(
    "model", [GMM(4), st.ErgodicHMM(2, 2), st.SubwordHMM(n_units=4)], ids=str
)
def test_talkers_are_adapted_from_the_pooled_background(X, y, model):
    scores = VerificationClassifier(model, relevance=9).fit(X, y).score_samples(X)
    pooled = clone(model).fit(X)
    expected = columns(lambda own: pooled.adapt(own, 9), X, y)
    assert_allclose(scores, expected - pooled.score_samples(X)[:, None])


def test_a_frozen_background_survives_cloning_and_stays_as_it_is(X, y, unchanged):
    background = GMM(2).fit(X[::3])
    classifier = clone(VerificationClassifier(background=FrozenEstimator(background)))
    with unchanged(background):
        scores = classifier.fit(X, y).score_samples(X)
    expected = columns(background.adapt, X, y) - background.score_samples(X)[:, None]
    assert_allclose(scores, expected)
    background.fit(X[:1])
    assert_array_equal(classifier.score_samples(X), scores)


def test_a_frozen_background_may_be_of_another_kind(X, y):
    background = st.ErgodicHMM(2, 1).fit(X)
    classifier = VerificationClassifier(GMM(2), background=FrozenEstimator(background))
    expected = columns(GMM(2).fit, X, y) - background.score_samples(X)[:, None]
    assert_allclose(classifier.fit(X, y).score_samples(X), expected)


def test_a_fitted_background_must_be_frozen(X, y):
    with pytest.raises(ValueError, match="FrozenEstimator"):
        VerificationClassifier(background=GMM(2).fit(X)).fit(X, y)


def test_background_talkers_train_the_background_and_are_not_enrolled(X, y, fitted):
    classifier = clone(fitted).set_params(background_talkers=["bob", "absent"])
    assert classifier.fit(X, y).classes_.tolist() == ["ada", "cy"]
    assert_array_equal(classifier.score_samples(X), fitted.score_samples(X)[:, [0, 2]])
    assert classifier.partial_fit(X, y).classes_.tolist() == ["ada", "cy"]


@pytest.mark.parametrize("n_talkers", [1, 2, 3])
def test_there_is_a_column_of_scores_for_each_talker(X, y, n_talkers):
    X, y = X[: 20 * n_talkers], y[: 20 * n_talkers]
    classifier = VerificationClassifier(GMM(4)).fit(X, y)
    scores = classifier.score_samples(X)
    assert scores.shape == (len(X), n_talkers)
    assert_array_equal(classifier.predict(X), np.unique(y)[scores.argmax(axis=1)])
    margin = scores[:, -1] - scores[:, 0]
    assert_array_equal(
        classifier.decision_function(X), margin if n_talkers == 2 else scores
    )


def test_series_are_read_by_position(X, y, fitted):
    X, y = (pd.Series(values, index=range(60, 0, -1)) for values in (X, y))
    assert_array_equal(
        clone(fitted).fit(X, y).score_samples(X), fitted.score_samples(X)
    )


@pytest.mark.parametrize(
    "model",
    [GMM(4), st.VQCodebook(4), st.SubwordHMM("phone", text_dependent=True)],
    ids=str,
)
def test_results_are_the_same_for_any_n_jobs(X, y, model, monkeypatch):
    monkeypatch.setattr(_batch, "BLOCK_FRAMES", 500)
    serial, parallel = (
        VerificationClassifier(model, n_jobs=n).fit(X, y).score_samples(X)
        for n in (1, 2)
    )
    assert_array_equal(serial, parallel)


@pytest.mark.parametrize("talker", ["ada", "bea"])
def test_partial_fit_moves_or_adds_one_talker_alone(X, y, fitted, talker):
    before, new = fitted.score_samples(X), X[y == "cy"]
    after = fitted.partial_fit(new, [talker] * len(new)).score_samples(X)
    assert_array_equal(after[:, -2:], before[:, -2:])
    background = fitted.background_
    expected = background.adapt([*X[y == talker], *new]).score_samples(X)
    own = after[:, fitted.classes_.tolist().index(talker)]
    assert_allclose(own, expected - background.score_samples(X), atol=1e-4)


def test_a_background_can_be_fitted_before_anyone_enrolls(X, y, fitted):
    empty = VerificationClassifier(GMM(4), background_talkers=[0]).fit(X, [0] * len(X))
    assert empty.score_samples(X).shape == (len(X), 0)
    with pytest.raises(ValueError, match="No talker is enrolled"):
        empty.predict(X)
    assert_array_equal(
        empty.partial_fit(X, y).score_samples(X), fitted.score_samples(X)
    )


# Outside estimators


def test_gaussian_mixture_takes_the_rows_of_a_table(X, y):
    table = np.array([utterance.data.mean(axis=0) for utterance in X])
    mixture = GaussianMixture(covariance_type="diag")
    classifier = VerificationClassifier(mixture, background=None).fit(table, y)
    assert_allclose(classifier.score_samples(table), columns(mixture.fit, table, y))
    assert not hasattr(classifier, "partial_fit")


def test_a_custom_model_gets_the_utterances_as_they_came():
    classifier = VerificationClassifier(LengthModel()).fit(["a", "bbb"], ["ada", "bob"])
    assert_allclose(classifier.score_samples(["c"]), np.log([[2, 2 / 3]]))
    classifier.partial_fit(["aaaaaaa"], ["ada"])
    assert_allclose(classifier.score_samples(["c"]), np.log([[1 / 2, 2 / 3]]))


@pytest.mark.filterwarnings("ignore:divide by zero")
def test_an_infinite_score_from_a_custom_model_is_refused():
    classifier = VerificationClassifier(LengthModel()).fit(["a"], ["ada"])
    with pytest.raises(ValueError, match=r"one finite score.*'ada'"):
        classifier.score_samples([""])


# Mistakes


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_too_little_speech_names_the_talker(X, y, method, unchanged):
    classifier = VerificationClassifier(GMM(4), background=None).fit(X, y)
    with unchanged(classifier), pytest.raises(ValueError, match=r"Too little.*'zed'"):
        getattr(classifier, method)([X[0], X[1].data[:3]], ["ada", "zed"])


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_bad_utterance_is_named_by_its_place_in_x(X, y, fitted, method, unchanged):
    with (
        unchanged(fitted),
        pytest.raises(ValueError, match="utterance 60 contains NaN"),
    ):
        getattr(fitted, method)([*X, np.nan * X[0].data], [*y, "bob"])


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["ada"], "2 utterances but y 1"),
        ([1, 2], "all text or all numbers"),
        (np.array(["ada", 2], object), "all text or all numbers"),
        (["ada", None], "label"),
        (pd.Series(["ada", np.nan]), "NaN"),
        ([0.5, 1.5], "continuous"),
    ],
)
def test_bad_labels_are_refused(X, fitted, labels, message, unchanged):
    with unchanged(fitted), pytest.raises(ValueError, match=message):
        fitted.partial_fit(X[:2], labels)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", [str, object, int])
def test_one_utterance_a_talker_draws_no_warning(X, dtype):
    y = np.arange(30).astype(str).astype(dtype)
    assert len(VerificationClassifier(GMM(2)).fit(X[:30], y).classes_) == 30


def test_a_frozen_background_of_another_width_is_refused_in_fit(X, y, rng):
    background = FrozenEstimator(GMM(1).fit(rng.normal(size=(9, 3))))
    classifier = VerificationClassifier(st.VQCodebook(2), background=background)
    with pytest.raises(ValueError, match=r"12 features.*expecting 3.*background"):
        classifier.fit(X, y)
