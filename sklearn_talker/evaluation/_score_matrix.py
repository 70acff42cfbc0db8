"""Trials and error rates from a matrix of utterances against enrolled talkers."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._core import (
    background_talkers_of,
    check_labels,
    consecutive_rows,
    integer,
    is_among,
)
from ._eer import equal_error_rate


def trials_from_scores(
    scores: ArrayLike,
    y: ArrayLike,
    classes: ArrayLike,
    *,
    utterances_per_trial: int = 1,
    background_talkers: Collection | None = None,
    return_talkers: bool = False,
) -> tuple[np.ndarray, ...]:
    """Flatten a score matrix into trials: every speaker claims every talker.

    Parameters
    ----------
    scores : array-like of shape (n_utterances, n_talkers)
        The result of ``score_samples``.
    y : array-like of shape (n_utterances,)
        Who spoke each utterance. Talkers outside `classes` are impostors.
    classes : array-like of shape (n_talkers,)
        The talker of each column: the estimator's ``classes_``.
    utterances_per_trial : int, default=1
        A trial is the mean score of this many consecutive utterances of one talker.
        Trials do not overlap, and a talker's remainder is dropped.
    background_talkers : collection, default=None
        Talkers who are never counted.
    return_talkers : bool, default=False
        Also return `claimed` and `speakers`, for :func:`eer_confidence_interval`.

    Returns
    -------
    y_true : ndarray of bool, shape (n_trials,)
        Whether the claim is true.
    y_score : ndarray of shape (n_trials,)
        Its score.
    claimed, speakers : ndarray of shape (n_trials,)
        Who was claimed and who spoke, if `return_talkers`.

    See Also
    --------
    equal_error_rate : Measures the trials.
    eer_from_scores : The EER of the matrix, talker by talker or pooled.

    Examples
    --------
    >>> from sklearn_talker import trials_from_scores
    >>> trials_from_scores([[3, 1], [0, 2]], ["ada", "eve"], ["ada", "bob"])
    (array([ True, False, False, False]), array([3., 1., 0., 2.]))
    """
    scores, speakers, classes = _trial_matrix(
        scores, y, classes, utterances_per_trial, background_talkers
    )
    trials = (speakers[:, None] == classes).ravel(), scores.ravel()
    if return_talkers:
        return *trials, np.tile(classes, len(speakers)), speakers.repeat(len(classes))
    return trials


def trials_of(
    estimator: Any, X: Any, y: ArrayLike, utterances_per_trial: int
) -> tuple[np.ndarray, ...]:
    """Score `X`, and return its trials without those of the background talkers."""
    return trials_from_scores(
        estimator.score_samples(X),
        y,
        estimator.classes_,
        utterances_per_trial=utterances_per_trial,
        background_talkers=background_talkers_of(estimator),
    )


def eer_from_scores(
    scores: ArrayLike,
    y: ArrayLike,
    classes: ArrayLike,
    *,
    pooled: bool = False,
    utterances_per_trial: int = 1,
    background_talkers: Collection | None = None,
) -> float:
    """Compute the equal error rate of a score matrix.

    Parameters
    ----------
    scores : array-like of shape (n_utterances, n_talkers)
        The result of ``score_samples``.
    y : array-like of shape (n_utterances,)
        Who spoke each utterance. Talkers outside `classes` are impostors.
    classes : array-like of shape (n_talkers,)
        The talker of each column: the estimator's ``classes_``.
    pooled : bool, default=False
        Use one threshold for everyone, as a deployment must. By default each talker
        has their own, and the EERs of those with a target trial are averaged.
    utterances_per_trial : int, default=1
        A trial is the mean score of this many consecutive utterances of one talker.
        Trials do not overlap, and a talker's remainder is dropped.
    background_talkers : collection, default=None
        Talkers who are never counted.

    Returns
    -------
    float
        The EER, as a fraction.

    See Also
    --------
    equal_error_rate : The EER of a list of trials.
    eer_scorer : The same as a scorer for model selection.

    Examples
    --------
    >>> from sklearn_talker import eer_from_scores
    >>> scores, talkers = [[9, 1], [8, 2]], ["ada", "bob"]
    >>> eer_from_scores(scores, talkers, talkers)
    0.0
    >>> eer_from_scores(scores, talkers, talkers, pooled=True)
    0.5
    """
    scores, speakers, classes = _trial_matrix(
        scores, y, classes, utterances_per_trial, background_talkers
    )
    is_target = speakers[:, None] == classes
    _require_targets(is_target, speakers, classes)
    if not pooled:
        has_targets = is_target.any(axis=0)
        is_target, scores = is_target[:, has_targets], scores[:, has_targets]
    if is_target.all():
        raise ValueError(
            f"There are no impostor trials: only {speakers.item(0)!r} speaks. Add "
            "other talkers to the test data, as TalkerSplit does."
        )
    if pooled:
        return equal_error_rate(is_target.ravel(), scores.ravel())
    return float(np.mean(list(map(equal_error_rate, is_target.T, scores.T))))


def identification_rate(
    scores: ArrayLike,
    y: ArrayLike,
    classes: ArrayLike,
    *,
    utterances_per_trial: int = 1,
    background_talkers: Collection | None = None,
) -> float:
    """Compute the share of trials in which the right talker scores highest.

    Parameters
    ----------
    scores : array-like of shape (n_utterances, n_talkers)
        The result of ``score_samples``.
    y : array-like of shape (n_utterances,)
        Who spoke each utterance. The set is closed: talkers outside `classes` are
        not counted.
    classes : array-like of shape (n_talkers,)
        The talker of each column: the estimator's ``classes_``.
    utterances_per_trial : int, default=1
        A trial is the mean score of this many consecutive utterances of one talker.
    background_talkers : collection, default=None
        Talkers who are never counted.

    Returns
    -------
    float
        The identification rate, as a fraction.

    See Also
    --------
    identification_scorer : The same as a scorer for model selection.

    Examples
    --------
    >>> from sklearn_talker import identification_rate
    >>> identification_rate([[9, 1], [8, 2]], ["ada", "bob"], ["ada", "bob"])
    0.5
    """
    scores, speakers, classes = _trial_matrix(
        scores, y, classes, utterances_per_trial, background_talkers
    )
    is_target = speakers[:, None] == classes
    _require_targets(is_target, speakers, classes)
    is_right = classes[scores.argmax(axis=1)] == speakers
    return float(is_right[is_target.any(axis=1)].mean())


def _trial_matrix(
    scores: ArrayLike,
    y: ArrayLike,
    classes: ArrayLike,
    utterances_per_trial: int,
    background_talkers: Collection | None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Average rows into trials. Return them with their speakers and claimed talkers."""
    integer().check("utterances_per_trial", utterances_per_trial)
    scores, classes = np.asarray(scores, dtype=float), np.asarray(classes)
    if scores.ndim != 2 or scores.shape[1:] != classes.shape:
        raise ValueError(
            f"Expected scores of shape (n_utterances, {classes.size}), with a column "
            f"for each enrolled talker, got {scores.shape}."
        )
    y = check_labels(y, len(scores))
    is_finite = np.isfinite(scores).all(axis=1)
    if not is_finite.all():
        raise ValueError(f"Utterance {is_finite.argmin()} scored NaN or infinity.")

    counted = ~is_among(y, background_talkers)
    if not counted.any():
        raise ValueError("There are no trials: y has no talker outside the background.")
    scores, y = scores[counted], y[counted]
    rows = consecutive_rows(y, utterances_per_trial)
    if not len(rows):
        raise ValueError(
            f"There are no trials: utterances_per_trial={utterances_per_trial}, but "
            "no talker has that many test utterances."
        )
    enrolled = ~is_among(classes, background_talkers)
    return scores[rows].mean(axis=1)[:, enrolled], y[rows[:, 0]], classes[enrolled]


def _require_targets(
    is_target: np.ndarray, speakers: np.ndarray, classes: np.ndarray
) -> None:
    if not is_target.any():
        raise ValueError(
            "There are no target trials: none of the talkers with enough test "
            f"utterances (such as {speakers.item(0)!r}) is among those enrolled (such "
            f"as {classes[:3].tolist()}). Enrolled talkers need utterances on both "
            "sides of a split, as TalkerSplit gives them."
        )
