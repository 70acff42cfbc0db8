"""Training an `Engine` on an excerpt of the talkers' speech."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from .._core import Utterance, thread_map
from ..features import MAX_DEFAULT_RATE
from ..io import Lexicon
from ._engine import Engine, is_wide
from ._features import Band, cut_pieces, prompt_frames
from ._listening import LOWEST_WIDE_RATE
from ._prompt import PromptChecker
from ._recordings import MIN_RATE, Recordings
from ._system import Material
from ._trials import MIN_TALKERS, train_calibrated

#: More talkers than this are enrolled, but do not train the engine.
MAX_TALKERS = 100

_NARROW_RATE = 8000
_SECONDS = 30  # of each talker for the systems; more brought no gain
_PROMPT_SECONDS = 60


class _Excerpt(NamedTuple):
    """One talker's share of the training."""

    narrow: list[np.ndarray]
    wide: list[np.ndarray]
    words: np.ndarray | None


def train_engine(
    recordings: Recordings,
    talkers: Sequence[Sequence[int]],
    lexicon: Lexicon | None,
    seed: int,
    progress: tqdm,
) -> Engine:
    """Train on the rows of each of `talkers`, advancing `progress` three steps."""
    rates = recordings.rates()
    narrow_rate = float(np.clip(rates.min(), MIN_RATE, _NARROW_RATE))
    wide_rate = float(min(np.quantile(rates, 0.5, method="higher"), MAX_DEFAULT_RATE))
    is_prompted = lexicon is not None and len(talkers) >= MIN_TALKERS

    def excerpt(rows: Sequence[int]) -> _Excerpt:
        speech = _spread([recordings.speech(row, narrow_rate) for row in rows])
        can_be_wide = wide_rate >= LOWEST_WIDE_RATE
        wide = [u for u in speech if can_be_wide and is_wide(u, wide_rate)]
        words = prompt_frames(speech, narrow_rate) if is_prompted else None
        return _Excerpt(_pieces(speech, narrow_rate), _pieces(wide, wide_rate), words)

    excerpts = thread_map(excerpt, talkers)
    narrow = [e.narrow for e in excerpts]
    bands = [(Band(narrow_rate), narrow)]
    wide = [e.wide for e in excerpts if e.wide]
    # A wide-band system needs most of the talkers, and enough for its own threshold.
    if len(wide) >= max(len(talkers) / 2, min(len(talkers), MIN_TALKERS)):
        telephone = Band(narrow_rate, is_telephone=True)
        bands = [(telephone, narrow), *bands, (Band(wide_rate), wide)]
    progress.update()

    trained = [
        train_calibrated(_materials(pieces, band, seed), band, seed)
        for band, pieces in bands
    ]
    systems, calibrations = map(list, zip(*trained, strict=True))
    progress.update()

    words = [e.words for e in excerpts if e.words is not None]
    prompt = PromptChecker.train(words, lexicon, seed) if lexicon and words else None
    progress.update()
    return Engine(systems, calibrations, prompt, len(talkers))


def _materials(
    talkers: list[list[np.ndarray]], band: Band, seed: int
) -> list[Material]:
    return thread_map(
        lambda i: Material.from_pieces(talkers[i], band, seed + i), range(len(talkers))
    )


def _spread(speech: list[Utterance]) -> list[Utterance]:
    seconds = sum(len(u.data) / (u.sample_rate or 1) for u in speech)
    return _evenly(speech, _PROMPT_SECONDS / seconds)


def _pieces(speech: Iterable[Utterance], rate: float) -> list[np.ndarray]:
    pieces = [piece for utterance in speech for piece in cut_pieces(utterance, rate)]
    chosen = _evenly(pieces, _SECONDS * rate / max(sum(map(len, pieces)), 1))
    return [piece.copy() for piece in chosen]  # a view would keep its whole recording


def _evenly(items: list, share: float) -> list:
    """Return a `share` of the items, evenly spaced from the first to the last."""
    count = int(np.ceil(len(items) * min(share, 1)))
    return [items[round(i)] for i in np.linspace(0, len(items) - 1, count)]
