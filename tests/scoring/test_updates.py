"""Adding and forgetting talkers, in every scorer and through every wrapper."""

import pickle
from contextlib import ExitStack

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import wavfile
from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import sklearn_talker as st
from sklearn_talker.scoring import (
    CosineClassifier,
    PLDAClassifier,
    with_talkers,
    without_talker,
)

y = np.repeat(["ada", "bob", "cyd", "dee", "eve", "fay"], 4)
X = np.random.default_rng(0).normal(size=(7, 1, 12)).repeat(4, axis=1).reshape(28, 12)
X, LATE = np.split(X + np.random.default_rng(1).normal(0, 0.2, X.shape), [24])

SCALED = make_pipeline(StandardScaler(), CosineClassifier())
SCORERS = {
    "models": st.VerificationClassifier(st.CosineModel()),
    "cosine": CosineClassifier(),
    "plda": PLDAClassifier(),
    "pipeline": Pipeline([("skip", "passthrough"), ("inner", SCALED)]),
    "search": GridSearchCV(SCALED, {}, cv=2),
    "t-norm": st.CohortNormalizer(SCALED, "t"),
    "as-norm": st.CohortNormalizer(SCALED, top_k=4),
    "calibrator": st.ScoreCalibrator(st.CohortNormalizer(CosineClassifier())),
    "fusion": st.ScoreFusion([("a", SCALED), ("b", PLDAClassifier())], n_jobs=2),
}


@pytest.fixture(params=[*SCORERS, "frozen"])
def scorer(request):
    if request.param == "frozen":
        return FrozenEstimator(clone(SCALED).fit(X, y))
    return clone(SCORERS[request.param]).fit(X, y)


def test_a_late_talker_comes_and_goes_without_moving_the_others(scorer, unchanged):
    with unchanged(scorer):
        more = with_talkers(scorer, LATE[:3], ["abe"] * 3)
    with unchanged(more):
        fewer = without_talker(more, "abe")
    assert type(more) is type(fewer) is type(scorer)
    assert more.classes_.tolist() == ["abe", *scorer.classes_]
    assert more.predict(LATE[3:]) == "abe"
    assert_allclose(more.score_samples(X)[:, 1:], scorer.score_samples(X), atol=1e-4)
    assert_allclose(fewer.score_samples(X), scorer.score_samples(X), atol=1e-4)


def test_speech_may_come_in_parts(scorer):
    whole = with_talkers(scorer, LATE, ["abe"] * 4)
    parts = with_talkers(with_talkers(scorer, LATE[:1], ["abe"]), LATE[1:], ["abe"] * 3)
    assert_allclose(parts.score_samples(X), whole.score_samples(X), atol=1e-4)


@pytest.mark.filterwarnings("ignore:The cohort is down")
def test_everybody_can_be_forgotten(scorer):
    for talker in scorer.classes_:
        scorer = without_talker(scorer, talker)
        assert np.isfinite(scorer.score_samples(X)).all()
    assert scorer.score_samples(X).shape == (len(X), 0)
    assert with_talkers(scorer, X, y).score(X, y) == 1


@pytest.mark.parametrize("talker", ["zed", "ad", 0, None, ["ada"]])
def test_forgetting_a_stranger_is_an_error(scorer, talker):
    with pytest.raises(ValueError, match=r"not enrolled|one talker"):
        without_talker(scorer, talker)


def test_an_update_shares_what_did_not_change():
    pipe = make_pipeline(StandardScaler(), clone(SCORERS["models"])).fit(X, y)
    updated = with_talkers(pipe, LATE, ["fay"] * 4)
    assert updated[0] is pipe[0]
    assert updated[1].estimators_[0] is pipe[1].estimators_[0]


def test_an_outside_scorer_may_change_in_place(unchanged):
    class Roll(BaseEstimator):
        def partial_fit(self, X, y):
            self.classes_ += y

    roll = Roll()
    roll.classes_ = ["ada"]
    assert with_talkers(roll, X, ["bob"]).classes_ == ["ada", "bob"]
    assert roll.classes_ == ["ada"]
    with pytest.raises(ValueError, match="Roll cannot forget"):
        without_talker(roll, "ada")


