"""The equal error rate against the length of a trial."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._core import background_talkers_of
from ._plotting import add_legend, get_axes
from ._score_matrix import eer_from_scores

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: The lengths that Rosenberg et al. plot.
_LENGTHS = (1, 2, 3, 4, 5, 7, 10)


class TrialLengthDisplay:
    """The equal error rate against the number of utterances in a trial.

    Parameters
    ----------
    utterances_per_trial : array-like of shape (n_lengths,)
        The trial lengths.
    eers : array-like of shape (n_lengths,)
        The EER at each, as a fraction.

    Attributes
    ----------
    line_ : matplotlib Line2D
        The curve, in percent.
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.

    See Also
    --------
    eer_from_scores : Computes each point.

    Examples
    --------
    >>> from sklearn_talker import TrialLengthDisplay
    >>> scores, y = [[9], [2], [3], [1]], ["ada", "ada", "eve", "eve"]
    >>> TrialLengthDisplay.from_predictions(
    ...     scores, y, ["ada"], utterances_per_trial=[1, 2]
    ... ).eers
    array([0.5, 0. ])
    """

    def __init__(self, *, utterances_per_trial: ArrayLike, eers: ArrayLike) -> None:
        self.utterances_per_trial = np.asarray(utterances_per_trial)
        self.eers = np.asarray(eers)

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: ArrayLike,
        *,
        utterances_per_trial: Sequence[int] = _LENGTHS,
        pooled: bool = False,
        **kwargs: Any,
    ) -> Self:
        """Score the utterances once, and plot the EER at each trial length.

        Parameters
        ----------
        estimator : estimator
            A fitted classifier with ``classes_`` and a ``score_samples`` that returns
            shape (n_utterances, n_talkers).
        X : sequence of length n_utterances
            Test utterances.
        y : array-like of shape (n_utterances,)
            Who spoke each.
        utterances_per_trial : sequence of int, default=(1, 2, 3, 4, 5, 7, 10)
            The trial lengths.
        pooled : bool, default=False
            Use one threshold for everyone, rather than average each talker's own EER.
        **kwargs : dict
            Passed to :meth:`plot`.

        Returns
        -------
        TrialLengthDisplay
            The display, drawn.
        """
        return cls.from_predictions(
            estimator.score_samples(X),
            y,
            estimator.classes_,
            utterances_per_trial=utterances_per_trial,
            pooled=pooled,
            background_talkers=background_talkers_of(estimator),
            **kwargs,
        )

    @classmethod
    def from_predictions(
        cls,
        scores: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike,
        *,
        utterances_per_trial: Sequence[int] = _LENGTHS,
        pooled: bool = False,
        background_talkers: Collection | None = None,
        **kwargs: Any,
    ) -> Self:
        """Plot the EER of a score matrix at each trial length.

        Parameters
        ----------
        scores : array-like of shape (n_utterances, n_talkers)
            The result of ``score_samples``.
        y : array-like of shape (n_utterances,)
            Who spoke each utterance.
        classes : array-like of shape (n_talkers,)
            The talker of each column.
        utterances_per_trial : sequence of int, default=(1, 2, 3, 4, 5, 7, 10)
            The trial lengths.
        pooled : bool, default=False
            Use one threshold for everyone, rather than average each talker's own EER.
        background_talkers : collection, default=None
            Talkers who are never counted.
        **kwargs : dict
            Passed to :meth:`plot`.

        Returns
        -------
        TrialLengthDisplay
            The display, drawn.
        """
        eers = [
            eer_from_scores(
                scores,
                y,
                classes,
                pooled=pooled,
                utterances_per_trial=n,
                background_talkers=background_talkers,
            )
            for n in utterances_per_trial
        ]
        return cls(utterances_per_trial=utterances_per_trial, eers=eers).plot(**kwargs)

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
        TrialLengthDisplay
            The display, drawn.
        """
        self.ax_ = ax = get_axes(ax)
        self.figure_ = ax.figure
        style = {"marker": "o", "label": name, **kwargs}
        (self.line_,) = ax.plot(self.utterances_per_trial, 100 * self.eers, **style)
        # Show zero without fixing the limits, so that later curves still fit.
        ax.update_datalim([(self.utterances_per_trial[0], 0)])
        ax.set(xlabel="Utterances per trial", ylabel="Equal error rate (%)")
        ax.locator_params(axis="x", integer=True)
        ax.grid(alpha=0.3)
        if style["label"] is not None:
            add_legend(ax)
        return self
