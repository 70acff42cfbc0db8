"""Building a verifier's state from its training talkers."""

import operator
from collections.abc import Callable
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
from tqdm import tqdm

from .._core import object_array, rows_by_talker, thread_map
from ..features import NARROW_RATE, evenly
from ._archive import digest
from ._enrollment import check_amount, with_self_scores, with_speech
from ._network import network_backend, network_files
from ._recordings import MIN_RATE, Recording, Recordings, audio_of, speech_of
from ._rehearsal import rehearse, train
from ._state import MIN_TALKERS, State
from ._voices import Voices
from ._words import WordChecker, check_transcripts

#: More talkers than this are enrolled, but do not train the scorer.
MAX_TALKERS = 100

_FEW = 10
_LEAST_FUSED = 3  # talkers; a scorer trained on fewer adds nothing to a network
_SECONDS = 60  # of each talker in training; the rest is only enrolled


def embedding_digest(embedding: Any) -> str:
    """Identify an embedding by its networks and what it learned, wherever it lies."""
    return digest(embedding, network_files(embedding))


def untrained_state(embedding: Any) -> State:
    """Return the state of a verifier that has only a pretrained network, or nothing."""
    if embedding is None:
        return State(Voices.blank([]))
    return State(
        Voices.blank([]),
        network=network_backend(embedding),
        network_digest=embedding_digest(embedding),
        network_files=network_files(embedding),
    )


def train_state(
    state: State,
    scorer: Any,
    recordings: Recordings,
    y: np.ndarray,
    is_background: np.ndarray,
    rng: np.random.RandomState,
    progress: tqdm,
) -> State:
    """Train on a sample of the talkers, and enroll all who are not background."""
    if state.lexicon is not None:
        check_transcripts(list(recordings.items), state.lexicon)
    rows = rows_by_talker(y)
    is_enrolled = {label: not is_background[own[0]] for label, own in rows.items()}
    # Enrolled talkers gain the most from being in the training.
    shuffled = object_array(sorted(rows))[rng.permutation(len(rows))].tolist()
    labels = sorted(sorted(shuffled, key=is_enrolled.__getitem__)[-MAX_TALKERS:])
    seed = int(rng.randint(2**30))
    lowest = min(map(recordings.rate, range(len(recordings))))
    state = state._replace(
        lowest_rate=float(np.clip(lowest, MIN_RATE, NARROW_RATE)),
        n_features_in=getattr(recordings.items, "shape", (None, None))[1],
    )
    # A verifier that cannot decide only ranks, and may do so on any sound.
    is_strict = state.network is not None or len(labels) >= MIN_TALKERS

    def listen(label: Any) -> tuple[list[Recording], list[int]]:
        """Return a talker's recordings for training, and the rows of the rest."""
        heard = list(map(recordings.load, rows[label]))
        heard = with_speech(heard) if is_strict else heard
        if is_strict and is_enrolled[label]:
            check_amount(label, heard, recordings.names(rows[label]))
        chosen = set(evenly(speech_of(heard), _SECONDS).tolist() if heard else ())
        rest = [r.row for i, r in enumerate(heard) if i not in chosen]
        return [heard[i] for i in sorted(chosen)], rest

    heard = dict(zip(labels, thread_map(listen, labels), strict=True))
    labels = [label for label in labels if heard[label][0]]
    if not labels:
        raise ValueError("No speech was found in X, only silence, noise or tones.")
    talkers = [heard[label][0] for label in labels]
    voices = Voices.of(map(speech_of, talkers), is_trained=True)._replace(
        labels=object_array(labels),
        is_enrolled=np.array([is_enrolled[t] for t in labels]),
    )
    progress.update()

    state = _with_training(state, scorer, talkers, voices, seed)
    if state.can_decide:
        # A few of the background show what is usual.
        measured = voices.is_enrolled | (np.cumsum(~voices.is_enrolled) <= _FEW)
        state = with_self_scores(state, dict(compress(enumerate(talkers), measured)))
    progress.update()

    for label in filter(is_enrolled.get, rows):
        if label not in heard:
            heard[label] = [], rows[label]
            speech = (with_speech(block) for block in recordings.blocks(rows[label]))
            check_amount(
                label, (r for b in speech for r in b), recordings.names(rows[label])
            )
            state = state.adding(label, is_enrolled=True)
        for block in recordings.blocks(heard[label][1]):
            if block := with_speech(block) if is_strict else block:
                state = state.hearing(state.voices.row_of(label), block)
    progress.update()
    return state


def _with_training(
    state: State,
    scorer: Any,
    talkers: list[list[Recording]],
    voices: Voices,
    seed: int,
) -> State:
    everything = [recording for talker in talkers for recording in talker]
    ids = voices.ids.repeat(list(map(len, talkers)))
    is_enough = len(talkers) >= MIN_TALKERS
    jobs: dict[str, Callable[[], Any]] = {}
    if len(talkers) >= _LEAST_FUSED or state.network is None:
        jobs["trained"] = partial(train, scorer, talkers)
    if is_enough:
        jobs["rehearsal"] = partial(rehearse, scorer, talkers, voices, seed)
    if state.network is not None:
        jobs["network"] = partial(state.network.adding, audio_of(everything), ids)
    if is_enough and state.lexicon is not None:
        checker = WordChecker(state.lexicon, random_state=seed)
        jobs["words"] = partial(checker.fit, speech_of(everything), ids)
    done = dict(zip(jobs, thread_map(operator.call, jobs.values()), strict=True))

    rehearsal = done.pop("rehearsal", None)
    state = state._replace(n_training_talkers=len(talkers), **done)
    state = state.with_backends(state.backends, voices)
    if state.trained is None:
        return state
    learned = state.trained.emptied().scorer
    state = state._replace(training_digest=digest(learned, _settings(scorer)))
    if rehearsal is None:
        return state
    prior, likeness, slope, intercept = rehearsal
    usual = done["trained"].prior
    prior = prior._replace(half_seconds=usual.half_seconds, telephone=usual.telephone)
    trained = done["trained"]._replace(prior=prior, usual_likeness=likeness)
    return state._replace(trained=trained, slope=slope, intercept=intercept)


def _settings(scorer: Any) -> list[tuple[str, str]]:
    """List the parameters that may change a voiceprint, and yet nothing learned."""
    return [
        (name, str(value))
        for name, value in sorted(scorer.get_params().items())
        if (np.isscalar(value) or isinstance(value, dict))
        and not name.endswith(("n_jobs", "verbose"))
    ]
