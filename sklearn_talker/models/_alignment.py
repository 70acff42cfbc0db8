"""Paths through the states and units of an HMM."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ._base import Statistics, equal_parts


class Alignment(NamedTuple):
    """One utterance's best path through an HMM, as segments and frame by frame.

    A segment is one unit of a `SubwordHMM`, or one stay in a state of the other HMMs.

    See Also
    --------
    AlignmentDisplay : Draws it over a spectrogram.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_talker import SubwordHMM
    >>> frames = np.random.default_rng(0).normal(np.repeat([0, 9, 0], 8)[:, None])
    >>> model = SubwordHMM(n_units=2, n_states=1, n_mixtures=1).fit([frames])
    >>> model.align([frames])[0].boundaries
    array([ 0,  8, 16, 24])
    """

    units: np.ndarray
    """The name of each segment's unit, or its state's number; shape (n_segments,)."""
    boundaries: np.ndarray
    """Segment ``i`` spans frames ``boundaries[i]:boundaries[i + 1]``."""
    states: np.ndarray
    """Each frame's state, counted within its unit if it has one; shape (n_frames,)."""

    @classmethod
    def of_states(cls, states: np.ndarray) -> "Alignment":
        """Make a segment of each run in a path of states."""
        starts = np.flatnonzero(np.diff(states, prepend=-1))
        return cls(states[starts], np.append(starts, len(states)), states)


class Paths(NamedTuple):
    """The paths of a whole batch, frame by frame."""

    states: np.ndarray  # unit * n_states + state, or -1 where there is no path
    begins: np.ndarray  # whether a unit begins

    @classmethod
    def linear(cls, units: np.ndarray, lengths: np.ndarray, n_states: int) -> "Paths":
        """Give each segment's frames in equal parts to the states of its unit."""
        states = np.repeat(units * n_states, lengths) + equal_parts(lengths, n_states)
        begins = np.zeros(len(states), bool)
        begins[(np.cumsum(lengths) - lengths)[lengths > 0]] = True
        return cls(states.astype(np.int32), begins)

    def statistics(
        self, offsets: np.ndarray, n_units: int, n_states: int
    ) -> Statistics:
        """Count the visits to each state, and the units that follow each unit.

        Row 0 of `pairs` counts first units, and row ``u + 1`` those after unit u.
        """
        arrives = self.begins | (np.diff(self.states, prepend=-1) != 0)
        visited = self.states[arrives & (self.states >= 0)]
        visits = np.bincount(visited, minlength=n_units * n_states)
        starts = np.flatnonzero(self.begins)
        units = self.states[starts] // n_states
        is_first = offsets[np.searchsorted(offsets, starts)] == starts
        rows = np.where(is_first, 0, np.roll(units, 1) + 1)
        pairs = np.bincount(rows * n_units + units, minlength=(n_units + 1) * n_units)
        return Statistics(
            visits=visits.reshape(n_units, n_states), pairs=pairs.reshape(-1, n_units)
        )

    def split(
        self, offsets: np.ndarray, names: np.ndarray, n_states: int
    ) -> list[Alignment]:
        """Return the alignment of each utterance."""
        alignments = []
        for start, stop in pairwise(offsets):
            states, starts = (
                self.states[start:stop],
                self.begins[start:stop].nonzero()[0],
            )
            units, boundaries = (
                states[starts] // n_states,
                np.append(starts, stop - start),
            )
            alignments.append(Alignment(names[units], boundaries, states % n_states))
        return alignments
