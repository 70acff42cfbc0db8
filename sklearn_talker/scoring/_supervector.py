"""Cosine scoring against the supervector of all of a talker's speech."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._core import (
    NONE,
    Batch,
    atomic,
    check_batch,
    check_labels,
    forget_fit,
    having,
    is_among,
)
from .._kernels import inner_products
from ..embeddings import Supervector
from ._background import TALKERS, check_background
from ._rows import RowScorer, make_room


class SupervectorClassifier(RowScorer):
    """Score frames by the cosine of their supervector with each talker's.

    A talker's supervector comes from the summed statistics of all their utterances.
    That weighs each Gaussian by the frames that it has seen, and so makes fewer errors
    after short utterances than a mean of rows in `CosineClassifier` does.

    Parameters
    ----------
    embedding : Supervector, default=None
        The embedding to clone and train, by default ``Supervector()``.
    background_talkers : list, default=None
        Labels in `y` that train the embedding and are not enrolled.

    Attributes
    ----------
    classes_ : ndarray of shape (n_talkers,)
        The enrolled talkers, sorted.
    embedding_ : Supervector
        The fitted clone.
    supervectors_ : ndarray of shape (n_talkers, n_gaussians * n_features)
        The talkers' supervectors.
    norms_ : ndarray of shape (n_talkers,)
        Their lengths.
    counts_ : ndarray of shape (n_talkers, n_gaussians)
        The frames that each talker gave to each Gaussian.
    n_features_in_ : int
        Features a frame.

    See Also
    --------
    Supervector : The method, as a transformer.
    make_recipe : Three of these on different features, which `TalkerVerifier` uses.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn_talker import MFCC, SupervectorClassifier
    >>> from sklearn_talker.datasets import make_talkers
    >>> X, y = make_talkers(4, 10, random_state=0, return_X_y=True)
    >>> pipe = make_pipeline(MFCC(), SupervectorClassifier()).fit(X, y)
    >>> pipe.score_samples(X[:5]).shape
    (5, 4)
    """

    _rules: ClassVar = {
        "embedding": NONE | having("statistics", "embed", "unembed"),
        "background_talkers": TALKERS,
    }
    _per_talker = "supervectors_", "norms_", "counts_"

    def __init__(
        self, embedding: Any = None, *, background_talkers: Any = None
    ) -> None:
        self.embedding = embedding
        self.background_talkers = background_talkers

    @atomic
    def fit(self, X: Any, y: Any) -> Self:
        """Train the embedding, and enroll the talkers.

        Parameters
        ----------
        X : list of Utterance or 2-D array, or array of shape (n, n_frames, n_features)
            The utterances, as frames.
        y : array-like of shape (n_utterances,)
            Who spoke each.

        Returns
        -------
        self : object
            The fitted classifier.
        """
        forget_fit(self)
        batch = check_batch(self, X, reset=True, rows=True)
        y = check_labels(y, len(batch))
        check_background(self, y)
        embedding = Supervector() if self.embedding is None else clone(self.embedding)
        self.embedding_ = embedding.fit(batch, y)
        self.classes_ = y[:0].copy()
        self.supervectors_ = np.empty((0, embedding.center_.size), np.float32)
        self.norms_ = np.empty(0, np.float32)
        self.counts_ = np.empty((0, len(embedding.center_)), np.float32)
        self._enroll(batch, y)
        return self

    @atomic
    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Update known talkers and add new ones. The first call is a `fit`.

        Parameters
        ----------
        X : list or array
            The new utterances, as for `fit`.
        y : array-like of shape (n_utterances,)
            Who spoke each.
        classes : None
            Ignored: a talker joins `classes_` with their first utterance.

        Returns
        -------
        self : object
            The updated classifier.
        """
        if not hasattr(self, "classes_"):
            return self.fit(X, y)
        batch = check_batch(self, X, reset=False, rows=True)
        self._enroll(batch, check_labels(y, len(batch)))
        return self

    def score_samples(self, X: Any) -> np.ndarray:
        """Score each utterance against each talker.

        Parameters
        ----------
        X : list or array
            The utterances, as for `fit`.

        Returns
        -------
        cosines : ndarray of shape (n_utterances, n_talkers)
            In `classes_` order.
        """
        check_is_fitted(self)
        rows = self.embedding_.transform(check_batch(self, X, reset=False, rows=True))
        products = inner_products(np.ascontiguousarray(rows), self.supervectors_)
        return products / (self.norms_.astype(float) + 1e-30)

    def _enroll(self, batch: Batch, y: np.ndarray) -> None:
        rows = np.flatnonzero(~is_among(y, self.background_talkers))
        if not len(rows):
            return
        statistics = self.embedding_.statistics(batch.take(rows), y[rows])
        tables = self.supervectors_, self.norms_, self.counts_
        classes, vectors, norms, counts = make_room(self.classes_, y[rows], *tables)
        own = np.searchsorted(classes, np.unique(y[rows]))
        statistics += self.embedding_.unembed(vectors[own], counts[own])
        vectors[own], counts[own] = (
            self.embedding_.embed(statistics),
            statistics[..., 0],
        )
        norms[own] = np.linalg.norm(vectors[own].astype(float), axis=1)
        self.classes_, self.supervectors_ = classes, vectors
        self.norms_, self.counts_ = norms, counts

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags
