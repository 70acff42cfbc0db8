"""What a recording shows of its room and microphone, and whether a child speaks.

Saved verifiers hold these numbers, so a change here needs a new format version.
"""

from collections.abc import Sequence

import numpy as np
import scipy.fft

from .._core import Utterance
from .._kernels import sixth_powers
from ..features import MAX_DEFAULT_RATE, FilterBank, pitch_of, resample, voice_shares

_BAND_STARTS = [0, 2, 4, 7, 10, 14, 18]  # among 24 mel filters
_COLOURS = 12

#: How much each trait differs between the talkers of one corpus.
_SPREADS = np.hstack(
    [
        [0.14, 0.10, 0.09, 0.09, 0.11, 0.14, 0.15],  # swing
        [0.19, 0.14, 0.11, 0.10, 0.12, 0.16, 0.18],  # depth
        [0.14, 0.12, 0.11, 0.12, 0.13, 0.14, 0.15],  # change
        [13, 9.5, 7, 5.5, 5, 5, 4, 2.6, 2.6, 2.9, 3.1, 2.4],  # colour
        [0.06, 0.08],  # peaks and high pitch
    ]
)
N_TRAITS = len(_SPREADS)
_CLIPPED_PEAKS = 1.3  # a crest factor of 2.7; speech has 3.5 or more
_HIGH_PITCH = 230, 290  # Hz, where adults' voices end and children's begin
_SHRILL_SHARE = 0.35


def traits_of(speech: Sequence[Utterance]) -> np.ndarray:
    """Describe the surroundings of one talker's recordings, as (`N_TRAITS`,)."""
    rate = MAX_DEFAULT_RATE
    waveforms = [resample(utterance, rate) for utterance in speech]
    # At one loudness, so that the filter bank's floor is the same for all.
    waveforms = [
        (w - w.mean()) / (float(w.std(dtype=float)) + 1e-20) for w in waveforms
    ]
    frames = FilterBank(24, sample_rate=rate).fit_transform(waveforms)
    traits = [
        [*_traits(f.data, w), _high_pitch(u)]
        for f, w, u in zip(frames, waveforms, speech, strict=True)
    ]
    return np.average(traits, axis=0, weights=list(map(len, waveforms))) / _SPREADS


def murk_and_echo(speech: Sequence[Utterance]) -> np.ndarray:
    """Return how much of one talker's recordings is other sounds, and echoes."""
    shares = [voice_shares(utterance) for utterance in speech]
    return 1 - np.hstack([(s.voice, s.direct) for s in shares]).mean(axis=1)


def is_clipped(traits: np.ndarray) -> np.ndarray:
    """Tell which rows are of speech whose peaks were flattened."""
    return traits[:, -2] * _SPREADS[-2] < _CLIPPED_PEAKS


def is_high(traits: np.ndarray) -> np.ndarray:
    """Tell which rows are of a voice as high as a child's."""
    return traits[:, -1] * _SPREADS[-1] > _SHRILL_SHARE


def distance(gaps: np.ndarray) -> np.ndarray:
    """Sum up differences in traits, of which one large one means another place."""
    return sixth_powers(gaps.astype(float), np.zeros((1, N_TRAITS)))[:, 0] ** (1 / 6)


def are_within(first: np.ndarray, second: np.ndarray, reach: float) -> np.ndarray:
    """Tell which rows of traits lie within a `distance` of each of the others."""
    return sixth_powers(first.astype(float), second.astype(float)) < reach**6


def _high_pitch(speech: Utterance) -> float:
    """Return the share of a voice that is as high as a child's."""
    shares = np.interp(pitch_of(speech), _HIGH_PITCH, [0, 1])
    return float(shares.sum() / (len(shares) + 1))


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
