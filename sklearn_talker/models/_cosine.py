"""The long-term-mean talker model."""

import numpy as np

from .._core import Batch
from ._base import Statistics, TalkerModel


class CosineModel(TalkerModel):
    """The direction of a talker's mean vector.

    The score is the cosine between that direction and an utterance's mean frame, or 0
    if either is zero. On cepstra this is the long-term-statistics baseline; centre
    them first with ``CepstralNormalizer(per="corpus", scale=True)``. The rows of a 2-D
    `X` can be embeddings from any outside extractor.

    Attributes
    ----------
    direction_ : ndarray of shape (n_features,)
        The unit vector along the sum of the training utterances' unit mean vectors.
    n_features_in_ : int
        Features a frame.

    See Also
    --------
    GMM : Models the frames themselves, and not only their mean.
    PLDAClassifier : Scores embeddings by what varies within and between talkers.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_talker import CosineModel
    >>> model = CosineModel().fit(np.array([[2.0, 0.0], [5.0, 0.0]]))
    >>> model.score_samples(np.array([[3.0, 4.0], [0.0, 1.0]]))
    array([0.6, 0. ])
    """

    _takes_rows = True

    def _fit(self, batch: Batch) -> None:
        self.statistics_ = Statistics()
        self._update(batch)

    def _expect(self, batch: Batch) -> Statistics:
        return Statistics(sums=_unit(batch.means(batch.dense_frames())).sum(axis=0))

    def _maximize(self) -> None:
        self.direction_ = _unit(self.statistics_.sums)

    def _score(self, batch: Batch) -> np.ndarray:
        return _unit(batch.means(batch.dense_frames())) @ self.direction_


def _unit(vectors: np.ndarray) -> np.ndarray:
    norms = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(norms > 0, norms, 1)
