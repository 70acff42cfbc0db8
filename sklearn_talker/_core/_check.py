"""The accepted forms of `X`, and what is wrong with the others."""

from collections.abc import Sequence
from numbers import Number
from typing import Any

import numpy as np
from sklearn.utils.validation import check_array, validate_data

from .._kernels import magnitude
from ._audio_file import is_encoded, is_path, source_name
from ._estimator import NONE, number
from ._utterance import Utterance

MIN_SAMPLE_RATE = 1_000
MAX_SAMPLE_RATE = 384_000
MAX_SECONDS = 4 * 3600

#: What the `sample_rate` parameter of an estimator may be.
SAMPLE_RATE = NONE | number(MIN_SAMPLE_RATE, MAX_SAMPLE_RATE)

_MAX_AMPLITUDE = 1e12  # louder samples would overflow a float32 spectrum
_MAX_VALUE = 1e36  # larger features would overflow a float32 sum of a few

#: A rectangular `X` is one array; any other `X` is a list.
Items = np.ndarray | list[Any]


def as_items(X: Any, estimator: Any = None, *, reset: bool = False) -> Items:
    """Return `X` as a numeric array if it is rectangular, or else as a list.

    A 2-D `X` gets scikit-learn's own checks, against `estimator` if one is given.
    """
    kind = "path" if is_path(X) else type(X).__name__
    if isinstance(X, Utterance) or is_encoded(X):
        raise ValueError(f"X must list utterances, but it is one {kind}. Pass [X].")
    if not isinstance(X, Sequence) and not hasattr(X, "ndim"):
        X = np.asarray(X)
    if getattr(X, "ndim", 1) == 0:  # also None, a dict, a set or a generator
        raise ValueError(f"X must be a list of utterances, got {kind}.")
    if _is_column_of_utterances(X):
        X = np.asarray(X)[:, 0]
    if _is_rectangular(X):
        options: dict[str, Any] = {"dtype": "numeric", "allow_nd": True}
        if getattr(X, "ndim", 2) > 3:
            raise ValueError(f"X has {X.ndim} dimensions; at most 3 make sense.")
        if getattr(X, "ndim", 2) == 3:
            return check_array(X, ensure_all_finite=False, **options)
        if estimator is None:
            return check_array(X, **options)
        return validate_data(estimator, X, reset=reset, **options)
    items = X.tolist() if hasattr(X, "tolist") else list(X)
    if not items:
        raise ValueError("X is empty: it must hold at least one utterance.")
    if isinstance(items[0], int | float | np.number):
        raise ValueError(
            "X must list utterances, but it is a 1-D run of numbers. Reshape your "
            "data: pass one waveform as [X], or one feature as X.reshape(-1, 1)."
        )
    return items


def _is_column_of_utterances(X: Any) -> bool:
    if getattr(X, "shape", ())[1:] != (1,):
        return False
    column = np.asarray(X)
    is_filled = column.ndim == 2 and column.size > 0  # a sparse X comes out 0-D
    return is_filled and not isinstance(column[0, 0], Number | np.bool_)


def _is_rectangular(X: Any) -> bool:
    if hasattr(X, "ndim"):
        return X.ndim > 1
    return (
        len(X) > 0
        and all(isinstance(row, list | tuple) and len(row) == len(X[0]) for row in X)
        and all(np.isscalar(value) for value in X[0][:1])
    )


def take(items: Items, which: Any) -> Items:
    """Return the items at a slice or an array of indices."""
    if isinstance(items, np.ndarray) or isinstance(which, slice):
        return items[which]
    return [items[i] for i in which]


def object_array(items: Sequence[Any]) -> np.ndarray:
    """Return a 1-D object array, even where the items' shapes happen to match."""
    return np.fromiter(items, object, len(items))


def describe(position: int, item: Any) -> str:
    """Name an utterance for an error message."""
    source = source_name(item) if is_encoded(item) else getattr(item, "source", None)
    return f"utterance {position}" + (f" ({source})" if source else "")


def check_recordings(X: Any, estimator: Any, *, reset: bool) -> Items:
    """Return the items of an `X` that should hold audio, without decoding any."""
    try:
        items = as_items(X, estimator, reset=reset)
    except ValueError as error:
        if "is expecting" in str(error):
            error.add_note("Pass list(X): a list of waveforms may have any lengths.")
        raise
    if isinstance(items, np.ndarray) and items.shape[1] <= 2 and len(items) >= 1000:
        raise ValueError(
            f"X of shape {items.shape} looks like the channels of one recording, but "
            "each row counts as a waveform. Mix them and pass [X.mean(axis=1)]."
        )
    return items


