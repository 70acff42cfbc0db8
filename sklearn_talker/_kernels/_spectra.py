"""Short-time spectra, by a Fourier transform of `LANES` frames side by side."""

from typing import Any, NamedTuple

import numpy as np

from ._framing import Framing, count_frames, cut_frames, noise_energy, unload
from ._jit import fast_log, inlined, kernel
from ._lanes import LANES, aligned, load, store, zeros

_SILENCE = np.float32(1e-20)  # the floor on a filter's energy


class Fourier(NamedTuple):
    """The tables for transforming `size` real samples, a power of two."""

    roots: np.ndarray  # (size,) of unity, clockwise
    places: np.ndarray  # (size / 2,) where the butterflies leave each bin

    @classmethod
    def of(cls, size: int) -> "Fourier":
        """Build the tables."""
        places = np.zeros(1, np.int64)
        while 2 * len(places) < size:
            places = np.concatenate([2 * places, 2 * places + 1])
        roots = np.exp(-2j * np.pi * np.arange(size) / size)
        return cls(roots.astype(np.complex64), places)


@inlined
def _pair(tile: np.ndarray, k: int) -> tuple[Any, Any]:
    """Read two rows as the real and imaginary parts of point `k`."""
    return load(tile, 2 * k), load(tile, 2 * k + 1)


@inlined
def _put(tile: np.ndarray, k: int, real: Any, imaginary: Any) -> None:
    store(tile, 2 * k, real)
    store(tile, 2 * k + 1, imaginary)


@inlined
def _turn(real: Any, imaginary: Any, root: complex) -> tuple[Any, Any]:
    return (
        real * root.real - imaginary * root.imag,
        real * root.imag + imaginary * root.real,
    )


@kernel
def _butterflies(tile: np.ndarray, roots: np.ndarray) -> None:
    """Transform complex points in place, by radix 4, into bit-reversed order."""
    size = n_points = len(tile) // 2
    while size >= 4:
        gap, stride = size // 4, len(roots) // size
        for j in range(gap):
            turn = np.uint64(j * stride)
            once, twice, thrice = roots[turn], roots[turn + turn], roots[3 * j * stride]
            for k in range(j, n_points, size):
                (ar, ai), (br, bi) = _pair(tile, k), _pair(tile, k + gap)
                (cr, ci), (dr, di) = _pair(tile, k + 2 * gap), _pair(tile, k + 3 * gap)
                ar, ai, cr, ci = ar + cr, ai + ci, ar - cr, ai - ci
                br, bi, dr, di = br + dr, bi + di, br - dr, bi - di
                _put(tile, k, ar + br, ai + bi)
                _put(tile, k + gap, *_turn(ar - br, ai - bi, twice))
                _put(tile, k + 2 * gap, *_turn(cr + di, ci - dr, once))
                _put(tile, k + 3 * gap, *_turn(cr - di, ci + dr, thrice))
        size = gap
    for k in range(0, n_points if size == 2 else 0, 2):
        (ar, ai), (br, bi) = _pair(tile, k), _pair(tile, k + 1)
        _put(tile, k, ar + br, ai + bi)
        _put(tile, k + 1, ar - br, ai - bi)


@kernel
def transform(tile: np.ndarray, fourier: Fourier, power: bool, out: np.ndarray) -> None:
    """Set `out` to the power, or else the real part, of each column's ``rfft``.

    The `tile` is used up. Its even and odd samples go through one complex transform.
    """
    _butterflies(tile, fourier.roots)
    half = len(fourier.places)
    for k in range(half // 2 + 1):
        ar, ai = _pair(tile, fourier.places[k])
        br, bi = _pair(tile, fourier.places[-k])
        er, ei = (ar + br) * 0.5, (ai - bi) * 0.5
        dr, di = _turn((ai + bi) * 0.5, (br - ar) * 0.5, fourier.roots[k])
        ar, ai, br, bi = er + dr, ei + di, er - dr, ei - di
        store(out, k, ar * ar + ai * ai if power else ar)
        store(out, half - k, br * br + bi * bi if power else br)


@kernel
def filter_bank_cepstra(
    samples: np.ndarray,
    framing: Framing,
    fourier: Fourier,
    bank: np.ndarray,
    bands: np.ndarray,
    basis: np.ndarray | None,
) -> np.ndarray:
    """Return ``log((powers + noise) @ bank.T) @ basis.T`` for the frames' spectra.

    Filter ``f`` is zero outside the bins ``bands[f, 0]:bands[f, 1]``.
    """
    n_features = len(bank) if basis is None else len(basis)
    out = np.empty((count_frames(samples, framing), n_features), np.float32)
    tile = aligned(len(fourier.roots), LANES, np.float32)
    powers = aligned(bank.shape[1], LANES, np.float32)
    energies = aligned(len(bank), LANES, np.float32)
    cepstra = energies if basis is None else aligned(n_features, LANES, np.float32)
    noise, flat = noise_energy(samples, framing), energies.reshape(-1)
    for first in range(0, len(out), LANES):
        cut_frames(samples, first, framing, tile)
        transform(tile, fourier, True, powers)
        for f in range(len(bank)):
            total = zeros(tile)
            for k in range(bands[f, 0], bands[f, 1]):
                total += bank[f, np.uint64(k)] * (load(powers, k) + noise)
            store(energies, f, total)
        for i in range(len(flat)):
            flat[i] = fast_log(flat[i] + _SILENCE)
        if basis is not None:
            for c in range(n_features):
                total = zeros(tile)
                for f in range(len(bank)):
                    total += basis[c, f] * load(energies, f)
                store(cepstra, c, total)
        unload(cepstra, first, out)
    return out
