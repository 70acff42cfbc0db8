"""The talker-independent part of the verifier, for audio of one bandwidth."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from .._core import Utterance
from ._augmentation import change_speed, degrade
from ._features import STREAM_WIDTHS, Band, Piece, analyze, cut_pieces
from ._supervectors import Space

_OTHER_SPEEDS = (0.9, 1.1)
_PIECES_AT_ONCE = 32


class Material(NamedTuple):
    """What one talker gives to training."""

    voices: list[list[Piece]]  # as spoken, then at each other speed
    degraded: list[Piece]

    @classmethod
    def from_pieces(cls, pieces: list[np.ndarray], band: Band, seed: int) -> Self:
        """Analyse waveforms and their altered copies."""
        rng = np.random.default_rng(seed)
        speeds = ([change_speed(p, speed) for p in pieces] for speed in _OTHER_SPEEDS)
        return cls(
            [analyze(voice, band) for voice in (pieces, *speeds)],
            analyze([degrade(piece, band.rate, rng) for piece in pieces], band),
        )


class System(NamedTuple):
    """A `Space` for each stream of features, whose scores are averaged.

    Claims and talkers are both rows of statistics, with the streams end to end.
    """

    band: Band
    spaces: list[Space]

    @classmethod
    def train(cls, talkers: Sequence[Material], band: Band, seed: int) -> Self:
        """Train the space of each stream."""

        def space(stream: int) -> Space:
            voices = [_pick(v, stream) for talker in talkers for v in talker.voices]
            copies = [_pick(talker.degraded, stream) for talker in talkers]
            return Space.train(voices, copies, seed)

        return cls(band, [space(stream) for stream in range(len(STREAM_WIDTHS))])

    @property
    def bounds(self) -> list[int]:
        """Where each stream starts in a row of statistics, and then the row's size."""
        sizes = (s.center.size + len(s.center) for s in self.spaces)
        return np.cumsum([0, *sizes]).tolist()

    def summarize(self, groups: Sequence[Sequence[Piece]]) -> np.ndarray:
        """Return a row of statistics for each group of pieces."""
        parts = (
            space.background.statistics([_pick(group, stream) for group in groups])
            for stream, space in enumerate(self.spaces)
        )
        return np.hstack([part.reshape(len(groups), -1) for part in parts])

    def listen(self, speech: Sequence[Utterance]) -> np.ndarray:
        """Return a row of statistics for each utterance, however long."""
        rows = np.zeros((len(speech), self.bounds[-1]), np.float32)
        pieces = [
            (i, p) for i, u in enumerate(speech) for p in cut_pieces(u, self.band.rate)
        ]
        for first in range(0, len(pieces), _PIECES_AT_ONCE):
            owners, waveforms = zip(
                *pieces[first : first + _PIECES_AT_ONCE], strict=True
            )
            summaries = self.summarize([[p] for p in analyze(waveforms, self.band)])
            for owner, summary in zip(owners, summaries, strict=True):
                rows[owner] += summary
        return rows

    def n_frames(self, rows: np.ndarray) -> np.ndarray:
        """Return how many frames each row of statistics has counted."""
        return self._split(rows)[0][..., 0].sum(axis=1, dtype=float)

    def scores(self, claims: np.ndarray, talkers: np.ndarray) -> np.ndarray:
        """Return uncalibrated scores, of shape (n_claims, n_talkers)."""
        streams = zip(
            self.spaces, self._split(claims), self._split(talkers), strict=True
        )
        scores = np.mean([space.scores(a, b) for space, a, b in streams], axis=0)
        # A stranger's chance likeness does not average out as noise does, so it stands
        # out more in a long claim. This keeps one threshold right for every length.
        seconds = np.clip(self.n_frames(claims) / 100, 1, 30)
        return scores / (1 + 0.1 * np.log(seconds))[:, None]

    def _split(self, rows: np.ndarray) -> list[np.ndarray]:
        return [
            rows[:, start:stop].reshape(len(rows), len(space.center), -1)
            for space, (start, stop) in zip(
                self.spaces, pairwise(self.bounds), strict=True
            )
        ]


def _pick(pieces: Sequence[Piece], stream: int) -> list[np.ndarray]:
    return [piece[stream] for piece in pieces]
