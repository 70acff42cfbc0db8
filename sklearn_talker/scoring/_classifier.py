"""One model for each talker, scored against a background."""

from copy import copy, deepcopy
from itertools import compress
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from .._core import (
    FLAG,
    JOBS,
    NONE,
    POSITIVE,
    Batch,
    Rule,
    add_labels,
    as_items,
    atomic,
    check_batch,
    check_labels,
    forget_fit,
    having,
    integer,
    is_among,
    one_of,
    rows_by_talker,
    take,
    thread_map,
    threads,
)
from ..models import GMM, TalkerModel
from ._background import TALKERS, check_background
from ._base import TalkerClassifierMixin, all_but, naming


def _can_update(classifier: "VerificationClassifier") -> bool:
    return classifier.estimator is None or hasattr(classifier.estimator, "partial_fit")


class VerificationClassifier(TalkerClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Train a model for each talker, and score utterances against all of them.

    Parameters
    ----------
    estimator : estimator, default=None
        The model to clone, by default `GMM()`. Any estimator with `fit(X)` and a
        `score_samples(X)` that gives one number an utterance will do.
    background : "pooled", FrozenEstimator or None, default="pooled"
        The model whose score is subtracted from each talker's: a clone fitted on all
        the training data, a model fitted earlier, or none, for the papers' raw scores.
    background_talkers : list, default=None
        Labels in `y` that train the background and are not enrolled. A label that
        matches nobody is an error.
    relevance : float or None, default=4.0
        If the background is of the estimator's class and has an `adapt` method,
        talkers are MAP-adapted from it with this relevance, and take its size.
        Otherwise, or with None, they are trained from scratch.
    n_jobs : int, default=None
        Threads for fitting and scoring; -1 uses every core. Results do not depend on
        it.
    verbose : bool, default=False
        Whether to show a progress bar over the talkers.

    Attributes
    ----------
    classes_ : ndarray of shape (n_talkers,)
        The enrolled talkers, sorted.
    estimators_ : list of estimator
        Their models.
    background_ : estimator or None
        The background model.
    n_features_in_ : int
        Features a frame.

    See Also
    --------
    CosineClassifier, PLDAClassifier : Score embeddings, with no model for each talker.
    CohortNormalizer : Evens out the scores of different talkers and recordings.
    TalkerVerifier : Turns scores into decisions.

    References
    ----------
    D. A. Reynolds, T. F. Quatieri and R. B. Dunn, "Speaker verification using adapted
    Gaussian mixture models", Digital Signal Processing, 2000.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn_talker import GMM, MFCC, VerificationClassifier
    >>> from sklearn_talker.datasets import make_talkers
    >>> X, y = make_talkers(n_talkers=3, random_state=0, return_X_y=True)
    >>> pipe = make_pipeline(MFCC(), VerificationClassifier(GMM(16))).fit(X, y)
    >>> pipe.score_samples(X[:5]).shape
    (5, 3)
    """

    _rules: ClassVar = {
        "estimator": NONE | having("fit", "score_samples"),
        "background": one_of("pooled")
        | NONE
        | Rule(
            "a fitted model wrapped in FrozenEstimator",
            lambda v: isinstance(v, FrozenEstimator) and hasattr(v, "score_samples"),
        ),
        "background_talkers": TALKERS,
        "relevance": NONE | POSITIVE,
        "n_jobs": JOBS,
        "verbose": FLAG | integer(0),
    }
    _per_talker = ("estimators_",)

    def __init__(
        self,
        estimator: Any = None,
        *,
        background: Any = "pooled",
        background_talkers: Any = None,
        relevance: float | None = 4.0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.background = background
        self.background_talkers = background_talkers
        self.relevance = relevance
        self.n_jobs = n_jobs
        self.verbose = verbose

    @atomic
    def fit(self, X: Any, y: Any) -> Self:
        """Fit the background, then each talker.

        Parameters
        ----------
        X : list or array of n_utterances
            The utterances, in a form that the estimator takes.
        y : array-like of shape (n_utterances,)
            Who spoke each.

        Returns
        -------
        self : object
            The fitted classifier.
        """
        forget_fit(self)
        X = self._check(X, reset=True)
        y = check_labels(y, len(X))
        is_enrolled = ~check_background(self, y)
        self.background_ = self._fit_background(X)
        self.classes_ = y[:0].copy()
        self.estimators_: list[Any] = []
        self._enroll(X, y, is_enrolled)
        return self

    @available_if(_can_update)
    @atomic
    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Update known talkers and add new ones, without the earlier speech.

        The first call is a `fit`. After it the background stays as it is, so other
        talkers' scores do not change.

        Parameters
        ----------
        X : list or array of n_utterances
            The new utterances.
        y : array-like of shape (n_utterances,)
            Who spoke each.
        classes : None
            Ignored: a talker joins `classes_` with their first utterance.

        Returns
        -------
        self : object
            The updated classifier.
        """
        if not hasattr(self, "classes_"):
            return self.fit(X, y)
        X = self._check(X)
        y = check_labels(y, len(X))
        self._enroll(X, y, ~is_among(y, self.background_talkers))
        return self

    @atomic
    def forget(self, talker: Any) -> Self:
        """Remove a talker and their model.

        A pooled background keeps its share of their speech until the next `fit`.

        Parameters
        ----------
        talker : label
            One of `classes_`.

        Returns
        -------
        self : object
            The updated classifier.
        """
        check_is_fitted(self)
        kept = all_but(self.classes_, talker)
        self.classes_ = self.classes_[kept]
        self.estimators_ = list(compress(self.estimators_, kept))
        return self

    def score_samples(self, X: Any) -> np.ndarray:
        """Score each utterance against each talker.

        Parameters
        ----------
        X : list or array of n_utterances
            The utterances.

        Returns
        -------
        scores : ndarray of shape (n_utterances, n_talkers)
            Each talker's score less the background's, in `classes_` order.
        """
        check_is_fitted(self)
        X = self._check(X)
        with threads(self.n_jobs):
            blocks = X.blocks() if isinstance(X, Batch) else [X]
            return np.vstack(thread_map(self._score_block, blocks))

    def _model(self) -> Any:
        return GMM() if self.estimator is None else self.estimator

    def _check(self, X: Any, *, reset: bool = False) -> Any:
        """Pack `X` once for all our own models; other models get it as it came."""
        model = self._model()
        if isinstance(model, TalkerModel):
            return check_batch(self, X, reset=reset, rows=model._takes_rows)
        return as_items(X, self, reset=reset)

    def _fit_background(self, X: Any) -> Any:
        if self.background is None:
            return None
        if self.background == "pooled":
            with threads(self.n_jobs), naming("the background"):
                return clone(self._model()).fit(X)
        check_is_fitted(self.background.estimator)
        background = deepcopy(self.background.estimator)
        if isinstance(background, TalkerModel):
            with naming("the background"):
                background._check(X)
        mode = getattr(self._model(), "text_dependent", None)
        if (
            self._adapts(background)
            and getattr(background, "text_dependent", None) != mode
        ):
            raise ValueError(
                f"The estimator has text_dependent={mode}, but the frozen background "
                "that talkers are adapted from does not."
            )
        return background

    def _adapts(self, background: Any) -> bool:
        is_alike = type(background) is type(self._model())
        return self.relevance is not None and is_alike and hasattr(background, "adapt")

    def _enroll(self, X: Any, y: np.ndarray, is_enrolled: np.ndarray) -> None:
        models = dict(zip(self.classes_.tolist(), self.estimators_, strict=True))
        self.classes_ = add_labels(self.classes_, y[is_enrolled])
        rows = {t: r for t, r in rows_by_talker(y).items() if is_enrolled[r[0]]}
        progress = tqdm(
            desc="Talkers", total=len(rows), leave=False, disable=not self.verbose
        )

        def train(talker: Any) -> Any:
            own = (
                X.take(rows[talker]) if isinstance(X, Batch) else take(X, rows[talker])
            )
            with naming(f"talker {talker!r}"):
                model = self._train(own, models.get(talker))
            progress.update()
            return model

        with progress, threads(self.n_jobs):
            models.update(zip(rows, thread_map(train, rows), strict=True))
        self.estimators_ = [models[talker] for talker in self.classes_.tolist()]

    def _train(self, X: Any, known: Any) -> Any:
        """Return a talker's `known` model updated, or else a new one."""
        if known is not None:  # on a copy, in case another talker then fails
            duplicate = copy if isinstance(known, TalkerModel) else deepcopy
            return duplicate(known).partial_fit(X)
        if self._adapts(self.background_):
            return self.background_.adapt(X, self.relevance)
        return clone(self._model()).fit(X)

    def _score_block(self, X: Any) -> np.ndarray:
        if isinstance(X, Batch):
            X.frames  # noqa: B018 (bad values are no one talker's fault)
        scores = np.empty((len(X), len(self.classes_)))
        for column, talker in enumerate(self.classes_.tolist()):
            with naming(f"talker {talker!r}"):
                scores[:, column] = _score(self.estimators_[column], X)
        if self.background_ is not None:
            with naming("the background"):
                scores -= _score(self.background_, X, as_background=True)[:, None]
        return scores


def _score(model: Any, X: Any, *, as_background: bool = False) -> np.ndarray:
    if isinstance(model, TalkerModel):
        score = model._score_as_background if as_background else model._score
        return score(check_batch(model, X, reset=False, rows=model._takes_rows))
    scores = np.asarray(
        model.score_samples(X.as_given() if isinstance(X, Batch) else X)
    )
    if scores.shape != (len(X),) or not np.isfinite(scores).all():
        raise ValueError(
            f"{type(model).__name__}.score_samples must give one finite score for each "
            f"of {len(X)} utterances, got shape {scores.shape} or NaN or infinity."
        )
    return scores
