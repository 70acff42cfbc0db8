"""Transformers from audio to frames, and from frames to frames."""

from ._frames import CepstralNormalizer, Deltas
from ._fuzzy import FuzzyQuantizer
from ._lpc import Autocorrelation, LPCCepstrum
from ._mfcc import MFCC
from ._speech import SpeechDetector
from ._union import FrameUnion

__all__ = [
    "MFCC",
    "Autocorrelation",
    "CepstralNormalizer",
    "Deltas",
    "FrameUnion",
    "FuzzyQuantizer",
    "LPCCepstrum",
    "SpeechDetector",
]
