"""Cepstra of a triangular filter bank."""

from typing import ClassVar

import numpy as np
import scipy.fft

from .._core import FLAG, integer, one_of
from ._filter_bank import SpectralFrontEnd


class MFCC(SpectralFrontEnd):
    """Cepstra of the log energies in mel-spaced or evenly spaced triangular filters.

    Parameters
    ----------
    n_cepstra : int, default=20
        Coefficients a frame. They start from the first, so the level of a recording
        has no effect, unless `energy` is set.
    n_filters : int, default=40
        Filters in the bank.
    scale : {"mel", "linear"}, default="mel"
        Spacing of the filters. Mel is ``2595 * log10(1 + hz / 700)``.
    low_frequency : float, default=20
        Lower edge of the bank, in Hz.
    high_frequency : float, default=None
        Upper edge of the bank. By default it is 0.45 of the analysis rate, since
        resamplers and codecs differ above that.
    energy : bool, default=False
        Whether to start from coefficient 0, the log level.
    frame_length, frame_step : float, default=0.025 and 0.01
        Length and spacing of the Hamming-windowed frames, in seconds.
    preemphasis : float, default=0.97
        The share of each sample that is subtracted from the next.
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
    FilterBank : The log energies themselves, by Kaldi's conventions.
    LPCCepstrum : Cepstra of an all-pole model.

    References
    ----------
    .. [1] S. Davis and P. Mermelstein, "Comparison of parametric representations for
       monosyllabic word recognition in continuously spoken sentences", IEEE
       Transactions on Acoustics, Speech, and Signal Processing 28(4), 1980.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_talker import MFCC, Utterance
    >>> X = [Utterance(np.sin(np.arange(16000)), sample_rate=16000, transcript="ah")]
    >>> MFCC(n_cepstra=13).fit_transform(X)[0]
    Utterance(shape=(98, 13), sample_rate=100.0, transcript='ah')
    """

    _rules: ClassVar = SpectralFrontEnd._rules | {
        "n_cepstra": integer(1, 1024),
        "scale": one_of("mel", "linear"),
        "energy": FLAG,
    }

    def __init__(
        self,
        n_cepstra: int = 20,
        n_filters: int = 40,
        *,
        scale: str = "mel",
        low_frequency: float = 20,
        high_frequency: float | None = None,
        energy: bool = False,
        frame_length: float = 0.025,
        frame_step: float = 0.01,
        preemphasis: float = 0.97,
        noise_floor: float | None = None,
        sample_rate: float | None = None,
        analysis_rate: float | None = None,
    ) -> None:
        self.n_cepstra = n_cepstra
        self.n_filters = n_filters
        self.scale = scale
        self.low_frequency = low_frequency
        self.high_frequency = high_frequency
        self.energy = energy
        self.frame_length = frame_length
        self.frame_step = frame_step
        self.preemphasis = preemphasis
        self.noise_floor = noise_floor
        self.sample_rate = sample_rate
        self.analysis_rate = analysis_rate

    def _highest_frequency(self) -> float:
        return self.high_frequency or 0.45 * self.analysis_rate_

    def _filters(self, bins: np.ndarray, low: float, high: float) -> np.ndarray:
        if self.scale == "mel":
            edges = np.geomspace(700 + low, 700 + high, self.n_filters + 2) - 700
        else:
            edges = np.linspace(low, high, self.n_filters + 2)
        # A slope narrower than a bin is widened, or its filter could be empty.
        widths = np.maximum(np.diff(edges), bins[1])
        gaps = bins[:, None] - edges[1:-1]
        heights = np.minimum(1 + gaps / widths[:-1], 1 - gaps / widths[1:])
        return np.maximum(heights.T, 0)

    def _basis(self) -> np.ndarray:
        """Return the kept rows of the orthonormal DCT, as (n_cepstra, n_filters)."""
        first = 0 if self.energy else 1
        if first + self.n_cepstra > self.n_filters:
            raise ValueError(
                f"n_cepstra={self.n_cepstra} needs at least {first + self.n_cepstra} "
                f"filters, got n_filters={self.n_filters}."
            )
        basis = scipy.fft.dct(np.eye(self.n_filters), axis=0, norm="ortho")
        return basis[first : first + self.n_cepstra].astype(np.float32, order="C")
