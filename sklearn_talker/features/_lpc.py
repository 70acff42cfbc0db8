"""Front ends built on linear prediction."""

from functools import lru_cache
from typing import ClassVar

import numpy as np

from .._core import NONE, POSITIVE, Rule, integer, number
from .._kernels import Framing, predictive_frames
from ._front_end import Analysis, FrontEnd

_BAND = Rule(
    "a pair (low, high) of rising frequencies in Hz",
    lambda band: (
        isinstance(band, tuple | list)
        and len(band) == 2
        and all(map(POSITIVE.allows, band))
        and band[0] < band[1]
    ),
)


class _PredictiveFrontEnd(FrontEnd):
    """A front end that starts from the autocorrelation of band-passed frames."""

    _rules: ClassVar = FrontEnd._rules | {
        "order": integer(1, 256),
        "band": NONE | _BAND,
    }

    order: int
    band: tuple[float, float] | None

    def _lifter(self) -> np.ndarray | None:
        """Return a weight for each cepstral coefficient, or None to stop at lags."""
        return None

    def _prepare(self, framing: Framing) -> Analysis:
        if self.band is not None and self.band[1] >= self.analysis_rate_ / 2:
            raise ValueError(
                f"band={self.band} must end below half the analysis rate of "
                f"{self.analysis_rate_:g} Hz."
            )
        order, lifter = int(self.order), self._lifter()
        return lambda samples: predictive_frames(samples, framing, order, lifter)

    def _highest_frequency(self) -> float:
        return self.band[1] if self.band else super()._highest_frequency()

    def _filter(self, samples: np.ndarray) -> np.ndarray:
        if self.band is None:
            return samples
        from scipy.signal import sosfilt  # slow to import, and rarely needed

        sections = _band_pass(*self.band, self.analysis_rate_)
        return sosfilt(sections, samples - samples.mean(dtype=float)).astype(np.float32)


@lru_cache
def _band_pass(low: float, high: float, rate: float) -> np.ndarray:
    from scipy.signal import butter

    return butter(4, (low, high), "bandpass", fs=rate, output="sos")


class LPCCepstrum(_PredictiveFrontEnd):
    """Cepstra of an all-pole model of each frame.

    Each frame is pre-emphasised, Hamming-windowed and fitted by the autocorrelation
    method. The gain is left out, so the level of a recording has no effect.

    Parameters
    ----------
    n_cepstra : int, default=12
        Coefficients a frame, from the first on.
    order : int, default=12
        Poles in the model.
    lifter : float, "auto" or None, default="auto"
        Length ``L`` of the weighting ``1 + L / 2 * sin(pi * n / L)``, which evens out
        the coefficients for Euclidean distances. "auto" takes ``1.5 * n_cepstra``.
    frame_length, frame_step : float, default=0.03 and 0.01
        Length and spacing of the frames, in seconds.
    preemphasis : float, default=0.7
        The share of each sample that is subtracted from the next.
    band : (float, float), default=None
        Edges in Hz of a fourth-order Butterworth band-pass, applied first.
    bandwidth : float, default=1.0
        The share of the default `analysis_rate` to use. The poles span the whole band,
        so 0.9 spares them its top, where resamplers and codecs differ.
    noise_floor : float, default=None
        Analyse as if white noise lay this many dB below the utterance's loudest frame.
        About 50 hides the faint detail that codecs and quantisation change.
    sample_rate : float, default=None
        The rate of waveforms that do not state their own.
    analysis_rate : float, default=None
        The rate that all audio is resampled to. By default it is the lowest seen in
        `fit`, capped at 16 kHz.

    Attributes
    ----------
    analysis_rate_, lowest_rate_ : float
        The rate of analysis, and the lowest rate seen in `fit`.

    See Also
    --------
    MFCC : Cepstra of a mel filter bank.
    Autocorrelation : The lags that the all-pole model is fitted to.

    References
    ----------
    B. S. Atal, "Effectiveness of linear prediction characteristics of the speech wave
    for automatic speaker identification and verification", JASA 55(6), 1974.

    Examples
    --------
    The analysis of Rosenberg et al.'s isolated digits:

    >>> import numpy as np
    >>> from sklearn_talker import LPCCepstrum
    >>> front_end = LPCCepstrum(
    ...     12, order=8, lifter=12, frame_length=0.045, frame_step=0.015,
    ...     preemphasis=0.95, band=(200, 3200),
    ...     sample_rate=8000, analysis_rate=6667,
    ... )
    >>> front_end.fit_transform([np.sin(np.arange(8000))])[0].data.shape
    (64, 12)
    """

    _rules: ClassVar = _PredictiveFrontEnd._rules | {
        "n_cepstra": integer(1, 256),
        "bandwidth": number(0.5, 1),
        "lifter": NONE | number(1) | Rule("'auto'", lambda value: value == "auto"),
    }

    def __init__(
        self,
        n_cepstra: int = 12,
        *,
        order: int = 12,
        lifter: float | str | None = "auto",
        frame_length: float = 0.03,
        frame_step: float = 0.01,
        preemphasis: float = 0.7,
        band: tuple[float, float] | None = None,
        bandwidth: float = 1.0,
        noise_floor: float | None = None,
        sample_rate: float | None = None,
        analysis_rate: float | None = None,
    ) -> None:
        self.n_cepstra = n_cepstra
        self.order = order
        self.lifter = lifter
        self.frame_length = frame_length
        self.frame_step = frame_step
        self.preemphasis = preemphasis
        self.band = band
        self.bandwidth = bandwidth
        self.noise_floor = noise_floor
        self.sample_rate = sample_rate
        self.analysis_rate = analysis_rate

    def _default_rate(self) -> float:
        rate = super()._default_rate()
        return rate if self.bandwidth == 1 else self.bandwidth * rate

    def _lifter(self) -> np.ndarray:
        weights = np.ones(self.n_cepstra)
        if self.lifter is not None:
            span = 1.5 * self.n_cepstra if isinstance(self.lifter, str) else self.lifter
            weights += (
                span / 2 * np.sin(np.pi * np.arange(1, self.n_cepstra + 1) / span)
            )
        return weights


