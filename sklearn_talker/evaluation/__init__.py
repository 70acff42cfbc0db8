"""Metrics, scorers, splits, trials and plots."""

from ._alignment_display import AlignmentDisplay
from ._costs import cllr, detection_cost, min_cllr, min_detection_cost
from ._det_display import DETDisplay
from ._distribution_display import ScoreDistributionDisplay
from ._durations import cut_utterances, join_utterances, keep_first_seconds
from ._eer import eer_confidence_interval, equal_error_rate, equal_error_threshold
from ._score_matrix import eer_from_scores, identification_rate, trials_from_scores
from ._scorers import (
    eer_scorer,
    identification_scorer,
    make_eer_scorer,
    make_identification_scorer,
    verification_scorer,
)
from ._trial_length_display import TrialLengthDisplay
from ._trial_lists import Trial, read_trials, score_trials

__all__ = [
    "AlignmentDisplay",
    "DETDisplay",
    "ScoreDistributionDisplay",
    "Trial",
    "TrialLengthDisplay",
    "cllr",
    "cut_utterances",
    "detection_cost",
    "eer_confidence_interval",
    "eer_from_scores",
    "eer_scorer",
    "equal_error_rate",
    "equal_error_threshold",
    "identification_rate",
    "identification_scorer",
    "join_utterances",
    "keep_first_seconds",
    "make_eer_scorer",
    "make_identification_scorer",
    "min_cllr",
    "min_detection_cost",
    "read_trials",
    "score_trials",
    "trials_from_scores",
    "verification_scorer",
]
