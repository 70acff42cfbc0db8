"""The search against a listing of every path that each grammar allows."""

from itertools import pairwise, product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sklearn_talker._kernels._viterbi import Transitions, viterbi
from sklearn_talker.models._grammar import (
    ANY_UNIT,
    bigram_loop,
    prompt_network,
    unit_loop,
)

UNITS, PAUSE = (0, 1, 2), 2
BIGRAM = np.random.default_rng(0).dirichlet(np.ones(3), size=4)


def loop(units):
    return -len(units) * np.log(3)


def bigram(units):
    return sum(np.log(BIGRAM[a + 1, b]) for a, b in pairwise([-1, *units]))


def prompt(units):
    """The words "0 1" or "1", and then "0", with pauses anywhere between words."""
    text = "".join(map(str, units)).strip("2")
    is_allowed = text.endswith("0") and text[:-1].rstrip("2") in ("01", "1")
    return 0 if is_allowed else -np.inf


def wildcard(units):
    """One word, of any unit but the pause and then unit 1."""
    is_allowed = "".join(map(str, units)).strip("2") in ("01", "11")
    return -np.log(2) if is_allowed else -np.inf


GRAMMARS = {
    loop: unit_loop(UNITS),
    bigram: bigram_loop(UNITS, BIGRAM),
    prompt: prompt_network((((0, 1), (1,)), ((0,),)), PAUSE, UNITS),
    wildcard: prompt_network((((ANY_UNIT, 1),),), PAUSE, (0, 1)),
}


def every_path(n_frames, moves, path=(), score=0.0):
    """Yield runs of (unit, state, begins), with the log probability of their moves."""
    n_states = moves.stay.shape[1]
    leaving = 0
    if path:
        unit, state, _ = path[-1]
        stay, leave = moves.stay[unit, state], moves.leave[unit, state]
        leaving = leave + (n_states - 1 - state) * moves.skip
    if len(path) == n_frames:
        yield path, score + leaving
        return
    steps = {
        (u, s, True): leaving + s * moves.skip
        for u, s in product(UNITS, range(n_states))
    }
    if path:
        steps[unit, state, False] = stay
        if state + 1 < n_states:
            steps[unit, state + 1, False] = leave
    for step, cost in steps.items():
        yield from every_path(n_frames, moves, (*path, step), score + cost)


def brute_force(emissions, grammar, moves):
    """Return the best score, and its path laid out as the kernel's."""
    by_unit = emissions.reshape(len(UNITS), -1, emissions.shape[1]).tolist()
    best, winner = -np.inf, None
    for path, score in every_path(emissions.shape[1], moves):
        score += grammar([unit for unit, _, begins in path if begins])
        score += sum(by_unit[u][s][t] for t, (u, s, _) in enumerate(path))
        if score > best:
            best, winner = score, path
    if winner is None:
        return best, np.full((2, emissions.shape[1]), -1)
    units, states, begins = np.transpose(winner)
    return best, [units * moves.stay.shape[1] + states, begins]


@pytest.mark.parametrize("skip", [0.5, 1e-3])
@pytest.mark.parametrize(("n_states", "longest"), [(1, 5), (2, 4), (3, 3)])
@pytest.mark.parametrize("grammar", GRAMMARS)
def test_scores_and_paths_are_the_best_of_all(grammar, n_states, longest, skip, rng):
    offsets = np.cumsum([0, longest, 1, 2, longest, longest])
    emissions = rng.normal(0, 3, (3 * n_states, offsets[-1])).astype(np.float32)
    stay = rng.uniform(0.1, 0.9, (3, n_states))
    moves = Transitions(np.log(stay), np.log1p(-stay), float(np.log(skip)))
    arguments = emissions, offsets[:-1], offsets[1:], GRAMMARS[grammar], moves
    path = np.full((2, offsets[-1]), -1, np.int32)

    scores, paths = zip(
        *(brute_force(emissions[:, a:b], grammar, moves) for a, b in pairwise(offsets)),
        strict=True,
    )
    assert_allclose(viterbi(*arguments, path), scores)
    assert_allclose(viterbi(*arguments, np.empty((2, 0), np.int32)), scores)
    assert path.tolist() == np.hstack(paths).tolist()
