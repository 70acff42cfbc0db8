"""Linear prediction by the autocorrelation method.

Coefficients are laid out as (n_coefficients, n_frames), so that the recursions run on
many frames side by side.
"""

import numpy as np

from ._jit import kernel


@kernel
def autocorrelate(frames: np.ndarray, order: int, noise: np.ndarray) -> np.ndarray:
    """Return lags 0 to `order` of each row, whose last `order` samples are zeros.

    Lag 0 gains each row's `noise` and is then scaled to 1. Silence comes out as white
    noise, and a trace of white noise keeps the equations of a pure tone solvable.
    """
    lags = np.empty((order + 1, len(frames)))
    length = frames.shape[1] - order
    for t in range(len(frames)):
        # Four lags a pass share their loads. The last pass may repeat some.
        for first in range(0, order + 1, 4):
            i, j = np.uint64(first), np.uint64(min(first + 1, order))
            k, m = np.uint64(min(first + 2, order)), np.uint64(min(first + 3, order))
            a = b = c = d = 0.0
            for n in range(np.uint64(length)):
                x = frames[t, n]
                a, b = a + x * frames[t, n + i], b + x * frames[t, n + j]
                c, d = c + x * frames[t, n + k], d + x * frames[t, n + m]
            lags[i, t], lags[j, t], lags[k, t], lags[m, t] = a, b, c, d
    for lag in range(1, order + 1):
        for t in range(len(frames)):
            lags[lag, t] /= lags[0, t] * (1 + 1e-9) + noise[t] + 1e-200
    lags[0] = 1
    return lags


@kernel
def levinson(lags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the inverse filters ``[1, a1, ..., ap]`` and their residual energies."""
    order, n_frames = len(lags) - 1, lags.shape[1]
    filters = np.zeros((order + 1, n_frames))
    filters[0] = 1
    residual, reflection = lags[0].copy(), np.empty(n_frames)
    for i in range(1, order + 1):
        reflection[:] = 0
        for j in range(i):
            for t in range(n_frames):
                reflection[t] -= filters[j, t] * lags[i - j, t]
        for t in range(n_frames):
            # Rounding can carry a fully predictable frame past stability: stop there.
            stable = abs(reflection[t]) < residual[t]
            reflection[t] = reflection[t] / residual[t] if stable else 0.0
            residual[t] *= 1 - reflection[t] ** 2
        for j in range(i // 2 + 1):
            low, high = filters[j], filters[i - j]
            for t in range(n_frames):
                a, b = low[t], high[t]
                low[t], high[t] = a + reflection[t] * b, b + reflection[t] * a
    return filters, residual


@kernel
def cepstra(filters: np.ndarray, n_cepstra: int) -> np.ndarray:
    """Return cepstral coefficients 1 to `n_cepstra` of the all-pole models."""
    order, n_frames = len(filters) - 1, filters.shape[1]
    out = np.zeros((n_cepstra, n_frames))
    for n in range(1, n_cepstra + 1):
        row = out[n - 1]
        for t in range(n_frames if n <= order else 0):
            row[t] = -filters[n, t]
        for k in range(max(1, n - order), n):
            earlier, coefficient = out[k - 1], filters[n - k]
            for t in range(n_frames):
                row[t] -= k / n * earlier[t] * coefficient[t]
    return out
