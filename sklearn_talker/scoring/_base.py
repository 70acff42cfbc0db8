"""What classifiers that score each utterance against each talker share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, clone
from sklearn.utils import Tags


class TalkerClassifierMixin(ClassifierMixin, ABC):
    """Closed-set classification on top of a matrix of verification scores."""

    classes_: np.ndarray

    #: Whether `clone` made it, in which case it may be fitted on a fold of the data.
    _is_clone = False

    @abstractmethod
    def score_samples(self, X: Any) -> np.ndarray:
        """Return scores of shape (n_utterances, n_talkers), in `classes_` order."""

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the scores in scikit-learn's shape.

        Parameters
        ----------
        X : list or array
            The utterances, in a form that `fit` takes.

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
            The utterances, in a form that `fit` takes.

        Returns
        -------
        talkers : ndarray of shape (n_utterances,)
            Labels from `classes_`.
        """
        scores, classes = self._scores_and_classes(X)
        if not len(classes):
            raise ValueError("No talker is enrolled yet, so there is none to predict.")
        return classes[scores.argmax(axis=1)]

    def _scores_and_classes(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        return self.score_samples(X), self.classes_

    def __sklearn_clone__(self) -> Self:
        twin = super().__sklearn_clone__()
        twin._is_clone = True
        return twin

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


class UnknownTalkerError(ValueError):
    """A scorer was asked to forget somebody of whom it holds nothing."""


def all_but(talkers: np.ndarray, talker: Any) -> np.ndarray:
    """Mask the `talkers` other than `talker`, who must be among them."""
    if not np.isscalar(talker):
        raise ValueError(f"Expected the label of one talker, got {talker!r}.")
    is_other = talkers != talker
    if is_other.all():
        raise UnknownTalkerError(f"The talker {talker!r} is not enrolled.")
    return is_other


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
