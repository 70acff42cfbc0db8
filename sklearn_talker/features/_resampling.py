"""Changing the rate of a waveform."""

from fractions import Fraction
from functools import lru_cache
from math import ceil, isclose

import numpy as np
import soxr

from .._core import Utterance
from .._kernels import PHASES, Polyphase, average, polyphase

_REACH = 128  # samples at the lower rate, past which soxr's filters have died away
_ROUNDING = 5e-8


def resample(utterance: Utterance, rate: float) -> np.ndarray:
    """Return a checked waveform's samples, at least one, at `rate`."""
    if utterance.sample_rate == rate:
        return utterance.data
    # The filter would turn a DC offset into a click at each end.
    offset = np.float32(average(utterance.data))
    samples = convert(utterance.data - offset, (utterance.sample_rate or 0) / rate)
    samples += offset
    return samples if len(samples) else utterance.data[:1]


def centered(samples: np.ndarray) -> np.ndarray:
    """Return float32 `samples` without their DC offset."""
    return samples - np.float32(average(samples))


def convert(samples: np.ndarray, step: float, quality: str = "HQ") -> np.ndarray:
    """Read float32 `samples` at every `step`, with the result that soxr gives."""
    if (taps := _measure(step, quality)) is None:
        return soxr.resample(samples, step, 1, quality)
    return polyphase(samples, taps, int(len(samples) / step + 0.5))


@lru_cache
def _measure(step: float, quality: str) -> Polyphase | None:
    """Return soxr's filter, if applying it directly is faster.

    That holds for simple ratios near 1, where soxr has few samples to drop early and
    spends much of a short clip's time on designing the filter again.
    """
    down, up = Fraction(step).limit_denominator(PHASES).as_integer_ratio()
    if not (0.5 <= step < 1.5 and isclose(down / up, step, rel_tol=1e-14)):
        return None
    reach = ceil(_REACH * max(step, 1) / down)  # in periods of `down` samples
    impulses = np.eye(2 * reach * down + ceil(PHASES * step), dtype=np.float32)
    responses = soxr.resample(impulses, step, 1, quality).T
    steady = responses[:, reach * up :][:, :PHASES]
    first, last = np.flatnonzero(np.abs(steady).max(axis=1) > _ROUNDING)[
        [0, -1]
    ].tolist()
    return Polyphase(
        head=responses[: last + 1 - reach * down, :PHASES].copy(),
        weights=steady[first : last + 1].copy(),
        delay=reach * down - first,
        n_in=PHASES // up * down,
        n_out=PHASES // up * up,
    )
