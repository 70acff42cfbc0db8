"""The networks that the HMMs search: unit loops and prompts."""

from collections.abc import Container, Sequence
from functools import lru_cache
from itertools import count, pairwise

import numpy as np

from .._core import Batch
from .._kernels import Network
from ..io import split_words

#: Stands for a phone that any trained unit may play.
ANY_UNIT = -1

#: The pronunciations of one word, as unit numbers.
Variants = tuple[tuple[int, ...], ...]


@lru_cache(maxsize=64)
def unit_loop(units: tuple[int, ...]) -> Network:
    """Allow any run of `units`, each equally likely."""
    return Network.from_arcs((0, 0, unit, -np.log(len(units))) for unit in units)


def bigram_loop(units: Sequence[int], bigram: np.ndarray) -> Network:
    """Allow any run of `units`, with `bigram` laid out as `Paths` counts pairs."""
    before = [0, *(unit + 1 for unit in units)]
    jumps = np.full((len(before), len(before)), -np.inf)
    with np.errstate(divide="ignore"):  # a move may be impossible
        jumps[1:] = np.log(bigram[np.ix_(before, units)]).T
    arcs = ((j, j, unit, 0.0) for j, unit in enumerate(units, start=1))
    return Network.from_arcs(arcs, jumps)


@lru_cache(maxsize=4096)
def prompt_network(
    words: tuple[Variants, ...], pause: int, trained: tuple[int, ...]
) -> Network:
    """Allow any variant of each word in turn, with optional pauses around each."""
    junctions = count(1)
    arcs, before = [(0, 0, pause, 0.0)], 0
    for variants in words:
        insides = [[next(junctions) for _ in variant[1:]] for variant in variants]
        after = next(junctions)
        for variant, inside in zip(variants, insides, strict=True):
            steps = pairwise([before, *inside, after])
            for phone, (source, target) in zip(variant, steps, strict=True):
                units = trained if phone == ANY_UNIT else [phone]
                arcs += [(source, target, unit, -np.log(len(units))) for unit in units]
        arcs.append((after, after, pause, 0.0))
        before = after
    return Network.from_arcs(arcs)


def words_of(batch: Batch, vocabulary: Container[str]) -> list[tuple[str, ...]]:
    """Return the words of each utterance, all of which must have some."""
    transcripts = batch.transcripts()
    words = {t: tuple(split_words(t or "", vocabulary)) for t in set(transcripts)}
    for i, transcript in enumerate(transcripts):
        if not words[transcript]:
            raise ValueError(
                f"The {batch.name(i)} has no transcript, which phone units and "
                "text-dependent scoring need. Pass load_audio(path, transcript=...) or "
                "Utterance(data, transcript=...)."
            )
    return [words[transcript] for transcript in transcripts]
