"""What an enrollment must be: speech, enough of it, and of one person."""

from collections.abc import Iterable, Sequence
from itertools import compress
from typing import Any

import numpy as np

from ..features import is_speech, seconds_of
from ._recordings import Recording, Recordings, audio_of, speech_of
from ._state import State

#: One word is less, and too little to recognise anyone by.
MIN_SECONDS = 1.2

_COMPARED_SECONDS = 30
_LEAST_GROUP = 2.5  # seconds; less may stand apart by its words alone

#: One person's recordings on two days keep more than this share of their likeness.
_NETWORK_LIKENESS, _TRAINED_LIKENESS = 0.45, 0.2


def with_speech(recordings: Sequence[Recording]) -> list[Recording]:
    """Drop recordings without speech, since a stranger could match their noise."""
    if not recordings:
        return []
    return list(compress(recordings, is_speech(speech_of(recordings))))


def check_amount(
    talker: Any, recordings: Iterable[Recording], names: str, earlier: float = 0
) -> None:
    """Refuse a talker with no new speech, or too little with their `earlier` seconds."""
    seconds = sum(seconds_of([recording.speech])[0] for recording in recordings)
    if not seconds:
        raise ValueError(
            f"Cannot enroll {talker!r}: no speech was found in {names}, only silence, "
            "noise, music or tones."
        )
    if earlier + seconds < MIN_SECONDS:
        raise ValueError(
            f"Cannot enroll {talker!r}: there is too little speech in {names}, "
            f"{seconds:.1f} s. It takes {MIN_SECONDS} s, and ten are far better."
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
    sample: list[Recording] = []
    system = state.systems[-1]
    for block in filter(None, map(with_speech, recordings.blocks(rows))):
        state = state.hearing(row, block)
        sample += system.sample(block, _COMPARED_SECONDS)
    earlier = 0 if known is None else before.voices.seconds[known]
    check_amount(talker, sample, recordings.names(rows), earlier)
    _check_one_person(
        before, talker, known, system.sample(sample, _COMPARED_SECONDS), recordings
    )
    return state


def _check_one_person(
    state: State,
    talker: Any,
    known: int | None,
    sample: list[Recording],
    recordings: Recordings,
) -> None:
    if len(sample) < 2:
        return
    system = state.systems[-1]
    least = _TRAINED_LIKENESS if state.network is None else _NETWORK_LIKENESS
    among, with_voices = (system.emptied() if known is None else system).compare(
        audio_of(sample)
    )
    seconds = seconds_of(speech_of(sample))
    clarity = system.prior.clarity(seconds)
    among = (among + among.T) / 2 / np.outer(clarity, clarity)
    rows = np.array([recording.row for recording in sample])
    likeness, is_first = least_alike_groups(among, seconds)
    if likeness < least:
        raise ValueError(
            f"Cannot enroll {talker!r}: the recordings hold different people. One voice "
            f"is in {recordings.names(rows[is_first].tolist())}, and another in "
            f"{recordings.names(rows[~is_first].tolist())}."
        )
    if known is None or seconds.sum() < _LEAST_GROUP:
        return
    with_own = (
        with_voices[:, known]
        / clarity
        / system.prior.clarity(state.voices.seconds[known])
    )
    if with_own.mean() < least * _within(among, np.ones(len(rows), bool)):
        raise ValueError(
            f"Cannot add to {talker!r}: {recordings.names(rows.tolist())} and their "
            "voiceprint hold different people. To replace it, forget them first."
        )


def least_alike_groups(
    among: np.ndarray, seconds: np.ndarray
) -> tuple[float, np.ndarray]:
    """Split pieces in two by their mutual scores, as two people's would fall.

    Returns the mean score between the groups over that within them, and one's mask.
    """
    is_pair = ~np.eye(len(among), dtype=bool)
    centred = np.where(is_pair, among - among[is_pair].mean(), 0)
    order = np.linalg.eigh(centred)[1][:, -1].argsort()
    best = np.inf, np.zeros(len(among), bool)
    for size in range(2, len(among) - 1):
        is_first = np.isin(np.arange(len(among)), order[:size])
        within = min(_within(among, is_first), _within(among, ~is_first))
        is_enough = (
            min(seconds[is_first].sum(), seconds[~is_first].sum()) >= _LEAST_GROUP
        )
        if is_enough and within > 0:
            likeness = among[np.ix_(is_first, ~is_first)].mean() / within
            best = min(best, (likeness, is_first), key=lambda split: split[0])
    return best


def _within(among: np.ndarray, group: np.ndarray) -> float:
    return float(among[np.ix_(group, group)][np.triu_indices(group.sum(), 1)].mean())
