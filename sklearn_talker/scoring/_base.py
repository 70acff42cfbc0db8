"""What classifiers that score each utterance against each talker share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, clone
from sklearn.utils import Tags

from .._core import NONE, Rule, is_among

#: What the `background_talkers` parameter may be.
TALKERS = NONE | Rule(
    "a list of labels",
    lambda value: hasattr(value, "__len__") and not isinstance(value, str | bytes),
)


class TalkerClassifierMixin(ClassifierMixin, ABC):
    """Closed-set classification on top of a matrix of verification scores."""

    classes_: np.ndarray

    @abstractmethod
    def score_samples(self, X: Any) -> np.ndarray:
        """Return scores of shape (n_utterances, n_talkers), in `classes_` order."""

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the scores in scikit-learn's shape.

        Parameters
        ----------
        X : list or array
            The utterances, as for `fit`.

        Returns
        -------
        scores : ndarray of shape (n_utterances, n_talkers) or (n_utterances,)
            `score_samples` or, for two talkers, the second's lead over the first.
        """
        scores = self.score_samples(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        """Name the best-scoring enrolled talker, however low the score.

        Parameters
        ----------
        X : list or array
            The utterances, as for `fit`.

        Returns
        -------
        talkers : ndarray of shape (n_utterances,)
            Labels from `classes_`.
        """
        scores = self.score_samples(X)
        if not scores.shape[1]:
            raise ValueError("No talker is enrolled yet, so there is none to predict.")
        return self.classes_[scores.argmax(axis=1)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


def check_background(y: np.ndarray, background_talkers: Any) -> np.ndarray:
    """Mask the listed talkers in a training set, which must hold some of them."""
    mask = is_among(y, background_talkers)
    if background_talkers is not None and len(background_talkers) and not mask.any():
        raise ValueError(
            "None of the background_talkers, such as "
            f"{next(iter(background_talkers))!r}, is in y, whose labels are like "
            f"{y.tolist()[0]!r}. Note that cross_val_predict, voting and stacking "
            "renumber the labels."
        )
    return mask


def fit_system(estimator: Any, X: Any, y: np.ndarray) -> Any:
    """Fit a clone of something that must score utterances against many talkers."""
    system = clone(estimator).fit(X, y)
    if not hasattr(system, "classes_"):
        raise ValueError(
            f"{type(system).__name__} has no classes_, so it models only one talker. "
            "Wrap the model in a VerificationClassifier."
        )
    return system


@contextmanager
def naming(who: str) -> Iterator[None]:
    """Add whose model it was to an error from inside a model."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{error} [In the model of {who}.]") from error
