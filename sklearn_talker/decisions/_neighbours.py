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

_REACH = 7  # beyond which a voice is from somewhere else
_SAME_VOICE = 1.5  # within which two are one person's recordings, and count once
_KINSHIP_SPREAD = 0.1

# Each pair runs from no doubt to full doubt.
_FROM_TRAINING = 2.2, 3.8
_FROM_LATER_VOICES = 2.5, 4.2  # who came by the same door, and so more likely together
_WITHIN_TRAINING = 3.2, 5.0  # which was given as one corpus
_KINSHIP = 0.92, 0.72

#: A faint hum or a fixed phrase raises strangers' scores, and leaves no trace here.
_LEAST_DOUBT = 0.08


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
    own, theirs = _positions(talkers), _positions(others)
    gaps = [distance(position - theirs) for position in own]
    is_near = np.reshape(gaps, (len(own), len(rows))) < _REACH
    is_near &= talkers.ids[:, None] != others.ids

    def doubt_among(group: np.ndarray, scale: tuple[float, float]) -> np.ndarray:
        # A few voices always lie near by chance, but their mean does not.
        counts = group.sum(axis=1)
        means = group @ theirs / np.maximum(counts, 1)[:, None]
        return np.where(counts > 0, _ramp(distance(own - means), *scale), 1)

    trained, later = is_near & others.is_trained, is_near & ~others.is_trained
    of_trained = np.where(
        talkers.is_trained,
        doubt_among(trained, _WITHIN_TRAINING),
        doubt_among(trained, _FROM_TRAINING),
    )
    of_trained = np.maximum(of_trained, _ramp(talkers.kinship, *_KINSHIP))
    of_later = doubt_among(later, _FROM_LATER_VOICES)
    least = _LEAST_DOUBT * ~talkers.is_trained
    weights, used = np.zeros(len(rows)), later.any(axis=0)
    weights[used] = [
        1 / np.sum(distance(p - theirs) < _SAME_VOICE) for p in theirs[used]
    ]
    weights[others.is_trained] = 1  # the labels of `fit` are trusted
    return Neighbours(
        rows,
        weights * (trained & (of_trained < 1)[:, None]),
        weights * (later & (of_later < 1)[:, None]),
        np.maximum(np.minimum(of_trained, of_later), least),
    )


def _positions(voices: Voices) -> np.ndarray:
    return np.column_stack([voices.traits, voices.kinship / _KINSHIP_SPREAD])


def _ramp(values: np.ndarray, start: float, stop: float) -> np.ndarray:
    return np.clip((values - start) / (stop - start), 0, 1)
