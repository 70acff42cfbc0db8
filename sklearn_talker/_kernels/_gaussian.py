"""Mixtures of diagonal Gaussians: the emissions of every continuous model."""

from typing import Any, NamedTuple

import numpy as np

from ._jit import fast_exp, fast_log, inlined, kernel
from ._lanes import LANES, accessors, aligned, bits, store, trailing_zeros, transpose
from ._tiles import TILE, load_row, load_tile, new_tile, squared_distances, zero_row

# Most frames have no more of a share in most Gaussians. Even so little would let a huge
# outlier in.
_LEAST_SHARE = np.float32(1e-8)

_RUN = 2 * LANES  # features summed at a time
_load_run, _zero_run = accessors(_RUN)
_HALF = TILE // 2
_load_half, _ = accessors(_HALF)


class Gaussians(NamedTuple):
    """The mixtures of all states, flattened state by state.

    Gaussian ``g`` has the weighted log density
    ``peaks[g] - |x * scales[g] - centers[g]| ** 2``.
    """

    centers: np.ndarray  # (n_gaussians, n_features)
    scales: np.ndarray  # (n_gaussians, n_features)
    peaks: np.ndarray  # (n_gaussians,)
    n_mixtures: int

    @classmethod
    def from_moments(
        cls, weights: np.ndarray, means: np.ndarray, variances: np.ndarray
    ) -> "Gaussians":
        """Build from (..., n_mixtures) weights, (..., n_mixtures, n_features) rest."""
        scales = np.sqrt(0.5 / variances.reshape(weights.size, -1))
        centers = means.reshape(scales.shape) * scales
        peaks = np.log(weights).ravel() + np.log(scales / np.sqrt(np.pi)).sum(axis=1)
        single = np.float32
        n_mixtures = weights.shape[-1]
        return cls(
            centers.astype(single),
            scales.astype(single),
            peaks.astype(single),
            n_mixtures,
        )


@inlined
def log_densities(
    tile: np.ndarray, gaussians: Gaussians, state: int, out: np.ndarray
) -> None:
    """Set row ``m`` of `out` to the weighted log density of the state's mixture m."""
    for m in range(gaussians.n_mixtures):
        g = state * gaussians.n_mixtures + m
        distances = squared_distances(tile, gaussians.centers, gaussians.scales, g)
        store(out, m, gaussians.peaks[g] - distances)


@inlined
def log_sum_exp(terms: np.ndarray, out: np.ndarray) -> None:
    """Set ``out[0]`` to the log-sum-exp down each column of `terms`.

    The posterior of row ``m`` is left behind as ``terms[m] / out[1]``.
    """
    peak = load_row(terms, 0)
    for m in range(1, len(terms)):
        peak = max(peak, load_row(terms, m))
    store(out, 0, peak)
    store(out, 1, zero_row(out))
    for m in range(len(terms)):
        for t in range(TILE):
            terms[m, t] = fast_exp(terms[m, t] - out[0, t])
            out[1, t] += terms[m, t]
    for t in range(TILE):
        out[0, t] += fast_log(out[1, t])


@kernel
def log_emissions(frames: np.ndarray, gaussians: Gaussians) -> np.ndarray:
    """Return each state's log density at each frame, as (n_states, n_frames)."""
    n_states = len(gaussians.peaks) // gaussians.n_mixtures
    emissions = np.empty((n_states, len(frames)), np.float32)
    tile, terms = new_tile(frames.shape[1]), new_tile(gaussians.n_mixtures)
    total = new_tile(2) if gaussians.n_mixtures > 1 else terms
    for start in range(0, len(frames), TILE):
        n = load_tile(frames, start, tile)
        for state in range(n_states):
            log_densities(tile, gaussians, state, terms)
            if gaussians.n_mixtures > 1:
                log_sum_exp(terms, total)
            for t in range(n):
                emissions[state, np.uint64(start + t)] = total[0, t]
    return emissions


@kernel
def soft_moments(
    frames: np.ndarray, gaussians: Gaussians, occupancy: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Share each frame among the Gaussians, and sum its powers 0, 1 and 2.

    `occupancy`, of shape (n_states, n_frames), is each state's share. The fourth
    result is the occupancy-weighted sum of the log emissions.
    """
    n_gaussians, n_features = gaussians.centers.shape
    width = _RUN * -(-n_features // _RUN)
    counts, log_likelihood = np.zeros(n_gaussians), 0.0
    sums, squares = np.zeros(n_gaussians * width), np.zeros(n_gaussians * width)
    tile, terms = new_tile(n_features), new_tile(gaussians.n_mixtures)
    total, rows = new_tile(2), aligned(TILE, width, np.float32)
    values, scales, shares = rows.reshape(-1), new_tile(1)[0], new_tile(1)[0]
    for start in range(0, len(frames), TILE):
        n = load_tile(frames, start, tile)
        transpose(tile, TILE, n_features, n, rows)
        scales[n:] = 0
        for state in range(len(occupancy)):
            log_densities(tile, gaussians, state, terms)
            log_sum_exp(terms, total)
            for t in range(n):
                share = occupancy[state, np.uint64(start + t)]
                log_likelihood += share * total[0, t]
                scales[t] = share / total[1, t]
            for m in range(gaussians.n_mixtures):
                g = state * gaussians.n_mixtures + m
                count = np.float32(0)
                for t in range(TILE):
                    part = scales[t] * terms[m, t]
                    shares[t] = part = part if part > _LEAST_SHARE else np.float32(0)
                    count += part
                if count > 1e-5:  # most Gaussians have no share of a short stretch
                    counts[g] += count
                    for d in range(0, width, _RUN):
                        first, second = _weighted_powers(values, width, d, shares)
                        at = g * width + d
                        store(sums, at, first + _load_run(sums, at))
                        store(squares, at, second + _load_run(squares, at))
    return (
        counts,
        sums.reshape(-1, width)[:, :n_features],
        squares.reshape(-1, width)[:, :n_features],
        log_likelihood,
    )


@inlined
def _weighted_powers(values: np.ndarray, width: int, d: int, shares: np.ndarray) -> Any:
    """Sum features `d` on, and their squares, over the frames that have `shares`."""
    first = second = third = fourth = _zero_run(values)
    # Frames go in pairs, one from each half, so that neither sum waits for the other.
    left = bits(_load_half(shares, 0) + _load_half(shares, _HALF) > 0)
    while left:
        t = np.int64(trailing_zeros(left))
        left &= left - np.uint64(1)
        a = _load_run(values, t * width + d)
        b = _load_run(values, (t + _HALF) * width + d)
        p, q = a * shares[np.uint64(t)], b * shares[np.uint64(t + _HALF)]
        first, second = first + p, second + p * a
        third, fourth = third + q, fourth + q * b
    return first + third, second + fourth


@kernel
def likeliest_gaussians(
    frames: np.ndarray, gaussians: Gaussians, states: np.ndarray
) -> np.ndarray:
    """Return the best Gaussian of each frame's state, or -1 where the state is -1."""
    labels = np.full(len(frames), -1, np.int32)
    for t in range(len(frames)):
        if states[t] < 0:
            continue
        best = -np.inf
        first = states[t] * gaussians.n_mixtures
        for g in range(first, first + gaussians.n_mixtures):
            score = gaussians.peaks[g]
            for d in range(frames.shape[1]):
                gap = frames[t, d] * gaussians.scales[g, d] - gaussians.centers[g, d]
                score -= gap * gap
            if score >= best:
                best, labels[t] = score, g
    return labels
