"""Talker labels: checking them, grouping rows by them, and finding the background."""

from collections import defaultdict
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, column_or_1d


def check_labels(y: Any, n_utterances: int) -> np.ndarray:
    """Return one talker's label for each utterance."""
    if y is None:
        raise ValueError("This requires y to be passed, but the target y is None.")
    # As floats, long ids in a list or in pandas' nullable integers would merge.
    is_untyped = isinstance(y, list | tuple) or hasattr(y, "to_list")
    labels = column_or_1d(np.array(y, object) if is_untyped else y, warn=True)
    if len(labels) != n_utterances:
        raise ValueError(f"X has {n_utterances} utterances but y {len(labels)} labels.")
    if labels.dtype == object:
        labels = label_array(labels.tolist())
    if labels.dtype.kind not in "iuUbO":  # these are labels even if each occurs once
        assert_all_finite(labels, input_name="y")
        check_classification_targets(labels)
    return labels


def label_array(labels: list[Any]) -> np.ndarray:
    """Return labels of one kind as an array that changes none of them."""
    kind = str if any(isinstance(label, str) for label in labels) else Real | np.bool_
    for row, label in enumerate(labels):
        if not isinstance(label, kind):
            raise ValueError(
                f"The label of utterance {row} is {label!r}, but labels must be all "
                "text or all numbers, and never None or NaN."
            )
    array = np.array(labels)
    are_integers = all(isinstance(label, Integral) for label in labels)
    is_rounded = array.dtype.kind == "f" and are_integers
    return np.array(labels, object) if is_rounded else array


def add_labels(classes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Add labels to the sorted `classes`, refusing to mix numbers and text."""
    if not len(labels):
        return classes
    labels = label_array(np.unique(labels).tolist())
    if not len(classes):
        return labels
    old, new = classes.item(0), labels.item(0)
    if isinstance(old, str) != isinstance(new, str):
        raise ValueError(
            f"The talker {new!r} cannot join talkers like {old!r}: labels must be "
            "all text or all numbers."
        )
    dtype = np.result_type(classes, labels)
    if dtype.kind == "f" and "f" not in (classes.dtype.kind, labels.dtype.kind):
        dtype = np.dtype(object)  # floats would merge long signed and unsigned ids
    classes, labels = classes.astype(dtype, copy=False), labels.astype(dtype)
    places = np.searchsorted(classes, labels)
    is_new = classes.take(places, mode="clip") != labels
    return np.insert(classes, places[is_new], labels[is_new])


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
