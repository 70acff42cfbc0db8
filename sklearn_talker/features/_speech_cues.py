"""Measurements that tell a voice from noise, machines and music."""

from typing import NamedTuple

import numpy as np
import scipy.fft
from scipy.ndimage import uniform_filter1d

from .._kernels import cut_frames

#: The sample rate at which cues are measured.
RATE = 8000

_WINDOW = np.hanning(320).astype(np.float32)  # 40 ms resolve a low voice's harmonics
_STEP, _N_FFT, _MIN_FRAMES = 160, 512, 6
_HZ = scipy.fft.rfftfreq(_N_FFT, 1 / RATE)
_BAND_STARTS = np.searchsorted(_HZ, [90, 375, 750, 1250, 2000, 3000])
_ENVELOPE_BINS = 21  # 330 Hz, wider than the gap between a voice's harmonics
_LOW, _HIGH = slice(48), slice(48, 160)  # harmonics below 750 Hz, and up to 2500 Hz
_PERIODS = np.arange(RATE // 470, RATE // 60 + 1)
_TAPER = np.correlate(_WINDOW, _WINDOW, "full")[len(_WINDOW) - 1 :] / (
    _WINDOW @ _WINDOW
)

# Changes in log pitch from one frame to the next.
_STILL, _GLIDE, _JUMP = 0.003, 0.006, 0.1


class Cues(NamedTuple):
    """What is measured. Logarithms have floors, so that no one cue runs away."""

    periodicity: float  # the autocorrelation at the pitch period
    voicing: float  # log of the number of loud, voiced frames
    period: float  # log of the pitch period
    shrill: float  # share of frames with a pitch above 350 Hz
    still: float  # root of the share whose pitch holds, as a note's does
    glide: float  # log of the share whose pitch glides, as a voice's does
    sweep: float  # log of the share whose pitch keeps gliding the same way
    jump: float  # share whose pitch leaps, as between the notes of a chord
    held: float  # likeness of the partials to those 40 ms later
    together: float  # log of how far low and high partials slide as one
    sparse: float  # how few the partials are
    change: float  # log of the change in spectral shape from frame to frame
    swing: float  # log of the spread in level, which syllables cause
    length: float  # log of the number of frames


def measure_cues(samples: np.ndarray) -> Cues:
    """Measure a few seconds of float32 samples at `RATE`."""
    power = _spectra(samples)
    # Thumps and hum lie mostly below 200 Hz. And the reference is a level that 0.3 s
    # reach, above which all frames count alike, so a bang cannot outweigh a word.
    levels = power[:, _HZ > 200].sum(axis=1)
    levels /= np.sort(levels)[-min(15, len(levels) // 5 + 1)]
    weights = np.sqrt(np.minimum(levels, 1))

    def mean(values: np.ndarray) -> float:
        """Average over frames, or over spans of frames, by their loudness."""
        span = len(weights) - len(values)
        both = np.minimum(weights[span:], weights[: len(values)])
        return float(values @ both / both.sum())

    flat = _flatten(np.sqrt(power))
    periodicity, periods = _track_pitch(flat)
    voiced = np.clip(5 * periodicity - 1, 0, 1)  # noise reaches about 0.2
    stays_voiced = np.minimum(voiced[1:], voiced[:-1])
    steps = np.diff(np.log(periods))
    steps -= np.log(2) * np.rint(steps / np.log(2))  # an octave is a tracking error
    sizes = np.abs(steps)
    glides = stays_voiced * ((sizes > _GLIDE) & (sizes < _JUMP))
    sweeps = np.minimum(glides[1:], glides[:-1]) * (steps[1:] * steps[:-1] > 0)

    partials = _unit((flat - uniform_filter1d(flat, _ENVELOPE_BINS))[:, : _HIGH.stop])
    bands = np.add.reduceat(power, _BAND_STARTS, axis=1)
    shapes = np.log(bands + 1e-3 * bands.sum(axis=1, keepdims=True))
    return Cues(
        periodicity=mean(periodicity),
        voicing=np.log(stays_voiced @ weights[1:] + 0.02),
        period=mean((voiced + 1e-3) * np.log(periods)) / mean(voiced + 1e-3),
        shrill=mean(voiced * (periods < RATE / 350)),
        still=np.sqrt(mean(stays_voiced * (sizes < _STILL))),
        glide=np.log(mean(glides) + 0.02),
        sweep=np.log(mean(sweeps) + 0.01),
        jump=mean(stays_voiced * (sizes > _JUMP)),
        held=mean(_dot(partials[2:], partials[:-2])),
        together=np.log(max(mean(_slide_together(partials)), 0) + 0.005),
        sparse=mean(np.sqrt(_dot(partials**2, partials**2))),
        change=np.log(mean(np.diff(shapes, axis=0).var(axis=1)) + 0.02),
        swing=np.log(np.log(levels + 1e-3).std() + 0.1),
        length=np.log(len(levels)),
    )


def measure_pitch(samples: np.ndarray) -> np.ndarray:
    """Return the pitch in Hz of the voiced frames of float32 samples at `RATE`."""
    periodicity, periods = _track_pitch(_flatten(np.sqrt(_spectra(samples))))
    return RATE / periods[periodicity > 0.4]


def _spectra(samples: np.ndarray) -> np.ndarray:
    """Return positive power spectra whatever the gain, with nothing below 60 Hz."""
    starts = _STEP * np.arange(max(len(samples) // _STEP - 1, _MIN_FRAMES))
    stops = starts + len(_WINDOW)
    samples = np.pad(samples, (0, max(stops[-1] - len(samples), 0)), "edge")
    frames = np.zeros((len(starts), _N_FFT), np.float32)
    cut_frames(samples, starts, stops, _WINDOW, np.float32(0), frames)
    frames /= np.ptp(samples) or 1
    return np.abs(scipy.fft.rfft(frames)) ** 2 * (_HZ > 60) + 1e-12


def _flatten(amplitudes: np.ndarray) -> np.ndarray:
    """Divide out each frame's envelope, down to 30 dB below its peak."""
    envelope = uniform_filter1d(amplitudes, _ENVELOPE_BINS)
    return amplitudes / (envelope + 0.03 * envelope.max(axis=1, keepdims=True))


def _track_pitch(amplitudes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each frame's highest autocorrelation, and its lag in samples."""
    lags = scipy.fft.irfft(amplitudes**2)[:, : _PERIODS[-1] + 2]
    # Undoing only half the window's taper favours a period over its multiples.
    lags = lags / lags[:, :1] / np.sqrt(_TAPER[: lags.shape[1]])
    best = _PERIODS[lags[:, _PERIODS].argmax(axis=1)]
    before, peak, after = lags[np.arange(len(lags)), best + np.c_[[-1, 0, 1]]]
    curvature = np.minimum(before - 2 * peak + after, -1e-6)
    return peak, best + np.clip((before - after) / (2 * curvature), -0.5, 0.5)


def _slide_together(partials: np.ndarray) -> np.ndarray:
    """Multiply how far the low partials rise between frames by how far the high do."""
    changes = np.diff(partials, axis=0)
    # What the change would be if every frequency were scaled alike.
    scaled = np.gradient(partials[1:] + partials[:-1], axis=1)
    scaled *= np.arange(scaled.shape[1], dtype=np.float32)
    low, high = (_dot(_unit(changes[:, b]), _unit(scaled[:, b])) for b in (_LOW, _HIGH))
    return low * high


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", a, b)


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.sqrt(_dot(rows, rows))[:, None] + 1e-9)
