"""The equal error rate, its threshold and its confidence interval."""

from bisect import bisect_left

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from .._core import integer, number
from ._check import check_trials, sorted_scores


def equal_error_rate(y_true: ArrayLike, y_score: ArrayLike) -> float:
    """Compute the error rate at which false accepts and false rejects are equal.

    The ROC is interpolated linearly between its points, so the order of tied
    scores does not matter, and scores that are all the same give 0.5.

    Parameters
    ----------
    y_true : array-like of shape (n_trials,)
        True or 1 for a target trial, False or 0 for an impostor trial.
    y_score : array-like of shape (n_trials,)
        Finite scores. Higher means more like the claimed talker.

    Returns
    -------
    float
        The equal error rate (EER), as a fraction.

    See Also
    --------
    equal_error_threshold : Where the two errors meet.
    eer_confidence_interval : The uncertainty of the EER.
    DETDisplay : Both errors at every threshold.

    Examples
    --------
    >>> from sklearn_talker import equal_error_rate
    >>> equal_error_rate([0, 0, 0, 1, 0, 1, 1, 1], [1, 2, 3, 4, 5, 6, 7, 8])
    0.25
    """
    return _sorted_eer(*sorted_scores(y_true, y_score))


def equal_error_threshold(y_true: ArrayLike, y_score: ArrayLike) -> float:
    """Find the threshold that brings false accepts and false rejects closest.

    Parameters
    ----------
    y_true : array-like of shape (n_trials,)
        True or 1 for a target trial, False or 0 for an impostor trial.
    y_score : array-like of shape (n_trials,)
        Finite scores. Higher means more like the claimed talker.

    Returns
    -------
    float
        Accept a trial when ``score >= threshold``. The threshold lies midway
        between the highest rejected score and the lowest accepted one.

    See Also
    --------
    equal_error_rate : The error at that threshold.

    Examples
    --------
    >>> from sklearn_talker import equal_error_threshold
    >>> equal_error_threshold([0, 0, 0, 1, 0, 1, 1, 1], [1, 2, 3, 4, 5, 6, 7, 8])
    4.5
    """
    targets, impostors = sorted_scores(y_true, y_score)
    crossing = _crossing_score(targets, impostors)
    before, after = _errors_around(crossing, targets, impostors)
    scores = np.concatenate([targets, impostors])
    is_after_closer = after[0] - after[1] < before[1] - before[0]
    rejected = scores <= crossing if is_after_closer else scores < crossing
    if not rejected.any():
        return float(crossing)
    low, high = scores[rejected].max(), scores[~rejected].min()
    middle = low / 2 + high / 2
    return float(middle if middle > low else high)  # adjacent floats have no middle


def eer_confidence_interval(
    y_true: ArrayLike,
    y_score: ArrayLike,
    claimed: ArrayLike,
    speakers: ArrayLike,
    *,
    confidence_level: float = 0.95,
    n_resamples: int = 1000,
    random_state: int | np.random.RandomState | None = 0,
) -> tuple[float, float]:
    """Bootstrap an interval for the pooled EER by resampling talkers.

    Trials that share a talker are correlated, so resampling trials gives too narrow
    an interval. Here a talker who is drawn twice counts twice, both as a claimed
    model and as a speaker. With only a handful of talkers, the interval is rough.

    Parameters
    ----------
    y_true : array-like of shape (n_trials,)
        True or 1 for a target trial, False or 0 for an impostor trial.
    y_score : array-like of shape (n_trials,)
        Finite scores. Higher means more like the claimed talker.
    claimed : array-like of shape (n_trials,)
        The talker whose model scored each trial.
    speakers : array-like of shape (n_trials,)
        The talker who spoke each trial.
    confidence_level : float, default=0.95
        The share of resampled EERs that the interval holds.
    n_resamples : int, default=1000
        Draws of talkers. Those without both kinds of trial are skipped.
    random_state : int, RandomState or None, default=0
        Seeds the draws.

    Returns
    -------
    low, high : float
        The percentile interval.

    See Also
    --------
    trials_from_scores : Makes all four arrays from a matrix of scores.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_talker import eer_confidence_interval, trials_from_scores
    >>> y, classes = np.repeat(np.arange(20), 10), np.arange(20)
    >>> scores = np.random.RandomState(0).normal(2 * (y[:, None] == classes))
    >>> trials = trials_from_scores(scores, y, classes, return_talkers=True)
    >>> np.round(eer_confidence_interval(*trials), 2)
    array([0.12, 0.18])
    """
    is_target, scores = check_trials(y_true, y_score)
    number(0, 1, strict=True).check("confidence_level", confidence_level)
    integer().check("n_resamples", n_resamples)
    if not np.shape(claimed) == np.shape(speakers) == scores.shape:
        raise ValueError(
            f"claimed and speakers must name a talker for each of {len(scores)} "
            f"trials, got shapes {np.shape(claimed)} and {np.shape(speakers)}."
        )
    talkers, codes = np.unique([claimed, speakers], return_inverse=True)
    model, speaker = codes.reshape(2, -1)
    if not np.array_equal(model == speaker, is_target):
        raise ValueError("claimed must equal speakers in target trials, and no others.")

    order = np.argsort(scores)  # once: repeating sorted scores keeps them sorted
    target, impostor = order[is_target[order]], order[~is_target[order]]
    rng = check_random_state(random_state)
    eers = []
    for _ in range(n_resamples):
        draws = rng.multinomial(len(talkers), np.full(len(talkers), 1 / len(talkers)))
        targets = scores[target].repeat(draws[model[target]])
        pairs = draws[model[impostor]] * draws[speaker[impostor]]
        impostors = scores[impostor].repeat(pairs)
        if len(targets) and len(impostors):
            eers.append(_sorted_eer(targets, impostors))
    if not eers:
        raise ValueError("No draw had both kinds of trial. Increase n_resamples.")
    tail = (1 - confidence_level) / 2
    low, high = np.quantile(eers, [tail, 1 - tail])
    return float(low), float(high)


def _sorted_eer(targets: np.ndarray, impostors: np.ndarray) -> float:
    """Intersect the diagonal with the ROC segment that crosses it."""
    crossing = _crossing_score(targets, impostors)
    (rejects0, accepts0), (rejects1, accepts1) = _errors_around(
        crossing, targets, impostors
    )
    rise = rejects1 - rejects0 + accepts0 - accepts1
    n_pairs = len(targets) * len(impostors)
    return (accepts0 * rejects1 - accepts1 * rejects0) / (rise * n_pairs)


def _crossing_score(targets: np.ndarray, impostors: np.ndarray) -> float:
    """Find the lowest score whose rejection lets false rejects reach false accepts."""

    def has_crossed(score: float) -> bool:
        _, (rejects, accepts) = _errors_around(score, targets, impostors)
        return rejects >= accepts

    # Rejecting a whole class always crosses, so each search finds a score.
    return min(s[bisect_left(s, True, key=has_crossed)] for s in (targets, impostors))


def _errors_around(
    score: float, targets: np.ndarray, impostors: np.ndarray
) -> list[tuple[int, int]]:
    """Give (false rejects, false accepts) with `score` accepted, then rejected.

    The rates are scaled by ``n_targets * n_impostors``, so they compare exactly.
    """
    return [
        (
            int(targets.searchsorted(score, side)) * len(impostors),
            (len(impostors) - int(impostors.searchsorted(score, side))) * len(targets),
        )
        for side in ("left", "right")
    ]
