"""Levels of a waveform, and regression over packed frames."""

import numpy as np

from ._jit import brief, kernel


@brief
def magnitude(values: np.ndarray) -> np.float32:
    """Return the largest absolute value of float32 `values`, or NaN if one is."""
    highest = np.int32(0)
    for n in range(len(values)):
        # Without their signs, floats are in the order of their bits, with NaN last.
        bits = np.int32(np.float32(values[n]).view(np.int32) & 0x7FFFFFFF)
        highest = max(highest, bits)
    return np.int32(highest).view(np.float32)


@brief
def windowed_blocks(
    samples: np.ndarray, blocks: np.ndarray, window: np.ndarray
) -> np.ndarray:
    """Return the numbered runs of samples, less their means and times `window`."""
    out = np.empty((len(blocks), len(window)), np.float32)
    for i in range(len(blocks)):
        block = samples[blocks[i] * len(window) :][: len(window)]
        mean = average(block)
        for n in range(len(block)):
            out[i, n] = (block[n] - mean) * window[n]
    return out


@brief
def average(samples: np.ndarray) -> float:
    """Return the mean, summed in double precision."""
    total = 0.0
    for n in range(len(samples)):
        total += samples[n]
    return total / len(samples)


@brief
def block_variances(samples: np.ndarray, length: int) -> np.ndarray:
    """Return the variance of each run of `length` samples; the last takes the rest."""
    variances = np.empty(max(len(samples) // length, 1))
    for i in range(len(variances)):
        stop = (i + 1) * length if i + 1 < len(variances) else len(samples)
        block = samples[i * length : stop]
        total = squares = 0.0
        for n in range(len(block)):
            value = np.float64(block[n]) - block[0]
            total += value
            squares += value * value
        variances[i] = max(squares / len(block) - (total / len(block)) ** 2, 0.0)
    return variances


@brief
def steady_ends(samples: np.ndarray) -> tuple[int, int]:
    """Return for how many samples the first value lasts, and the last."""
    size, start, end = len(samples), 0, 0
    while start < size and samples[start] == samples[0]:
        start += 1
    while end < size and samples[size - 1 - end] == samples[size - 1]:
        end += 1
    return start, end


@kernel
def apply_gains(spectrum: np.ndarray, knots: np.ndarray, gains: np.ndarray) -> None:
    """Scale the bins by `gains`, interpolated between `knots` from 0 to the top."""
    start, spacing = 0, knots[-1] / max(len(spectrum) - 1, 1)
    for i in range(len(knots) - 1):
        stop = len(spectrum) if i == len(knots) - 2 else int(knots[i + 1] / spacing) + 1
        slope = (gains[i + 1] - gains[i]) / (knots[i + 1] - knots[i])
        for k in range(start, min(stop, len(spectrum))):
            gain = np.float32(gains[i] + slope * (k * spacing - knots[i]))
            value = spectrum[np.uint64(k)]
            spectrum[np.uint64(k)] = complex(value.real * gain, value.imag * gain)
        start = stop


@kernel
def slopes(frames: np.ndarray, offsets: np.ndarray, reach: int) -> np.ndarray:
    """Return least-squares slopes over `reach` frames each way, repeating the ends."""
    out = np.zeros(frames.shape, frames.dtype)
    norm = reach * (reach + 1) * (2 * reach + 1) / 3
    for i in range(len(offsets) - 1):
        first, last = offsets[i], offsets[i + 1] - 1
        for t in range(first, last + 1):
            for k in range(1, reach + 1):
                ahead, behind = (
                    np.uint64(min(t + k, last)),
                    np.uint64(max(t - k, first)),
                )
                weight, row = frames.dtype.type(k / norm), np.uint64(t)
                for d in range(frames.shape[1]):
                    out[row, d] += weight * (frames[ahead, d] - frames[behind, d])
    return out
