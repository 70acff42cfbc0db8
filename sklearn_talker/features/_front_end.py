"""The base of the transformers that cut audio into windowed frames."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import lru_cache
from typing import Any, ClassVar, Self

import numpy as np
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
from .._kernels import Framing
from ..io import check_waveform, waveform_rate
from ._resampling import resample
from ._sequences import SequenceTransformerMixin

#: Unless told otherwise, audio is analysed at no more than this rate.
MAX_DEFAULT_RATE = 16_000

#: Turns a waveform at the rate of analysis into float32 frames.
Analysis = Callable[[np.ndarray], np.ndarray]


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
    def _prepare(self, framing: Framing) -> Analysis:
        """Return the analysis of frames that are cut in this way."""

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
        self._analysis()  # refuses a misfit early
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
        analyze = self._analysis()
        rate = self.analysis_rate_ / self._in_samples(self.frame_step)
        utterances = []
        for position, item in enumerate(items):
            utterance = self._load(position, item)
            samples = self._filter(resample(utterance, self.analysis_rate_))
            utterances.append(utterance.with_data(analyze(samples), rate))
        if isinstance(items, np.ndarray) and rate == DEFAULT_FRAME_RATE:
            return np.stack([utterance.data for utterance in utterances])
        return object_array(utterances)

    def _analysis(self) -> Analysis:
        values = {
            name: getattr(self, name) for name in [*self._rules, "analysis_rate_"]
        }
        hashable = {
            k: tuple(v) if isinstance(v, list) else v for k, v in values.items()
        }
        return _shared_analysis(type(self), **hashable)

    def _framing(self) -> Framing:
        return Framing(
            self._window(self._in_samples(self.frame_length)),
            self._in_samples(self.frame_step),
            float(self.preemphasis),
            0.0 if self.noise_floor is None else 10 ** (-float(self.noise_floor) / 10),
        )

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
        return utterance

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


@lru_cache(maxsize=32)
def _shared_analysis(kind: type[FrontEnd], **attributes: Any) -> Analysis:
    """Prepare once for each setting, since that takes longer than a short clip does."""
    front_end: Any = kind.__new__(kind)
    vars(front_end).update(attributes)
    return front_end._prepare(front_end._framing())
