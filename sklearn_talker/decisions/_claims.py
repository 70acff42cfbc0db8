"""Deciding on claims: a block of recordings at a time, against one state."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._core import thread_map
from ..features import is_speech
from ._evidence import Claims
from ._recordings import Recording, Recordings, audio_of, speech_of
from ._state import Evidence, State

Columns = dict[str, np.ndarray]

_CANDIDATES = 4  # with the best raw scores, of whom `identify` may name one

# The powers of the number of talkers by which `identify` lowers the rate. In a crowd,
# somebody resembles a stranger more often than chance would have. The doubt about a
# training talker is that their place is odd, and a stranger is in only one such place.
_CROWD, _CROWD_IF_DOUBTED, _CROWD_IF_ODD = 1.15, 1.2, 0.4

_SHARE = 64  # recordings that one thread takes at a time


def least_evidence(false_accept_rate: float) -> float:
    """Return the evidence that so many strangers reach with one talker."""
    return float(np.log((1 - false_accept_rate) / false_accept_rate))


def map_blocks(
    recordings: Recordings, function: Callable[[list[Recording]], Any]
) -> list[Any]:
    """Apply `function` to each block in turn, or side by side in threads."""
    n_shares = 1 if len(recordings) == 1 else 2 * -(-len(recordings) // (2 * _SHARE))
    shares = np.array_split(np.arange(len(recordings)), n_shares)
    results = thread_map(
        lambda rows: list(map(function, recordings.blocks(rows.tolist()))), shares
    )
    return [result for share in results for result in share]


def weigh(
    state: State, scores: Sequence[np.ndarray], claims: Claims, rows: np.ndarray
) -> Evidence:
    """Return the evidence of each claim to be each of the voices in `rows`."""
    own = [table[:, rows] for table in scores]
    return state.evidence(own, scores, claims, state.voices.take(rows))


def rank(state: State, block: list[Recording], rows: np.ndarray) -> np.ndarray:
    """Return the evidence that orders claims to be the voices in `rows`."""
    return weigh(state, state.scores(block), Claims.of(speech_of(block)), rows).ranking


def explain(
    state: State, block: list[Recording], claimed: np.ndarray, rate: float
) -> Columns:
    """Decide on each recording's claim to be the voice in its row of `claimed`."""
    claims = Claims.of(speech_of(block))
    rows, columns = np.unique([claimed[r.row] for r in block], return_inverse=True)
    evidence = weigh(state, state.scores(block), claims, rows)
    safe, ranking = (
        e[range(len(block)), columns] for e in (evidence.safe, evidence.ranking)
    )
    least = least_evidence(rate)
    reasons = _reasons(state, block, safe >= least)
    # Over 1%, a score may pass the threshold only by leaving out the doubt.
    doubt = np.where(reasons == "other voice", (ranking - safe) * (ranking >= least), 0)
    return {
        "accepted": reasons == "accepted",
        "reason": reasons,
        "score": state.ratios(ranking),
        "threshold": state.ratios(least + doubt),
        "seconds": np.where(reasons == "no speech", 0, claims.seconds),
    }


def identify(state: State, block: list[Recording], rate: float) -> np.ndarray:
    """Return the row of each recording's voice, or -1 for a stranger."""
    enrolled = np.flatnonzero(state.voices.is_enrolled)
    if not len(enrolled):
        return np.full(len(block), -1)
    scores, n = state.scores(block), min(_CANDIDATES, len(enrolled))
    clarity = state.backends[-1].prior.clarity(state.voices.seconds[enrolled])
    best = np.argpartition(-scores[-1][:, enrolled] / clarity, n - 1, axis=1)[:, :n]
    rows, columns = np.unique(enrolled[best], return_inverse=True)
    evidence = weigh(state, scores, Claims.of(speech_of(block)), rows)
    claim, columns = np.arange(len(block)), columns.reshape(best.shape)
    # Doubt about the likeliest talker must not hand their claim to the next.
    chosen = columns[claim, evidence.ranking[claim[:, None], columns].argmax(axis=1)]
    safe, local, _ = (e[claim, chosen] for e in evidence)
    usual, if_doubted, if_odd = (
        least_evidence(rate / len(enrolled) ** power)
        for power in (_CROWD, _CROWD_IF_DOUBTED, _CROWD_IF_ODD)
    )
    is_trained = state.voices.is_trained[rows[chosen]]
    is_high = (safe >= np.where(is_trained, if_odd, if_doubted)) & (local >= usual)
    return np.where(_reasons(state, block, is_high) == "accepted", rows[chosen], -1)


def _reasons(state: State, block: list[Recording], is_high: np.ndarray) -> np.ndarray:
    speech = speech_of(block)
    reasons = np.where(is_high, "accepted", "other voice").astype(object)
    reasons[~is_speech(audio_of(block))] = "no speech"
    rows = np.flatnonzero(reasons == "accepted")
    if state.words is not None and len(rows):
        reasons[rows[~state.words.passes([speech[row] for row in rows])]] = (
            "wrong words"
        )
    return reasons
