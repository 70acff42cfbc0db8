"""Talker (speaker) verification for scikit-learn."""

from .io import Utterance

__version__ = "0.1.0"

__all__ = ["Utterance"]
