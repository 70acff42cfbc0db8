"""The papers' error rates, as upper bounds on the Free Spoken Digit Dataset."""

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import sklearn_talker as st
from sklearn_talker.datasets import load_corpus


@pytest.fixture(scope="module")
def fsdd(shared):
    return load_corpus(shared / "corpora" / "fsdd")


@pytest.fixture(scope="module")
def features(fsdd):
    return make_pipeline(st.LPCCepstrum(), st.Deltas()).fit_transform(fsdd.data)


def raw(model):
    return st.VerificationClassifier(model, background=None)


def split(fsdd, X):
    return [
        (X[fsdd.role == r], fsdd.target[fsdd.role == r]) for r in ("enroll", "test")
    ]


def test_the_winner_of_a_grid_search_meets_the_paper(fsdd):
    enroll, test = split(fsdd, fsdd.data)
    pipe = make_pipeline(st.LPCCepstrum(), st.Deltas(), raw(st.SubwordHMM(n_units=16)))
    grid = {
        "verificationclassifier__estimator__n_states": [2, 3],
        "verificationclassifier__estimator__n_mixtures": [1, 2, 3],
    }
    search = GridSearchCV(
        pipe, grid, scoring=st.eer_scorer, n_jobs=2, error_score="raise"
    ).fit(*enroll)
    assert -st.eer_scorer(search, *test) <= 0.0876
    assert -st.make_eer_scorer(utterances_per_trial=7)(search, *test) <= 0.0129


@pytest.mark.parametrize(
    ("estimator", "bar"),
    [
        (
            raw(st.SubwordHMM("phone", n_states=3, n_mixtures=2, text_dependent=True)),
            6.02,
        ),
        (raw(st.SubwordHMM("phone", n_states=3, n_mixtures=2)), 7.29),
        (raw(st.SubwordHMM(n_units=16, text_dependent=True)), 7.57),
        (raw(st.ErgodicHMM(4, 16)), 8.76),
        (raw(st.VQCodebook(256)), 8.76),
        (make_pipeline(st.FuzzyQuantizer(), raw(st.DiscreteHMM())), 15),
    ],
    ids=["phone-prompted", "phone", "acoustic-prompted", "ergodic", "vq", "discrete"],
)
def test_one_digit_error_rate(fsdd, features, estimator, bar):
    enroll, test = split(fsdd, features)
    assert -100 * st.eer_scorer(estimator.fit(*enroll), *test) <= bar


def test_one_digit_error_rate_of_the_autoregressive_hmm(fsdd):
    enroll, test = split(fsdd, fsdd.data)
    pipe = make_pipeline(st.Autocorrelation(), raw(st.AutoregressiveHMM(8, 8)))
    assert -st.eer_scorer(pipe.fit(*enroll), *test) <= 0.15


def test_one_digit_error_rate_when_adapting_after_each_ten_digits(fsdd, features):
    enroll, (X, y) = split(fsdd, features)
    classifier = raw(st.SubwordHMM(n_units=16)).fit(*enroll)
    rounds = np.array([np.sum(y[:i] == y[i]) // 10 for i in range(len(y))])
    scores = np.empty((len(y), len(classifier.classes_)))
    for is_due in rounds == np.unique(rounds)[:, None]:
        scores[is_due] = classifier.score_samples(X[is_due])
        classifier.partial_fit(X[is_due], y[is_due])
    assert st.eer_from_scores(scores, y, classifier.classes_) <= 0.0643
