"""Z, T and S normalisation of scores against a cohort of other talkers."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.utils.validation import check_is_fitted

from .._core import as_items, atomic, check_labels, forget_fit, having, one_of, take
from .._kernels import inner_products
from ._background import TALKERS, check_background
from ._base import TalkerClassifierMixin, fit_system


def cohort_moments(
    scores: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the weighted mean and variance of each row of `scores`, for each cohort.

    `scores` is (n, n_candidates), `weights` (n_cohorts, n_candidates), and both results
    are (n, n_cohorts). Only a cohort's relative weights matter; with none, both are 0.
    """
    weights = np.ascontiguousarray(weights, float)
    totals = weights.sum(axis=1, keepdims=True)
    shares = weights / np.where(totals > 0, totals, 1)
    scores = np.ascontiguousarray(scores, float)
    means = inner_products(scores, shares)
    return means, np.maximum(inner_products(scores**2, shares) - means**2, 0)


class CohortNormalizer(TalkerClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Express each score in standard deviations above what impostors score.

    Z-norm compares it with the cohort's speech scored by the same talker's model, which
    evens out talkers. T-norm compares it with the same utterance scored by the cohort's
    models, which evens out recordings. S-norm is their mean. The claimed talker is
    never in their own cohort. A cohort of fewer than about 20 talkers can add noise.

    Parameters
    ----------
    estimator : estimator
        A `VerificationClassifier`, or a pipeline that ends in one. It is fitted with
        the cohort enrolled.
    method : {"z", "t", "s"}, default="s"
        The normalisation.
    background_talkers : list, default=None
        Labels in `y` that form the cohort and are left out of `classes_`. By default
        every talker is both enrolled and in the cohort.

    Attributes
    ----------
    classes_ : ndarray of shape (n_talkers,)
        The enrolled talkers, sorted.
    estimator_ : estimator
        The fitted clone.
    impostor_means_, impostor_variances_ : ndarray of shape (n_talkers,)
        Moments of the cohort's training speech under each talker's model.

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

    _rules: ClassVar = {
        "estimator": having("fit", "score_samples"),
        "method": one_of("z", "t", "s"),
        "background_talkers": TALKERS,
    }

    def __init__(
        self, estimator: Any, method: str = "s", *, background_talkers: Any = None
    ) -> None:
        self.estimator = estimator
        self.method = method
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
        self.classes_ = modelled[~np.isin(modelled, y[is_listed])]
        self.cohort_ = modelled[np.isin(modelled, y[is_cohort])]
        if len(self.cohort_) < 2:
            raise ValueError(
                "A cohort needs at least 2 talkers with models, but it has "
                f"{len(self.cohort_)} class(es). List its talkers in this normaliser's "
                "background_talkers, not in its estimator's."
            )
        scores, _ = self._raw_scores(take(X, np.flatnonzero(is_cohort)))
        is_impostor = y[is_cohort, None] != self.classes_
        self.impostor_means_ = scores.mean(axis=0, where=is_impostor)
        self.impostor_variances_ = scores.var(axis=0, where=is_impostor)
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
        scores, of_cohort = self._raw_scores(as_items(X, self))
        z = _standardize(scores, self.impostor_means_, self.impostor_variances_)
        is_member = self.classes_[:, None] != self.cohort_
        t = _standardize(scores, *cohort_moments(of_cohort, is_member))
        return {"z": z, "t": t, "s": (z + t) / 2}[self.method]

    def _raw_scores(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """Return the scores of the enrolled talkers, and those of the cohort."""
        scores, modelled = self.estimator_.score_samples(X), self.estimator_.classes_
        enrolled, cohort = (
            np.isin(modelled, self.classes_),
            np.isin(modelled, self.cohort_),
        )
        return scores[:, enrolled], scores[:, cohort]


def _standardize(
    scores: np.ndarray, means: np.ndarray, variances: np.ndarray
) -> np.ndarray:
    # A cohort of one, or of identical scores, can centre but not scale.
    has_spread = variances > 1e-12 * means**2
    return (scores - means) / np.sqrt(np.where(has_spread, variances, 1))
