"""Calibration and thresholds, from talkers held out of the systems that score them."""

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from .._core import thread_map
from ..scoring import fit_log_ratio
from ._features import Band, Piece
from ._system import Material, System

#: Fewer talkers cannot be dealt into folds that leave a cohort and strangers to spare.
MIN_TALKERS = 6

_N_FOLDS = 3

# Without trials, scores are scaled as is usual for about twenty talkers.
_USUAL_SLOPE, _USUAL_INTERCEPT = 2.0, -4.0

#: The shares of impostors, from 1% up, at which the score reached is recorded.
TAIL_SHARES = np.arange(1, 101) / 100

#: Scores of strangers, and of true and false claims made as if on another day.
Trials = tuple[np.ndarray, np.ndarray, np.ndarray]


class Calibration(NamedTuple):
    """How a system's scores become log-likelihood ratios, and what impostors reach."""

    slope: float
    intercept: float
    #: Taken from the ratios of a talker whom the system was not trained on. Strangers
    #: score higher against such a talker, since the cohort knows their voice less well.
    newcomer_penalty: float
    #: The ratio that each of `TAIL_SHARES` of strangers exceeds; empty without trials.
    tail: np.ndarray

    @classmethod
    def from_trials(cls, trials: Sequence[Trials], n_talkers: int) -> Self:
        """Learn from the folds of a cross-validation over `n_talkers`."""
        slope, intercept = _USUAL_SLOPE, _USUAL_INTERCEPT
        if not trials:
            return cls(slope, intercept, 0.0, np.empty(0))
        strangers, true, false = map(np.concatenate, zip(*trials, strict=True))
        if len(true) and len(false) and true.mean() > false.mean():
            scores = np.concatenate([true, false])[:, None]
            (slope,), intercept = fit_log_ratio(
                scores, np.arange(len(scores)) < len(true)
            )
        # Held-out talkers make too few pairs to measure these two allowances, which
        # were sized on random subsets of 6 to 42 talkers from two corpora.
        for_few_talkers, for_newcomers = 24 / n_talkers**2, 0.1 + 16 / n_talkers
        tail = np.quantile(strangers, 1 - TAIL_SHARES) + for_few_talkers
        return cls(slope, intercept, slope * for_newcomers, slope * tail + intercept)

    def ratios(self, scores: np.ndarray, is_newcomer: np.ndarray) -> np.ndarray:
        """Calibrate (n_claims, n_talkers) scores."""
        return (
            self.slope * scores + self.intercept - self.newcomer_penalty * is_newcomer
        )

    def threshold(self, share: float) -> float:
        """Return the ratio that a `share` of strangers' claims exceeds.

        Trials are too few to count below 1%. There the tail is taken to go on falling
        exponentially, as it does from 5% to 1%, which is slower than a normal tail.
        """
        if not len(self.tail):
            return np.inf
        if share >= TAIL_SHARES[0]:
            return float(np.interp(share, TAIL_SHARES, self.tail))
        decay = (self.tail[0] - self.tail[4]) / np.log(TAIL_SHARES[4] / TAIL_SHARES[0])
        return float(self.tail[0] + decay * np.log(TAIL_SHARES[0] / share))


def train_calibrated(
    talkers: list[Material], band: Band, seed: int
) -> tuple[System, Calibration]:
    """Train a system, and cross-validate that whole training over the talkers."""
    folds = np.arange(len(talkers)) % _N_FOLDS
    jobs: list[Callable[[], Any]] = [partial(System.train, talkers, band, seed)]
    for fold in range(_N_FOLDS if len(talkers) >= MIN_TALKERS else 0):
        jobs.append(partial(_held_out_trials, talkers, folds == fold, band, seed))
    system, *trials = thread_map(operator.call, jobs)
    return system, Calibration.from_trials(trials, len(talkers))


def _held_out_trials(
    talkers: list[Material], is_held: np.ndarray, band: Band, seed: int
) -> Trials:
    """Train without some talkers, and return three kinds of scores of their speech.

    The first are their claims to be a talker in the training. The others are true and
    false claims among themselves, made in effect on another day: degraded copies of one
    half of their speech, against models of the other half.
    """
    held = [talkers[i] for i in np.flatnonzero(is_held)]
    known = [talkers[i] for i in np.flatnonzero(~is_held)]
    system = System.train(known, band, seed)

    def scores(claims: list[list[Piece]], models: list[list[Piece]]) -> np.ndarray:
        return system.scores(system.summarize(claims), system.summarize(models))

    claims = [claim for talker in held for claim in _claims(talker.voices[0])]
    strangers = scores(claims, [talker.voices[0] for talker in known]).ravel()

    halves = [(t, len(t.degraded) // 2) for t in held if len(t.degraded) > 1]
    if not halves:
        return strangers, np.empty(0), np.empty(0)
    later = [_claims(talker.degraded[half:]) for talker, half in halves]
    earlier = [talker.voices[0][:half] for talker, half in halves]
    trials = scores([claim for own in later for claim in own], earlier)
    is_true = np.eye(len(later), dtype=bool).repeat([len(own) for own in later], axis=0)
    return strangers, trials[is_true], trials[~is_true]


def _claims(pieces: list[Piece]) -> list[list[Piece]]:
    """Make claims of each piece, of its first second, and of runs of four."""
    seconds = [tuple(frames[:100] for frames in p) for p in pieces if len(p[0]) > 150]
    runs = [pieces[i : i + 4] for i in range(0, len(pieces) - 3, 4)]
    return [[piece] for piece in pieces + seconds] + runs
