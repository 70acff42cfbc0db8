"""Embeddings from a pretrained network."""

import math
import os
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from .._core import (
    JOBS,
    NONE,
    SAMPLE_RATE,
    Rule,
    atomic,
    check_recordings,
    check_rules,
    describe,
    forget_fit,
    number,
    one_of,
    thread_map,
    threads,
)
from ..features import FilterBank, resample
from ..io import check_waveform, waveform_rate
from ._network import FRAMEWORKS, MIN_FRAMES, Network, open_network

DEFAULT_MODEL = (
    "hf://csukuangfj/speaker-embedding-models/"
    "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx"
)

_BATCH_FRAMES = 800  # run at once: enough to hide overheads, few enough for the cache
_BLOCK_PIECES = 128  # gathered, so that clips of one length can share a batch


class NeuralEmbedding(TransformerMixin, BaseEstimator):
    """The embedding of a pretrained 3D-Speaker or WeSpeaker network.

    It needs the ``neural`` extra, and no `fit`. Audio is resampled to the network's
    rate and analysed as in its training. Nothing is cut out, not even silence.

    Parameters
    ----------
    model : str or path, default=3D-Speaker's CAM++
        The path of an ONNX file, or a file on the Hugging Face hub, written
        ``"hf://owner/repository/file.onnx"``, with ``@revision`` after the repository
        if wanted. That is downloaded on first use, and cached. The default has 28 MB.
    framework : {"3d-speaker", "wespeaker"}, default=None
        The toolkit that trained the network, which decides its features. By default
        the file's metadata tell, or else the names of its input and output.
    max_seconds : float, default=60
        A longer recording is embedded in equal pieces, whose vectors are averaged.
        This bounds the network's memory.
    sample_rate : float, default=None
        The rate of waveforms that do not state their own.
    n_jobs : int, default=None
        Threads, each of which takes whole recordings or pieces.

    See Also
    --------
    FilterBank : The features that the network is given.
    IVector, Supervector : Embeddings that are trained on your own speech.
    PLDAClassifier : Scores embeddings against enrolled talkers.

    References
    ----------
    .. [1] H. Wang, S. Zheng, Y. Chen, L. Cheng and Q. Chen, "CAM++: a fast and
       efficient network for speaker verification using context-aware masking",
       Interspeech, 2023.

    Examples
    --------
    >>> from sklearn_talker import NeuralEmbedding
    >>> NeuralEmbedding().transform(["a.wav", "b.wav"]).shape  # doctest: +SKIP
    (2, 192)
    """

    _rules: ClassVar = {
        "model": Rule(
            "a path or an 'hf://' address", lambda v: isinstance(v, str | os.PathLike)
        ),
        "framework": NONE | one_of(*FRAMEWORKS),
        "max_seconds": number(1),
        "sample_rate": SAMPLE_RATE,
        "n_jobs": JOBS,
    }

    def __init__(
        self,
        model: str | os.PathLike = DEFAULT_MODEL,
        *,
        framework: str | None = None,
        max_seconds: float = 60,
        sample_rate: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.model = model
        self.framework = framework
        self.max_seconds = max_seconds
        self.sample_rate = sample_rate
        self.n_jobs = n_jobs

    @atomic
    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the network and the form of `X`. Nothing is learned.

        Parameters
        ----------
        X : list of Utterance, path or waveform, or array of shape (n, n_samples)
            The recordings. Files are opened for their headers only.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The transformer.
        """
        forget_fit(self)
        for position, item in enumerate(check_recordings(X, self, reset=True)):
            waveform_rate(position, item, self.sample_rate)
        open_network(self.model).framework(self.framework)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Embed each recording.

        Parameters
        ----------
        X : list of Utterance, path or waveform, or array of shape (n, n_samples)
            The recordings. Paths are decoded one at a time.

        Returns
        -------
        embeddings : ndarray of float32, of shape (n, n_features_out)
            One row for each recording, not normalised.
        """
        check_rules(self)
        items = check_recordings(X, self, reset=False)
        network = open_network(self.model)
        embeddings = np.zeros((len(items), network.n_features), np.float32)
        pieces = self._pieces(items, network)
        with threads(self.n_jobs):
            while block := list(islice(pieces, _BLOCK_PIECES)):
                batches = list(_batches(block, network))
                results = thread_map(
                    lambda batch: network(np.stack([p.frames for p in batch])), batches
                )
                for batch, vectors in zip(batches, results, strict=True):
                    for piece, vector in zip(batch, vectors, strict=True):
                        embeddings[piece.row] += piece.share * vector
        if not np.isfinite(embeddings).all():
            row = int(np.isfinite(embeddings).all(axis=1).argmin())
            raise ValueError(
                f"{network.path} gives NaN or infinity for the "
                f"{describe(row, items[row])}. Is the file damaged?"
            )
        return embeddings

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns ``neuralembedding0``, ``neuralembedding1`` and so on.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        names : ndarray of str objects, of shape (n_features_out,)
            The names.
        """
        prefix, size = type(self).__name__.lower(), open_network(self.model).n_features
        return np.array([f"{prefix}{i}" for i in range(size)], object)

    def checksum(self) -> str:
        """Identify the network, since the vectors of two networks cannot be compared.

        Returns
        -------
        checksum : str
            The SHA-256 of its file, in hexadecimal.
        """
        check_rules(self)
        return open_network(self.model).checksum

    def _pieces(self, items: Any, network: Network) -> Iterator["_Piece"]:
        framework, rate = network.framework(self.framework), network.sample_rate
        bank = _filter_bank(network.n_filters, framework.window, rate)
        for row, item in enumerate(items):
            waveform = check_waveform(row, item, self.sample_rate, max_rate=rate)
            samples = resample(waveform, rate)
            n_pieces = math.ceil(len(samples) / (self.max_seconds * rate))
            for part in np.array_split(samples, n_pieces):
                frames = bank.transform([framework.full_scale * part])[0].data
                if len(frames) < MIN_FRAMES:
                    frames = np.resize(frames, (MIN_FRAMES, network.n_filters))
                mean = frames.mean(axis=0, dtype=float).astype(np.float32)
                yield _Piece(row, 1 / n_pieces, frames - mean)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


@lru_cache
def _filter_bank(n_filters: int, window: str, rate: float) -> FilterBank:
    bank = FilterBank(n_filters, window=window, sample_rate=rate, analysis_rate=rate)
    return bank.fit([np.zeros(1)])


class _Piece(NamedTuple):
    """The network's input for one `share` of the recording in a `row` of `X`."""

    row: int
    share: float
    frames: np.ndarray


def _batches(block: list[_Piece], network: Network) -> Iterator[list[_Piece]]:
    """Group pieces of one length. Padding the others would change their vectors."""
    by_length = defaultdict(list)
    for piece in block:
        by_length[len(piece.frames)].append(piece)
    for length, pieces in by_length.items():
        size = max(_BATCH_FRAMES // length, 1) if network.takes_batches else 1
        for start in range(0, len(pieces), size):
            yield pieces[start : start + size]
