"""Distances from a tile of frames to many centres: the innermost loop of every model.

A tile holds `TILE` frames transposed, so that each SIMD lane follows one frame. The
work per lane never depends on its neighbours, which keeps a score independent of its
batch. Differences are squared directly: that takes as many multiply-adds as the
expanded matrix product and cancels no digits.
"""

from typing import Any

import numpy as np

from ._jit import inlined, kernel
from ._lanes import LANES, accessors, aligned, transpose

TILE = 8 * LANES

load_row, zero_row = accessors(TILE)

# Bounds far beyond any real feature, which keep float32 squares finite. No two frames
# are as far apart as the second, so that an outlier still has a nearest codeword.
_FARTHEST_VALUE = 1e14
_FARTHEST_DISTANCE = np.float32(1e33)


@kernel
def center(frames: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """Return ``frames - origin`` as float32, subtracting before any digit is lost."""
    centered = np.empty(frames.shape, np.float32)
    for t in range(len(frames)):
        for d in range(len(origin)):
            value = frames[t, d] - origin[d]
            centered[t, d] = min(max(value, -_FARTHEST_VALUE), _FARTHEST_VALUE)
    return centered


@inlined
def new_tile(n_rows: int) -> np.ndarray:
    """Return zeros of shape (n_rows, TILE) whose rows start on cache lines."""
    return aligned(n_rows, TILE, np.float32)


@inlined
def load_tile(frames: np.ndarray, start: int, tile: np.ndarray) -> int:
    """Transpose the frames from `start` on into `tile`, and return how many fit."""
    rows = np.ascontiguousarray(frames[start : start + TILE])
    transpose(rows, rows.shape[1], len(rows), rows.shape[1], tile)
    return len(rows)


@inlined
def squared_distances(
    tile: np.ndarray, centers: np.ndarray, scales: np.ndarray | None, index: int
) -> Any:
    """Return ``|tile * scales[index] - centers[index]| ** 2``, as lanes."""
    total, row = zero_row(tile), np.uint64(index)  # or numba guards against negatives
    for d in range(centers.shape[1]):
        values = load_row(tile, d)
        gap = (values if scales is None else values * scales[row, d]) - centers[row, d]
        total += gap * gap
    return min(total, _FARTHEST_DISTANCE)
