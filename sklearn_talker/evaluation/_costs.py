"""Costs of decisions and of log-likelihood ratios."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import xlogy
from sklearn.isotonic import isotonic_regression

from .._core import POSITIVE, number
from ._check import check_trials, sorted_scores


def detection_cost(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    target_prior: float = 0.01,
    false_reject_cost: float = 1.0,
    false_accept_cost: float = 1.0,
) -> float:
    """Compute the actual detection cost of log-likelihood ratios.

    A trial is accepted when its score reaches the Bayes threshold for the prior and
    the costs. The cost is normalised: accepting everyone or no one, whichever is
    cheaper, costs 1.

    Parameters
    ----------
    y_true : array-like of shape (n_trials,)
        True or 1 for a target trial, False or 0 for an impostor trial.
    y_score : array-like of shape (n_trials,)
        Natural-log likelihood ratios.
    target_prior : float, default=0.01
        The share of claims that are true in the application.
    false_reject_cost, false_accept_cost : float, default=1.0
        The price of each kind of error.

    Returns
    -------
    float
        The cost. Its excess over :func:`min_detection_cost` is lost to calibration.

    See Also
    --------
    min_detection_cost : The cost at the best threshold.
    ScoreCalibrator : Turns scores into log-likelihood ratios.

    References
    ----------
    .. [1] N. Brümmer and J. du Preez, "Application-Independent Evaluation of Speaker
       Detection", Computer Speech and Language 20, 2006.

    Examples
    --------
    >>> from sklearn_talker import detection_cost
    >>> detection_cost([0, 0, 1, 1], [-2, 1, 2, 3], target_prior=0.5)
    0.5
    """
    odds = _weighted_odds(target_prior, false_reject_cost, false_accept_cost)
    targets, impostors = sorted_scores(y_true, y_score)
    return float(_costs_at(-np.log(odds), targets, impostors, odds))


def min_detection_cost(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    target_prior: float = 0.01,
    false_reject_cost: float = 1.0,
    false_accept_cost: float = 1.0,
) -> float:
    """Compute the normalised detection cost at the best threshold (minDCF).

    Parameters
    ----------
    y_true : array-like of shape (n_trials,)
        True or 1 for a target trial, False or 0 for an impostor trial.
    y_score : array-like of shape (n_trials,)
        Finite scores, of which only the order matters.
    target_prior : float, default=0.01
        The share of claims that are true in the application.
    false_reject_cost, false_accept_cost : float, default=1.0
        The price of each kind of error.

    Returns
    -------
    float
        The cost, from 0 to 1.

    See Also
    --------
    detection_cost : The cost at the Bayes threshold.

    Examples
    --------
    >>> from sklearn_talker import min_detection_cost
    >>> min_detection_cost([0, 1, 0, 1], [1, 2, 3, 4])
    0.5
    """
    odds = _weighted_odds(target_prior, false_reject_cost, false_accept_cost)
    targets, impostors = sorted_scores(y_true, y_score)
    # Raising a threshold as far as the next target score never costs anything.
    thresholds = np.append(targets, np.inf)
    return float(_costs_at(thresholds, targets, impostors, odds).min())


def cllr(y_true: ArrayLike, y_score: ArrayLike) -> float:
    """Compute the cost of log-likelihood ratios over all priors (Cllr).

    This is the cross-entropy with target and impostor trials weighted equally.

    Parameters
    ----------
    y_true : array-like of shape (n_trials,)
        True or 1 for a target trial, False or 0 for an impostor trial.
    y_score : array-like of shape (n_trials,)
        Natural-log likelihood ratios.

    Returns
    -------
    float
        The cost in bits: 0 is perfect, and ratios that say nothing cost 1.

    See Also
    --------
    min_cllr : The cost after ideal calibration.
    ScoreCalibrator : Turns scores into log-likelihood ratios.

    References
    ----------
    .. [1] N. Brümmer and J. du Preez, "Application-Independent Evaluation of Speaker
       Detection", Computer Speech and Language 20, 2006.

    Examples
    --------
    >>> from sklearn_talker import cllr
    >>> cllr([0, 1], [0.0, 0.0])
    1.0
    """
    is_target, scores = check_trials(y_true, y_score)
    target_cost = np.logaddexp(0, -scores[is_target], dtype=float).mean()
    impostor_cost = np.logaddexp(0, scores[~is_target], dtype=float).mean()
    return float((target_cost + impostor_cost) / np.log(4))


def min_cllr(y_true: ArrayLike, y_score: ArrayLike) -> float:
    """Compute :func:`cllr` after the best calibration that keeps the scores' order.

    Parameters
    ----------
    y_true : array-like of shape (n_trials,)
        True or 1 for a target trial, False or 0 for an impostor trial.
    y_score : array-like of shape (n_trials,)
        Finite scores, of which only the order matters.

    Returns
    -------
    float
        The cost in bits, from 0 to 1.

    See Also
    --------
    cllr : The cost of the scores as they are.

    References
    ----------
    .. [1] N. Brümmer and J. du Preez, "Application-Independent Evaluation of Speaker
       Detection", Computer Speech and Language 20, 2006.

    Examples
    --------
    >>> from sklearn_talker import min_cllr
    >>> min_cllr([0, 1, 0, 1], [1, 2, 3, 4])
    0.5
    """
    classes = sorted_scores(y_true, y_score)
    levels = np.unique(np.concatenate(classes))  # tied scores must calibrate alike
    targets, impostors = (
        np.diff(scores.searchsorted(levels, "right"), prepend=0) / len(scores)
        for scores in classes
    )
    mass = targets + impostors
    posterior = isotonic_regression(targets / mass, sample_weight=mass)
    log_loss = xlogy(targets, posterior) + xlogy(impostors, 1 - posterior)
    return float(abs(log_loss.sum()) / np.log(4))


def _weighted_odds(prior: float, reject_cost: float, accept_cost: float) -> float:
    """Weigh the false-reject rate against the false-accept rate."""
    number(0, 1, strict=True).check("target_prior", prior)
    POSITIVE.check("false_reject_cost", reject_cost)
    POSITIVE.check("false_accept_cost", accept_cost)
    return prior * reject_cost / ((1 - prior) * accept_cost)


def _costs_at(
    thresholds: np.ndarray, targets: np.ndarray, impostors: np.ndarray, odds: float
) -> np.ndarray:
    """Give the normalised cost of accepting the scores that reach each threshold."""
    false_rejects = targets.searchsorted(thresholds) / len(targets)
    false_accepts = 1 - impostors.searchsorted(thresholds) / len(impostors)
    return (odds * false_rejects + false_accepts) / min(odds, 1)
