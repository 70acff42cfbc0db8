"""Frame-synchronous Viterbi search through a network of left-to-right units.

A network joins *junctions*, which emit nothing, by *arcs*, each a copy of one unit.
The free unit loop is one junction with an arc per unit; a word is a chain of arcs; an
optional pause is an arc from a junction to itself. A path runs from the first junction
to the last. It may enter or leave a unit part-way, at a cost per state skipped.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ._jit import inlined, kernel, larger

# Frames whose emissions are laid out by arc at a time: one cache line of each state's.
_LOOKAHEAD = 16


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


class _Nodes(NamedTuple):
    """Every state of every arc, arc by arc, and the log probability of each move."""

    rows: np.ndarray  # of the emissions
    sources: np.ndarray  # the junction that the node's arc leaves
    arrivals: np.ndarray  # nodes arrivals[j]:arrivals[j + 1] can exit to junction j
    enter: np.ndarray
    stay: np.ndarray
    step: np.ndarray  # from the node before
    exit: np.ndarray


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
    nodes = _expand(network, transitions)
    return _search(emissions, starts, stops, nodes, network.jumps, path)


def _expand(network: Network, transitions: Transitions) -> _Nodes:
    n_states = transitions.stay.shape[1]
    states, leave = np.arange(n_states), transitions.leave[network.units]
    step = np.full(leave.shape, -np.inf)
    step[:, 1:] = leave[:, :-1]
    return _Nodes(
        rows=(network.units[:, None] * n_states + states).astype(np.uint32).ravel(),
        sources=network.sources.repeat(n_states),
        arrivals=(network.arrivals * n_states).astype(np.uint64),
        enter=(network.weights[:, None] + states * transitions.skip).ravel(),
        stay=transitions.stay[network.units].ravel(),
        step=step.ravel(),
        exit=(leave + states[::-1] * transitions.skip).ravel(),
    )


@kernel
def _search(
    emissions: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    nodes: _Nodes,
    jumps: np.ndarray,
    path: np.ndarray,
) -> np.ndarray:
    n_nodes, n_junctions = len(nodes.rows), len(nodes.arrivals) - 1
    ahead = np.empty((_LOOKAHEAD, n_nodes), np.float32)
    # Node n scores at n + 1, so that the first has a node before it too.
    scores, arriving = np.empty(n_nodes + 1), np.empty(n_nodes)
    junctions, ready = np.empty(n_junctions), np.empty(n_junctions)
    totals = np.empty(len(starts))
    for i in range(len(starts)):
        start, n_frames = starts[i], stops[i] - starts[i]
        # Tracing back needs the scores before each frame, and after the last.
        depth = n_frames + 1 if path.size else 0
        past = np.empty((depth, n_nodes + 1)), np.empty((depth, n_junctions))
        scores[:], junctions[:] = -np.inf, -np.inf
        junctions[0] = 0
        for t in range(n_frames):
            if depth:
                _record(scores, junctions, past, t)
            slot = np.uint64(t % _LOOKAHEAD)
            if slot == 0:
                _gather(emissions, start + t, n_frames - t, nodes.rows, ahead)
            _enter(nodes, jumps, junctions, ready, arriving)
            # LLVM only vectorises these loops if each writes one array.
            for n in range(n_nodes):
                within = larger(
                    scores[n] + nodes.step[n], scores[n + 1] + nodes.stay[n]
                )
                arriving[n] = larger(within, arriving[n] + nodes.enter[n])
            for n in range(n_nodes):
                scores[n + 1] = arriving[n] + ahead[slot, n]
            for j in range(n_junctions):
                best = -np.inf
                for n in range(nodes.arrivals[j], nodes.arrivals[j + 1]):
                    best = larger(best, scores[n + np.uint64(1)] + nodes.exit[n])
                junctions[j] = best
        last = junctions.argmax() if jumps.size else n_junctions - 1
        totals[i] = junctions[last]
        if depth and totals[i] > -np.inf:
            _record(scores, junctions, past, n_frames)
            _trace(nodes, jumps, past[0], past[1], last, path, start)
    return totals


@inlined
def _record(
    scores: np.ndarray,
    junctions: np.ndarray,
    past: tuple[np.ndarray, np.ndarray],
    t: int,
) -> None:
    for n in range(len(scores)):
        past[0][t, n] = scores[n]
    for j in range(len(junctions)):
        past[1][t, j] = junctions[j]


@inlined
def _gather(
    emissions: np.ndarray, start: int, n_left: int, rows: np.ndarray, out: np.ndarray
) -> None:
    if n_left >= _LOOKAHEAD:  # a fixed length lets the loop unroll
        for n in range(len(rows)):
            row = rows[n]
            for t in range(_LOOKAHEAD):
                out[t, n] = emissions[row, np.uint64(start + t)]
    else:
        for t in range(n_left):
            for n in range(len(rows)):
                out[t, n] = emissions[rows[n], np.uint64(start + t)]


@inlined
def _enter(
    nodes: _Nodes,
    jumps: np.ndarray,
    junctions: np.ndarray,
    ready: np.ndarray,
    out: np.ndarray,
) -> None:
    """Set `out` to the score at the source of each node's arc, after any jump."""
    for j in range(len(junctions)):
        best = -np.inf if jumps.size else junctions[j]
        for k in range(len(jumps)):
            best = larger(best, junctions[k] + jumps[j, k])
        ready[j] = best
    if len(ready) == 1:
        out[:] = ready[0]
    else:
        for n in range(len(out)):
            out[n] = ready[nodes.sources[n]]


@kernel
def _trace(
    nodes: _Nodes,
    jumps: np.ndarray,
    scores: np.ndarray,
    junctions: np.ndarray,
    junction: int,
    path: np.ndarray,
    start: int,
) -> None:
    """Walk back from `junction`, finding again the move that won at each frame."""
    node = 0
    for t in range(len(scores) - 2, -1, -1):
        if junction >= 0:
            best, first = -np.inf, np.int64(nodes.arrivals[junction])
            for n in range(first, np.int64(nodes.arrivals[junction + 1])):
                if scores[t + 1, n + 1] + nodes.exit[n] > best:
                    best, node = scores[t + 1, n + 1] + nodes.exit[n], n
        junction = source = int(nodes.sources[node])
        enter = -np.inf if jumps.size else junctions[t, source]
        for j in range(len(jumps)):
            if junctions[t, j] + jumps[source, j] > enter:
                enter, junction = junctions[t, j] + jumps[source, j], j
        stay = scores[t, node + 1] + nodes.stay[node]
        step = scores[t, node] + nodes.step[node]
        begins = enter + nodes.enter[node] > max(stay, step)
        path[0, start + t], path[1, start + t] = nodes.rows[node], begins
        if not begins:
            junction = -1
            node -= step > stay
