"""What classifiers that score each utterance against each talker share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, clone
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, column_or_1d

from .._estimator import NONE, Rule
from .._labels import is_among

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


def check_labels(y: Any, n_utterances: int) -> np.ndarray:
    """Return one talker's label for each utterance."""
    if y is None:
        raise ValueError("Fitting requires y to be passed, but the target y is None.")
    # scikit-learn would turn pandas' nullable integers into floats, and merge long ids.
    labels = column_or_1d(
        np.array(y, object) if hasattr(y, "to_list") else y, warn=True
    )
    if len(labels) != n_utterances:
        raise ValueError(f"X has {n_utterances} utterances but y {len(labels)} labels.")
    if labels.dtype == object:
        labels = _as_array(labels.tolist())
    if labels.dtype.kind not in "iuUbO":  # these are labels even if each occurs once
        assert_all_finite(labels, input_name="y")
        check_classification_targets(labels)
    return labels


def _as_array(labels: list[Any]) -> np.ndarray:
    """Return labels of one kind as an array that changes none of them."""
    kind = str if any(isinstance(label, str) for label in labels) else Real | np.bool_
    for row, label in enumerate(labels):
        if not isinstance(label, kind):
            raise ValueError(
                f"The label of utterance {row} is {label!r}, but labels must be all "
                "text or all numbers, and never None or NaN."
            )
    array = np.array(labels)
    is_rounded = array.dtype.kind == "f" and not any(
        isinstance(v, float) for v in labels
    )
    return np.array(labels, object) if is_rounded else array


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


def add_labels(classes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return the sorted union, refusing to turn numbers into text or the reverse."""
    if not len(labels):
        return classes
    old, new = classes.tolist()[:1], labels.tolist()[0]
    if old and isinstance(old[0], str) != isinstance(new, str):
        raise ValueError(
            f"The talker {new!r} cannot join talkers like {old[0]!r}: labels must be "
            "all text or all numbers."
        )
    return np.sort(
        _as_array(list(dict.fromkeys([*classes.tolist(), *labels.tolist()])))
    )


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
