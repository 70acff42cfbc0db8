"""From raw scores to evidence: the log odds against a stranger's scoring so high.

A stranger reaches evidence ``e`` once in ``1 + exp(e)`` claims, so one threshold serves
every talker and every rate. The tail is logistic, since a normal one is too thin.
"""

from typing import NamedTuple

import numpy as np

from ..scoring import cohort_moments
from ._neighbours import Neighbours
from ._surroundings import is_clipped
from ._voices import Voices

#: The evidence that 1% of strangers reach.
ONE_PERCENT = np.log(99)

_PER_DEVIATION = 1.6  # 1.81 would match a normal variance; voices have heavier tails
_RANK = 4  # of the reference: below a talker's aliases, above voices from elsewhere
_MOST_NEIGHBOURS = 40  # counted, so that a crowd of doubtful ones cannot lower the bar
_PRIOR_VOICES = 8  # for which the usual spread counts
_LEAST_SHARE = 0.6  # of the usual spread, in a claim whose words outweigh its voice


class Prior(NamedTuple):
    """What strangers score with one scorer, if both sides have ample speech."""

    spread: float  # over the voices of one place
    worst: float  # the score that 1% reach in the worst surroundings
    worst_if_damaged: float  # the same in narrow-band or clipped speech
    half_seconds: float  # of speech, whose noise is as strong as its voice

    def clarity(self, seconds: np.ndarray) -> np.ndarray:
        """Return the factor by which so little speech shrinks every cosine."""
        return np.sqrt((seconds + 1e-3) / (seconds + 1e-3 + self.half_seconds))


class Claims(NamedTuple):
    """What the evidence needs to know of some recordings."""

    seconds: np.ndarray
    is_narrow: np.ndarray


def worst_case_evidence(
    scores: np.ndarray, claims: Claims, talkers: Voices, prior: Prior
) -> np.ndarray:
    """Judge (n_claims, n_talkers) scores as if the surroundings helped all they can."""
    clarity = prior.clarity(claims.seconds)[:, None]
    is_damaged = (
        claims.is_narrow[:, None] | talkers.is_narrow | is_clipped(talkers.traits)
    )
    bar = clarity * np.where(is_damaged, prior.worst_if_damaged, prior.worst)
    margin = scores / prior.clarity(talkers.seconds) - bar
    return ONE_PERCENT + _PER_DEVIATION * margin / _usual_spread(claims, prior)


def local_evidence(
    scores: np.ndarray,
    all_scores: np.ndarray,
    claims: Claims,
    talkers: Voices,
    voices: Voices,
    neighbours: Neighbours,
    prior: Prior,
) -> np.ndarray:
    """Judge the talkers' `scores` against the claims' `all_scores` with the voices.

    This is an adaptive T-norm. It takes its level from the best scores of all voices,
    so that one from elsewhere, which scores low, cannot pull the level down.
    """
    others = all_scores / prior.clarity(voices.seconds)
    weights = neighbours.trained + neighbours.later
    counts = np.maximum(weights.sum(axis=1), 1)
    n = np.minimum(counts, _MOST_NEIGHBOURS)
    rank = np.minimum((n + 1) / 2, _RANK)
    reference = _ranked(others, talkers.ids, voices.ids, rank)

    usual = _usual_spread(claims, prior)
    # The claim's true talker may be among the others, and is no sign of the spread.
    second = np.sort(others, axis=1)[:, -min(2, len(voices.ids)), None]
    local = np.minimum(others[:, neighbours.candidates], second + 2 * usual)
    squares = counts * cohort_moments(local, weights)[1] + _PRIOR_VOICES * usual**2
    scale = np.sqrt(squares / (counts - 1 + _PRIOR_VOICES)) / _PER_DEVIATION

    level = reference - scale * np.log((n + 1 - rank) / rank)
    # A few voices from the talker's very place say more than many that only seem to be.
    is_mixed = neighbours.trained.any(axis=1) & neighbours.later.any(axis=1)
    level = np.maximum(
        level, cohort_moments(local, neighbours.later)[0], where=is_mixed, out=level
    )
    margin = scores / prior.clarity(talkers.seconds) - level
    return margin / scale / np.sqrt(1 + 1 / n)


def _usual_spread(claims: Claims, prior: Prior) -> np.ndarray:
    return (
        prior.spread * np.maximum(prior.clarity(claims.seconds), _LEAST_SHARE)[:, None]
    )


def _ranked(
    scores: np.ndarray, talkers: np.ndarray, voices: np.ndarray, rank: np.ndarray
) -> np.ndarray:
    """Return each claim's score of that `rank`, among the voices but each talker."""
    n_best = min(_RANK + 1, len(voices))
    best = np.argpartition(-scores, n_best - 1, axis=1)[:, :n_best]
    best = np.take_along_axis(best, np.take_along_axis(-scores, best, 1).argsort(1), 1)
    values, ids = np.take_along_axis(scores, best, axis=1), voices[best]
    # Those who rank below the talker move up by one.
    is_below = np.cumsum(ids[:, :, None] == talkers, axis=1)

    def at(places: np.ndarray) -> np.ndarray:
        places = np.minimum(places, n_best - 1)
        skips = is_below[:, places, np.arange(len(talkers))]
        return np.take_along_axis(values, np.minimum(places + skips, n_best - 1), 1)

    higher, lower = at(rank.astype(int) - 1), at(rank.astype(int))
    return higher + rank % 1 * (lower - higher)