def check_rate(position: int, item: Any, sample_rate: float | None) -> float:
    """Return the rate of a waveform; `sample_rate` is for those without."""
    utterance = as_utterance(position, item)
    shape, rate = utterance.data.shape, utterance.sample_rate or sample_rate
    if len(shape) != 1:
        problem = (
            f"has shape {shape}, but audio must be a 1-D waveform. If it is stereo, "
            "mix the channels with data.mean(axis=1) or pick one; if it is frames, "
            "it needs no front end"
        )
    elif rate is None:
        problem = (
            "is a waveform with no sample rate. Set the estimator's sample_rate, or "
            "pass Utterance(waveform, sample_rate=...)"
        )
    elif not MIN_SAMPLE_RATE <= rate <= MAX_SAMPLE_RATE:
        problem = (
            f"has a sample rate of {rate:g} Hz, outside the limits of "
            f"{MIN_SAMPLE_RATE} to {MAX_SAMPLE_RATE} Hz"
        )
    elif shape[0] > MAX_SECONDS * rate:
        problem = f"lasts over the limit of {MAX_SECONDS / 3600:g} hours. Split it"
    elif shape[0] == 0:
        problem = "is empty: it has no samples"
    else:
        return rate
    raise ValueError(f"The {describe(position, item)} {problem}.")


def check_samples(position: int, item: Any, sample_rate: float | None) -> Utterance:
    """Return a waveform as finite float32 samples with a rate."""
    utterance = as_utterance(position, item)
    rate = check_rate(position, utterance, sample_rate)
    samples = utterance.data
    if not _peak(samples) < _MAX_AMPLITUDE:
        raise ValueError(
            f"The {describe(position, item)} has samples that are NaN, infinite or "
            f"beyond the limit of {_MAX_AMPLITUDE:g}."
        )
    if samples.dtype.kind in "iu" and samples.itemsize <= 4:  # PCM, to full scale 1
        half = np.float32(2 ** (8 * samples.itemsize - 1))
        samples = samples / half - (samples.dtype.kind == "u")
    samples = np.ascontiguousarray(samples, np.float32)
    if samples is utterance.data and rate == utterance.sample_rate:
        return utterance
    return utterance.with_data(samples, rate)


def as_utterance(position: int, item: Any) -> Utterance:
    """Return a waveform or frames of real numbers as an `Utterance`."""
    try:
        utterance = item if isinstance(item, Utterance) else Utterance(item)
        if utterance.data.dtype.kind not in "biuf":
            raise ValueError(f"It holds {utterance.data.dtype}, not real numbers.")
    except ValueError as error:
        raise ValueError(
            f"The {describe(position, item)} is no Utterance, path, waveform or frame "
            f"array. {error}"
        ) from error
    return utterance


def check_frames(position: int, item: Any, n_features: int | None) -> Any:
    """Return an item's frames, or say why it has none that a model can use."""
    utterance = None if is_encoded(item) else as_utterance(position, item)
    if utterance is None or utterance.data.ndim == 1:
        problem = (
            "is audio (a waveform or a file), but frames of features are needed. Put "
            "a front end first, as in make_pipeline(MFCC(), ...); if these are "
            "embeddings, stack them as the rows of a 2-D array"
        )
    elif _is_multichannel_audio(utterance):
        problem = (
            f"of shape {utterance.data.shape} looks like stereo audio, not frames. "
            "Mix its channels and pass it through a front end such as MFCC; if it "
            "really is frames, give it as Utterance(frames, sample_rate=100)"
        )
    elif 0 in utterance.data.shape:
        problem = f"is empty: it has shape {utterance.data.shape}"
    elif n_features not in (None, utterance.data.shape[1]):
        problem = (
            f"has {utterance.data.shape[1]} features a frame, where {n_features} "
            "features are expected"
        )
    elif not all_finite(utterance.data):
        problem = f"contains NaN, infinity or a value beyond {_MAX_VALUE:g}"
    else:
        return utterance.data
    raise ValueError(f"The {describe(position, item)} {problem}.")


def all_finite(frames: Any) -> bool:
    """Tell whether dense or sparse frames are finite, with room for arithmetic."""
    values = frames if isinstance(frames, np.ndarray) else frames.tocsr().data
    return _peak(values) <= _MAX_VALUE


def _peak(values: np.ndarray) -> float:
    """Return the largest absolute value, or NaN if there is one."""
    if values.dtype == np.float32 and values.flags.c_contiguous:
        return magnitude(values.ravel())
    return max(-float(values.min(initial=0)), float(values.max(initial=0)))


def _is_multichannel_audio(utterance: Utterance) -> bool:
    data = utterance.data
    if utterance.sample_rate is not None:
        return utterance.sample_rate > 4 * MIN_SAMPLE_RATE
    if data.shape[1] != 2 or data.shape[0] < 4000:
        return False
    return data.dtype == np.int16 or -1 <= data.min() < 0 < data.max() <= 1
