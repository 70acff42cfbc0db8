"""Frame-synchronous Viterbi search through a network of left-to-right units.

A network joins *junctions*, which emit nothing, by *arcs*, each a copy of one unit.
The free unit loop is one junction with an arc per unit; a word is a chain of arcs; an
optional pause is an arc from a junction to itself. A path runs from the first junction
to the last. It may enter or leave a unit part-way, at a cost per state skipped.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from .jit import inlined, kernel


class Network(NamedTuple):
    """Arcs, sorted by the junction that they reach."""

    units: np.ndarray  # (n_arcs,)
    sources: np.ndarray  # (n_arcs,)
    weights: np.ndarray  # (n_arcs,) log probabilities
    arrivals: np.ndarray  # arcs arrivals[j]:arrivals[j + 1] reach junction j
    #: ``jumps[j, i]`` is the log probability of a silent jump from i to j, made before
    #: each unit. It is empty, or else a path may end at any junction.
    jumps: np.ndarray

    @classmethod
    def from_arcs(
        cls,
        arcs: Iterable[tuple[int, int, int, float]],
        jumps: np.ndarray | None = None,
    ) -> "Network":
        """Build from (source, target, unit, log probability) tuples."""
        table = np.array(sorted(arcs, key=lambda arc: arc[1]))
        sources, targets, units = table[:, :3].T.astype(np.uint32, order="C")
        arrivals = np.searchsorted(targets, np.arange(int(targets[-1]) + 2))
        jumps = np.empty((0, 0)) if jumps is None else np.ascontiguousarray(jumps)
        return cls(units, sources, table[:, 3].copy(), arrivals, jumps)


class Transitions(NamedTuple):
    """Log probabilities of moves in a unit; arrays are (n_units, n_states)."""

    stay: np.ndarray
    leave: np.ndarray
    skip: float


@kernel
def viterbi(
    emissions: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    network: Network,
    transitions: Transitions,
    path: np.ndarray,
) -> np.ndarray:
    """Return the log likelihood of each utterance's best path, or minus infinity.

    `emissions` has shape (n_units * n_states, n_frames), and utterance ``i`` spans
    frames ``starts[i]:stops[i]``. Unless `path` is empty, its two rows receive each
    frame's state, and 1 where a unit begins.
    """
    n_states, n_arcs = transitions.stay.shape[1], len(network.units)
    n_junctions = len(network.arrivals) - 1
    moves, rows = _arc_moves(network, transitions)
    entering, leaving = np.empty(n_arcs), np.empty(n_arcs)
    totals = np.empty(len(starts))
    for i in range(len(starts)):
        n_frames = stops[i] - starts[i]
        # Tracing back needs every frame's scores; scoring needs only the last two.
        depth = n_frames + 1 if path.size else 2
        states = np.empty((depth, n_states, n_arcs))
        junctions = np.empty((depth, n_junctions))
        states[0], junctions[0] = -np.inf, -np.inf
        junctions[0, 0] = 0
        old = 0
        for t in range(starts[i], stops[i]):
            new = old + 1 if old + 1 < depth else 0
            _enter(network, junctions, old, entering)
            _advance(emissions, t, rows, moves, entering, states, old, new, leaving)
            for junction in range(n_junctions):
                best = -np.inf
                for arc in range(*_arrivals(network, junction)):
                    best = max(best, leaving[arc])
                junctions[new, junction] = best
            old = new
        last = junctions[old].argmax() if network.jumps.size else n_junctions - 1
        totals[i] = junctions[old, last]
        if path.size and totals[i] > -np.inf:
            _trace(network, moves, rows, states, junctions, last, path, starts[i])
    return totals


# What a path adds to its score, by state and arc: `moves[_STAY, state, arc]`.
_ENTER, _STAY, _STEP, _EXIT = range(4)


@kernel
def _arc_moves(
    network: Network, transitions: Transitions
) -> tuple[np.ndarray, np.ndarray]:
    """Lay out each arc's moves and emission rows with the arcs side by side."""
    n_states, n_arcs = transitions.stay.shape[1], len(network.units)
    moves = np.empty((4, n_states, n_arcs))
    rows = np.empty((n_states, n_arcs), np.uint32)
    for s in range(n_states):
        early = s * transitions.skip
        late = (n_states - 1 - s) * transitions.skip
        for arc, unit in enumerate(network.units):
            rows[s, arc] = unit * n_states + s
            moves[_ENTER, s, arc] = network.weights[arc] + early
            moves[_STAY, s, arc] = transitions.stay[unit, s]
            moves[_STEP, s, arc] = transitions.leave[unit, s - 1] if s else -np.inf
            moves[_EXIT, s, arc] = transitions.leave[unit, s] + late
    return moves, rows


