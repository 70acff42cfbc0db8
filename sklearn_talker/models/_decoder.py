"""Search of a trained set of sub-word units, with or without the words."""

from collections import defaultdict
from typing import Any

import numpy as np

from .._core import Batch
from .._kernels import Network, Transitions, viterbi
from ..io import Lexicon
from ._alignment import Paths
from ._gaussian import GaussianModel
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


class UnitDecoder(GaussianModel):
    """The half of `SubwordHMM` that finds paths; the other half trains."""

    units: str
    bigram: bool
    skip_probability: float
    unseen_phones: str

    units_: np.ndarray
    lexicon_: Lexicon
    pause_: int
    stay_: np.ndarray
    bigram_: np.ndarray
    is_trained_: np.ndarray

    def _search(
        self, batch: Batch, routes: list[Route], *, trace: bool = False
    ) -> tuple[np.ndarray, Paths]:
        """Return each best path's log-likelihood and, if `trace`, the paths."""
        emissions = self._log_emissions(batch)
        skip = float(np.log(self.skip_probability))
        transitions = Transitions(np.log(self.stay_), np.log1p(-self.stay_), skip)
        totals = np.full(len(batch), -np.inf)
        path = np.full((2, batch.n_frames if trace else 0), -1, np.int32)
        for network, which in routes:
            starts, stops = batch.offsets[:-1][which], batch.offsets[1:][which]
            totals[which] = viterbi(
                emissions, starts, stops, network, transitions, path
            )
        return totals, Paths(path[0], path[1] > 0)

    def _free_routes(self, *, bigram: bool) -> list[Route]:
        units = tuple(np.flatnonzero(self.is_trained_).tolist())
        network = bigram_loop(units, self.bigram_) if bigram else unit_loop(units)
        return [(network, slice(None))]

    def _prompt_routes(
        self, batch: Batch, *, training: bool = False, lenient: bool = False
    ) -> list[Route]:
        """Route utterances through their words; if `lenient`, just those that can."""
        groups = defaultdict(list)
        for i, words in enumerate(words_of(batch, self.lexicon_)):
            if not lenient or all(word in self.lexicon_ for word in words):
                groups[words].append(i)
        trained = tuple(np.flatnonzero(self.is_trained_).tolist())
        numbers = {name: unit for unit, name in enumerate(self.units_.tolist())}
        if not training:
            numbers = {name: u for name, u in numbers.items() if self.is_trained_[u]}
        routes = []
        for words, which in groups.items():
            name = batch.name(which[0])
            spelling = tuple(self._spell(word, numbers, name) for word in words)
            network = prompt_network(spelling, self.pause_, trained)
            n_states = len(network.units) * self.stay_.shape[1]
            if n_states * batch.lengths[which].max() > MAX_PROMPT_CELLS:
                raise ValueError(
                    f"The {name}, with {len(words)} words, is too long to align: the "
                    "limit is about three minutes. Split it into sentences."
                )
            routes.append((network, np.array(which)))
        return routes

    def _spell(self, word: str, numbers: dict[str, int], utterance: str) -> Variants:
        """Return the word's variants, preferring those whose units all have numbers."""
        variants = self._pronunciations(word, utterance)
        spelled = [tuple(numbers.get(p, ANY_UNIT) for p in v) for v in variants]
        complete = [variant for variant in spelled if ANY_UNIT not in variant]
        if not complete and self.unseen_phones == "error":
            missing = [phone for phone in variants[0] if phone not in numbers]
            raise ValueError(
                f"The word {word!r} in {utterance} needs the phones {missing}, which "
                "the training speech lacks. Train on words that have them, or set "
                "unseen_phones='any'."
            )
        return tuple(complete or spelled)

    def _pronunciations(self, word: str, utterance: str) -> list[tuple[str, ...]]:
        if word in self.lexicon_:
            return self.lexicon_[word]
        cause = (
            "is not in the lexicon"
            if self.units == "phone"
            else "was never said in training, so acoustic units cannot spell it"
        )
        raise ValueError(f"The word {word!r} in {utterance} {cause}.")
