"""I-vectors: factor analysis of an utterance's statistics under a UBM."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from scipy.linalg import lapack
from sklearn.base import ClassNamePrefixFeaturesOutMixin
from sklearn.utils import gen_batches
from sklearn.utils.extmath import randomized_svd

from .._core import Batch, integer, number
from .._kernels import SYSTEMS, solve_posteriors
from ._base import UBMEmbedding

_CHUNK = 104  # utterances whose posterior covariances are held at once
_GROUP = 512  # utterances that one thread embeds
_RELEVANCE = 16  # of the MAP supervectors whose principal axes start EM
_RIDGE = 1e-6  # keeps the M-step solvable for a Gaussian that has no frames


class IVector(ClassNamePrefixFeaturesOutMixin, UBMEmbedding):
    """The i-vector: an utterance's place in a total-variability space.

    A universal background model (UBM) is trained on all frames. An utterance is taken
    to shift the UBM's means by ``T @ w``, where ``w`` is standard normal. The matrix
    ``T`` is trained by EM, without labels, and the i-vector is the posterior mean of
    ``w``. It describes the channel and the words as well as the talker, so follow it
    with `PLDAClassifier`. Training wants thousands of utterances.

    Parameters
    ----------
    n_components : int, default=100
        Length of an i-vector. Components beyond the number of training utterances, or
        of values in the UBM's means, are zero.
    n_mixtures : int, default=64
        Gaussians in the UBM. There are fewer if the frames are too few for them.
    max_iter : int, default=10
        Most EM iterations. They start from the principal axes of the supervectors, and
        each ends with a minimum-divergence step.
    tol : float, default=1e-3
        They stop when the log-likelihood of a frame rises by less than this.
    random_state : int, RandomState instance or None, default=0
        Seeds the UBM and the search for principal axes.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_mixtures, n_features)
        The columns of ``T``, in the standard deviations of each Gaussian.
    weights_ : ndarray of shape (n_mixtures,)
        The UBM's weights.
    means_, covariances_ : ndarray of shape (n_mixtures, n_features)
        Its means and variances.
    log_likelihood_curve_ : ndarray of shape (n_iterations,)
        The log-likelihood per frame, over the UBM's, at the start of each iteration.
    n_iter_ : int
        EM iterations that were run.
    n_features_in_ : int
        Features a frame.

    See Also
    --------
    Supervector : All of the adapted means, which needs far less training speech.
    PLDAClassifier : Scores i-vectors against enrolled talkers.

    References
    ----------
    .. [1] N. Dehak, P. Kenny, R. Dehak, P. Dumouchel and P. Ouellet, "Front-end factor
       analysis for speaker verification", IEEE Transactions on Audio, Speech, and
       Language Processing 19(4), 2011.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn_talker import MFCC, IVector
    >>> from sklearn_talker.datasets import make_talkers
    >>> X = make_talkers(3, 10, random_state=0).data
    >>> make_pipeline(MFCC(), IVector(5, n_mixtures=4)).fit_transform(X).shape
    (30, 5)
    """

    _rules: ClassVar = UBMEmbedding._rules | {
        "n_components": integer(1, 2048),
        "max_iter": integer(),
        "tol": number(),
    }

    def __init__(
        self,
        n_components: int = 100,
        *,
        n_mixtures: int = 64,
        max_iter: int = 10,
        tol: float = 1e-3,
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.n_mixtures = n_mixtures
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _groups(self, batch: Batch) -> Iterator[Batch]:
        # A block holds too few long utterances to pay for the components' products.
        return map(batch.take, gen_batches(len(batch), _GROUP))

    def _fit(self, batch: Batch, y: Any) -> None:
        statistics = self._gather(batch)
        components, curve = self._principal_axes(statistics), []
        for _ in range(self.max_iter):
            components, likelihood = _em_step(components, statistics)
            curve.append(likelihood / batch.n_frames)
            if len(curve) > 1 and abs(curve[-1] - curve[-2]) < self.tol:
                break
        self.components_, self.n_iter_ = components, len(curve)
        self.log_likelihood_curve_ = np.array(curve)

    def _principal_axes(self, statistics: np.ndarray) -> np.ndarray:
        """Return components from which EM needs only a few iterations."""
        shifts = statistics[..., 1:] / (statistics[..., :1] + _RELEVANCE)
        scales = np.sqrt(self.weights_, dtype=np.float32)[:, None]
        shifts *= scales
        _, lengths, axes = randomized_svd(
            shifts.reshape(len(shifts), -1),
            self.n_components,
            n_iter=1,
            random_state=self.random_state,
        )
        components = np.zeros((self.n_components, *shifts.shape[1:]), np.float32)
        axes *= lengths[:, None] / np.sqrt(len(shifts))
        components[: len(axes)] = axes.reshape(-1, *shifts.shape[1:]) / scales
        return components

    def _embed(self, statistics: np.ndarray) -> np.ndarray:
        grams = _grams(self.components_)
        means = [
            _posteriors(self.components_, grams, *_split(chunk), False)[0].T
            for chunk in _chunks(statistics)
        ]
        return np.ascontiguousarray(np.vstack(means), np.float32)


def _grams(components: np.ndarray) -> np.ndarray:
    """Return the precision that a frame of each Gaussian adds, as a packed triangle."""
    by_gaussian = components.swapaxes(0, 1).astype(float, order="C")
    return np.array([_pack((rows @ rows.T).T) for rows in by_gaussian])  # Fortran order


def _posteriors(
    components: np.ndarray,
    grams: np.ndarray,
    counts: np.ndarray,
    sums: np.ndarray,
    second_moments: bool,
) -> tuple[np.ndarray, np.ndarray, float]:
    """Return i-vectors and packed second moments as columns, and their log volume."""
    n, padding = len(counts), [(0, -len(counts) % SYSTEMS), (0, 0)]
    projections = sums @ components.reshape(len(components), -1).T
    means = np.pad(projections, padding).T.astype(float, order="C")
    moments = grams.T @ np.pad(counts, padding).T
    log_volume = solve_posteriors(moments, means, second_moments)
    return means[:, :n], moments[:, :n], log_volume


def _expect(
    components: np.ndarray, grams: np.ndarray, statistics: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Return four sums over the utterances.

    They are the i-vectors' second moments, weighted by each Gaussian's count and then
    plain; their products with the statistics; and the posteriors' log volumes.
    """
    counts, sums = _split(statistics)
    means, moments, log_volume = _posteriors(components, grams, counts, sums, True)
    cross = means.astype(np.float32) @ sums
    return counts.T @ moments.T, moments.sum(axis=1), cross, log_volume


