"""What scorers of embeddings share: one row an utterance, and one sum a talker."""

from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from .._core import add_labels, appended, as_items, atomic, describe
from ._base import TalkerClassifierMixin, all_but


class RowScorer(TalkerClassifierMixin, BaseEstimator):
    """A scorer that keeps its talkers in arrays, with a row for each of `classes_`."""

    #: The names of those arrays.
    _per_talker: ClassVar[tuple[str, ...]]

    @atomic
    def forget(self, talker: Any) -> Self:
        """Remove a talker and their voiceprint.

        Parameters
        ----------
        talker : label
            One of `classes_`.

        Returns
        -------
        self : object
            The updated classifier.
        """
        check_is_fitted(self)
        kept = all_but(self.classes_, talker)
        for name in ("classes_", *self._per_talker):
            setattr(self, name, getattr(self, name)[kept])
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = False
        return tags


def check_rows(estimator: Any, X: Any, *, reset: bool) -> np.ndarray:
    """Return `X`, which may be a list of vectors, as a finite 2-D array of floats."""
    if getattr(X, "ndim", 1) < 2 and isinstance(items := as_items(X), list):
        for position, item in enumerate(items):
            is_vector = isinstance(item, np.ndarray | list) and np.ndim(item) == 1
            if not is_vector or len(item) != len(items[0]):
                raise ValueError(
                    f"{type(estimator).__name__} takes vectors of one length, but the "
                    f"{describe(position, item)} is not such. For audio or frames, put "
                    "an embedding first, such as Supervector or NeuralEmbedding."
                )
        X = np.array(items)
    return validate_data(estimator, X, reset=reset, dtype=[np.float64, np.float32])


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """Scale each row to length 1, unless it is zero."""
    peaks = np.abs(rows).max(axis=1, keepdims=True)
    rows = rows / np.where(peaks > 0, peaks, 1)  # so that no square overflows
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1)


def make_room(
    classes: np.ndarray, y: np.ndarray, *tables: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Return `classes` joined by `y`, then `tables` with zeros for those.

    Only the rows of `y` may then be written to.
    """
    joined = add_labels(classes, y)
    places = np.searchsorted(joined, y.astype(joined.dtype, copy=False))
    if (places >= len(classes)).all():
        n_new = len(joined) - len(classes)
        return joined, *(appended(t, np.zeros((n_new, *t.shape[1:]))) for t in tables)
    known = np.searchsorted(joined, classes.astype(joined.dtype, copy=False))
    grown = [np.zeros((len(joined), *t.shape[1:]), t.dtype) for t in tables]
    for new, old in zip(grown, tables, strict=True):
        new[known] = old
    return joined, *grown


def sum_by_talker(
    classes: np.ndarray, y: np.ndarray, rows: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return where `y`'s talkers are in `classes`, their weights and weighted sums."""
    places = np.searchsorted(classes, y.astype(classes.dtype, copy=False))
    places, owners = np.unique(places, return_inverse=True)
    shares = scipy.sparse.csr_array(
        (weights, (owners, np.arange(len(y)))), (len(places), len(y)), float
    )
    return places, shares.sum(axis=1), shares @ rows
