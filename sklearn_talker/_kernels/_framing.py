"""Cutting a waveform into windowed frames, `LANES` at a time and one to a lane."""

from typing import NamedTuple

import numpy as np

from ._jit import inlined, kernel
from ._lanes import LANES, load, store, transpose, zeros
from ._signal import block_variances


class Framing(NamedTuple):
    """How frames are cut. They are analysed in the precision of the `window`."""

    window: np.ndarray
    step: int
    preemphasis: float = 0.0
    noise_floor: float = 0.0  # the power of added white noise over the loudest frame's


@inlined
def count_frames(samples: np.ndarray, framing: Framing) -> int:
    """Return how many frames fit, or 1 if none does."""
    return 1 + max(len(samples) - len(framing.window), 0) // framing.step


@kernel
def noise_energy(samples: np.ndarray, framing: Framing) -> float:
    """Return the energy that the noise floor adds to each windowed frame."""
    if framing.noise_floor == 0 or len(samples) < 2:
        return 0.0
    emphasized, share = np.empty_like(samples[1:]), np.float32(framing.preemphasis)
    for n in range(len(emphasized)):
        emphasized[n] = samples[n + 1] - share * samples[n]
    peak = gain = 0.0
    for level in block_variances(emphasized, len(framing.window)):
        peak = max(peak, level)
    for weight in framing.window:
        gain += weight * weight
    return peak * framing.noise_floor * gain


@kernel
def cut_frames(
    samples: np.ndarray, first: int, framing: Framing, tile: np.ndarray
) -> None:
    """Fill the columns of `tile` with the frames from number `first` on, and zeros.

    A frame loses its mean, so a DC offset has no effect, and is then pre-emphasised
    and windowed.
    """
    window, step = framing.window, framing.step
    length = min(len(window), len(samples))
    rest = samples[first * step :]
    span = np.empty((LANES - 1) * step + length, tile.dtype)
    for n in range(min(len(span), len(rest))):
        span[n] = rest[n]
    span[len(rest) :] = 0
    transpose(span, step, LANES, length, tile)
    origin, total = load(tile, 0), zeros(tile)
    for n in range(length):
        total += load(tile, n) - origin  # which is exact for a constant
    mean = origin + total / length
    previous = origin - mean
    for n in range(length):
        sample = load(tile, n) - mean
        store(tile, n, (sample - framing.preemphasis * previous) * window[n])
        previous = sample
    for n in range(length, len(tile)):
        store(tile, n, zeros(tile))


@kernel
def unload(tile: np.ndarray, first: int, out: np.ndarray) -> None:
    """Write the columns of `tile` to the rows of `out` from `first` to its end."""
    transpose(tile, LANES, out.shape[1], min(LANES, len(out) - first), out[first:])
