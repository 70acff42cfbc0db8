"""Transformers from audio to frames, and from frames to frames."""

from ._frames import CepstralNormalizer, Deltas
from ._front_end import MAX_DEFAULT_RATE, resample
from ._fuzzy import FuzzyQuantizer
from ._lpc import Autocorrelation, LPCCepstrum
from ._mfcc import MFCC
from ._speech import SpeechDetector, keep_speech
from ._union import FrameUnion

__all__ = [
    "MAX_DEFAULT_RATE",
    "MFCC",
    "Autocorrelation",
    "CepstralNormalizer",
    "Deltas",
    "FrameUnion",
    "FuzzyQuantizer",
    "LPCCepstrum",
    "SpeechDetector",
    "keep_speech",
    "resample",
]
