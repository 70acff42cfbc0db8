"""Cohort normalisation, calibration and fusion."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator
from sklearn.model_selection import GridSearchCV, GroupKFold

import sklearn_talker as st
from sklearn_talker.scoring import cohort_moments

TALKERS = np.array(list("abcdefgh"))


@pytest.fixture
def data(rng):
    y = TALKERS.repeat(6)
    voices = rng.normal(size=(8, 1, 4)).repeat(6, axis=0)
    return rng.normal(voices, size=(48, 20, 4)), y


def classifier(**options):
    return st.VerificationClassifier(st.GMM(1), **options)


@pytest.mark.parametrize("top_k", [None, 3, 7, 99])
@pytest.mark.parametrize("cohort", [None, list("defgh")])
@pytest.mark.parametrize("method", ["z", "t", "s"])
def test_normalised_scores_match_their_definition(data, method, cohort, top_k):
    X, y = data
    normalizer = st.CohortNormalizer(
        classifier(), method, top_k=top_k, background_talkers=cohort
    )
    scores = normalizer.fit(X, y).score_samples(X)
    assert_array_equal(normalizer.classes_, TALKERS[:3] if cohort else TALKERS)
    raw = classifier().fit(X, y).score_samples(X)
    for j, talker in enumerate(normalizer.classes_):
        others = [t for t in cohort or TALKERS if t != talker]
        speech = -np.sort(-raw[np.isin(y, others), j])[:top_k]
        models = -np.sort(-raw[:, np.isin(TALKERS, others)])[:, :top_k]
        z = (raw[:, j] - speech.mean()) / speech.std()
        t = (raw[:, j] - models.mean(axis=1)) / models.std(axis=1)
        assert_allclose(
            scores[:, j], {"z": z, "t": t, "s": (z + t) / 2}[method], atol=1e-4
        )


def test_cohort_moments_take_any_weights(rng):
    scores, weights = rng.normal(size=(3, 4)), np.array([[0.1, 0, 0.2, 0.05], [0] * 4])
    means, variances = cohort_moments(scores, weights)
    mean = np.average(scores, 1, weights[0])
    assert_allclose(means[:, 0], mean)
    spread = np.average((scores - mean[:, None]) ** 2, 1, weights[0])
    assert_allclose(variances[:, 0], spread)
    assert_array_equal([means[:, 1], variances[:, 1]], 0)
    assert_array_equal(
        cohort_moments(scores[:, :0], weights[:, :0]), np.zeros((2, 3, 2))
    )


def test_t_norm_keeps_no_speech_and_cannot_become_z_norm(data):
    normalizer = st.CohortNormalizer(classifier(), "t").fit(*data)
    assert data[0][0].tobytes() not in pickle.dumps(normalizer)
    with pytest.raises(ValueError, match="Fit again"):
        normalizer.set_params(method="z").score_samples(data[0])


def test_a_cohort_without_models_is_refused(data):
    inner = classifier(background_talkers=list("defgh"))
    with pytest.raises(ValueError, match="not in its estimator's"):
        st.CohortNormalizer(inner, background_talkers=list("defgh")).fit(*data)


class Oracle(BaseEstimator):
    """Rows are (talker, noise, ...). True claims score `gap` more, plus unit noise."""

    def __init__(self, gap=2.0, column=1):
        self.gap = gap
        self.column = column

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def score_samples(self, X):
        return 7 + self.gap * (X[:, :1] == self.classes_) + X[:, [self.column]]


@pytest.fixture
def trials(rng):
    y = np.arange(8).repeat(1000)
    return np.column_stack([y, rng.normal(size=(len(y), 2))]), y


def test_calibration_finds_the_true_likelihood_ratio(trials):
    calibrator = st.ScoreCalibrator(Oracle()).fit(*trials)
    # log N(s; 9, 1) - log N(s; 7, 1) = 2 s - 16
    expected = 2 * Oracle().fit(*trials).score_samples(trials[0]) - 16
    assert_allclose(calibrator.score_samples(trials[0]), expected, atol=0.5)


def test_fusion_weighs_each_system_by_its_worth(trials):
    fusion = st.ScoreFusion([("good", Oracle(2, 1)), ("poor", Oracle(0.5, 2))])
    assert_allclose(fusion.fit(*trials).coef_, [2, 0.5], atol=0.15)


def test_calibration_scores_no_utterance_that_trained_the_system(trials):
    class Memorizer(Oracle):
        def fit(self, X, y):
            self.heard_ = X[:, 1]
            return super().fit(X, y)

        def score_samples(self, X):
            assert not np.isin(X[:, 1], self.heard_).any()
            return super().score_samples(X)

    assert st.ScoreCalibrator(Memorizer()).fit(*trials).coef_ > 0


def test_folds_without_target_trials_are_refused(trials):
    with pytest.raises(ValueError, match="only one kind"):
        st.ScoreCalibrator(Oracle(), cv=GroupKFold(2)).fit(*trials, groups=trials[1])


def test_the_default_folds_fit_the_recording_days(trials):
    days = np.arange(len(trials[1])) % 2
    calibrator = st.ScoreCalibrator(Oracle()).fit(*trials, groups=days)
    assert_allclose(calibrator.coef_, 2, atol=0.15)


@pytest.mark.parametrize("wrapper", [st.ScoreCalibrator, st.CohortNormalizer])
def test_a_bare_model_is_refused_with_the_cure(data, wrapper):
    with pytest.raises(ValueError, match="Wrap the model in a VerificationClassifier"):
        wrapper(st.GMM(1)).fit(*data)


@pytest.mark.parametrize("dtype", ["Int64", "uint64", object])
def test_long_integer_labels_stay_apart(data, dtype):
    ids = [2**60 + i for i in range(8)]
    fitted = classifier().fit(data[0], pd.Series(ids, dtype=dtype).repeat(6))
    assert fitted.partial_fit(data[0][:1], [-5]).classes_.tolist() == [-5, *ids]


def test_a_missing_label_is_named(data):
    y = pd.Series(data[1], dtype="string").where(np.arange(48) != 3)
    with pytest.raises(ValueError, match="utterance 3 is <NA>"):
        classifier().fit(data[0], y)


def test_fused_systems_must_enroll_the_same_talkers(data):
    systems = [("all", classifier()), ("few", classifier(background_talkers=["h"]))]
    with pytest.raises(ValueError, match="different talkers"):
        st.ScoreFusion(systems).fit(*data)


def test_a_search_reaches_into_fused_systems_and_skips_their_background(data):
    fusion = st.ScoreFusion([("gmm", classifier(background_talkers=["g", "h"]))])
    grid = {"gmm__relevance": [4, 1e9]}  # the second leaves the talkers unadapted
    search = GridSearchCV(fusion, grid, scoring=st.eer_scorer, cv=2).fit(*data)
    assert search.best_estimator_.estimators_[0].relevance == 4
    assert_array_equal(search.classes_, TALKERS[:6])
