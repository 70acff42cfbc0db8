"""The forward and backward recursions of an HMM, whatever its emissions."""

import numpy as np

from ._jit import fast_exp, kernel, larger

# No state is less likely than this beside the best, so a step never sums to zero.
_LOWEST_LOG_RATIO = np.float32(-300)

# Forward probabilities are rescaled below this, far short of underflow.
_LOWEST_SCALE = 1e-30


@kernel
def forward_backward(
    emissions: np.ndarray,
    offsets: np.ndarray,
    startprob: np.ndarray,
    transmat: np.ndarray,
    backward: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sum over all paths through log `emissions` of shape (n_states, n_frames).

    Returns each utterance's log likelihood, the states' occupancy (shaped like
    `emissions`) and the expected count of each transition. The last two are only
    computed if `backward`.
    """
    n_states, n_frames = emissions.shape
    totals = np.zeros(len(offsets) - 1)
    occupancy = np.empty((n_states, n_frames if backward else 0), np.float32)
    transitions = np.zeros((n_states, n_states))
    for i in range(len(totals)):
        start, length = offsets[i], offsets[i + 1] - offsets[i]
        density, totals[i] = _densities(emissions, start, length)
        alpha = np.empty((length, n_states))
        for t in range(length):
            scale = 0.0
            for j in range(n_states):
                arriving = 0.0 if t else startprob[j]
                for k in range(n_states if t else 0):
                    arriving += alpha[np.uint64(t - 1), k] * transmat[k, j]
                alpha[t, j] = arriving * density[j, t]
                scale += alpha[t, j]
            # Rescaling is slow, so it waits. The last row of alpha must sum to 1.
            if scale < _LOWEST_SCALE or t == length - 1:
                totals[i] += np.log(scale)
                for j in range(n_states):
                    alpha[t, j] /= scale
                    density[j, t] /= scale
        if backward:
            _backward(alpha, density, transmat, start, occupancy, transitions)
    return totals, occupancy, transitions


@kernel
def _densities(
    emissions: np.ndarray, start: int, length: int
) -> tuple[np.ndarray, float]:
    """Return an utterance's emissions over each frame's peak, and the peaks' sum."""
    peaks = np.full(length, -np.inf, np.float32)
    for j in range(len(emissions)):
        for t in range(length):
            peaks[t] = larger(peaks[t], emissions[j, np.uint64(start + t)])
    density = np.empty((len(emissions), length))
    for j in range(len(emissions)):
        for t in range(length):
            gap = larger(
                emissions[j, np.uint64(start + t)] - peaks[t], _LOWEST_LOG_RATIO
            )
            # The eighth power of an eighth root, which is within single precision.
            density[j, t] = np.float64(fast_exp(gap * np.float32(1 / 8))) ** 8
    total = 0.0
    for t in range(length):
        total += peaks[t]
    return density, total


@kernel
def _backward(
    alpha: np.ndarray,
    density: np.ndarray,
    transmat: np.ndarray,
    start: int,
    occupancy: np.ndarray,
    transitions: np.ndarray,
) -> None:
    length, n_states = alpha.shape
    beta, ahead = np.ones(n_states), np.empty(n_states)
    for t in range(length - 1, -1, -1):
        for j in range(n_states):
            share = alpha[t, j] * beta[j]
            occupancy[j, start + t] = share if share > 1e-12 else 0  # no denormals
            # The beta of a state that cannot be reached would grow without bound.
            ahead[j] = density[j, t] * beta[j] if alpha[t, j] > 0 else 0.0
        for k in range(n_states if t else 0):
            beta[k] = 0
            for j in range(n_states):
                onward = transmat[k, j] * ahead[j]
                beta[k] += onward
                transitions[k, j] += alpha[t - 1, k] * onward
