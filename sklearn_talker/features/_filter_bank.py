"""Log energies in a bank of triangular filters."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
import scipy.fft

from .._core import NONE, POSITIVE, integer, number, one_of
from .._kernels import Fourier, Framing, filter_bank_cepstra
from ._front_end import Analysis, FrontEnd

_LOG_FLOOR = np.log(np.finfo(np.float32).eps)  # Kaldi's, which networks were trained on


class SpectralFrontEnd(FrontEnd):
    """Take each frame's log energy in the filters that a subclass shapes."""

    _rules: ClassVar = FrontEnd._rules | {
        "n_filters": integer(1, 1024),
        "low_frequency": number(),
        "high_frequency": NONE | POSITIVE,
    }

    low_frequency: float

    @abstractmethod
    def _filters(self, bins: np.ndarray, low: float, high: float) -> np.ndarray:
        """Return the filters' gains at `bins`, in Hz, as (n_filters, n_bins)."""

    @abstractmethod
    def _basis(self) -> np.ndarray | None:
        """Return the matrix that turns log energies into features, if any does."""

    def _prepare(self, framing: Framing) -> Analysis:
        low, high = self.low_frequency, self._highest_frequency()
        if not low < high <= self.analysis_rate_ / 2:
            raise ValueError(
                f"low_frequency={low:g} and high_frequency={high:g} must rise and stay "
                f"within half the analysis rate of {self.analysis_rate_:g} Hz."
            )
        n_fft = 1 << max(len(framing.window) - 1, 1).bit_length()
        bins = scipy.fft.rfftfreq(n_fft, 1 / self.analysis_rate_)
        bank = self._filters(bins, low, high).astype(np.float32, order="C")
        first = (bank > 0).argmax(axis=1)
        bands = np.column_stack([first, first + (bank > 0).sum(axis=1)])
        single = framing._replace(window=framing.window.astype(np.float32))
        tables = single, Fourier.of(n_fft), bank, bands, self._basis()
        return lambda samples: filter_bank_cepstra(samples, *tables)


class FilterBank(SpectralFrontEnd):
    """Log energies in mel-spaced filters, as Kaldi computes them without dither.

    These are the input of most neural networks for speech. Samples count from -1 to 1,
    so Kaldi's own programs, which count 16-bit values, read ``2 * log(32768)`` higher.

    Parameters
    ----------
    n_filters : int, default=80
        Filters in the bank, which are triangles on the mel scale.
    window : {"povey", "hamming"}, default="povey"
        The shape of a frame. Povey's is a Hann window to the power of 0.85.
    low_frequency : float, default=20
        Lower edge of the bank, in Hz.
    high_frequency : float, default=None
        Upper edge of the bank. By default it is half the analysis rate.
    frame_length, frame_step : float, default=0.025 and 0.01
        Length and spacing of the frames, in seconds.
    preemphasis : float, default=0.97
        The share of each sample that is subtracted from the next.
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
    MFCC : Decorrelates such energies, as models with diagonal covariances need.
    NeuralEmbedding : Runs a pretrained network on these features.

    References
    ----------
    .. [1] D. Povey et al., "The Kaldi speech recognition toolkit", ASRU, 2011.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_talker import FilterBank, Utterance
    >>> X = [Utterance(np.sin(np.arange(16000)), sample_rate=16000)]
    >>> FilterBank().fit_transform(X)[0].data.shape
    (98, 80)
    """

    _rules: ClassVar = SpectralFrontEnd._rules | {"window": one_of("povey", "hamming")}

    def __init__(
        self,
        n_filters: int = 80,
        *,
        window: str = "povey",
        low_frequency: float = 20,
        high_frequency: float | None = None,
        frame_length: float = 0.025,
        frame_step: float = 0.01,
        preemphasis: float = 0.97,
        noise_floor: float | None = None,
        sample_rate: float | None = None,
        analysis_rate: float | None = None,
    ) -> None:
        self.n_filters = n_filters
        self.window = window
        self.low_frequency = low_frequency
        self.high_frequency = high_frequency
        self.frame_length = frame_length
        self.frame_step = frame_step
        self.preemphasis = preemphasis
        self.noise_floor = noise_floor
        self.sample_rate = sample_rate
        self.analysis_rate = analysis_rate

    def _highest_frequency(self) -> float:
        return self.high_frequency or self.analysis_rate_ / 2

    def _in_samples(self, seconds: float) -> int:
        return int(round(seconds * self.analysis_rate_, 6))  # Kaldi rounds down

    def _window(self, n_samples: int) -> np.ndarray:
        if self.window == "povey":
            return np.hanning(n_samples) ** 0.85
        return super()._window(n_samples)

    def _filters(self, bins: np.ndarray, low: float, high: float) -> np.ndarray:
        edges, width = np.linspace(
            np.log(700 + low), np.log(700 + high), self.n_filters + 2, retstep=True
        )
        return np.maximum(1 - abs(np.log(700 + bins) - edges[1:-1, None]) / width, 0)

    def _basis(self) -> None:
        return None

    def _prepare(self, framing: Framing) -> Analysis:
        analyze = super()._prepare(framing)
        return lambda samples: np.maximum(analyze(samples), _LOG_FLOOR)
