"""Z, T and S normalisation of scores against a cohort of other talkers."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.utils.validation import check_is_fitted

from .._core import (
    NONE,
    as_items,
    atomic,
    check_labels,
    check_rules,
    forget_fit,
    having,
    integer,
    is_among,
    one_of,
    take,
)
from ._background import TALKERS, check_background
from ._base import TalkerClassifierMixin, UnknownTalkerError, fit_system
from ._moments import standardize, t_norm_moments, z_norm_moments
from ._speech import keep_speech, restore_speech
from ._updates import final_input, final_scorer, with_talkers, without_talker


class CohortNormalizer(TalkerClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Express each score in standard deviations above what impostors score.

    Z-norm compares it with the cohort's speech scored by the same talker's model, which
    evens out talkers. T-norm compares it with the same utterance scored by the cohort's
    models, which evens out recordings. S-norm is their mean. The claimed talker is
    never in their own cohort. A cohort of fewer than about 20 talkers can add noise.

    Parameters
    ----------
    estimator : estimator
        A scorer of many talkers, such as `VerificationClassifier`, or a pipeline that
        ends in one. It is fitted with the cohort enrolled.
    method : {"z", "t", "s"}, default="s"
        The normalisation.
    top_k : int, default=None
        Use only this many of the highest impostor scores: of the cohort's utterances
        for Z-norm, and of its models for T-norm. This makes S-norm adaptive (AS-norm).
        By default all are used.
    background_talkers : list, default=None
        Labels in `y` that form the cohort and are left out of `classes_`. A label that
        matches nobody is an error. By default every talker in `fit` is both enrolled
        and in the cohort.

    Attributes
    ----------
    classes_ : ndarray of shape (n_talkers,)
        The enrolled talkers, sorted.
    cohort_ : ndarray of shape (n_cohort,)
        The cohort's talkers, sorted.
    estimator_ : estimator
        The fitted clone, with models of both.
    cohort_speech_ : list or ndarray of n_cohort_utterances
        The cohort's utterances as they reach the estimator's last step: embeddings,
        frames, or audio if it has no front end. Z-norm needs them for later talkers,
        so this and the attributes below do not exist with ``method="t"``.
    cohort_labels_ : ndarray of shape (n_cohort_utterances,)
        Who spoke each.
    impostor_means_, impostor_variances_ : ndarray of shape (n_talkers,)
        Moments of that speech's scores under each talker's model.

    See Also
    --------
    ScoreCalibrator : Turns scores into log-likelihood ratios.

    References
    ----------
    R. Auckenthaler, M. Carey and H. Lloyd-Thomas, "Score normalization for
    text-independent speaker verification systems", Digital Signal Processing, 2000.

    P. Matějka et al., "Analysis of score normalization in multilingual speaker
    recognition", Interspeech, 2017.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn_talker import GMM, MFCC, CohortNormalizer, VerificationClassifier
    >>> from sklearn_talker.datasets import make_talkers
    >>> X, y = make_talkers(n_talkers=8, random_state=0, return_X_y=True)
    >>> normalizer = CohortNormalizer(
    ...     VerificationClassifier(GMM(16)), background_talkers=sorted(set(y))[3:]
    ... )
    >>> make_pipeline(MFCC(), normalizer).fit(X, y).score_samples(X[:5]).shape
    (5, 3)
    """

    impostor_means_: np.ndarray
    impostor_variances_: np.ndarray

    _rules: ClassVar = {
        "estimator": having("fit", "score_samples"),
        "method": one_of("z", "t", "s"),
        "top_k": NONE | integer(2),
        "background_talkers": TALKERS,
    }

    def __init__(
        self,
        estimator: Any,
        method: str = "s",
        *,
        top_k: int | None = None,
        background_talkers: Any = None,
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.top_k = top_k
        self.background_talkers = background_talkers

    @atomic
    def fit(self, X: Any, y: Any) -> Self:
        """Fit the estimator, and score the cohort's speech.

        Parameters
        ----------
        X : list or array of n_utterances
            The utterances, in a form that the estimator takes.
        y : array-like of shape (n_utterances,)
            Who spoke each.

        Returns
        -------
        self : object
            The fitted normaliser.
        """
        forget_fit(self)
        X = as_items(X, self, reset=True)
        y = check_labels(y, len(X))
        is_listed = check_background(self, y)
        self.estimator_ = fit_system(self.estimator, X, y)
        modelled = self.estimator_.classes_
        is_cohort = is_listed if is_listed.any() else np.ones(len(y), bool)
        self.classes_ = modelled[~is_among(modelled, self.background_talkers)]
        self.cohort_ = modelled[is_among(modelled, y[is_cohort])]
        if len(self.cohort_) < 2:
            raise ValueError(
                "A cohort needs at least 2 talkers with models, but it has "
                f"{len(self.cohort_)} class(es). List its talkers in this normaliser's "
                "background_talkers, not in its estimator's."
            )
        if self.method != "t":
            speech = take(X, np.flatnonzero(is_cohort))
            self.cohort_speech_ = keep_speech(final_input(self.estimator_, speech))
            self.cohort_labels_ = y[is_cohort]
            self._score_cohort_speech()
        return self

    @atomic
    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Update known talkers and add new ones.

        The first call is a `fit`. After it nobody joins the cohort, and utterances of
        `background_talkers` are ignored. Z-norm scores the cohort's speech again on
        each call, so add many talkers at once.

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
            The updated normaliser.
        """
        if not hasattr(self, "classes_"):
            return self.fit(X, y)
        X = as_items(X, self)
        y = check_labels(y, len(X))
        rows = np.flatnonzero(~is_among(y, self.background_talkers))
        if len(rows):
            self.estimator_ = with_talkers(self.estimator_, take(X, rows), y[rows])
            modelled = self.estimator_.classes_
            self.classes_ = modelled[~is_among(modelled, self.background_talkers)]
            if hasattr(self, "cohort_speech_"):
                self._score_cohort_speech()
        return self

    @atomic
    def forget(self, talker: Any) -> Self:
        """Remove a talker's model and speech, also from the cohort.

        Parameters
        ----------
        talker : label
            One of `classes_` or `cohort_`.

        Returns
        -------
        self : object
            The updated normaliser.
        """
        check_is_fitted(self)
        try:
            self.estimator_ = without_talker(self.estimator_, talker)
        except UnknownTalkerError:  # the estimator's own background gives only speech
            if talker not in list(getattr(self, "cohort_labels_", ())):
                raise
        kept = self.classes_ != talker
        self.classes_ = self.classes_[kept]
        if talker in self.cohort_.tolist() and len(self.cohort_) <= 2:
            warnings.warn(
                "The cohort is down to fewer than 2 talkers, too few to normalise "
                "scores. Fit again with more.",
                stacklevel=3,
            )
        self.cohort_ = self.cohort_[self.cohort_ != talker]
        if hasattr(self, "cohort_speech_"):
            self.impostor_means_ = self.impostor_means_[kept]
            self.impostor_variances_ = self.impostor_variances_[kept]
            rows = np.flatnonzero(self.cohort_labels_ != talker)
            if len(rows) < len(self.cohort_labels_):
                self.cohort_speech_ = take(self.cohort_speech_, rows)
                self.cohort_labels_ = self.cohort_labels_[rows]
                self._score_cohort_speech()
        return self

    def score_samples(self, X: Any) -> np.ndarray:
        """Score each utterance against each talker.

        Parameters
        ----------
        X : list or array of n_utterances
            The utterances.

        Returns
        -------
        scores : ndarray of shape (n_utterances, n_talkers)
            Normalised scores, in `classes_` order.
        """
        check_is_fitted(self)
        check_rules(self)
        if self.method != "t" and not hasattr(self, "cohort_speech_"):
            raise ValueError(
                f"method={self.method!r} needs the cohort's speech, which a fit with "
                "method='t' does not keep. Fit again."
            )
        raw = self.estimator_.score_samples(as_items(X, self))
        scores, moments = self._columns(raw, self.classes_), []
        if self.method != "t":
            moments.append((self.impostor_means_, self.impostor_variances_))
        if self.method != "z":
            of_cohort = self._columns(raw, self.cohort_)
            moments.append(
                t_norm_moments(of_cohort, self.cohort_, self.classes_, self.top_k)
            )
        return np.mean([standardize(scores, *pair) for pair in moments], axis=0)

    def _columns(self, scores: np.ndarray, talkers: np.ndarray) -> np.ndarray:
        """Pick some talkers' scores from those of all the estimator's."""
        return scores[:, is_among(self.estimator_.classes_, talkers)].astype(float)

    def _score_cohort_speech(self) -> None:
        scores = np.empty((0, len(self.classes_)))
        if len(self.cohort_labels_):
            speech = restore_speech(self.cohort_speech_)
            raw = final_scorer(self.estimator_).score_samples(speech)
            scores = self._columns(raw, self.classes_)
        is_impostor = self.cohort_labels_[:, None] != self.classes_
        self.impostor_means_, self.impostor_variances_ = z_norm_moments(
            scores, is_impostor, self.top_k
        )
