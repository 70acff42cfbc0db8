"""The verifier that an application uses: audio in, decisions out."""

import io
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from functools import cache
from pathlib import Path
from threading import RLock
from typing import IO, Any, ClassVar, Self
from weakref import WeakKeyDictionary

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, check_random_state
from tqdm import tqdm

from .._core import (
    FLAG,
    JOBS,
    NONE,
    SAMPLE_RATE,
    add_labels,
    check_labels,
    check_rules,
    having,
    integer,
    number,
    object_array,
    rows_by_talker,
    threads,
)
from ..features import MAX_DEFAULT_RATE
from ..scoring import TALKERS, TalkerClassifierMixin, check_background
from . import _claims, _storage
from ._enrollment import with_voice
from ._network import check_network, with_embedding
from ._pairs import Pairs, weigh_pairs
from ._recipe import make_recipe
from ._recordings import Recordings
from ._report import report
from ._state import State
from ._training import embedding_digest, train_state, untrained_state
from ._vectors import vectors
from ._voices import LABEL

File = str | os.PathLike[str] | IO[bytes]

# Outside the verifiers, since a lock can be neither copied nor pickled.
_LOCKS: WeakKeyDictionary[Any, RLock] = WeakKeyDictionary()


class TalkerVerifier(TalkerClassifierMixin, TransformerMixin, BaseEstimator):
    """Decide who is speaking, at a false-accept rate that is set beforehand.

    A stranger who shares a talker's room or microphone scores high. So each claim is
    judged against the other voices from the talker's surroundings, and where there are
    none, against what strangers reach in the worst surroundings. Threads may share a
    verifier: each change takes effect whole, or not at all.

    Parameters
    ----------
    estimator : estimator, default=None
        The scorer that `fit` trains, by default ``make_recipe()``. Any scorer of many
        talkers that takes audio will do.
    embedding : transformer, default=None
        A pretrained transformer from audio to rows, such as `NeuralEmbedding`. With it,
        no `fit` is needed. After a `fit` on 3 talkers or more, the two are fused.
    embedding_weight : float, default=0.8
        The embedding's share in that fusion, from 0 to 1, for a second of speech or
        more. Shorter claims lean more on the scorer. It takes effect in `fit`.
    lexicon : path or mapping, default=None
        With a lexicon, a claim's transcript is its prompt, and `verify` and `identify`
        also check that those words were said. `fit` then needs transcripts too.
    background_talkers : list, default=None
        Labels in `y` that help to train the verifier and are not enrolled. They may be
        all the labels. Without an `embedding`, decisions need 6 talkers in all.
    false_accept_rate : float, default=0.01
        The share of strangers' claims to accept. It can be changed after `fit`.
    sample_rate : float, default=None
        The rate of waveforms that do not state their own.
    unknown_label : str, number or None, default=None
        What `identify` calls a stranger.
    n_jobs : int, default=None
        Threads; -1 uses every core. Results do not depend on it.
    random_state : int, RandomState instance or None, default=0
        Seeds the choice of training talkers, the rehearsal and the default `estimator`.
    verbose : bool, default=False
        Whether `fit` shows a progress bar.

    Attributes
    ----------
    classes_ : ndarray of shape (n_talkers,)
        The enrolled talkers, sorted.
    threshold_ : float
        The least `score_samples` that `verify` accepts.

    See Also
    --------
    make_recipe : The default scorer: UBMs, supervectors and NAP.
    NeuralEmbedding : A pretrained network.

    References
    ----------
    R. Auckenthaler, M. Carey and H. Lloyd-Thomas, "Score normalization for
    text-independent speaker verification systems", Digital Signal Processing, 2000.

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
        "estimator": NONE | having("fit", "score_samples"),
        "embedding": NONE | having("transform"),
        "embedding_weight": number(0, 1),
        "background_talkers": TALKERS,
        "false_accept_rate": number(0, 1, strict=True),
        "sample_rate": SAMPLE_RATE,
        "unknown_label": NONE | LABEL,
        "n_jobs": JOBS,
        "verbose": FLAG | integer(0),
    }

    state_: State

    #: What each file held when it was last loaded or saved.
    _revisions: dict[str, Any] = {}  # noqa: RUF012 (it is rebound, never changed)

    def __init__(
        self,
        *,
        estimator: Any = None,
        embedding: Any = None,
        embedding_weight: float = 0.8,
        lexicon: Any = None,
        background_talkers: Any = None,
        false_accept_rate: float = 0.01,
        sample_rate: float | None = None,
        unknown_label: Any = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.embedding = embedding
        self.embedding_weight = embedding_weight
        self.lexicon = lexicon
        self.background_talkers = background_talkers
        self.false_accept_rate = false_accept_rate
        self.sample_rate = sample_rate
        self.unknown_label = unknown_label
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any) -> Self:
        """Train the scorer, measure what strangers score, and enroll the talkers.

        Whoever was enrolled before is forgotten.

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
        check_rules(self)
        recordings = Recordings(X, self.sample_rate)
        y = check_labels(y, len(recordings))
        is_background = check_background(self, y)
        rng = check_random_state(self.random_state)
        scorer = self.estimator
        if scorer is None:
            scorer = make_recipe(random_state=int(rng.randint(2**30)))
        progress = tqdm(desc="TalkerVerifier", total=3, disable=not self.verbose)
        with self._lock(), progress, threads(self.n_jobs):
            state = untrained_state(self.embedding).with_lexicon(self.lexicon)
            state = state._replace(network_weight=float(self.embedding_weight))
            self.state_ = train_state(
                state, scorer, recordings, y, is_background, rng, progress
            )
        return self

    def enroll(self, X: Any, talker: Any) -> Self:
        """Add a talker, or add to one.

        Parameters
        ----------
        X : list of Utterance, path or waveform
            Their recordings. Ten seconds of speech work, and more work better. Any
            that hold no speech are passed over.
        talker : str or number
            Their label. A background talker or local voice of that label is replaced.

        Returns
        -------
        self : object
            The verifier.

        Raises
        ------
        ValueError
            If there is under 1.2 s of speech, or it is clearly of two people.
        """
        LABEL.check("talker", talker)
        with self._lock(), self._reading() as state:
            _check_label_kind(state, talker)
            recordings = self._recordings(X, state)
            rows = range(len(recordings))
            self.state_ = with_voice(state, talker, recordings, rows, is_enrolled=True)
        return self

    def add_local_voices(self, X: Any, y: Any) -> Self:
        """Learn what strangers score here, from people who are not to be enrolled.

        Talkers with the same kind of room and microphone are then refused less often.
        Five voices of ten seconds do most of the good. `forget` removes them too.

        Parameters
        ----------
        X : list of Utterance, path or waveform
            The recordings.
        y : array-like of shape (n_utterances,)
            Who spoke each.

        Returns
        -------
        self : object
            The verifier.
        """
        with self._lock(), self._reading() as state:
            recordings = self._recordings(X, state)
            for label, rows in rows_by_talker(check_labels(y, len(recordings))).items():
                state = with_voice(state, label, recordings, rows, is_enrolled=False)
            self.state_ = state
        return self

    def forget(self, talker: Any) -> Self:
        """Remove a talker, a local voice or a background talker, with their voiceprint.

        One who was given to `fit` keeps only their share of the background models,
        which average over all training talkers. The `background_talkers` parameter is
        left as it is, so that another `fit` cannot enroll them by accident.

        Parameters
        ----------
        talker : str or number
            Their label.

        Returns
        -------
        self : object
            The verifier.
        """
        with self._lock():
            state = self._fitted_state()
            row = state.voices.find(talker)
            self.state_ = state.without(
                state.voices.row_of(talker) if row is None else row
            )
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
            `classes_` order. They are calibrated if the verifier can decide.
        """
        with self._reading() as state:
            _, rows = state.voices.enrolled()
            recordings = self._recordings(X, state)
            parts = _claims.map_blocks(
                recordings, lambda b: _claims.rank(state, b, rows)
            )
        return state.ratios(np.vstack(parts))

    def explain(
        self, X: Any, claimed: Any, *, prompts: Any = None
    ) -> dict[str, np.ndarray]:
        """Accept or reject each claim, and say why.

        Parameters
        ----------
        X : list of Utterance, path or waveform
            The recordings.
        claimed : array-like of shape (n_utterances,), or one label
            Who each claims to be.
        prompts : list of str, or one str, default=None
            What each was asked to say, in place of its transcript.

        Returns
        -------
        columns : dict of ndarray of shape (n_utterances,)
            ``"accepted"``; the ``"reason"``, which is ``"accepted"``, ``"no speech"``,
            ``"other voice"`` or ``"wrong words"``, tested in that order; the
            ``"score"`` and the ``"threshold"`` that it had to reach; and the
            ``"seconds"`` of speech. It is ready for `pandas.DataFrame`.
        """
        with self._reading() as state:
            recordings = self._claims(X, state, prompts)
            labels = recordings.one_each(claimed, "claimed talkers")
            own = np.array(list(map(cache(state.voices.row_of), labels)))
            rate = self.false_accept_rate
            parts = _claims.map_blocks(
                recordings, lambda b: _claims.explain(state, b, own, rate)
            )
        return {
            name: np.concatenate([part[name] for part in parts]) for name in parts[0]
        }

    def verify(self, X: Any, claimed: Any, *, prompts: Any = None) -> np.ndarray:
        """Accept or reject each claim.

        A claim is accepted if it is speech, has the talker's voice and, given a
        lexicon, says its prompt. `explain` tells which test failed.

        Parameters
        ----------
        X : list of Utterance, path or waveform
            The recordings.
        claimed : array-like of shape (n_utterances,), or one label
            Who each claims to be.
        prompts : list of str, or one str, default=None
            What each was asked to say, in place of its transcript.

        Returns
        -------
        accepted : ndarray of bool, of shape (n_utterances,)
            The decisions.
        """
        return self.explain(X, claimed, prompts=prompts)["accepted"]

    def identify(self, X: Any, *, prompts: Any = None) -> np.ndarray:
        """Name the talker of each recording, or call them unknown.

        The threshold rises with the number of talkers, so that `false_accept_rate`
        stays the chance that a stranger is given any name.

        Parameters
        ----------
        X : list of Utterance, path or waveform
            The recordings.
        prompts : list of str, or one str, default=None
            What each was asked to say, in place of its transcript.

        Returns
        -------
        talkers : ndarray of object, of shape (n_utterances,)
            Labels from `classes_`, or `unknown_label`.
        """
        with self._reading() as state:
            recordings, rate = self._claims(X, state, prompts), self.false_accept_rate
            taken = state.voices.find(self.unknown_label)
            if taken is not None and state.voices.is_enrolled[taken]:
                raise ValueError(
                    f"unknown_label={self.unknown_label!r} is also a talker."
                )
            rows = _claims.map_blocks(
                recordings, lambda b: _claims.identify(state, b, rate)
            )
        names = np.append(state.voices.labels, object_array([self.unknown_label]))
        return names[np.concatenate(rows)]

    def compare(self, A: Any, B: Any) -> np.ndarray:
        """Tell whether each pair of recordings is of one person, enrolled or not.

        Parameters
        ----------
        A, B : list of Utterance, path or waveform
            The two sides of the pairs. Their words are not checked.

        Returns
        -------
        is_same : ndarray of bool, of shape (n_pairs,)
            True if both are speech, and each would be accepted as the other.
        """
        with self._reading() as state:
            state.check_can_decide()
            pairs = self._pairs(A, B, state)
            least = _claims.least_evidence(self.false_accept_rate)
        return pairs.is_speech & (pairs.safe >= least)

    def score_pairs(self, A: Any, B: Any) -> np.ndarray:
        """Weigh whether each pair of recordings is of one person.

        Parameters
        ----------
        A, B : list of Utterance, path or waveform
            The two sides of the pairs, whose order makes no difference.

        Returns
        -------
        ratios : ndarray of shape (n_pairs,)
            Natural-log likelihood ratios, on the scale of `threshold_`.
        """
        with self._reading() as state:
            return state.ratios(self._pairs(A, B, state).ranking)

    def transform(self, X: Any) -> np.ndarray:
        """Describe the voice in each recording, for clustering or neighbours.

        Parameters
        ----------
        X : list of Utterance, path or waveform
            The recordings.

        Returns
        -------
        vectors : ndarray of float32, of shape (n_utterances, n_features_out)
            Rows of unit length: the `embedding`'s if there is one, or else the trained
            scorer's. Talker models have no vector, and give their scores with each
            voice that the verifier holds.
        """
        with self._reading() as state:
            recordings = self._recordings(X, state)
            return np.vstack(
                _claims.map_blocks(recordings, lambda b: vectors(state, b))
            )

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns of `transform`: ``talkerverifier0`` and so on.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        names : ndarray of str objects, of shape (n_features_out,)
            The names.
        """
        with self._reading() as state:
            silence = Recordings([np.zeros(MAX_DEFAULT_RATE)], MAX_DEFAULT_RATE)
            width = vectors(state, [silence.load(0)]).shape[1]
        return np.array([f"talkerverifier{i}" for i in range(width)], object)

    def report(self) -> dict[str, np.ndarray]:
        """Describe each enrolled talker, and what would lower their false rejects.

        Returns
        -------
        columns : dict of ndarray of shape (n_talkers,)
            The ``"talker"``; their ``"seconds"`` of speech; its ``"bandwidth"``,
            ``"wide"`` or ``"narrow"``; how many ``"local_voices"`` share their
            surroundings; and the ``"advice"``, which is ``"more speech"``, ``"more
            local voices"``, both, or empty.
        """
        return report(self._fitted_state())

    def make_prompt(self, n_words: int = 4) -> str:
        """Draw a fresh prompt, which no earlier recording is likely to say.

        Parameters
        ----------
        n_words : int, default=4
            Its length.

        Returns
        -------
        prompt : str
            Words that the verifier can check, drawn with `secrets`.
        """
        integer(1, 100).check("n_words", n_words)
        state = self._fitted_state()
        state.check_lexicon(self.lexicon)
        if state.words is None or not state.words.vocabulary_:
            raise ValueError(
                "Prompts need a lexicon, and a fit on 6 talkers who say its words."
            )
        return " ".join(secrets.choice(state.words.vocabulary_) for _ in range(n_words))

    def export_talker(self, talker: Any) -> bytes:
        """Return one talker's voiceprint, with no pickle, such as for a database row.

        Parameters
        ----------
        talker : str or number
            Their label.

        Returns
        -------
        data : bytes
            For `import_talker`, in this release or a later one. It is biometric data.
        """
        state = self._fitted_state()
        return _storage.export_talker(state, state.voices.row_of(talker))

    def import_talker(self, data: bytes) -> Self:
        """Enroll a talker from `export_talker`, in the place of any with their label.

        Parameters
        ----------
        data : bytes
            From a verifier with the same training and network as this one.

        Returns
        -------
        self : object
            The verifier.
        """
        with self._lock(), self._reading() as state:
            talker = _storage.read_talker(state, data)
            _check_label_kind(state, talker["label"])
            self.state_ = _storage.with_talker(state, talker)
        return self

    def save(self, path: File, *, overwrite: bool = False) -> None:
        """Write one file of plain arrays and JSON, with no pickle.

        The file appears whole or not at all, and only its owner can read it. It holds
        voiceprints, which are biometric data, and no audio unless the `estimator` keeps
        some, as `CohortNormalizer` may.

        Parameters
        ----------
        path : str, path-like or binary file
            The file, by convention ending in ``.talker``.
        overwrite : bool, default=False
            Whether to replace a file that somebody else has saved since this verifier
            loaded or saved it. That loses their changes, so by default it is an error.
        """
        with self._lock(), self._reading() as state:
            state.check_lexicon(self.lexicon)
            parameters = self.get_params(deep=False) | {"lexicon": state.lexicon}
            if self.background_talkers is not None:
                parameters["background_talkers"] = list(self.background_talkers)
            if not isinstance(path, str | os.PathLike):
                return _storage.write(path, parameters, state)
            target = Path(path).resolve()
            expected = None if overwrite else self._revisions.get(str(target))
            revision = _storage.replace(target, parameters, state, expected)
            self._revisions = self._revisions | {str(target): revision}

    @classmethod
    def load(cls, path: File, *, embedding: Any = None) -> Self:
        """Read a verifier written by `save`, in this release or an earlier one.

        Parameters
        ----------
        path : str, path-like or binary file
            The file.
        embedding : transformer, default=None
            The network that it was saved with, if that has moved. Another is refused.

        Returns
        -------
        verifier : TalkerVerifier
            It gives the same scores, and can enroll more talkers.
        """
        verifier = cls()
        if isinstance(path, str | os.PathLike):
            with Path(path).open("rb") as file:
                parameters, state = _storage.read(file, path)
                verifier._revisions = {
                    str(Path(path).resolve()): _storage.revision_of(file)
                }
        else:
            copied = io.BytesIO(path.read())
            parameters, state = _storage.read(copied, "The file")
            if isinstance(name := getattr(path, "name", None), str):
                revision = _storage.revision_of(copied)
                verifier._revisions = {str(Path(name).resolve()): revision}
        if embedding is not None:
            if not state.network or embedding_digest(embedding) != state.network_digest:
                raise ValueError(
                    f"The voiceprints were made by another network than {embedding!r}, "
                    "or by none. Use that one, or enroll everyone in a new verifier."
                )
            parameters["embedding"] = embedding
            state = state._replace(network=with_embedding(state.network, embedding))
        verifier.set_params(**parameters).state_ = state
        with verifier._reading():
            return verifier

    @property
    def classes_(self) -> np.ndarray:  # type: ignore[override]
        """The enrolled talkers, sorted."""
        return self._fitted_state().voices.enrolled()[0]

    @property
    def threshold_(self) -> float:
        """The least `score_samples` that `verify` accepts."""
        with self._reading() as state:
            least = _claims.least_evidence(self.false_accept_rate)
            return float(state.ratios(least)) if state.can_decide else np.inf

    @property
    def n_features_in_(self) -> int:
        """The length of the waveforms in `fit`, if they came as a 2-D array."""
        if (length := self._fitted_state().n_features_in) is None:
            raise AttributeError("The verifier was not fitted on a 2-D array.")
        return length

    def _scores_and_classes(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        snapshot = copy(self)  # which another thread's change does not reach
        return snapshot.score_samples(X), snapshot.classes_

    def _pairs(self, A: Any, B: Any, state: State) -> Pairs:
        return weigh_pairs(
            state, self._recordings(A, state), self._recordings(B, state)
        )

    def _recordings(self, X: Any, state: State) -> Recordings:
        return Recordings(X, self.sample_rate, state.lowest_rate, self)

    def _claims(self, X: Any, state: State, prompts: Any) -> Recordings:
        """Return the recordings, if the verifier is able to decide on them."""
        state.check_can_decide()
        state.check_lexicon(self.lexicon)
        if state.words is None and (prompts is not None or self.lexicon is not None):
            raise ValueError(
                "Prompts need a lexicon, and a fit on 6 talkers who say its words."
            )
        recordings = self._recordings(X, state).with_prompts(prompts)
        if state.words is not None:
            state.words.check(list(recordings.items))
        return recordings

    def _fitted_state(self) -> State:
        if not hasattr(self, "state_"):
            raise NotFittedError(
                "This TalkerVerifier is not fitted yet. Call fit or, given an "
                "embedding, enroll."
            )
        return self.state_

    @contextmanager
    def _reading(self) -> Iterator[State]:
        """Give the state, which one call must read once, and open the threads."""
        check_rules(self)
        if self.embedding is not None and not hasattr(self, "state_"):
            state = untrained_state(self.embedding)
        else:
            state = self._fitted_state()
            check_network(state, self.embedding)
        with threads(self.n_jobs):
            yield state

    def _lock(self) -> RLock:
        return _LOCKS.setdefault(self, RLock())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = self.embedding is None
        tags.input_tags.three_d_array = False
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _check_label_kind(state: State, talker: Any) -> None:
    first = state.voices.labels[state.voices.is_enrolled][:1]
    add_labels(first, np.array([talker]))
