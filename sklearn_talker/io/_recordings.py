"""The items of `X` as checked waveforms, decoded if they are files."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._core import (
    Utterance,
    as_audio_file,
    as_items,
    as_utterance,
    check_rate,
    check_samples,
    is_encoded,
)
from ._audio import decode, read_sample_rate
from ._blocks import BLOCK_SAMPLES, mix


def check_utterances(X: Any, sample_rate: float | None = None) -> Iterator[Utterance]:
    """Yield each waveform or frame array of `X`, decoding files one at a time."""
    for position, item in enumerate(as_items(X)):
        if is_encoded(item) or as_utterance(position, item).data.ndim == 1:
            yield check_waveform(position, item, sample_rate)
        else:
            yield as_utterance(position, item)


def waveform_rate(position: int, item: Any, sample_rate: float | None) -> float:
    """Return the rate of a file or waveform; `sample_rate` is for those without."""
    if is_encoded(item):
        return read_sample_rate(as_audio_file(item))
    return check_rate(position, item, sample_rate)


def check_waveform(
    position: int, item: Any, sample_rate: float | None, max_rate: float | None = None
) -> Utterance:
    """Return a file or waveform as finite float32 samples with a rate.

    Audio above `max_rate` is brought down to it, with no full-rate copy on the way.
    """
    if is_encoded(item):
        return check_samples(position, decode(as_audio_file(item), max_rate), None)
    utterance = as_utterance(position, item)
    rate = check_rate(position, utterance, sample_rate)
    if max_rate is None or rate <= max_rate:
        return check_samples(position, utterance, rate)

    def read() -> Iterator[np.ndarray]:
        for start in range(0, len(utterance.data), BLOCK_SAMPLES):
            part = utterance.with_data(utterance.data[start : start + BLOCK_SAMPLES])
            yield check_samples(position, part, rate).data[:, None]

    return utterance.with_data(mix(read, rate, max_rate), max_rate)
