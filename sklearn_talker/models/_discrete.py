"""The discrete ergodic HMM on fuzzy vector quantisation."""

from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils import Tags

from .._core import POSITIVE, Batch, require_frames
from .._kernels import lbg
from ._base import Statistics, equal_parts, probabilities
from ._markov import MarkovModel


class DiscreteHMM(MarkovModel):
    """A fully connected HMM that emits the codewords of a `FuzzyQuantizer`.

    A frame's log probability in a state is the membership-weighted sum of its
    codewords' log probabilities, so in training it counts towards each of them. The
    score is the forward log-likelihood per frame.

    Parameters
    ----------
    n_states : int, default=4
        States.
    smoothing : float, default=0.05
        A count added to every codeword in every state, so that one never seen in
        training has a small probability.
    init : {"lbg", "uniform"}, default="lbg"
        "lbg" clusters the histograms of short runs of frames. "uniform" is Matsui and
        Furui's start: each utterance is cut into one equal part for each state. That
        leaves the states alike and the first gains small, so use it with ``tol=0``.
    max_iter : int, default=100
        Most Baum-Welch iterations.
    tol : float, default=0.001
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
    emissionprob_ : ndarray of shape (n_states, n_codewords)
        Probability of each codeword in each state.
    log_likelihood_curve_ : ndarray of shape (n_iterations,)
        The log-likelihood per training frame, before each update of `fit`.
    log_likelihood_ : float
        The last of those.
    n_iter_ : int
        Iterations run.
    converged_ : bool
        Whether the last one gained less than `tol`.
    n_features_in_ : int
        Codewords.

    See Also
    --------
    FuzzyQuantizer : Makes the frames that this model takes.
    ErgodicHMM : The same chain, with Gaussian mixtures.

    References
    ----------
    .. [1] T. Matsui and S. Furui, "Comparison of Text-Independent Speaker Recognition
       Methods Using VQ-Distortion and Discrete/Continuous HMM's", IEEE Transactions
       on Speech and Audio Processing 2(3), 1994.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_talker import DiscreteHMM
    >>> one_hot = np.eye(3)[np.tile(np.repeat([0, 1], 20), 10)]
    >>> model = DiscreteHMM(n_states=2).fit([one_hot])
    >>> model.score_samples([one_hot, np.eye(3)[[2, 2]]]).round(1)
    array([-0.2, -8.3])
    """

    _rules: ClassVar = MarkovModel._rules | {"smoothing": POSITIVE}

    def __init__(
        self,
        n_states: int = 4,
        *,
        smoothing: float = 0.05,
        init: str = "lbg",
        max_iter: int = 100,
        tol: float = 1e-3,
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        self.n_states = n_states
        self.smoothing = smoothing
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.verbose = verbose

    def _start_emissions(self, batch: Batch, rng: np.random.RandomState) -> Statistics:
        require_frames(self, batch, self.n_states, "states")
        frames = np.arange(batch.n_frames)
        if self.init == "uniform":
            states = equal_parts(batch.lengths, self.n_states)
        else:
            runs = frames // max(8, batch.n_frames // 2000)
            membership_of_run = csr_array((np.ones(len(runs)), (runs, frames)))
            histograms = (membership_of_run @ csr_array(_memberships(batch))).toarray()
            noise = rng.standard_normal((self.n_states, batch.n_features))
            states = lbg(np.sqrt(histograms, dtype="f"), noise, 10, 0.01)[1][runs]
        return self._soft_statistics(batch, np.eye(self.n_states)[:, states])

    def _log_emissions(self, batch: Batch) -> np.ndarray:
        emissions = _memberships(batch) @ np.log(self.emissionprob_.T)
        return np.ascontiguousarray(emissions.T.clip(-1e30), np.float32)

    def _soft_statistics(self, batch: Batch, occupancy: np.ndarray) -> Statistics:
        return Statistics(counts=(batch.frames.T @ occupancy.T.astype(float)).T)

    def _maximize_emissions(self) -> None:
        self.emissionprob_ = probabilities(self.statistics_.counts, self.smoothing)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags


def _memberships(batch: Batch) -> Any:
    frames = batch.frames
    if (frames if isinstance(frames, np.ndarray) else frames.data).min(initial=0) < 0:
        raise ValueError(
            "Negative values in data passed to DiscreteHMM, which takes codeword "
            "memberships. Put a FuzzyQuantizer ahead of it."
        )
    return frames
