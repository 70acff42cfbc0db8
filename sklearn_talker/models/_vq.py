"""The vector quantisation talker model."""

from typing import Any, ClassVar

import numpy as np

from .._core import Batch, integer, number, train_codebook
from .._kernels import center, distortions, hard_moments, nearest
from ._base import Statistics, TalkerModel


class VQCodebook(TalkerModel):
    """A codebook grown by LBG splitting.

    The score is minus the mean squared distance from each frame to its nearest
    codeword.

    Parameters
    ----------
    n_codewords : int, default=64
        Size of the codebook; it need not be a power of two.
    max_iter : int, default=20
        Most Lloyd iterations at each codebook size.
    tol : float, default=0.001
        They stop when the distortion falls by less than this fraction.
    random_state : int, RandomState instance or None, default=0
        Seeds the directions of the splits.

    Attributes
    ----------
    codebook_ : ndarray of shape (n_codewords, n_features)
        The codewords.
    distortion_curve_ : ndarray of shape (n_iterations,)
        The mean squared distance of the training frames from their cells' means, at
        each Lloyd iteration of the final size.
    n_iter_ : int
        Lloyd iterations at the final size.
    n_features_in_ : int
        Features a frame.

    See Also
    --------
    GMM : Adds variances and weights, and can be adapted from a background.
    FuzzyQuantizer : One such codebook for all talkers, as a transformer.

    References
    ----------
    .. [1] T. Matsui and S. Furui, "Comparison of Text-Independent Speaker Recognition
       Methods Using VQ-Distortion and Discrete/Continuous HMM's", IEEE Transactions
       on Speech and Audio Processing 2(3), 1994.
    .. [2] Y. Linde, A. Buzo and R. M. Gray, "An Algorithm for Vector Quantizer Design",
       IEEE Transactions on Communications 28(1), 1980.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_talker import VQCodebook
    >>> model = VQCodebook(2).fit([np.array([[0.0], [2.0], [10.0], [12.0]])])
    >>> np.sort(model.codebook_.ravel())
    array([ 1., 11.])
    >>> model.score_samples([np.array([[1.0], [13.0]])])
    array([-2.])
    """

    _rules: ClassVar = {
        "n_codewords": integer(),
        "max_iter": integer(),
        "tol": number(),
    }
    _takes_rows = True

    def __init__(
        self,
        n_codewords: int = 64,
        *,
        max_iter: int = 20,
        tol: float = 1e-3,
        random_state: Any = 0,
    ) -> None:
        self.n_codewords = n_codewords
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def _fit(self, batch: Batch) -> None:
        self.origin_, self.codebook_, labels, self.n_iter_ = train_codebook(self, batch)
        self.statistics_ = self._statistics(batch, labels)
        self._maximize()

    def _expect(self, batch: Batch) -> Statistics:
        codebook = center(self.codebook_, self.origin_)
        labels, _ = nearest(batch.centered(self.origin_), codebook, 1)
        return self._statistics(batch, labels[0])

    def _statistics(self, batch: Batch, labels: np.ndarray) -> Statistics:
        frames = batch.centered(self.origin_)
        counts, sums, _ = hard_moments(frames, labels, len(self.codebook_))
        return Statistics(counts=counts, sums=sums)

    def _maximize(self) -> None:
        counts = self.statistics_.counts[:, None]
        means = self.origin_ + self.statistics_.sums / np.maximum(counts, 1)
        self.codebook_ = np.where(counts > 0, means, self.codebook_)

    def _score(self, batch: Batch) -> np.ndarray:
        codebook = center(self.codebook_, self.origin_)
        return -batch.means(distortions(batch.centered(self.origin_), codebook))
