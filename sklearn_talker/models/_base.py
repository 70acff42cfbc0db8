"""What all talker models share: the public methods, statistics and the EM loop."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import reduce
from operator import add
from types import SimpleNamespace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from .._core import (
    FLAG,
    Batch,
    Rule,
    atomic,
    check_batch,
    check_rules,
    forget_fit,
    integer,
    number,
    thread_map,
)


class Statistics(SimpleNamespace):
    """Named sums over frames. Those of two batches add up to those of both."""

    def __add__(self, other: "Statistics") -> "Statistics":
        sums = dict(vars(self))
        for name, value in vars(other).items():
            sums[name] = sums.get(name, 0) + value
        return Statistics(**sums)


class TalkerModel(DensityMixin, BaseEstimator, ABC):
    """A model whose parameters are a function of additive statistics."""

    _rules: ClassVar[dict[str, Rule]] = {}

    #: Whether time order is ignored, so that the rows of a 2-D `X` make sense.
    _takes_rows = False

    statistics_: Statistics

    @abstractmethod
    def _fit(self, batch: Batch) -> None:
        """Learn the parameters and `statistics_` from nothing."""

    @abstractmethod
    def _expect(self, batch: Batch) -> Statistics:
        """Return the batch's statistics under the current parameters."""

    @abstractmethod
    def _maximize(self) -> None:
        """Set the parameters from `statistics_`."""

    @abstractmethod
    def _score(self, batch: Batch) -> np.ndarray:
        """Return a finite score for each utterance."""

    def _score_as_background(self, batch: Batch) -> np.ndarray:
        """Return what to subtract from the scores of other models."""
        return self._score(batch)

    def _accumulate(self, blocks: Iterable[Batch]) -> Statistics:
        return reduce(add, thread_map(self._expect, blocks))

    def _update(self, batch: Batch) -> None:
        self.statistics_ += self._accumulate(batch.blocks())
        self._maximize()

    def _check(self, X: Any, *, reset: bool = False) -> Batch:
        if not reset:
            check_is_fitted(self)
            check_rules(self)
        return check_batch(self, X, reset=reset, rows=self._takes_rows)

    @atomic
    def fit(self, X: Any, y: Any = None) -> Self:
        """Train on one talker's utterances.

        Parameters
        ----------
        X : list of Utterance or 2-D array, or array of shape (n, n_frames, n_features)
            The utterances, as frames. Models that ignore time order also take a 2-D
            array, whose rows are one-frame utterances.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The fitted model.
        """
        forget_fit(self)
        self._fit(self._check(X, reset=True))
        return self

    @atomic
    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Update from more utterances, without the earlier ones.

        Their statistics under the current model join those kept from before, so every
        frame counts equally, and the parameters are estimated again. The first call is
        a `fit`.

        Parameters
        ----------
        X : list of Utterance or 2-D array, or array of shape (n, n_frames, n_features)
            The utterances, as frames. Models that ignore time order also take a 2-D
            array, whose rows are one-frame utterances.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The updated model.
        """
        if not hasattr(self, "statistics_"):
            return self.fit(X)
        self._update(self._check(X))
        return self

    def score_samples(self, X: Any) -> np.ndarray:
        """Score each utterance; higher is more like the training talker.

        Parameters
        ----------
        X : list of Utterance or 2-D array, or array of shape (n, n_frames, n_features)
            The utterances, as frames. Models that ignore time order also take a 2-D
            array, whose rows are one-frame utterances.

        Returns
        -------
        scores : ndarray of shape (n_utterances,)
            Finite scores, each an average over its utterance's frames.
        """
        return np.concatenate(thread_map(self._score, self._check(X).blocks()))

    def score(self, X: Any, y: Any = None) -> float:
        """Return the mean of `score_samples`.

        Parameters
        ----------
        X : list of Utterance or 2-D array, or array of shape (n, n_frames, n_features)
            The utterances, as frames. Models that ignore time order also take a 2-D
            array, whose rows are one-frame utterances.
        y : None
            Ignored.

        Returns
        -------
        score : float
            The mean over utterances.
        """
        return float(self.score_samples(X).mean())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


class IterativeModel(TalkerModel):
    """A model trained by alternating `_expect` and `_maximize`."""

    _rules: ClassVar[dict[str, Rule]] = {
        "max_iter": integer(),
        "tol": number(),
        "verbose": FLAG | integer(0),
    }

    max_iter: int
    tol: float
    random_state: Any
    verbose: bool

    @abstractmethod
    def _initialize(self, batch: Batch, rng: np.random.RandomState) -> None:
        """Set first parameters."""

    def _fit(self, batch: Batch) -> None:
        self._initialize(batch, check_random_state(self.random_state))
        blocks = list(batch.blocks())
        curve = [-np.inf]
        name = type(self).__name__
        steps = range(self.max_iter)
        for _ in tqdm(steps, name, leave=False) if self.verbose else steps:
            self.statistics_ = self._accumulate(blocks)
            self._maximize()
            curve.append(float(self.statistics_.log_likelihood / batch.n_frames))
            self.converged_ = bool(curve[-1] - curve[-2] < self.tol)
            if self.converged_ and self.tol > 0:
                break
        self.log_likelihood_curve_ = np.array(curve[1:])
        self.log_likelihood_, self.n_iter_ = curve[-1], len(curve) - 1
        if not self.converged_ and self.tol > 0:
            warnings.warn(
                f"{name} was still improving after max_iter={self.max_iter} "
                "iterations. Raise max_iter or tol.",
                ConvergenceWarning,
                stacklevel=4,
            )


def equal_parts(lengths: np.ndarray, n_parts: Any) -> np.ndarray:
    """Return the part of each frame, with each run of `lengths` cut into `n_parts`."""
    within = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    parts = (within + 0.5) * np.repeat(n_parts / np.maximum(lengths, 1), lengths)
    return parts.astype(np.int32)


def probabilities(counts: np.ndarray, prior: float = 1e-10) -> np.ndarray:
    """Normalise the last axis of `counts`, with no entry ever quite zero."""
    return (counts + prior) / (counts + prior).sum(axis=-1, keepdims=True)
