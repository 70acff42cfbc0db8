"""Utterances, audio files and lexicons."""

from ._utterance import Utterance

__all__ = ["Utterance"]
