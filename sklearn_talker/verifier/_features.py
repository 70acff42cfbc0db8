"""The three views of speech that the verifier compares talkers in."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..features import MFCC, Deltas, LPCCepstrum
from ..features._front_end import resample
from ..io._utterance import Utterance

#: Features a frame in each stream.
STREAM_WIDTHS = (49, 48, 49)

_PIECE_SECONDS = 3
_NOISE_FLOOR = 50
_PRIOR_FRAMES = 100

#: The frames of a few seconds of speech, one array for each stream.
Piece = tuple[np.ndarray, ...]


def cut_pieces(speech: Utterance, rate: float) -> list[np.ndarray]:
    """Cut speech into equal pieces, so that features do not depend on its length."""
    samples = resample(speech, rate)
    return np.array_split(samples, max(1, round(len(samples) / rate / _PIECE_SECONDS)))


def analyze(waveforms: Sequence[np.ndarray], rate: float) -> list[Piece]:
    """Return mel cepstra, LPC cepstra and the fine spectrum of the lowest harmonics."""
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


def _finish(cepstra: np.ndarray, *, level: bool, centered: bool) -> list[np.ndarray]:
    """Add deltas, drop the `level` but not its delta, and take out the channel."""
    pieces = []
    for utterance in Deltas().fit_transform(cepstra):
        frames = utterance.data[:, int(level) :]
        if centered:
            # A short piece's mean says more about its words than its microphone.
            frames[:, :24] -= frames[:, :24].sum(axis=0) / (len(frames) + _PRIOR_FRAMES)
        pieces.append(frames)
    return pieces
