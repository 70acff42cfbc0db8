"""Spelling words in acoustic units, from a talker's own tokens of them."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from .._core import Batch
from ..io import Lexicon
from ._alignment import Alignment
from ._grammar import words_of

#: The name of the phone unit that stands for silence.
PAUSE = "sil"

#: Spellings kept for a word, which bounds the search however much speech is added.
MAX_VARIANTS = 16

_PARTS_OF_WORD = 3

#: The words of an utterance, each with the frames where it starts and stops.
Spans = list[tuple[str, float, float]]


def pause_unit(alignments: list[Alignment]) -> str:
    """Return the acoustic unit most like silence: the commonest at the two ends."""
    ends = Counter(unit for a in alignments for unit in a.units[[0, -1]].tolist())
    return ends.most_common(1)[0][0]


def learn_lexicon(
    known: Lexicon, spans: list[Spans], alignments: list[Alignment], pause: str
) -> Lexicon:
    """Return `known` with the units that were decoded for each token of each word."""
    spellings = defaultdict(list, {word: list(known[word]) for word in known})
    for tokens, alignment in zip(spans, alignments, strict=True):
        middles = (alignment.boundaries[:-1] + alignment.boundaries[1:]) / 2
        for word, start, stop in tokens:
            units = alignment.units[(start <= middles) & (middles < stop)].tolist()
            if not units:
                units = [alignment.units[np.abs(middles - start).argmin()].item()]
            # Pauses around a word are optional, so they are no part of its spelling.
            spoken = [i for i, unit in enumerate(units) if unit != pause] or [0]
            spellings[word].append(tuple(units[spoken[0] : spoken[-1] + 1]))
    return {word: _spread(variants) for word, variants in spellings.items()}


def _spread(variants: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Keep at most `MAX_VARIANTS` distinct spellings, from the oldest to the newest."""
    distinct = list(dict.fromkeys(variants))
    kept = np.linspace(0, len(distinct) - 1, min(len(distinct), MAX_VARIANTS))
    return [distinct[round(i)] for i in kept]


def word_spans(batch: Batch, aligner: Any) -> list[Spans]:
    """Find the words of each utterance.

    Connected words are told apart by `aligner`, a throwaway `SubwordHMM` that is given
    private units for each word. Where it cannot, they get equal spans.
    """
    transcripts = words_of(batch, ())
    bounds = [
        np.linspace(0, length, len(words) + 1).repeat(2)[1:-1].reshape(-1, 2)
        for length, words in zip(batch.lengths, transcripts, strict=True)
    ]
    n_words = np.array([len(words) for words in transcripts])
    if n_words.max() > 1 and batch.n_frames >= 2 * _PARTS_OF_WORD * n_words.sum():
        lexicon = {
            word: [f"{number}:{part}" for part in range(_PARTS_OF_WORD)]
            for number, word in enumerate(sorted(set().union(*transcripts)))
        }
        aligner.set_params(units="phone", n_states=2, n_mixtures=1, lexicon=lexicon)
        aligner.set_params(text_dependent=True, unseen_phones="any")
        for i, alignment in enumerate(aligner.fit(batch).align(batch)):
            parts = np.flatnonzero(alignment.units != PAUSE)
            if len(parts) == _PARTS_OF_WORD * n_words[i]:
                first, last = parts.reshape(-1, _PARTS_OF_WORD)[:, [0, -1]].T
                bounds[i] = alignment.boundaries[np.column_stack([first, last + 1])]
    return [
        list(zip(words, *limits.T, strict=True))
        for words, limits in zip(transcripts, bounds, strict=True)
    ]
