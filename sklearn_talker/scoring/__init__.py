"""From models of one talker to scores and decisions about many."""

from ._augmented import AugmentedClassifier
from ._background import TALKERS, check_background
from ._bands import BandwidthSwitch
from ._base import TalkerClassifierMixin
from ._calibration import fit_log_ratio
from ._classifier import VerificationClassifier
from ._cohort import CohortNormalizer
from ._cosine import CosineClassifier
from ._fusion import ScoreCalibrator, ScoreFusion
from ._moments import cohort_moments
from ._plda import PLDAClassifier
from ._split import TalkerSplit
from ._supervector import SupervectorClassifier
from ._updates import final_input, final_scorer, with_talkers, without_talker
from ._voiceprints import (
    has_voiceprints,
    inner_scorers,
    scorers_in,
    voiceprint_of,
    with_voiceprint,
    without_talkers,
)

__all__ = [
    "TALKERS",
    "AugmentedClassifier",
    "BandwidthSwitch",
    "CohortNormalizer",
    "CosineClassifier",
    "PLDAClassifier",
    "ScoreCalibrator",
    "ScoreFusion",
    "SupervectorClassifier",
    "TalkerClassifierMixin",
    "TalkerSplit",
    "VerificationClassifier",
    "check_background",
    "cohort_moments",
    "final_input",
    "final_scorer",
    "fit_log_ratio",
    "has_voiceprints",
    "inner_scorers",
    "scorers_in",
    "voiceprint_of",
    "with_talkers",
    "with_voiceprint",
    "without_talker",
    "without_talkers",
]
