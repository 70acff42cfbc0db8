"""What embeddings of a universal background model (UBM) share."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._core import (
    Batch,
    Rule,
    atomic,
    check_batch,
    check_rules,
    forget_fit,
    integer,
    thread_map,
)
from .._kernels import Gaussians, soft_moments
from ..models import GMM

_FRAMES_PER_GAUSSIAN = 150  # fewer cannot place it, and over twice as many add little


class UBMEmbedding(TransformerMixin, BaseEstimator, ABC):
    """Describe an utterance by its Baum-Welch statistics under a UBM."""

    _rules: ClassVar[dict[str, Rule]] = {"n_mixtures": integer()}

    n_mixtures: int
    random_state: Any

    @abstractmethod
    def _fit(self, batch: Batch, y: Any) -> None:
        """Learn everything but the UBM."""

    @abstractmethod
    def _embed(self, statistics: np.ndarray) -> np.ndarray:
        """Return a float32 row for each utterance's `_statistics`."""

    @atomic
    def fit(self, X: Any, y: Any = None) -> Self:
        """Train the UBM, and then the embedding.

        Parameters
        ----------
        X : list of Utterance or 2-D array, or array of shape (n, n_frames, n_features)
            The utterances, as frames. The rows of a 2-D array are one-frame utterances.
        y : array-like of shape (n,), default=None
            Who spoke each, for an embedding that learns from that.

        Returns
        -------
        self : object
            The fitted transformer.
        """
        forget_fit(self)
        batch = check_batch(self, X, reset=True, rows=True)
        size = int(np.clip(batch.n_frames // _FRAMES_PER_GAUSSIAN, 1, self.n_mixtures))
        n_frames = min(batch.n_frames, 2 * _FRAMES_PER_GAUSSIAN * self.n_mixtures)
        stride = batch.n_frames // n_frames
        sample = np.concatenate([b.dense_frames()[::stride] for b in batch.blocks()])
        ubm = GMM(size, variance_floor=0.01, max_iter=10, tol=0)
        ubm.set_params(random_state=self.random_state).fit([sample])
        self.weights_, self.means_ = ubm.weights_, ubm.means_
        self.covariances_ = ubm.covariances_
        self._fit(batch, y)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Embed each utterance.

        Parameters
        ----------
        X : list of Utterance or 2-D array, or array of shape (n, n_frames, n_features)
            The utterances, as frames.

        Returns
        -------
        embeddings : ndarray of float32, of shape (n, n_features_out)
            One row for each utterance.
        """
        check_is_fitted(self)
        check_rules(self)
        blocks = check_batch(self, X, reset=False, rows=True).blocks()
        return np.vstack(thread_map(lambda b: self._embed(self._statistics(b)), blocks))

    def _statistics(self, batch: Batch) -> np.ndarray:
        """Return each utterance's sums, as (n, n_mixtures, 1 + n_features).

        Column 0 counts a Gaussian's frames. The others sum their offsets from its
        mean, in standard deviations. The statistics of two utterances add.
        """
        origin = self.weights_ @ self.means_
        means, deviations = self.means_ - origin, np.sqrt(self.covariances_)
        gaussians = Gaussians.from_moments(self.weights_, means, self.covariances_)
        out = np.empty((len(batch), len(means), 1 + batch.n_features), np.float32)
        for row, frames in zip(out, batch.unpack(batch.centered(origin)), strict=True):
            everywhere = np.ones((1, len(frames)), np.float32)
            counts, sums, _, _ = soft_moments(frames, gaussians, everywhere)
            row[:, 0] = counts
            row[:, 1:] = (sums - counts[:, None] * means) / deviations
        return out

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
