"""Measurements that tell a voice from noise, machines and music."""

from typing import NamedTuple

import numpy as np
import scipy.fft

from .._kernels import Fourier, Framing, band_changes, compare_partials, harmonics

#: The sample rate at which cues are measured.
RATE = 8000

_WINDOW = np.hanning(320).astype(np.float32)  # 40 ms resolve a low voice's harmonics
_STEP, _N_FFT, _MIN_FRAMES = 160, 512, 6
_FRAMING, _FOURIER = Framing(_WINDOW, _STEP), Fourier.of(_N_FFT)
_HZ = scipy.fft.rfftfreq(_N_FFT, 1 / RATE)
_BAND_STARTS = np.searchsorted(_HZ, [90, 375, 750, 1250, 2000, 3000])
_ABOVE_60_HZ, _ABOVE_200_HZ = np.searchsorted(_HZ, [60, 200], "right").tolist()
_LOW, _HIGH = 48, 160  # bins of the harmonics below 750 Hz, and up to 2500 Hz
_SHORTEST_PERIOD, _LONGEST_PERIOD = RATE // 470, RATE // 60
_OVERLAPS = np.correlate(_WINDOW, _WINDOW, "full")[len(_WINDOW) - 1 :]
# Undoing only half the window's taper favours a period over its multiples.
_TAPER = np.sqrt(_OVERLAPS[: _LONGEST_PERIOD + 2] / _OVERLAPS[0])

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
    power, partials, periodicity, periods = _analyze(samples)
    # Thumps and hum lie mostly below 200 Hz. And the reference is a level that 0.3 s
    # reach, above which all frames count alike, so a bang cannot outweigh a word.
    levels = power[:, _ABOVE_200_HZ:].sum(axis=1)
    levels /= np.sort(levels)[-min(15, len(levels) // 5 + 1)]
    weights = np.sqrt(np.minimum(levels, 1))
    spans = [np.minimum(weights[n:], weights[: len(weights) - n]) for n in range(3)]
    shares = {len(span): span / span.sum() for span in spans}

    def mean(values: np.ndarray) -> float:
        """Average over frames, or over spans of frames, by their loudness."""
        return float(values @ shares[len(values)])

    voiced = np.clip(5 * periodicity - 1, 0, 1)  # noise reaches about 0.2
    stays_voiced = np.minimum(voiced[1:], voiced[:-1])
    steps = np.diff(np.log(periods))
    steps -= np.log(2) * np.rint(steps / np.log(2))  # an octave is a tracking error
    sizes = np.abs(steps)
    glides = stays_voiced * ((sizes > _GLIDE) & (sizes < _JUMP))
    sweeps = np.minimum(glides[1:], glides[:-1]) * (steps[1:] * steps[:-1] > 0)

    sparse, held, together = compare_partials(partials, _LOW, _HIGH)
    return Cues(
        periodicity=mean(periodicity),
        voicing=np.log(stays_voiced @ weights[1:] + 0.02),
        period=mean((voiced + 1e-3) * np.log(periods)) / mean(voiced + 1e-3),
        shrill=mean(voiced * (periods < RATE / 350)),
        still=np.sqrt(mean(stays_voiced * (sizes < _STILL))),
        glide=np.log(mean(glides) + 0.02),
        sweep=np.log(mean(sweeps) + 0.01),
        jump=mean(stays_voiced * (sizes > _JUMP)),
        held=mean(held),
        together=np.log(max(mean(together), 0) + 0.005),
        sparse=mean(sparse),
        change=np.log(mean(band_changes(power, _BAND_STARTS)) + 0.02),
        swing=np.log(np.log(levels + 1e-3).std() + 0.1),
        length=np.log(len(levels)),
    )


def measure_pitch(samples: np.ndarray) -> np.ndarray:
    """Return the pitch in Hz of the voiced frames of float32 samples at `RATE`."""
    _, _, periodicity, periods = _analyze(samples)
    return RATE / periods[periodicity > 0.4]


def _analyze(samples: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return power spectra, partials, periodicities and periods, whatever the gain."""
    if (missing := (_MIN_FRAMES + 1) * _STEP - len(samples)) > 0:
        samples = np.pad(samples, (0, missing), "edge")
    scale = float(np.ptp(samples)) or 1.0
    power, partials, pitch = harmonics(
        samples, scale, _FRAMING, _FOURIER, _ABOVE_60_HZ, _SHORTEST_PERIOD, _TAPER
    )
    return power, partials, pitch[:, 0], pitch[:, 1].astype(float)
