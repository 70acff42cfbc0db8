"""How much of each moment is a voice, and not music, noise or an echo.

A network of 21,000 weights tells. ``benchmarks/train_voice_share.py`` trains it on
speech from the pool corpus with synthetic sounds behind it. Saved voiceprints depend on
what it cuts, so other weights need a new format version.
"""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from .._core import Utterance
from .._kernels import (
    CHANNELS,
    block_variances,
    dilated_layers,
    inner_products,
    magnitude,
)
from ._filter_bank import FilterBank
from ._front_end import Analysis
from ._resampling import centered, resample

_RATE = 16_000
_CREST = 12  # times the level that a tenth of a recording reaches; a bang has more
_TINY = np.finfo(np.float32).tiny


class Shares(NamedTuple):
    """What the network makes of a recording, in frames of 25 ms every 10 ms."""

    voice: np.ndarray  # its share of each frame's power
    direct: np.ndarray  # the share of each frame's spectrum that no echo covers
    speech_odds: float  # the log odds that there is any speech at all


def voice_shares(speech: Utterance) -> Shares:
    """Measure a checked waveform whose silences have been cut."""
    analyze, weights = _model()
    samples = _without_bangs(resample(speech, _RATE))
    # So loud that the filter bank's own, fixed floor is never reached.
    logs = analyze(samples / max(magnitude(samples), _TINY) * np.float32(1e6))
    hidden = dilated_layers(
        (logs - logs.max()) / 4 + 2,
        weights["taps"],
        weights["biases"],
        weights["reaches"],
    )
    voice, direct, odds = (
        inner_products(hidden, weights["head"]) + weights["offsets"]
    ).T
    return Shares(expit(voice), expit(direct), float(odds.mean()))


def _without_bangs(samples: np.ndarray) -> np.ndarray:
    """Clip a bang, or else the network would take the speech for its background."""
    levels = np.sort(block_variances(samples, _RATE // 100))
    level = levels[-min(max(5, len(levels) // 10), len(levels))]
    limit = np.float32(_CREST * np.sqrt(level) or np.inf)
    return np.clip(centered(samples), -limit, limit)


@cache
def _model() -> tuple[Analysis, dict[str, np.ndarray]]:
    bank = FilterBank(CHANNELS, preemphasis=0, high_frequency=7200, noise_floor=55)
    bank.fit([Utterance(np.zeros(1), sample_rate=_RATE)])
    with (files(__package__) / "voice_share.npz").open("rb") as file:
        weights = dict(np.load(file))
    return bank._analysis(), weights
