"""Comparing talkers by how they shift the means of a background mixture."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from sklearn.utils.extmath import randomized_svd

from .._kernels import Gaussians, inner_products, soft_moments
from ..models import GMM
from ..scoring import cohort_moments

_MAX_GAUSSIANS = 128
_MAX_FRAMES = 40_000  # that train the mixture
_MAX_DIRECTIONS = 60
_MAX_PIECES = 2000  # that find the nuisance directions
_RELEVANCE = 4
_NUISANCE_FRAMES = 200  # in a claim that half discounts the weakest direction
_LEAST_SPREAD = 0.015  # of strangers' cosines, which a small cohort understates


class Background(NamedTuple):
    """A mixture of diagonal Gaussians, which turns frames into statistics."""

    weights: np.ndarray  # (n_gaussians,)
    means: np.ndarray  # (n_gaussians, n_features)
    variances: np.ndarray  # (n_gaussians, n_features)

    @classmethod
    def train(cls, pieces: Sequence[np.ndarray], seed: int) -> Self:
        """Fit a `GMM`, as large as the frames allow, to an even sample of them."""
        stride = 1 + sum(map(len, pieces)) // _MAX_FRAMES
        frames = np.concatenate([p[i % stride :: stride] for i, p in enumerate(pieces)])
        size = int(np.clip(len(frames) // 150, 1, _MAX_GAUSSIANS))
        model = GMM(size, variance_floor=0.01, max_iter=10, tol=0, random_state=seed)
        model.fit([frames])
        return cls(model.weights_, model.means_, model.covariances_)

    def statistics(self, groups: Sequence[Sequence[np.ndarray]]) -> np.ndarray:
        """Sum each group of pieces, as (n_groups, n_gaussians, 1 + n_features).

        Column 0 counts a Gaussian's frames. The others sum their offsets from its
        mean, in standard deviations. The statistics of two groups add.
        """
        gaussians, deviations = Gaussians.from_moments(*self), np.sqrt(self.variances)
        n_gaussians, n_features = self.means.shape
        out = np.zeros((len(groups), n_gaussians, 1 + n_features), np.float32)
        for row, group in zip(out, groups, strict=True):
            frames = np.concatenate(group)
            everywhere = np.ones((1, len(frames)), np.float32)
            counts, sums, _, _ = soft_moments(frames, gaussians, everywhere)
            row[:, 0] = counts
            row[:, 1:] = (sums - counts[:, None] * self.means) / deviations
        return out


class Space(NamedTuple):
    """One stream's background, and what it takes to compare statistics under it."""

    background: Background
    center: np.ndarray  # (n_gaussians, n_features): the average voice's shift
    directions: np.ndarray  # (n_directions, size): how one voice's pieces vary
    strengths: np.ndarray  # (n_directions,): their variances, over the weakest's
    cohort: np.ndarray  # (n_talkers, n_speeds, size): nameless models for T-norm

    @classmethod
    def train(
        cls,
        voices: Sequence[Sequence[np.ndarray]],
        copies: Sequence[Sequence[np.ndarray]],
        seed: int,
    ) -> Self:
        """Learn from pieces of each voice, and degraded `copies` of each talker.

        `voices` lists each talker at each speed, their own speed first.
        """
        n_speeds = len(voices) // len(copies)
        heard = [list(voice) for voice in voices]
        for own, degraded in zip(heard[::n_speeds], copies, strict=True):
            own += degraded
        pieces = [piece for voice in heard for piece in voice]
        background = Background.train(pieces, seed)
        clean = background.statistics(voices)
        center = (clean[..., 1:] / (clean[..., :1] + _RELEVANCE)).mean(axis=0)
        cohort = _models(clean, center).reshape(len(copies), n_speeds, -1)

        totals = clean.copy()
        totals[::n_speeds] += background.statistics(copies)
        shifts = totals[..., 1:] / (totals[..., :1] + 1e-3)
        owners = np.repeat(np.arange(len(heard)), [len(voice) for voice in heard])
        sample = np.random.default_rng(seed).permutation(len(pieces))[:_MAX_PIECES]
        statistics = background.statistics([[pieces[i]] for i in sample])
        statistics[..., 1:] -= statistics[..., :1] * shifts[owners[sample]]
        within = _evidence(statistics)
        n_directions = np.clip(min(within.shape) // 8, 1, _MAX_DIRECTIONS)
        _, values, directions = randomized_svd(
            within, n_directions, n_oversamples=20, n_iter=1, random_state=seed
        )
        strengths = (values / max(values[-1], 1e-3)) ** 2
        return cls(
            background, center, np.ascontiguousarray(directions), strengths, cohort
        )

    def scores(self, claims: np.ndarray, talkers: np.ndarray) -> np.ndarray:
        """Return T-normalised cosines between two sets of statistics."""
        n_talkers, n_speeds, size = self.cohort.shape
        models, cohort = _models(talkers, self.center), self.cohort.reshape(-1, size)
        evidence = _unit(_evidence(claims))
        # The longer a claim, the surer that a shift along a direction is a nuisance.
        odds = self.strengths * claims[..., 0].sum(axis=1)[:, None] / _NUISANCE_FRAMES
        nuisance = inner_products(evidence, self.directions) * odds / (1 + odds)
        evidence -= inner_products(nuisance, np.ascontiguousarray(self.directions.T))
        # A talker who trained the background must not be measured against themself.
        own = np.ascontiguousarray(self.cohort[:, 0])
        nearest = inner_products(models, own).argmax(axis=1)
        is_member = nearest[:, None] != np.arange(n_talkers).repeat(n_speeds)
        means, variances = cohort_moments(inner_products(evidence, cohort), is_member)
        return (inner_products(evidence, models) - means) / np.sqrt(
            variances + _LEAST_SPREAD**2
        )


def _models(statistics: np.ndarray, center: np.ndarray) -> np.ndarray:
    """Return the direction in which MAP adaptation moves the means from `center`."""
    counts, sums = statistics[..., :1], statistics[..., 1:]
    shifts = (sums - counts * center) / (counts + _RELEVANCE)
    return _unit(shifts.reshape(len(shifts), center.size))


def _evidence(statistics: np.ndarray) -> np.ndarray:
    """Return the sums, scaled so that every Gaussian's is about equally noisy."""
    scaled = statistics[..., 1:] / np.sqrt(statistics[..., :1] + 2)
    return scaled.reshape(len(scaled), -1)


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-10)
