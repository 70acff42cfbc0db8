"""Audio files and lexicons."""

from .._core import AudioFile
from ._audio import decode_spans, load_audio
from ._decoder import AUDIO_SUFFIXES
from ._lexicon import DIGIT_NAMES, Lexicon, check_lexicon, read_lexicon, split_words
from ._recordings import check_utterances, check_waveform, waveform_rate
from ._text import read_text

__all__ = [
    "AUDIO_SUFFIXES",
    "DIGIT_NAMES",
    "AudioFile",
    "Lexicon",
    "check_lexicon",
    "check_utterances",
    "check_waveform",
    "decode_spans",
    "load_audio",
    "read_lexicon",
    "read_text",
    "split_words",
    "waveform_rate",
]
