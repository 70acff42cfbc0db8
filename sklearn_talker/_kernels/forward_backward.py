"""The forward and backward recursions of an HMM, whatever its emissions."""

import numpy as np

from .jit import inlined, kernel

# No state is less likely than this beside the best, so a step never sums to zero.
_LOWEST_LOG_RATIO = -300.0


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
        # Both are rescaled at each frame so that a row of alpha sums to 1.
        alpha, density = np.empty((length, n_states)), np.empty((length, n_states))
        for t in range(length):
            totals[i] += _densities(emissions, start + t, density, t)
            scale = 0.0
            for j in range(n_states):
                arriving = 0.0 if t else startprob[j]
                for k in range(n_states if t else 0):
                    arriving += alpha[t - 1, k] * transmat[k, j]
                alpha[t, j] = arriving * density[t, j]
                scale += alpha[t, j]
            for j in range(n_states):
                alpha[t, j] /= scale
                density[t, j] /= scale
            totals[i] += np.log(scale)
        if backward:
            _backward(alpha, density, transmat, start, occupancy, transitions)
    return totals, occupancy, transitions


@inlined
def _densities(emissions: np.ndarray, frame: int, out: np.ndarray, t: int) -> float:
    """Set ``out[t]`` to a frame's emissions over their peak; return the log peak."""
    peak = emissions[0, frame]
    for j in range(1, len(emissions)):
        peak = max(peak, emissions[j, frame])
    for j in range(len(emissions)):
        out[t, j] = np.exp(max(emissions[j, frame] - peak, _LOWEST_LOG_RATIO))
    return peak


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
            ahead[j] = density[t, j] * beta[j] if alpha[t, j] > 0 else 0.0
        for k in range(n_states if t else 0):
            beta[k] = 0
            for j in range(n_states):
                onward = transmat[k, j] * ahead[j]
                beta[k] += onward
                transitions[k, j] += alpha[t - 1, k] * onward
