"""How well each word of a prompt fits the speech that is aligned with it."""

from collections.abc import Sequence
from copy import copy
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .._core import Utterance
from ..features import MFCC, Deltas
from ..io import split_words
from ..models import Alignment, SubwordHMM

_N_CEPSTRA = 13

#: Cepstra vary with the talker and the microphone more than their slopes do, so their
#: variances are widened by this factor.
_CEPSTRAL_WIDENING = 2

#: The log-likelihood that a reading pays for an extra word, lest a breath pass for one.
_INSERTION_COST = 20


class WordScores(NamedTuple):
    """One number for each word of a prompt."""

    n_frames: np.ndarray
    free_lead: np.ndarray  # log-likelihood of the best run of any units, less its own
    rival_lead: np.ndarray  # that of the best reading in rival words, less its own


def prompt_frames(speech: Sequence[Utterance], rate: float) -> np.ndarray:
    """Return features that show the words more than the talker or microphone.

    Saved verifiers depend on these, so a change here needs a new format version.
    """
    mel = MFCC(_N_CEPSTRA, 26, energy=True, noise_floor=50, analysis_rate=rate)
    cepstra = mel.fit_transform(speech)
    for utterance in cepstra:
        level, shape = utterance.data[:, 0], utterance.data[:, 1:]
        level -= level.max()
        # Only part of the mean, since a short one says more of words than channel.
        shape -= shape.sum(axis=0) / (len(shape) + 30)
    return Deltas(order=2).fit_transform(cepstra)


def score_words(
    model: SubwordHMM, frames: Sequence[Utterance], rivals: Sequence[str]
) -> list[WordScores]:
    """Cut each utterance into the words of its transcript, and score every piece."""
    model = copy(model)
    is_cepstrum = np.arange(model.n_features_in_) < _N_CEPSTRA
    model.covariances_ = model.covariances_ * _CEPSTRAL_WIDENING**is_cepstrum
    free = copy(model).set_params(text_dependent=False)
    # The rivals are searched at once, as the pronunciations of one word.
    rival = copy(model)
    rival.lexicon_ = {"any": [v for word in rivals for v in model.lexicon_[word]]}

    pieces: list[Utterance] = []
    firsts: list[int] = []  # the piece that starts each pair
    pairs, counts = [], []
    for utterance, alignment in zip(frames, model.align(frames), strict=True):
        own = _cut_into_words(model, utterance, alignment)
        firsts += range(len(pieces), len(pieces) + len(own) - 1)
        pairs += [a.with_data(np.vstack([a.data, b.data])) for a, b in pairwise(own)]
        pieces += own
        counts.append(len(own))

    prompted = _totals(model, pieces)
    # Another word may have been said in its place, or one more beside it...
    as_one = _totals(rival, pieces + pairs, "any")
    as_two = _totals(rival, pieces, "any any") - _INSERTION_COST
    leads = np.maximum(as_one[: len(pieces)], as_two) - prompted
    # ...or one word in place of two.
    left = np.array(firsts, np.intp)
    merged = as_one[len(pieces) :] - prompted[left] - prompted[left + 1]
    leads[left] = np.maximum(leads[left], merged)

    lengths = [len(piece.data) for piece in pieces]
    rows = np.array([lengths, _totals(free, pieces) - prompted, leads])
    return [WordScores(*part) for part in np.hsplit(rows, np.cumsum(counts)[:-1])]


def _totals(
    model: SubwordHMM, pieces: list[Utterance], transcript: str | None = None
) -> np.ndarray:
    """Return each piece's log-likelihood, along `transcript` or else its own."""
    X = [Utterance(p.data, transcript=transcript or p.transcript) for p in pieces]
    return model.score_samples(X) * [len(piece.data) for piece in pieces]


def _cut_into_words(
    model: SubwordHMM, utterance: Utterance, alignment: Alignment
) -> list[Utterance]:
    """Cut midway between words, unless the speech is too short to spell them all."""
    words = split_words(utterance.transcript or "", model.lexicon_)
    spoken = np.flatnonzero(alignment.units != model.units_[model.pause_])
    units = tuple(alignment.units[spoken])
    # For each number of units that the words so far can spell, where each word starts.
    readings: dict[int, list[int]] = {0: []}
    for word in words:
        readings = {
            start + len(variant): [*starts, start]
            for start, starts in readings.items()
            for variant in model.lexicon_[word]
            if units[start : start + len(variant)] == tuple(variant)
        }
    if len(units) not in readings:
        return [utterance]
    firsts, bounds = np.array(readings[len(units)][1:], int), alignment.boundaries
    cuts = (bounds[spoken[firsts - 1] + 1] + bounds[spoken[firsts]]) // 2
    pieces = zip(np.split(utterance.data, cuts), words, strict=True)
    return [Utterance(piece, transcript=word) for piece, word in pieces]
