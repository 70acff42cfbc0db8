"""The two ways to turn statistics into diagonal Gaussians."""

from typing import NamedTuple

import numpy as np

from ._base import Statistics, probabilities

#: A variance needs this many times the frames of a mean before it can be trusted.
_VARIANCE_INERTIA = 8

#: A Gaussian with a smaller share of a frame has nothing to be estimated from.
_LEAST_COUNT = 1e-3


class Mixtures(NamedTuple):
    """Mixtures of diagonal Gaussians. The leading axes name the states."""

    weights: np.ndarray  # (..., n_mixtures)
    means: np.ndarray  # (..., n_mixtures, n_features), from the statistics' origin
    variances: np.ndarray  # (..., n_mixtures, n_features)


def maximum_likelihood(statistics: Statistics, previous: Mixtures) -> Mixtures:
    """Fit the statistics alone. A Gaussian without frames stays where it was."""
    is_used = statistics.counts[..., None] > _LEAST_COUNT
    counts = np.where(is_used, statistics.counts[..., None], 1)
    means = statistics.sums / counts
    variances = statistics.squares / counts - means**2
    return Mixtures(
        probabilities(statistics.counts),
        np.where(is_used, means, previous.means),
        np.where(is_used, variances, previous.variances),
    )


def maximum_a_posteriori(
    statistics: Statistics, prior: Mixtures, relevance: float
) -> Mixtures:
    """Weigh the statistics against a `prior` that counts for `relevance` frames."""
    counts, sums = statistics.counts[..., None], statistics.sums
    imagined = relevance * prior.weights.shape[-1] * prior.weights
    means = (sums + relevance * prior.means) / (counts + relevance)
    scatter = statistics.squares - 2 * means * sums + counts * means**2
    inertia = _VARIANCE_INERTIA * relevance
    variances = (scatter + inertia * prior.variances) / (counts + inertia)
    return Mixtures(probabilities(statistics.counts + imagined), means, variances)
