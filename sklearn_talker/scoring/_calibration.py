"""Log-likelihood ratios from one system's scores or several, by logistic regression."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import check_cv
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from .._core import (
    JOBS,
    Composite,
    as_items,
    atomic,
    background_talkers_of,
    check_labels,
    forget_fit,
    having,
    is_among,
    named_parts,
    rows_by_talker,
    take,
)
from ._base import TalkerClassifierMixin, fit_system
from ._split import TalkerSplit


def fit_log_ratio(
    scores: np.ndarray, is_target: np.ndarray
) -> tuple[np.ndarray, float]:
    """Return the weights and offset that turn (n_trials, n_systems) scores into LLRs.

    Balanced classes make the prior odds 1, so the log odds are the likelihood ratio.
    """
    mean, scale = scores.mean(axis=0), scores.std(axis=0)
    scale = np.where(scale > 0, scale, 1)
    regression = LogisticRegression(class_weight="balanced")
    regression.fit((scores - mean) / scale, is_target)
    weights = regression.coef_[0] / scale
    return weights, float(regression.intercept_[0] - mean @ weights)


class _Calibrated(TalkerClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """A weighted sum of systems' scores, with weights from held-out trials."""

    cv: Any
    n_jobs: int | None

    def _systems(self) -> list[Any]:
        raise NotImplementedError

    @atomic
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit the weights on cross-validated trials, then the systems on everything.

        Parameters
        ----------
        X : list or array of n_utterances
            The utterances, in a form that the systems take.
        y : array-like of shape (n_utterances,)
            Who spoke each.
        groups : array-like of shape (n_utterances,), default=None
            Recording days, for the splitter. Without them, target trials may share a
            day with their enrollment, and the ratios will be too bold.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        forget_fit(self)
        X = as_items(X, self, reset=True)
        y = check_labels(y, len(X))
        parallel = Parallel(self.n_jobs, prefer="threads")
        trials = parallel(
            delayed(self._held_out_trials)(X, y, train, test)
            for train, test in self._splitter(y, groups).split(X, y, groups)
        )
        scores, is_target = (np.concatenate(part) for part in zip(*trials, strict=True))
        if is_target.all() or not is_target.any():
            raise ValueError(
                "Calibration needs held-out target and impostor trials, but cv gave "
                "only one kind. TalkerSplit gives both."
            )
        self.coef_, self.intercept_ = fit_log_ratio(scores, is_target)
        self.estimators_ = parallel(
            delayed(fit_system)(s, X, y) for s in self._systems()
        )
        self.classes_ = self.estimators_[0].classes_
        return self

    def score_samples(self, X: Any) -> np.ndarray:
        """Score each utterance against each talker.

        Parameters
        ----------
        X : list or array of n_utterances
            The utterances.

        Returns
        -------
        ratios : ndarray of shape (n_utterances, n_talkers)
            Natural-log likelihood ratios of that talker against a stranger.
        """
        check_is_fitted(self)
        scores = _stack_scores(self.estimators_, as_items(X, self))
        return scores @ self.coef_ + self.intercept_

    def _splitter(self, y: np.ndarray, groups: Any) -> Any:
        if self.cv is not None:
            return check_cv(self.cv, y, classifier=True)
        days = np.arange(len(y)) if groups is None else np.asarray(groups)
        check_consistent_length(y, days)
        rows = rows_by_talker(y)
        talkers = y[[own[0] for own in rows.values()]]
        counts = np.array([len(set(days[own])) for own in rows.values()])
        untested = is_among(talkers, background_talkers_of(self)) | (counts < 2)
        n_tested = (~untested).sum()
        if n_tested < 2:
            raise ValueError(
                "Calibration needs 2 enrolled talkers with 2 utterances or days each, "
                f"but {n_tested} classes in y are such (n_samples={len(y)})."
            )
        return TalkerSplit(
            min(4, counts[~untested].max()),
            impostor_share=0.25 if n_tested >= 4 else 0,
            background_talkers=talkers[untested].tolist(),
        )

    def _held_out_trials(
        self, X: Any, y: np.ndarray, train: np.ndarray, test: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        systems = [fit_system(s, take(X, train), y[train]) for s in self._systems()]
        test = test[~is_among(y[test], background_talkers_of(self))]
        is_target = y[test, None] == systems[0].classes_
        # Talkers whom the models know are easier to refuse than strangers.
        is_stranger = ~np.isin(y[test], y[train])
        is_trial = is_target | (is_stranger[:, None] if is_stranger.any() else True)
        return _stack_scores(systems, take(X, test))[is_trial], is_target[is_trial]


def _stack_scores(systems: list[Any], X: Any) -> np.ndarray:
    if not all(np.array_equal(s.classes_, systems[0].classes_) for s in systems):
        raise ValueError(
            "The systems enroll different talkers. Give them the same "
            "background_talkers."
        )
    return np.stack([system.score_samples(X) for system in systems], axis=-1)


class ScoreCalibrator(_Calibrated):
    """Turn a system's scores into log-likelihood ratios.

    Parameters
    ----------
    estimator : estimator
        A `VerificationClassifier`, or anything else with `classes_` and a
        `score_samples` of shape (n_utterances, n_talkers), such as a pipeline.
    cv : splitter, default=None
        Gives the held-out trials. By default a four-fold `TalkerSplit`, which holds
        out a quarter of the talkers as impostors if there are at least four.
    n_jobs : int, default=None
        Folds to fit at once.

    Attributes
    ----------
    classes_ : ndarray of shape (n_talkers,)
        The enrolled talkers, sorted.
    estimators_ : list of one estimator
        The system, fitted on all the data.
    coef_ : ndarray of shape (1,)
        The factor on its scores.
    intercept_ : float
        The offset.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn_talker import GMM, MFCC, ScoreCalibrator, VerificationClassifier
    >>> from sklearn_talker.datasets import make_talkers
    >>> X, y = make_talkers(random_state=0, return_X_y=True)
    >>> calibrator = ScoreCalibrator(VerificationClassifier(GMM(16)))
    >>> ratios = make_pipeline(MFCC(), calibrator).fit(X, y).score_samples(X[:1])
    >>> calibrator.classes_[ratios[0] > 0].tolist() == [y[0]]
    True
    """

    _rules: ClassVar = {"estimator": having("fit", "score_samples"), "n_jobs": JOBS}

    def __init__(
        self, estimator: Any, *, cv: Any = None, n_jobs: int | None = None
    ) -> None:
        self.estimator = estimator
        self.cv = cv
        self.n_jobs = n_jobs

    def _systems(self) -> list[Any]:
        return [self.estimator]


class ScoreFusion(_Calibrated, Composite):
    """Combine several systems' scores into one log-likelihood ratio.

    Parameters
    ----------
    estimators : list of (str, estimator)
        Systems as for `ScoreCalibrator`, often pipelines with different front ends.
        Reach their parameters as ``name__x``.
    cv, n_jobs
        As for `ScoreCalibrator`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_talkers,)
        The enrolled talkers, sorted.
    estimators_ : list of estimator
        The systems, fitted on all the data.
    coef_ : ndarray of shape (n_systems,)
        The weight of each.
    intercept_ : float
        The offset.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn_talker import MFCC, LPCCepstrum, ScoreFusion
    >>> from sklearn_talker import VerificationClassifier
    >>> from sklearn_talker.datasets import make_talkers
    >>> X, y = make_talkers(random_state=0, return_X_y=True)
    >>> fusion = ScoreFusion([
    ...     ("mel", make_pipeline(MFCC(), VerificationClassifier())),
    ...     ("lpc", make_pipeline(LPCCepstrum(), VerificationClassifier())),
    ... ])
    >>> fusion.fit(X, y).coef_.shape
    (2,)
    """

    _parts = "estimators"
    _rules: ClassVar = {
        "estimators": named_parts("fit", "score_samples"),
        "n_jobs": JOBS,
    }

    def __init__(
        self,
        estimators: list[tuple[str, Any]],
        *,
        cv: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimators = estimators
        self.cv = cv
        self.n_jobs = n_jobs

    def _systems(self) -> list[Any]:
        return [estimator for _, estimator in self.estimators]
