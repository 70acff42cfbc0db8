"""Cosine scoring of embeddings against many talkers at once."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_array, check_is_fitted

from .._core import atomic, check_labels, forget_fit, is_among
from ._background import TALKERS, check_background
from ._rows import RowScorer, check_rows, make_room, sum_by_talker, unit_rows


class CosineClassifier(RowScorer):
    """Score embeddings by their cosine with each talker's mean direction.

    A talker is the sum of their rows, each first scaled to unit length. One float32
    matrix product scores all talkers, so a score may move by under 1e-5 with its batch.

    Parameters
    ----------
    background_talkers : list, default=None
        Labels in `y` that are not enrolled. They serve to train the earlier steps of
        a pipeline. A label that matches nobody is an error.

    Attributes
    ----------
    classes_ : ndarray of shape (n_talkers,)
        The enrolled talkers, sorted.
    sums_ : ndarray of float32, of shape (n_talkers, n_features)
        The weighted sum of each talker's unit rows.
    norms_ : ndarray of float32, of shape (n_talkers,)
        The length of each sum.
    n_features_in_ : int
        The width of a row.

    See Also
    --------
    PLDAClassifier : Learns which directions tell talkers apart.
    CosineModel : The same score for one talker, also on frames.

    References
    ----------
    N. Dehak, P. Kenny, R. Dehak, P. Dumouchel and P. Ouellet, "Front-end factor
    analysis for speaker verification", IEEE Transactions on Audio, Speech, and
    Language Processing, 2011.

    Examples
    --------
    >>> from sklearn_talker.scoring import CosineClassifier
    >>> scorer = CosineClassifier().fit([[2, 0], [5, 0], [0, 1]], ["ada", "ada", "bob"])
    >>> scorer.score_samples([[3, 4]])
    array([[0.6, 0.8]], dtype=float32)
    """

    _per_talker = ("sums_", "norms_")
    _rules: ClassVar = {"background_talkers": TALKERS}

    def __init__(self, *, background_talkers: Any = None) -> None:
        self.background_talkers = background_talkers

    @atomic
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Enroll the talkers.

        Parameters
        ----------
        X : array-like of shape (n_utterances, n_features)
            An embedding of each utterance.
        y : array-like of shape (n_utterances,)
            Who spoke each.
        sample_weight : array-like of shape (n_utterances,), default=None
            The weight of each unit row, by default 1. A row of weight 0 is left out.

        Returns
        -------
        self : object
            The fitted classifier.
        """
        forget_fit(self)
        X = check_rows(self, X, reset=True)
        y = check_labels(y, len(X))
        check_background(self, y)
        self.classes_ = y[:0].copy()
        self.sums_ = np.empty((0, X.shape[1]), np.float32)
        self.norms_ = np.empty(0, np.float32)
        self._enroll(X, y, sample_weight)
        return self

    @atomic
    def partial_fit(
        self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None
    ) -> Self:
        """Update known talkers and add new ones. The first call is a `fit`.

        Parameters
        ----------
        X : array-like of shape (n_utterances, n_features)
            An embedding of each new utterance.
        y : array-like of shape (n_utterances,)
            Who spoke each.
        classes : None
            Ignored: a talker joins `classes_` with their first utterance.
        sample_weight : array-like of shape (n_utterances,), default=None
            The weight of each unit row, by default 1. A row of weight 0 is left out.

        Returns
        -------
        self : object
            The updated classifier.
        """
        if not hasattr(self, "classes_"):
            return self.fit(X, y, sample_weight)
        X = check_rows(self, X, reset=False)
        self._enroll(X, check_labels(y, len(X)), sample_weight)
        return self

    def score_samples(self, X: Any) -> np.ndarray:
        """Score each utterance against each talker.

        Parameters
        ----------
        X : array-like of shape (n_utterances, n_features)
            An embedding of each utterance.

        Returns
        -------
        cosines : ndarray of float32, of shape (n_utterances, n_talkers)
            In `classes_` order, and 0 where either vector is zero.
        """
        check_is_fitted(self)
        rows = unit_rows(check_rows(self, X, reset=False))
        scores = rows.astype(np.float32, copy=False) @ self.sums_.T
        scores /= np.where(self.norms_ > 0, self.norms_, 1)
        return scores

    def _enroll(self, X: np.ndarray, y: np.ndarray, sample_weight: Any) -> None:
        weights = _check_weights(sample_weight, len(X))
        kept = (weights > 0) & ~is_among(y, self.background_talkers)
        X, y, weights = X[kept], y[kept], weights[kept]
        classes, sums, norms = make_room(self.classes_, y, self.sums_, self.norms_)
        places, _, added = sum_by_talker(classes, y, unit_rows(X), weights)
        added += sums[places]
        sums[places], norms[places] = added, np.linalg.norm(added, axis=1)
        self.classes_, self.sums_, self.norms_ = classes, sums, norms


def _check_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(n_rows)
    weights = check_array(
        sample_weight,
        dtype=np.float32,
        ensure_2d=False,
        ensure_non_negative=True,
        input_name="sample_weight",
    )
    if weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight must have shape ({n_rows},), got {weights.shape}."
        )
    if not weights.any():
        raise ValueError("Every sample_weight is zero, so there is nobody to enroll.")
    return weights
