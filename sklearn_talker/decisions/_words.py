"""Checking that the words spoken are those of the prompt."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import compress
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._core import (
    JOBS,
    Utterance,
    atomic,
    check_labels,
    describe,
    rows_by_talker,
    threads,
)
from ..features import resample
from ..io import Lexicon, check_lexicon, split_words
from ..models import SubwordHMM
from ._word_scores import WordScores, prompt_frames, score_words

_MAX_RATE = 8000  # words need no more, and so any line will do
_MAX_WORDS = 50  # in the vocabulary: each word of a prompt is tried against them all
_MIN_TALKERS = 3  # who must have said a word, for its model to suit other voices
_LONG_WORD = 6  # phones, which are hard to mistake
_FRAMES_PER_GAUSSIAN, _MAX_MIXTURES = 200, 8  # of each unit
_SPEEDS = (0.9, 1.1)  # copies at these speeds stand in for more talkers
_WORD_VARIANCE_FLOOR = 0.6  # a word's states see fewer frames than a phone's

# How far another reading may lead a word's log-likelihood: in a prompt of one word, and
# more with sqrt(log(n_words)), as the worst of that many right words does. They were
# chosen on the digits and read sentences of ``benchmarks/checks.py``.
_RIVAL_LEAD, _RIVAL_GROWTH = 3, 39
_OPEN_SLACK = 1.5  # for rivals, outside the vocabulary: short words align poorly
_FREE_LEAD, _FREE_GROWTH = 1.5, 1.5  # per frame
_VARIED_WORDS = (
    10  # units from fewer words fit other speech less well, and so lead less
)
_PRIOR_FRAMES = 10  # added to a word's length, so that a short one is judged leniently


class WordChecker(BaseEstimator):
    """Tell whether recordings say their transcripts, judging each word.

    Wrong words lower the talker's and the background's likelihood alike, so a talker
    score cannot see them. Talker-independent HMMs align the prompt with the speech. It
    fails if any word's stretch is much better explained by other words of the
    vocabulary, or by a free run of units (the goodness of pronunciation).

    Parameters
    ----------
    lexicon : path or mapping
        The pronunciation of every word that may be spoken.
    n_jobs : int, default=None
        Threads to use.
    random_state : int, RandomState or None, default=0
        Seeds the training.

    Attributes
    ----------
    rate_ : float
        The sample rate of the analysis.
    model_ : SubwordHMM
        Phones, which can spell words that nobody said.
    word_model_ : SubwordHMM or None
        Whole words, if training had at most 50. They make far fewer errors, and judge
        the prompts that keep to the vocabulary.
    vocabulary_ : list of str
        The words that are checked best, sorted.

    See Also
    --------
    TalkerVerifier : Checks the voice as well.

    References
    ----------
    .. [1] S. M. Witt and S. J. Young, "Phone-level pronunciation scoring and assessment
       for interactive language learning", Speech Communication 30, 2000.

    Examples
    --------
    >>> from dataclasses import replace
    >>> from sklearn_talker.datasets import make_talkers
    >>> corpus = make_talkers(7, 10, n_words=4, random_state=0)
    >>> X, y = corpus.data, corpus.target
    >>> checker = WordChecker(corpus.lexicon).fit(X[y != y[0]], y[y != y[0]])
    >>> checker.passes([X[0], replace(X[0], transcript="one one two five")])
    array([ True, False])
    """

    _rules: ClassVar = {"n_jobs": JOBS}

    def __init__(
        self, lexicon: Any, *, n_jobs: int | None = None, random_state: Any = 0
    ) -> None:
        self.lexicon = lexicon
        self.n_jobs = n_jobs
        self.random_state = random_state

    @atomic
    def fit(self, X: Sequence[Utterance], y: Any) -> Self:
        """Train on the speech of several talkers.

        Parameters
        ----------
        X : list of Utterance
            Waveforms with transcripts, and without their silences.
        y : array-like of shape (n,)
            Who spoke each.

        Returns
        -------
        self : object
            The checker.
        """
        lexicon = check_lexicon(self.lexicon)
        transcripts = check_transcripts(X, lexicon)
        n_talkers = Counter(
            word
            for rows in rows_by_talker(check_labels(y, len(X))).values()
            for word in sorted({word for row in rows for word in transcripts[row]})
        )
        spoken = [word for word, _ in n_talkers.most_common()]
        common = [word for word in spoken if n_talkers[word] >= _MIN_TALKERS]
        self.rate_ = float(min(_MAX_RATE, *(u.sample_rate or _MAX_RATE for u in X)))
        with threads(self.n_jobs):
            self.model_ = self._fit_units(X, lexicon)
            self.vocabulary_ = choose_vocabulary(self.model_, common or spoken)
            self.word_model_ = None
            if common and len(spoken) <= _MAX_WORDS:
                self.word_model_ = self._fit_units(
                    [*X, *_at_other_speeds(X, self.rate_)],
                    _whole_words(spoken, lexicon),
                    variance_floor=_WORD_VARIANCE_FLOOR,
                )
        return self

    def check(self, items: Sequence[Any]) -> None:
        """Refuse prompts that cannot be checked, rather than let any words through.

        Parameters
        ----------
        items : list of Utterance, path or waveform
            The recordings, of which only the transcripts are read.
        """
        check_is_fitted(self)
        lexicon = self.model_.lexicon_
        trained = _trained_units(self.model_)
        for row, words in enumerate(check_transcripts(items, lexicon)):
            for word in words:
                missing = min((set(v) - trained for v in lexicon[word]), key=len)
                if missing:
                    raise ValueError(
                        f"The word {word!r} in {describe(row, items[row])} cannot be "
                        f"checked: training lacked the phones {sorted(missing)}. "
                        "Prompt with other words, or fit on speech that has them."
                    )

    @atomic
    def passes(self, X: Sequence[Utterance]) -> np.ndarray:
        """Tell which recordings say their transcripts.

        Parameters
        ----------
        X : list of Utterance
            Waveforms without their silences, whose transcripts are the prompts.

        Returns
        -------
        passes : ndarray of bool, of shape (n,)
            Whether every word of the prompt was said, and no other.
        """
        self.check(X)
        known = set(self.vocabulary_)
        prompts = check_transcripts(X, self.model_.lexicon_)
        is_known = np.array([known.issuperset(words) for words in prompts], bool)
        best = self.word_model_ or self.model_
        passes = np.zeros(len(X), bool)
        with threads(self.n_jobs):
            for model, which, slack in [
                (best, is_known, 1),
                (self.model_, ~is_known, _OPEN_SLACK),
            ]:
                if which.any():
                    speech = list(compress(X, which))
                    frames = prompt_frames(speech, self.rate_)
                    scores = score_words(model, list(frames), self.vocabulary_)
                    passes[which] = [self._is_said(words, slack) for words in scores]
        return passes

    def _is_said(self, scores: WordScores, slack: float) -> bool:
        worst = np.sqrt(np.log(len(scores.n_frames)))
        variety = min(len(self.vocabulary_) / _VARIED_WORDS, 1)
        free_leads = scores.free_lead / (scores.n_frames + _PRIOR_FRAMES)
        return bool(
            scores.rival_lead.max() <= slack * (_RIVAL_LEAD + _RIVAL_GROWTH * worst)
            and free_leads.max() <= variety * (_FREE_LEAD + _FREE_GROWTH * worst)
        )

    def _fit_units(
        self, X: Sequence[Utterance], lexicon: Lexicon, **options: Any
    ) -> SubwordHMM:
        frames = prompt_frames(X, self.rate_)
        units = {u for word in lexicon.values() for variant in word for u in variant}
        per_unit = sum(len(utterance.data) for utterance in frames) / len(units)
        n_mixtures = int(np.clip(per_unit // _FRAMES_PER_GAUSSIAN, 1, _MAX_MIXTURES))
        model = phone_model(lexicon, n_mixtures, self.random_state)
        return model.set_params(**options).fit(frames)


def check_transcripts(items: Sequence[Any], lexicon: Lexicon) -> list[list[str]]:
    """Return each recording's words, all of which must be there and in the lexicon."""
    transcripts = []
    for row, item in enumerate(items):
        name = describe(row, item)
        words = split_words(getattr(item, "transcript", None) or "", lexicon)
        if not words:
            raise ValueError(
                f"The {name} has no transcript, and a verifier with a "
                "lexicon needs the prompt. Pass load_audio(path, transcript=...)."
            )
        for word in words:
            if word not in lexicon:
                raise ValueError(f"The word {word!r} in {name} is not in the lexicon.")
        transcripts.append(words)
    return transcripts


