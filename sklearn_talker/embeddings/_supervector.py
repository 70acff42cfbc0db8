"""Mean supervectors of a UBM, with nuisance attribute projection."""

from typing import Any, ClassVar

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin
from sklearn.utils import check_random_state
from sklearn.utils.extmath import randomized_svd, row_norms
from sklearn.utils.validation import check_is_fitted

from .._core import (
    NONE,
    POSITIVE,
    Batch,
    Rule,
    check_batch,
    check_labels,
    integer,
    number,
    rounded,
    rows_by_talker,
)
from .._kernels import add_multiples, damped_shifts, inner_products
from ._base import UBMEmbedding

_MAX_EXAMPLES = 4000  # utterances that find the nuisance directions; more add nothing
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
    aligned : list of int, default=None
        The columns by which frames are shared among the Gaussians; by default all. Low
        cepstra and their slopes tell the sound more than the talker or the day, so with
        those, like sounds are compared. The shifts cover every column.
    sharpness : float, default=1.0
        The power of the densities in that sharing. Less spreads a frame more widely.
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
    directions_ : ndarray of int8, of shape (n_found, n_gaussians * n_features)
        The nuisance directions, rounded to bytes.
    lengths_ : ndarray of shape (n_found,)
        Their lengths.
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
        "aligned": NONE
        | Rule(
            "a list of column numbers",
            lambda v: np.ndim(v) == 1 and len(v) and all(map(integer(0).allows, v)),
        ),
        "sharpness": number(0.1, 1),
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
        aligned: Any = None,
        sharpness: float = 1.0,
        n_directions: int = 60,
        relevance: float = 3.0,
        exponent: float = 0.75,
        power: float = 0.5,
        nuisance_frames: float = 200,
        random_state: Any = 0,
    ) -> None:
        self.n_mixtures = n_mixtures
        self.aligned = aligned
        self.sharpness = sharpness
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

    def embed(self, statistics: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Turn statistics into supervectors, without scaling them to unit length.

        Parameters
        ----------
        statistics : ndarray of shape (n, n_gaussians, 1 + n_features)
            As from `statistics`.

        Returns
        -------
        supervectors : ndarray of shape (n, n_gaussians * n_features)
            With the nuisance directions discounted.
        nuisances : ndarray of shape (n, n_found)
            The multiples of `directions_` that were taken away.
        """
        statistics = np.ascontiguousarray(statistics, np.float32)
        counts = statistics[..., 0]
        divisors, power = self._divisors(counts), float(self.power)
        rows = damped_shifts(statistics, self.center_, divisors, power)
        odds = np.outer(counts.sum(axis=1), self.strengths_) / self.nuisance_frames
        shares = (odds / (1 + odds) / self.lengths_**2).astype(np.float32)
        nuisances = shares * inner_products(rows, self.directions_)
        add_multiples(rows, -nuisances, self.directions_)
        return rows, nuisances

    def unembed(
        self, supervectors: np.ndarray, nuisances: np.ndarray, counts: np.ndarray
    ) -> np.ndarray:
        """Undo `embed`, so that a talker's statistics need not be kept as well.

        Parameters
        ----------
        supervectors : ndarray of shape (n, n_gaussians * n_features)
            As from `embed`.
        nuisances : ndarray of shape (n, n_found)
            Likewise.
        counts : ndarray of shape (n, n_gaussians)
            Column 0 of their statistics.

        Returns
        -------
        statistics : ndarray of shape (n, n_gaussians, 1 + n_features)
            Those that `embed` was given.
        """
        rows = np.array(supervectors, np.float32, order="C")
        add_multiples(rows, np.asarray(nuisances, np.float32), self.directions_)
        shifts = np.copysign(np.abs(rows) ** (1 / float(self.power)), rows)
        sums = (
            shifts.reshape(-1, *self.center_.shape) * self._divisors(counts)[..., None]
        )
        return np.dstack([counts, sums + counts[..., None] * self.center_])

    @property
    def _n_features_out(self) -> int:
        return self.center_.size

    def _embed(self, statistics: np.ndarray) -> np.ndarray:
        rows, _ = self.embed(statistics)
        rows /= np.maximum(row_norms(rows), 1e-30)[:, None]
        return rows

    def _divisors(self, counts: np.ndarray) -> np.ndarray:
        return (counts + float(self.relevance)) ** float(self.exponent)

    def _alignment(self) -> tuple[np.ndarray, float]:
        columns = range(self.n_features_in_) if self.aligned is None else self.aligned
        if max(columns) >= self.n_features_in_:
            raise ValueError(
                f"aligned names column {max(columns)}, but frames have only "
                f"{self.n_features_in_} features."
            )
        return np.array(columns, np.intp), float(self.sharpness)

    def _fit(self, batch: Batch, y: Any) -> None:
        self.center_ = np.zeros(self.means_.shape, np.float32)
        self.directions_ = np.empty((0, self.means_.size), np.int8)
        self.lengths_, self.strengths_ = np.empty((2, 0), np.float32)
        if y is None:
            return
        _, owners = np.unique(check_labels(y, len(batch)), return_inverse=True)
        rng = check_random_state(self.random_state)
        comparable = np.flatnonzero(np.bincount(owners)[owners] > 1)
        chosen = np.sort(rng.permutation(comparable)[:_MAX_EXAMPLES])
        totals = np.zeros(
            (owners.max() + 1, len(self.means_), 1 + batch.n_features), "f"
        )
        examples = np.empty((len(chosen), *totals.shape[1:]), np.float32)
        places = dict(zip(chosen.tolist(), examples, strict=True))
        statistics = (row for b in batch.blocks() for row in self._statistics(b))
        for i, row in enumerate(statistics):
            totals[owners[i]] += row
            if i in places:
                places[i][:] = row
        counts, sums = totals[..., :1], totals[..., 1:]
        if len(totals) > 1:  # or else the one talker would be left with no shift
            self.center_ += (sums / (counts + self.relevance)).mean(axis=0)
        within = np.empty((len(chosen), self.means_.size), np.float32)
        divisors = np.sqrt(examples[..., 0] + float(self.relevance))
        for owner, rows in rows_by_talker(owners[chosen]).items():
            usual = sums[owner] / (counts[owner] + 1e-3)
            within[rows] = damped_shifts(examples[rows], usual, divisors[rows], 1.0)
        self._find_directions(within, rng)

    def _find_directions(self, within: np.ndarray, rng: np.random.RandomState) -> None:
        """Find the main ways in which utterances depart from their talkers' shifts."""
        n_found = min(min(within.shape) // _EXAMPLES_PER_DIRECTION, self.n_directions)
        if n_found:
            _, values, directions = randomized_svd(
                within, n_found, n_oversamples=20, n_iter=1, random_state=rng
            )
            self.directions_, _ = rounded(directions, 127)
            self.lengths_ = row_norms(self.directions_.astype(np.float32))
            self.strengths_ = (values / max(values[-1], 1e-3)) ** 2
