"""Transformers from audio to frames, and from frames to frames."""

from ._augmentation import DECIBELS, SPEED, change_speed, degrade
from ._bandwidth import NARROW, NARROW_RATE, TELEPHONE, WIDE, band_of, to_telephone
from ._excerpt import evenly, excerpt, seconds_of
from ._filter_bank import FilterBank
from ._frames import CepstralNormalizer, Deltas
from ._front_end import MAX_DEFAULT_RATE
from ._fuzzy import FuzzyQuantizer
from ._lpc import Autocorrelation, LPCCepstrum
from ._mfcc import MFCC
from ._resampling import resample
from ._speech import SpeechDetector, keep_speech
from ._speech_check import is_speech, pitch_of
from ._union import FrameUnion
from ._voice_share import voice_shares

__all__ = [
    "DECIBELS",
    "MAX_DEFAULT_RATE",
    "MFCC",
    "NARROW",
    "NARROW_RATE",
    "SPEED",
    "TELEPHONE",
    "WIDE",
    "Autocorrelation",
    "CepstralNormalizer",
    "Deltas",
    "FilterBank",
    "FrameUnion",
    "FuzzyQuantizer",
    "LPCCepstrum",
    "SpeechDetector",
    "band_of",
    "change_speed",
    "degrade",
    "evenly",
    "excerpt",
    "is_speech",
    "keep_speech",
    "pitch_of",
    "resample",
    "seconds_of",
    "to_telephone",
    "voice_shares",
]
