"""Cosine scoring against the supervector of all of a talker's speech."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._core import (
    FLAG,
    NONE,
    Batch,
    atomic,
    check_batch,
    check_labels,
    forget_fit,
    having,
    is_among,
    rounded,
)
from .._kernels import inner_products
from ..embeddings import Supervector
from ._background import TALKERS, check_background
from ._rows import RowScorer, make_room

_LEVELS = 63  # of each sign. With fewer, a short update would be rounded away.


class SupervectorClassifier(RowScorer):
    """Score frames by the cosine of their supervector with each talker's.

    A talker's supervector comes from the summed statistics of all their utterances.
    That weighs each Gaussian by the frames that it has seen, and so makes fewer errors
    after short utterances than a mean of rows in `CosineClassifier` does.

    Parameters
    ----------
    embedding : Supervector, default=None
        The embedding to clone and train, by default ``Supervector()``.
    compact : bool, default=False
        Whether to round the talkers' supervectors to bytes. They then take a quarter of
        the memory, and with 128 Gaussians a cosine moves by under 0.001.
    background_talkers : list, default=None
        Labels in `y` that train the embedding and are not enrolled.

    Attributes
    ----------
    classes_ : ndarray of shape (n_talkers,)
        The enrolled talkers, sorted.
    embedding_ : Supervector
        The fitted clone.
    supervectors_ : ndarray of shape (n_talkers, n_gaussians * n_features)
        The talkers' supervectors, as multiples of `steps_`.
    steps_, norms_ : ndarray of shape (n_talkers,)
        The unit of each, which is 1 unless they are `compact`, and its length in those.
    nuisances_ : ndarray of shape (n_talkers, n_directions)
        What the embedding took out of each, to be put back when a talker is updated.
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
        "compact": FLAG,
        "background_talkers": TALKERS,
    }
    _per_talker = "supervectors_", "steps_", "norms_", "nuisances_", "counts_"

    def __init__(
        self,
        embedding: Any = None,
        *,
        compact: bool = False,
        background_talkers: Any = None,
    ) -> None:
        self.embedding = embedding
        self.compact = compact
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
        size, width = embedding.center_.shape
        nobody = np.empty((0, size, 1 + width), np.float32)
        self._hold(y[:0].copy(), self._voiceprints(nobody, self.compact))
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
        classes, *tables = make_room(
            self.classes_, y[rows], *(getattr(self, n) for n in self._per_talker)
        )
        own = np.searchsorted(classes, np.unique(y[rows]))
        vectors, steps, _, nuisances, counts = (table[own] for table in tables)
        if counts.any():
            vectors = vectors * steps[:, None]
            statistics += self.embedding_.unembed(vectors, nuisances, counts)
        new = self._voiceprints(statistics, self.supervectors_.dtype == np.int8)
        for table, entries in zip(tables, new, strict=True):
            table[own] = entries
        self._hold(classes, tables)

    def _voiceprints(self, statistics: np.ndarray, compact: bool) -> Sequence[Any]:
        """Return the rows of each `_per_talker` table."""
        vectors, nuisances = self.embedding_.embed(statistics)
        steps = np.ones(len(vectors), np.float32)
        if compact:
            vectors, steps = rounded(vectors, _LEVELS)
        norms = np.linalg.norm(vectors.astype(float), axis=1).astype(np.float32)
        return vectors, steps, norms, nuisances, statistics[..., 0].copy()

    def _hold(self, classes: np.ndarray, tables: Sequence[Any]) -> None:
        self.classes_ = classes
        for name, table in zip(self._per_talker, tables, strict=True):
            setattr(self, name, table)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags
