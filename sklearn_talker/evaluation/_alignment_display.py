"""An HMM's best path over a spectrogram."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.pipeline import Pipeline

from .._core import DEFAULT_FRAME_RATE, Utterance
from ..io import check_utterances
from ._durations import rate_of
from ._plotting import PLAIN_TEXT, get_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: Windows overlap, so frame t is centred this long after (t + 0.5) / frame_rate.
_FRAME_DELAY = 0.01
#: Framing may lose up to a window at the end of a waveform.
_LONGEST_WINDOW = 0.1
_WINDOW_SECONDS, _HOP_SECONDS, _RANGE_DB = 0.016, 0.002, 70


class AlignmentDisplay:
    """The segments of an utterance, with their units or states, over its spectrogram.

    Labels that would touch move down to further rows. If even those are full, the
    shortest segments' labels are hidden until you zoom in or enlarge the figure.

    Parameters
    ----------
    utterance : Utterance or path-like
        A waveform with its sample rate.
    units : array-like of shape (n_segments,)
        The label of each segment.
    times : array-like of shape (n_segments + 1,)
        The segments' boundaries, in seconds.

    Attributes
    ----------
    image_ : matplotlib AxesImage
        The spectrogram, in dB below its peak.
    lines_ : matplotlib LineCollection
        The boundaries.
    texts_ : list of matplotlib Text
        The labels.
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.

    See Also
    --------
    Alignment : The path that the `align` method of every HMM returns.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn_talker import AlignmentDisplay, LPCCepstrum, SubwordHMM, Utterance
    >>> noise = Utterance(np.random.RandomState(0).randn(16000), sample_rate=8000)
    >>> pipeline = make_pipeline(LPCCepstrum(), SubwordHMM(n_units=2)).fit([noise])
    >>> display = AlignmentDisplay.from_estimator(pipeline, noise)
    >>> len(display.times) == len(display.units) + 1
    True
    """

    def __init__(self, *, utterance: Any, units: ArrayLike, times: ArrayLike) -> None:
        self.utterance = _check_waveform(utterance)
        self.units = np.asarray(units)
        self.times = np.asarray(times)

    @classmethod
    def from_estimator(cls, pipeline: Pipeline, utterance: Any, **kwargs: Any) -> Self:
        """Align an utterance, and plot the result.

        Parameters
        ----------
        pipeline : Pipeline
            A fitted front end followed by a :class:`SubwordHMM`, :class:`ErgodicHMM`,
            :class:`DiscreteHMM` or :class:`AutoregressiveHMM`. No step may drop frames,
            as a :class:`SpeechDetector` does.
        utterance : Utterance or path-like
            A waveform with its sample rate.
        **kwargs : dict
            Passed to :meth:`plot`.

        Returns
        -------
        AlignmentDisplay
            The display, drawn.
        """
        if not (isinstance(pipeline, Pipeline) and hasattr(pipeline[-1], "align")):
            raise ValueError(
                "Expected a pipeline that ends in a SubwordHMM or another HMM, such as "
                f"make_pipeline(LPCCepstrum(), SubwordHMM()), got {pipeline!r}."
            )
        frames = utterance = _check_waveform(utterance)
        for name, step in pipeline.steps[:-1]:
            if step not in (None, "passthrough"):
                frames = _transform_in_time(name, step, frames)
        (alignment,) = pipeline[-1].align([frames])
        rate = rate_of(frames)
        return cls.from_predictions(utterance, alignment, frame_rate=rate, **kwargs)

    @classmethod
    def from_predictions(
        cls,
        utterance: Any,
        alignment: Any,
        *,
        frame_rate: float = DEFAULT_FRAME_RATE,
        **kwargs: Any,
    ) -> Self:
        """Plot an alignment that is already made.

        Parameters
        ----------
        utterance : Utterance or path-like
            A waveform with its sample rate.
        alignment : Alignment
            What an HMM's ``align`` gave for all of its frames.
        frame_rate : float, default=100
            Frames per second.
        **kwargs : dict
            Passed to :meth:`plot`.

        Returns
        -------
        AlignmentDisplay
            The display, drawn.
        """
        times = np.asarray(alignment.boundaries) / frame_rate + _FRAME_DELAY
        return cls(utterance=utterance, units=alignment.units, times=times).plot(
            **kwargs
        )

    def plot(self, ax: "Axes | None" = None, **kwargs: Any) -> Self:
        """Draw the spectrogram and the segments.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default, a new figure.
        **kwargs : dict
            Passed to matplotlib's ``imshow``.

        Returns
        -------
        AlignmentDisplay
            The display, drawn.
        """
        self.ax_ = ax = get_axes(ax)
        self.figure_ = ax.figure
        from ._staggered_labels import StaggeredLabels  # matplotlib is optional

        decibels, extent = _spectrogram(self.utterance)
        style = {"cmap": "gray_r", "aspect": "auto", "vmin": -_RANGE_DB, **kwargs}
        self.image_ = ax.imshow(decibels, origin="lower", extent=extent, **style)
        full_height = ax.get_xaxis_transform()
        self.lines_ = ax.vlines(
            self.times, 0, 1, transform=full_height, color="tab:red", linewidth=0.6
        )
        middles = (self.times[:-1] + self.times[1:]) / 2
        box = {
            "boxstyle": "round,pad=0.15",
            "color": "white",
            "alpha": 0.8,
            "linewidth": 0,
        }
        label: dict[str, Any] = {
            "ha": "center",
            "va": "top",
            "size": "small",
            "bbox": box,
            "in_layout": False,
        }
        self.texts_ = [
            ax.text(time, 0.98, unit, transform=full_height, **label, **PLAIN_TEXT)
            for time, unit in zip(middles, self.units, strict=True)
        ]
        longest_first = np.argsort(-np.diff(self.times), kind="stable")
        ax.add_artist(StaggeredLabels([self.texts_[i] for i in longest_first]))
        ax.set(xlabel="Time (s)", ylabel="Frequency (Hz)")
        ax.set_xlim(0, _seconds(self.utterance))
        return self


def _check_waveform(utterance: Any) -> Utterance:
    (checked,) = check_utterances([utterance])
    if checked.data.ndim != 1:
        raise ValueError(f"A spectrogram needs a waveform, got frames: {checked}.")
    return checked


def _seconds(utterance: Utterance) -> float:
    return utterance.data.shape[0] / rate_of(utterance)


def _transform_in_time(name: str, step: Any, before: Utterance) -> Utterance:
    """Apply a step, and refuse a result that no longer lines up with the waveform."""
    (after,) = check_utterances(step.transform([before]))
    lost = _seconds(before) - _seconds(after)
    if lost > (_LONGEST_WINDOW if before.data.ndim < after.data.ndim else 0):
        raise ValueError(
            f"Step {name!r} drops {lost:.2f} s of the utterance, so its frames no "
            "longer line up with the spectrogram. Use a pipeline without it."
        )
    return after


def _spectrogram(utterance: Utterance) -> tuple[np.ndarray, tuple]:
    """Return dB below the peak, of shape (n_frequencies, n_times), and its extent."""
    from scipy.signal import ShortTimeFFT  # slow to import

    rate = rate_of(utterance)
    width, hop = round(_WINDOW_SECONDS * rate), round(_HOP_SECONDS * rate)
    transform = ShortTimeFFT(np.hanning(width), hop, rate, mfft=4 * width)
    waveform = np.pad(utterance.data, (0, width))  # a clip must fill half a window
    decibels = 10 * np.log10(transform.spectrogram(waveform) + 1e-30)
    return decibels - decibels.max(), transform.extent(len(waveform), center_bins=True)
