"""What embeddings of a universal background model (UBM) share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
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
from .._kernels import Gaussians, center, offset_sums
from ..models import GMM

_FRAMES_PER_GAUSSIAN = 150  # fewer cannot place it, and over twice as many add little
_VARIANCE_FLOOR = 0.01


class UBMEmbedding(TransformerMixin, BaseEstimator, ABC):
    """Describe an utterance by its Baum-Welch statistics under a UBM."""

    _rules: ClassVar[dict[str, Rule]] = {"n_mixtures": integer()}

    n_mixtures: int
    random_state: Any
    n_features_in_: int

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
        self._fit_ubm(sample, size)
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
        groups = self._groups(check_batch(self, X, reset=False, rows=True))
        return np.vstack(thread_map(lambda g: self._embed(self._gather(g)), groups))

    def _groups(self, batch: Batch) -> Iterator[Batch]:
        """Yield the runs of utterances that are embedded together."""
        return batch.blocks()

    def _gather(self, batch: Batch) -> np.ndarray:
        """Return the `_statistics` of a batch of any size."""
        parts = thread_map(self._statistics, batch.blocks())
        return np.concatenate(parts) if parts[1:] else parts[0]

    def _statistics(self, batch: Batch) -> np.ndarray:
        """Return each utterance's sums, as (n, n_mixtures, 1 + n_features).

        Column 0 counts a Gaussian's frames. The others sum their offsets from its
        mean, in standard deviations. The statistics of two utterances add.
        """
        origin, (columns, _) = self.weights_ @ self.means_, self._alignment()
        means, scales = self.means_ - origin, self.covariances_**-0.5
        gaussians = self._gaussians(means[:, columns], self.covariances_[:, columns])
        return offset_sums(
            batch.centered(origin),
            batch.offsets,
            columns,
            gaussians,
            means.astype(np.float32),
            scales.astype(np.float32),
        )

    def _alignment(self) -> tuple[np.ndarray, float]:
        """Return the columns that share frames out, and the power of the densities."""
        return np.arange(self.n_features_in_), 1

    def _gaussians(self, means: np.ndarray, variances: np.ndarray) -> Gaussians:
        _, sharpness = self._alignment()
        gaussians = Gaussians.from_moments(self.weights_, means, variances / sharpness)
        return gaussians._replace(peaks=gaussians.peaks * np.float32(sharpness))

    def _fit_ubm(self, frames: np.ndarray, size: int) -> None:
        """Train Gaussians on the aligned columns, and measure the others under them."""
        columns, _ = self._alignment()
        ubm = GMM(size, variance_floor=_VARIANCE_FLOOR, max_iter=10, tol=0)
        ubm.set_params(random_state=self.random_state).fit([frames[:, columns]])
        origin = frames.mean(axis=0, dtype=float)
        frames, self.weights_ = center(frames, origin), ubm.weights_
        powers = np.hstack([frames, frames**2])
        zeros = np.zeros((len(ubm.weights_), powers.shape[1]), np.float32)
        gaussians = self._gaussians(ubm.means_ - origin[columns], ubm.covariances_)
        (sums,) = offset_sums(
            powers, np.array([0, len(frames)]), columns, gaussians, zeros, zeros + 1
        )
        means, squares = np.hsplit(sums[:, 1:] / (sums[:, :1].astype(float) + 1e-6), 2)
        floor = _VARIANCE_FLOOR * (self.weights_ @ squares) + 1e-12
        self.means_ = origin + means
        self.covariances_ = np.maximum(squares - means**2, floor)
        self.means_[:, columns] = ubm.means_
        self.covariances_[:, columns] = ubm.covariances_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
