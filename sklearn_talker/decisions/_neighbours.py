"""Which voices show what strangers score in a talker's surroundings, and how surely.

Distances are in the spreads of `_surroundings`: about 2 within one corpus, and 4 to 10
between it and the same speech with music, hum, a room or clipping.
"""

from typing import NamedTuple

import numpy as np

from ._surroundings import are_within, distance
from ._voices import Voices

#: More voices than this are sampled, so that work does not grow as their square.
MAX_CANDIDATES = 256

_USUAL_DISTANCE = 2.0
_MOST_VARIETY = 2.5
# A few odd talkers add a little variety, and must not hide behind it.
_PAST_THE_ODD = (1.15, 1.5, _MOST_VARIETY), (1, 1.5, _MOST_VARIETY)
_FEW_TALKERS = 15
_REACH = 7  # beyond which a voice is from somewhere else
_SAME_VOICE = 1.3  # within which two are one person's recordings, and count once

# Each pair runs from no doubt to full doubt, and a talker's doubts add up. The first
# three give the distance from the training's surroundings, and then the kinship.
_IF_NEWCOMER = (2.0, 6.0), (1.0, 0.3)
_IF_TRAINED = (1.9, 4.3), (0.8, -0.3)  # the scorer has learned to discount their place
_IF_NO_SELF_SCORE = (1.4, 3.5), (1.0, 0.6)  # which leaves fewer signs of a place
_FROM_LATER_VOICES = 1.9, 4.1
_KINSHIP_DEFICIT = 0.0, 0.38  # under the neighbours' mean
_SELF_SCORE_RATIO = 1.0, 3.2  # to the neighbours' mean
_SHRILL_EXCESS = 0.01, 0.12  # over the neighbours' mean

#: A faint hum or a fixed phrase raises strangers' scores, and leaves no trace here.
_LEAST_DOUBT = 0.1

Ramp = tuple[float, float]


class Neighbours(NamedTuple):
    """The local voices of some talkers."""

    candidates: np.ndarray  # (n_candidates,): rows of the voices
    trained: (
        np.ndarray
    )  # (n_talkers, n_candidates): weights of those who came with `fit`
    later: np.ndarray  # (n_talkers, n_candidates): weights of those added since
    doubt: np.ndarray  # (n_talkers,): from 0, if they are typical of those, to 1


def neighbours_of(talkers: Voices, voices: Voices) -> Neighbours:
    """Find the local voices of each of `talkers`, other than themself."""
    n_voices = len(voices.ids)
    rows = np.linspace(0, n_voices - 1, min(n_voices, MAX_CANDIDATES)).astype(int)
    others = voices.take(rows)
    is_other = talkers.ids[:, None] != others.ids

    trained, gaps = _gather(talkers.traits, others.traits, is_other & others.is_trained)
    variety = _variety(others.traits[others.is_trained])

    def doubted(distances: np.ndarray, ramps: tuple[Ramp, Ramp]) -> np.ndarray:
        return _ramp(distances, *ramps[0]) + _ramp(talkers.kinship, *ramps[1])

    # Scores are centred on the training, so a few talkers all seem unlike each other.
    is_one_of_few = talkers.is_trained & (voices.is_trained.sum() < _FEW_TALKERS)
    of_trained = np.select(
        [is_one_of_few, talkers.self_score <= 0, talkers.is_trained],
        [
            _ramp(gaps / variety, *_IF_NO_SELF_SCORE[0]),
            doubted(gaps / variety, _IF_NO_SELF_SCORE),
            doubted(gaps / np.interp(variety, *_PAST_THE_ODD), _IF_TRAINED),
        ],
        doubted(gaps, _IF_NEWCOMER),
    )
    trained &= (of_trained < 1)[:, None]
    # However odd a talker of the training is, the others still rank their claims.
    is_odd = talkers.is_trained & ~trained.any(axis=1)
    trained[is_odd] = is_other[is_odd] & others.is_trained

    later, gaps = _gather(talkers.traits, others.traits, is_other & ~others.is_trained)
    of_later = _ramp(gaps, *_FROM_LATER_VOICES)
    later &= (of_later < 1)[:, None]
    n_alike = are_within(others.traits, others.traits, _SAME_VOICE).sum(axis=1)

    # A place that the neighbours do not share may show only in the talker's scores.
    is_local = trained | later
    is_measured = is_local & (others.self_score > 0)
    deficit = _mean(others.kinship, is_measured) - talkers.kinship
    of_later += _ramp(deficit, *_KINSHIP_DEFICIT)
    usual_self = _mean(others.self_score, is_measured)
    ratio = talkers.self_score / np.where(usual_self > 0, usual_self, np.inf)
    excess = talkers.shrillness - _mean(others.shrillness, is_local)
    doubt = np.minimum(of_trained, of_later) + _ramp(ratio, *_SELF_SCORE_RATIO)
    doubt = np.maximum(doubt, _ramp(excess, *_SHRILL_EXCESS))
    doubt = doubt.clip(_LEAST_DOUBT * ~talkers.is_trained, 1)
    return Neighbours(rows, trained.astype(float), later / n_alike, doubt)


def _gather(
    own: np.ndarray, theirs: np.ndarray, is_allowed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Mask the voices near each talker, and return the distance to their mean."""
    is_near, columns = is_allowed.copy(), is_allowed.any(axis=0)
    is_near[:, columns] &= are_within(own, theirs[columns], _REACH)
    # A few voices always lie near by chance, but their mean does not.
    gaps = distance(own - _mean(theirs, is_near))
    return is_near, np.where(is_near.any(axis=1), gaps, np.inf)


def _mean(values: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """Average the `values` that each row of `masks` picks, or give 0."""
    return masks / np.maximum(masks.sum(axis=1, keepdims=True), 1) @ values


def _variety(training: np.ndarray) -> float:
    """Return how much more varied than usual the training's surroundings are."""
    if len(training) < 3:
        return 1
    typical = np.median(distance(training - training.mean(axis=0)))
    typical *= len(training) / (len(training) - 1)  # as if from the others' mean
    return float(np.clip(typical / _USUAL_DISTANCE, 1, _MOST_VARIETY))


def _ramp(values: np.ndarray, start: float, stop: float) -> np.ndarray:
    return np.clip((values - start) / (stop - start), 0, 1)
