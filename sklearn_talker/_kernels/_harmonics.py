"""The partials of short frames, their pitch, and how they move."""

import math
from typing import Any

import numpy as np

from ._framing import Framing, count_frames, cut_frames, unload
from ._jit import inlined, kernel
from ._lanes import LANES, aligned, load, store, zeros
from ._signal import average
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
def compare_partials(
    partials: np.ndarray, low: int, high: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Measure each frame's partials below bin `high`, scaled to unit length.

    Returns the length of their squares, their cosine with those two frames later, and
    how far those below bin `low` slide by the next frame times how far the rest do.
    """
    n = len(partials)
    sparse, held, together = np.empty(n), np.empty(n - 2), np.empty(n - 1)
    units = np.empty((n, high), np.float32)
    squares, changes = np.empty(high, np.float32), np.empty(high, np.float32)
    sums, scaled = np.empty(high + 2, np.float32), np.empty(high, np.float32)
    for t in range(n):
        row = partials[t, :high]
        scale = np.float32(1 / _length(row))
        for k in range(high):
            units[t, k] = row[k] * scale
            squares[k] = units[t, k] * units[t, k]
        sparse[t] = _length(squares)
    for t in range(n - 2):
        held[t] = _dot(units[t], units[t + 2])
    for t in range(n - 1):
        for k in range(high):
            changes[k] = units[t + 1, k] - units[t, k]
            sums[k + 1] = units[t + 1, k] + units[t, k]
        sums[0], sums[high + 1] = 0, 2 * sums[high] - sums[high - 1]
        for k in range(high):  # what the change would be if every frequency were scaled
            scaled[k] = (sums[k + 2] - sums[k]) * np.float32(k / 2)
        lower = _cosine(changes[:low], scaled[:low])
        together[t] = lower * _cosine(changes[low:], scaled[low:])
    return sparse, held, together


@kernel
def band_changes(powers: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Return the variance over bands of the step in log energy after each frame.

    A band runs to the next of `starts`, and has a floor 30 dB below them all.
    """
    out, n_bands = np.empty(len(powers)), len(starts)
    bands, before = np.empty(n_bands), np.zeros(n_bands)
    for t in range(len(powers)):
        floor = total = squares = 0.0
        for b in range(n_bands):
            stop = starts[b + 1] if b + 1 < n_bands else powers.shape[1]
            bands[b] = average(powers[t, starts[b] : stop]) * (stop - starts[b])
            floor += 1e-3 * bands[b]
        for b in range(n_bands):
            level = math.log(bands[b] + floor)
            step, before[b] = level - before[b], level
            total, squares = total + step, squares + step * step
        out[t] = squares / n_bands - (total / n_bands) ** 2
    return out[1:]


@kernel
def _dot(a: np.ndarray, b: np.ndarray) -> np.float32:
    total = np.float32(0)
    for k in range(len(a)):
        total += a[k] * b[k]
    return total


@kernel
def _length(a: np.ndarray) -> float:
    return math.sqrt(_dot(a, a)) + 1e-9


@kernel
def _cosine(a: np.ndarray, b: np.ndarray) -> float:
    return _dot(a, b) / (_length(a) * _length(b))
