"""The sub-word unit HMM of Rosenberg, Lee, Soong and McGee."""

from typing import Any, ClassVar, Self

import numpy as np

from .._core import FLAG, NONE, POSITIVE, Batch, integer, number, one_of, require_frames
from .._kernels import Transitions, lbg, lbg_by_state, likeliest_gaussians, segment
from ..io import Lexicon, check_lexicon
from ._alignment import Alignment, Paths
from ._base import Statistics, equal_parts, probabilities
from ._decoder import Grammar, Route, best_paths, pronunciations
from ._gaussian import GaussianModel
from ._grammar import words_of
from ._tokens import PAUSE, learn_lexicon, pause_unit, word_spans

#: What an utterance too short for its prompt loses, per frame, from its free score.
NO_PATH_PENALTY = 20.0


class SubwordHMM(GaussianModel):
    """A talker as a set of left-to-right sub-word units.

    Acoustic units come from the signal alone: utterances are cut into segments of
    least distortion, which are clustered. Phone units come from transcripts, which are
    first laid evenly over their utterances. Segmental k-means then trains both: LBG
    forms each state's mixtures, and each pass realigns the speech and gives every frame
    to the likeliest Gaussian of its state, until the likelihood stops rising. The score
    is the log-likelihood per frame of the best path.

    Parameters
    ----------
    units : {"acoustic", "phone"}, default="acoustic"
        The kind of unit. Phone units need a transcript on every training utterance.
    n_units : int, default=16
        Acoustic units. Phone units number the lexicon's phones, plus one for pauses.
    n_states : int, default=3
        States a unit.
    n_mixtures : int, default=2
        Gaussians a state.
    lexicon : path or mapping, default=None
        Pronunciations for phone units; by default, those of the English digits.
    text_dependent : bool, default=False
        Whether a path must follow the utterance's transcript, with optional pauses.
        Acoustic units learn each word's spellings from the training tokens. An
        utterance with fewer frames than units to visit scores 20 below its free score.
    bigram : bool, default=False
        Whether free paths follow a learned unit bigram, or equally likely units.
    segment_rate : float, default=12.5
        Segments a second in the first segmentation for acoustic units.
    n_segments : int, default=None
        Segments an utterance, in place of `segment_rate`.
    max_distortion : float, default=None
        Use the fewest segments whose mean squared distance from their centroids is at
        most this, in place of `segment_rate`.
    skip_probability : float, default=0.001
        The factor paid for each state skipped at the start or end of a unit.
    unseen_phones : {"error", "any"}, default="error"
        What a prompt does with a phone that training lacked: fail, or let any unit in.
    variance_floor : float, default=0.25
        The least variance, as a fraction of that feature's variance in training. It is
        high because a state sees few frames, from few contexts.
    max_iter : int, default=100
        Most passes of segmental k-means.
    tol : float, default=0.02
        Training stops when the log-likelihood per frame gains less. With 0, it runs
        all `max_iter` iterations.
    random_state : int, RandomState instance or None, default=0
        Seeds the clustering of segments and of each state's frames.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    units_ : ndarray of str, of shape (n_units,)
        Names of the units.
    lexicon_ : dict of str to list of tuple of str
        Each word's spellings in units.
    pause_ : int
        The index of the unit that stands for pauses. Acoustic units have -1 until they
        learn words.
    is_trained_ : ndarray of bool, of shape (n_units,)
        Which units the training speech had.
    stay_ : ndarray of shape (n_units, n_states)
        Probability of staying in a state for another frame.
    weights_ : ndarray of shape (n_units, n_states, n_mixtures)
        Mixture weights.
    means_, covariances_ : ndarray of shape (n_units, n_states, n_mixtures, n_features)
        Means and variances.
    bigram_ : ndarray of shape (n_units + 1, n_units)
        Probability of each unit at the start (row 0) and after each unit.
    background_ : SubwordHMM or None
        The model that `adapt` made this one from, or None after `fit`.
    log_likelihood_curve_ : ndarray of shape (n_iterations,)
        The log-likelihood per training frame, before each update of `fit`.
    log_likelihood_ : float
        The last of those.
    n_iter_ : int
        Iterations run.
    converged_ : bool
        Whether the last one gained less than `tol`.
    n_features_in_ : int
        Features a frame.

    See Also
    --------
    ErgodicHMM : States in any order, with no units or words.
    read_lexicon : Reads pronunciations for phone units.
    AlignmentDisplay : Draws a path over the spectrogram.

    References
    ----------
    .. [1] A. E. Rosenberg, C.-H. Lee, F. K. Soong and M. A. McGee, "Experiments in
       Automatic Talker Verification Using Sub-Word Unit Hidden Markov Models", 1990.

    Examples
    --------
    >>> from sklearn_talker import LPCCepstrum, SubwordHMM
    >>> from sklearn_talker.datasets import make_talkers
    >>> X, y = make_talkers(n_talkers=2, random_state=0, return_X_y=True)
    >>> frames = LPCCepstrum().fit_transform(X)
    >>> model = SubwordHMM("phone", text_dependent=True).fit(frames[y == y[0]])
    >>> model.score(frames[y == y[0]]) > model.score(frames[y != y[0]])
    True
    """

    _rules: ClassVar = GaussianModel._rules | {
        "units": one_of("acoustic", "phone"),
        "n_units": integer(1, 4096),
        "n_states": integer(1, 64),
        "text_dependent": FLAG,
        "bigram": FLAG,
        "segment_rate": POSITIVE,
        "n_segments": NONE | integer(),
        "max_distortion": NONE | number(),
        "skip_probability": number(0, 1, strict=True),
        "unseen_phones": one_of("error", "any"),
    }

    units_: np.ndarray
    lexicon_: Lexicon
    pause_: int
    is_trained_: np.ndarray
    stay_: np.ndarray
    bigram_: np.ndarray

    def __init__(
        self,
        units: str = "acoustic",
        n_units: int = 16,
        n_states: int = 3,
        n_mixtures: int = 2,
        lexicon: Any = None,
        text_dependent: bool = False,
        *,
        bigram: bool = False,
        segment_rate: float = 12.5,
        n_segments: int | None = None,
        max_distortion: float | None = None,
        skip_probability: float = 1e-3,
        unseen_phones: str = "error",
        variance_floor: float = 0.25,
        max_iter: int = 100,
        tol: float = 0.02,
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        self.units = units
        self.n_units = n_units
        self.n_states = n_states
        self.n_mixtures = n_mixtures
        self.lexicon = lexicon
        self.text_dependent = text_dependent
        self.bigram = bigram
        self.segment_rate = segment_rate
        self.n_segments = n_segments
        self.max_distortion = max_distortion
        self.skip_probability = skip_probability
        self.unseen_phones = unseen_phones
        self.variance_floor = variance_floor
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.verbose = verbose

    def align(self, X: Any) -> list[Alignment]:
        """Return the path that gives each utterance its score.

        Parameters
        ----------
        X : list of Utterance or 2-D array, or array of shape (n, n_frames, n_features)
            The utterances, as frames.

        Returns
        -------
        alignments : list of Alignment
            Units, boundaries and states. An utterance too short for its prompt gets
            its free path.
        """
        return [
            alignment
            for block in self._check(X).blocks()
            for alignment in self._split(block, self._decode(block, trace=True)[2])
        ]

    def _grammar(self) -> Grammar:
        return Grammar(
            names=self.units_,
            is_trained=self.is_trained_,
            n_states=self.stay_.shape[1],
            lexicon=self.lexicon_,
            pause=self.pause_,
            allows_unseen=self.unseen_phones == "any",
            is_learned=self.units == "acoustic",
        )

    def _search(
        self, batch: Batch, routes: list[Route], *, trace: bool
    ) -> tuple[np.ndarray, Paths]:
        skip = float(np.log(self.skip_probability))
        transitions = Transitions(np.log(self.stay_), np.log1p(-self.stay_), skip)
        emissions = self._log_emissions(batch)
        return best_paths(emissions, batch.offsets, routes, transitions, trace=trace)

    def _split(self, batch: Batch, paths: Paths) -> list[Alignment]:
        return paths.split(batch.offsets, self.units_, self.stay_.shape[1])

    def _decode(
        self, batch: Batch, *, trace: bool = False, lenient: bool = False
    ) -> tuple[np.ndarray, np.ndarray, Paths]:
        """Return the scores, which of them had to leave the prompt, and the paths."""
        grammar = self._grammar()
        free = grammar.free(self.bigram_ if self.bigram else None)
        routes: list[Route] = [(free, slice(None))]
        if self.text_dependent:
            routes = grammar.prompted(batch, lenient=lenient)
        totals, paths = self._search(batch, routes, trace=trace)
        is_lost = np.isneginf(totals)
        if is_lost.any():
            routes.append((free, is_lost))
            totals, paths = self._search(batch, routes, trace=trace)
        return totals / batch.lengths, is_lost, paths

    def _score(self, batch: Batch) -> np.ndarray:
        scores, is_lost, _ = self._decode(batch)
        return scores - NO_PATH_PENALTY * is_lost

    def _score_as_background(self, batch: Batch) -> np.ndarray:
        # The penalty must not cancel out of a ratio, and talkers may have taught their
        # acoustic units words that the background never heard.
        return self._decode(batch, lenient=self.units == "acoustic")[0]

    def _fit(self, batch: Batch) -> None:
        super()._fit(batch)
        self._learn_words(batch)

    def _update(self, batch: Batch) -> None:
        super()._update(batch)
        self._learn_words(batch)

    def _unadapted(self, relevance: float) -> Self:
        talker = super()._unadapted(relevance)
        if self.units == "acoustic":
            talker.lexicon_ = {}
        return talker

    def _learn_words(self, batch: Batch) -> None:
        if self.units == "acoustic" and self.text_dependent:
            free, alignments = [(self._grammar().free(), slice(None))], []
            for block in batch.blocks():
                _, paths = self._search(block, free, trace=True)
                alignments += self._split(block, paths)
            if not self.lexicon_:
                self.pause_ = self.units_.tolist().index(pause_unit(alignments))
            spans = word_spans(batch, SubwordHMM())
            pause = self.units_[self.pause_]
            self.lexicon_ = learn_lexicon(self.lexicon_, spans, alignments, pause)

    def _initialize(self, batch: Batch, rng: np.random.RandomState) -> None:
        cut = self._cut_by_phones if self.units == "phone" else self._cut_by_sound
        paths = Paths.linear(*cut(batch, rng), self.n_states)
        noise = rng.standard_normal((self.n_mixtures, batch.n_features))
        frames = batch.centered(self.origin_)
        labels = lbg_by_state(frames, paths.states, noise)
        self.statistics_ = self._statistics(batch, paths, labels)
        self._maximize()

    def _cut_by_sound(
        self, batch: Batch, rng: np.random.RandomState
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the unit and length of each segment of least distortion."""
        self.units_, self.lexicon_ = np.arange(self.n_units).astype(str), {}
        self.pause_ = -1
        self._start_units(batch, self.n_units)
        frames = batch.centered(self.origin_)
        if self.n_segments is not None and self.max_distortion is not None:
            raise ValueError("Give n_segments or max_distortion, not both.")
        if self.max_distortion is not None:
            bounds = segment(frames, batch.offsets, None, float(self.max_distortion))
        else:
            by_rate = self.segment_rate * batch.lengths / batch.rates()
            counts = np.minimum(self.n_segments or by_rate, batch.lengths)
            bounds = segment(frames, batch.offsets, np.rint(counts).astype(np.int64))
        lengths = np.diff(bounds)
        centroids = np.add.reduceat(frames, bounds[:-1]) / lengths[:, None]
        noise = rng.standard_normal((self.n_units, batch.n_features))
        return lbg(centroids.astype(np.float32), noise, 20, 1e-3)[1], lengths

    def _cut_by_phones(
        self, batch: Batch, rng: np.random.RandomState
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the unit and length of each segment of an even cut."""
        self.lexicon_ = check_lexicon(self.lexicon)
        phones = {p for word in self.lexicon_.values() for v in word for p in v}
        self.units_ = np.array(sorted(phones | {PAUSE}))
        self.pause_ = self.units_.tolist().index(PAUSE)
        spoken, counts = [], []
        for i, words in enumerate(words_of(batch, self.lexicon_)):
            name = batch.name(i)
            first = [
                p for w in words for p in pronunciations(self.lexicon_, w, name)[0]
            ]
            spoken += [PAUSE, *first, PAUSE]
            counts.append(len(first) + 2)
        self._start_units(batch, len(set(spoken) - {PAUSE}))
        firsts = np.repeat(np.cumsum(counts) - counts, batch.lengths)
        segments = firsts + equal_parts(batch.lengths, np.array(counts))
        lengths = np.bincount(segments, minlength=len(spoken))
        return np.searchsorted(self.units_, spoken), lengths

    def _start_units(self, batch: Batch, n_spoken: int) -> None:
        per_unit = self.n_states * self.n_mixtures
        require_frames(self, batch, n_spoken * per_unit, "Gaussians")
        self._start_gaussians(batch, (len(self.units_), self.n_states, self.n_mixtures))

    def _expect(self, batch: Batch) -> Statistics:
        grammar = self._grammar()
        if self.units == "phone":
            routes = grammar.prompted(batch, training=True)
        else:
            routes = [(grammar.free(), slice(None))]
        totals, paths = self._search(batch, routes, trace=True)
        frames = batch.centered(self.origin_)
        labels = likeliest_gaussians(frames, self._gaussians(), paths.states)
        statistics = self._statistics(batch, paths, labels)
        statistics.log_likelihood = totals[np.isfinite(totals)].sum()
        return statistics

    def _statistics(self, batch: Batch, paths: Paths, labels: np.ndarray) -> Statistics:
        moments = self._hard_statistics(batch.centered(self.origin_), labels)
        return moments + paths.statistics(batch.offsets, *self.weights_.shape[:2])

    def _maximize(self) -> None:
        self._maximize_gaussians()
        counts = self.statistics_.counts.sum(axis=-1)
        if not counts.any():
            raise ValueError(
                "Too little speech: every utterance has fewer frames than its "
                "transcript has phones."
            )
        self.is_trained_ = counts.any(axis=1)
        self.stay_ = (counts - self.statistics_.visits + 1) / (counts + 2)
        self.bigram_ = probabilities(self.statistics_.pairs, prior=0.5)
