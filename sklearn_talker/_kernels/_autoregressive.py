"""Mixtures of autoregressive densities, which are linear in a frame's lags."""

import numpy as np

from ._gaussian import log_sum_exp
from ._jit import kernel
from ._tiles import TILE, new_tile


@kernel
def mixture_emissions(
    lags: np.ndarray, slopes: np.ndarray, peaks: np.ndarray, occupancy: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the log-sum-exp over mixtures of ``peaks - slopes @ lags``.

    `lags` is (n_lags, n_frames), `slopes` (n_states, n_mixtures, n_lags) and the
    result (n_states, n_frames). Unless `occupancy`, shaped likewise, is empty, each
    mixture's share of the frames and its sum of their lags follow.
    """
    n_states, n_mixtures, n_lags = slopes.shape
    emissions = np.empty((n_states, lags.shape[1]), np.float32)
    counts, sums = np.zeros(peaks.shape), np.zeros(slopes.shape)
    terms, total = new_tile(n_mixtures), new_tile(2)
    tile, term = np.zeros((n_lags, TILE)), np.empty(TILE)  # lags cancel: stay double
    for start in range(0, lags.shape[1], TILE):
        n = min(TILE, lags.shape[1] - start)
        for k in range(n_lags):
            for t in range(n):
                tile[k, t] = lags[k, np.uint64(start + t)]
        for s in range(n_states):
            for m in range(n_mixtures):
                term[:] = peaks[s, m]
                for k in range(n_lags):
                    slope = slopes[s, m, k]
                    for t in range(TILE):
                        term[t] -= slope * tile[k, t]
                for t in range(TILE):
                    terms[m, t] = term[t]
            log_sum_exp(terms, total)
            for t in range(n):
                emissions[s, np.uint64(start + t)] = total[0, t]
            for m in range(n_mixtures if occupancy.size else 0):
                term[:] = 0
                for t in range(n):
                    term[t] = (
                        occupancy[s, np.uint64(start + t)] * terms[m, t] / total[1, t]
                    )
                counts[s, m] += term.sum()
                for k in range(n_lags):
                    weighted = 0.0
                    for t in range(TILE):
                        weighted += term[t] * tile[k, t]
                    sums[s, m, k] += weighted
    return emissions, counts, sums