@inlined
def _arrivals(network: Network, junction: int) -> tuple[np.uint64, np.uint64]:
    arrivals = network.arrivals
    return np.uint64(arrivals[junction]), np.uint64(arrivals[junction + 1])


@inlined
def _enter(network: Network, junctions: np.ndarray, old: int, out: np.ndarray) -> None:
    """Set `out` to the score with which each arc can be entered."""
    if network.jumps.size == 0:
        for arc in range(len(out)):
            out[arc] = junctions[old, network.sources[arc]]
        return
    for arc in range(len(out)):
        best, source = -np.inf, network.sources[arc]
        for j in range(len(network.jumps)):
            best = max(best, junctions[old, j] + network.jumps[source, j])
        out[arc] = best


@inlined
def _advance(
    emissions: np.ndarray,
    t: int,
    rows: np.ndarray,
    moves: np.ndarray,
    entering: np.ndarray,
    states: np.ndarray,
    old: int,
    new: int,
    leaving: np.ndarray,
) -> None:
    """Carry every arc over frame `t`, and note the score of leaving it there."""
    n_states, n_arcs = rows.shape
    now, then, frame = np.uint64(new), np.uint64(old), np.uint64(t)
    leaving[:] = -np.inf
    for s in range(n_states):
        before = np.uint64(max(s - 1, 0))
        for arc in range(n_arcs):
            states[now, s, arc] = emissions[rows[s, arc], frame]
        for arc in range(n_arcs):
            score = states[now, s, arc] + max(
                entering[arc] + moves[_ENTER, s, arc],
                states[then, s, arc] + moves[_STAY, s, arc],
                states[then, before, arc] + moves[_STEP, s, arc],
            )
            states[now, s, arc] = score
            leaving[arc] = max(leaving[arc], score + moves[_EXIT, s, arc])


@kernel
def _trace(
    network: Network,
    moves: np.ndarray,
    rows: np.ndarray,
    states: np.ndarray,
    junctions: np.ndarray,
    junction: int,
    path: np.ndarray,
    start: int,
) -> None:
    """Walk back from `junction`, finding again the move that won at each frame."""
    arc = s = 0
    for t in range(len(states) - 1, 0, -1):
        if junction >= 0:
            best = -np.inf
            for a in range(network.arrivals[junction], network.arrivals[junction + 1]):
                for k in range(len(rows)):
                    if states[t, k, a] + moves[_EXIT, k, a] > best:
                        best, arc, s = states[t, k, a] + moves[_EXIT, k, a], a, k
        junction = source = int(network.sources[arc])
        enter = -np.inf if network.jumps.size else junctions[t - 1, source]
        for j in range(len(network.jumps)):
            if junctions[t - 1, j] + network.jumps[source, j] > enter:
                enter, junction = junctions[t - 1, j] + network.jumps[source, j], j
        stay = states[t - 1, s, arc] + moves[_STAY, s, arc]
        step = states[t - 1, s - 1, arc] + moves[_STEP, s, arc]
        begins = enter + moves[_ENTER, s, arc] > max(stay, step)
        frame = start + t - 1
        path[0, frame], path[1, frame] = rows[s, arc], begins
        if not begins:
            junction = -1
            s -= step > stay
