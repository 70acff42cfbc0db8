"""Measuring a scorer on talkers who were held out of its training."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from .._core import thread_map
from ..features import SpeechDetector, degrade, seconds_of
from ..scoring import BandwidthSwitch, SupervectorClassifier, fit_log_ratio, scorers_in
from ._backend import Backend, parts_of
from ._evidence import Claims, Prior
from ._recordings import Recording, audio_of, speech_of
from ._state import MIN_TALKERS, State
from ._voices import Voices

#: What `make_recipe` gives on audiobooks. It stands in where nothing can be measured.
_USUAL = Prior(spread=0.055, worst=0.55, worst_if_damaged=0.55, half_seconds=4)
_USUAL_GAUSSIANS = 128
_TELEPHONE_SHARE = 0.7
_VOICE_SHARE, _PER_MURK = 0.5, 0.27  # the recipe's cut, and what it takes off the bar

_HELD_OUT = 12  # talkers, over up to three folds
_MOST_KNOWN = 20  # talkers in a fold; more train little better, and take longer
_SECONDS = 24  # of a held-out talker: half to enroll, and half to claim
_PLACES = 4
_HARSH_SNR = 5, 10

#: A fold has less training than the scorer, and its spread includes that between the
#: sexes, which the adaptive T-norm takes out.
_SPREAD_KEPT = 0.91
_UNMET_TWINS = 4  # few talkers seldom include the near twins who make the tail

Talker = Sequence[Recording]


class Rehearsal(NamedTuple):
    """What the held-out talkers showed."""

    prior: Prior
    usual_likeness: float
    slope: float
    intercept: float


def usual_prior(scorer: Any) -> Prior:
    """Return the prior to start from, for a fitted scorer.

    Only supervectors are known to grow with speech, until each Gaussian has some.
    """
    parts = list(scorers_in(scorer))
    sizes = [p.counts_.shape[1] for p in parts if isinstance(p, SupervectorClassifier)]
    has_bands = any(isinstance(p, BandwidthSwitch) and p.rates_[1:] for p in parts)
    size = max(sizes, default=0) / _USUAL_GAUSSIANS
    widening = min(size or 1, 1) ** -0.25  # fewer Gaussians tell voices apart less well
    worst = 1 - (1 - _USUAL.worst) / widening
    prior = Prior(_USUAL.spread * widening, worst, worst, _USUAL.half_seconds * size)
    detectors = [p for p in parts_of(scorer) if isinstance(p, SpeechDetector)]
    if any(detector.voice_share >= _VOICE_SHARE for detector in detectors):
        prior = prior._replace(per_murk=_PER_MURK)
    return prior._replace(telephone=_TELEPHONE_SHARE) if size and has_bands else prior


def train(scorer: Any, talkers: Sequence[Talker]) -> Backend:
    """Fit a clone on talkers, whose ids are their places in the list."""
    ids = np.repeat(np.arange(len(talkers)), list(map(len, talkers)))
    audio = [recording.audio for talker in talkers for recording in talker]
    fitted = clone(scorer).fit(audio, ids)
    if not np.array_equal(getattr(fitted, "classes_", ()), np.arange(len(talkers))):
        raise ValueError(
            f"The estimator must score audio against every talker, but this "
            f"{type(fitted).__name__} does not. End it with a scorer such as "
            "VerificationClassifier, and list background_talkers in the verifier only."
        )
    return Backend(fitted, usual_prior(fitted))


def rehearse(
    scorer: Any, talkers: Sequence[Talker], voices: Voices, seed: int
) -> Rehearsal:
    """Train without some of the talkers, who then enroll and claim each other."""
    order = np.random.default_rng(seed).permutation(len(talkers))
    size = min(len(talkers) // 3, _HELD_OUT)
    starts = range(0, min(3 * size, _HELD_OUT), size)
    rotations = [np.roll(order, -start)[: size + _MOST_KNOWN] for start in starts]
    folds = thread_map(
        lambda rows: _Fold(scorer, talkers, voices, rows[size:], rows[:size]), rotations
    )
    folds = [fold for fold in folds if fold.claims]
    if not folds:
        raise ValueError(
            "A threshold cannot be set from so little speech. Give each training "
            "talker two recordings or more."
        )
    prior = folds[0].backend.prior
    spread = np.sqrt(np.mean(np.concatenate([fold.variances() for fold in folds])))
    # Every fit meets the same places, or else the bar would move with the seed.
    bars = thread_map(lambda place: _bar(folds, place), range(_PLACES))
    level = np.mean([fold.level() for fold in folds])
    worst = float(max(*bars, level + 3 * spread))
    if prior.half_seconds:  # few talkers may miss what many have shown of supervectors
        worst = max(worst, prior.worst)
    spread *= _SPREAD_KEPT * (1 + _UNMET_TWINS / len(talkers))
    prior = prior._replace(
        spread=max(float(spread), 1e-6),
        worst=worst,
        worst_if_damaged=worst,
        newcomer=max(float(np.mean([fold.newcomer() for fold in folds])), 0),
    )
    likeness = np.mean(np.concatenate([fold.likenesses() for fold in folds]))

    trials = [fold.other_day_trials(prior, seed) for fold in folds]
    evidence, is_true = map(np.concatenate, zip(*trials, strict=True))
    slope, intercept = (
        State._field_defaults["slope"],
        State._field_defaults["intercept"],
    )
    if not is_true.all() and evidence[is_true].mean() > evidence[~is_true].mean():
        (slope,), intercept = fit_log_ratio(evidence[:, None], is_true)
    return Rehearsal(prior, max(float(likeness), 0), float(slope), intercept)


def _bar(folds: Sequence["_Fold"], place: int) -> float:
    """Return what 99% of strangers stay under, if they share the talker's place."""
    strangers = np.concatenate([fold.strangers_in(place) for fold in folds])
    return float(np.quantile(strangers, 0.99)) if len(strangers) else -np.inf


