"""Which voices show what strangers score in a talker's surroundings, and how surely.

Distances are in the spreads of `_surroundings`: about 2 within one corpus, and 4 to 10
between it and the same speech with music, hum, a room or clipping.
"""

from typing import NamedTuple

import numpy as np

from ._surroundings import distance
from ._voices import Voices

#: More voices than this are sampled, so that work does not grow as their square.
MAX_CANDIDATES = 256

_USUAL_DISTANCE = 2.0
_MOST_VARIETY = 2.5
_REACH = 7  # beyond which a voice is from somewhere else
_SAME_VOICE = 1.3  # within which two are one person's recordings, and count once

# Each pair runs from no doubt to full doubt.
_FROM_TRAINING = 1.4, 3.5
_FROM_LATER_VOICES = 2.3, 4.1  # who came by the same door, and so more likely together
_KINSHIP = 1.0, 0.68
_TWIN_EXCESS = 0.03, 0.13  # over the neighbours' mean

#: A faint hum or a fixed phrase raises strangers' scores, and leaves no trace here.
_LEAST_DOUBT = 0.2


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

    variety = _variety(others.traits[others.is_trained])
    trained, of_trained = _gather(
        talkers.traits / variety,
        others.traits / variety,
        is_other & others.is_trained,
        _FROM_TRAINING,
    )
    of_trained = np.maximum(of_trained, _ramp(talkers.kinship, *_KINSHIP))
    trained &= (of_trained < 1)[:, None]
    # However odd a talker of the training is, the others still rank their claims.
    is_odd = talkers.is_trained & ~trained.any(axis=1)
    trained[is_odd] = is_other[is_odd] & others.is_trained

    later, of_later = _gather(
        talkers.traits, others.traits, is_other & ~others.is_trained, _FROM_LATER_VOICES
    )
    later &= (of_later < 1)[:, None]
    n_alike = np.ones(len(rows))
    for column in np.flatnonzero(later.any(axis=0)):
        gaps = others.traits[column] - others.traits
        n_alike[column] = np.sum(distance(gaps) < _SAME_VOICE)

    is_local = trained | later
    usual = is_local @ others.twin_score / np.maximum(is_local.sum(axis=1), 1)
    doubts = (
        np.minimum(of_trained, of_later),
        _ramp(talkers.twin_score - usual, *_TWIN_EXCESS),
        _LEAST_DOUBT * ~talkers.is_trained,
    )
    doubt = np.max(doubts, axis=0)
    return Neighbours(rows, trained.astype(float), later / n_alike, doubt)


def _gather(
    own: np.ndarray,
    theirs: np.ndarray,
    is_allowed: np.ndarray,
    scale: tuple[float, float],
) -> tuple[np.ndarray, np.ndarray]:
    """Mask the voices near each talker, and return the doubt that they are local."""
    is_near = is_allowed.copy()
    for row, position in zip(is_near, own, strict=True):
        row[row] = distance(position - theirs[row]) < _REACH
    # A few voices always lie near by chance, but their mean does not.
    counts = is_near.sum(axis=1)
    means = is_near @ theirs.astype(float) / np.maximum(counts, 1)[:, None]
    return is_near, np.where(counts > 0, _ramp(distance(own - means), *scale), 1)


def _variety(training: np.ndarray) -> float:
    """Return how much more varied than usual the training's surroundings are.

    Only the training may widen the reach, or else so would voices from all over.
    """
    if len(training) < 3:
        return 1
    typical = np.median(distance(training - training.mean(axis=0)))
    typical *= len(training) / (len(training) - 1)  # as if from the others' mean
    return float(np.clip(typical / _USUAL_DISTANCE, 1, _MOST_VARIETY))


def _ramp(values: np.ndarray, start: float, stop: float) -> np.ndarray:
    return np.clip((values - start) / (stop - start), 0, 1)
