"""Everyone whom a verifier has a model of, and what it knows of their recordings."""

from collections.abc import Iterable, Sequence
from functools import partial
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np

from .._core import Rule, Utterance, label_array, object_array, thread_map
from ..features import WIDE, band_of, seconds_of
from ._surroundings import N_TRAITS, murk_and_echo, traits_of

LABEL = Rule(
    "text or a number", lambda v: isinstance(v, str | Real | np.bool_) and v == v
)

_FEW_TALKERS = 15


class Voices(NamedTuple):
    """A row for each voice, in the order of the scorers' columns."""

    ids: np.ndarray  # rising integers, by which the scorers know them
    labels: np.ndarray  # objects; None for the nameless
    is_enrolled: np.ndarray  # the others only show what strangers score
    is_trained: np.ndarray  # whether they came with `fit`
    seconds: np.ndarray  # of speech
    narrow_seconds: np.ndarray  # of which so many lack the treble
    traits: np.ndarray  # (n_voices, N_TRAITS): of their surroundings
    murk: np.ndarray  # the share of their average moment that is other sounds
    echo: np.ndarray  # the share of their spectrum that echoes cover
    kinship: np.ndarray  # how like the training talkers they score; 1 is typical
    self_score: np.ndarray  # of their pieces of speech with each other; 0 if unknown
    shrillness: np.ndarray  # to a network, as `Backend.shrillness` says; 0 without one
    traced_seconds: np.ndarray  # which those measures average; version 1 traced none

    @classmethod
    def blank(
        cls,
        labels: Sequence[Any],
        first_id: int = 0,
        *,
        is_enrolled: Any = True,
        is_trained: Any = False,
    ) -> Self:
        """Return voices of whom nothing has been heard."""
        n = len(labels)
        return cls(
            first_id + np.arange(n),
            object_array(labels),
            np.full(n, is_enrolled, bool),
            np.full(n, is_trained, bool),
            np.zeros(n),
            np.zeros(n),
            np.zeros((n, N_TRAITS), np.float32),
            np.zeros(n),
            np.zeros(n),
            np.ones(n),
            np.zeros(n),
            np.zeros(n),
            np.zeros(n),
        )

    @classmethod
    def of(
        cls,
        talkers: Iterable[Sequence[Utterance]],
        first_id: int = 0,
        *,
        is_trained: bool = False,
    ) -> "Voices":
        """Return a nameless voice for the speech of each of some talkers."""
        blank = cls.blank([None], is_trained=is_trained)
        heard = thread_map(partial(blank.hearing, 0), talkers)
        voices = cls.blank([]).joined(*heard)
        return voices._replace(ids=first_id + np.arange(len(heard)))

    @property
    def next_id(self) -> int:
        """An id above all of those in use."""
        return int(self.ids[-1]) + 1 if len(self.ids) else 0

    @property
    def is_narrow(self) -> np.ndarray:
        """Whether most of each voice's speech lacks the treble."""
        return self.narrow_seconds > self.seconds / 2

    @property
    def has_few_trained(self) -> bool:
        """Whether scores, being centred on them, make them all unlike each other."""
        return bool(self.is_trained.sum() < _FEW_TALKERS)

    def enrolled(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the sorted labels of the enrolled talkers, and their rows."""
        rows = np.flatnonzero(self.is_enrolled)
        labels = label_array(self.labels[rows].tolist())
        order = np.argsort(labels)
        return labels[order], rows[order]

    def find(self, label: Any) -> int | None:
        """Return the row of the voice with that label, if there is one."""
        if not LABEL.allows(label):
            return None
        rows = np.flatnonzero(self.labels == object_array([label]))
        return int(rows[0]) if len(rows) else None

    def row_of(self, talker: Any) -> int:
        """Return the row of an enrolled talker."""
        row = self.find(talker)
        if row is None or not self.is_enrolled[row]:
            raise ValueError(
                f"The talker {talker!r} is not enrolled. Those who are begin with "
                f"{self.enrolled()[0][:3].tolist()}."
            )
        return row

    def take(self, rows: Any) -> "Voices":
        """Return some of the voices."""
        return Voices(*(column[rows] for column in self))

    def judges_of(self, row: int) -> "Voices":
        """Return the voices, of whom only those count as trained who can judge one."""
        is_able = not (self.is_trained[row] and self.has_few_trained)
        is_other = self.ids != self.ids[row]
        return self._replace(is_trained=self.is_trained & is_other & is_able)

    def joined(self, *later: "Voices") -> "Voices":
        """Return these voices and then those, whose ids must be higher."""
        return Voices(*map(np.concatenate, zip(self, *later, strict=True)))

    def hearing(
        self, row: int, speech: Sequence[Utterance], kinship: float = 1
    ) -> "Voices":
        """Return the voices once one of them has said some more."""
        seconds = seconds_of(speech)
        new = Voices(*(column.copy() for column in self))
        new.seconds[row] += seconds.sum()
        new.narrow_seconds[row] += seconds @ is_narrow(speech)
        new.traced_seconds[row] += seconds.sum()
        share = seconds.sum() / new.traced_seconds[row]
        columns = new.traits, new.murk, new.echo, new.kinship
        measures = traits_of(speech), *murk_and_echo(speech), kinship
        for column, measure in zip(columns, measures, strict=True):
            column[row] = (1 - share) * column[row] + share * measure
        return new


def is_narrow(speech: Sequence[Utterance]) -> np.ndarray:
    """Tell which recordings lack the treble."""
    return np.array([band_of(utterance) != WIDE for utterance in speech])
