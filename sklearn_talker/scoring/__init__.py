"""From models of one talker to scores and decisions about many."""

from ._background import TALKERS, check_background
from ._base import TalkerClassifierMixin
from ._calibration import fit_log_ratio
from ._classifier import VerificationClassifier
from ._cohort import CohortNormalizer
from ._cosine import CosineClassifier
from ._fusion import ScoreCalibrator, ScoreFusion
from ._moments import cohort_moments
from ._plda import PLDAClassifier
from ._split import TalkerSplit
from ._updates import with_talkers, without_talker

__all__ = [
    "TALKERS",
    "CohortNormalizer",
    "CosineClassifier",
    "PLDAClassifier",
    "ScoreCalibrator",
    "ScoreFusion",
    "TalkerClassifierMixin",
    "TalkerSplit",
    "VerificationClassifier",
    "check_background",
    "cohort_moments",
    "fit_log_ratio",
    "with_talkers",
    "without_talker",
]
