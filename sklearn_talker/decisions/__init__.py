"""The best known recipe, from audio to decisions."""

from ._verifier import TalkerVerifier

__all__ = ["TalkerVerifier"]
