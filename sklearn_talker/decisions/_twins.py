"""How well a network tells a talker from their twin: the same speech, played faster.

That makes another voice of it, unless the network has never met the like. Then it
finds all such voices alike, though their surroundings seem ordinary.
"""

from collections.abc import Sequence

import numpy as np

from .._core import Utterance
from ..features import change_speed, excerpt, resample
from ._backend import Backend

_SPEED = 1.3
_SECONDS, _PIECE_SECONDS = 6, 2


def twin_score(network: Backend, speech: Sequence[Utterance]) -> float:
    """Return the score between a sample of one talker's speech and its twin."""
    pieces = excerpt(speech, _SECONDS, _PIECE_SECONDS)
    rate = max(piece.sample_rate or 0 for piece in pieces)
    sample = pieces[0].with_data(np.hstack([resample(p, rate) for p in pieces]), rate)
    among, _ = network.emptied().compare([sample, *change_speed([sample], _SPEED)])
    return max(float(among[0, 1]), 0)
