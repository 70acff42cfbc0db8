"""Histograms of target and impostor scores."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ._check import sorted_scores
from ._eer import equal_error_threshold
from ._plotting import add_legend, get_axes
from ._score_matrix import trials_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class ScoreDistributionDisplay:
    """Histograms of target and impostor scores, with the equal-error threshold.

    Parameters
    ----------
    target_scores, impostor_scores : ndarray of shape (n_trials,)
        The scores of each kind of trial.
    threshold : float
        The equal-error threshold.

    Attributes
    ----------
    target_patch_, impostor_patch_ : matplotlib StepPatch
        The histograms, each of unit area.
    threshold_line_ : matplotlib Line2D
        The threshold.
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.

    See Also
    --------
    DETDisplay : Both errors at every threshold.
    equal_error_threshold : The marked threshold.

    Examples
    --------
    >>> from sklearn_talker import ScoreDistributionDisplay
    >>> ScoreDistributionDisplay.from_predictions([0, 0, 1, 1], [1, 2, 3, 4]).threshold
    2.5
    """

    def __init__(
        self,
        *,
        target_scores: np.ndarray,
        impostor_scores: np.ndarray,
        threshold: float,
    ) -> None:
        self.target_scores = target_scores
        self.impostor_scores = impostor_scores
        self.threshold = threshold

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
        ScoreDistributionDisplay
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
        ScoreDistributionDisplay
            The display, drawn.
        """
        targets, impostors = sorted_scores(y_true, y_score)
        threshold = equal_error_threshold(y_true, y_score)
        display = cls(
            target_scores=targets, impostor_scores=impostors, threshold=threshold
        )
        return display.plot(**kwargs)

    def plot(
        self, ax: "Axes | None" = None, *, bins: ArrayLike = 40, **kwargs: Any
    ) -> Self:
        """Draw the histograms.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default, a new figure.
        bins : int or array-like, default=40
            The number of bins, or their edges. Both histograms share them.
        **kwargs : dict
            Passed to matplotlib's ``stairs``.

        Returns
        -------
        ScoreDistributionDisplay
            The display, drawn.
        """
        self.ax_ = ax = get_axes(ax)
        self.figure_ = ax.figure
        kinds = {"Target": self.target_scores, "Impostor": self.impostor_scores}
        edges = np.histogram_bin_edges(np.concatenate([*kinds.values()]), bins)
        self.target_patch_, self.impostor_patch_ = (
            ax.stairs(
                *np.histogram(scores, edges, density=True),
                label=f"{kind} trials ({len(scores):,})",
                **{"fill": True, "alpha": 0.6, **kwargs},
            )
            for kind, scores in kinds.items()
        )
        self.threshold_line_ = ax.axvline(
            self.threshold, color="black", linestyle="--", label="Equal-error threshold"
        )
        ax.set(xlabel="Score", ylabel="Density")
        ax.margins(y=0.3)  # room for the legend
        add_legend(ax)
        return self
