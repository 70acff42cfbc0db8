"""Audio files and lexicons."""

from ._audio import (
    MAX_SECONDS,
    MIN_SAMPLE_RATE,
    load_audio,
    read_sample_rate,
)
from ._decoders import AUDIO_SUFFIXES
from ._lexicon import DIGIT_NAMES, Lexicon, check_lexicon, read_lexicon, split_words
from ._recordings import check_utterances, check_waveform, waveform_rate
from ._text import read_text

__all__ = [
    "AUDIO_SUFFIXES",
    "DIGIT_NAMES",
    "MAX_SECONDS",
    "MIN_SAMPLE_RATE",
    "Lexicon",
    "check_lexicon",
    "check_utterances",
    "check_waveform",
    "load_audio",
    "read_lexicon",
    "read_sample_rate",
    "read_text",
    "split_words",
    "waveform_rate",
]
