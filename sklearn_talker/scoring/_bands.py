"""One scorer for each bandwidth, since a phone line changes a voice beyond repair."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._core import (
    JOBS,
    NONE,
    SAMPLE_RATE,
    Rule,
    Utterance,
    atomic,
    check_labels,
    check_recordings,
    describe,
    forget_fit,
    having,
    is_among,
    thread_map,
    threads,
)
from ..features import (
    MAX_DEFAULT_RATE,
    NARROW,
    NARROW_RATE,
    TELEPHONE,
    WIDE,
    band_of,
    resample,
    seconds_of,
    to_telephone,
)
from ..io import check_waveform
from ._background import check_background
from ._base import TalkerClassifierMixin, all_but, fit_system, naming
from ._rows import make_room
from ._updates import with_talkers, without_talker


class BandwidthSwitch(TalkerClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Score each trial in the widest band that its claim and its talker both fill.

    If most of the training speech is wide-band, three clones are fitted: on the
    telephone band (350 to 3,200 Hz), on the narrow band (up to 4 kHz) and on the wide
    band. Otherwise there is only the narrow one. Bandwidth is judged from the spectrum,
    so an upsampled call is recognised as one.

    Parameters
    ----------
    estimator : estimator
        A scorer of many talkers that takes audio, such as a pipeline.
    telephone_params : dict, default=None
        Parameters to set on the clone for the telephone band, or on the only clone if
        over a third of the training speech lacks the bass, as many calls do.
    sample_rate : float, default=None
        The rate of waveforms that do not state their own.
    n_jobs : int, default=None
        Threads; -1 uses every core.

    Attributes
    ----------
    classes_ : ndarray of shape (n_talkers,)
        The enrolled talkers, sorted.
    estimators_ : list of 1 or 3 estimators
        The fitted clones, from the narrowest band.
    rates_ : list of float
        The sample rate of each.
    seconds_ : ndarray of shape (n_talkers, n_bands)
        How much of each talker's speech fills each band. A talker counts as filling
        those that hold at least half of it.

    See Also
    --------
    make_recipe : Uses this around three supervector scorers.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn_talker import MFCC, BandwidthSwitch, VerificationClassifier
    >>> from sklearn_talker.datasets import make_talkers
    >>> X, y = make_talkers(3, 8, sample_rate=16000, random_state=0, return_X_y=True)
    >>> switch = BandwidthSwitch(make_pipeline(MFCC(), VerificationClassifier()))
    >>> switch.fit(X, y).rates_
    [8000.0, 8000.0, 16000.0]
    """

    _rules: ClassVar = {
        "estimator": having("fit", "score_samples"),
        "telephone_params": NONE
        | Rule(
            "a dict of parameters by name",
            lambda v: isinstance(v, dict) and all(isinstance(k, str) for k in v),
        ),
        "sample_rate": SAMPLE_RATE,
        "n_jobs": JOBS,
    }
    _per_talker = ("seconds_",)

    def __init__(
        self,
        estimator: Any,
        *,
        telephone_params: dict[str, Any] | None = None,
        sample_rate: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.telephone_params = telephone_params
        self.sample_rate = sample_rate
        self.n_jobs = n_jobs

    @atomic
    def fit(self, X: Any, y: Any) -> Self:
        """Choose the bands, and fit a clone on the speech that fills each.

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
        rates = np.array([utterance.sample_rate for utterance in speech], float)
        narrow = float(min(rates.min(), NARROW_RATE))
        self.rates_ = [narrow, narrow, float(np.quantile(rates, 0.5, method="higher"))]
        bands, seconds = self._bands(speech), seconds_of(speech)
        shares = np.bincount(bands, seconds, 3) / seconds.sum()
        changes = clone(self.telephone_params, safe=False)
        if shares[WIDE] < 0.5:
            self.rates_, bands = [narrow], 0 * bands
            changes = changes if shares[TELEPHONE] > 1 / 3 else None

        def train(band: int) -> Any:
            # A little bass too few does no harm to a background.
            rows = np.flatnonzero((bands == WIDE) | (band < WIDE))
            limited = self._limit(sources[band], rows, band)
            if band > TELEPHONE or not changes:
                return fit_system(self.estimator, limited, y[rows])
            with naming(f"the telephone band, under telephone_params={changes}"):
                for_calls = clone(self.estimator).set_params(**changes)
                return fit_system(for_calls, limited, y[rows])

        with threads(self.n_jobs):
            sources = self._sources(speech)
            self.estimators_ = thread_map(train, range(len(self.rates_))[::-1])[::-1]
        self.classes_, self.seconds_ = y[:0].copy(), np.empty((0, len(self.rates_)))
        self._count(speech, y, bands)
        return self

    @atomic
    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Update known talkers and add new ones. The first call is a `fit`.

        Parameters
        ----------
        X : list of Utterance, path or waveform
            The new recordings.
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
        y, bands = check_labels(y, len(speech)), self._bands(speech)

        def update(band: int) -> Any:
            scorer, rows = self.estimators_[band], np.flatnonzero(bands >= band)
            if not len(rows):
                return scorer
            return with_talkers(scorer, self._limit(sources[band], rows, band), y[rows])

        with threads(self.n_jobs):
            sources = self._sources(speech)
            self.estimators_ = thread_map(update, range(len(self.rates_))[::-1])[::-1]
        self._count(speech, y, bands)
        return self

    @atomic
    def forget(self, talker: Any) -> Self:
        """Remove a talker from every band.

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
        kept = all_but(self.classes_, talker)
        self.classes_, self.seconds_ = self.classes_[kept], self.seconds_[kept]
        self.estimators_ = [
            without_talker(scorer, talker) if talker in scorer.classes_ else scorer
            for scorer in self.estimators_
        ]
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
            In `classes_` order, each from the clone of its trial's band.
        """
        check_is_fitted(self)
        speech = self._load(X)
        filled = (self.seconds_[:, 1:] >= self.seconds_[:, :1] / 2).sum(axis=1)
        bands = np.minimum.outer(self._bands(speech), filled)
        scores = np.empty(bands.shape)
        for band in np.unique(bands).tolist():
            # A wider band comes later, and overwrites the trials that it can score.
            rows, columns = (np.flatnonzero((bands == band).any(a)) for a in (1, 0))
            scorer = self.estimators_[band]
            own = np.searchsorted(scorer.classes_, self.classes_[columns])
            found = scorer.score_samples(self._limit(speech, rows, band))
            scores[np.ix_(rows, columns)] = found[:, own]
        return scores

    def split(self, X: Any) -> list[tuple[list[Utterance], np.ndarray]]:
        """Prepare recordings for each of `estimators_`.

        Parameters
        ----------
        X : list of Utterance, path or waveform
            The recordings.

        Returns
        -------
        bands : list of (list of Utterance, ndarray of bool)
            For each band, all the recordings limited to it, and which of them fill it.
        """
        check_is_fitted(self)
        speech = self._load(X)
        bands, rows = self._bands(speech), range(len(speech))
        return [
            (self._limit(speech, rows, b), bands >= b) for b in range(len(self.rates_))
        ]

    def _load(self, X: Any, *, reset: bool = False) -> list[Utterance]:
        speech = []
        for row, item in enumerate(check_recordings(X, self, reset=reset)):
            speech.append(check_waveform(row, item, self.sample_rate, MAX_DEFAULT_RATE))
            if not reset and (rate := speech[-1].sample_rate or 0) < self.rates_[0]:
                raise ValueError(
                    f"The {describe(row, item)} is narrow-band audio, sampled at "
                    f"{rate:g} Hz, and {self.rates_[0]:g} Hz is needed. Record at a "
                    "higher rate, or fit on audio of this rate."
                )
        return speech

    def _bands(self, speech: list[Utterance]) -> np.ndarray:
        if len(self.rates_) == 1:
            return np.zeros(len(speech), int)
        is_slow = [(u.sample_rate or 0) < self.rates_[WIDE] for u in speech]
        return np.minimum(list(map(band_of, speech)), np.where(is_slow, NARROW, WIDE))

    def _sources(self, speech: list[Utterance]) -> list[list[Utterance]]:
        """Return what to limit to each band; the two lower ones share a resampling."""
        rate = self.rates_[0]
        narrow = thread_map(lambda u: u.with_data(resample(u, rate), rate), speech)
        return [narrow, narrow, speech]

    def _limit(self, speech: list[Utterance], rows: Any, band: int) -> list[Utterance]:
        rate = self.rates_[band]
        limited = [speech[i].with_data(resample(speech[i], rate), rate) for i in rows]
        is_telephone = band == TELEPHONE and len(self.rates_) > 1
        return list(map(to_telephone, limited)) if is_telephone else limited

    def _count(self, speech: list[Utterance], y: np.ndarray, bands: np.ndarray) -> None:
        own = is_among(y, np.intersect1d(y, self.estimators_[0].classes_).tolist())
        self.classes_, self.seconds_ = make_room(self.classes_, y[own], self.seconds_)
        fills = bands[own, None] >= np.arange(len(self.rates_))
        places = np.searchsorted(self.classes_, y[own])
        np.add.at(self.seconds_, places, seconds_of(speech)[own, None] * fills)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = False
        return tags
