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

_REACH = 7  # beyond which a voice is from somewhere else
_SAME_VOICE = 1.3  # within which two are one person's recordings, and count once
_USUAL_DISTANCE = 2.0
_MOST_VARIETY = 2.5

# Each pair runs from no doubt to full doubt, and a talker's doubts add up. Where there
# are two, the first is for a newcomer and the second for a talker of the training.
_GAP = (1.75, 4.2), (2.0, 4.7)  # from the neighbours' mean
_GAP_IF_BLIND = 1.7, 3.9  # without a self score or a kinship to show a place
_GAP_TO_TRAINING = 2.9, 5.2  # of a newcomer, whose kinship tells much the same
_KINSHIP = (1.0, 0.44), (0.98, -0.4)
_MURK_EXCESS = (0.0, 0.26), (0.0, 0.105)
_ECHO_EXCESS = (0.0, 0.135), (0.0, 0.6)
_SHRILL_EXCESS = 0.01, 0.12
_SELF_SCORE_RATIO = (0.94, 2.8), (1.02, 2.2)

#: A faint hum or a fixed phrase raises strangers' scores, and leaves no trace here.
_LEAST_DOUBT = 0.08

Ramp = tuple[float, float]


class Neighbours(NamedTuple):
    """The local voices of some talkers."""

    candidates: np.ndarray  # (n_candidates,): rows of the voices
    trained: np.ndarray  # (n_talkers, n_candidates): weights of those given to `fit`
    later: np.ndarray  # (n_talkers, n_candidates): weights of those added since
    doubt: np.ndarray  # (n_talkers,): from 0, if they are typical of those, to 1
    foreignness: np.ndarray  # (n_talkers,): that doubt with the training talkers alone
    remoteness: np.ndarray  # (n_talkers,): from the training's surroundings


def neighbours_of(
    talkers: Voices, voices: Voices, *, has_network: bool = False
) -> Neighbours:
    """Find the local voices of each of `talkers`, other than themself."""
    rows = _candidates(voices.is_trained)
    others = voices.take(rows)
    is_other = talkers.ids[:, None] != others.ids
    is_blind = (talkers.self_score <= 0) | talkers.is_trained & others.has_few_trained

    def doubted(gaps: np.ndarray) -> np.ndarray:
        if_blind = _ramp(gaps, _GAP_IF_BLIND)
        return np.where(is_blind, if_blind, _either(gaps, _GAP, talkers))

    is_training = is_other & others.is_trained
    trained, remoteness = _gather(talkers.traits, others.traits, is_training)
    of_trained = _either(talkers.kinship, _KINSHIP, talkers) + np.where(
        talkers.is_trained | is_blind,
        doubted(remoteness / _variety(others.traits[others.is_trained])),
        _ramp(remoteness, _GAP_TO_TRAINING),
    )
    trained &= (of_trained < 1)[:, None]
    # However odd a talker of the training is, the others still rank their claims.
    is_odd = talkers.is_trained & ~trained.any(axis=1)
    trained[is_odd] = is_training[is_odd]
    of_trained += _excesses(talkers, others, trained, has_network)

    later, gaps = _gather(talkers.traits, others.traits, is_other & ~others.is_trained)
    later &= (doubted(gaps) < 1)[:, None]
    of_later = doubted(gaps) + _excesses(talkers, others, later, has_network)
    n_alike = are_within(others.traits, others.traits, _SAME_VOICE).sum(axis=1)

    doubt = np.minimum(of_trained, of_later).clip(_LEAST_DOUBT * ~talkers.is_trained, 1)
    return Neighbours(
        rows,
        trained.astype(float),
        later / n_alike,
        doubt,
        of_trained.clip(0, 1),
        remoteness,
    )


def _candidates(is_trained: np.ndarray) -> np.ndarray:
    """Return the rows of the training talkers, and of an even sample of the rest."""
    trained, later = np.flatnonzero(is_trained), np.flatnonzero(~is_trained)
    n_later = min(len(later), MAX_CANDIDATES - len(trained))
    return np.append(
        trained, later[np.linspace(0, len(later) - 1, n_later).astype(int)]
    )


def _excesses(
    talkers: Voices, others: Voices, is_near: np.ndarray, has_network: bool
) -> np.ndarray:
    """Add up the signs that a talker's place tells more than their neighbours' do."""
    if has_network:  # which was trained to ignore other sounds and echoes
        excess = talkers.shrillness - _mean(others.shrillness, is_near)
        return _ramp(excess, _SHRILL_EXCESS)
    usual = _mean(others.self_score, is_near & (others.self_score > 0))
    signs = [
        (talkers.self_score / np.where(usual > 0, usual, np.inf), _SELF_SCORE_RATIO),
        (talkers.murk - _mean(others.murk, is_near), _MURK_EXCESS),
        (talkers.echo - _mean(others.echo, is_near), _ECHO_EXCESS),
    ]
    return np.sum([_either(*sign, talkers) for sign in signs], axis=0)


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


def _either(
    values: np.ndarray, ramps: tuple[Ramp, Ramp], talkers: Voices
) -> np.ndarray:
    if_newcomer, if_trained = (_ramp(values, ends) for ends in ramps)
    return np.where(talkers.is_trained, if_trained, if_newcomer)


def _ramp(values: np.ndarray, ends: Ramp) -> np.ndarray:
    return np.clip((values - ends[0]) / (ends[1] - ends[0]), 0, 1)
