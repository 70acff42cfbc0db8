"""Comparing recordings two by two, each as if it alone had been enrolled."""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import gen_batches

from .._core import is_path, rows_by_talker, thread_map
from ..features import is_speech
from ..scoring import (
    VerificationClassifier,
    final_input,
    final_scorer,
    scorers_in,
    with_talkers,
)
from ._evidence import Claims
from ._recordings import Recording, Recordings, audio_of, speech_of
from ._state import State
from ._voices import Voices

#: Recordings compared at once, all against all. A supervector takes a few hundred times
#: the memory of a network's vector, and talker models take time over every trial.
_AT_ONCE_NETWORK, _AT_ONCE_VECTORS, _AT_ONCE_MODELS = 8192, 512, 32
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
    places, pairs = _distinct(A, B)
    result = Pairs(np.empty(len(A)), np.empty(len(A)), np.empty(len(A), bool))
    for rows in _chunks(pairs, _at_once(state)):
        used, own = np.unique(pairs[rows].ravel(), return_inverse=True)
        part = _weigh(state, [places[i] for i in used], own.reshape(-1, 2))
        for column, values in zip(result, part, strict=True):
            column[rows] = values
    return result


def _at_once(state: State) -> int:
    if state.trained is None:
        return _AT_ONCE_NETWORK
    parts = scorers_in(state.trained.scorer)
    has_models = any(isinstance(part, VerificationClassifier) for part in parts)
    return _AT_ONCE_MODELS if has_models else _AT_ONCE_VECTORS


def _distinct(A: Recordings, B: Recordings) -> tuple[list[Place], np.ndarray]:
    """Return the distinct recordings, and (n_pairs, 2) indices into them."""
    numbers: dict[Any, int] = {}
    places: list[Place] = []
    pairs = np.empty((len(A), 2), int)
    for column, side in enumerate((A, B)):
        is_table = isinstance(side.items, np.ndarray)  # whose rows are made afresh
        for row, item in enumerate(side.items):
            key = os.fspath(item) if is_path(item) else id(item)
            number = numbers.setdefault((column, row) if is_table else key, len(places))
            if number == len(places):
                places.append((side, row))
            pairs[row, column] = number
    return places, pairs


def _chunks(pairs: np.ndarray, limit: int) -> Iterator[np.ndarray]:
    """Yield rows of `pairs` that hold at most `limit` recordings between them.

    They go by square tiles, so that all against all hears each recording only once for
    every `limit` / 2 others.
    """
    corners = np.sort(pairs, axis=1) // (limit // 2)
    rows: list[int] = []
    held: set[int] = set()
    for tile in rows_by_talker(corners @ [corners.max() + 1, 1]).values():
        own = set(pairs[tile].ravel().tolist())
        if len(held) + len(own - held) > limit:
            yield np.array(rows)
            rows, held = [], set()
        rows += tile
        held |= own
    yield np.array(rows)


def _weigh(state: State, places: list[Place], pairs: np.ndarray) -> Pairs:
    blocks = list(gen_batches(len(places), _BLOCK))
    heard = thread_map(lambda block: _hear(state, places[block]), blocks)
    guests = Voices.blank([]).joined(*(own.voices for own in heard))
    guests = guests._replace(ids=state.voices.next_id + np.arange(len(places)))
    scorers = [final_scorer(backend.scorer) for backend in state.backends]
    for block, own in zip(blocks, heard, strict=True):
        scorers = [
            with_talkers(scorer, inputs, guests.ids[block])
            for scorer, inputs in zip(scorers, own.inputs, strict=True)
        ]
    claimants, claimed = pairs.ravel(), pairs[:, ::-1].ravel()
    n_voices = len(state.voices.ids)
    if state.network:
        shrillness = state.network._replace(scorer=scorers[-1]).shrillness()
        guests = guests._replace(shrillness=shrillness[n_voices:])

    def score(number: int) -> _Scored:
        trials = np.flatnonzero(claimants // _BLOCK == number)
        partners = np.unique(claimed[trials])
        tables = [
            scorer.score_samples(inputs)
            for scorer, inputs in zip(scorers, heard[number].inputs, strict=True)
        ]
        with_partners = [t[:, n_voices + partners].astype(float) for t in tables]
        with_voices = [t[:, :n_voices].astype(float) for t in tables]
        return _Scored(trials, partners, with_partners, with_voices)

    scored = thread_map(score, range(len(blocks)))
    first = state.backends[0]
    if first.knows_kinship(state.voices):
        table = np.vstack([own.with_voices[0] for own in scored])
        claims = Claims(*map(np.hstack, zip(*(h.claims for h in heard), strict=True)))
        likeness = first.likeness(table, claims, state.voices)
        guests = guests._replace(kinship=first.kinship(likeness))

    safe, ranking = np.empty((2, len(claimants)))
    for own, (trials, partners, scores, rest) in zip(heard, scored, strict=True):
        talkers = guests.take(partners)
        evidence = state.evidence(scores, rest, own.claims, talkers)
        # Their own voiceprint may be among the voices, and must not count against them.
        evidence = evidence._replace(safe=np.maximum(evidence.safe, evidence.worst))
        cells = claimants[trials] % _BLOCK, partners.searchsorted(claimed[trials])
        safe[trials], ranking[trials] = evidence.safe[cells], evidence.ranking[cells]
    spoken = np.concatenate([own.is_speech for own in heard])[pairs].all(axis=1)
    return Pairs(
        safe.reshape(-1, 2).min(axis=1), ranking.reshape(-1, 2).min(axis=1), spoken
    )


class _Scored(NamedTuple):
    """A block of recordings, with each backend's scores of it."""

    trials: np.ndarray  # in which they are the claimants
    partners: np.ndarray  # whom they claim to be
    with_partners: list[np.ndarray]
    with_voices: list[np.ndarray]


class _Heard(NamedTuple):
    """A block of recordings, as far analysed as they can be without enrolling."""

    inputs: list[Any]  # of each backend's final scorer
    voices: Voices
    claims: Claims
    is_speech: np.ndarray


def _hear(state: State, places: list[Place]) -> _Heard:
    block: list[Recording] = [side.load(row) for side, row in places]
    voices = Voices.of([recording.speech] for recording in block)
    inputs = [
        final_input(backend.scorer, audio_of(block)) for backend in state.backends
    ]
    return _Heard(
        inputs, voices, Claims.of(speech_of(block)), is_speech(audio_of(block))
    )
