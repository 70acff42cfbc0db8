"""Checking that the words spoken are those of the prompt."""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple, Self

import numpy as np

from .._core import Utterance
from ..io import Lexicon, split_words
from ..models import SubwordHMM
from ._recordings import Recordings

_WRONG_WORDS_RATE = 0.015
_WRONG_PROMPTS = 2000  # tried in setting the threshold, if there are words for them
_WRONG_FRAMES = 200_000  # and no more speech than this


def phone_model(lexicon: Lexicon, n_mixtures: int, seed: int = 0) -> SubwordHMM:
    """Return the unfitted talker-independent model."""
    return SubwordHMM(
        "phone",
        n_mixtures=n_mixtures,
        lexicon=lexicon,
        text_dependent=True,
        unseen_phones="any",
        tol=0.05,
        random_state=seed,
    )


class PromptChecker(NamedTuple):
    """Compare the path through the prompt with the best path through any phones.

    Wrong words lower the talker's and the background's likelihood alike, so a talker
    score cannot see them.
    """

    model: SubwordHMM
    threshold: float

    @classmethod
    def train(cls, talkers: Sequence[np.ndarray], lexicon: Lexicon, seed: int) -> Self:
        """Learn from each talker's `prompt_frames`, with a third held out at first."""
        held = np.concatenate(talkers[::3])
        rest = np.concatenate([own for i, own in enumerate(talkers) if i % 3])
        trial = _fit_phones(rest, lexicon, seed)
        right = np.quantile(_agreement(trial, held), 0.01)
        misread = _with_wrong_words(held, lexicon, np.random.default_rng(seed))
        scores = _agreement(trial, misread) if misread else [right]
        wrong = np.quantile(scores, 1 - _WRONG_WORDS_RATE)
        # Long prompts leave a gap between the two, and partly wrong ones fall in it.
        threshold = float(max(wrong, (wrong + right) / 2))
        return cls(_fit_phones(np.concatenate(talkers), lexicon, seed), threshold)

    def check(self, recordings: Recordings) -> None:
        """Refuse prompts that cannot be checked, rather than let any words through."""
        lexicon = self.model.lexicon_
        trained = set(self.model.units_[self.model.is_trained_].tolist())
        for row, words in enumerate(check_transcripts(recordings, lexicon)):
            for word in words:
                missing = min((set(v) - trained for v in lexicon[word]), key=len)
                if missing:
                    raise ValueError(
                        f"The word {word!r} in {recordings.name(row)} cannot be "
                        f"checked: training lacked the phones {sorted(missing)}. "
                        "Prompt with other words, or fit on speech that has them."
                    )

    def passes(self, frames: np.ndarray) -> np.ndarray:
        """Tell which utterances of `prompt_frames` say their transcripts."""
        return _agreement(self.model, frames) >= self.threshold


def check_transcripts(recordings: Recordings, lexicon: Lexicon) -> list[list[str]]:
    """Return each recording's words, all of which must be there and in the lexicon."""
    transcripts = []
    for row, item in enumerate(recordings.items):
        words = split_words(getattr(item, "transcript", None) or "", lexicon)
        if not words:
            raise ValueError(
                f"The {recordings.name(row)} has no transcript, and a verifier with a "
                "lexicon needs the prompt. Pass load_audio(path, transcript=...)."
            )
        for word in words:
            if word not in lexicon:
                name = recordings.name(row)
                raise ValueError(f"The word {word!r} in {name} is not in the lexicon.")
        transcripts.append(words)
    return transcripts


def _fit_phones(frames: np.ndarray, lexicon: Lexicon, seed: int) -> SubwordHMM:
    phones = {
        p for variants in lexicon.values() for variant in variants for p in variant
    }
    per_phone = sum(len(utterance.data) for utterance in frames) / len(phones)
    return phone_model(lexicon, int(np.clip(per_phone // 200, 1, 8)), seed).fit(frames)


def _agreement(model: SubwordHMM, frames: object) -> np.ndarray:
    free = copy(model).set_params(text_dependent=False)
    return model.score_samples(frames) - free.score_samples(frames)


def _with_wrong_words(
    frames: np.ndarray, lexicon: Lexicon, rng: np.random.Generator
) -> list[Utterance]:
    """Give the utterances other prompts of their length, from the words spoken."""
    spoken = [split_words(utterance.transcript, lexicon) for utterance in frames]
    vocabulary = sorted(set().union(*spoken))
    if len(vocabulary) < 2:
        vocabulary = list(lexicon)
    mean_frames = np.mean([len(utterance.data) for utterance in frames])
    misread = []
    for trial in range(min(_WRONG_PROMPTS, 1 + int(_WRONG_FRAMES / mean_frames))):
        i = trial % len(frames)
        words = [
            vocabulary[k] for k in rng.integers(len(vocabulary), size=len(spoken[i]))
        ]
        if words != spoken[i]:
            misread.append(Utterance(frames[i].data, transcript=" ".join(words)))
    return misread
