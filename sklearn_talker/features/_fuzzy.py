"""Fuzzy vector quantisation, which turns frames into soft symbols."""

from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_array

from .._core import Batch, integer, number, train_codebook
from .._kernels import center, nearest
from ._frames import FrameTransformer


class FuzzyQuantizer(FrameTransformer):
    """Replace each frame by its memberships of the nearest codewords.

    Put it ahead of a `VerificationClassifier` of `DiscreteHMM` models: their
    likelihoods can only be compared if all talkers share one codebook. A membership
    is proportional to ``distance ** (-2 / (fuzziness - 1))``, and a frame's sum to 1.
    Each output `Utterance` holds a sparse array of shape (n_frames, n_codewords); a
    numeric array, whose rows may be frames, gives a dense one.

    Parameters
    ----------
    n_codewords : int, default=256
        Size of the codebook, which is grown by LBG splitting.
    n_neighbors : int, default=5
        Codewords that share a frame. 1 is plain quantisation.
    fuzziness : float, default=1.5
        Above 1. Higher values share a frame more evenly.
    max_iter : int, default=20
        Most Lloyd iterations at each codebook size.
    tol : float, default=1e-2
        They stop when the distortion falls by less than this fraction.
    random_state : int, RandomState instance or None, default=0
        Seeds the directions of the splits.

    Attributes
    ----------
    codebook_ : ndarray of shape (n_codewords, n_features)
        The codewords.
    origin_ : ndarray of shape (n_features,)
        The point that frames are centred on before single-precision arithmetic.
    distortion_curve_ : ndarray of shape (n_iterations,)
        The mean squared distance of the training frames from their cells' means, at
        each Lloyd iteration of the final size.
    n_iter_ : int
        Lloyd iterations at the final size.
    n_features_in_ : int
        Features a frame.

    See Also
    --------
    DiscreteHMM : The model that takes these memberships.
    VQCodebook : A codebook as the model of a talker.

    References
    ----------
    .. [1] T. Matsui and S. Furui, "Comparison of text-independent speaker recognition
       methods using VQ-distortion and discrete/continuous HMM's", IEEE Transactions on
       Speech and Audio Processing 2(3), 1994.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_talker import FuzzyQuantizer
    >>> quantizer = FuzzyQuantizer(2, fuzziness=2).fit([np.array([[0.0], [3.0]])])
    >>> memberships = quantizer.transform([np.array([[1.0]])])[0].data
    >>> np.sort(memberships.toarray()).round(3)
    array([[0.2, 0.8]])
    """

    _rules: ClassVar = {
        "n_codewords": integer(1, 4096),
        "n_neighbors": integer(),
        "fuzziness": number(1, strict=True),
        "max_iter": integer(),
        "tol": number(),
    }

    def __init__(
        self,
        n_codewords: int = 256,
        *,
        n_neighbors: int = 5,
        fuzziness: float = 1.5,
        max_iter: int = 20,
        tol: float = 1e-2,
        random_state: Any = 0,
    ) -> None:
        self.n_codewords = n_codewords
        self.n_neighbors = n_neighbors
        self.fuzziness = fuzziness
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def _takes_rows(self) -> bool:
        return True

    def _fit(self, batch: Batch) -> None:
        self.origin_, self.codebook_, _, self.n_iter_ = train_codebook(self, batch)

    def _transform(self, batch: Batch) -> list[Any]:
        k = min(self.n_neighbors, len(self.codebook_))
        frames = batch.centered(self.origin_)
        labels, distances = nearest(frames, center(self.codebook_, self.origin_), k)
        distances += np.finfo(np.float32).tiny  # a frame may lie on a codeword
        shares = (distances[0] / distances) ** (1 / (self.fuzziness - 1))
        shares = (shares / shares.sum(axis=0)).astype(batch.frames.dtype)
        rows = np.arange(0, shares.size + 1, k, dtype=np.int32)

        def sparse(values: np.ndarray, columns: np.ndarray) -> csr_array:
            parts = values.ravel(), columns.ravel(), rows[: len(values) + 1].copy()
            return csr_array(parts, (len(values), len(self.codebook_)))

        if isinstance(batch.items, np.ndarray):
            return batch.unpack(sparse(shares.T, labels.T).toarray())
        return list(map(sparse, batch.unpack(shares.T), batch.unpack(labels.T)))
