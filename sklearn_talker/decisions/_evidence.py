"""From raw scores to evidence: the log odds against a stranger's scoring so high.

A stranger reaches evidence ``e`` once in ``1 + exp(e)`` claims, so one threshold serves
every talker and every rate. The tail is logistic, since a normal one is too thin.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from .._core import Utterance
from ..features import TELEPHONE, WIDE, band_of, seconds_of
from ..scoring import cohort_moments
from ._neighbours import Neighbours
from ._surroundings import is_clipped, is_high
from ._voices import Voices

#: The evidence that 1% of strangers reach.
ONE_PERCENT = np.log(99)

_PER_DEVIATION = np.pi / np.sqrt(3)  # of the logistic distribution
_RANK = 6  # of the reference: below a talker's aliases, above voices from elsewhere
_MOST_NEIGHBOURS = 60  # counted, so that a crowd of doubtful ones cannot lower the bar
_PRIOR_VOICES = 5  # for which the usual spread counts
_TAIL = 1.4  # the best scores stand out further, being those of the claim's own sex

# The plane over every corpus and condition, of what strangers reach with supervectors.
_LEAST_BAR = 0.158
_PER_SELF_SCORE = 0.385
# What the training lacks, all voices from one place share.
_PER_REMOTENESS, _PER_UNLIKENESS = 0.031, 0.055
_MOST_MURK = 0.45  # that was measured

# A voice needs time to show in a claim, but a sound behind it shows at once. So in the
# worst case, a short claim counts as having a clarity that grows with murk or echo.
_CLARITY_IF_TRAINED, _CLARITY_IF_NEWCOMER = (0.3, 0.43), (0.39, 1.04)  # at 0 and 1

_SHRILLNESS = 0.14, 0.24  # of ordinary speech at most, and of damaged speech
_DAMAGE_IF_POOR = 0.65  # a phone line or clipping does less than shrillness

_LEAST_SHARE = 0.55  # of the usual spread, in a claim whose words outweigh its voice


class Prior(NamedTuple):
    """What strangers score with one scorer, if both sides have ample speech."""

    spread: float  # over the voices of one place
    worst: float  # the score that 1% reach in the worst surroundings
    worst_if_damaged: float  # the same in shrill speech
    half_seconds: float  # of speech, whose noise is as strong as its voice
    newcomer: float = 0.0  # how much more alike two voices score if neither trained it
    telephone: float = 1.0  # the share of a wide-band score that a phone line leaves
    head_start: float = 1e-3  # seconds for which a recording's average spectrum counts
    per_murk: float = 0.0  # by which the bar falls, if other sounds are cut unscored
    remotest: float = 6.1  # from the training's surroundings; further adds nothing
    least_clarity: float = 0.7  # that an enrollment counts as having: here, that of 4 s

    def clarity(self, seconds: np.ndarray) -> np.ndarray:
        """Return the factor by which so little speech shrinks every cosine."""
        seconds = seconds + self.head_start
        return np.sqrt(seconds / (seconds + self.half_seconds))

    def scatter(self, seconds: np.ndarray) -> np.ndarray:
        """Return the share of the `spread` that strangers' claims so long have."""
        return np.maximum(self.clarity(seconds), _LEAST_SHARE)


class Claims(NamedTuple):
    """What the evidence needs to know of some recordings."""

    seconds: np.ndarray
    bands: np.ndarray

    @classmethod
    def of(cls, speech: Sequence[Utterance]) -> Self:
        """Measure recordings, whose silences have been cut."""
        return cls(seconds_of(speech), np.array(list(map(band_of, speech))))


def as_if_wide(
    scores: np.ndarray, claims: Claims, voices: Voices, prior: Prior
) -> np.ndarray:
    """Undo the shrinking of wide-band voices' scores with narrower claims."""
    shares = np.interp(claims.bands, [TELEPHONE, WIDE], [prior.telephone, 1])
    return scores / np.where(voices.is_narrow, 1, shares[:, None])


