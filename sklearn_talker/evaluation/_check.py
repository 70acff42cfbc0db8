"""Checks of trials."""

import numpy as np
from numpy.typing import ArrayLike


def check_trials(
    y_true: ArrayLike, y_score: ArrayLike
) -> tuple[np.ndarray, np.ndarray]:
    """Return a mask of the target trials, and the scores as finite floats."""
    labels, scores = np.asarray(y_true), np.asarray(y_score)
    if labels.ndim != 1 or labels.shape != scores.shape:
        raise ValueError(
            "y_true and y_score must be 1-D, with one entry per trial, got shapes "
            f"{labels.shape} and {scores.shape}. For a matrix of scores, use "
            "trials_from_scores(scores, y, classes)."
        )
    is_target = labels == 1
    is_label = is_target | (labels == 0)
    if not is_label.all():
        raise ValueError(
            "y_true must be True or 1 for a target trial and False or 0 for an "
            f"impostor trial, got {labels.item(is_label.argmin())!r}."
        )
    if not is_target.any():
        raise ValueError("There are no target trials: y_true is never True.")
    if is_target.all():
        raise ValueError("There are no impostor trials: y_true is never False.")
    if scores.dtype != np.float32:  # which sorts faster as it is
        scores = scores.astype(np.float64, copy=False)
    is_finite = np.isfinite(scores)
    if not is_finite.all():
        raise ValueError(
            f"y_score has NaN or infinity, first in trial {is_finite.argmin()}."
        )
    return is_target, scores


def sorted_scores(
    y_true: ArrayLike, y_score: ArrayLike
) -> tuple[np.ndarray, np.ndarray]:
    """Return the target scores and the impostor scores, each in rising order."""
    is_target, scores = check_trials(y_true, y_score)
    return np.sort(scores[is_target]), np.sort(scores[~is_target])
