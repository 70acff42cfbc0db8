"""A stack of dilated convolutions over time, with a frame's channels in the lanes."""

import numpy as np

from ._jit import kernel
from ._lanes import accessors, aligned, store

CHANNELS = 32

_load, _zeros = accessors(CHANNELS)


@kernel
def dilated_layers(
    frames: np.ndarray, taps: np.ndarray, biases: np.ndarray, reaches: np.ndarray
) -> np.ndarray:
    """Add each layer's ``relu([before, frame, after, mean] @ taps + bias)`` to frames.

    Those before and after lie the layer's reach away, or else at the ends.
    """
    last = len(frames) - 1
    old = aligned(len(frames), CHANNELS, np.float32)
    new = aligned(len(frames), CHANNELS, np.float32)
    for t in range(len(frames)):
        store(old, t, _load(frames, t))
    for layer, reach in enumerate(reaches):
        weights, total = taps[layer], _zeros(old)
        for t in range(len(old)):
            total += _load(old, t)
        store(new, 0, total / len(old))
        shared = _load(biases, layer)
        for k in range(CHANNELS):
            shared += new[0, k] * _load(weights, 3 * CHANNELS + k)
        # Four frames share each load of the weights.
        for t in range(0, len(old), 4):
            a = b = c = d = shared
            for tap in range(3):
                first = t + (tap - 1) * reach
                p, q = _within(first, last), _within(first + 1, last)
                r, s = _within(first + 2, last), _within(first + 3, last)
                for k in range(CHANNELS):
                    row = _load(weights, tap * CHANNELS + k)
                    a, b = a + old[p, k] * row, b + old[q, k] * row
                    c, d = c + old[r, k] * row, d + old[s, k] * row
            for i, sums in enumerate((a, b, c, d)):
                if t + i <= last:
                    store(new, t + i, _load(old, t + i) + max(sums, _zeros(old)))
        old, new = new, old
    return old


@kernel
def _within(row: int, last: int) -> np.uint64:
    return np.uint64(min(max(row, 0), last))