def test_a_wrapper_says_which_scorer_cannot_learn(unchanged):
    fixed = st.VerificationClassifier(GaussianMixture(covariance_type="diag"))
    fusion = st.ScoreFusion([("a", SCALED), ("b", fixed)]).fit(X, y)
    with unchanged(fusion), pytest.raises(ValueError, match="Classifier cannot add"):
        fusion.partial_fit(LATE, ["abe"] * 4)


@pytest.mark.parametrize("cohort", [None, ["cyd", "dee", "eve", "fay"]])
@pytest.mark.parametrize("talker", ["ada", "eve"])
def test_a_cohort_forgets_as_if_it_had_never_heard(cohort, talker):
    def fit(kept, cohort):
        return st.CohortNormalizer(CosineClassifier(), background_talkers=cohort).fit(
            X[kept], y[kept]
        )

    forgetful = fit(y != "", cohort).forget(talker)
    ignorant = fit(y != talker, cohort and [t for t in cohort if t != talker])
    for name in (name for name in vars(ignorant) if name.startswith("cohort_")):
        assert_array_equal(getattr(forgetful, name), getattr(ignorant, name))
    assert_array_equal(forgetful.estimator_.sums_, ignorant.estimator_.sums_)
    assert_allclose(forgetful.score_samples(X), ignorant.score_samples(X), atol=1e-4)


def test_a_late_talker_is_normalised_as_an_early_one():
    cohort = ["cyd", "dee", "eve", "fay"]
    early = st.CohortNormalizer(CosineClassifier(), background_talkers=cohort)
    late = clone(early).fit(X[8:], y[8:]).partial_fit(X[:12], y[:12])
    assert_allclose(late.score_samples(X), early.fit(X, y).score_samples(X), atol=1e-4)


def test_speech_is_forgotten_in_the_one_system_that_kept_it():
    inner = CosineClassifier(background_talkers=["fay"])
    fusion = st.ScoreFusion([("a", inner), ("b", st.CohortNormalizer(inner))]).fit(X, y)
    assert X[-1].tobytes() in pickle.dumps(fusion)
    assert X[-1].tobytes() not in pickle.dumps(fusion.forget("fay"))


def test_a_cohort_that_dwindles_draws_a_warning():
    normalizer = st.CohortNormalizer(CosineClassifier()).fit(X[:8], y[:8])
    with pytest.warns(UserWarning, match="fewer than 2"):
        normalizer.forget("ada")


def test_wrappers_take_audio_and_keep_frames_of_their_own(speech):
    audio, talkers = speech.data[::3], speech.target[::3]
    model = st.SubwordHMM("phone", n_mixtures=1, unseen_phones="any")
    pipe = make_pipeline(st.MFCC(), st.VerificationClassifier(model))
    is_late = talkers == talkers[-1]
    normalizer = st.CohortNormalizer(pipe).fit(audio[~is_late], talkers[~is_late])
    kept = normalizer.cohort_speech_[0]
    assert kept["transcript"] == audio[0].transcript
    assert kept["data"].ndim == 2
    assert kept["data"].flags.owndata
    normalizer.partial_fit(audio[is_late], talkers[is_late])
    raw = normalizer.estimator_.score_samples(audio[~is_late])
    assert_allclose(normalizer.impostor_means_[-1], raw[:, -1].mean(), atol=1e-4)


def test_a_cohort_of_audio_outlives_its_open_files(speech, tmp_path):
    audio, talkers = speech.data[::5], speech.target[::5]
    paths = [tmp_path / f"{i}.wav" for i in range(len(audio))]
    for path, utterance in zip(paths, audio, strict=True):
        wavfile.write(path, int(utterance.sample_rate), utterance.data)
    pipe = make_pipeline(st.MFCC(), st.VerificationClassifier(st.GMM(1)))
    by_name = st.CohortNormalizer(st.ScoreCalibrator(pipe)).fit(paths, talkers)
    with ExitStack() as stack:
        files = [stack.enter_context(path.open("rb")) for path in paths]
        by_file = clone(by_name).fit(files, talkers)
    for normalizer in (by_name, by_file):
        normalizer.partial_fit(paths[:1], ["late"])
    assert by_name.cohort_speech_ == list(map(str, paths))
    assert_allclose(by_file.score_samples(paths), by_name.score_samples(paths))
