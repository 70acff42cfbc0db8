"""The mixture autoregressive HMM of Poritz and Tishby."""

from typing import Any, ClassVar
from weakref import WeakKeyDictionary

import numpy as np

from .._core import POSITIVE, Batch, integer, require_frames
from .._kernels import all_pole_models, mixture_emissions
from ._base import Statistics, probabilities
from ._markov import MarkovModel

#: How far rounding may have moved each lag, as a share of lag 0. Single precision is
#: well within it, and so is text with four decimals.
_ROUNDING = 5e-5

#: Every iteration and every talker's model needs the same lags of a batch.
_PREPARED: WeakKeyDictionary[Batch, np.ndarray] = WeakKeyDictionary()


class AutoregressiveHMM(MarkovModel):
    """A fully connected HMM whose states are mixtures of all-pole filters.

    It takes the frames of `Autocorrelation`, and refuses any that no signal could have
    as its autocorrelation, such as cepstra or lags with `Deltas`. A filter gives a
    frame the log density ``-n_samples / 2 * (log(2 * pi) + ratio)``, where ``ratio`` is
    the energy that the filter leaves over the energy that the frame's own best filter
    would. The score is the forward log-likelihood per frame.

    Parameters
    ----------
    n_states : int, default=8
        States.
    n_mixtures : int, default=8
        Filters a state.
    n_samples : float, default=40
        Independent samples that a frame stands for. Fewer than its length, since
        frames are windowed and overlap; lower values share frames more softly.
    init : {"lbg", "uniform"}, default="lbg"
        "lbg" clusters the frames' cepstra into states, and each state into mixtures.
        "uniform" cuts each utterance into one equal part for each filter.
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
    filters_ : ndarray of shape (n_states, n_mixtures, order + 1)
        Inverse filters ``[1, a1, ..., ap]``.
    log_likelihood_curve_ : ndarray of shape (n_iterations,)
        The log-likelihood per training frame, before each update of `fit`.
    log_likelihood_ : float
        The last of those.
    n_iter_ : int
        Iterations run.
    converged_ : bool
        Whether the last one gained less than `tol`.
    n_features_in_ : int
        Lags a frame.

    See Also
    --------
    Autocorrelation : Makes the frames that this model takes.
    ErgodicHMM : The same chain, with Gaussian mixtures of any features.

    References
    ----------
    .. [1] A. B. Poritz, "Linear Predictive Hidden Markov Models and the Speech Signal",
       Proc. ICASSP, 1982.
    .. [2] N. Z. Tishby, "On the Application of Mixture AR Hidden Markov Models to Text
       Independent Speaker Recognition", IEEE Transactions on Signal Processing 39(3),
       1991.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_talker import AutoregressiveHMM
    >>> lags = np.tile([1, 0.5, 0.25], (20, 1))  # of x[n] = 0.5 x[n - 1] + noise
    >>> AutoregressiveHMM(1, 1).fit([lags]).filters_[0, 0, :2]
    array([ 1. , -0.5])
    """

    _rules: ClassVar = MarkovModel._rules | {
        "n_mixtures": integer(),
        "n_samples": POSITIVE,
    }

    def __init__(
        self,
        n_states: int = 8,
        n_mixtures: int = 8,
        *,
        n_samples: float = 40,
        init: str = "lbg",
        max_iter: int = 100,
        tol: float = 5e-3,
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        self.n_states = n_states
        self.n_mixtures = n_mixtures
        self.n_samples = n_samples
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.verbose = verbose

    def _start_emissions(self, batch: Batch, rng: np.random.RandomState) -> Statistics:
        shape = self.n_states, self.n_mixtures
        require_frames(self, batch, self.n_states * self.n_mixtures, "filters")
        lags = _unit_residual_lags(batch)
        frames = all_pole_models(lags)[2].T.astype(np.float32, order="C")
        labels = self._first_labels(batch, frames, self.n_mixtures, rng)
        counts = np.bincount(labels, minlength=np.prod(shape))
        sums = np.array([np.bincount(labels, lag, len(counts)) for lag in lags])
        return Statistics(counts=counts.reshape(shape), sums=sums.T.reshape(*shape, -1))

    def _mix(self, batch: Batch, occupancy: np.ndarray) -> tuple[np.ndarray, ...]:
        lags = _unit_residual_lags(batch)
        # The residual energy is the lags' product with the filter's own lags.
        a, n_lags = self.filters_, len(lags)
        own = [(a[..., k:] * a[..., : n_lags - k]).sum(axis=-1) for k in range(n_lags)]
        slopes = self.n_samples * np.stack([own[0] / 2, *own[1:]], axis=-1)
        peaks = np.log(self.weights_) - self.n_samples / 2 * np.log(2 * np.pi)
        return mixture_emissions(lags, slopes, peaks, occupancy)

    def _log_emissions(self, batch: Batch) -> np.ndarray:
        return self._mix(batch, np.empty((0, 0), np.float32))[0]

    def _soft_statistics(self, batch: Batch, occupancy: np.ndarray) -> Statistics:
        _, counts, sums = self._mix(batch, occupancy)
        return Statistics(counts=counts, sums=sums)

    def _maximize_emissions(self) -> None:
        sums = self.statistics_.sums
        # A mixture without frames gets the filter of them all.
        lags = sums + 1e-12 * sums.sum(axis=(0, 1))
        filters = all_pole_models(lags.reshape(-1, sums.shape[-1]).T.copy())[0]
        self.filters_ = filters.T.reshape(sums.shape)
        self.weights_ = probabilities(self.statistics_.counts)


def _unit_residual_lags(batch: Batch) -> np.ndarray:
    """Return (n_lags, n_frames) lags, scaled so that each frame's residual is 1."""
    if batch in _PREPARED:
        return _PREPARED[batch]
    lags = np.array(batch.dense_frames().T, float, order="C")
    peak = np.abs(lags).max(axis=0)
    lags /= np.where(peak > 0, peak, 1)
    is_valid = _is_autocorrelation(lags)
    if not is_valid.all():
        first = int(batch.offsets.searchsorted(is_valid.argmin(), "right")) - 1
        raise ValueError(
            f"The {batch.name(first)} has frames that are not autocorrelations. "
            "AutoregressiveHMM takes the output of Autocorrelation as it is: not "
            "cepstra, and with no Deltas or normalising after it."
        )
    lags[0] = 1  # silence counts as white noise
    # Lags stored in single precision cannot show a smaller residual.
    lags /= np.maximum(all_pole_models(lags)[1], 1e-6)
    _PREPARED[batch] = lags
    return lags


def _is_autocorrelation(lags: np.ndarray) -> np.ndarray:
    """Tell which columns have a Toeplitz matrix with no negative eigenvalue.

    That is so if Schur's recursion leaves a positive residual at every order. Lag 0
    first gains as much as rounding can take from an eigenvalue, so that tones pass.
    """
    backward, forward = lags.copy(), lags[1:]
    backward[0] += 2 * len(lags) * _ROUNDING
    is_valid = backward[0] > 0
    with np.errstate(all="ignore"):  # only in columns that have already failed
        while len(forward):
            backward, reflection = backward[: len(forward)], forward[0] / backward[0]
            is_valid &= np.abs(reflection) < 1
            backward, forward = (
                backward - reflection * forward,
                forward[1:] - reflection * backward[1:],
            )
    return is_valid
