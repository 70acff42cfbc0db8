"""Resampling by a simple ratio, with a filter that is given."""

from typing import NamedTuple

import numpy as np

from ._jit import kernel
from ._lanes import LANES, accessors, store

#: The most outputs in a period.
PHASES = 32

_WIDTH = 2 * LANES
_load, _zeros = accessors(_WIDTH)


class Polyphase(NamedTuple):
    """A filter whose weights repeat after `n_in` inputs and `n_out` outputs."""

    head: np.ndarray  # (n_first, PHASES): the first inputs' share in the first outputs
    weights: np.ndarray  # (n_taps, PHASES): the same in any later period
    delay: int  # taps ahead of a period's first input
    n_in: int
    n_out: int


@kernel
def polyphase(samples: np.ndarray, taps: Polyphase, length: int) -> np.ndarray:
    """Return `length` outputs, taking the samples to have zeros on each side."""
    head, weights, delay, n_in, n_out = taps
    n_periods = 4 * (length // (4 * n_out) + 1)
    padded = np.zeros(n_periods * n_in + len(weights), np.float32)
    inside = padded[delay:]
    for n in range(min(len(samples), len(inside))):
        inside[n] = samples[n]
    out = np.empty(n_periods * n_out + PHASES, np.float32)
    later, first = weights.reshape(-1), head.reshape(-1)
    for phase in range(0, PHASES, _WIDTH):
        for period in range(0, n_periods, 4):  # four share each load of the weights
            a = b = c = d = _zeros(out)
            for k in range(len(weights)):
                row, n = _load(later, k * PHASES + phase), period * n_in + k
                a += row * padded[np.uint64(n)]
                b += row * padded[np.uint64(n + n_in)]
                c += row * padded[np.uint64(n + 2 * n_in)]
                d += row * padded[np.uint64(n + 3 * n_in)]
            for i, total in enumerate((a, b, c, d)):
                store(out, (period + i) * n_out + phase, total)
    for phase in range(0, PHASES, _WIDTH):
        total = _zeros(out)
        for k in range(min(len(head), len(samples))):
            total += _load(first, k * PHASES + phase) * samples[k]
        store(out, phase, total)
    return out[:length]
