"""The partials of short frames, their pitch, and how they move."""

import math
from typing import Any

import numpy as np

from ._framing import Framing, count_frames, cut_frames, unload
from ._jit import inlined, kernel
from ._lanes import LANES, aligned, load, store, zeros
from ._spectra import Fourier, transform

_REACH = 10  # bins each way that make the envelope: more than between harmonics


@kernel
def harmonics(
    samples: np.ndarray,
    full_scale: float,
    framing: Framing,
    fourier: Fourier,
    lowest_bin: int,
    shortest_period: int,
    taper: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each frame's power spectrum, partials, and (periodicity, period).

    Amplitudes are flattened by their envelope, down to 30 dB below its peak. The
    partials are the ripples that remain. The period is the lag at which the flat
    spectrum's autocorrelation, over `taper`, is highest.
    """
    n_frames, size = count_frames(samples, framing), len(fourier.roots)
    n_bins = size // 2 + 1
    powers = np.empty((n_frames, n_bins), np.float32)
    partials, pitch = np.empty_like(powers), np.empty((n_frames, 2), np.float32)
    tile, peaks = aligned(size, LANES, np.float32), aligned(2, LANES, np.float32)
    bins, smooth = (
        aligned(n_bins, LANES, np.float32),
        aligned(n_bins, LANES, np.float32),
    )
    for first in range(0, n_frames, LANES):
        cut_frames(samples, first, framing, tile)
        for n in range(len(framing.window)):
            store(tile, n, load(tile, n) / full_scale)
        transform(tile, fourier, True, bins)
        for k in range(n_bins):
            store(bins, k, load(bins, k) * (k >= lowest_bin) + 1e-12)
        unload(bins, first, powers)
        for k in range(n_bins):
            store(bins, k, math.sqrt(load(bins, k)))
        floor = 0.03 * _envelope(bins, tile, smooth)
        for k in range(n_bins):
            store(bins, k, load(bins, k) / (load(smooth, k) + floor))
        _envelope(bins, tile, smooth)
        for k in range(n_bins):
            flat = load(bins, k)
            store(smooth, k, flat - load(smooth, k))
            store(tile, k, flat * flat)
            store(tile, -k & (size - 1), flat * flat)
        unload(smooth, first, partials)
        transform(tile, fourier, False, bins)  # an even spectrum inverts as it goes
        _highest_peak(bins, shortest_period, taper, peaks)
        unload(peaks, first, pitch)
    return powers, partials, pitch


@kernel
def _envelope(bins: np.ndarray, scratch: np.ndarray, out: np.ndarray) -> Any:
    """Set `out` to the moving average of the mirrored `bins`, and return its peak."""
    n_bins, peak = len(bins), zeros(bins)
    for k in range(-_REACH, n_bins + _REACH):
        store(scratch, k + _REACH, load(bins, min(max(k, -1 - k), 2 * n_bins - 1 - k)))
    for k in range(n_bins):
        total = zeros(bins)
        for j in range(2 * _REACH + 1):
            total += load(scratch, k + j)
        total *= 1 / (2 * _REACH + 1)
        store(out, k, total)
        peak = max(peak, total)
    return peak


@inlined
def _highest_peak(
    lags: np.ndarray, shortest: int, taper: np.ndarray, out: np.ndarray
) -> None:
    """Set `out` to the peak's height and, from a parabola, its lag."""
    energy = load(lags, 0)
    for lag in range(shortest - 1, len(taper)):
        store(lags, lag, load(lags, lag) / (energy * taper[lag]))
    before = after = best = zeros(lags)
    peak = best - np.inf
    for lag in range(shortest, len(taper) - 1):
        is_higher = peak < load(lags, lag)
        before = np.where(is_higher, load(lags, lag - 1), before)
        after = np.where(is_higher, load(lags, lag + 1), after)
        best, peak = np.where(is_higher, lag, best), max(peak, load(lags, lag))
    curvature = min(before - 2 * peak + after, -1e-6)
    store(out, 0, peak)
    store(out, 1, best + min(max((before - after) / (2 * curvature), -0.5), 0.5))


@kernel
def slides(partials: np.ndarray, low: int, high: int) -> np.ndarray:
    """Return how far the partials in the bins ``low:high`` rise after each frame.

    That is the cosine between their change and what it would be if every frequency
    were scaled alike.
    """
    out, last = np.empty(len(partials) - 1), partials.shape[1] - 1
    sums = np.empty(last + 3, np.float32)
    for t in range(len(out)):
        for k in range(last + 1):
            sums[k + 1] = partials[t + 1, k] + partials[t, k]
        sums[last + 2] = 2 * sums[last + 1] - sums[last]
        sums[0] = product = changes = slopes = np.float32(0)
        for k in range(np.uint64(low), np.uint64(high)):
            change = partials[t + 1, k] - partials[t, k]
            slope = (sums[k + np.uint64(2)] - sums[k]) * np.float32(k) / np.float32(2)
            product += change * slope
            changes, slopes = changes + change * change, slopes + slope * slope
        out[t] = product / ((np.sqrt(changes) + 1e-9) * (np.sqrt(slopes) + 1e-9))
    return out
