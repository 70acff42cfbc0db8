"""The Gaussian mixture talker model."""

from typing import Any

import numpy as np

from .._core import Batch, require_frames
from .._kernels import lbg
from ._base import Statistics
from ._gaussian import GaussianModel, sample_of


class GMM(GaussianModel):
    """A mixture of diagonal Gaussians, started by LBG and trained by EM.

    The score is the mean log-likelihood per frame. Fitted on many talkers, it is a
    universal background model (UBM), and `adapt` makes each talker's model from it.

    Parameters
    ----------
    n_mixtures : int, default=32
        Gaussians in the mixture.
    variance_floor : float, default=0.001
        The least variance, as a fraction of that feature's variance in training.
    max_iter : int, default=100
        Most EM iterations.
    tol : float, default=0.005
        Training stops when the log-likelihood per frame gains less. With 0, it runs
        all `max_iter` iterations.
    random_state : int, RandomState instance or None, default=0
        Seeds the first clustering.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    weights_ : ndarray of shape (n_mixtures,)
        Mixture weights.
    means_, covariances_ : ndarray of shape (n_mixtures, n_features)
        Means and variances.
    background_ : GMM or None
        The model that `adapt` made this one from, or None after `fit`.
    log_likelihood_curve_ : ndarray of shape (n_iterations,)
        The log-likelihood per training frame, before each update of `fit`.
    log_likelihood_ : float
        The last of those.
    n_iter_ : int
        Iterations run.
    converged_ : bool
        Whether the last one gained less than `tol`.
    n_features_in_ : int
        Features a frame.

    See Also
    --------
    ErgodicHMM : Several such mixtures, joined by a Markov chain.
    VQCodebook : Means alone, with no variances or weights.
    VerificationClassifier : One model for each talker, against a background.

    References
    ----------
    .. [1] D. A. Reynolds, T. F. Quatieri and R. B. Dunn, "Speaker Verification Using
       Adapted Gaussian Mixture Models", Digital Signal Processing 10, 2000.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_talker import GMM
    >>> frames = np.random.default_rng(0).normal(size=(500, 3))
    >>> model = GMM(n_mixtures=2).fit([frames[:400]])
    >>> model.score_samples([frames[400:], frames[400:] + 2]).round()
    array([ -4., -11.])
    """

    _takes_rows = True

    def __init__(
        self,
        n_mixtures: int = 32,
        *,
        variance_floor: float = 1e-3,
        max_iter: int = 100,
        tol: float = 5e-3,
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        self.n_mixtures = n_mixtures
        self.variance_floor = variance_floor
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.verbose = verbose

    def sample(
        self, n_samples: int = 1, random_state: Any = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Draw independent frames from the mixture.

        Parameters
        ----------
        n_samples : int, default=1
            Frames to draw.
        random_state : int, RandomState instance or None, default=None
            Seeds the draws. None takes the model's `random_state`.

        Returns
        -------
        frames : ndarray of shape (n_samples, n_features)
            The frames.
        components : ndarray of shape (n_samples,)
            The Gaussian that each came from.
        """
        rng = self._start_sampling(n_samples, random_state)
        drawn = rng.choice(len(self.weights_), n_samples, p=self.weights_)
        return rng.normal(self.means_[drawn], np.sqrt(self.covariances_[drawn])), drawn

    def _initialize(self, batch: Batch, rng: np.random.RandomState) -> None:
        require_frames(self, batch, self.n_mixtures, "Gaussians")
        self._start_gaussians(batch, (self.n_mixtures,))
        frames = sample_of(batch.centered(self.origin_), self.n_mixtures)
        labels = lbg(frames, rng.standard_normal(self.means_.shape), 10, 0.01)[1]
        self.statistics_ = self._hard_statistics(frames, labels)
        self._maximize()

    def _expect(self, batch: Batch) -> Statistics:
        occupancy = np.ones((1, batch.n_frames), np.float32)
        return self._soft_statistics(batch, occupancy)

    def _maximize(self) -> None:
        self._maximize_gaussians()

    def _score(self, batch: Batch) -> np.ndarray:
        return batch.means(self._log_emissions(batch)[0])
