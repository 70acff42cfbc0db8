"""The diagonal Gaussians of `GMM`, `ErgodicHMM` and `SubwordHMM`, and their updates."""

from copy import copy
from typing import Any, ClassVar, Self

import numpy as np

from .._core import POSITIVE, Batch, integer, number, robust_moments
from .._kernels import Gaussians, hard_moments, log_emissions, soft_moments
from ._base import IterativeModel, Statistics, probabilities

# A variance needs more frames than a mean before it can be trusted.
_VARIANCE_INERTIA = 8


class GaussianModel(IterativeModel):
    """A model that emits frames from mixtures of diagonal Gaussians.

    `weights_` has shape (..., n_mixtures), where the leading axes name the states.
    Statistics are sums of frames less `origin_`.
    """

    _rules: ClassVar = IterativeModel._rules | {
        "n_mixtures": integer(),
        "variance_floor": number(1e-9, 1),
    }

    n_mixtures: int
    variance_floor: float

    def adapt(self, X: Any, relevance: float = 4.0) -> Self:
        """Return a copy of this background model, moved towards one talker.

        This is maximum a posteriori (MAP) adaptation. Each mean moves the fraction
        ``n / (n + relevance)`` of the way to the mean of the ``n`` frames that it
        explains. Weights move likewise, variances with 8 times the relevance, and
        transitions stay. Any amount of speech will do. `partial_fit` on the copy gives
        what adapting to all the speech at once would have.

        Parameters
        ----------
        X : list or array
            The talker's utterances, as for `fit`.
        relevance : float, default=4.0
            How many frames the background's means count for.

        Returns
        -------
        model : object
            The talker's model. Its `background_` is this one, which is unchanged.
        """
        POSITIVE.check("relevance", relevance)
        batch = self._check(X)
        talker = self._unadapted(relevance)
        talker._update(batch)
        return talker

    def _unadapted(self, relevance: float) -> Self:
        talker = copy(self)
        # A copy, since refitting this model must not move the talker's prior.
        talker.background_, talker.relevance_ = copy(self), relevance
        talker.statistics_ = Statistics()
        return talker

    @property
    def _aligner(self) -> Self:
        """The model under which new frames are shared out."""
        return vars(self).get("background_", self)

    def _start_gaussians(self, batch: Batch, shape: tuple[int, ...]) -> None:
        """Give every Gaussian the data's own moments, which the unused ones keep."""
        self.origin_, variances = robust_moments(batch.dense_frames())
        # A constant feature takes its scale from the others.
        variances = np.maximum(variances, 1e-6 * np.median(variances))
        variances = np.where(variances > 1e-30, variances, 1.0)
        self.min_covariances_ = self.variance_floor * variances
        self.weights_ = probabilities(np.zeros(shape))
        self.means_ = np.tile(self.origin_, (*shape, 1))
        self.covariances_ = np.tile(variances, (*shape, 1))

    def _gaussians(self) -> Gaussians:
        means = self.means_ - self.origin_
        return Gaussians.from_moments(self.weights_, means, self.covariances_)

    def _log_emissions(self, batch: Batch) -> np.ndarray:
        return log_emissions(batch.centered(self.origin_), self._gaussians())

    def _soft_statistics(self, batch: Batch, occupancy: np.ndarray) -> Statistics:
        frames = batch.centered(self.origin_)
        *moments, log_likelihood = soft_moments(frames, self._gaussians(), occupancy)
        return self._name_moments(*moments) + Statistics(log_likelihood=log_likelihood)

    def _hard_statistics(self, frames: np.ndarray, labels: np.ndarray) -> Statistics:
        return self._name_moments(*hard_moments(frames, labels, self.weights_.size))

    def _name_moments(
        self, counts: np.ndarray, sums: np.ndarray, squares: np.ndarray
    ) -> Statistics:
        return Statistics(
            counts=counts.reshape(self.weights_.shape),
            sums=sums.reshape(self.means_.shape),
            squares=squares.reshape(self.means_.shape),
        )

    def _maximize_gaussians(self) -> None:
        if hasattr(self, "background_"):
            self._maximize_posterior()
            return
        counts, sums = self.statistics_.counts[..., None], self.statistics_.sums
        is_used = counts > 1e-3
        divisor = np.where(is_used, counts, 1)
        means = sums / divisor
        variances = self.statistics_.squares / divisor - means**2
        variances = np.maximum(variances, self.min_covariances_)
        self.weights_ = probabilities(self.statistics_.counts)
        self.means_ = np.where(is_used, means + self.origin_, self.means_)
        self.covariances_ = np.where(is_used, variances, self.covariances_)

    def _maximize_posterior(self) -> None:
        prior, statistics = self.background_, self.statistics_
        relevance, inertia = self.relevance_, _VARIANCE_INERTIA * self.relevance_
        imagined = relevance * prior.weights_.shape[-1] * prior.weights_
        self.weights_ = probabilities(statistics.counts + imagined)
        counts, sums = statistics.counts[..., None], statistics.sums
        pulled = sums + relevance * (prior.means_ - self.origin_)
        means = pulled / (counts + relevance)
        self.means_ = means + self.origin_
        scatter = statistics.squares - 2 * means * sums + counts * means**2
        variances = (scatter + inertia * prior.covariances_) / (counts + inertia)
        self.covariances_ = np.maximum(variances, self.min_covariances_)


def sample_of(frames: np.ndarray, n_clusters: int) -> np.ndarray:
    """Thin `frames` to as many as a first guess at `n_clusters` needs."""
    return np.ascontiguousarray(frames[:: 1 + len(frames) // (2000 + 100 * n_clusters)])
