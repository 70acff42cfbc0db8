"""Copies of speech as if from another room and microphone, or another talker."""

import numpy as np
import scipy.fft
import soxr

_RIPPLES = np.arange(1, 9)
_GRID = np.linspace(0, 1, 100)
_RIPPLE_SHAPES = np.cos(np.pi * np.outer(_GRID, _RIPPLES)) / np.sqrt(_RIPPLES)


def degrade(samples: np.ndarray, rate: float, rng: np.random.Generator) -> np.ndarray:
    """Apply a random filter and room, and add coloured noise 10 to 35 dB down."""
    room = _room_response(rate, rng)
    n = scipy.fft.next_fast_len(len(samples) + len(room), real=True)
    hz = scipy.fft.rfftfreq(n, 1 / rate).astype(np.float32)
    spectrum = scipy.fft.rfft(samples - samples.mean(), n) * scipy.fft.rfft(room, n)
    spectrum *= _smooth_gains(hz, 3, rng)
    noise = rng.standard_normal(2 * len(hz), np.float32).view(np.complex64)
    noise *= _smooth_gains(hz, 5, rng) * (1 + hz / 100) ** -rng.uniform()
    speech, hiss = (
        scipy.fft.irfft(part, n)[: len(samples)] for part in (spectrum, noise)
    )
    gain = speech.std(dtype=float) / (hiss.std(dtype=float) + 1e-30)
    return speech + np.float32(gain * 10 ** (-rng.uniform(10, 35) / 20)) * hiss


def change_speed(samples: np.ndarray, factor: float) -> np.ndarray:
    """Scale pitch and formants together, which makes a new voice."""
    changed = soxr.resample(samples - samples.mean(), factor, 1, "LQ")
    return changed if len(changed) else samples


def _room_response(rate: float, rng: np.random.Generator) -> np.ndarray:
    """Return a direct sound, and a tail 0 to 15 dB down that dies in 0.1 to 0.5 s."""
    seconds = np.arange(round(rate / 4), dtype=np.float32) / rate
    tail = rng.standard_normal(len(seconds), np.float32)
    tail *= np.exp(-np.log(1000) / rng.uniform(0.1, 0.5) * seconds, dtype=np.float32)
    tail *= 10 ** (-rng.uniform(0, 15) / 20) / np.linalg.norm(tail)
    tail[0] = 1
    return tail


def _smooth_gains(
    hz: np.ndarray, decibels: float, rng: np.random.Generator
) -> np.ndarray:
    """Return a random frequency response that ripples on a mel-like axis."""
    curve = 10 ** (_RIPPLE_SHAPES @ rng.normal(0, decibels, len(_RIPPLES)) / 20)
    grid_hz = 300 * np.expm1(_GRID * np.log1p(hz[-1] / 300))
    return np.interp(hz, grid_hz, curve).astype(np.float32)
