"""Everything that the verifier learns apart from its enrolled talkers."""

from typing import NamedTuple

import numpy as np

from .._core import Utterance
from ._features import prompt_frames
from ._listening import has_bass, is_narrow_band, is_speech
from ._prompt import PromptChecker
from ._system import System
from ._trials import Calibration


class Voiceprint(NamedTuple):
    """An enrolled talker."""

    statistics: list[np.ndarray]  # a row for each of the engine's systems
    is_newcomer: bool  # whether the engine was trained without them


class Engine(NamedTuple):
    """A narrow-band system or, from wide-band training, one for each of three bands.

    A trial is scored in the widest band that both its claim and its talker fill.
    """

    systems: list[System]  # one, or telephone, narrow and wide
    calibrations: list[Calibration]
    prompt: PromptChecker | None
    n_talkers: int

    @property
    def lowest_rate(self) -> float:
        """The rate that all audio must have."""
        return self.systems[0].band.rate

    def statistics(self, speech: list[Utterance]) -> list[np.ndarray]:
        """Return what `speech` adds to a voiceprint."""
        bands = np.array([self._band(utterance) for utterance in speech])
        return [
            system.listen([speech[i] for i in np.flatnonzero(bands >= band)]).sum(
                axis=0
            )
            for band, system in enumerate(self.systems)
        ]

    def ratios(self, speech: list[Utterance], talkers: list[Voiceprint]) -> np.ndarray:
        """Return log-likelihood ratios, of shape (n_claims, n_talkers)."""
        bands = np.minimum.outer(
            [self._band(utterance) for utterance in speech],
            [self._talker_band(talker) for talker in talkers],
        )
        ratios = np.empty(bands.shape)
        for band, system in enumerate(self.systems):
            rows, columns = (
                np.flatnonzero((bands == band).any(axis)) for axis in (1, 0)
            )
            if len(rows):
                scores = system.scores(
                    system.listen([speech[i] for i in rows]),
                    np.array([talkers[j].statistics[band] for j in columns]),
                )
                is_newcomer = np.array([talkers[j].is_newcomer for j in columns])
                calibrated = self.calibrations[band].ratios(scores, is_newcomer)
                # A wider band comes later, and overwrites the pairs that it can score.
                ratios[np.ix_(rows, columns)] = calibrated - self._handicap(band)
        return ratios

    def threshold(self, false_accept_rate: float) -> float:
        """Return the ratio that so many of strangers' claims exceed."""
        return self.calibrations[-1].threshold(false_accept_rate)

    def confirm(self, speech: list[Utterance], accepted: np.ndarray) -> np.ndarray:
        """Keep the `accepted` claims that are speech, and say their prompts."""
        rows = [i for i in np.flatnonzero(accepted) if is_speech(speech[i])]
        confirmed = np.zeros(len(speech), bool)
        confirmed[rows] = True
        if rows and self.prompt is not None:
            frames = prompt_frames([speech[i] for i in rows], self.lowest_rate)
            confirmed[rows] = self.prompt.passes(frames)
        return confirmed

    def _handicap(self, band: int) -> float:
        """Return what a band's ratios must lose for one threshold to serve all."""
        own, widest = self.calibrations[band].tail, self.calibrations[-1].tail
        return max(own[0] - widest[0], 0) if len(widest) else 0.0

    def _band(self, speech: Utterance) -> int:
        if len(self.systems) == 1:
            return 0
        return (
            2 if is_wide(speech, self.systems[2].band.rate) else int(has_bass(speech))
        )

    def _talker_band(self, talker: Voiceprint) -> int:
        """Return the widest band that holds at least half of the talker's speech."""
        pairs = zip(self.systems, talker.statistics, strict=True)
        counts = [system.n_frames(row[None])[0] for system, row in pairs]
        return sum(int(count >= counts[0] / 2) for count in counts[1:])


def is_wide(speech: Utterance, rate: float) -> bool:
    """Tell whether `speech` fills the band of a system that analyses at `rate`."""
    return (speech.sample_rate or 0) >= rate and not is_narrow_band(speech)
