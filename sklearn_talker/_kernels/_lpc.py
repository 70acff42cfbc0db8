"""Linear prediction by the autocorrelation method.

Coefficients are laid out as (n_coefficients, LANES), so that the recursions run on
many frames side by side.
"""

import numpy as np

from ._framing import Framing, count_frames, cut_frames, noise_energy, unload
from ._jit import kernel
from ._lanes import LANES, aligned, load, store, zeros

_LAGS_A_PASS = 5


@kernel
def predictive_frames(
    samples: np.ndarray, framing: Framing, order: int, lifter: np.ndarray | None
) -> np.ndarray:
    """Return each frame's cepstra times `lifter`, or else its lags to `order`."""
    n_features = order + 1 if lifter is None else len(lifter)
    out = np.empty((count_frames(samples, framing), n_features), np.float32)
    length, noise = len(framing.window), noise_energy(samples, framing)
    tile = aligned(length + order + _LAGS_A_PASS, LANES, np.float64)
    features = aligned(n_features, LANES, np.float32)
    for first in range(0, len(out), LANES):
        cut_frames(samples, first, framing, tile)
        values = _autocorrelate(tile, length, order, noise)
        if lifter is not None:
            values = _cepstra(_levinson(values)[0], lifter)
        for i in range(n_features):
            for t in range(LANES):
                features[i, t] = values[i, t]
        unload(features, first, out)
    return out


@kernel
def _autocorrelate(
    tile: np.ndarray, length: int, order: int, noise: float
) -> np.ndarray:
    """Return lags 0 to `order` of each column, whose `length` samples end in zeros.

    Lag 0 gains the `noise` and is then scaled to 1. Silence comes out as white noise,
    and a trace of white noise keeps the equations of a pure tone solvable.
    """
    lags = aligned(order + _LAGS_A_PASS, LANES, np.float64)
    for lag in range(0, order + 1, _LAGS_A_PASS):
        # The later samples pass from one lag to the next, so each is loaded once.
        p, q = load(tile, lag), load(tile, lag + 1)
        r, s = load(tile, lag + 2), load(tile, lag + 3)
        a = b = c = d = e = zeros(tile)
        for n in range(length - lag):
            x, t = load(tile, n), load(tile, n + lag + 4)
            a, b, c, d, e = a + x * p, b + x * q, c + x * r, d + x * s, e + x * t
            p, q, r, s = q, r, s, t
        for i, total in enumerate((a, b, c, d, e)):
            store(lags, lag + i, total)
    scale = 1 / (load(lags, 0) * (1 + 1e-9) + noise + 1e-200)
    for lag in range(1, order + 1):
        store(lags, lag, load(lags, lag) * scale)
    store(lags, 0, zeros(lags) + 1)
    return lags[: order + 1]


@kernel
def _levinson(lags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the inverse filters ``[1, a1, ..., ap]`` and their residual energies."""
    filters, residuals = aligned(len(lags), LANES, np.float64), np.empty(LANES)
    store(filters, 0, zeros(lags) + 1)
    residual = load(lags, 0)
    for i in range(1, len(lags)):
        error = zeros(lags)
        for j in range(i):
            error -= load(filters, j) * load(lags, i - j)
        # Rounding can carry a fully predictable frame past stability: stop there.
        reflection = np.where(abs(error) < residual, error / residual, 0)
        residual *= 1 - reflection * reflection
        for j in range(i // 2 + 1):
            low, high = load(filters, j), load(filters, i - j)
            store(filters, j, low + reflection * high)
            store(filters, i - j, high + reflection * low)
    store(residuals, 0, residual)
    return filters, residuals


@kernel
def all_pole_models(lags: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the inverse filter, residual energy and cepstra of each column of lags."""
    filters, cepstra = np.empty(lags.shape), np.empty(lags.shape)
    residuals = np.empty(lags.shape[1])
    tile, lifter = np.ones((len(lags), LANES)), np.ones(len(lags))
    for first in range(0, len(residuals), LANES):
        n = min(LANES, len(residuals) - first)
        for i in range(len(lags)):
            for t in range(n):
                tile[i, t] = lags[i, first + t]
        a, energies = _levinson(tile)
        c = _cepstra(a, lifter)
        for t in range(n):
            residuals[first + t] = energies[t]
            for i in range(len(lags)):
                filters[i, first + t], cepstra[i, first + t] = a[i, t], c[i, t]
    return filters, residuals, cepstra


@kernel
def _cepstra(filters: np.ndarray, lifter: np.ndarray) -> np.ndarray:
    """Return the all-pole models' cepstra from the first on, times `lifter`."""
    order, out = len(filters) - 1, aligned(len(lifter), LANES, np.float64)
    # The recursion is on n times coefficient n, which spares it a product.
    for n in range(1, len(out) + 1):
        total = -n * load(filters, n) if n <= order else zeros(out)
        for k in range(max(1, n - order), n):
            total -= load(out, k - 1) * load(filters, n - k)
        store(out, n - 1, total)
    for n in range(len(out)):
        store(out, n, load(out, n) * (lifter[n] / (n + 1)))
    return out
