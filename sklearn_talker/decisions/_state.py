"""All that a verifier has learned. It never changes, so a new one replaces it whole."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._core import is_path
from ..features import NARROW_RATE
from ..io import Lexicon, check_lexicon
from ..scoring import without_talker
from ._backend import Backend
from ._evidence import (
    ONE_PERCENT,
    Claims,
    as_if_wide,
    local_evidence,
    worst_case_evidence,
)
from ._neighbours import Neighbours, neighbours_of
from ._recordings import Recording, audio_of, speech_of
from ._voices import Voices
from ._words import WordChecker

#: Fewer talkers cannot be dealt into folds that leave voices and strangers to spare.
MIN_TALKERS = 6

_CORRELATION = 0.5  # of the two backends' evidence on strangers

#: Seconds of a claim, and powers of the network's weight: one word tells it little.
_WEIGHT_POWERS = (0.45, 1.0), (4.5, 1)

#: A network may find some voices alike for a reason that shows in no measure of them.
_LEAST_NETWORK_DOUBT = 0.3


class Evidence(NamedTuple):
    """Three readings of (n_claims, n_talkers) trials."""

    safe: np.ndarray  # which allows for doubt about the surroundings, and decides
    local: np.ndarray  # which takes the local voices at their word
    worst: np.ndarray  # which needs no scores with other voices

    @property
    def ranking(self) -> np.ndarray:
        """`safe` where 1% accepts. Below that, doubt need not spoil the order."""
        return np.maximum(self.safe, -np.logaddexp(-self.local, -ONE_PERCENT))


class State(NamedTuple):
    """The voices, and the backends that hold a model of each."""

    voices: Voices
    trained: Backend | None = None
    network: Backend | None = None
    words: WordChecker | None = None
    n_training_talkers: int = 0
    lowest_rate: float = NARROW_RATE
    #: From evidence to a log-likelihood ratio. Strangers' evidence has the density
    #: exp(-e), and that of true claims spreads over about 20 units.
    slope: float = 1.0
    intercept: float = -3.0
    network_weight: float = 0.8
    training_digest: str = ""
    network_digest: str = ""
    network_files: tuple[str, ...] = ()
    lexicon: Lexicon | None = None
    lexicon_path: str | None = None
    n_features_in: int | None = None

    @property
    def backends(self) -> list[Backend]:
        """The trained backend, the network, or both in that order."""
        return [
            backend for backend in (self.trained, self.network) if backend is not None
        ]

    @property
    def can_decide(self) -> bool:
        """Whether anything is known of what strangers score."""
        return self.network is not None or self.n_training_talkers >= MIN_TALKERS

    @property
    def has_cosines(self) -> bool:
        """Whether the scores keep their scale from one talker to the next."""
        return self.network is not None or self.backends[0].prior.half_seconds > 0

    def check_can_decide(self) -> None:
        """Refuse to decide with no threshold."""
        if not self.can_decide:
            raise ValueError(
                f"A threshold cannot be set from {self.n_training_talkers} talker(s). "
                f"Fit again with at least {MIN_TALKERS - self.n_training_talkers} "
                "more, and better 20, listed in background_talkers "
                "(datasets.fetch_librispeech has some), or pass an embedding."
            )

    def with_lexicon(self, lexicon: Any) -> "State":
        """Return the state with the verifier's `lexicon` parameter read."""
        if lexicon is None:
            return self
        path = os.fspath(lexicon) if is_path(lexicon) else None
        return self._replace(lexicon=check_lexicon(lexicon), lexicon_path=path)

    def check_lexicon(self, lexicon: Any) -> None:
        """Refuse a `lexicon` parameter other than the one that was trained on."""
        if is_path(lexicon) and os.fspath(lexicon) == self.lexicon_path:
            return  # the file may have moved since
        if (None if lexicon is None else check_lexicon(lexicon)) != self.lexicon:
            raise ValueError(
                "The lexicon was set or changed after fit, or there was no fit. Fit "
                "again to use it, or set it back."
            )

    def ratios(self, evidence: Any) -> Any:
        """Turn evidence into natural-log likelihood ratios."""
        return self.slope * evidence + self.intercept

    def with_backends(self, backends: Sequence[Backend], voices: Voices) -> "State":
        """Return the state with others in place of `backends`, and their voices."""
        trained, network = self.trained and backends[0], self.network and backends[-1]
        if network:
            voices = voices._replace(shrillness=network.shrillness())
        return self._replace(voices=voices, trained=trained, network=network)

    def adding(self, label: Any, *, is_enrolled: bool) -> "State":
        """Make room for a voice, which must then be heard."""
        new = Voices.blank([label], self.voices.next_id, is_enrolled=is_enrolled)
        return self._replace(voices=self.voices.joined(new))

    def hearing(self, row: int, recordings: Sequence[Recording]) -> "State":
        """Return the state once the voice in `row` has said some more."""
        backends = [
            s.adding(audio_of(recordings), self.voices.ids[row]) for s in self.backends
        ]
        kinship, first = 1.0, backends[0]
        if first.knows_kinship(others := self.voices.judges_of(row)):
            kinship = first.kinship(first.talker_likeness(recordings, others))
        voices = self.voices.hearing(row, speech_of(recordings), kinship)
        return self.with_backends(backends, voices)

    def without(self, row: int) -> "State":
        """Return the state with no model or trace of the voice in `row`."""
        backends = [
            backend._replace(
                scorer=without_talker(backend.scorer, self.voices.ids[row])
            )
            for backend in self.backends
        ]
        kept = np.arange(len(self.voices.ids)) != row
        return self.with_backends(backends, self.voices.take(kept))

    def scores(self, recordings: Sequence[Recording]) -> list[np.ndarray]:
        """Return each backend's raw scores of recordings against all voices."""
        return [backend.scores(audio_of(recordings)) for backend in self.backends]

    def neighbours(self, talkers: Voices) -> Neighbours:
        """Find the local voices of some talkers."""
        return neighbours_of(talkers, self.voices, has_network=self.network is not None)

    def evidence(
        self,
        scores: Sequence[np.ndarray],
        all_scores: Sequence[np.ndarray],
        claims: Claims,
        talkers: Voices,
    ) -> Evidence:
        """Weigh each backend's `scores` with `talkers`, given those with all voices."""
        if not self.can_decide:  # a bar or so few other voices would only add noise
            plain = scores[0] / self.backends[0].prior.spread
            return Evidence(plain, plain, plain)
        priors = [backend.prior for backend in self.backends]
        scores, all_scores = (
            [as_if_wide(t, claims, who, p) for t, p in zip(tables, priors, strict=True)]
            for tables, who in [(scores, talkers), (all_scores, self.voices)]
        )
        neighbours = self.neighbours(talkers)
        # The last backend is the network, if there is one. Surroundings sway it least.
        worst = worst_case_evidence(
            scores[-1], claims, talkers, neighbours.remoteness, priors[-1]
        )
        is_alone = ~(neighbours.trained + neighbours.later).any(axis=1)
        if is_alone.all():
            return Evidence(worst, worst, worst)
        locals_ = [
            local_evidence(own, rest, claims, talkers, self.voices, neighbours, prior)
            for own, rest, prior in zip(scores, all_scores, priors, strict=True)
        ]
        weights = self.network_weight ** np.interp(claims.seconds, *_WEIGHT_POWERS)
        local = np.where(is_alone, worst, _fused(weights[:, None], *locals_))
        # So few talkers have not shown what strangers score with the trained backend.
        is_measured = self.n_training_talkers >= MIN_TALKERS
        trusted = local if is_measured else np.where(is_alone, worst, locals_[-1])
        # The worst case of a likelihood ratio lies so far off that a tenth of the way
        # there would refuse everyone.
        doubt = neighbours.doubt ** (1 if self.has_cosines else 3)
        if self.network:
            doubt = np.maximum(doubt, _LEAST_NETWORK_DOUBT)
        # Company must not harm a talker who would have had the worst case without it.
        doubt = np.where(trusted > worst, doubt, neighbours.foreignness)
        return Evidence(trusted + doubt * (worst - trusted), local, worst)


def _fused(
    weight: np.ndarray, first: np.ndarray, network: np.ndarray | None = None
) -> np.ndarray:
    """Return a weighted sum that strangers spread over as they do over either part."""
    if network is None:
        return first
    a, b = 1 - weight, weight
    return (a * first + b * network) / np.sqrt(a**2 + b**2 + 2 * _CORRELATION * a * b)
