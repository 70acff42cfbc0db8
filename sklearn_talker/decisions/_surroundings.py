"""What a recording shows of its room and microphone, whoever speaks.

Saved verifiers hold these numbers, so a change here needs a new format version.
"""

from collections.abc import Sequence

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from .._core import Utterance
from ..features import MAX_DEFAULT_RATE, FilterBank, resample

_BAND_STARTS = [0, 2, 4, 7, 10, 14, 18]  # among 24 mel filters
_COLOURS = 12

#: How much each trait differs between the talkers of one corpus.
_SPREADS = np.hstack(
    [
        [0.14, 0.10, 0.09, 0.09, 0.11, 0.14, 0.15],  # swing
        [0.19, 0.14, 0.11, 0.10, 0.12, 0.16, 0.18],  # depth
        [0.14, 0.12, 0.11, 0.12, 0.13, 0.14, 0.15],  # change
        [13, 9.5, 7, 5.5, 5, 5, 4, 2.6, 2.6, 2.9, 3.1, 2.4],  # colour
        [0.06, 3.5],  # peaks and hum
    ]
)
N_TRAITS = len(_SPREADS)
_QUIETEST_HUM = -33  # dB against the speech
_HARMFUL_HUM = -24, -15
_HUM_FRAME = 2048  # samples, which tell apart the harmonics of 50 Hz
_CLIPPED_PEAKS = 1.3  # a crest factor of 2.7; speech has 3.5 or more


def traits_of(speech: Sequence[Utterance]) -> np.ndarray:
    """Describe the surroundings of one talker's recordings, as (`N_TRAITS`,)."""
    rate = MAX_DEFAULT_RATE
    waveforms = [resample(utterance, rate) for utterance in speech]
    # At one loudness, so that the filter bank's floor is the same for all.
    waveforms = [
        (w - w.mean()) / (float(w.std(dtype=float)) + 1e-20) for w in waveforms
    ]
    frames = FilterBank(24, sample_rate=rate).fit_transform(waveforms)
    traits = [_traits(f.data, w) for f, w in zip(frames, waveforms, strict=True)]
    mean = np.average(traits, axis=0, weights=list(map(len, waveforms)))
    return np.append(mean, _hum(np.concatenate(waveforms))) / _SPREADS


def humming(traits: np.ndarray) -> np.ndarray:
    """Tell how harmful a hum each row of traits shows, from 0 to 1."""
    return np.interp(traits[:, -1] * _SPREADS[-1], _HARMFUL_HUM, [0, 1])


def is_clipped(traits: np.ndarray) -> np.ndarray:
    """Tell which rows of traits come from speech whose peaks were flattened."""
    return traits[:, -2] * _SPREADS[-2] < _CLIPPED_PEAKS


def distance(gaps: np.ndarray) -> np.ndarray:
    """Sum up differences in traits, of which one large one means another place."""
    squares = np.square(gaps, dtype=float)
    return np.einsum("...i,...i,...i", squares, squares, squares) ** (1 / 6)


def _traits(log_energies: np.ndarray, samples: np.ndarray) -> np.ndarray:
    energies = np.exp(log_energies)
    energies /= np.quantile(energies.sum(axis=1), 0.9)
    filters = 10 * np.log10(energies + 1e-7)
    bands = 10 * np.log10(np.add.reduceat(energies, _BAND_STARTS, axis=1) + 1e-7)
    # Noise fills the dips between sounds, and echoes slow their changes.
    swing = bands.std(axis=0)
    depth = np.ptp(np.quantile(bands, [0.25, 0.9], axis=0), axis=0)
    change = (bands - np.roll(bands, 3, axis=0)).std(axis=0)
    # A microphone colours the spectrum, and clipping flattens the peaks.
    colour = scipy.fft.dct(np.quantile(filters, 0.8, axis=0), norm="ortho")
    peaks = np.quantile(np.abs(samples[::3]), 0.99)
    dynamics = np.log1p([*swing, *depth, *change])
    return np.hstack([dynamics, colour[1 : 1 + _COLOURS], np.log1p(peaks)])


def _hum(samples: np.ndarray) -> float:
    """Return the level in dB of the lines below 1 kHz that outlast every word."""
    samples = np.resize(samples, max(len(samples), _HUM_FRAME))
    step = max(_HUM_FRAME // 4, len(samples) // 64)
    frames = sliding_window_view(samples, _HUM_FRAME)[::step] * np.hanning(_HUM_FRAME)
    power = np.abs(scipy.fft.rfft(frames)[:, : _HUM_FRAME // 16]) ** 2
    steady = np.quantile(power, 0.2, axis=0) * 16 / 3 / _HUM_FRAME**2  # a sine's power
    around = np.median(sliding_window_view(steady, 11), axis=1)
    lines = np.maximum(steady[5:-5] - 4 * around, 0).sum()
    return float(10 * np.log10(lines + 10 ** (_QUIETEST_HUM / 10)))
