"""The verifier's features: three streams for the talker, and one for the words.

Saved verifiers depend on these, so a change here needs a new format version.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.fft

from .._core import Utterance
from ..features import MFCC, Deltas, LPCCepstrum, resample

#: Features a frame in each of the talker's streams, and in the words'.
STREAM_WIDTHS, PROMPT_WIDTH = (49, 48, 49), 39

_PIECE_SECONDS = 3
_NOISE_FLOOR = 50

#: The frames of a few seconds of speech, one array for each stream.
Piece = tuple[np.ndarray, ...]


class Band(NamedTuple):
    """The frequencies that a system listens to."""

    rate: float
    is_telephone: bool = False  # whether it keeps only what every phone line passes


def cut_pieces(speech: Utterance, rate: float) -> list[np.ndarray]:
    """Cut speech into equal pieces, so that features do not depend on its length."""
    samples = resample(speech, rate)
    return np.array_split(samples, max(1, round(len(samples) / rate / _PIECE_SECONDS)))


def analyze(waveforms: Sequence[np.ndarray], band: Band) -> list[Piece]:
    """Return mel cepstra, LPC cepstra and the fine spectrum of the lowest harmonics."""
    rate = band.rate
    if band.is_telephone:
        waveforms = [_telephone_filter(waveform, rate) for waveform in waveforms]
    X = [Utterance(waveform, sample_rate=rate) for waveform in waveforms]
    shared: dict[str, Any] = {"preemphasis": 0.97, "noise_floor": _NOISE_FLOOR}
    mel = MFCC(25, 48, energy=True, analysis_rate=rate, **shared)
    # An all-pole model spans the whole band, whose top tenth codecs do not keep.
    lpc = LPCCepstrum(
        24,
        order=24,
        lifter=None,
        frame_length=0.025,
        analysis_rate=0.9 * rate,
        **shared,
    )
    harmonics = MFCC(
        25,
        40,
        scale="linear",
        high_frequency=800,
        energy=True,
        frame_length=0.05,
        analysis_rate=2000,
        **shared,
    )
    streams = (
        _finish(mel.fit_transform(X), level=True, centered=True),
        _finish(lpc.fit_transform(X), level=False, centered=True),
        _finish(harmonics.fit_transform(X), level=True, centered=False),
    )
    return list(zip(*streams, strict=True))


def _telephone_filter(samples: np.ndarray, rate: float) -> np.ndarray:
    """Cut steeply inside 300 to 3400 Hz, so that a line's own edges hardly show."""
    n = scipy.fft.next_fast_len(len(samples) + 128, real=True)
    hz = scipy.fft.rfftfreq(n, 1 / rate)
    gains = 1 / ((1 + (350 / (hz + 1)) ** 24) * (1 + (hz / 3200) ** 96))
    spectrum = scipy.fft.rfft(samples - samples.mean(), n) * gains.astype(np.float32)
    return scipy.fft.irfft(spectrum, n)[: len(samples)]


def _finish(cepstra: np.ndarray, *, level: bool, centered: bool) -> list[np.ndarray]:
    """Add deltas, drop the `level` but not its delta, and take out the channel."""
    pieces = []
    for utterance in Deltas().fit_transform(cepstra):
        frames = utterance.data[:, int(level) :]
        if centered:
            _remove_channel(frames[:, :24], prior_frames=100)
        pieces.append(frames)
    return pieces


def prompt_frames(speech: Sequence[Utterance], rate: float) -> np.ndarray:
    """Return features that show the words more than the talker or microphone."""
    mel = MFCC(13, 26, energy=True, noise_floor=_NOISE_FLOOR, analysis_rate=rate)
    cepstra = mel.fit_transform(speech)
    for utterance in cepstra:
        utterance.data[:, 0] -= utterance.data[:, 0].max()
        _remove_channel(utterance.data[:, 1:], prior_frames=30)
    return Deltas(order=2).fit_transform(cepstra)


def _remove_channel(cepstra: np.ndarray, prior_frames: int) -> None:
    """Subtract part of the mean, since a short one says more of words than channel."""
    cepstra -= cepstra.sum(axis=0) / (len(cepstra) + prior_frames)
