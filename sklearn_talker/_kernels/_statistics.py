"""Baum-Welch statistics of many utterances under one mixture."""

import numpy as np

from ._gaussian import Gaussians, log_densities, log_sum_exp
from ._jit import inlined, kernel
from ._lanes import accessors, aligned, bits, store, trailing_zeros
from ._tiles import TILE, load_row, load_tile, new_tile

_LEAST_SHARE = np.float32(1e-4)  # of a frame; most Gaussians have less
_RUN = 64
_load_run, _ = accessors(_RUN)


@kernel
def offset_sums(
    frames: np.ndarray,
    offsets: np.ndarray,
    columns: np.ndarray,
    gaussians: Gaussians,
    means: np.ndarray,
    scales: np.ndarray,
) -> np.ndarray:
    """Share frames among Gaussians of their `columns`, and sum each utterance's.

    The result is (n_utterances, n_gaussians, 1 + n_features): a count, and then the
    sum of ``(frame - means) * scales``. Tiles run across utterances, but each sum adds
    its frames one by one, and so does not depend on its batch.
    """
    n_gaussians, n_features = means.shape
    width = _RUN * (1 + n_features // _RUN)
    out = np.empty((len(offsets) - 1, n_gaussians, 1 + n_features), np.float32)
    whole, tile = new_tile(n_features), new_tile(len(columns))
    shares, total = new_tile(n_gaussians), new_tile(2)
    rows = aligned(TILE, width, np.float32)
    sums = aligned(n_gaussians, width, np.float32)
    rows[:, 0] = 1
    utterance = 0
    for start in range(0, len(frames), TILE):
        n = load_tile(frames, start, whole)
        for t in range(n):
            row, frame = rows[t, 1:], frames[start + t]
            for d in range(n_features):
                row[d] = frame[d]
        for d, column in enumerate(columns):
            store(tile, d, load_row(whole, column))
        log_densities(tile, gaussians, 0, shares)
        log_sum_exp(shares, total)
        inverse = np.float32(1) / load_row(total, 1)
        for g in range(n_gaussians):
            store(shares, g, load_row(shares, g) * inverse)
        first = 0
        while first < n:
            end = offsets[utterance + 1] - start
            stop = min(end, n, first - first % _RUN + _RUN)
            _add(rows, shares, first, stop, sums)
            if stop == end:
                _drain(sums, means, scales, out[utterance])
                utterance += 1
            first = stop
    return out


@inlined
def _add(
    rows: np.ndarray, shares: np.ndarray, first: int, stop: int, sums: np.ndarray
) -> None:
    """Add ``rows[first:stop]``, which lie in one run, to the Gaussians they share."""
    base, width = first - first % _RUN, rows.shape[1]
    span = ~np.uint64(0) >> np.uint64(_RUN - (stop - first)) << np.uint64(first - base)
    values, weights, totals = rows.reshape(-1), shares.reshape(-1), sums.reshape(-1)
    for d in range(0, width, _RUN):
        for g in range(len(sums)):
            at = g * TILE + base
            left = span & bits(_load_run(weights, at) > _LEAST_SHARE)
            total = _load_run(totals, g * width + d)
            while left:
                t = np.int64(trailing_zeros(left))
                left &= left - np.uint64(1)
                row = _load_run(values, (base + t) * width + d)
                total += row * weights[np.uint64(at + t)]
            store(totals, g * width + d, total)


@inlined
def _drain(
    sums: np.ndarray, means: np.ndarray, scales: np.ndarray, out: np.ndarray
) -> None:
    """Move plain `sums` into `out`, as scaled offsets from the `means`."""
    for g in range(len(sums)):
        count, plain, scaled = sums[g, 0], sums[g, 1:], out[g, 1:]
        out[g, 0] = count
        for d in range(len(scaled)):
            scaled[d] = (plain[d] - count * means[g, d]) * scales[g, d]
    sums[:] = 0


@kernel
def damped_shifts(
    statistics: np.ndarray, center: np.ndarray, divisors: np.ndarray, power: float
) -> np.ndarray:
    """Return each utterance's ``(sums - counts * center) / divisors`` as one row.

    Every value is raised to the `power`, keeping its sign.
    """
    n, n_gaussians, n_features = len(statistics), *center.shape
    out = np.empty((n, n_gaussians, n_features), np.float32)
    for i in range(n):
        for g in range(n_gaussians):
            count, sums, shifts = statistics[i, g, 0], statistics[i, g, 1:], out[i, g]
            for d in range(n_features):
                shifts[d] = (sums[d] - count * center[g, d]) / divisors[i, g]
        row = out[i].reshape(-1)
        if power == 0.5:  # which vectorises
            for k in range(len(row)):
                row[k] = np.copysign(np.sqrt(abs(row[k])), row[k])
        elif power != 1:
            for k in range(len(row)):
                row[k] = np.copysign(abs(row[k]) ** power, row[k])
    return out.reshape(n, n_gaussians * n_features)