def worst_case_evidence(
    scores: np.ndarray,
    claims: Claims,
    talkers: Voices,
    remoteness: np.ndarray,
    prior: Prior,
) -> np.ndarray:
    """Judge (n_claims, n_talkers) scores as if the surroundings helped all they can."""
    bar = _worst_bar(claims, talkers, remoteness, prior)
    margin = _clear(scores, talkers, prior) - bar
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
    is_elsewhere = ~neighbours.trained.any(axis=1)
    if is_elsewhere.any() and voices.is_trained.any():
        # The best of many training talkers would outrank a few local voices by chance.
        later = np.where(voices.is_trained, others.min(axis=1, keepdims=True), others)
        among_later = _ranked(later, talkers.ids, voices.ids, rank)
        reference = np.where(is_elsewhere, among_later, reference)

    usual = _usual_spread(claims, prior)
    # The claim's true talker may be among the others, and is no sign of the spread.
    second = np.sort(others, axis=1)[:, -min(2, len(voices.ids)), None]
    local = np.minimum(others[:, neighbours.candidates], second + 2 * usual)
    # Nor is a score far below the rest, as likelihood ratios often are.
    floor = second - 5 * usual
    squares = (
        counts * cohort_moments(np.maximum(local, floor), weights)[1]
        + _PRIOR_VOICES * usual**2
    )
    scale = np.sqrt(squares / (counts - 1 + _PRIOR_VOICES)) / _PER_DEVIATION

    level = reference - _TAIL * scale * np.log((n + 1 - rank) / rank)
    # What the training lacks, newcomers share, and only other newcomers can show it.
    clarity = prior.clarity(claims.seconds)[:, None]
    shown = 1 + 2 * neighbours.later.sum(axis=1)
    level += clarity * prior.newcomer * ~talkers.is_trained / shown
    # A few voices from the talker's very place say more than many that only seem to be.
    is_mixed = ~is_elsewhere & neighbours.later.any(axis=1)
    level = np.maximum(
        level, cohort_moments(local, neighbours.later)[0], where=is_mixed, out=level
    )
    margin = _clear(scores, talkers, prior) - level
    return margin / scale / np.sqrt(1 + 1 / n)


def _worst_bar(
    claims: Claims, talkers: Voices, remoteness: np.ndarray, prior: Prior
) -> np.ndarray:
    damage = np.interp(talkers.shrillness, _SHRILLNESS, [0, 1])
    damage = np.maximum(damage, is_high(talkers.traits))
    is_poor = talkers.is_narrow | is_clipped(talkers.traits)
    is_poor = is_poor | (claims.bands != WIDE)[:, None]
    damage = np.maximum(damage, _DAMAGE_IF_POOR * is_poor)
    bar = prior.worst + damage * (prior.worst_if_damaged - prior.worst)
    # A place that raises strangers' scores raises the talker's own with it.
    own_bar = (
        _LEAST_BAR
        + _PER_SELF_SCORE * talkers.self_score
        + _PER_REMOTENESS * np.minimum(remoteness, prior.remotest)
        + _PER_UNLIKENESS * (1 - talkers.kinship)
        - prior.per_murk * np.minimum(talkers.murk, _MOST_MURK)
    )
    bar = np.minimum(bar, np.where(talkers.self_score > 0, own_bar, np.inf))
    behind = np.maximum(talkers.murk, talkers.echo)
    least = np.where(
        talkers.is_trained,
        np.interp(behind, (0, 1), _CLARITY_IF_TRAINED),
        np.interp(behind, (0, 1), _CLARITY_IF_NEWCOMER),
    )
    return bar * np.maximum(prior.clarity(claims.seconds)[:, None], least)


def _clear(scores: np.ndarray, talkers: Voices, prior: Prior) -> np.ndarray:
    """Scale scores up as ample enrollment would, short of magnifying noise."""
    return scores / np.maximum(prior.clarity(talkers.seconds), prior.least_clarity)


def _usual_spread(claims: Claims, prior: Prior) -> np.ndarray:
    return prior.spread * prior.scatter(claims.seconds)[:, None]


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
