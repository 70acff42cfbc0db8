"""The base of the transformers that cut audio into windowed frames."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np
import soxr
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._core import (
    DEFAULT_FRAME_RATE,
    NONE,
    SAMPLE_RATE,
    Rule,
    Utterance,
    atomic,
    check_recordings,
    check_rules,
    describe,
    forget_fit,
    number,
    object_array,
)
from .._kernels import block_variances, cut_frames
from ..io import check_waveform, waveform_rate
from ._sequences import SequenceTransformerMixin

#: Unless told otherwise, audio is analysed at no more than this rate.
MAX_DEFAULT_RATE = 16_000

_BLOCK_SAMPLES = 250_000  # decoded at a time
_CHUNK_FRAMES = 256  # analysed at a time, so that the work stays in the cache

#: Turns windowed frames, and the energy of white noise to add to each, into features.
Analysis = Callable[[np.ndarray, np.ndarray], np.ndarray]


class FrontEnd(SequenceTransformerMixin, BaseEstimator, ABC):
    """Resample, frame, pre-emphasise and window; a subclass analyses the frames."""

    _rules: ClassVar[dict[str, Rule]] = {
        "frame_length": number(0.002, 1),
        "frame_step": number(0.001, 1),
        "preemphasis": number(0, 1),
        "noise_floor": NONE | number(0, 200),
        "sample_rate": SAMPLE_RATE,
        "analysis_rate": SAMPLE_RATE,
    }

    frame_length: float
    frame_step: float
    preemphasis: float
    noise_floor: float | None
    sample_rate: float | None
    analysis_rate: float | None

    @abstractmethod
    def _prepare(self, n_samples: int) -> tuple[np.ndarray, Analysis]:
        """Return a zero row to hold a frame of `n_samples`, and the rows' analysis."""

    def _default_rate(self) -> float:
        return min(self.lowest_rate_, MAX_DEFAULT_RATE)

    def _highest_frequency(self) -> float:
        """Return the top of the band that the features describe, in Hz."""
        return self.analysis_rate_ / 2

    def _filter(self, samples: np.ndarray) -> np.ndarray:
        return samples

    def _window(self, n_samples: int) -> np.ndarray:
        return np.hamming(n_samples)

    @atomic
    def fit(self, X: Any, y: Any = None) -> Self:
        """Fix the rate of analysis. Files are opened for their headers only.

        Parameters
        ----------
        X : list of Utterance, path or waveform, or array of shape (n, n_samples)
            The recordings.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The fitted transformer.
        """
        forget_fit(self)
        items = check_recordings(X, self, reset=True)
        self.lowest_rate_ = min(
            waveform_rate(i, item, self.sample_rate) for i, item in enumerate(items)
        )
        self.analysis_rate_ = self.analysis_rate or self._default_rate()
        self._prepare(self._in_samples(self.frame_length))  # refuses a misfit early
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Analyse each recording. A clip shorter than a frame gives one frame.

        Parameters
        ----------
        X : list of Utterance, path or waveform, or array of shape (n, n_samples)
            The recordings. Paths are decoded a few at a time.

        Returns
        -------
        frames : ndarray of shape (n,) or (n, n_frames, n_features)
            An `Utterance` of float32 frames for each recording or, if `X` is a 2-D
            array, the frames stacked. An array cannot state a rate, so only frames at
            100 a second are stacked.
        """
        check_is_fitted(self)
        check_rules(self)
        items = check_recordings(X, self, reset=False)
        row, analyze = self._prepare(self._in_samples(self.frame_length))
        chunk = np.tile(row, (_CHUNK_FRAMES, 1))
        utterances = []
        for block in _blocks(self._load(i, item) for i, item in enumerate(items)):
            utterances += self._transform_block(block, chunk, analyze)
        is_default_rate = utterances[0].sample_rate == DEFAULT_FRAME_RATE
        if isinstance(items, np.ndarray) and is_default_rate:
            return np.stack([utterance.data for utterance in utterances])
        return object_array(utterances)

    def _transform_block(
        self, block: list[Utterance], chunk: np.ndarray, analyze: Analysis
    ) -> list[Utterance]:
        window = self._window(self._in_samples(self.frame_length)).astype(chunk.dtype)
        step = self._in_samples(self.frame_step)
        emphasis = chunk.dtype.type(self.preemphasis)
        samples = np.concatenate([utterance.data for utterance in block])
        starts, stops, offsets = _frame_bounds(block, len(window), step)
        noise = np.repeat([self._noise(u, window) for u in block], np.diff(offsets))
        pieces = []
        for first in range(0, len(starts), len(chunk)):
            part = slice(first, first + len(chunk))
            cut_frames(samples, starts[part], stops[part], window, emphasis, chunk)
            pieces.append(analyze(chunk[: len(starts[part])], noise[part]))
        frames = np.empty((len(starts), pieces[0].shape[1]), np.float32)
        np.concatenate(pieces, out=frames)
        return [
            utterance.with_data(frames[start:stop], self.analysis_rate_ / step)
            for utterance, (start, stop) in zip(block, pairwise(offsets), strict=True)
        ]

    def _noise(self, utterance: Utterance, window: np.ndarray) -> float:
        """Return the energy that the noise floor adds to each windowed frame."""
        if self.noise_floor is None or len(utterance.data) < 2:
            return 0.0
        emphasized = utterance.data[1:] - float(self.preemphasis) * utterance.data[:-1]
        peak = block_variances(emphasized, len(window)).max()
        return peak * 10 ** (-self.noise_floor / 10) * float(window @ window)

    def _in_samples(self, seconds: float) -> int:
        return round(seconds * self.analysis_rate_)

    def _load(self, position: int, item: Any) -> Utterance:
        utterance = check_waveform(position, item, self.sample_rate)
        rate = utterance.sample_rate or 0
        if rate < min(self.lowest_rate_, 2 * self._highest_frequency()):
            raise ValueError(
                f"The {describe(position, item)} is narrow-band audio, sampled at "
                f"{rate:g} Hz, but {type(self).__name__} was fitted to use frequencies "
                f"up to {self._highest_frequency():g} Hz, so it would score badly. Fit "
                f"again with analysis_rate={rate:g}, or record at a higher rate."
            )
        samples = self._filter(resample(utterance, self.analysis_rate_))
        return utterance if samples is utterance.data else utterance.with_data(samples)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def resample(utterance: Utterance, rate: float) -> np.ndarray:
    """Return a checked waveform's samples, at least one, at `rate`."""
    if utterance.sample_rate == rate:
        return utterance.data
    # The filter would turn a DC offset into a click at each end.
    offset = np.float32(utterance.data.mean(dtype=float))
    samples = soxr.resample(utterance.data - offset, utterance.sample_rate, rate)
    return samples + offset if len(samples) else utterance.data[:1]


def _blocks(utterances: Iterable[Utterance]) -> Iterator[list[Utterance]]:
    block, size = [], 0
    for utterance in utterances:
        block.append(utterance)
        size += len(utterance.data)
        if size >= _BLOCK_SAMPLES:
            yield block
            block, size = [], 0
    if block:
        yield block


def _frame_bounds(
    block: list[Utterance], length: int, step: int
) -> tuple[np.ndarray, np.ndarray, list[int]]:
    """Return where frames start and stop in the joined samples, and their offsets."""
    sizes = np.array([len(utterance.data) for utterance in block])
    counts = 1 + np.maximum(sizes - length, 0) // step
    ends, offsets = np.cumsum(sizes), np.concatenate([[0], np.cumsum(counts)])
    shifts = np.repeat(ends - sizes - step * offsets[:-1], counts)
    starts = step * np.arange(offsets[-1]) + shifts
    return (
        starts,
        np.minimum(starts + length, np.repeat(ends, counts)),
        offsets.tolist(),
    )
