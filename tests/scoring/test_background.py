"""A mistyped background talker must not be enrolled in silence."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import sklearn_talker as st
from sklearn_talker.scoring import CosineClassifier, PLDAClassifier

y = np.tile(["ada", "bob", "t21", "t22", "zoé", "7"], 8)
X = np.random.default_rng(0).normal(size=(len(y), 3))

#: Each takes the background talkers.
MAKERS = [
    lambda t: st.VerificationClassifier(st.CosineModel(), background_talkers=t),
    lambda t: CosineClassifier(background_talkers=t),
    lambda t: PLDAClassifier(background_talkers=t),
    lambda t: st.CohortNormalizer(CosineClassifier(), background_talkers=[*t, "ada"]),
    lambda t: st.CohortNormalizer(CosineClassifier(background_talkers=t)),
    lambda t: st.ScoreCalibrator(make_pipeline(CosineClassifier(background_talkers=t))),
    lambda t: st.ScoreFusion([("one", CosineClassifier(background_talkers=t))]),
    lambda t: st.ScoreCalibrator(
        CosineClassifier(), cv=st.TalkerSplit(2, background_talkers=t)
    ),
]


@pytest.mark.parametrize("make", MAKERS)
def test_an_absent_label_is_an_error_except_in_a_fold(make):
    with pytest.raises(ValueError, match="'t23', cannot be found"):
        make(["t21", "t23"]).fit(X, y)
    fold = np.flatnonzero(y != "t22")
    cross_val_score(make(["t21", "t22"]), X, y, cv=[(fold, fold)], error_score="raise")


@pytest.mark.parametrize(
    ("typo", "meant"),
    [("T22", "t22"), ("t22 ", "t22"), ("zoe\u0301", "zoé"), (7, "7")],
)
def test_a_misspelling_is_an_error_even_in_a_fold(typo, meant):
    with pytest.raises(ValueError, match=f"Did you mean '{meant}'"):
        clone(CosineClassifier(background_talkers=["t21", typo])).fit(X, y)


def test_a_fold_may_lack_one_of_two_alike_background_talkers():
    scorer = clone(CosineClassifier(background_talkers=["t22", "T22"]))
    assert "t22" not in scorer.fit(X, y).classes_


def test_the_background_of_a_frozen_scorer_need_not_come_again():
    frozen = FrozenEstimator(CosineClassifier(background_talkers=["7"]).fit(X, y))
    calibrator = st.ScoreCalibrator(frozen).fit(X[y != "7"], y[y != "7"])
    assert len(calibrator.classes_) == 5