class _Fold:
    """A scorer trained on the `known`, and told half of each `held` talker's speech."""

    def __init__(
        self,
        scorer: Any,
        talkers: Sequence[Talker],
        voices: Voices,
        known: Any,
        held: Any,
    ) -> None:
        backend = train(scorer, [talkers[i] for i in known])
        samples = [backend.sample(talkers[i], _SECONDS) for i in held]
        samples = [sample for sample in samples if len(sample) > 1]
        self.enrolled = [sample[: len(sample) // 2] for sample in samples]
        self.claimed = [sample[len(sample) // 2 :] for sample in samples]
        self.claims = [claim for own in self.claimed for claim in own]
        if not self.claims:
            return
        self.held = Voices.of(
            map(speech_of, self.enrolled), len(known), is_trained=True
        )
        self.known = voices.take(known)._replace(ids=np.arange(len(known)))
        self.voices = self.known.joined(self.held)
        self.untouched, self.empty = backend, backend.emptied()
        self.owners = self.held.ids.repeat(list(map(len, self.enrolled)))
        self.audio = [r.audio for own in self.enrolled for r in own]
        self.backend = backend.adding(self.audio, self.owners)
        speakers = self.held.ids.repeat(list(map(len, self.claimed)))
        self.is_true = speakers[:, None] == self.voices.ids
        self.seconds = seconds_of(speech_of(self.claims))
        self.scores = self._clear(
            self.backend.scores(audio_of(self.claims)), self.voices
        )

    def level(self) -> float:
        """Return strangers' mean score."""
        return float(self.scores.mean(where=~self.is_true))

    def newcomer(self) -> float:
        """Return how much more strangers score as the held-out than as the known."""
        n_known = len(self.known.ids)
        as_held = self.scores[:, n_known:][~self.is_true[:, n_known:]]
        return as_held.mean() - self.scores[:, :n_known].mean() if len(as_held) else 0

    def variances(self) -> np.ndarray:
        """Return how much each claim's scores vary over the other voices."""
        others = self.scores[~self.is_true].reshape(len(self.scores), -1)
        prior = self.backend.prior
        others *= (prior.clarity(self.seconds) / prior.scatter(self.seconds))[:, None]
        # Likelihood ratios have a long low tail, which says nothing of the high one.
        rises = np.maximum(others - np.median(others, axis=1, keepdims=True), 0)
        return np.minimum(others.var(axis=1, ddof=1), 2 * np.mean(rises**2, axis=1))

    def likenesses(self) -> np.ndarray:
        """Return how like the known talkers each held-out one is."""
        likeness = self.untouched.talker_likeness
        pairs = zip(self.enrolled, self.claimed, strict=True)
        return np.array([likeness([*a, *b], self.known) for a, b in pairs])

    def strangers_in(self, place: int) -> np.ndarray:
        """Return the held-out talkers' scores as each other, all in one harsh place."""
        audio: Any = [*self.audio, *audio_of(self.claims)]
        audio = degrade(audio, snr=_HARSH_SNR, same_place=True, random_state=place)
        backend = self.empty.adding(audio[: len(self.audio)], self.owners)
        held = slice(-len(self.held.ids), None)
        scores = backend.scores(audio[len(self.audio) :])[:, held]
        return self._clear(scores, self.held)[~self.is_true[:, held]]

    def other_day_trials(
        self, prior: Prior, seed: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the evidence of degraded claims, and whether each is true."""
        scores = self.backend.scores(
            degrade(audio_of(self.claims), snr=(15, 35), random_state=seed)
        )
        backend = self.backend._replace(prior=prior)
        state = State(self.voices, backend, n_training_talkers=MIN_TALKERS)
        held = slice(-len(self.held.ids), None)
        evidence = state.evidence(
            [scores[:, held]], [scores], Claims.of(speech_of(self.claims)), self.held
        )
        # A few talkers without neighbours would flatten the slope.
        return evidence.local.ravel().clip(min=-10), self.is_true[:, held].ravel()

    def _clear(self, scores: np.ndarray, voices: Voices) -> np.ndarray:
        clarity = self.backend.prior.clarity
        return scores / np.outer(clarity(self.seconds), clarity(voices.seconds))