class Autocorrelation(_PredictiveFrontEnd):
    """Lags 0 to `order` of each frame's autocorrelation, for `AutoregressiveHMM`.

    Lag 0 is scaled to 1, so the level of a recording has no effect.

    Parameters
    ----------
    order : int, default=12
        The last lag.
    frame_length, frame_step : float, default=0.03 and 0.01
        Length and spacing of the frames, in seconds.
    preemphasis : float, default=0.7
        The share of each sample that is subtracted from the next.
    band : (float, float), default=None
        Edges in Hz of a fourth-order Butterworth band-pass, applied first.
    noise_floor : float, default=None
        Analyse as if white noise lay this many dB below the utterance's loudest frame.
    sample_rate : float, default=None
        The rate of waveforms that do not state their own.
    analysis_rate : float, default=None
        The rate that all audio is resampled to. By default it is the lowest seen in
        `fit`, capped at 16 kHz.

    Attributes
    ----------
    analysis_rate_, lowest_rate_ : float
        The rate of analysis, and the lowest rate seen in `fit`.

    See Also
    --------
    AutoregressiveHMM : The model that takes these frames.
    LPCCepstrum : Cepstra from the same lags, for every other model.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_talker import Autocorrelation
    >>> tone = np.sin(np.pi / 2 * np.arange(8000))
    >>> lags = Autocorrelation(2, sample_rate=8000).fit_transform([tone])[0].data
    >>> abs(lags[0]).round(1)
    array([1., 0., 1.], dtype=float32)
    """

    def __init__(
        self,
        order: int = 12,
        *,
        frame_length: float = 0.03,
        frame_step: float = 0.01,
        preemphasis: float = 0.7,
        band: tuple[float, float] | None = None,
        noise_floor: float | None = None,
        sample_rate: float | None = None,
        analysis_rate: float | None = None,
    ) -> None:
        self.order = order
        self.frame_length = frame_length
        self.frame_step = frame_step
        self.preemphasis = preemphasis
        self.band = band
        self.noise_floor = noise_floor
        self.sample_rate = sample_rate
        self.analysis_rate = analysis_rate
