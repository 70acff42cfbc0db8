"""What an enrollment must be: speech, enough of it, and of one person."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from .._core import Utterance, thread_map
from ..features import evenly, excerpt, is_speech, seconds_of
from ._backend import Backend
from ._evidence import Claims
from ._recordings import Recording, Recordings, audio_of, speech_of
from ._state import State
from ._voices import is_narrow

#: One word is less, and too little to recognise anyone by.
MIN_SECONDS = 1.2

_COMPARED_SECONDS = 24
_PIECE_SECONDS = 2

#: One person's speech on two days keeps more than this share of its likeness on one
#: day: with supervectors, with them on phone lines, and with a network.
_LIKENESS, _CALL_LIKENESS, _NETWORK_LIKENESS = 0.28, 0.12, 0.58

#: A low likeness on one day, for a single piece, which cannot show its own.
_SELF_SCORE, _NETWORK_SELF_SCORE = 0.2, 0.5


def with_speech(recordings: Sequence[Recording]) -> list[Recording]:
    """Drop recordings without speech, since a stranger could match their noise."""
    if not recordings:
        return []
    return list(compress(recordings, is_speech(audio_of(recordings))))


def check_amount(talker: Any, recordings: Iterable[Recording], names: str) -> None:
    """Refuse a new talker whose recordings of speech are none, or too short."""
    seconds = sum(seconds_of([recording.speech])[0] for recording in recordings)
    _check_seconds(talker, seconds, names, earlier=0)


def _check_seconds(talker: Any, seconds: float, names: str, earlier: float) -> None:
    if not seconds:
        raise ValueError(
            f"Cannot enroll {talker!r}: no speech was found in {names}, only "
            "silence, noise, music or tones."
        )
    if earlier + seconds < MIN_SECONDS:
        raise ValueError(
            f"Cannot enroll {talker!r}: there is too little speech in {names}, "
            f"{seconds // 0.01 / 100:g} s. It takes {MIN_SECONDS} s, and ten are far "
            "better."
        )


def with_voice(
    state: State,
    talker: Any,
    recordings: Recordings,
    rows: Sequence[int],
    *,
    is_enrolled: bool,
) -> State:
    """Return the state with a new voice or more of a known one, if all checks pass."""
    row = state.voices.find(talker)
    if row is not None and state.voices.is_enrolled[row] != is_enrolled:
        if not is_enrolled:
            raise ValueError(
                f"The talker {talker!r} is enrolled, and so a voice already."
            )
        # The same label need not be the same person, so nothing is carried over.
        state, row = state.without(row), None
    before, known = state, row
    if row is None:
        state, row = (
            state.adding(talker, is_enrolled=is_enrolled),
            len(state.voices.ids),
        )
    pieces: list[_Piece] = []
    seconds = 0.0
    for block in filter(None, map(with_speech, recordings.blocks(rows))):
        state = state.hearing(row, block)
        seconds += seconds_of(speech_of(block)).sum()
        pieces += _sample(list(_pieces(block)))
    earlier = 0 if known is None else before.voices.seconds[known]
    _check_seconds(talker, seconds, recordings.names(rows), earlier)
    if pieces and state.has_cosines:
        among = _check_one_person(before, talker, known, _sample(pieces), recordings)
        state = _with_self_score(state, row, among)
    return state


def with_self_scores(state: State, talkers: Mapping[int, Sequence[Recording]]) -> State:
    """Return the state once the training talkers in those rows are measured.

    Each is compared with themself and, for their kinship, with the other talkers.
    """
    if not _uses_self_scores(state):
        return state
    backend, voices = state.backends[0], state.voices

    def measure(row: int) -> tuple[np.ndarray, float]:
        speech = [piece.speech for piece in _sample(list(_pieces(talkers[row])))]
        if not speech:
            return np.empty((0, 0)), 1
        among, with_voices = backend.compare(speech)
        among = _cleared(backend, speech, among)
        if not backend.knows_kinship(others := voices.judges_of(row)):
            return among, 1
        likeness = backend.likeness(with_voices, Claims.of(speech), others, pool=True)
        return among, backend.kinship(likeness.item())

    kinships = voices.kinship.copy()
    for row, (among, kinship) in zip(
        talkers, thread_map(measure, talkers), strict=True
    ):
        state, kinships[row] = _with_self_score(state, row, among), kinship
    return state._replace(voices=state.voices._replace(kinship=kinships))


def _uses_self_scores(state: State) -> bool:
    return state.network is None and state.has_cosines


def _with_self_score(state: State, row: int, among: np.ndarray) -> State:
    if len(among) < 3 or not _uses_self_scores(state):
        return state
    # The highest, since one telling place among their recordings is enough to do harm.
    scores = state.voices.self_score.copy()
    scores[row] = max(scores[row], _within(among, np.ones(len(among), bool)))
    return state._replace(voices=state.voices._replace(self_score=scores))


class _Piece(NamedTuple):
    """About `_PIECE_SECONDS` of speech, and the rows of `X` that it is from."""

    speech: Utterance
    rows: list[int]


def _pieces(block: Sequence[Recording]) -> Iterator[_Piece]:
    """Cut long recordings and join short ones, since one word is like no other."""
    parts: list[Utterance] = []
    rows: list[int] = []
    for recording in block:
        for part in excerpt([recording.speech], np.inf, _PIECE_SECONDS):
            if parts and part.sample_rate != parts[0].sample_rate:
                parts, rows = [], []
            parts, rows = [*parts, part], [*rows, recording.row]
            if seconds_of(parts).sum() >= 0.7 * _PIECE_SECONDS:
                yield _Piece(part.with_data(np.hstack([p.data for p in parts])), rows)
                parts, rows = [], []


def _sample(pieces: list[_Piece]) -> list[_Piece]:
    speech = [piece.speech for piece in pieces]
    return [pieces[i] for i in evenly(speech, _COMPARED_SECONDS)] if pieces else []


def _check_one_person(
    state: State,
    talker: Any,
    known: int | None,
    pieces: list[_Piece],
    recordings: Recordings,
) -> np.ndarray:
    """Refuse the pieces of two people, or else return their scores with each other."""
    backend, speech = state.backends[-1], [piece.speech for piece in pieces]
    among, with_voices = (backend.emptied() if known is None else backend).compare(
        speech
    )
    among = _cleared(backend, speech, among)
    is_call = is_narrow(speech).any() or (
        known is not None and state.voices.is_narrow[known]
    )
    least = (
        _NETWORK_LIKENESS if state.network else _CALL_LIKENESS if is_call else _LIKENESS
    )

    def names(mask: Iterable[Any]) -> str:
        return recordings.names(row for p in compress(pieces, mask) for row in p.rows)

    # A pause that is full of music is unlike the voice, but is not another person.
    is_voice, is_first = is_speech(speech), np.zeros(len(pieces), bool)
    likeness, is_first[is_voice] = _least_alike_groups(among[is_voice][:, is_voice])
    if likeness < least:
        first, second = names(is_first), names(is_voice & ~is_first)
        raise ValueError(
            f"Cannot enroll {talker!r}: the recordings hold different people. "
            + (
                f"There are two voices in {first}."
                if first == second
                else f"One voice is in {first}, and another in {second}."
            )
        )
    if known is not None:
        clarity = backend.prior.clarity
        likeness = np.mean(with_voices[:, known] / clarity(seconds_of(speech)))
        likeness /= clarity(state.voices.seconds[known])
        everything = np.ones(len(pieces), bool)
        usual = _NETWORK_SELF_SCORE if state.network else _SELF_SCORE
        if likeness < least * (_within(among, everything) if pieces[1:] else usual):
            raise ValueError(
                f"Cannot add to {talker!r}: their voiceprint and {names(everything)} "
                "hold different people. To replace it, forget them first."
            )
    return among


def _cleared(
    backend: Backend, speech: list[Utterance], among: np.ndarray
) -> np.ndarray:
    """Return the scores of pieces with each other, as if they were long."""
    clarity = backend.prior.clarity(seconds_of(speech))
    return (among + among.T) / 2 / np.outer(clarity, clarity)


def _least_alike_groups(among: np.ndarray) -> tuple[float, np.ndarray]:
    """Split pieces in two by their mutual scores, as two people's would fall.

    Returns the mean score between the groups over that within them, and one's mask.
    """
    best = np.inf, np.zeros(len(among), bool)
    if len(among) < 4:
        return best
    is_pair = ~np.eye(len(among), dtype=bool)
    centred = np.where(is_pair, among - among[is_pair].mean(), 0)
    order = np.linalg.eigh(centred)[1][:, -1].argsort()
    for size in range(2, len(among) - 1):
        is_first = np.isin(np.arange(len(among)), order[:size])
        within = min(_within(among, is_first), _within(among, ~is_first))
        if within > 0:
            likeness = among[np.ix_(is_first, ~is_first)].mean() / within
            best = min(best, (likeness, is_first), key=lambda split: split[0])
    return best


def _within(among: np.ndarray, group: np.ndarray) -> float:
    return float(among[np.ix_(group, group)][np.triu_indices(group.sum(), 1)].mean())
