"""From models of one talker to scores and decisions about many."""

from ._base import (
    TALKERS,
    TalkerClassifierMixin,
    check_background,
)
from ._calibration import ScoreCalibrator, ScoreFusion, fit_log_ratio
from ._classifier import VerificationClassifier
from ._cohort import CohortNormalizer, cohort_moments
from ._split import TalkerSplit

__all__ = [
    "TALKERS",
    "CohortNormalizer",
    "ScoreCalibrator",
    "ScoreFusion",
    "TalkerClassifierMixin",
    "TalkerSplit",
    "VerificationClassifier",
    "check_background",
    "cohort_moments",
    "fit_log_ratio",
]
