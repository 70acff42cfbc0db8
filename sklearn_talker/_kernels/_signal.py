"""Short-time analysis of packed waveforms, and regression over packed frames."""

import numpy as np

from ._jit import fast_log, inlined, kernel
from ._tiles import TILE, load_tile, new_tile

_SILENCE = np.float32(1e-20)  # the floor on a filter's energy


@kernel
def cut_frames(
    samples: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    window: np.ndarray,
    preemphasis: np.floating,
    out: np.ndarray,
) -> None:
    """Write each ``samples[start:stop]``, ready for analysis, to a row of `out`.

    A frame loses its mean, so a DC offset has no effect, and is then pre-emphasised
    and windowed. Columns past the window are left alone.
    """
    for t in range(len(starts)):
        frame, row = samples[starts[t] : stops[t]], out[t]
        total = 0.0
        for n in range(len(frame)):
            total += frame[n]
        mean = out.dtype.type(total / len(frame))
        row[0] = (frame[0] - mean) * (1 - preemphasis) * window[0]
        for n in range(len(frame) - 1):
            emphasized = (frame[n + 1] - mean) - preemphasis * (frame[n] - mean)
            row[n + 1] = emphasized * window[n + 1]
        for n in range(len(frame), len(window)):
            row[n] = 0


@kernel
def filter_bank_cepstra(
    spectra: np.ndarray,
    noise: np.ndarray,
    bank: np.ndarray,
    bands: np.ndarray,
    basis: np.ndarray,
) -> np.ndarray:
    """Return ``log((abs(spectra) ** 2 + noise[:, None]) @ bank.T) @ basis.T``.

    Filter ``f`` is zero outside the bins ``bands[f, 0]:bands[f, 1]``.
    """
    out = np.empty((len(spectra), len(basis)), np.float32)
    powers = np.empty((TILE, spectra.shape[1]), np.float32)
    tile, energies, total = new_tile(powers.shape[1]), new_tile(len(bank)), new_tile(1)
    for start in range(0, len(spectra), TILE):
        rows = spectra[start : start + TILE]
        for t in range(len(rows)):
            floor = np.float32(noise[start + t])
            for k in range(rows.shape[1]):
                powers[t, k] = rows[t, k].real ** 2 + rows[t, k].imag ** 2 + floor
        load_tile(powers[: len(rows)], 0, tile)
        for f in range(len(bank)):
            _combine(tile, bank, f, bands[f, 0], bands[f, 1], total)
            for t in range(TILE):
                energies[f, t] = fast_log(total[0, t] + _SILENCE)
        for c in range(len(basis)):
            _combine(energies, basis, c, 0, len(bank), total)
            for t in range(len(rows)):
                out[np.uint64(start + t), c] = total[0, t]
    return out


@inlined
def _combine(
    tile: np.ndarray,
    weights: np.ndarray,
    row: int,
    low: int,
    high: int,
    out: np.ndarray,
) -> None:
    """Set ``out[0]`` to ``weights[row, low:high] @ tile[low:high]``."""
    for t in range(TILE):
        out[0, t] = 0
    for k in range(np.uint64(low), np.uint64(high)):
        weight = weights[row, k]
        for t in range(TILE):
            out[0, t] += weight * tile[k, t]


@kernel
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
