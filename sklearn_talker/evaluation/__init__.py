"""Metrics, scorers, splits, trials and plots."""

from ._costs import cllr, detection_cost, min_cllr, min_detection_cost
from ._eer import eer_confidence_interval, equal_error_rate, equal_error_threshold
from ._score_matrix import eer_from_scores, identification_rate, trials_from_scores
from ._scorers import (
    eer_scorer,
    identification_scorer,
    make_eer_scorer,
    make_identification_scorer,
    verification_scorer,
)

__all__ = [
    "cllr",
    "detection_cost",
    "eer_confidence_interval",
    "eer_from_scores",
    "eer_scorer",
    "equal_error_rate",
    "equal_error_threshold",
    "identification_rate",
    "identification_scorer",
    "make_eer_scorer",
    "make_identification_scorer",
    "min_cllr",
    "min_detection_cost",
    "trials_from_scores",
    "verification_scorer",
]
