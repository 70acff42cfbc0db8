"""Scorers for ``GridSearchCV`` and ``cross_val_score``."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from .._core import background_talkers_of, integer
from ._score_matrix import eer_from_scores, identification_rate

Scorer = Callable[[Any, Any, ArrayLike], float]


def eer_scorer(estimator: Any, X: Any, y: ArrayLike) -> float:
    """Score an estimator by minus the mean of its talkers' equal error rates.

    Talkers whom the estimator does not know are impostors, and its
    `background_talkers` are never counted. Enrolled talkers without a target trial
    are left out of the mean. Data without usable trials raise a ``ValueError``.

    Parameters
    ----------
    estimator : estimator
        A fitted classifier with ``classes_`` and a ``score_samples`` that returns
        shape (n_utterances, n_talkers).
    X : sequence of length n_utterances
        Test utterances.
    y : array-like of shape (n_utterances,)
        Who spoke each.

    Returns
    -------
    float
        Minus the EER, so that higher is better.

    See Also
    --------
    make_eer_scorer : The same for pooled or longer trials.
    TalkerSplit : Folds that have both target and impostor trials.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.model_selection import cross_val_score
    >>> from sklearn_talker import GMM, VerificationClassifier, eer_scorer
    >>> y = np.repeat([0, 1, 2], 6)
    >>> X = np.random.RandomState(0).normal(np.eye(3)[y, None], size=(18, 50, 3))
    >>> classifier = VerificationClassifier(GMM(n_mixtures=1))
    >>> -cross_val_score(classifier, X, y, scoring=eer_scorer, cv=2)
    array([0., 0.])
    """
    return _EERScorer()(estimator, X, y)


def verification_scorer(estimator: Any, X: Any, y: ArrayLike) -> float:
    """Score an estimator by Matsui and Furui's verification rate: one minus the EER.

    Parameters
    ----------
    estimator : estimator
        A fitted classifier with ``classes_`` and a ``score_samples`` that returns
        shape (n_utterances, n_talkers).
    X : sequence of length n_utterances
        Test utterances.
    y : array-like of shape (n_utterances,)
        Who spoke each.

    Returns
    -------
    float
        The share of right decisions at each talker's equal-error threshold.

    See Also
    --------
    eer_scorer : Minus the EER.
    identification_scorer : The closed-set identification rate.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_talker import GMM, VerificationClassifier, verification_scorer
    >>> y = np.repeat([0, 1, 2], 6)
    >>> X = np.random.RandomState(0).normal(np.eye(3)[y, None], size=(18, 50, 3))
    >>> classifier = VerificationClassifier(GMM(n_mixtures=1)).fit(X[::2], y[::2])
    >>> verification_scorer(classifier, X[1::2], y[1::2])
    1.0
    """
    return 1 + eer_scorer(estimator, X, y)


def identification_scorer(estimator: Any, X: Any, y: ArrayLike) -> float:
    """Score an estimator by its closed-set identification rate.

    Parameters
    ----------
    estimator : estimator
        A fitted classifier with ``classes_`` and a ``score_samples`` that returns
        shape (n_utterances, n_talkers).
    X : sequence of length n_utterances
        Test utterances.
    y : array-like of shape (n_utterances,)
        Who spoke each. Talkers who are not enrolled are not counted.

    Returns
    -------
    float
        The share of utterances whose talker scores highest.

    See Also
    --------
    make_identification_scorer : The same for longer trials.
    identification_rate : The same from a matrix of scores.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_talker import GMM, VerificationClassifier, identification_scorer
    >>> y = np.repeat([0, 1, 2], 6)
    >>> X = np.random.RandomState(0).normal(np.eye(3)[y, None], size=(18, 50, 3))
    >>> classifier = VerificationClassifier(GMM(n_mixtures=1)).fit(X[::2], y[::2])
    >>> identification_scorer(classifier, X[1::2], y[1::2])
    1.0
    """
    return _IdentificationScorer()(estimator, X, y)


def make_eer_scorer(*, pooled: bool = False, utterances_per_trial: int = 1) -> Scorer:
    """Make a scorer like :func:`eer_scorer` for pooled or longer trials.

    Parameters
    ----------
    pooled : bool, default=False
        Use one threshold for everyone, rather than average each talker's own EER.
    utterances_per_trial : int, default=1
        A trial is the mean score of this many consecutive utterances of one talker.
        Trials do not overlap, and a talker's remainder is dropped.

    Returns
    -------
    callable
        A picklable ``scorer(estimator, X, y)`` that returns minus the EER.

    See Also
    --------
    eer_from_scores : The EER of a matrix of scores.

    Examples
    --------
    >>> from sklearn_talker import make_eer_scorer
    >>> make_eer_scorer(utterances_per_trial=7)
    make_eer_scorer(pooled=False, utterances_per_trial=7)
    """
    integer().check("utterances_per_trial", utterances_per_trial)
    return _EERScorer(pooled, utterances_per_trial)


def make_identification_scorer(*, utterances_per_trial: int = 1) -> Scorer:
    """Make a scorer like :func:`identification_scorer` for longer trials.

    Parameters
    ----------
    utterances_per_trial : int, default=1
        A trial is the mean score of this many consecutive utterances of one talker.

    Returns
    -------
    callable
        A picklable ``scorer(estimator, X, y)`` that returns the identification rate.

    See Also
    --------
    identification_rate : The rate from a matrix of scores.

    Examples
    --------
    >>> from sklearn_talker import make_identification_scorer
    >>> make_identification_scorer(utterances_per_trial=7)
    make_identification_scorer(utterances_per_trial=7)
    """
    integer().check("utterances_per_trial", utterances_per_trial)
    return _IdentificationScorer(utterances_per_trial)


@dataclass(frozen=True, repr=False)
class _EERScorer:
    pooled: bool = False
    utterances_per_trial: int = 1

    def __call__(self, estimator: Any, X: Any, y: ArrayLike) -> float:
        return -eer_from_scores(
            estimator.score_samples(X),
            y,
            estimator.classes_,
            pooled=self.pooled,
            utterances_per_trial=self.utterances_per_trial,
            background_talkers=background_talkers_of(estimator),
        )

    def __repr__(self) -> str:
        return (
            f"make_eer_scorer(pooled={self.pooled}, "
            f"utterances_per_trial={self.utterances_per_trial})"
        )


@dataclass(frozen=True, repr=False)
class _IdentificationScorer:
    utterances_per_trial: int = 1

    def __call__(self, estimator: Any, X: Any, y: ArrayLike) -> float:
        return identification_rate(
            estimator.score_samples(X),
            y,
            estimator.classes_,
            utterances_per_trial=self.utterances_per_trial,
            background_talkers=background_talkers_of(estimator),
        )

    def __repr__(self) -> str:
        n = self.utterances_per_trial
        return f"make_identification_scorer(utterances_per_trial={n})"
