"""Several front ends side by side."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._core import (
    DEFAULT_FRAME_RATE,
    Batch,
    Composite,
    as_items,
    atomic,
    forget_fit,
    having,
    like,
    named_parts,
)
from ._sequences import SequenceTransformerMixin


class FrameUnion(SequenceTransformerMixin, Composite):
    """Join the features of several transformers frame by frame.

    This is `FeatureUnion` for sequences. The parts must step at the same rate. A part
    with shorter windows has a few frames more, and loses them evenly from both ends so
    that the windows stay centred on each other.

    Parameters
    ----------
    transformer_list : list of (str, transformer)
        The parts, which may be pipelines. Reach their parameters as ``name__x``.

    Attributes
    ----------
    transformer_list_ : list of (str, transformer)
        Their fitted clones.

    See Also
    --------
    sklearn.pipeline.FeatureUnion : Joins transformers that give one row an utterance.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_talker import MFCC, FrameUnion, LPCCepstrum, Utterance
    >>> union = FrameUnion([("mel", MFCC(13)), ("lpc", LPCCepstrum(12))])
    >>> X = [Utterance(np.sin(np.arange(8000)), sample_rate=8000)]
    >>> union.fit_transform(X)[0].data.shape
    (98, 25)
    """

    _parts = "transformer_list"
    _rules: ClassVar = {"transformer_list": named_parts(having("fit", "transform"))}

    def __init__(self, transformer_list: list[tuple[str, Any]]) -> None:
        self.transformer_list = transformer_list

    @atomic
    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit a clone of each part.

        Parameters
        ----------
        X : list or array
            Utterances, in a form that every part accepts.
        y : array-like of shape (n,), default=None
            Passed on to the parts.

        Returns
        -------
        self : object
            The fitted transformer.
        """
        forget_fit(self)
        as_items(X, self, reset=True)
        self.transformer_list_ = [
            (name, clone(part).fit(X, y)) for name, part in self.transformer_list
        ]
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Transform with each part, and join the results.

        Parameters
        ----------
        X : list or array
            Utterances, in a form that every part accepts.

        Returns
        -------
        frames : ndarray of shape (n,) or (n, n_frames, n_features_out)
            An `Utterance` for each one, or, if `X` is a numeric array, another. An
            array cannot state a rate, so only frames at 100 a second are stacked.
        """
        check_is_fitted(self)
        names = [name for name, _ in self.transformer_list_]
        items = as_items(X, self)
        listed = list(items)  # stacked results would not state their frame rates
        parts = [
            Batch.of(as_items(part.transform(listed)))
            for _, part in self.transformer_list_
        ]
        lengths = np.array([part.lengths for part in parts])
        rates = np.array([part.rates() for part in parts])
        shortest = lengths.min(axis=0)
        # Windows differ by far less than a second.
        is_apart = (np.ptp(rates, axis=0) > 0) | (np.ptp(lengths, axis=0) > 20)
        if is_apart.any():
            i = int(is_apart.argmax())
            raise ValueError(
                f"The parts {names} give {parts[0].name(i)} {lengths[:, i]} frames at "
                f"{rates[:, i]} a second. Give them the same frame_step, and put any "
                "SpeechDetector ahead of the union."
            )
        starts = (lengths - shortest) // 2
        arrays = [part.unpack(part.dense_frames()) for part in parts]
        joined = [
            np.hstack(
                [a[i][s : s + n] for a, s in zip(arrays, starts[:, i], strict=True)]
            )
            for i, n in enumerate(shortest)
        ]
        is_regular = not np.ptp(shortest) and (rates == DEFAULT_FRAME_RATE).all()
        stacks = isinstance(items, np.ndarray) and is_regular
        return like(items if stacks else parts[0].items, joined)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
