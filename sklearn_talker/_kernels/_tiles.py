"""Distances from a tile of frames to many centres: the innermost loop of every model.

A tile holds `TILE` frames transposed, so that each SIMD lane follows one frame. The
work per lane never depends on its neighbours, which keeps a score independent of its
batch. Differences are squared directly: that takes as many multiply-adds as the
expanded matrix product and cancels no digits.
"""

import numpy as np

from ._jit import inlined, kernel

TILE = 128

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
    memory = np.zeros(n_rows * TILE + 16, np.float32)
    skip = (-np.int64(memory.ctypes.data) % 64) // 4
    return memory[skip : skip + n_rows * TILE].reshape(n_rows, TILE)


@inlined
def load_tile(frames: np.ndarray, start: int, tile: np.ndarray) -> int:
    """Transpose the frames from `start` on into `tile`, and return how many fit."""
    rows = frames[start : start + TILE]
    # Sixteen frames fill a cache line of the tile before the next line is touched.
    for group in range(len(rows) // 16):
        for d in range(rows.shape[1]):
            for t in range(16):
                tile[d, 16 * group + t] = rows[16 * group + t, d]
    for t in range(len(rows) - len(rows) % 16, len(rows)):
        for d in range(rows.shape[1]):
            tile[d, np.uint64(t)] = rows[np.uint64(t), d]
    return len(rows)


@inlined
def squared_distances(
    tile: np.ndarray,
    centers: np.ndarray,
    scales: np.ndarray | None,
    index: int,
    out: np.ndarray,
    row: int,
) -> None:
    """Set ``out[row]`` to ``|tile * scales[index] - centers[index]| ** 2``."""
    n_features = centers.shape[1]
    for t in range(TILE):
        out[row, t] = 0
    # Four features a pass keep the loop bound by arithmetic, not by memory.
    for quad in range(n_features // 4):
        for t in range(TILE):
            total = out[row, t]
            for d in range(4):
                total += _term(tile, centers, scales, index, 4 * quad + d, t)
            out[row, t] = total
    for d in range(n_features - n_features % 4, n_features):
        for t in range(TILE):
            out[row, t] += _term(tile, centers, scales, index, d, t)
    for t in range(TILE):
        out[row, t] = min(out[row, t], _FARTHEST_DISTANCE)


@inlined
def _term(
    tile: np.ndarray,
    centers: np.ndarray,
    scales: np.ndarray | None,
    index: int,
    feature: int,
    t: int,
) -> np.float32:
    d = np.uint64(feature)  # unsigned, or numba guards against negative indices
    value = tile[d, t] if scales is None else tile[d, t] * scales[index, d]
    gap = value - centers[index, d]
    return gap * gap
