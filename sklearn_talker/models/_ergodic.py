"""The continuous ergodic HMM of Matsui and Furui."""

from typing import Any, ClassVar

import numpy as np

from .._core import Batch, require_frames
from ._base import Statistics
from ._gaussian import GaussianModel
from ._markov import MarkovModel


class ErgodicHMM(GaussianModel, MarkovModel):
    """A fully connected HMM with mixtures of diagonal Gaussians.

    It is trained by Baum-Welch. The score is the forward log-likelihood per frame.

    Parameters
    ----------
    n_states : int, default=4
        States.
    n_mixtures : int, default=8
        Gaussians a state.
    init : {"lbg", "uniform"}, default="lbg"
        "lbg" clusters the frames into states, and each state into mixtures. "uniform"
        is Matsui and Furui's start: each utterance is cut into one equal part for each
        Gaussian. Transitions start equal.
    variance_floor : float, default=0.001
        The least variance, as a fraction of that feature's variance in training.
    max_iter : int, default=100
        Most Baum-Welch iterations.
    tol : float, default=0.005
        Training stops when the log-likelihood per frame gains less. With 0, it runs
        all `max_iter` iterations.
    random_state : int, RandomState instance or None, default=0
        Seeds the first clustering.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    startprob_ : ndarray of shape (n_states,)
        Probabilities of the first state.
    transmat_ : ndarray of shape (n_states, n_states)
        Probabilities of moving from a row's state to a column's.
    weights_ : ndarray of shape (n_states, n_mixtures)
        Mixture weights.
    means_, covariances_ : ndarray of shape (n_states, n_mixtures, n_features)
        Means and variances.
    background_ : ErgodicHMM or None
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
    GMM : The case of one state.
    DiscreteHMM : The same chain, emitting codewords.
    SubwordHMM : Left-to-right units in place of free states.

    References
    ----------
    .. [1] T. Matsui and S. Furui, "Comparison of Text-Independent Speaker Recognition
       Methods Using VQ-Distortion and Discrete/Continuous HMM's", IEEE Transactions
       on Speech and Audio Processing 2(3), 1994.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_talker import ErgodicHMM
    >>> levels = np.tile(np.repeat([0, 10], 10), 50)[:, None]
    >>> frames = np.random.default_rng(0).normal(levels)
    >>> ErgodicHMM(n_states=2, n_mixtures=1).fit([frames]).transmat_.round(1)
    array([[0.9, 0.1],
           [0.1, 0.9]])
    """

    _rules: ClassVar = GaussianModel._rules | MarkovModel._rules

    def __init__(
        self,
        n_states: int = 4,
        n_mixtures: int = 8,
        *,
        init: str = "lbg",
        variance_floor: float = 1e-3,
        max_iter: int = 100,
        tol: float = 5e-3,
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        self.n_states = n_states
        self.n_mixtures = n_mixtures
        self.init = init
        self.variance_floor = variance_floor
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.verbose = verbose

    def sample(
        self, n_samples: int = 1, random_state: Any = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Draw one utterance from the model.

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
        states : ndarray of shape (n_samples,)
            The state that emitted each.
        """
        rng = self._start_sampling(n_samples, random_state)
        states = self._walk(rng.random_sample(n_samples))
        limits = self.weights_.cumsum(axis=1)[states, :-1]
        drawn = states, (limits <= rng.random_sample((n_samples, 1))).sum(axis=1)
        return rng.normal(self.means_[drawn], np.sqrt(self.covariances_[drawn])), states

    def _start_emissions(self, batch: Batch, rng: np.random.RandomState) -> Statistics:
        require_frames(self, batch, self.n_states * self.n_mixtures, "Gaussians")
        self._start_gaussians(batch, (self.n_states, self.n_mixtures))
        frames = batch.centered(self.origin_)
        labels = self._first_labels(batch, frames, self.n_mixtures, rng)
        return self._hard_statistics(frames, labels)

    def _maximize_emissions(self) -> None:
        self._maximize_gaussians()
