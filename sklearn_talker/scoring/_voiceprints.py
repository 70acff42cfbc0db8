"""Taking one talker out of a fitted scorer, and putting them into its twin.

A scorer takes part by naming, in `_per_talker`, the attributes that hold an entry for
each of its `classes_`.
"""

from collections.abc import Callable, Iterator
from copy import copy
from typing import Any

import numpy as np

from .._core import appended
from ._base import TalkerClassifierMixin
from ._updates import final_scorer, replace_final

#: For each scorer in a tree of them, a talker's entries by name, or None if unknown.
Voiceprint = list[dict[str, Any] | None]


def inner_scorers(scorer: Any) -> list[Any]:
    """Return the fitted scorers that a wrapper holds."""
    held = [scorer.estimator_] if hasattr(scorer, "estimator_") else []
    if "estimators_" not in getattr(scorer, "_per_talker", ()):
        held += getattr(scorer, "estimators_", [])
    return [s for s in held if isinstance(final_scorer(s), TalkerClassifierMixin)]


def has_voiceprints(scorer: Any) -> bool:
    """Tell whether the scorer, and every one inside it, keeps its talkers apart."""
    return all(hasattr(node, "_per_talker") for node in scorers_in(scorer))


def voiceprint_of(scorer: Any, talker: Any) -> Voiceprint:
    """Return all that the scorer holds of one talker."""
    voiceprint: Voiceprint = []
    for node in scorers_in(scorer):
        rows = np.flatnonzero(node.classes_ == talker)
        tables = {name: getattr(node, name) for name in node._per_talker}
        voiceprint.append(
            {name: table[rows[0]] for name, table in tables.items()}
            if len(rows)
            else None
        )
    return voiceprint


def with_voiceprint(scorer: Any, talker: int, voiceprint: Voiceprint) -> Any:
    """Return a copy with one more talker, whose label sorts last."""
    parts = iter(voiceprint)

    def append(node: Any) -> None:
        if (entries := next(parts)) is not None:
            node.classes_ = np.append(node.classes_, talker).astype(int)
            for name in node._per_talker:
                table, entry = getattr(node, name), entries[name]
                if isinstance(table, list):
                    table = [*table, entry]
                else:
                    table = appended(table, np.array([entry]))
                setattr(node, name, table)

    return _rebuild(scorer, append)


def without_talkers(scorer: Any) -> Any:
    """Return a copy with nobody enrolled, to which talkers are cheap to add."""

    def empty(node: Any) -> None:
        for name in ("classes_", *node._per_talker):
            # An empty view would keep the whole table alive.
            setattr(node, name, copy(getattr(node, name)[:0]))

    return _rebuild(scorer, empty)


def scorers_in(scorer: Any) -> Iterator[Any]:
    """Yield the scorer inside any pipeline, and then all those inside it."""
    yield (final := final_scorer(scorer))
    for inner in inner_scorers(final):
        yield from scorers_in(inner)


def _rebuild(scorer: Any, change: Callable[[Any], None]) -> Any:
    """Apply `change` to a copy of each scorer, in the order of `scorers_in`."""

    def visit(final: Any) -> Any:
        change(node := copy(final))
        inner = [_rebuild(scorer, change) for scorer in inner_scorers(final)]
        if hasattr(node, "estimator_"):
            (node.estimator_,) = inner
        elif inner:
            node.estimators_ = inner
        return node

    return replace_final(scorer, visit)
