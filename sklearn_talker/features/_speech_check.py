"""Telling speech from other sounds."""

from typing import Any

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from .._core import Utterance, check_recordings
from .._kernels import block_variances
from ..io import check_waveform

_WINDOW, _STEP, _PADDED = 0.04, 0.01, 0.064  # seconds
_LOWEST_PITCH, _HIGHEST_PITCH = 60, 500
_BAND_EDGES = np.array([60, 375, 750, 1250, 2000, 3000])


def is_speech(X: Any, *, sample_rate: float | None = None) -> np.ndarray:
    """Tell which recordings hold speech."""
    items = enumerate(check_recordings(X, None, reset=False))
    return np.array([_is_speech(check_waveform(*item, sample_rate)) for item in items])


def _is_speech(speech: Utterance) -> bool:
    """Tell whether the loudest stretch is voiced, rich in harmonics and changing.

    Noise is not voiced, a tone or sweep has too few harmonics, and hum or a buzzer
    does not change. Whispers are refused along with them.
    """
    spectra = _loud_spectra(speech, seconds=1.5, n_frames=150)
    n_bins = int(_bin(4000)) + 1  # whatever the rate
    spectra = np.pad(spectra, ((0, 0), (0, n_bins)))[:, :n_bins]
    spectra[:, : _bin(_LOWEST_PITCH)] = 0
    is_voiced = _periodicity(spectra) > 0.42
    if is_voiced.sum() < 3 or np.median(_tonality(spectra)) > 0.9:
        return False
    bands = np.add.reduceat(spectra, _bin(_BAND_EDGES), axis=1)
    shapes = np.log(bands + 1e-3 * bands.sum(axis=1, keepdims=True))
    shapes -= shapes.mean(axis=1, keepdims=True)
    # Noise changes from frame to frame too, but its changes do not last.
    swings = shapes - shapes.mean(axis=0)
    lasting = np.mean(swings[2:] * swings[:-2])
    # A buzzer's harmonics stand still, however its loudness changes.
    voiced = np.sqrt(spectra[is_voiced] / spectra[is_voiced].sum(axis=1, keepdims=True))
    typical = np.median(voiced, axis=0)
    steadiness = np.median(voiced @ typical) / np.linalg.norm(typical)
    return bool(lasting > 0.2**2 and steadiness < 0.98)


def _bin(hz: float | np.ndarray) -> np.ndarray:
    return np.rint(np.multiply(hz, _PADDED)).astype(int)


def _loud_spectra(speech: Utterance, *, seconds: float, n_frames: int) -> np.ndarray:
    """Return power spectra of up to `n_frames` loud frames of the loudest `seconds`."""
    samples, rate = speech.data, speech.sample_rate or 0
    length, step = round(_WINDOW * rate), round(_STEP * rate)
    if len(samples) < 2 * length:
        samples = np.pad(samples, (0, length + step), "edge")
    frames = sliding_window_view(samples, length)[::step]
    levels = np.convolve(block_variances(samples, step), np.ones(4), "valid")
    levels, span = levels[: len(frames)], round(seconds / _STEP)
    # Amplitudes, not energies, so that a bang does not outweigh a sentence.
    totals = np.cumsum(np.sqrt(np.append(0, levels)))
    first = (totals[span:] - totals[:-span]).argmax() if len(levels) > span else 0
    levels = levels[first : first + span]
    loud = first + np.flatnonzero(levels >= 1e-3 * levels.max())
    frames = frames[loud[:: 1 + (len(loud) - 1) // n_frames]]
    frames = (frames - frames.mean(axis=1, keepdims=True)) * np.hanning(length)
    return np.abs(scipy.fft.rfft(frames, round(_PADDED * rate))) ** 2 + 1e-30


def _tonality(spectra: np.ndarray) -> np.ndarray:
    """Return the share of each pre-emphasised frame's power in two tones' worth."""
    emphasized = np.sort(spectra * np.arange(spectra.shape[1]) ** 2, axis=1)
    return emphasized[:, -10:].sum(axis=1) / emphasized.sum(axis=1)


def _periodicity(spectra: np.ndarray) -> np.ndarray:
    """Return each frame's highest normalised autocorrelation at a pitch period.

    The two strongest peaks are first cut down to the third, so that one or two tones
    sink into the floor while a voice keeps its other harmonics.
    """
    inner = spectra[:, 1:-1]
    peaks = inner * ((inner > spectra[:, :-2]) & (inner >= spectra[:, 2:]))
    third = np.partition(peaks, -3, axis=1)[:, [-3]]
    flattened = np.minimum(spectra, third) + 1e-4 * spectra.max(axis=1, keepdims=True)
    lags = scipy.fft.irfft(flattened)  # one every 1 / 8000 s
    window = np.hanning(round(_WINDOW * 8000))
    taper = np.correlate(window, window, "full")[len(window) - 1 :] / (window @ window)
    periods = slice(8000 // _HIGHEST_PITCH, 8000 // _LOWEST_PITCH + 1)
    return (lags[:, periods] / lags[:, :1] / taper[periods]).max(axis=1)