def phone_model(lexicon: Lexicon, n_mixtures: int, random_state: Any = 0) -> SubwordHMM:
    """Return the unfitted talker-independent model."""
    return SubwordHMM(
        "phone",
        n_mixtures=n_mixtures,
        lexicon=lexicon,
        text_dependent=True,
        unseen_phones="any",
        tol=0.05,
        random_state=random_state,
    )


def choose_vocabulary(model: SubwordHMM, words: Iterable[str]) -> list[str]:
    """Return those of `words` that `model` can check: if many, the first long ones."""
    trained, lexicon = _trained_units(model), model.lexicon_
    usable = [word for word in words if any(map(trained.issuperset, lexicon[word]))]
    usable.sort(key=lambda word: -min(_LONG_WORD, *map(len, lexicon[word])))
    return sorted(usable[:_MAX_WORDS])


def _trained_units(model: SubwordHMM) -> set[str]:
    return set(model.units_[model.is_trained_].tolist())


def _whole_words(words: Sequence[str], lexicon: Lexicon) -> Lexicon:
    """Spell each word in units of its own, one more than it has phones."""
    return {
        word: [tuple(f"{i}.{k}." for k in range(len(lexicon[word][0]) + 1))]
        for i, word in enumerate(words)
    }


def _at_other_speeds(X: Sequence[Utterance], rate: float) -> list[Utterance]:
    speeds = np.resize(_SPEEDS, len(X))
    return [
        utterance.with_data(resample(utterance, rate / speed), rate)
        for utterance, speed in zip(X, speeds, strict=True)
    ]
