"""The mean and variance of impostors' scores, by which a score is normalised."""

import numpy as np

from .._core import is_among
from .._kernels import inner_products


def cohort_moments(
    scores: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the weighted mean and variance of each row of `scores`, for each cohort.

    `scores` is (n, n_candidates), `weights` (n_cohorts, n_candidates), and both results
    are (n, n_cohorts). Only a cohort's relative weights matter; with none, both are 0.
    """
    weights = np.ascontiguousarray(weights, float)
    totals = weights.sum(axis=1, keepdims=True)
    shares = weights / np.where(totals > 0, totals, 1)
    scores = np.ascontiguousarray(scores, float)
    means = inner_products(scores, shares)
    return means, np.maximum(inner_products(scores**2, shares) - means**2, 0)


def t_norm_moments(
    scores: np.ndarray, cohort: np.ndarray, talkers: np.ndarray, top_k: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return moments of (n, n_cohort) `scores` for each claim, as (n, n_talkers).

    They cover the utterance's `top_k` scores by the sorted `cohort`, less the claimed.
    """
    size = min(top_k or len(cohort), len(cohort))
    order = np.argsort(-scores, axis=1)
    best = np.take_along_axis(scores, order[:, : size + 1], axis=1)
    # Of these, a claim skips the talker's own score if it is there, or else the last.
    skipped = np.full((len(scores), len(talkers)), size)
    is_member = is_among(talkers, cohort)
    ranks = order.argsort(axis=1)[:, is_among(cohort, talkers)]
    skipped[:, is_member] = np.minimum(ranks, size)
    skips = np.union1d(skipped[:, is_member], [size])
    means, variances = cohort_moments(best, np.arange(best.shape[1]) != skips[:, None])
    which = np.arange(len(scores))[:, None], np.searchsorted(skips, skipped)
    return means[which], variances[which]


def z_norm_moments(
    scores: np.ndarray, is_impostor: np.ndarray, top_k: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return moments of the `top_k` impostor scores in each talker's column."""
    best = np.sort(np.where(is_impostor, scores, -np.inf), axis=0)[::-1][:top_k]
    counted = np.isfinite(best)
    counts = np.maximum(counted.sum(axis=0), 1)
    means = best.sum(axis=0, where=counted) / counts
    return means, np.sum((best - means) ** 2, axis=0, where=counted) / counts


def standardize(
    scores: np.ndarray, means: np.ndarray, variances: np.ndarray
) -> np.ndarray:
    """Express scores in standard deviations above the means."""
    # A cohort of one, or of identical scores, can centre but not scale.
    has_spread = variances > 1e-12 * means**2
    return (scores - means) / np.sqrt(np.where(has_spread, variances, 1))
