"""Baum-Welch training, scoring and decoding, shared by the ergodic HMMs."""

from abc import abstractmethod
from bisect import bisect
from typing import Any, ClassVar

import numpy as np

from .._core import Batch, integer, one_of
from .._kernels import Transitions, forward_backward, lbg, lbg_by_state
from ._alignment import Alignment
from ._base import IterativeModel, Statistics, equal_parts, probabilities
from ._decoder import best_paths
from ._grammar import bigram_loop


class MarkovModel(IterativeModel):
    """An HMM in which any state may follow any other; a subclass gives emissions."""

    _rules: ClassVar = IterativeModel._rules | {
        "n_states": integer(1, 1024),
        "init": one_of("lbg", "uniform"),
    }

    n_states: int
    init: str

    @abstractmethod
    def _start_emissions(self, batch: Batch, rng: np.random.RandomState) -> Statistics:
        """Return emission statistics from a first guess at each frame's state."""

    @abstractmethod
    def _log_emissions(self, batch: Batch) -> np.ndarray:
        """Return float32 log densities, of shape (n_states, n_frames)."""

    @abstractmethod
    def _soft_statistics(self, batch: Batch, occupancy: np.ndarray) -> Statistics:
        """Return emission statistics, given each state's share of each frame."""

    @abstractmethod
    def _maximize_emissions(self) -> None:
        """Set the emission parameters from `statistics_`."""

    def align(self, X: Any) -> list[Alignment]:
        """Return each utterance's likeliest path of states, by Viterbi search.

        Parameters
        ----------
        X : list of Utterance or 2-D array, or array of shape (n, n_frames, n_features)
            The utterances, as frames.

        Returns
        -------
        alignments : list of Alignment
            In each, `states` has every frame's state, and `units` and `boundaries`
            have the runs of one state.
        """
        return [
            Alignment.of_states(states)
            for block in self._check(X).blocks()
            for states in block.unpack(self._best_states(block))
        ]

    def state_posteriors(self, X: Any) -> list[np.ndarray]:
        """Return each state's probability at each frame, given the whole utterance.

        Parameters
        ----------
        X : list of Utterance or 2-D array, or array of shape (n, n_frames, n_features)
            The utterances, as frames.

        Returns
        -------
        posteriors : list of ndarray of shape (n_frames, n_states)
            One array for each utterance, by forward-backward. Rows sum to 1.
        """
        return [
            posteriors
            for block in self._check(X).blocks()
            for posteriors in block.unpack(self._recurse(block, backward=True)[1].T)
        ]

    def _best_states(self, batch: Batch) -> np.ndarray:
        # To the search, a state is a unit that lasts one frame, and the chain a bigram.
        n_states = len(self.startprob_)
        network = bigram_loop(
            range(n_states), np.vstack([self.startprob_, self.transmat_])
        )
        never, always = np.full((n_states, 1), -np.inf), np.zeros((n_states, 1))
        _, paths = best_paths(
            self._log_emissions(batch),
            batch.offsets,
            [(network, slice(None))],
            Transitions(stay=never, leave=always, skip=0.0),
            trace=True,
        )
        return paths.states

    def _walk(self, draws: np.ndarray) -> np.ndarray:
        """Return a run of the chain, with one step for each uniform draw."""
        rows = np.vstack([self.transmat_, self.startprob_])
        limits, states = rows.cumsum(axis=1)[:, :-1].tolist(), [-1]
        for draw in draws.tolist():
            states.append(bisect(limits[states[-1]], draw))
        return np.array(states[1:])

    def _initialize(self, batch: Batch, rng: np.random.RandomState) -> None:
        self.statistics_ = self._start_emissions(batch, rng)
        self._maximize_emissions()
        self.startprob_ = probabilities(np.ones(self.n_states))
        self.transmat_ = probabilities(np.ones((self.n_states, self.n_states)))

    def _first_labels(
        self,
        batch: Batch,
        frames: np.ndarray,
        n_mixtures: int,
        rng: np.random.RandomState,
    ) -> np.ndarray:
        """Guess ``state * n_mixtures + mixture`` for each of the batch's `frames`."""
        if self.init == "uniform":
            return equal_parts(batch.lengths, self.n_states * n_mixtures)
        noise = rng.standard_normal((self.n_states + n_mixtures, frames.shape[1]))
        states = lbg(frames, noise[n_mixtures:], 10, 0.01)[1]
        return lbg_by_state(frames, states, noise[:n_mixtures])

    def _recurse(self, batch: Batch, *, backward: bool) -> tuple[np.ndarray, ...]:
        emissions = self._log_emissions(batch)
        return forward_backward(
            emissions, batch.offsets, self.startprob_, self.transmat_, backward
        )

    def _expect(self, batch: Batch) -> Statistics:
        totals, occupancy, transitions = self._recurse(batch, backward=True)
        statistics = self._soft_statistics(batch, occupancy)
        statistics.starts = occupancy[:, batch.offsets[:-1]].sum(axis=1, dtype=float)
        statistics.transitions, statistics.log_likelihood = transitions, totals.sum()
        return statistics

    def _maximize(self) -> None:
        # The prior keeps every move possible, even if training never made it.
        self.startprob_ = probabilities(self.statistics_.starts, prior=1e-3)
        self.transmat_ = probabilities(self.statistics_.transitions, prior=1e-3)
        self._maximize_emissions()

    def _score(self, batch: Batch) -> np.ndarray:
        return self._recurse(batch, backward=False)[0] / batch.lengths
