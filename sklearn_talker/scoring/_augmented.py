"""Training a scorer on more voices and places than the recordings hold."""

from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from .._core import (
    JOBS,
    NONE,
    POSITIVE,
    SAMPLE_RATE,
    Rule,
    atomic,
    check_labels,
    check_recordings,
    forget_fit,
    having,
    integer,
    is_among,
    number,
    rows_by_talker,
    threads,
)
from ..features import DECIBELS, MAX_DEFAULT_RATE, SPEED, change_speed, degrade, excerpt
from ..io import check_waveform
from ._background import TALKERS, check_background
from ._base import TalkerClassifierMixin
from ._updates import final_scorer, with_talkers, without_talker
from ._voiceprints import scorers_in


class AugmentedClassifier(TalkerClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Train a scorer with altered copies of the speech, then enroll the originals.

    An excerpt of each talker is cut into pieces. Copies at other speeds count as more
    talkers, and degraded copies as the same talker on other days, from which a
    `Supervector` or `PLDAClassifier` learns what to ignore.

    Parameters
    ----------
    estimator : estimator
        A scorer of many talkers that takes audio and needs no transcripts. Leave the
        `background_talkers` of the scorers in it unset: they are set here.
    speeds : tuple of float, default=(0.9, 1.1)
        The factors for `change_speed`.
    n_degraded : int, default=1
        Copies of each piece from `degrade`.
    snr : (float, float), default=(5, 30)
        The range of decibels by which their speech exceeds the added sound.
    noises : list of Utterance, path or waveform, default=None
        Recordings of real background sounds to add, beside the synthetic ones.
    seconds : float, default=30
        How much of each talker to train on. All of their speech is enrolled.
    least_seconds : float, default=0
        If all talkers together would give less than this, each gives more.
    piece_seconds : float, default=3
        The length of a piece.
    background_talkers : list, default=None
        Labels in `y` that train the scorer and are not enrolled.
    sample_rate : float, default=None
        The rate of waveforms that do not state their own.
    n_jobs : int, default=None
        Threads; -1 uses every core.
    random_state : int, RandomState instance or None, default=0
        Seeds the degraded copies.

    Attributes
    ----------
    classes_ : ndarray of shape (n_talkers,)
        The enrolled talkers, sorted.
    estimator_ : estimator
        The fitted clone.

    See Also
    --------
    change_speed, degrade : The copies.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn_talker import MFCC, AugmentedClassifier, SupervectorClassifier
    >>> from sklearn_talker.datasets import make_talkers
    >>> X, y = make_talkers(3, 8, random_state=0, return_X_y=True)
    >>> scorer = AugmentedClassifier(make_pipeline(MFCC(), SupervectorClassifier()))
    >>> scorer.fit(X, y).score_samples(X[:5]).shape
    (5, 3)
    """

    _rules: ClassVar = {
        "estimator": having("fit", "score_samples"),
        "speeds": Rule(
            "a tuple of factors from 0.5 to 2",
            lambda v: isinstance(v, tuple | list) and all(map(SPEED.allows, v)),
        ),
        "n_degraded": integer(0),
        "snr": DECIBELS,
        "noises": NONE | Rule("a list of recordings", TALKERS.allows),
        "seconds": POSITIVE,
        "least_seconds": number(),
        "piece_seconds": POSITIVE,
        "background_talkers": TALKERS,
        "sample_rate": SAMPLE_RATE,
        "n_jobs": JOBS,
    }
    _per_talker = ()

    def __init__(
        self,
        estimator: Any,
        *,
        speeds: tuple[float, ...] = (0.9, 1.1),
        n_degraded: int = 1,
        snr: tuple[float, float] = (5, 30),
        noises: Any = None,
        seconds: float = 30,
        least_seconds: float = 0,
        piece_seconds: float = 3,
        background_talkers: Any = None,
        sample_rate: float | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.speeds = speeds
        self.n_degraded = n_degraded
        self.snr = snr
        self.noises = noises
        self.seconds = seconds
        self.least_seconds = least_seconds
        self.piece_seconds = piece_seconds
        self.background_talkers = background_talkers
        self.sample_rate = sample_rate
        self.n_jobs = n_jobs
        self.random_state = random_state

    @atomic
    def fit(self, X: Any, y: Any) -> Self:
        """Train on the pieces and their copies, and enroll the talkers.

        Parameters
        ----------
        X : list of Utterance, path or waveform
            The recordings.
        y : array-like of shape (n_utterances,)
            Who spoke each.

        Returns
        -------
        self : object
            The fitted scorer.
        """
        forget_fit(self)
        speech = self._load(X, reset=True)
        y = check_labels(y, len(speech))
        check_background(self, y)
        scorer = clone(self.estimator)
        lists = _background_lists(scorer)
        if any(talkers is not None for talkers in lists.values()):
            raise ValueError(
                "List background_talkers in the AugmentedClassifier, and not in the "
                "estimator inside it, which never sees their labels."
            )
        if not lists:
            raise ValueError(
                f"{type(final_scorer(scorer)).__name__} has no background_talkers, so "
                "it would enroll the altered copies."
            )
        with threads(self.n_jobs):
            pieces, voices = self._training_set(speech, y)
            scorer.set_params(**dict.fromkeys(lists, np.unique(voices).tolist()))
            self.estimator_ = _without_background(scorer.fit(pieces, voices))
            self._enroll(speech, y)
        return self

    @atomic
    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Update known talkers and add new ones. The first call is a `fit`.

        Parameters
        ----------
        X : list of Utterance, path or waveform
            The new recordings, of which no copies are made.
        y : array-like of shape (n_utterances,)
            Who spoke each.
        classes : None
            Ignored: a talker joins `classes_` with their first utterance.

        Returns
        -------
        self : object
            The updated scorer.
        """
        if not hasattr(self, "classes_"):
            return self.fit(X, y)
        speech = self._load(X)
        with threads(self.n_jobs):
            self._enroll(speech, check_labels(y, len(speech)))
        return self

    @atomic
    def forget(self, talker: Any) -> Self:
        """Remove a talker.

        Parameters
        ----------
        talker : label
            One of `classes_`.

        Returns
        -------
        self : object
            The updated scorer.
        """
        check_is_fitted(self)
        self.estimator_ = without_talker(self.estimator_, talker)
        self.classes_ = self.estimator_.classes_
        return self

    def score_samples(self, X: Any) -> np.ndarray:
        """Score each recording against each talker.

        Parameters
        ----------
        X : list of Utterance, path or waveform
            The recordings.

        Returns
        -------
        scores : ndarray of shape (n_utterances, n_talkers)
            The scorer's own, in `classes_` order.
        """
        check_is_fitted(self)
        return self.estimator_.score_samples(self._load(X))

    def _load(self, X: Any, *, reset: bool = False) -> list[Any]:
        items = enumerate(check_recordings(X, self, reset=reset))
        return [check_waveform(*i, self.sample_rate, MAX_DEFAULT_RATE) for i in items]

    def _training_set(self, speech: list[Any], y: np.ndarray) -> tuple[list, Any]:
        """Return the pieces and their copies, and a number for each one's voice."""
        groups = rows_by_talker(y).values()
        seconds = max(self.seconds, self.least_seconds / len(groups))
        excerpts = [
            excerpt([speech[row] for row in rows], seconds, self.piece_seconds)
            for rows in groups
        ]
        real = [piece for own in excerpts for piece in own]
        talkers = np.repeat(np.arange(len(excerpts)), list(map(len, excerpts)))
        pieces, voices = list(real), [talkers]
        for copy, speed in enumerate(self.speeds, start=1):
            pieces += list(change_speed(real, speed))
            voices.append(talkers + copy * len(excerpts))
        rng = check_random_state(self.random_state)
        alter = partial(degrade, noises=self.noises, sample_rate=self.sample_rate)
        for _ in range(self.n_degraded):
            pieces += list(alter(real, snr=self.snr, random_state=rng))
            voices.append(talkers)
        return pieces, np.concatenate(voices)

    def _enroll(self, speech: list[Any], y: np.ndarray) -> None:
        rows = np.flatnonzero(~is_among(y, self.background_talkers))
        if len(rows):
            own = [speech[row] for row in rows]
            self.estimator_ = with_talkers(self.estimator_, own, y[rows])
        self.classes_ = self.estimator_.classes_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = False
        return tags


def _background_lists(scorer: Any) -> dict[str, Any]:
    parameters = scorer.get_params().items()
    return {k: v for k, v in parameters if k.endswith("background_talkers")}


def _without_background(scorer: Any) -> Any:
    """Unlist the voices' numbers in a new scorer, since talkers may have the same."""
    for part in scorers_in(scorer):
        part.set_params(**dict.fromkeys(_background_lists(part)))
    return scorer
