"""Pipelines in scikit-learn's searches and cross-validation."""

import threading

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn import config_context, get_config
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.pipeline import make_pipeline

import sklearn_talker as st

PROMPTED = st.SubwordHMM(
    "phone", n_mixtures=1, text_dependent=True, unseen_phones="any"
)


def search(estimator, grid, **options):
    options = {"cv": 2, "scoring": st.eer_scorer, "error_score": "raise"} | options
    return GridSearchCV(estimator, grid, **options)


def mean_scores(speech, **options):
    pipe = make_pipeline(st.MFCC(), st.Deltas(), st.VerificationClassifier(PROMPTED))
    grid = {"verificationclassifier__estimator__n_states": [1, 2]}
    fitted = search(pipe, grid, **options).fit(speech.data, speech.target)
    return fitted.cv_results_["mean_test_score"]


def test_a_search_on_a_dask_cluster_gives_the_same_result(speech):
    distributed = pytest.importorskip("distributed")
    expected = mean_scores(speech)
    assert expected[0] != expected[1]
    with (
        distributed.LocalCluster(
            n_workers=1,
            threads_per_worker=2,
            processes=False,
            host="127.0.0.1",
            protocol="tcp://",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        ) as cluster,
        distributed.Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        assert_array_equal(mean_scores(speech, n_jobs=2), expected)


def test_background_talkers_are_never_impostors_in_a_search(speech, cepstra):
    others, y = [speech.target[0]], speech.target
    classifier = st.VerificationClassifier(st.GMM(2), background_talkers=others)
    train, test = (np.flatnonzero(speech.role == role) for role in ("enroll", "test"))
    folds = [(train, test), (train, test[y[test] != others[0]])]
    fitted = search(classifier, {"relevance": [4]}, cv=folds).fit(cepstra, y)
    results = fitted.cv_results_
    assert results["split0_test_score"] == results["split1_test_score"]
    assert others[0] not in fitted.classes_


def test_a_frozen_background_is_never_refitted_in_a_search(speech, cepstra):
    background = st.GMM(4).fit(cepstra[:9])
    classifier = st.VerificationClassifier(background=FrozenEstimator(background))
    fitted = search(classifier, {"relevance": [1, 9]}).fit(cepstra, speech.target)
    assert_array_equal(fitted.best_estimator_.background_.means_, background.means_)


def test_a_fold_without_trials_is_an_error(speech, cepstra):
    by_talker = search(st.VerificationClassifier(st.GMM(2)), {}, cv=KFold(3))
    with pytest.raises(ValueError, match="target trial"):
        by_talker.fit(cepstra, speech.target)


def test_renumbered_labels_cannot_hide_the_background_talkers(speech, cepstra):
    classifier = st.VerificationClassifier(background_talkers=[speech.target[0]])
    with pytest.raises(ValueError, match="None of the background_talkers"):
        cross_val_predict(
            classifier, cepstra, speech.target, method="decision_function"
        )


def test_transcripts_reach_the_models_through_calibration(speech, cepstra):
    calibrated = CalibratedClassifierCV(st.VerificationClassifier(PROMPTED), cv=2)
    assert calibrated.fit(cepstra, speech.target).score(cepstra, speech.target) > 0.9


@pytest.mark.parametrize("backend", ["multiprocessing", "loky"])
def test_n_jobs_means_threads_under_any_backend(speech, cepstra, backend):
    here = []  # another process would fill a copy

    class Recorded(st.GMM):
        def adapt(self, X, relevance):
            here.append((threading.get_ident(), get_config()["working_memory"]))
            return super().adapt(X, relevance)

    classifier = st.VerificationClassifier(Recorded(2), n_jobs=2)
    with joblib.parallel_config(backend=backend), config_context(working_memory=7):
        classifier.fit(cepstra, speech.target)
    threads, settings = zip(*here, strict=True)
    assert threading.get_ident() not in threads
    assert settings == (7, 7, 7)
