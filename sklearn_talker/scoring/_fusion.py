"""Calibration of one system's scores, and fusion of several systems'."""

from typing import Any, ClassVar

import numpy as np

from .._core import JOBS, NONE, Composite, Rule, having, named_parts, number, one_of
from ._calibration import Calibrated


class ScoreCalibrator(Calibrated):
    """Turn a system's scores into log-likelihood ratios.

    Parameters
    ----------
    estimator : estimator
        A `VerificationClassifier`, or anything else with `classes_` and a
        `score_samples` of shape (n_utterances, n_talkers), such as a pipeline.
    cv : splitter, default=None
        Gives the held-out trials. By default a four-fold `TalkerSplit`, which holds
        out a quarter of the talkers as impostors if there are at least four.
    n_jobs : int, default=None
        Threads, each of which fits a fold.

    Attributes
    ----------
    classes_ : ndarray of shape (n_talkers,)
        The enrolled talkers, sorted.
    estimators_ : list of one estimator
        The system, fitted on all the data.
    coef_ : ndarray of shape (1,)
        The factor on its scores.
    intercept_ : float
        The offset.

    See Also
    --------
    ScoreFusion : Weighs several systems.
    cllr : Measures how well scores are calibrated.

    References
    ----------
    N. Brümmer et al., "Fusion of heterogeneous speaker recognition systems in the STBU
    submission for the NIST speaker recognition evaluation 2006", IEEE Transactions on
    Audio, Speech, and Language Processing, 2007.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn_talker import GMM, MFCC, ScoreCalibrator, VerificationClassifier
    >>> from sklearn_talker.datasets import make_talkers
    >>> X, y = make_talkers(random_state=0, return_X_y=True)
    >>> calibrator = ScoreCalibrator(VerificationClassifier(GMM(16)))
    >>> ratios = make_pipeline(MFCC(), calibrator).fit(X, y).score_samples(X[:1])
    >>> calibrator.classes_[ratios[0] > 0].tolist() == [y[0]]
    True
    """

    _rules: ClassVar = {"estimator": having("fit", "score_samples"), "n_jobs": JOBS}

    def __init__(
        self, estimator: Any, *, cv: Any = None, n_jobs: int | None = None
    ) -> None:
        self.estimator = estimator
        self.cv = cv
        self.n_jobs = n_jobs

    def _systems(self) -> list[Any]:
        return [self.estimator]


class ScoreFusion(Calibrated, Composite):
    """Combine several systems' scores into one log-likelihood ratio.

    Parameters
    ----------
    estimators : list of (str, estimator)
        The systems, often pipelines with different front ends. Each has `classes_` and
        a `score_samples` of shape (n_utterances, n_talkers), and all must enroll the
        same talkers. Reach their parameters as ``name__x``, and leave one out by
        setting its name to ``"drop"``.
    weights : list of float, default=None
        Fixed weights, one for each system. Nothing is then held out, and the result is
        the weighted mean of the scores, not a likelihood ratio.
    cv : splitter, default=None
        Gives the held-out trials. By default a four-fold `TalkerSplit`, which holds
        out a quarter of the talkers as impostors if there are at least four.
    n_jobs : int, default=None
        Threads, each of which fits a fold or a system.

    Attributes
    ----------
    classes_ : ndarray of shape (n_talkers,)
        The enrolled talkers, sorted.
    estimators_ : list of estimator
        The systems that are not dropped, fitted on all the data.
    coef_ : ndarray of shape (n_systems,)
        The weight of each.
    intercept_ : float
        The offset.

    See Also
    --------
    ScoreCalibrator : The same for one system.
    FrameUnion : Joins features before any model sees them.

    References
    ----------
    N. Brümmer et al., "Fusion of heterogeneous speaker recognition systems in the STBU
    submission for the NIST speaker recognition evaluation 2006", IEEE Transactions on
    Audio, Speech, and Language Processing, 2007.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn_talker import MFCC, LPCCepstrum, ScoreFusion
    >>> from sklearn_talker import VerificationClassifier
    >>> from sklearn_talker.datasets import make_talkers
    >>> X, y = make_talkers(random_state=0, return_X_y=True)
    >>> fusion = ScoreFusion([
    ...     ("mel", make_pipeline(MFCC(), VerificationClassifier())),
    ...     ("lpc", make_pipeline(LPCCepstrum(), VerificationClassifier())),
    ... ])
    >>> fusion.fit(X, y).coef_.shape
    (2,)
    """

    _parts = "estimators"
    _rules: ClassVar = {
        "estimators": named_parts(having("fit", "score_samples") | one_of("drop")),
        "weights": NONE
        | Rule(
            "a list of weights from 0 up, not all 0",
            lambda v: np.ndim(v) == 1 and all(map(number().allows, v)) and any(v),
        ),
        "n_jobs": JOBS,
    }

    def __init__(
        self,
        estimators: list[tuple[str, Any]],
        *,
        weights: Any = None,
        cv: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimators = estimators
        self.weights = weights
        self.cv = cv
        self.n_jobs = n_jobs

    def _systems(self) -> list[Any]:
        return [estimator for _, estimator in self.estimators if estimator != "drop"]

    def _weigh(self, X: Any, y: np.ndarray, groups: Any) -> tuple[np.ndarray, float]:
        is_kept = [estimator != "drop" for _, estimator in self.estimators]
        weights = np.ones(len(is_kept)) if self.weights is None else self.weights
        if len(weights) != len(is_kept):
            raise ValueError(
                f"There are {len(weights)} weights for {len(is_kept)} systems."
            )
        if not (weights := np.compress(is_kept, weights)).any():
            raise ValueError("Every system is dropped, or has a weight of 0.")
        if self.weights is None:
            return super()._weigh(X, y, groups)
        return weights / weights.sum(), 0.0
