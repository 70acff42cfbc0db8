"""Utterances as plain values, for an estimator that must score them again later."""

import os
from copy import deepcopy
from typing import Any

import numpy as np

from .._core import Utterance, as_items, is_encoded, is_path
from ..io import load_audio


def keep_speech(X: Any) -> np.ndarray | list[Any]:
    """Copy `X` into an array, or a list of arrays, paths and dicts."""
    items = as_items(X)
    return items.copy() if isinstance(items, np.ndarray) else [*map(_plain, items)]


def restore_speech(kept: np.ndarray | list[Any]) -> np.ndarray | list[Any]:
    """Undo `keep_speech`."""
    if isinstance(kept, np.ndarray):
        return kept
    return [Utterance(**item) if isinstance(item, dict) else item for item in kept]


def _plain(item: Any) -> Any:
    if is_path(item):
        return os.fspath(item)
    if is_encoded(item):  # an open file may be closed by the time it is needed
        item = load_audio(item)
    # Always a copy: frames may be views of an array that holds other talkers too.
    if isinstance(item, Utterance):
        return {
            "data": item.data.copy(),
            "sample_rate": item.sample_rate,
            "transcript": item.transcript,
        }
    return deepcopy(item)
