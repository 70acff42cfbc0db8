"""How well a verifier knows each of its talkers."""

import numpy as np

from ._state import State

# More than these lower the false rejects only a little.
_ENOUGH_SECONDS = 20
_ENOUGH_VOICES = 5
_LITTLE_DOUBT = 0.5


def report(state: State) -> dict[str, np.ndarray]:
    """Return the columns of `TalkerVerifier.report`."""
    labels, rows = state.voices.enrolled()
    talkers = state.voices.take(rows)
    neighbours = state.neighbours(talkers)
    weights = (neighbours.trained + neighbours.later).sum(axis=1)
    n_local = np.rint(weights * (neighbours.doubt < 1)).astype(int)
    lacks = {
        # Only speech whose surroundings are known counts, and not a version 1 file's.
        "more speech": talkers.traced_seconds < _ENOUGH_SECONDS,
        "more local voices": (n_local < _ENOUGH_VOICES)
        | (neighbours.doubt > _LITTLE_DOUBT),
    }
    advice = [
        " and ".join(name for name in lacks if lacks[name][i]) for i in range(len(rows))
    ]
    return {
        "talker": labels,
        "seconds": talkers.seconds,
        "bandwidth": np.where(talkers.is_narrow, "narrow", "wide"),
        "local_voices": n_local,
        "advice": np.array(advice, str),
    }
