"""The recordings given to the verifier, decoded as they are needed."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._core import (
    Utterance,
    as_audio_file,
    as_utterance,
    check_recordings,
    describe,
    is_encoded,
)
from ..features import MAX_DEFAULT_RATE, SpeechDetector, excerpt, keep_speech
from ..io import check_waveform, waveform_rate

#: Below this rate too little of a voice is left to tell talkers apart.
MIN_RATE = 4000

#: Of a longer recording, so much speech is sampled evenly. More adds nothing but work.
MAX_SECONDS = 180

PIECE_SECONDS = 3

_QUIETEST_SPEECH = 45  # dB below the peak
_BLOCK_SECONDS = 250
_BLOCK_RECORDINGS = 256


class Recording(NamedTuple):
    """One item of `X`, decoded."""

    row: int
    audio: Utterance  # as the scorers get it
    speech: Utterance  # without its silences


class Recordings:
    """A lazy view of `X`, whose errors cite positions in `X`."""

    def __init__(
        self,
        X: Any,
        sample_rate: float | None,
        lowest_rate: float = MIN_RATE,
        fitted: Any = None,
    ) -> None:
        self.items = check_recordings(X, fitted, reset=False)
        self.sample_rate, self.lowest_rate = sample_rate, lowest_rate

    def __len__(self) -> int:
        return len(self.items)

    def one_each(self, values: Any, what: str) -> list[Any]:
        """Return a value for each recording, given a list of them or one for all."""
        if np.ndim(values) > 1:
            raise ValueError(f"The {what} must be a flat list, or just one.")
        values = [values] * len(self) if np.ndim(values) == 0 else list(values)
        if len(values) != len(self):
            raise ValueError(f"X has {len(self)} recordings but {len(values)} {what}.")
        return values

    def with_prompts(self, prompts: Any) -> "Recordings":
        """Return the recordings with any `prompts` as their transcripts."""
        if prompts is None:
            return self
        items = [
            as_audio_file(item) if is_encoded(item) else as_utterance(row, item)
            for row, item in enumerate(self.items)
        ]
        pairs = zip(items, self.one_each(prompts, "prompts"), strict=True)
        items = [replace(item, transcript=prompt) for item, prompt in pairs]
        return Recordings(items, self.sample_rate, self.lowest_rate)

    def rate(self, row: int) -> float:
        """Return a recording's rate, reading only the header of a file."""
        return waveform_rate(row, self.items[row], self.sample_rate)

    def names(self, rows: Iterable[int]) -> str:
        """Name some recordings for an error message."""
        names = [describe(row, self.items[row]) for row in dict.fromkeys(rows)]
        rest = f" and {len(names) - 10} more" if len(names) > 10 else ""
        return ", ".join(names[:10]) + rest

    def load(self, row: int) -> Recording:
        """Decode a recording."""
        audio = check_waveform(row, self.items[row], self.sample_rate, MAX_DEFAULT_RATE)
        rate = audio.sample_rate or 0
        if rate < self.lowest_rate:
            raise ValueError(
                f"The {self.names([row])} is narrow-band audio, sampled at {rate:g} "
                f"Hz, and the verifier needs {self.lowest_rate:g} Hz. Record at a "
                "higher rate, or fit on audio of this rate if it is at least "
                f"{MIN_RATE} Hz."
            )
        speech = keep_speech(audio, _QUIETEST_SPEECH, margin=0)
        if len(audio.data) > MAX_SECONDS * rate:
            pieces = excerpt([speech], MAX_SECONDS - PIECE_SECONDS, PIECE_SECONDS)
            audio = speech = audio.with_data(np.concatenate([p.data for p in pieces]))
        return Recording(row, audio, speech)

    def blocks(self, rows: Iterable[int]) -> Iterator[list[Recording]]:
        """Decode a few minutes of recordings at a time."""
        block, seconds = [], 0.0
        for row in rows:
            block.append(recording := self.load(row))
            seconds += len(recording.audio.data) / (recording.audio.sample_rate or 1)
            if seconds >= _BLOCK_SECONDS or len(block) == _BLOCK_RECORDINGS:
                yield block
                block, seconds = [], 0.0
        if block:
            yield block


def make_detector(margin: float) -> SpeechDetector:
    """Return a transformer that finds a `Recording`'s `speech`, with a `margin`."""
    return SpeechDetector(_QUIETEST_SPEECH, margin=margin)


def audio_of(recordings: Iterable[Recording]) -> list[Utterance]:
    """List the recordings as they came."""
    return [recording.audio for recording in recordings]


def speech_of(recordings: Iterable[Recording]) -> list[Utterance]:
    """List the recordings without their silences."""
    return [recording.speech for recording in recordings]
