"""Search of a trained set of sub-word units, with or without the words."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._core import Batch
from .._kernels import Network, Transitions, viterbi
from ..io import Lexicon
from ._alignment import Paths
from ._grammar import (
    ANY_UNIT,
    Variants,
    bigram_loop,
    prompt_network,
    unit_loop,
    words_of,
)

#: Frames times states that one prompt may search: about three minutes of speech.
MAX_PROMPT_CELLS = 2**28

#: A network, and the utterances of a batch that follow it.
Route = tuple[Network, Any]


def best_paths(
    emissions: np.ndarray,
    offsets: np.ndarray,
    routes: Iterable[Route],
    transitions: Transitions,
    *,
    trace: bool,
) -> tuple[np.ndarray, Paths]:
    """Return each utterance's best log-likelihood and, if `trace`, its path.

    An utterance with no route, or too short for it, gets minus infinity.
    """
    totals = np.full(len(offsets) - 1, -np.inf)
    path = np.full((2, offsets[-1] if trace else 0), -1, np.int32)
    for network, which in routes:
        starts, stops = offsets[:-1][which], offsets[1:][which]
        totals[which] = viterbi(emissions, starts, stops, network, transitions, path)
    return totals, Paths(path[0], path[1] > 0)


@dataclass(frozen=True)
class Grammar:
    """The runs of units that an utterance may be. It knows nothing of their sound."""

    names: np.ndarray  # (n_units,)
    is_trained: np.ndarray  # (n_units,)
    n_states: int
    lexicon: Lexicon
    pause: int
    allows_unseen: bool  # whether any unit may play a phone that was not trained
    is_learned: bool  # whether the lexicon came from training tokens

    @property
    def trained(self) -> tuple[int, ...]:
        """The numbers of the units that training saw."""
        return tuple(np.flatnonzero(self.is_trained).tolist())

    def free(self, bigram: np.ndarray | None = None) -> Network:
        """Allow any run of trained units: equally likely, or by their `bigram`."""
        if bigram is None:
            return unit_loop(self.trained)
        return bigram_loop(self.trained, bigram)

    def prompted(
        self, batch: Batch, *, training: bool = False, lenient: bool = False
    ) -> list[Route]:
        """Route utterances through their words; if `lenient`, just those that can."""
        groups = defaultdict(list)
        for i, words in enumerate(words_of(batch, self.lexicon)):
            if not lenient or all(word in self.lexicon for word in words):
                groups[words].append(i)
        numbers = {name: unit for unit, name in enumerate(self.names.tolist())}
        if not training:
            numbers = {name: u for name, u in numbers.items() if self.is_trained[u]}
        routes, trained = [], self.trained
        for words, which in groups.items():
            name = batch.name(which[0])
            spelling = tuple(self._spell(word, numbers, name) for word in words)
            network = prompt_network(spelling, self.pause, trained)
            n_states = len(network.units) * self.n_states
            if n_states * batch.lengths[which].max() > MAX_PROMPT_CELLS:
                raise ValueError(
                    f"The {name}, with {len(words)} words, is too long to align: the "
                    "limit is about three minutes. Split it into sentences."
                )
            routes.append((network, np.array(which)))
        return routes

    def _spell(self, word: str, numbers: dict[str, int], utterance: str) -> Variants:
        """Return the word's variants, preferring those whose units all have numbers."""
        variants = pronunciations(self.lexicon, word, utterance, self.is_learned)
        spelled = [tuple(numbers.get(p, ANY_UNIT) for p in v) for v in variants]
        complete = [variant for variant in spelled if ANY_UNIT not in variant]
        if not complete and not self.allows_unseen:
            missing = [phone for phone in variants[0] if phone not in numbers]
            raise ValueError(
                f"The word {word!r} in {utterance} needs the phones {missing}, which "
                "the training speech lacks. Train on words that have them, or set "
                "unseen_phones='any'."
            )
        return tuple(complete or spelled)


def pronunciations(
    lexicon: Lexicon, word: str, utterance: str, is_learned: bool = False
) -> list[tuple[str, ...]]:
    """Look up a word of the named `utterance`, or say why it is missing."""
    if word in lexicon:
        return lexicon[word]
    cause = (
        "was never said in training, so acoustic units cannot spell it"
        if is_learned
        else "is not in the lexicon"
    )
    raise ValueError(f"The word {word!r} in {utterance} {cause}.")
