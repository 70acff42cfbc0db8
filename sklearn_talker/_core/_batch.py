"""Utterances packed into contiguous frames plus offsets, as the kernels take them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import scipy.sparse

from .._kernels import center
from ._check import (
    Items,
    all_finite,
    as_items,
    check_frames,
    describe,
    object_array,
    take,
)
from ._utterance import DEFAULT_FRAME_RATE, Utterance

#: Frames packed at a time: enough to hide Python's overhead, few enough for the cache.
BLOCK_FRAMES = 16_384

_SHORTEST_WAVEFORM = 800  # samples: a tenth of a second at 8 kHz
_LEAST_SMOOTHNESS = 0.5  # the correlation of adjacent samples; features have about 0


class Batch:
    """Utterances of frames, packed on first use.

    Parameters
    ----------
    items : list or ndarray of shape (n_utterances, n_frames, n_features)
        The utterances as the user gave them.
    arrays : list or ndarray
        Each one's frames.
    lengths, positions : ndarray of shape (n_utterances,)
        Each one's number of frames, and its place in the user's `X`.
    n_features : int
        The width that all must have.
    """

    #: Whether the utterances are the rows of a 2-D `X`.
    is_table = False

    def __init__(
        self,
        items: Items,
        arrays: Items,
        lengths: np.ndarray,
        positions: np.ndarray,
        n_features: int,
    ) -> None:
        self.items, self.arrays, self.lengths = items, arrays, lengths
        self.positions, self.n_features = positions, n_features
        self.offsets = np.concatenate([[0], np.cumsum(lengths)])
        self.n_frames = int(self.offsets[-1])
        self._centered = np.empty(0), np.empty(0)

    @classmethod
    def of(cls, items: Items) -> "Batch":
        """Measure the utterances, leaving their values to be checked when packed."""
        n_features = check_frames(0, items[0], None).shape[1]
        positions = np.arange(len(items))
        if isinstance(items, np.ndarray):
            lengths = np.full(len(items), items.shape[1])
            return cls(items, items, lengths, positions, n_features)
        arrays = [item.data if type(item) is Utterance else item for item in items]
        try:
            lengths = np.array([array.shape[0] for array in arrays])
        except (AttributeError, IndexError):  # nested lists, or something to refuse
            arrays = [check_frames(i, item, n_features) for i, item in enumerate(items)]
            lengths = np.array([array.shape[0] for array in arrays])
        return cls(items, arrays, lengths, positions, n_features)

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def frames(self) -> Any:
        """All frames, of shape (n_frames, n_features): float32, float64 or CSR."""
        try:
            frames = self._concatenate()
            if frames.shape[1:] == (self.n_features,) and self.lengths.all():
                dtype = np.result_type(frames.dtype, np.float32)
                if dtype.kind == "f" and all_finite(frames):
                    return frames.astype(min(dtype, np.dtype(float)), copy=False)
        except (TypeError, ValueError):
            pass
        # Only a faulty batch pays for a look at each utterance.
        for position, item in zip(self.positions, self.items, strict=True):
            check_frames(position, item, self.n_features)
        raise ValueError("X mixes dense and sparse frames.")

    def dense_frames(self) -> np.ndarray:
        """Return `frames` for a kernel, which takes no codeword memberships."""
        if not isinstance(self.frames, np.ndarray):
            raise ValueError(
                f"The {self.name(0)} holds sparse frames, as from FuzzyQuantizer. "
                "Only DiscreteHMM takes those."
            )
        return self.frames

    def centered(self, origin: np.ndarray) -> np.ndarray:
        """Return ``frames - origin`` as float32, reusing the last result if it fits."""
        if self._centered[0] is not origin:
            self._centered = origin, center(self.dense_frames(), origin)
        return self._centered[1]

    def _concatenate(self) -> Any:
        if isinstance(self.arrays, np.ndarray):
            return np.array(self.arrays, order="C").reshape(self.n_frames, -1)
        if scipy.sparse.issparse(self.arrays[0]):
            return scipy.sparse.vstack(self.arrays, format="csr")
        return np.ascontiguousarray(np.concatenate(self.arrays))

    def take(self, which: Any) -> "Batch":
        """Return the utterances at a slice or an array of indices."""
        items, arrays = take(self.items, which), take(self.arrays, which)
        lengths, positions = self.lengths[which], self.positions[which]
        part = Batch(items, arrays, lengths, positions, self.n_features)
        part.is_table = self.is_table
        return part

    def as_given(self) -> Items:
        """Return the utterances in the user's form, for an outside estimator."""
        return self.frames if self.is_table else self.items

    def blocks(self) -> Iterator["Batch"]:
        """Yield runs of whole utterances: all at once, or an even number of runs."""
        if self.n_frames <= BLOCK_FRAMES:
            yield self
            return
        n_blocks = 2 * -(-self.n_frames // (2 * BLOCK_FRAMES))
        marks = np.linspace(0, self.n_frames, n_blocks + 1)[1:-1]
        cuts = np.unique([0, *np.searchsorted(self.offsets, marks), len(self)])
        for start, stop in pairwise(cuts):
            yield self.take(slice(start, stop))

    def means(self, values: np.ndarray) -> np.ndarray:
        """Average per-frame `values` over each utterance, in double precision."""
        totals = np.add.reduceat(values, self.offsets[:-1], dtype=np.float64)
        return (totals.T / self.lengths).T

    def rates(self) -> np.ndarray:
        """Return each utterance's frames per second."""
        stated = (getattr(item, "sample_rate", None) for item in self.items)
        return np.array([rate or DEFAULT_FRAME_RATE for rate in stated])

    def transcripts(self) -> list[str | None]:
        """Return each utterance's transcript."""
        return [getattr(item, "transcript", None) for item in self.items]

    def name(self, index: int) -> str:
        """Name an utterance for an error message."""
        return describe(self.positions[index], self.items[index])

    def unpack(self, frames: Any) -> list[Any]:
        """Cut rows that match `frames` back into utterances."""
        return [frames[start:stop] for start, stop in pairwise(self.offsets.tolist())]


def check_batch(estimator: Any, X: Any, *, reset: bool, rows: bool = False) -> Batch:
    """Return `X` as a batch, and set or check the estimator's `n_features_in_`.

    The rows of a 2-D `X` count as one-frame utterances if `rows`, and are otherwise
    refused.
    """
    name = type(estimator).__name__
    items = X if isinstance(X, Batch) else as_items(X, estimator, reset=reset)
    if rows and isinstance(items, list) and _are_vectors(items):
        items = np.array(items)
    if isinstance(items, np.ndarray) and items.ndim == 2:
        if not rows:
            raise ValueError(
                f"{name} needs the frames of each utterance in time order, but X is "
                f"one 2-D array of shape {items.shape}. Pass a list with one "
                "(n_frames, n_features) array an utterance: [X] if it is just one."
            )
        batch = Batch.of(items[:, None])
        batch.is_table = True
    else:
        batch = items if isinstance(items, Batch) else Batch.of(items)
    if reset:
        _refuse_audio(items)
        estimator.n_features_in_ = batch.n_features
    elif batch.n_features != estimator.n_features_in_:
        raise ValueError(
            f"X has {batch.n_features} features, but {name} is expecting "
            f"{estimator.n_features_in_} features as input (see {batch.name(0)})."
        )
    return batch


def _refuse_audio(items: Any) -> None:
    """Refuse a table of waveforms, or a list of (n_channels, n_samples) arrays."""
    rows = items[0] if isinstance(items, list) else items
    if isinstance(rows, np.ndarray) and rows.ndim == 2 and _are_waveforms(rows):
        raise ValueError(
            f"X has rows of {rows.shape[1]} numbers that look like audio. If these are "
            "waveforms, put a front end such as MFCC first; if they really are "
            "features, give each utterance as Utterance(frames), with frames 2-D."
        )


def _are_vectors(items: list[Any]) -> bool:
    """Tell the unstacked rows of a table from anything else, such as waveforms."""
    first = items[0]
    return (
        all(isinstance(row, np.ndarray) and row.shape == first.shape for row in items)
        and first.ndim == 1
        and not _are_waveforms(items)
    )


def _are_waveforms(rows: Items) -> bool:
    """Tell whether rows are long, and swing smoothly about zero or hold one value."""
    if rows[0].size < _SHORTEST_WAVEFORM or rows[0].dtype.kind not in "if":
        return False
    sample = np.vstack(list(rows[:: 1 + len(rows) // 16])).astype(float)
    if not np.ptp(sample):
        return True
    sample /= np.abs(sample).max()
    steps = np.diff(sample).var() / 2
    is_smooth = steps < (1 - _LEAST_SMOOTHNESS) * sample.var(axis=1).mean()
    return is_smooth and abs(sample.mean()) < sample.std() / 2 and sample.min() < 0


def like(items: Items, arrays: Sequence[Any]) -> np.ndarray:
    """Return new `arrays` in the form of `items`, with their rates and transcripts."""
    if isinstance(items, np.ndarray):
        return np.stack(arrays)
    return object_array(
        [
            item.with_data(array) if isinstance(item, Utterance) else Utterance(array)
            for item, array in zip(items, arrays, strict=True)
        ]
    )
