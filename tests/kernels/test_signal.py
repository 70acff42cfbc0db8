"""Waveform kernels against NumPy, on sizes that fill no whole number of lanes."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import uniform_filter1d

from sklearn_talker._kernels import (
    Fourier,
    Framing,
    apply_gains,
    average,
    band_changes,
    compare_partials,
    filter_bank_cepstra,
    harmonics,
    magnitude,
    steady_ends,
    windowed_blocks,
)
from sklearn_talker._kernels._lanes import LANES, transpose
from sklearn_talker._kernels._spectra import transform


def noise(rng, *shape):
    return rng.standard_normal(shape, np.float32)


def spectra(samples, framing, size):
    window, step, emphasis, _ = framing
    frames = sliding_window_view(samples.astype(float), min(len(window), len(samples)))
    frames = frames[::step] - frames[::step].mean(axis=1, keepdims=True)
    frames -= emphasis * np.hstack([frames[:, :1], frames[:, :-1]])
    return np.abs(np.fft.rfft(frames * window[: frames.shape[1]], size)) ** 2


@pytest.mark.parametrize("shape", [(1, 1), (15, 40), (16, 16), (37, 24), (17, 3)])
def test_transposing_touches_only_its_own_corner(rng, shape):
    source, out = noise(rng, *shape), np.zeros((50, 50), np.float32)
    transpose(source, shape[1], *shape, out)
    assert_array_equal(out, np.pad(source.T, [(0, 50 - n) for n in shape[::-1]]))


@pytest.mark.parametrize("size", [2, 4, 8, 16, 256, 512])
def test_the_fourier_transform_matches_numpy(rng, size):
    tile, out = noise(rng, size, LANES), noise(rng, size // 2 + 1, LANES)
    expected = np.fft.rfft(tile.astype(float), axis=0)
    transform(tile.copy(), Fourier.of(size), False, out)
    assert_allclose(out, expected.real, atol=2e-5)
    transform(tile, Fourier.of(size), True, out)
    assert_allclose(np.sqrt(out), np.abs(expected), atol=2e-5)


@pytest.mark.parametrize("n_samples", [7, 50, 200, 399])
@pytest.mark.parametrize("step", [10, 70])
def test_filter_bank_cepstra_follow_their_formula(rng, n_samples, step):
    samples, basis = 3 + noise(rng, n_samples), noise(rng, 17, 5)
    framing = Framing(np.hamming(50).astype(np.float32), step, 0.9, 0.01)
    bank, bands = rng.random((5, 33), np.float32), np.tile([0, 33], (5, 1))
    emphasized = samples[1:] - 0.9 * samples[:-1]
    blocks = np.split(emphasized, range(50, len(emphasized) - 49, 50))
    floor = 0.01 * max(map(np.var, blocks)) * np.sum(framing.window**2)
    expected = np.log((spectra(samples, framing, 64) + floor) @ bank.T)
    tables = framing, Fourier.of(64), bank, bands
    assert_allclose(filter_bank_cepstra(samples, *tables, None), expected, atol=1e-5)
    cepstra = filter_bank_cepstra(samples, *tables, basis)
    assert_allclose(cepstra, expected @ basis.T, atol=1e-4)


def test_harmonics_follow_their_formula(rng):
    samples = noise(rng, 1000) + np.float32(np.arange(1000) % 23 == 0) * 9
    framing = Framing(np.hanning(100).astype(np.float32), 50)
    taper = np.linspace(1, 0.5, 40, dtype=np.float32)
    found = harmonics(samples, 4.0, framing, Fourier.of(128), 2, 10, taper)

    power = spectra(samples / 4, framing, 128) * (np.arange(65) >= 2) + 1e-12
    envelope = uniform_filter1d(np.sqrt(power), 21)
    flat = np.sqrt(power) / (envelope + 0.03 * envelope.max(axis=1, keepdims=True))
    lags = np.fft.irfft(flat**2)[:, :40]
    lags /= lags[:, :1] * taper
    best = 10 + lags[:, 10:-1].argmax(axis=1)
    before, peak, after = lags[np.arange(len(lags)), best + np.c_[[-1, 0, 1]]]
    shift = np.clip((before - after) / (before - 2 * peak + after) / 2, -0.5, 0.5)
    expected = power, flat - uniform_filter1d(flat, 21), np.c_[peak, best + shift]
    for a, b in zip(found, expected, strict=True):
        assert_allclose(a, b, rtol=1e-5, atol=1e-5)


def test_partials_are_compared_by_cosines(rng):
    def unit(rows):
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    partials = noise(rng, 5, 45)
    units = unit(partials[:, :40])
    changes = np.diff(units, axis=0)
    scaled = np.gradient(units[1:] + units[:-1], axis=1) * np.arange(40)
    low, high = (
        np.vecdot(unit(changes[:, bins]), unit(scaled[:, bins]))
        for bins in (slice(9), slice(9, 40))
    )
    sparse, held, together = compare_partials(partials, 9, 40)
    assert_allclose(sparse, np.linalg.norm(units**2, axis=1), atol=1e-6)
    assert_allclose(held, np.vecdot(units[2:], units[:-2]), atol=1e-6)
    assert_allclose(together, low * high, atol=1e-6)


def test_band_changes_follow_their_formula(rng):
    powers, starts = noise(rng, 5, 45) ** 2, np.array([2, 3, 30])
    bands = np.add.reduceat(powers, starts, axis=1, dtype=float)
    shapes = np.log(bands + 1e-3 * bands.sum(axis=1, keepdims=True))
    assert_allclose(band_changes(powers, starts), np.diff(shapes, axis=0).var(axis=1))


def test_blocks_lose_their_means_and_are_windowed(rng):
    samples, window, chosen = noise(rng, 100), noise(rng, 20), np.array([0, 4])
    blocks = samples.reshape(-1, 20)[chosen]
    expected = (blocks - blocks.mean(axis=1, keepdims=True)) * window
    assert_allclose(windowed_blocks(samples, chosen, window), expected, atol=1e-6)


@pytest.mark.parametrize("value", [0, -9, 9, -np.inf, np.nan, -np.nan])
def test_the_magnitude_misses_nothing(rng, value):
    for place in (0, 70, 98):
        values = noise(rng, 99)
        values[place] = value
        assert_array_equal(magnitude(values), np.abs(values).max())


@pytest.mark.parametrize("n_bins", [1, 2, 7, 500])
def test_gains_are_interpolated_over_the_bins(rng, n_bins):
    spectrum = noise(rng, 2 * n_bins).view(np.complex64)
    knots, gains = np.linspace(0, 3, 20) ** 2, rng.random(20)
    expected = spectrum * np.interp(np.linspace(0, 9, n_bins), knots, gains)
    apply_gains(spectrum, knots, gains)
    assert_allclose(spectrum, expected, rtol=1e-6)


def test_the_average_loses_no_digits(rng):
    samples = 1000 + noise(rng, 999)
    assert_allclose(average(samples), samples.mean(dtype=float), rtol=1e-12)


def test_steady_ends_count_the_repeats():
    assert steady_ends(np.float32([1, 1, 2, 1, 0, 0, 0])) == (2, 3)
    assert steady_ends(np.float32([1, 1])) == (2, 2)
