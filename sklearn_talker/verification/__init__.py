"""From models of one talker to scores and decisions about many."""

from ._calibration import ScoreCalibrator, ScoreFusion
from ._classifier import VerificationClassifier
from ._cohort import CohortNormalizer
from ._split import TalkerSplit

__all__ = [
    "CohortNormalizer",
    "ScoreCalibrator",
    "ScoreFusion",
    "TalkerSplit",
    "VerificationClassifier",
]
