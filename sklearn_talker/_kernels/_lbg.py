"""Nearest codewords, and codebooks by the splitting of Linde, Buzo and Gray."""

import numpy as np

from ._jit import kernel
from ._lanes import store
from ._tiles import TILE, load_row, load_tile, new_tile, squared_distances, zero_row


@kernel
def nearest(
    frames: np.ndarray, codebook: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the `k` nearest codewords and their squared distances, nearest first.

    Both results have shape (k, n_frames).
    """
    labels = np.empty((k, len(frames)), np.int32)
    distances = np.empty((k, len(frames)), np.float32)
    tile, best, names = new_tile(frames.shape[1]), new_tile(k), new_tile(k)
    for start in range(0, len(frames), TILE):
        n = load_tile(frames, start, tile)
        best[:] = np.inf
        for codeword in range(len(codebook)):
            distance = new = squared_distances(tile, codebook, None, codeword)
            name = zero_row(tile) + codeword
            # Once the newcomer takes a rank, each holder moves down one.
            for rank in range(k):
                held, holder = load_row(best, rank), load_row(names, rank)
                is_placed = distance < held
                store(best, rank, min(held, new))
                store(names, rank, np.where(is_placed, name, holder))
                new, name = max(held, new), np.where(is_placed, holder, name)
        for rank in range(k):
            for t in range(n):
                labels[rank, start + t] = names[rank, t]
                distances[rank, start + t] = best[rank, t]
    return labels, distances


@kernel
def distortions(frames: np.ndarray, codebook: np.ndarray) -> np.ndarray:
    """Return each frame's squared distance from its nearest codeword."""
    out = np.empty(len(frames), np.float32)
    tile, best = new_tile(frames.shape[1]), new_tile(1)
    for start in range(0, len(frames), TILE):
        n = load_tile(frames, start, tile)
        least = zero_row(tile) + np.inf
        for codeword in range(len(codebook)):
            least = min(least, squared_distances(tile, codebook, None, codeword))
        store(best, 0, least)
        for t in range(n):
            out[np.uint64(start + t)] = best[0, t]
    return out


@kernel
def hard_moments(
    frames: np.ndarray, labels: np.ndarray, n_labels: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sum the powers 0, 1 and 2 of the frames by label, passing over label -1."""
    counts = np.zeros(n_labels)
    sums = np.zeros((n_labels, frames.shape[1]))
    squares = np.zeros((n_labels, frames.shape[1]))
    for t in range(len(frames)):
        if labels[t] >= 0:
            label = np.uint64(labels[t])
            counts[label] += 1
            for d in range(frames.shape[1]):
                value = np.float64(frames[t, d])
                sums[label, d] += value
                squares[label, d] += value * value
    return counts, sums, squares


@kernel
def lbg(
    frames: np.ndarray, noise: np.ndarray, max_iter: int, tol: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Grow a codebook by splitting, with Lloyd iterations at each size.

    `noise`, of shape (n_codewords, n_features), gives the direction of each split.
    Returns the codebook, each frame's label, and the mean distortion at each iteration
    of the last size.
    """
    n_codewords = len(noise)
    codebook = np.zeros(noise.shape, np.float32)
    labels = np.zeros(len(frames), np.int32)
    size, curve = 1, [_move_codewords(frames, labels, codebook[:1], noise)]
    while size < n_codewords:
        size = min(2 * size, n_codewords)
        curve.clear()
        for i in range(max_iter):
            curve.append(_move_codewords(frames, labels, codebook[:size], noise))
            labels = nearest(frames, codebook[:size], 1)[0][0]
            if i and curve[i] >= curve[i - 1] * (1 - tol):
                break
    return codebook, labels, np.array(curve) / len(frames)


@kernel
def _move_codewords(
    frames: np.ndarray, labels: np.ndarray, codebook: np.ndarray, noise: np.ndarray
) -> float:
    """Move codewords to their cells' means, and split the worst cells for the rest.

    A new codeword and one that has lost its frames are the same case. Returns the
    distortion before the splits.
    """
    counts, sums, squares = hard_moments(frames, labels, len(codebook))
    errors = np.zeros(len(codebook))
    spreads = np.zeros(codebook.shape)
    for cell in range(len(codebook)):
        for d in range(codebook.shape[1] if counts[cell] else 0):
            mean = sums[cell, d] / counts[cell]
            variance = max(squares[cell, d] / counts[cell] - mean * mean, 0.0)
            codebook[cell, d], spreads[cell, d] = mean, np.sqrt(variance)
            errors[cell] += counts[cell] * variance
    total = errors.sum()
    for cell in range(len(codebook)):
        if counts[cell] == 0:
            worst = errors.argmax()
            errors[worst] = 0
            for d in range(codebook.shape[1]):
                step = 0.1 * spreads[worst, d] * noise[cell, d]
                codebook[cell, d] = codebook[worst, d] + step
                codebook[worst, d] -= step
    return total


def lbg_by_state(
    frames: np.ndarray, states: np.ndarray, noise: np.ndarray
) -> np.ndarray:
    """Cluster each state's frames apart; label them ``state * len(noise) + cell``.

    Frames of state -1 get the label -1.
    """
    if len(noise) == 1:
        return states
    order = np.argsort(states, kind="stable")
    bounds = np.searchsorted(states[order], np.arange(states.max() + 2))
    labels = np.empty_like(states)
    labels[order] = _lbg_by_run(frames[order], bounds, noise)
    return labels


@kernel
def _lbg_by_run(
    frames: np.ndarray, bounds: np.ndarray, noise: np.ndarray
) -> np.ndarray:
    labels = np.full(len(frames), -1, np.int32)
    for run in range(len(bounds) - 1):
        cells = lbg(frames[bounds[run] : bounds[run + 1]], noise, 10, 0.01)[1]
        for i in range(len(cells)):
            labels[bounds[run] + i] = run * len(noise) + cells[i]
    return labels
