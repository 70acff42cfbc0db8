"""Adding and forgetting talkers in a fitted scorer, whatever it is wrapped in."""

from collections.abc import Callable
from copy import copy, deepcopy
from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from ._base import TalkerClassifierMixin


def with_talkers(scorer: Any, X: Any, y: Any) -> Any:
    """Return a copy of a scorer that has also heard `X`.

    Parameters
    ----------
    scorer : estimator
        A scorer of many talkers with `partial_fit`, which may be inside pipelines,
        `FrozenEstimator` and fitted searches. It is left as it is.
    X : list or array of n_utterances
        The utterances, in the form that `scorer` takes.
    y : array-like of shape (n_utterances,)
        Who spoke each: known talkers are updated, and others are added.

    Returns
    -------
    scorer : estimator
        The copy. It shares what did not change, such as a pipeline's transformers.

    See Also
    --------
    without_talker : Remove a talker.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.preprocessing import StandardScaler
    >>> from sklearn_talker.scoring import CosineClassifier, with_talkers
    >>> pipe = make_pipeline(StandardScaler(), CosineClassifier())
    >>> pipe = pipe.fit([[0, 1], [1, 0]], ["ada", "bob"])
    >>> with_talkers(pipe, [[1, 1]], ["cy"]).classes_.tolist()
    ['ada', 'bob', 'cy']
    """

    def add(final: Any) -> Any:
        final = _copy_with(final, "partial_fit", "add talkers")
        final.partial_fit(final_input(scorer, X), y)
        return final

    return replace_final(scorer, add)


def without_talker(scorer: Any, talker: Any) -> Any:
    """Return a copy of a scorer that has forgotten a talker.

    Parameters
    ----------
    scorer : estimator
        A scorer of many talkers with `forget`, which may be inside pipelines,
        `FrozenEstimator` and fitted searches. It is left as it is.
    talker : label
        The talker to remove.

    Returns
    -------
    scorer : estimator
        The copy. It shares what did not change, such as a pipeline's transformers.

    See Also
    --------
    with_talkers : Add talkers.

    Examples
    --------
    >>> from sklearn_talker.scoring import CosineClassifier, without_talker
    >>> scorer = CosineClassifier().fit([[0, 1], [1, 0]], ["ada", "bob"])
    >>> without_talker(scorer, "ada").classes_.tolist()
    ['bob']
    """

    def remove(final: Any) -> Any:
        final = _copy_with(final, "forget", "forget a talker")
        final.forget(talker)
        return final

    return replace_final(scorer, remove)


def final_scorer(scorer: Any) -> Any:
    """Return the estimator inside any pipelines, freezing and searches."""
    return _unwrap(scorer)[1]


def final_input(scorer: Any, X: Any) -> Any:
    """Return `X` as it reaches the `final_scorer`."""
    for transformer in _unwrap(scorer)[0]:
        X = transformer.transform(X)
    return X


def _unwrap(scorer: Any) -> tuple[list[Any], Any]:
    if isinstance(scorer, FrozenEstimator):
        return _unwrap(scorer.estimator)
    if isinstance(scorer, Pipeline):
        first = [s for _, s in scorer.steps[:-1] if s not in (None, "passthrough")]
        rest, final = _unwrap(scorer[-1])
        return first + rest, final
    if hasattr(scorer, "best_estimator_"):
        return _unwrap(scorer.best_estimator_)
    return [], scorer


def replace_final(scorer: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(scorer, FrozenEstimator):
        return FrozenEstimator(replace_final(scorer.estimator, change))
    if isinstance(scorer, Pipeline):
        scorer = copy(scorer)
        *first, (name, last) = scorer.steps
        scorer.steps = [*first, (name, replace_final(last, change))]
        return scorer
    if hasattr(scorer, "best_estimator_"):
        scorer = copy(scorer)
        scorer.best_estimator_ = replace_final(scorer.best_estimator_, change)
        return scorer
    return change(scorer)


def _copy_with(scorer: Any, method: str, purpose: str) -> Any:
    if not hasattr(scorer, method):
        raise ValueError(
            f"This {type(scorer).__name__} cannot {purpose}, since it has no {method} "
            "method. Fit it again on the talkers that you want."
        )
    # Ours rebind their fitted attributes; others may change them in place.
    return (copy if isinstance(scorer, TalkerClassifierMixin) else deepcopy)(scorer)
