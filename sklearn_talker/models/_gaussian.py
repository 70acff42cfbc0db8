"""The diagonal Gaussians of `GMM`, `ErgodicHMM` and `SubwordHMM`."""

from copy import copy
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from .._core import POSITIVE, Batch, integer, number, robust_moments
from .._kernels import Gaussians, hard_moments, log_emissions, soft_moments
from ._base import IterativeModel, Statistics, probabilities
from ._updates import Mixtures, maximum_a_posteriori, maximum_likelihood


class GaussianModel(IterativeModel):
    """A model that emits frames from mixtures of diagonal Gaussians.

    `weights_` has shape (..., n_mixtures), where the leading axes name the states.
    Statistics are sums of frames less `origin_`. The hooks `_expect` and `_maximize`
    always mean maximum likelihood; MAP adaptation is the separate `_adapt`.
    """

    _rules: ClassVar = IterativeModel._rules | {
        "n_mixtures": integer(),
        "variance_floor": number(1e-9, 1),
    }

    n_mixtures: int
    variance_floor: float

    background_: Self | None
    relevance_: float
    weights_: np.ndarray
    means_: np.ndarray
    covariances_: np.ndarray
    min_covariances_: np.ndarray
    origin_: np.ndarray

    def adapt(self, X: Any, relevance: float = 4.0) -> Self:
        """Return a copy of this background model, moved towards one talker.

        This is maximum a posteriori (MAP) adaptation. Each mean moves the fraction
        ``n / (n + relevance)`` of the way to the mean of the ``n`` frames that it
        explains. Weights move likewise, variances with 8 times the relevance, and
        transitions stay. Any amount of speech will do. `partial_fit` on the copy gives
        what adapting to all the speech at once would have.

        Parameters
        ----------
        X : list of Utterance or 2-D array, or array of shape (n, n_frames, n_features)
            The talker's utterances, as frames.
        relevance : float, default=4.0
            How many frames the background's means count for.

        Returns
        -------
        model : object
            The talker's model. Its `background_` is this one, which is unchanged.

        References
        ----------
        .. [1] D. A. Reynolds, T. F. Quatieri and R. B. Dunn, "Speaker Verification
           Using Adapted Gaussian Mixture Models", Digital Signal Processing 10, 2000.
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

    def _update(self, batch: Batch) -> None:
        if self.background_ is None:
            super()._update(batch)
        else:
            self._adapt(batch, self.background_)

    def _adapt(self, batch: Batch, background: Self) -> None:
        # The background shares out the frames, so their order does not matter.
        self.statistics_ += background._accumulate(batch.blocks())
        prior = background._mixtures()
        self._set_mixtures(
            maximum_a_posteriori(self.statistics_, prior, self.relevance_)
        )

    def _maximize_gaussians(self) -> None:
        self._set_mixtures(maximum_likelihood(self.statistics_, self._mixtures()))

    def _mixtures(self) -> Mixtures:
        return Mixtures(self.weights_, self.means_ - self.origin_, self.covariances_)

    def _set_mixtures(self, mixtures: Mixtures) -> None:
        self.weights_, self.means_ = mixtures.weights, mixtures.means + self.origin_
        self.covariances_ = np.maximum(mixtures.variances, self.min_covariances_)

    def _start_gaussians(self, batch: Batch, shape: tuple[int, ...]) -> None:
        """Give every Gaussian the data's own moments, which the unused ones keep."""
        self.background_ = None
        self.origin_, variances = robust_moments(batch.dense_frames())
        # A constant feature takes its scale from the others.
        variances = np.maximum(variances, 1e-6 * np.median(variances))
        variances = np.where(variances > 1e-30, variances, 1.0)
        self.min_covariances_ = self.variance_floor * variances
        self.weights_ = probabilities(np.zeros(shape))
        self.means_ = np.tile(self.origin_, (*shape, 1))
        self.covariances_ = np.tile(variances, (*shape, 1))

    def _gaussians(self) -> Gaussians:
        return Gaussians.from_moments(*self._mixtures())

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

    def _start_sampling(
        self, n_samples: int, random_state: Any
    ) -> np.random.RandomState:
        check_is_fitted(self)
        integer().check("n_samples", n_samples)
        seed = self.random_state if random_state is None else random_state
        return check_random_state(seed)


def sample_of(frames: np.ndarray, n_clusters: int) -> np.ndarray:
    """Thin `frames` to as many as a first guess at `n_clusters` needs."""
    return np.ascontiguousarray(frames[:: 1 + len(frames) // (2000 + 100 * n_clusters)])
