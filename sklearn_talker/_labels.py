"""Talker labels: checking them, grouping rows by them, and finding the background."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.pipeline import Pipeline


def check_talkers(y: ArrayLike | None, n_utterances: int) -> np.ndarray:
    """Return `y` as an array with one talker per utterance."""
    talkers = np.asarray(y)
    if talkers.shape != (n_utterances,):
        raise ValueError(
            f"y must name the talker of each of the {n_utterances} utterances, got "
            f"{'None' if y is None else f'shape {talkers.shape}'}."
        )
    return talkers


def is_among(talkers: np.ndarray, labels: Any) -> np.ndarray:
    """Mask the talkers that are in `labels`, which is a collection or None."""
    if isinstance(labels, str):
        raise ValueError(f"Expected a list of talkers, such as [{labels!r}].")
    members = set(() if labels is None else labels)  # np.isin takes 7 for "7"
    return np.array([talker in members for talker in talkers.tolist()], dtype=bool)


def rows_by_talker(talkers: np.ndarray) -> dict[Any, list[int]]:
    """List each talker's rows, with talkers in order of first appearance."""
    rows = defaultdict(list)
    for row, talker in enumerate(talkers.tolist()):
        rows[talker].append(row)
    return dict(rows)


def consecutive_rows(talkers: np.ndarray, n: int) -> np.ndarray:
    """Group each talker's rows `n` at a time, dropping the remainder.

    The result has shape (n_groups, n), and is in the order of its first column.
    """
    groups = [
        rows[start : start + n]
        for rows in rows_by_talker(talkers).values()
        for start in range(0, len(rows) - n + 1, n)
    ]
    return np.array(sorted(groups), dtype=np.intp).reshape(-1, n)


def background_talkers_of(estimator: Any) -> Collection | None:
    """Find `background_talkers` through pipelines, searches and other wrappers."""
    if isinstance(estimator, Pipeline):
        return background_talkers_of(estimator[-1])
    if getattr(estimator, "background_talkers", None) is not None:
        return estimator.background_talkers
    for name in ("best_estimator_", "estimator_", "estimator"):
        if hasattr(estimator, name):
            return background_talkers_of(getattr(estimator, name))
    for _, part in getattr(estimator, "estimators", ()):
        if (talkers := background_talkers_of(part)) is not None:
            return talkers
    return None
