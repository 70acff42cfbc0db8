"""From models of one talker to scores and decisions about many."""

from ._classifier import VerificationClassifier

__all__ = ["VerificationClassifier"]
