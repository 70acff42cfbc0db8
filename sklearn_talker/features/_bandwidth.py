"""Telling which band speech fills, and limiting it to a telephone's."""

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from .._core import Utterance
from .._kernels import block_variances
from ._front_end import resample

#: The bands, from the narrowest. `band_of` gives their numbers.
TELEPHONE, NARROW, WIDE = range(3)

NARROW_RATE = 8000

#: Any lower rate leaves too little above 4 kHz to count as wide-band.
LOWEST_WIDE_RATE = 11_000

_FRAME_SECONDS = 0.04
_N_FRAMES = 32


def band_of(speech: Utterance) -> int:
    """Return the widest band that a checked waveform fills, by its spectrum.

    Wide-band speech does not drop 30 dB near 4 kHz, as an upsampled call does.
    Narrow-band speech still has the lowest harmonics, which a phone line removes.
    """
    rate, power = speech.sample_rate or 0, _typical_spectrum(speech)

    def level(low: float, high: float) -> float:
        return power[round(low * _FRAME_SECONDS) : round(high * _FRAME_SECONDS)].mean()

    if rate >= LOWEST_WIDE_RATE:
        starts = range(4300, int(min(0.45 * rate, 7300)) - 500, 500)
        treble = max(level(start, start + 500) for start in starts)
        if min(level(2500, 3000), level(3000, 3500)) <= 1000 * treble:
            return WIDE
    return NARROW if level(80, 240) > 0.2 * level(300, 800) else TELEPHONE


def to_telephone(speech: Utterance) -> Utterance:
    """Cut steeply inside 300 to 3400 Hz, so that a line's own edges hardly show."""
    rate = min(speech.sample_rate or 0, NARROW_RATE)
    samples = resample(speech, rate)
    n = scipy.fft.next_fast_len(len(samples) + 128, real=True)
    hz = scipy.fft.rfftfreq(n, 1 / rate)
    # Interpolated, since the powers would cost more than the transforms.
    grid = np.linspace(0, hz[-1], 800)
    gains = 1 / ((1 + (350 / (grid + 1)) ** 24) * (1 + (grid / 3200) ** 96))
    spectrum = scipy.fft.rfft(samples - samples.mean(), n)
    spectrum *= np.interp(hz, grid, gains)
    return speech.with_data(scipy.fft.irfft(spectrum, n)[: len(samples)], rate)


def _typical_spectrum(speech: Utterance) -> np.ndarray:
    """Average the power spectra of an even sample of the loud frames."""
    length = round(_FRAME_SECONDS * (speech.sample_rate or 0))
    samples = np.pad(speech.data, (0, max(length - len(speech.data), 0)), "edge")
    levels = block_variances(samples, length)
    loud = np.flatnonzero(levels >= 1e-3 * np.sort(levels)[-min(3, len(levels))])
    frames = sliding_window_view(samples, length)[::length]
    frames = frames[loud[:: 1 + (len(loud) - 1) // _N_FRAMES]]
    frames = (frames - frames.mean(axis=1, keepdims=True)) * np.hanning(length)
    return np.mean(np.abs(scipy.fft.rfft(frames)) ** 2, axis=0) + 1e-30
