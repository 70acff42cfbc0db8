import pickle

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sklearn_talker.evaluation import (
    eer_from_scores,
    eer_scorer,
    identification_scorer,
    make_eer_scorer,
    make_identification_scorer,
    trials_from_scores,
    verification_scorer,
)


class Echo(ClassifierMixin, BaseEstimator):
    """Returns its input as the scores of ada and bob."""

    def __init__(self, background_talkers=None):
        self.background_talkers = background_talkers

    def fit(self, X=None, y=None):
        self.classes_ = np.array(["ada", "bob"])
        return self

    def score_samples(self, X):
        return np.asarray(X)


# Ada's column separates perfectly. In Bob's, a target and an impostor swap places.
X = np.array([[9, 1], [8, 3], [7, 2], [3, 4]])
y = np.array(["ada", "ada", "bob", "bob"])


def test_hand_worked_scores():
    echo = Echo().fit()
    assert eer_scorer(echo, X, y) == -0.25
    assert verification_scorer(echo, X, y) == 0.75
    assert identification_scorer(echo, X, y) == 0.75
    assert make_eer_scorer(pooled=True)(echo, np.add(X, [100, 0]), y) == -0.5
    assert make_eer_scorer(utterances_per_trial=2)(echo, X, y) == 0
    assert make_identification_scorer(utterances_per_trial=2)(echo, X, y) == 0.5


def test_trials_average_consecutive_utterances_of_one_talker():
    talkers = ["a", "b", "a", "a", "b", "a", "a"]
    scores = 2.0 ** np.arange(7)[:, None]
    y_true, y_score, claimed, speakers = trials_from_scores(
        scores, talkers, ["a"], utterances_per_trial=2, return_talkers=True
    )
    assert list(y_true) == [True, False, True]
    assert list(y_score) == [(1 + 4) / 2, (2 + 16) / 2, (8 + 32) / 2]
    assert (list(claimed), list(speakers)) == (["a"] * 3, ["a", "b", "a"])


def test_strangers_are_impostors_but_are_not_identified():
    echo, data = Echo().fit(), ([*X, [99, 99]], [*y, "eve"])
    assert eer_scorer(echo, *data) == pytest.approx(-(1 / 3 + 1 / 2) / 2)
    assert identification_scorer(echo, *data) == 0.75


def test_talkers_without_a_target_trial_are_left_out_of_the_mean():
    assert eer_scorer(Echo().fit(), X, ["eve", "eve", "bob", "bob"]) == -0.5


def in_pipeline(estimator):
    return make_pipeline(FunctionTransformer(), estimator).fit(X, y)


def in_search(estimator):
    grid = {"echo__background_talkers": [estimator.background_talkers]}
    search = GridSearchCV(in_pipeline(Echo()), grid, scoring=eer_scorer, cv=2)
    return search.fit(X, y)


@pytest.mark.parametrize(
    "wrap",
    [Echo.fit, in_pipeline, in_search, lambda e: FrozenEstimator(in_pipeline(e))],
)
def test_background_talkers_are_never_counted(wrap):
    estimator = wrap(Echo(background_talkers=["eve"]))
    assert eer_scorer(estimator, [*X, [99, 99]], [*y, "eve"]) == -0.25


@pytest.mark.parametrize(
    ("talkers", "options", "message"),
    [
        (["eve"] * 4, {}, "no target trials.*'eve'.*'ada'"),
        ([0, 0, 1, 1], {}, "no target trials"),
        (["ada"] * 4, {}, "no impostor trials: only 'ada'"),
        (y, {"utterances_per_trial": 3}, "no talker has that many"),
        (y, {"utterances_per_trial": 0}, "utterances_per_trial"),
        (y, {"background_talkers": ["ada", "bob"]}, "outside the background"),
        (y, {"background_talkers": "ada"}, "a list of talkers"),
        (y[:3], {}, "X has 4 utterances but y"),
    ],
)
def test_unusable_trials_raise_with_the_cause(talkers, options, message):
    with pytest.raises(ValueError, match=message):
        eer_from_scores(X, talkers, ["ada", "bob"], **options)


def test_bad_scores_are_refused():
    with pytest.raises(ValueError, match="a column for each enrolled talker"):
        eer_scorer(Echo().fit(), X[:, 0], y)
    with pytest.raises(ValueError, match="Utterance 1 scored NaN"):
        identification_scorer(Echo().fit(), np.where(X == 8, np.nan, X), y)


@pytest.mark.parametrize("make", [make_eer_scorer, make_identification_scorer])
def test_scorers_survive_pickle_and_repr(make):
    scorer = make(utterances_per_trial=2)
    assert pickle.loads(pickle.dumps(scorer)) == scorer == eval(repr(scorer))
    with pytest.raises(ValueError, match="utterances_per_trial"):
        make(utterances_per_trial=0)
