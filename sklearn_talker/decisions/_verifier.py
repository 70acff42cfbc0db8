"""The verifier that an application uses: audio in, decisions out."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from .._core import (
    FLAG,
    JOBS,
    NONE,
    SAMPLE_RATE,
    Rule,
    Utterance,
    add_labels,
    atomic,
    check_labels,
    check_rules,
    forget_fit,
    integer,
    number,
    rows_by_talker,
    thread_map,
    threads,
)
from ..io import check_lexicon
from ..scoring import (
    TALKERS,
    TalkerClassifierMixin,
    check_background,
)
from . import _storage
from ._engine import Voiceprint
from ._listening import is_speech
from ._prompt import check_transcripts
from ._recordings import Recordings
from ._training import MAX_TALKERS, train_engine
from ._trials import MIN_TALKERS

_LABEL = Rule(
    "text or a number", lambda v: isinstance(v, str | Real | np.bool_) and v == v
)


class TalkerVerifier(TalkerClassifierMixin, BaseEstimator):
    """Decide who is speaking, with a threshold that is set beforehand.

    Talkers are compared by how they shift three background mixtures, after discounting
    what degraded copies of the training speech show to be the room, the microphone or
    the words. The threshold comes from training talkers who were held out of the
    models that scored them.

    Parameters
    ----------
    lexicon : path or mapping, default=None
        With a lexicon, a claim's transcript is its prompt, and `verify` and `identify`
        also check that those words were said. `fit` then needs transcripts too.
    background_talkers : list, default=None
        Labels in `y` that help to train the verifier and are not enrolled. They may be
        all the labels. Decisions need 6 talkers in all, and gain from 20 or more.
    false_accept_rate : float, default=0.01
        The share of strangers' claims to accept. It can be changed after `fit`.
    sample_rate : float, default=None
        The rate of waveforms that do not state their own.
    unknown_label : str, number or None, default=None
        What `identify` calls a stranger.
    n_jobs : int, default=None
        Threads; -1 uses every core. Results do not depend on it.
    random_state : int, RandomState instance or None, default=0
        Seeds the degraded copies and the models.
    verbose : bool, default=False
        Whether `fit` shows a progress bar.

    Attributes
    ----------
    classes_ : ndarray of shape (n_talkers,)
        The enrolled talkers, sorted.

    Examples
    --------
    >>> from sklearn_talker import TalkerVerifier
    >>> from sklearn_talker.datasets import make_talkers
    >>> corpus = make_talkers(12, 12, n_words=5, random_state=0)
    >>> X, y, enroll = corpus.data, corpus.target, corpus.role == "enroll"
    >>> verifier = TalkerVerifier().fit(X[enroll], y[enroll])
    >>> claim = X[~enroll & (y == "talker00")][0]
    >>> verifier.verify([claim, claim], ["talker00", "talker01"])
    array([ True, False])
    """

    _rules: ClassVar = {
        "background_talkers": TALKERS,
        "false_accept_rate": number(0, 1, strict=True),
        "sample_rate": SAMPLE_RATE,
        "unknown_label": NONE | _LABEL,
        "n_jobs": JOBS,
        "verbose": FLAG | integer(0),
    }

    def __init__(
        self,
        *,
        lexicon: Any = None,
        background_talkers: Any = None,
        false_accept_rate: float = 0.01,
        sample_rate: float | None = None,
        unknown_label: Any = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        self.lexicon = lexicon
        self.background_talkers = background_talkers
        self.false_accept_rate = false_accept_rate
        self.sample_rate = sample_rate
        self.unknown_label = unknown_label
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @atomic
    def fit(self, X: Any, y: Any) -> Self:
        """Train the verifier, set its threshold, and enroll the talkers.

        Parameters
        ----------
        X : list of Utterance, path or waveform
            The recordings.
        y : array-like of shape (n_utterances,)
            Who spoke each.

        Returns
        -------
        self : object
            The fitted verifier.
        """
        forget_fit(self)
        recordings = Recordings(X, self, reset=True)
        y = check_labels(y, len(recordings))
        is_background = check_background(y, self.background_talkers)
        lexicon = None if self.lexicon is None else check_lexicon(self.lexicon)
        if lexicon is not None:
            check_transcripts(recordings, lexicon)
        rows = rows_by_talker(y)
        # Enrolled talkers gain the most from being in the training.
        trained = sorted(rows, key=lambda t: (is_background[rows[t][0]], t))[
            :MAX_TALKERS
        ]
        seed = int(check_random_state(self.random_state).randint(2**30))
        self.classes_ = np.unique(y[~is_background])

        def listen(talker: Any) -> list[np.ndarray]:
            sums = partial(self._statistics, recordings, rows[talker])
            return sums() or sums(speech_only=False)

        progress = tqdm(desc="TalkerVerifier", total=4, disable=not self.verbose)
        # One BLAS thread each keeps results the same for any number of workers.
        with progress, threadpool_limits(1, "blas"), threads(self.n_jobs):
            talkers = [rows[talker] for talker in trained]
            self.engine_ = train_engine(recordings, talkers, lexicon, seed, progress)
            enrolled = self.classes_.tolist()
            heard = thread_map(listen, enrolled)
            progress.update()
        self.voiceprints_ = {
            talker: Voiceprint(statistics, talker not in trained)
            for talker, statistics in zip(enrolled, heard, strict=True)
        }
        return self

    @atomic
    def enroll(self, X: Any, talker: Any) -> Self:
        """Add a talker, or add to one. Nobody else's scores change.

        Parameters
        ----------
        X : list of Utterance, path or waveform
            Their recordings. Ten seconds of speech work, and more work better. Any
            that hold no speech are passed over.
        talker : str or number
            Their label.

        Returns
        -------
        self : object
            The verifier.
        """
        check_is_fitted(self)
        _LABEL.check("talker", talker)
        self.classes_ = add_labels(self.classes_, np.array([talker]))
        recordings = Recordings(X, self)
        statistics = self._statistics(recordings, range(len(recordings)))
        if not statistics:
            raise ValueError(
                f"Cannot enroll {talker!r}: no speech was found in {recordings.name(0)}"
                " or any other of their recordings, only silence, noise or tones."
            )
        voiceprint = Voiceprint(statistics, is_newcomer=True)
        if known := self.voiceprints_.get(talker):
            sums = list(map(np.add, known.statistics, voiceprint.statistics))
            voiceprint = known._replace(statistics=sums)
        self._keep(self.voiceprints_ | {talker: voiceprint})
        return self

    @atomic
    def forget(self, talker: Any) -> Self:
        """Remove a talker. Nobody else's scores change.

        A talker added by `enroll` leaves no trace. One given to `fit` stays in the
        background mixtures, and as a nameless voiceprint in the cohort, until the
        verifier is fitted again without them.

        Parameters
        ----------
        talker : str or number
            Their label.

        Returns
        -------
        self : object
            The verifier.
        """
        check_is_fitted(self)
        self._voiceprint(talker)
        self.classes_ = self.classes_[self.classes_ != talker]
        self._keep(self.voiceprints_)
        return self

    def score_samples(self, X: Any) -> np.ndarray:
        """Weigh each recording's voice against each talker's, whatever the words.

        Parameters
        ----------
        X : list of Utterance, path or waveform
            The recordings.

        Returns
        -------
        ratios : ndarray of shape (n_utterances, n_talkers)
            Natural-log likelihood ratios of that talker against a stranger, in
            `classes_` order. They are calibrated if `fit` had 6 talkers or more.
        """
        check_is_fitted(self)
        talkers = list(self.voiceprints_.values())
        recordings = Recordings(X, self)
        return self._map(
            recordings, lambda _, speech: self.engine_.ratios(speech, talkers)
        )

    @property
    def threshold_(self) -> float:
        """The least `score_samples` that `verify` accepts."""
        return self.engine_.threshold(self.false_accept_rate)

    def verify(self, X: Any, claimed: Any) -> np.ndarray:
        """Accept or reject each claim.

        A claim is accepted if it is speech, reaches `threshold_` and, given a lexicon,
        says its transcript.

        Parameters
        ----------
        X : list of Utterance, path or waveform
            The recordings.
        claimed : array-like of shape (n_utterances,), or one label
            Who each claims to be.

        Returns
        -------
        accepted : ndarray of bool, of shape (n_utterances,)
            The decisions.
        """
        recordings = self._claims(X)
        labels = [claimed] * len(recordings) if np.ndim(claimed) == 0 else list(claimed)
        if len(labels) != len(recordings):
            raise ValueError(
                f"X has {len(recordings)} recordings but {len(labels)} claimed talkers."
            )
        voiceprints = {label: self._voiceprint(label) for label in labels}

        def decide(rows: np.ndarray, speech: list[Utterance]) -> np.ndarray:
            wanted = list(dict.fromkeys(labels[row] for row in rows))
            ratios = self.engine_.ratios(speech, [voiceprints[t] for t in wanted])
            own = ratios[range(len(rows)), [wanted.index(labels[row]) for row in rows]]
            return self.engine_.confirm(speech, own >= self.threshold_)

        return self._map(recordings, decide)

    def identify(self, X: Any) -> np.ndarray:
        """Name the talker of each recording, or call them unknown.

        The threshold rises with the number of talkers, so that `false_accept_rate`
        stays the chance that a stranger is given any name.

        Parameters
        ----------
        X : list of Utterance, path or waveform
            The recordings.

        Returns
        -------
        talkers : ndarray of object, of shape (n_utterances,)
            Labels from `classes_`, or `unknown_label`.
        """
        recordings = self._claims(X)
        if self.unknown_label in self.voiceprints_:
            raise ValueError(f"unknown_label={self.unknown_label!r} is also a talker.")
        talkers = list(self.voiceprints_.values())
        names = np.array([*self.voiceprints_, self.unknown_label], object)
        threshold = self.engine_.threshold(
            self.false_accept_rate / max(len(talkers), 1)
        )

        def decide(rows: np.ndarray, speech: list[Utterance]) -> np.ndarray:
            ratios = self.engine_.ratios(speech, talkers)
            best = np.column_stack([ratios, np.full(len(rows), threshold)]).argmax(
                axis=1
            )
            return np.where(self.engine_.confirm(speech, best < len(talkers)), best, -1)

        return names[self._map(recordings, decide)]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file of plain arrays and JSON, with no pickle and no audio.

        The file appears whole or not at all, and only its owner can read it. It holds
        voiceprints, which are biometric data.

        Parameters
        ----------
        path : str or path-like
            The file, by convention ending in ``.talker``.
        """
        check_is_fitted(self)
        check_rules(self)
        parameters = self.get_params()
        if self.engine_.prompt is not None:  # the file that it came from may move
            parameters["lexicon"] = self.engine_.prompt.model.lexicon_
        elif self.lexicon is not None:
            parameters["lexicon"] = check_lexicon(self.lexicon)
        if self.background_talkers is not None:
            parameters["background_talkers"] = list(self.background_talkers)
        if not isinstance(self.random_state, Integral):
            parameters["random_state"] = None
        _storage.write(path, parameters, self.engine_, self.voiceprints_)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a verifier written by `save`, in this release or an earlier one.

        Parameters
        ----------
        path : str or path-like
            The file.

        Returns
        -------
        verifier : TalkerVerifier
            It gives the same scores, and can enroll more talkers.
        """
        parameters, engine, voiceprints = _storage.read(path)
        verifier = cls().set_params(**parameters)
        check_rules(verifier)
        verifier.engine_, verifier.voiceprints_ = engine, voiceprints
        verifier.classes_ = np.array(list(voiceprints))
        return verifier

    def _keep(self, voiceprints: dict[Any, Voiceprint]) -> None:
        self.voiceprints_ = {t: voiceprints[t] for t in self.classes_.tolist()}

    def _voiceprint(self, talker: Any) -> Voiceprint:
        if not _LABEL.allows(talker) or talker not in self.voiceprints_:
            raise ValueError(
                f"The talker {talker!r} is not enrolled. Those who are begin with "
                f"{self.classes_[:3].tolist()}."
            )
        return self.voiceprints_[talker]

    def _statistics(
        self, recordings: Recordings, rows: Sequence[int], *, speech_only: bool = True
    ) -> list[np.ndarray]:
        """Sum the recordings for each band; the list is empty if none was used.

        Those without speech are left out, since a stranger could match their noise.
        """
        parts = []
        for _, block in recordings.blocks(rows, self.engine_.lowest_rate):
            if used := list(filter(is_speech, block)) if speech_only else block:
                parts.append(self.engine_.statistics(used))
        return [np.sum(band, axis=0) for band in zip(*parts, strict=True)]

    def _claims(self, X: Any) -> Recordings:
        """Return the recordings, if the verifier is able to decide on them."""
        check_is_fitted(self)
        if self.engine_.n_talkers < MIN_TALKERS:
            raise ValueError(
                f"A threshold cannot be set from {self.engine_.n_talkers} talker(s). "
                f"Fit again with at least {MIN_TALKERS - self.engine_.n_talkers} more, "
                "and better 20, listed in background_talkers; "
                "datasets.fetch_librispeech has some."
            )
        if self.lexicon is not None and self.engine_.prompt is None:
            raise ValueError("The lexicon was set after fit. Fit again to use it.")
        recordings = Recordings(X, self)
        if self.engine_.prompt is not None:
            self.engine_.prompt.check(recordings)
        return recordings

    def _map(
        self,
        recordings: Recordings,
        function: Callable[[np.ndarray, list[Utterance]], np.ndarray],
    ) -> np.ndarray:
        """Apply `function` to blocks of rows and their speech, and join the results."""
        check_rules(self)

        def run(rows: np.ndarray) -> list[np.ndarray]:
            blocks = recordings.blocks(rows, self.engine_.lowest_rate)
            return [function(*block) for block in blocks]

        with threads(self.n_jobs) as n_threads:
            shares = np.array_split(np.arange(len(recordings)), n_threads)
            return np.concatenate(
                [r for share in thread_map(run, shares) for r in share]
            )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = False
        return tags
