"""Telling which band speech fills, and limiting it to a telephone's."""

from functools import lru_cache

import numpy as np
import scipy.fft

from .._core import Utterance
from .._kernels import apply_gains, average, block_variances, windowed_blocks
from ._resampling import centered, resample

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
        return average(
            power[round(low * _FRAME_SECONDS) : round(high * _FRAME_SECONDS)]
        )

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
    spectrum = scipy.fft.rfft(centered(samples), n)
    apply_gains(spectrum, *_line_response(n // 2 * rate / n))
    return speech.with_data(scipy.fft.irfft(spectrum, n)[: len(samples)], rate)


@lru_cache
def _line_response(top: float) -> tuple[np.ndarray, np.ndarray]:
    """Return frequencies up to `top`, and their gains: a power for each bin is slow."""
    hz = np.linspace(0, top, 800)
    return hz, 1 / ((1 + (350 / (hz + 1)) ** 24) * (1 + (hz / 3200) ** 96))


def _typical_spectrum(speech: Utterance) -> np.ndarray:
    """Average the power spectra of an even sample of the loud frames."""
    samples, length = speech.data, round(_FRAME_SECONDS * (speech.sample_rate or 0))
    if len(samples) < length:
        samples = np.pad(samples, (0, length - len(samples)), "edge")
    levels = block_variances(samples, length)
    loud = np.flatnonzero(levels >= 1e-3 * np.sort(levels)[-min(3, len(levels))])
    blocks = loud[:: 1 + (len(loud) - 1) // _N_FRAMES].copy()
    spectra = scipy.fft.rfft(windowed_blocks(samples, blocks, _window(length)))
    return np.vecdot(spectra.T, spectra.T).real / len(blocks) + 1e-30


@lru_cache
def _window(length: int) -> np.ndarray:
    return np.hanning(length).astype(np.float32)
