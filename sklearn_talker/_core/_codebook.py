"""What codebooks and Gaussians need before training: enough frames, and a centre."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from .._kernels import lbg
from ._batch import Batch


def require_frames(estimator: Any, batch: Batch, count: int, what: str) -> None:
    """Refuse to learn `count` vectors from fewer frames."""
    if batch.n_frames < count:
        raise ValueError(
            f"Too little speech: {type(estimator).__name__} has {count} {what} but "
            f"only {batch.n_frames} training frames (n_samples={len(batch)}). Give it "
            "more speech, or make it smaller."
        )


def robust_moments(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each feature's mean and variance, with the extreme 1% each way pulled in.

    One wild frame would otherwise drag the origin away from all the others, and raise
    every variance floor with it.
    """
    sample = np.sort(frames[:: 1 + len(frames) // 1024], axis=0).astype(np.float64)
    n_extreme = min(1 + len(sample) // 100, (len(sample) - 2) // 2)
    if n_extreme > 0:
        sample = sample.clip(sample[n_extreme], sample[-1 - n_extreme])
    return sample.mean(axis=0), sample.var(axis=0)


def train_codebook(
    estimator: Any, batch: Batch
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """Return the origin, codebook, labels and iterations of LBG on the batch.

    `estimator` gives `n_codewords`, `max_iter`, `tol` and `random_state`, and is given
    its training curve, as `distortion_curve_`.
    """
    require_frames(estimator, batch, estimator.n_codewords, "codewords")
    origin, _ = robust_moments(batch.dense_frames())
    rng = check_random_state(estimator.random_state)
    noise = rng.standard_normal((estimator.n_codewords, batch.n_features))
    codebook, labels, curve = lbg(
        batch.centered(origin), noise, estimator.max_iter, float(estimator.tol)
    )
    estimator.distortion_curve_ = curve
    return origin, codebook + origin, labels, len(curve)
