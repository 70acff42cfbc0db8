"""The recordings given to the verifier, decoded and trimmed as they are needed."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._core import Utterance, check_recordings, describe
from ..features import keep_speech
from ..io import check_waveform, waveform_rate

#: Below this rate too little of a voice is left to tell talkers apart.
MIN_RATE = 4000

_QUIETEST_SPEECH = 45  # dB below the peak
_BLOCK_SAMPLES = 4_000_000


class Recordings:
    """A lazy view of `X`, whose errors cite positions in `X`."""

    def __init__(self, X: Any, estimator: Any, *, reset: bool = False) -> None:
        self.items = check_recordings(X, estimator, reset=reset)
        self.sample_rate = estimator.sample_rate

    def __len__(self) -> int:
        return len(self.items)

    def rates(self) -> np.ndarray:
        """Return each recording's rate, reading only the headers of files."""
        items = enumerate(self.items)
        return np.array([waveform_rate(i, item, self.sample_rate) for i, item in items])

    def name(self, row: int) -> str:
        """Name a recording for an error message."""
        return describe(row, self.items[row])

    def speech(self, row: int, lowest_rate: float) -> Utterance:
        """Return a recording without its silences."""
        utterance = check_waveform(row, self.items[row], self.sample_rate)
        if (utterance.sample_rate or 0) < lowest_rate:
            raise ValueError(
                f"The {self.name(row)} is narrow-band audio, sampled at "
                f"{utterance.sample_rate:g} Hz, and the verifier needs {lowest_rate:g} "
                "Hz. Record at a higher rate, or fit on audio of this rate if it is at "
                f"least {MIN_RATE} Hz."
            )
        return keep_speech(utterance, _QUIETEST_SPEECH, margin=0)

    def blocks(
        self, rows: Any, lowest_rate: float
    ) -> Iterator[tuple[np.ndarray, list[Utterance]]]:
        """Yield rows and their speech, a few minutes or 256 recordings at a time."""
        block, size = {}, 0
        for row in rows:
            block[row] = self.speech(row, lowest_rate)
            size += len(block[row].data)
            if size >= _BLOCK_SAMPLES or len(block) == 256:
                yield np.array(list(block)), list(block.values())
                block, size = {}, 0
        if block:
            yield np.array(list(block)), list(block.values())
