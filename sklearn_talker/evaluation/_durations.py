"""Cutting and joining utterances, to set the length of trials and of training."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from .._core import (
    DEFAULT_FRAME_RATE,
    Utterance,
    as_items,
    check_labels,
    consecutive_rows,
    integer,
    object_array,
)
from ..io import check_utterances


def cut_utterances(
    X: Any, y: ArrayLike, seconds: float, *, sample_rate: float | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Cut each utterance into back-to-back pieces, and drop its remainder.

    Parameters
    ----------
    X : sequence of length n_utterances
        Utterances, paths, waveforms or frame arrays.
    y : array-like of shape (n_utterances,)
        Who spoke each.
    seconds : float
        The length of a piece.
    sample_rate : float, default=None
        The rate of waveforms that do not carry their own.

    Returns
    -------
    X : ndarray of Utterance, shape (n_pieces,)
        The pieces, which have no transcript. Each one's `start` is its time in its
        source, in seconds, provided that no pauses were cut out beforehand.
    y : ndarray of shape (n_pieces,)
        Who spoke each.

    See Also
    --------
    join_utterances : Makes longer ones.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_talker import cut_utterances
    >>> X, y = cut_utterances([np.zeros((250, 12))], ["ada"], seconds=1)
    >>> [piece.data.shape for piece in X], y.tolist()
    ([(100, 12), (100, 12)], ['ada', 'ada'])
    >>> [piece.start for piece in X]
    [0.0, 1.0]
    """
    utterances, y = _checked(X, y, sample_rate)
    pieces, rows = [], []
    for row, utterance in enumerate(utterances):
        length = _count_rows(seconds, utterance)
        for stop in range(length, utterance.data.shape[0] + 1, length):
            pieces.append(_excerpt(utterance, stop - length, stop))
            rows.append(row)
    if not pieces:
        raise ValueError(f"No utterance lasts {seconds} s. Use join_utterances first.")
    return object_array(pieces), y[rows]


def join_utterances(
    X: Any, y: ArrayLike, n: int, *, sample_rate: float | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Join each talker's consecutive utterances `n` at a time, and drop the remainder.

    Parameters
    ----------
    X : sequence of length n_utterances
        Utterances, paths, waveforms or frame arrays.
    y : array-like of shape (n_utterances,)
        Who spoke each.
    n : int
        How many utterances make one.
    sample_rate : float, default=None
        The rate of waveforms that do not carry their own.

    Returns
    -------
    X : ndarray of Utterance, shape (n_joined,)
        The joined utterances. One has a transcript if all its parts had.
    y : ndarray of shape (n_joined,)
        Who spoke each.

    See Also
    --------
    cut_utterances : Makes shorter ones.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_talker import Utterance, join_utterances
    >>> words = ["four", "two", "six"]
    >>> X = [Utterance(np.zeros(4000), sample_rate=8000, transcript=w) for w in words]
    >>> X, y = join_utterances(X, ["ada"] * 3, 2)
    >>> X.tolist()
    [Utterance(shape=(8000,), sample_rate=8000, transcript='four two')]
    """
    integer().check("n", n)
    checked, y = _checked(X, y, sample_rate)
    utterances, groups = list(checked), consecutive_rows(y, n)
    if not len(groups):
        raise ValueError(f"No talker has {n} utterances to join.")
    joined = [_join({row: utterances[row] for row in rows}) for rows in groups.tolist()]
    return object_array(joined), y[groups[:, 0]]


def keep_first_seconds(
    X: Any, y: ArrayLike, seconds: float, *, sample_rate: float | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Keep the start of each talker's speech, to limit the amount of training data.

    Parameters
    ----------
    X : sequence of length n_utterances
        Utterances, paths, waveforms or frame arrays.
    y : array-like of shape (n_utterances,)
        Who spoke each.
    seconds : float
        How much to keep of each talker. A talker with less keeps it all.
    sample_rate : float, default=None
        The rate of waveforms that do not carry their own.

    Returns
    -------
    X : ndarray of Utterance, shape (n_kept,)
        The utterances kept. One that crosses the limit is cut there, and loses its
        transcript.
    y : ndarray of shape (n_kept,)
        Who spoke each.

    See Also
    --------
    cut_utterances : Sets the length of each trial.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_talker import keep_first_seconds
    >>> X, y = keep_first_seconds([np.zeros((200, 12))] * 3, ["ada"] * 3, seconds=3)
    >>> [utterance.data.shape for utterance in X]
    [(200, 12), (100, 12)]
    """
    utterances, y = _checked(X, y, sample_rate)
    heard: dict[Any, float] = defaultdict(float)
    kept, rows = [], []
    for row, utterance in enumerate(utterances):
        length, rate = utterance.data.shape[0], rate_of(utterance)
        room = _count_rows(seconds, utterance) - round(heard[y[row]] * rate)
        if room > 0:
            kept.append(utterance if length <= room else _excerpt(utterance, 0, room))
            rows.append(row)
        heard[y[row]] += length / rate
    return object_array(kept), y[rows]


def _checked(
    X: Any, y: ArrayLike, sample_rate: float | None
) -> tuple[Iterator[Utterance], np.ndarray]:
    items = as_items(X)
    return check_utterances(items, sample_rate), check_labels(y, len(items))


def rate_of(utterance: Utterance) -> float:
    """Return the rows per second of a checked utterance."""
    return utterance.sample_rate or DEFAULT_FRAME_RATE


def _count_rows(seconds: float, utterance: Utterance) -> int:
    rate = rate_of(utterance)
    if not 1 / rate <= seconds < np.inf:
        raise ValueError(
            f"seconds must be finite and at least one sample or frame ({1 / rate:g} "
            f"s), got {seconds!r}."
        )
    return round(seconds * rate)


def _excerpt(utterance: Utterance, start: int, stop: int) -> Utterance:
    time = utterance.start + start / rate_of(utterance)
    return replace(
        utterance, data=utterance.data[start:stop], transcript=None, start=time
    )


def _join(parts: dict[int, Utterance]) -> Utterance:
    """Join utterances, which are keyed by their rows for the error message."""
    first, *_ = utterances = parts.values()
    if len({(rate_of(part), part.data.shape[1:]) for part in utterances}) > 1:
        raise ValueError(f"Cannot join utterances of different rate or width: {parts}.")
    concatenate = sparse.vstack if sparse.issparse(first.data) else np.concatenate
    transcripts = [p.transcript for p in utterances if p.transcript is not None]
    return Utterance(
        concatenate([part.data for part in utterances]),
        sample_rate=first.sample_rate,
        transcript=" ".join(transcripts) if len(transcripts) == len(parts) else None,
        source=" + ".join(part.source for part in utterances if part.source) or None,
        start=first.start,
    )
