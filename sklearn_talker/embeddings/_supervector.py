"""Mean supervectors of a UBM, with nuisance attribute projection."""

from typing import Any, ClassVar

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin
from sklearn.utils import check_random_state
from sklearn.utils.extmath import randomized_svd
from sklearn.utils.validation import check_is_fitted

from .._core import POSITIVE, Batch, check_batch, check_labels, integer, number
from .._kernels import discount
from ._base import UBMEmbedding

_MAX_EXAMPLES = 2000  # utterances that find the nuisance directions; more add nothing
_EXAMPLES_PER_DIRECTION = 8  # with fewer, the directions take in the voices too


class Supervector(ClassNamePrefixFeaturesOutMixin, UBMEmbedding):
    """How an utterance shifts the means of a universal background model (UBM).

    The shifts of all Gaussians are joined, the directions in which one talker's
    utterances vary are discounted, and the row is scaled to unit length. The discount
    is a soft nuisance attribute projection (NAP): the longer the utterance, the surer
    it is that a shift along such a direction is the room, microphone or words.

    Parameters
    ----------
    n_mixtures : int, default=128
        Most Gaussians in the UBM, which gets no more than one for 150 training frames.
    n_directions : int, default=60
        Most nuisance directions. They are learned if `fit` is given `y`.
    relevance : float, default=3.0
        Frames that the UBM's means count for, as in MAP adaptation.
    exponent : float, default=0.75
        A Gaussian's summed offsets are divided by this power of its frames plus
        `relevance`. 1 gives MAP-adapted means, and 0.5 makes all equally noisy.
    power : float, default=0.5
        Each shift is then raised to this power, keeping its sign. A steady sound moves
        a few Gaussians very far, and with 1 those outweigh the voice.
    nuisance_frames : float, default=200
        The length of an utterance in which the weakest direction is halved.
    random_state : int, RandomState instance or None, default=0
        Seeds the UBM and the search for directions.

    Attributes
    ----------
    weights_ : ndarray of shape (n_gaussians,)
        The UBM's weights.
    means_, covariances_ : ndarray of shape (n_gaussians, n_features)
        Its means and variances.
    center_ : ndarray of shape (n_gaussians, n_features)
        The average talker's shift, in standard deviations.
    directions_ : ndarray of shape (n_found, n_gaussians * n_features)
        The nuisance directions.
    strengths_ : ndarray of shape (n_found,)
        Their variances, over that of the weakest.
    n_features_in_ : int
        Features a frame.

    See Also
    --------
    SupervectorClassifier : Scores talkers by the supervector of all their speech.
    IVector : A short vector from the same statistics.

    References
    ----------
    W. M. Campbell, D. E. Sturim, D. A. Reynolds and A. Solomonoff, "SVM based speaker
    verification using a GMM supervector kernel and NAP variability compensation",
    ICASSP, 2006.

    F. Perronnin, J. Sánchez and T. Mensink, "Improving the Fisher kernel for
    large-scale image classification", ECCV, 2010.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn_talker import MFCC, Supervector
    >>> from sklearn_talker.datasets import make_talkers
    >>> X, y = make_talkers(4, 10, random_state=0, return_X_y=True)
    >>> make_pipeline(MFCC(20), Supervector(8)).fit_transform(X, y).shape
    (40, 160)
    """

    _rules: ClassVar = UBMEmbedding._rules | {
        "n_directions": integer(0),
        "relevance": POSITIVE,
        "exponent": number(0, 1),
        "power": number(0.25, 1),
        "nuisance_frames": POSITIVE,
    }

    def __init__(
        self,
        n_mixtures: int = 128,
        *,
        n_directions: int = 60,
        relevance: float = 3.0,
        exponent: float = 0.75,
        power: float = 0.5,
        nuisance_frames: float = 200,
        random_state: Any = 0,
    ) -> None:
        self.n_mixtures = n_mixtures
        self.n_directions = n_directions
        self.relevance = relevance
        self.exponent = exponent
        self.power = power
        self.nuisance_frames = nuisance_frames
        self.random_state = random_state

    def statistics(self, X: Any, y: Any) -> np.ndarray:
        """Sum the Baum-Welch statistics of each talker's utterances.

        Parameters
        ----------
        X : list or array
            The utterances, as for `fit`.
        y : array-like of shape (n_utterances,)
            Who spoke each.

        Returns
        -------
        statistics : ndarray of shape (n_talkers, n_gaussians, 1 + n_features)
            For the sorted talkers. Column 0 counts a Gaussian's frames, and the others
            sum their offsets from its mean, in standard deviations. They add.
        """
        check_is_fitted(self)
        batch = check_batch(self, X, reset=False, rows=True)
        talkers, owners = np.unique(check_labels(y, len(batch)), return_inverse=True)
        totals = np.zeros((len(talkers), len(self.means_), 1 + batch.n_features), "f")
        statistics = (row for b in batch.blocks() for row in self._statistics(b))
        for owner, row in zip(owners, statistics, strict=True):
            totals[owner] += row
        return totals

    def embed(self, statistics: np.ndarray) -> np.ndarray:
        """Turn statistics into supervectors, without scaling them to unit length.

        Parameters
        ----------
        statistics : ndarray of shape (n, n_gaussians, 1 + n_features)
            As from `statistics`.

        Returns
        -------
        supervectors : ndarray of shape (n, n_gaussians * n_features)
            With the nuisance directions discounted.
        """
        statistics = np.asarray(statistics, np.float32)
        counts, sums = statistics[..., 0], statistics[..., 1:]
        shifts = (sums - counts[..., None] * self.center_) / self._divisors(counts)
        rows, odds = shifts.reshape(len(shifts), self.center_.size), self._odds(counts)
        return discount(_raised(rows, self.power), self.directions_, odds / (1 + odds))

    def unembed(self, supervectors: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Undo `embed`, so that a talker's statistics need not be kept as well.

        Parameters
        ----------
        supervectors : ndarray of shape (n, n_gaussians * n_features)
            As from `embed`.
        counts : ndarray of shape (n, n_gaussians)
            Column 0 of their statistics.

        Returns
        -------
        statistics : ndarray of shape (n, n_gaussians, 1 + n_features)
            Those that `embed` was given.
        """
        rows = discount(supervectors, self.directions_, -self._odds(counts))
        shifts = _raised(rows, 1 / self.power).reshape(len(rows), *self.center_.shape)
        sums = shifts * self._divisors(counts)
        return np.dstack([counts, sums + counts[..., None] * self.center_])

    @property
    def _n_features_out(self) -> int:
        return self.center_.size

    def _embed(self, statistics: np.ndarray) -> np.ndarray:
        rows = self.embed(statistics)
        lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=float))
        return (rows / np.maximum(lengths, 1e-30)[:, None]).astype(np.float32)

    def _divisors(self, counts: np.ndarray) -> np.ndarray:
        return (counts[..., None] + float(self.relevance)) ** float(self.exponent)

    def _odds(self, counts: np.ndarray) -> np.ndarray:
        """Return the odds that a shift along each direction is a nuisance."""
        return np.outer(counts.sum(axis=1), self.strengths_) / float(
            self.nuisance_frames
        )

    def _fit(self, batch: Batch, y: Any) -> None:
        self.center_ = np.zeros(self.means_.shape, np.float32)
        self.directions_ = np.empty((0, self.means_.size), np.float32)
        self.strengths_ = np.empty(0, np.float32)
        if y is None:
            return
        _, owners = np.unique(check_labels(y, len(batch)), return_inverse=True)
        rng = check_random_state(self.random_state)
        comparable = np.flatnonzero(np.bincount(owners)[owners] > 1)
        chosen = np.sort(rng.permutation(comparable)[:_MAX_EXAMPLES])
        shape = len(self.means_), 1 + batch.n_features
        totals = np.zeros((owners.max() + 1, *shape), np.float32)
        examples = dict.fromkeys(chosen.tolist(), totals[0])
        statistics = (row for b in batch.blocks() for row in self._statistics(b))
        for i, row in enumerate(statistics):
            totals[owners[i]] += row
            if i in examples:
                examples[i] = row.copy()
        counts, sums = totals[..., :1], totals[..., 1:]
        if len(totals) > 1:  # or else the one talker would be left with no shift
            self.center_ += (sums / (counts + self.relevance)).mean(axis=0)
        if examples:
            shifts = (sums / (counts + 1e-3))[owners[chosen]]
            self._find_directions(np.array(list(examples.values())), shifts, rng)

    def _find_directions(
        self, statistics: np.ndarray, shifts: np.ndarray, rng: np.random.RandomState
    ) -> None:
        """Find the main ways in which utterances depart from their talkers' shifts."""
        counts, sums = statistics[..., :1], statistics[..., 1:]
        within = (sums - counts * shifts) / np.sqrt(counts + float(self.relevance))
        within = within.reshape(len(within), -1)
        n_found = min(min(within.shape) // _EXAMPLES_PER_DIRECTION, self.n_directions)
        if n_found:
            _, values, directions = randomized_svd(
                within, n_found, n_oversamples=20, n_iter=1, random_state=rng
            )
            self.directions_ = np.ascontiguousarray(directions)
            self.strengths_ = (values / max(values[-1], 1e-3)) ** 2


def _raised(values: np.ndarray, power: float) -> np.ndarray:
    return np.copysign(np.abs(values) ** float(power), values)
