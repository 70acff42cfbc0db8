"""The items of `X` as checked waveforms, decoded if they are files."""

from collections.abc import Iterator
from typing import Any

from .._core import (
    Utterance,
    as_items,
    as_utterance,
    check_rate,
    check_samples,
    is_path,
)
from ._audio import load_audio, read_sample_rate
from ._blocks import join


def check_utterances(X: Any, sample_rate: float | None = None) -> Iterator[Utterance]:
    """Yield each waveform or frame array of `X`, decoding paths one at a time."""
    for position, item in enumerate(as_items(X)):
        if is_path(item) or as_utterance(position, item).data.ndim == 1:
            yield check_waveform(position, item, sample_rate)
        else:
            yield as_utterance(position, item)


def waveform_rate(position: int, item: Any, sample_rate: float | None) -> float:
    """Return the rate of a path or waveform; `sample_rate` is for those without."""
    if is_path(item):
        return read_sample_rate(item)
    return check_rate(position, item, sample_rate)


def check_waveform(
    position: int, item: Any, sample_rate: float | None, max_rate: float | None = None
) -> Utterance:
    """Return a path or waveform as finite float32 samples, at `max_rate` or below."""
    waveform = load_audio(item) if is_path(item) else item
    utterance = check_samples(position, waveform, sample_rate)
    rate = utterance.sample_rate or 0
    if max_rate is None or rate <= max_rate:
        return utterance
    return utterance.with_data(join([utterance.data], rate, max_rate), max_rate)
