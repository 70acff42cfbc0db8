"""Comparing recordings two by two, each as if it alone had been enrolled."""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .._core import is_path, thread_map
from ..features import is_speech
from ..scoring import final_input, final_scorer, with_talkers
from ._recordings import Recording, Recordings, audio_of, speech_of
from ._state import State, claims_of
from ._voices import Voices

#: Recordings compared at once, each analysed once however many pairs it is in. A
#: supervector takes a few hundred times the memory of a network's vector.
_AT_ONCE_TRAINED, _AT_ONCE_NETWORK = 512, 8192
_BLOCK = 32

#: A recording, as its side and its row there.
Place = tuple[Recordings, int]


class Pairs(NamedTuple):
    """The weaker of each pair's two claims to be the other."""

    safe: np.ndarray
    ranking: np.ndarray
    is_speech: np.ndarray


def weigh_pairs(state: State, A: Recordings, B: Recordings) -> Pairs:
    """Weigh each recording of `A` against the one in the same row of `B`."""
    if len(A) != len(B):
        raise ValueError(f"A has {len(A)} recordings but B has {len(B)}.")
    limit = _AT_ONCE_NETWORK if state.trained is None else _AT_ONCE_TRAINED
    parts = [_weigh(state, *chunk) for chunk in _chunks(A, B, limit)]
    return Pairs(*map(np.concatenate, zip(*parts, strict=True)))


def _chunks(
    A: Recordings, B: Recordings, limit: int
) -> Iterator[tuple[list[Place], np.ndarray]]:
    """Yield distinct recordings, and (n_pairs, 2) indices into them."""
    numbers: dict[Any, int] = {}
    places: list[Place] = []
    pairs = []
    for row in range(len(A)):
        for side in (A, B):
            item = side.items[row]
            key = os.fspath(item) if is_path(item) else id(item)
            if isinstance(side.items, np.ndarray):  # whose rows are made afresh
                key = id(side), row
            if key not in numbers:
                numbers[key] = len(places)
                places.append((side, row))
            pairs.append(numbers[key])
        if len(places) >= limit or row == len(A) - 1:
            yield places, np.reshape(pairs, (-1, 2))
            numbers, places, pairs = {}, [], []


def _weigh(state: State, places: list[Place], pairs: np.ndarray) -> Pairs:
    starts = range(0, len(places), _BLOCK)
    heard = thread_map(
        lambda start: _hear(state, places[start : start + _BLOCK]), starts
    )
    guests = Voices(*map(np.concatenate, zip(*(h.voices for h in heard), strict=True)))
    guests = guests._replace(ids=state.voices.next_id + np.arange(len(places)))
    n_voices, tables = len(state.voices.ids), []
    for number, system in enumerate(state.systems):
        scorer = final_scorer(system.scorer)
        for start, block in zip(starts, heard, strict=True):
            scorer = with_talkers(
                scorer, block.inputs[number], guests.ids[start:][:_BLOCK]
            )
        inputs = [block.inputs[number] for block in heard]
        tables.append(np.vstack(thread_map(scorer.score_samples, inputs)))
    first = state.systems[0]
    if first.knows_kinship(state.voices):
        likeness = first.likeness(tables[0][:, :n_voices], guests.seconds, state.voices)
        guests = guests._replace(kinship=first.kinship(likeness))

    claimants, claimed = pairs.ravel(), pairs[:, ::-1].ravel()
    safe, ranking = np.empty((2, len(claimants)))
    for start, block in zip(starts, heard, strict=True):
        trials = np.flatnonzero(claimants // _BLOCK == start // _BLOCK)
        rows, columns = np.unique(claimed[trials], return_inverse=True)
        scores = [table[start : start + _BLOCK].astype(float) for table in tables]
        evidence = state.evidence(
            [table[:, n_voices + rows] for table in scores],
            [table[:, :n_voices] for table in scores],
            block.claims,
            guests.take(rows),
        )
        cells = claimants[trials] - start, columns
        safe[trials], ranking[trials] = evidence.safe[cells], evidence.ranking[cells]
    spoken = np.concatenate([block.is_speech for block in heard])[pairs].all(axis=1)
    return Pairs(
        safe.reshape(-1, 2).min(axis=1), ranking.reshape(-1, 2).min(axis=1), spoken
    )


class _Heard(NamedTuple):
    """A block of recordings, as far analysed as they can be without enrolling."""

    inputs: list[Any]  # of each system's final scorer
    voices: Voices
    claims: Any
    is_speech: np.ndarray


def _hear(state: State, places: list[Place]) -> _Heard:
    block: list[Recording] = [side.load(row) for side, row in places]
    voices = Voices.blank([None] * len(block))
    for row, recording in enumerate(block):
        voices = voices.hearing(row, [recording.speech], 1)
    inputs = [final_input(system.scorer, audio_of(block)) for system in state.systems]
    return _Heard(inputs, voices, claims_of(block), is_speech(speech_of(block)))
