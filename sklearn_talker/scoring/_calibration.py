"""Log-likelihood ratios from one system's scores or several, by logistic regression."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import check_cv
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from .._core import (
    as_items,
    atomic,
    background_talkers_of,
    check_labels,
    forget_fit,
    is_among,
    rows_by_talker,
    take,
    thread_map,
    threads,
)
from ._background import check_background
from ._base import TalkerClassifierMixin, UnknownTalkerError, fit_system
from ._split import TalkerSplit
from ._updates import with_talkers, without_talker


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


class Calibrated(TalkerClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """A weighted sum of systems' scores, with weights from held-out trials."""

    cv: Any
    n_jobs: int | None

    _per_talker = ()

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
        check_background(self, y)
        with threads(self.n_jobs):
            self.coef_, self.intercept_ = self._weigh(X, y, groups)
            self._hold(thread_map(lambda s: fit_system(s, X, y), self._systems()))
        return self

    @atomic
    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Update known talkers and add new ones, in every system.

        The first call is a `fit`. After it the weights stay as they are.

        Parameters
        ----------
        X : list or array of n_utterances
            The new utterances.
        y : array-like of shape (n_utterances,)
            Who spoke each.
        classes : None
            Ignored: a talker joins `classes_` with their first utterance.

        Returns
        -------
        self : object
            The updated estimator.
        """
        if not hasattr(self, "classes_"):
            return self.fit(X, y)
        X = as_items(X, self)
        y = check_labels(y, len(X))
        with threads(self.n_jobs):
            self._hold(thread_map(lambda s: with_talkers(s, X, y), self.estimators_))
        return self

    @atomic
    def forget(self, talker: Any) -> Self:
        """Remove a talker from every system, and from their cohorts.

        Parameters
        ----------
        talker : label
            One of `classes_`, or a member of a cohort.

        Returns
        -------
        self : object
            The updated estimator.
        """
        check_is_fitted(self)
        systems, refusals = list(self.estimators_), []
        for index, system in enumerate(systems):
            try:
                systems[index] = without_talker(system, talker)
            except UnknownTalkerError as error:  # only some may have them in a cohort
                refusals.append(error)
        if len(refusals) == len(systems):
            raise refusals[0]
        self._hold(systems)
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

    def _weigh(self, X: Any, y: np.ndarray, groups: Any) -> tuple[np.ndarray, float]:
        folds = self._splitter(y, groups).split(X, y, groups)
        trials = thread_map(lambda fold: self._held_out_trials(X, y, *fold), folds)
        scores, is_target = (np.concatenate(part) for part in zip(*trials, strict=True))
        if is_target.all() or not is_target.any():
            raise ValueError(
                "Calibration needs held-out target and impostor trials, but cv gave "
                "only one kind. TalkerSplit gives both."
            )
        return fit_log_ratio(scores, is_target)

    def _hold(self, systems: list[Any]) -> None:
        self.estimators_, self.classes_ = systems, _shared_classes(systems)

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
        is_target = y[test, None] == _shared_classes(systems)
        # Talkers whom the models know are easier to refuse than strangers.
        is_stranger = ~np.isin(y[test], y[train])
        is_trial = is_target | (is_stranger[:, None] if is_stranger.any() else True)
        return _stack_scores(systems, take(X, test))[is_trial], is_target[is_trial]


def _shared_classes(systems: list[Any]) -> np.ndarray:
    if not all(np.array_equal(s.classes_, systems[0].classes_) for s in systems):
        raise ValueError(
            "The systems enroll different talkers. Give them the same "
            "background_talkers."
        )
    return systems[0].classes_


def _stack_scores(systems: list[Any], X: Any) -> np.ndarray:
    return np.stack([s.score_samples(X) for s in systems], axis=-1, dtype=float)
