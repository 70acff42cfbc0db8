"""Utterances, audio files and lexicons."""

from ._audio import load_audio
from ._lexicon import read_lexicon
from ._utterance import Utterance

__all__ = ["Utterance", "load_audio", "read_lexicon"]
