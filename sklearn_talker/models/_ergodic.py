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
    variance_floor, max_iter, tol, random_state, verbose
        As for `GMM`.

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
    log_likelihood_, n_iter_, converged_, n_features_in_
        As for `GMM`.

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

    def _start_emissions(self, batch: Batch, rng: np.random.RandomState) -> Statistics:
        require_frames(self, batch, self.n_states * self.n_mixtures, "Gaussians")
        self._start_gaussians(batch, (self.n_states, self.n_mixtures))
        frames = batch.centered(self.origin_)
        labels = self._first_labels(batch, frames, self.n_mixtures, rng)
        return self._hard_statistics(frames, labels)

    def _expect(self, batch: Batch) -> Statistics:
        return MarkovModel._expect(self._aligner, batch)

    def _maximize(self) -> None:
        if hasattr(self, "background_"):
            self._maximize_emissions()
        else:
            super()._maximize()

    def _maximize_emissions(self) -> None:
        self._maximize_gaussians()
