"""Transformers that rework each utterance's frames."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._core import (
    FLAG,
    NONE,
    POSITIVE,
    Batch,
    Rule,
    atomic,
    check_batch,
    check_rules,
    forget_fit,
    integer,
    like,
    number,
    one_of,
)
from .._kernels import slopes
from ._sequences import SequenceTransformerMixin


class FrameTransformer(SequenceTransformerMixin, BaseEstimator, ABC):
    """Map each frame to a new one, a block of utterances at a time."""

    def _takes_rows(self) -> bool:
        """Tell whether frames are treated alone, so that a 2-D `X` makes sense."""
        return False

    def _fit(self, batch: Batch) -> None:
        for block in batch.blocks():
            block.frames  # noqa: B018 (packing checks the values)

    @abstractmethod
    def _transform(self, batch: Batch) -> list[Any]:
        """Return the new frames of each utterance."""

    @atomic
    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the frames, and learn what the transformer needs from them.

        Parameters
        ----------
        X : list of Utterance or 2-D array, or array of shape (n, n_frames, n_features)
            The utterances, as frames.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The fitted transformer.
        """
        forget_fit(self)
        self._fit(check_batch(self, X, reset=True, rows=self._takes_rows()))
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Transform each utterance, keeping its rate and transcript.

        Parameters
        ----------
        X : list of Utterance or 2-D array, or array of shape (n, n_frames, n_features)
            The utterances, as frames.

        Returns
        -------
        frames : ndarray of shape (n,) or (n, n_frames, n_features_out)
            An `Utterance` for each one or, if `X` is a numeric array, another.
        """
        check_is_fitted(self)
        check_rules(self)
        batch = check_batch(self, X, reset=False, rows=self._takes_rows())
        arrays = [a for block in batch.blocks() for a in self._transform(block)]
        frames = like(batch.items, arrays)
        return frames[:, 0] if batch.is_table else frames

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class Deltas(FrameTransformer):
    """Append each feature's slope over time, from a regression line.

    The first and last frames are repeated to fill the window.

    Parameters
    ----------
    width : int, default=5
        Frames in the regression; odd.
    order : int, default=1
        1 appends deltas, 2 also their deltas, and so on.
    weight : float, default=1.0
        A factor on each order of slope. It matters to Euclidean distances only.
    suppress_energy : bool, default=False
        Whether to drop the first feature and keep its slopes. If that is the log
        energy, they do not depend on the level of the recording.

    Attributes
    ----------
    n_features_in_ : int
        Features a frame.

    See Also
    --------
    CepstralNormalizer : Removes the channel, which slopes already ignore.
    FrameUnion : Joins the frames of several front ends.

    References
    ----------
    S. Furui, "Cepstral analysis technique for automatic speaker verification", IEEE
    Transactions on Acoustics, Speech, and Signal Processing 29(2), 1981.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_talker import Deltas
    >>> ramp = 2.0 * np.arange(5)[:, None]
    >>> Deltas().fit_transform([ramp])[0].data.T
    array([[0. , 2. , 4. , 6. , 8. ],
           [1. , 1.6, 2. , 1.6, 1. ]])
    """

    _rules: ClassVar = {
        "width": Rule(
            "an odd integer from 3 to 999",
            lambda width: integer(3, 999).allows(width) and width % 2,
        ),
        "order": integer(1, 9),
        "weight": number(),
        "suppress_energy": FLAG,
    }

    def __init__(
        self,
        width: int = 5,
        *,
        order: int = 1,
        weight: float = 1.0,
        suppress_energy: bool = False,
    ) -> None:
        self.width = width
        self.order = order
        self.weight = weight
        self.suppress_energy = suppress_energy

    def _transform(self, batch: Batch) -> list[Any]:
        orders = [batch.dense_frames()]
        for _ in range(self.order):
            orders.append(slopes(orders[-1], batch.offsets, self.width // 2))
            orders[-1] *= self.weight
        orders[0] = orders[0][:, int(self.suppress_energy) :]
        return batch.unpack(np.hstack(orders))


class CepstralNormalizer(FrameTransformer):
    """Remove the mean of each feature, and optionally its scale.

    A microphone or line adds a constant to cepstra, which an utterance's own mean
    reveals. In a short utterance that mean mostly reflects the words and the talker,
    so `prior_seconds` can pull it towards the mean of the training data.

    Parameters
    ----------
    per : {"utterance", "corpus"}, default="utterance"
        Whose statistics to use: each utterance's own, or those seen in `fit`, as
        `StandardScaler` would.
    scale : bool, default=False
        Whether to divide by the standard deviation too.
    prior_seconds : float, default=0
        How much speech the training statistics count for beside an utterance's own.
        An utterance of this length loses half of its offset.
    piece_seconds : float, default=None
        Treat a longer utterance as equal pieces of about this length, each with its own
        statistics, so that its features do not depend on how long it is.

    Attributes
    ----------
    mean_, var_ : ndarray of shape (n_features,)
        Statistics of the training frames.
    n_features_in_ : int
        Features a frame.

    See Also
    --------
    Deltas : Slopes, on which a constant has no effect.
    SpeechDetector : Cuts the pauses, which would otherwise enter the mean.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_talker import CepstralNormalizer
    >>> X = [np.array([[1.0], [3.0]]), np.array([[10.0], [11.0], [12.0]])]
    >>> [u.data.ravel().tolist() for u in CepstralNormalizer().fit_transform(X)]
    [[-1.0, 1.0], [-1.0, 0.0, 1.0]]
    """

    _rules: ClassVar = {
        "per": one_of("utterance", "corpus"),
        "scale": FLAG,
        "prior_seconds": number(),
        "piece_seconds": NONE | POSITIVE,
    }

    def __init__(
        self,
        per: str = "utterance",
        *,
        scale: bool = False,
        prior_seconds: float = 0,
        piece_seconds: float | None = None,
    ) -> None:
        self.per = per
        self.scale = scale
        self.prior_seconds = prior_seconds
        self.piece_seconds = piece_seconds

    def _takes_rows(self) -> bool:
        return self.per == "corpus"

    def _fit(self, batch: Batch) -> None:
        sums = (b.dense_frames().sum(axis=0, dtype=float) for b in batch.blocks())
        self.mean_ = sum(sums) / batch.n_frames
        squares = (((b.frames - self.mean_) ** 2).sum(axis=0) for b in batch.blocks())
        self.var_ = sum(squares) / batch.n_frames

    def _transform(self, batch: Batch) -> list[Any]:
        frames, pieces, rates = batch.dense_frames(), batch, batch.rates()
        if self.piece_seconds is not None:
            counts = np.rint(batch.lengths / rates / self.piece_seconds)
            counts = counts.clip(1, batch.lengths).astype(int)
            cuts = map(np.array_split, batch.unpack(frames), counts)
            pieces = Batch.of([piece for cut in cuts for piece in cut])
            rates = rates.repeat(counts)
        return batch.unpack(self._normalize(frames, pieces, rates))

    def _normalize(
        self, frames: np.ndarray, batch: Batch, rates: np.ndarray
    ) -> np.ndarray:
        seconds = (batch.lengths / rates)[:, None]
        own = seconds / (seconds + self.prior_seconds) * (self.per == "utterance")

        def per_frame(statistics: np.ndarray) -> np.ndarray:
            return np.repeat(statistics.astype(frames.dtype), batch.lengths, axis=0)

        means = own * batch.means(frames) + (1 - own) * self.mean_
        centered = frames - per_frame(means)
        if not self.scale:
            return centered
        squares = np.square(centered, dtype=float)
        variances = own * batch.means(squares) + (1 - own) * self.var_
        varies = variances > 1e-20 * (1 + 1e-4 * means**2)  # by more than rounding
        deviations = np.sqrt(np.where(varies, variances, 1))
        return centered / per_frame(deviations)
