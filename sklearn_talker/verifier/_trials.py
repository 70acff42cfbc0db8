"""Calibration and thresholds, from talkers held out of the systems that score them."""

from typing import NamedTuple, Self

import numpy as np

from .._threads import thread_map
from ..verification._calibration import fit_log_ratio
from ._features import Piece
from ._system import Material, System

#: Fewer talkers cannot be dealt into folds that leave a cohort and strangers to spare.
MIN_TALKERS = 6

_N_FOLDS = 3

# Without trials, scores are scaled as is usual for about twenty talkers.
_USUAL_SLOPE, _USUAL_INTERCEPT = 2.0, -4.0

#: The shares of impostors, from 1% up, at which the score reached is recorded.
TAIL_SHARES = np.arange(1, 101) / 100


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
    def train(cls, talkers: list[Material], rate: float, seed: int) -> Self:
        """Cross-validate the whole training of a `System` over the talkers."""
        if len(talkers) < MIN_TALKERS:
            return cls(_USUAL_SLOPE, _USUAL_INTERCEPT, 0.0, np.empty(0))
        folds = np.arange(len(talkers)) % _N_FOLDS
        trials = thread_map(
            lambda fold: _held_out_trials(talkers, folds == fold, rate, seed),
            range(_N_FOLDS),
        )
        known, newcomers, targets, impostors = map(
            np.concatenate, zip(*trials, strict=True)
        )
        slope, intercept = _USUAL_SLOPE, _USUAL_INTERCEPT
        if len(targets) and len(impostors) and targets.mean() > impostors.mean():
            scores = np.concatenate([targets, impostors])[:, None]
            weights, intercept = fit_log_ratio(
                scores, np.arange(len(scores)) < len(targets)
            )
            slope = float(weights[0])
        # Few talkers make few pairs, and say little about the worst of them.
        caution = len(talkers) / (len(talkers) + 20)
        tail = np.quantile(known, 1 - TAIL_SHARES)
        excess = np.quantile(newcomers, 1 - TAIL_SHARES[0] * caution) - tail[0]
        return cls(
            slope, intercept, slope * max(float(excess), 0), slope * tail + intercept
        )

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


def _held_out_trials(
    talkers: list[Material], is_held: np.ndarray, rate: float, seed: int
) -> tuple[np.ndarray, ...]:
    """Train without some talkers, and return four kinds of scores of their speech.

    The first two are their claims to be a talker in the training, and to be each other.
    The last two are true and false claims made, in effect, on another day: degraded
    copies of one half of their speech, against models of the other half.
    """
    held = np.flatnonzero(is_held)
    system = System.train([talkers[i] for i in np.flatnonzero(~is_held)], rate, seed)

    def trials(claims: list[list[list[Piece]]], models: list[list[Piece]]) -> tuple:
        speakers = np.repeat(held, [len(own) for own in claims])[:, None]
        rows = system.summarize([claim for own in claims for claim in own])
        return system.scores(rows, system.summarize(models)), speakers

    spoken = [talker.voices[0] for talker in talkers]
    scores, speakers = trials([_claims(spoken[i]) for i in held], spoken)
    known, newcomers = scores[:, ~is_held].ravel(), scores[:, held][speakers != held]

    held = np.array([i for i in held if len(spoken[i]) > 1], int)
    if not len(held):
        return known, newcomers, np.empty(0), np.empty(0)
    scores, speakers = trials(
        [_claims(talkers[i].degraded[len(spoken[i]) // 2 :]) for i in held],
        [spoken[i][: len(spoken[i]) // 2] for i in held],
    )
    return known, newcomers, scores[speakers == held], scores[speakers != held]


def _claims(pieces: list[Piece]) -> list[list[Piece]]:
    """Make claims of each piece, of its first second, and of runs of four."""
    seconds = [tuple(frames[:100] for frames in p) for p in pieces if len(p[0]) > 150]
    runs = [pieces[i : i + 4] for i in range(0, len(pieces) - 3, 4)]
    return [[piece] for piece in pieces + seconds] + runs
