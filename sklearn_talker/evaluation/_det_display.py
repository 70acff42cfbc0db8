"""The detection error trade-off (DET) curve."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri
from sklearn.metrics import DetCurveDisplay, roc_curve

from ._eer import equal_error_rate
from ._plotting import add_legend, get_axes
from ._score_matrix import trials_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: The error rates at the ends of both axes.
_LIMITS = (0.0005, 0.6)


class DETDisplay:
    """A DET curve, with the pooled equal error rate marked.

    Parameters
    ----------
    false_accept_rates, false_reject_rates : ndarray of shape (n_thresholds,)
        The errors at each threshold.
    eer : float
        The equal error rate.

    Attributes
    ----------
    line_, marker_ : matplotlib Line2D
        The curve, and the mark at its EER.
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.

    See Also
    --------
    equal_error_rate : The marked point.
    ScoreDistributionDisplay : The scores behind the curve.

    References
    ----------
    .. [1] A. Martin, G. Doddington, T. Kamm, M. Ordowski and M. Przybocki, "The DET
       Curve in Assessment of Detection Task Performance", Proc. Eurospeech, 1997.

    Examples
    --------
    >>> from sklearn_talker import DETDisplay
    >>> DETDisplay.from_predictions([0, 1, 0, 1], [1, 2, 3, 4], name="GMM").eer
    0.5
    """

    def __init__(
        self,
        *,
        false_accept_rates: np.ndarray,
        false_reject_rates: np.ndarray,
        eer: float,
    ) -> None:
        self.false_accept_rates = false_accept_rates
        self.false_reject_rates = false_reject_rates
        self.eer = eer

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: ArrayLike,
        *,
        utterances_per_trial: int = 1,
        **kwargs: Any,
    ) -> Self:
        """Score every utterance against every enrolled talker, and plot the trials.

        Parameters
        ----------
        estimator : estimator
            A fitted classifier with ``classes_`` and a ``score_samples`` that returns
            shape (n_utterances, n_talkers).
        X : sequence of length n_utterances
            Test utterances.
        y : array-like of shape (n_utterances,)
            Who spoke each.
        utterances_per_trial : int, default=1
            A trial is the mean score of this many consecutive utterances of a talker.
        **kwargs : dict
            Passed to :meth:`plot`.

        Returns
        -------
        DETDisplay
            The display, drawn.
        """
        y_true, y_score = trials_of(estimator, X, y, utterances_per_trial)
        return cls.from_predictions(y_true, y_score, **kwargs)

    @classmethod
    def from_predictions(
        cls, y_true: ArrayLike, y_score: ArrayLike, **kwargs: Any
    ) -> Self:
        """Plot trials that are already scored.

        Parameters
        ----------
        y_true : array-like of shape (n_trials,)
            True or 1 for a target trial, False or 0 for an impostor trial.
        y_score : array-like of shape (n_trials,)
            Finite scores. Higher means more like the claimed talker.
        **kwargs : dict
            Passed to :meth:`plot`.

        Returns
        -------
        DETDisplay
            The display, drawn.
        """
        eer = equal_error_rate(y_true, y_score)
        # Keep every point: what is straight on a ROC is curved on these axes.
        accepts, hits, _ = roc_curve(y_true, y_score, drop_intermediate=False)
        display = cls(false_accept_rates=accepts, false_reject_rates=1 - hits, eer=eer)
        return display.plot(**kwargs)

    def plot(
        self, ax: "Axes | None" = None, *, name: str | None = None, **kwargs: Any
    ) -> Self:
        """Draw the curve.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default, a new figure.
        name : str, default=None
            The curve's name in the legend.
        **kwargs : dict
            Passed to matplotlib's ``plot``.

        Returns
        -------
        DETDisplay
            The display, drawn.
        """
        self.ax_ = ax = get_axes(ax)
        self.figure_ = ax.figure
        label = (
            f"EER {self.eer:.2%}" if name is None else f"{name} (EER {self.eer:.2%})"
        )
        # Rates of 0 and 1 lie at infinity, where scikit-learn 1.6 breaks the line.
        fpr, fnr = np.clip(
            [self.false_accept_rates, self.false_reject_rates], 1e-12, 1 - 1e-12
        )
        curve = DetCurveDisplay(fpr=fpr, fnr=fnr).plot(ax, name=label, **kwargs)
        self.line_ = curve.line_
        point = ndtri(np.clip(self.eer, *_LIMITS))  # an EER of 0 sits in the corner
        (self.marker_,) = ax.plot(
            point, point, "o", color=self.line_.get_color(), clip_on=False
        )
        ax.set(xlabel="False accept rate", xlim=ndtri(_LIMITS))
        ax.set(ylabel="False reject rate", ylim=ndtri(_LIMITS), aspect="equal")
        ax.grid(alpha=0.3)
        add_legend(ax)
        return self
