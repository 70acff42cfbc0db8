"""An even sample of a talker's speech, for work that need not hear all of it."""

from collections.abc import Sequence

import numpy as np

from .._core import Utterance


def seconds_of(speech: Sequence[Utterance]) -> np.ndarray:
    """Return the length of each checked waveform."""
    return np.array([len(u.data) / (u.sample_rate or 1) for u in speech])


def evenly(speech: Sequence[Utterance], seconds: float) -> np.ndarray:
    """Return the evenly spaced rows of `speech` that last about `seconds` in all."""
    count = int(np.ceil(len(speech) * min(seconds / seconds_of(speech).sum(), 1)))
    return np.rint(np.linspace(0, len(speech) - 1, count)).astype(int)


def excerpt(
    speech: Sequence[Utterance], seconds: float, piece_seconds: float
) -> list[Utterance]:
    """Cut waveforms into pieces without transcripts, and keep them `evenly`."""
    counts = np.rint(seconds_of(speech) / piece_seconds).astype(int)
    pieces = [
        Utterance(part, sample_rate=utterance.sample_rate, source=utterance.source)
        for utterance, count in zip(speech, counts, strict=True)
        for part in np.array_split(utterance.data, count.clip(1, len(utterance.data)))
    ]
    return [pieces[row] for row in evenly(pieces, seconds)]