def _em_step(
    components: np.ndarray, statistics: np.ndarray
) -> tuple[np.ndarray, float]:
    """Return better components, and the old ones' log-likelihood over the UBM's."""
    rank, grams = len(components), _grams(components)
    totals: list[Any] = [0.0] * 4
    for chunk in _chunks(statistics):
        sums = _expect(components, grams, chunk)
        totals = [total + part for total, part in zip(totals, sums, strict=True)]
    by_gaussian, overall, cross, log_volume = totals
    likelihood = log_volume + float(np.vdot(cross, components)) / 2
    # Minimum divergence: absorb the i-vectors' covariance, leaving the identity.
    root, _ = lapack.dpotrf(_unpack(overall / len(statistics), rank), lower=True)
    updated = cross.reshape(components.shape)
    for c, moment in enumerate(by_gaussian):
        solvable = _unpack(moment, rank) + _RIDGE * np.eye(rank)
        _, solution, _ = lapack.dposv(solvable, updated[:, c], lower=True)
        updated[:, c] = root.T @ solution
    return updated, likelihood


def _chunks(statistics: np.ndarray) -> Iterator[np.ndarray]:
    return (statistics[rows] for rows in gen_batches(len(statistics), _CHUNK))


def _split(statistics: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each utterance's counts, and its sums as one row."""
    sums = statistics[..., 1:].reshape(len(statistics), -1)
    return statistics[..., 0].astype(float), sums


def _pack(matrix: np.ndarray) -> np.ndarray:
    """Return the lower triangle, which halves the work on symmetric matrices."""
    return lapack.dtrttp(matrix, uplo="L")[0]


def _unpack(triangle: np.ndarray, size: int) -> np.ndarray:
    return lapack.dtpttr(size, triangle, uplo="L")[0]
