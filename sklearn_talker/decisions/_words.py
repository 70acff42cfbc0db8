"""Checking that the words spoken are those of the prompt."""

from collections.abc import Sequence
from copy import copy
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator

from .._core import JOBS, Utterance, atomic, describe, rows_by_talker, threads
from ..features import MFCC, Deltas
from ..io import Lexicon, check_lexicon, split_words
from ..models import SubwordHMM

_MAX_RATE = 8000


class WordChecker(BaseEstimator):
    """Tell whether recordings say their transcripts."""

    _rules: ClassVar = {"n_jobs": JOBS}

    def __init__(
        self, lexicon: Any, *, n_jobs: int | None = None, random_state: Any = 0
    ) -> None:
        self.lexicon = lexicon
        self.n_jobs = n_jobs
        self.random_state = random_state

    @atomic
    def fit(self, X: Sequence[Utterance], y: Any) -> Self:
        """Train phones on transcribed speech without its silences."""
        lexicon = check_lexicon(self.lexicon)
        spoken = check_transcripts(X, lexicon)
        self.rate_ = float(min(_MAX_RATE, *(u.sample_rate or 0 for u in X)))
        with threads(self.n_jobs):
            frames = prompt_frames(X, self.rate_)
            talkers = [frames[rows] for rows in rows_by_talker(np.asarray(y)).values()]
            held = np.concatenate(talkers[::3])
            rest = np.concatenate([own for i, own in enumerate(talkers) if i % 3])
            trial = self._fit_phones(rest, lexicon)
            right = np.quantile(_agreement(trial, held), 0.01)
            misread = _with_wrong_words(held, lexicon)
            scores = _agreement(trial, misread) if misread else [right]
            wrong = np.quantile(scores, 0.985)
            self.threshold_ = float(max(wrong, (wrong + right) / 2))
            self.model_ = self._fit_phones(frames, lexicon)
        self.vocabulary_ = sorted(set().union(*spoken))
        return self

    def check(self, items: Sequence[Any]) -> None:
        """Refuse prompts that cannot be checked, rather than let any words through."""
        lexicon = self.model_.lexicon_
        trained = set(self.model_.units_[self.model_.is_trained_].tolist())
        for row, words in enumerate(check_transcripts(items, lexicon)):
            for word in words:
                missing = min((set(v) - trained for v in lexicon[word]), key=len)
                if missing:
                    raise ValueError(
                        f"The word {word!r} in {describe(row, items[row])} cannot be "
                        f"checked: training lacked the phones {sorted(missing)}. "
                        "Prompt with other words, or fit on speech that has them."
                    )

    def passes(self, X: Sequence[Utterance]) -> np.ndarray:
        """Tell which recordings say their transcripts."""
        self.check(X)
        with threads(self.n_jobs):
            frames = prompt_frames(X, self.rate_)
            return _agreement(self.model_, frames) >= self.threshold_

    def _fit_phones(self, frames: np.ndarray, lexicon: Lexicon) -> SubwordHMM:
        phones = {p for word in lexicon.values() for variant in word for p in variant}
        per_phone = sum(len(utterance.data) for utterance in frames) / len(phones)
        n_mixtures = int(np.clip(per_phone // 200, 1, 8))
        return phone_model(lexicon, n_mixtures, self.random_state).fit(frames)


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


def prompt_frames(speech: Sequence[Utterance], rate: float) -> np.ndarray:
    """Return features that show the words more than the talker or microphone."""
    mel = MFCC(13, 26, energy=True, noise_floor=50, analysis_rate=rate)
    cepstra = mel.fit_transform(speech)
    for utterance in cepstra:
        level, shape = utterance.data[:, 0], utterance.data[:, 1:]
        level -= level.max()
        # Only part of the mean, since a short one says more of words than channel.
        shape -= shape.sum(axis=0) / (len(shape) + 30)
    return Deltas(order=2).fit_transform(cepstra)


def _agreement(model: SubwordHMM, frames: object) -> np.ndarray:
    free = copy(model).set_params(text_dependent=False)
    return model.score_samples(frames) - free.score_samples(frames)


def _with_wrong_words(frames: np.ndarray, lexicon: Lexicon) -> list[Utterance]:
    rng = np.random.default_rng(0)
    spoken = [split_words(utterance.transcript, lexicon) for utterance in frames]
    vocabulary = sorted(set().union(*spoken))
    if len(vocabulary) < 2:
        vocabulary = list(lexicon)
    mean_frames = np.mean([len(utterance.data) for utterance in frames])
    misread = []
    for trial in range(min(2000, 1 + int(200_000 / mean_frames))):
        i = trial % len(frames)
        words = rng.choice(vocabulary, len(spoken[i])).tolist()
        if words != spoken[i]:
            misread.append(Utterance(frames[i].data, transcript=" ".join(words)))
    return misread
