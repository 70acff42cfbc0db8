"""A scorer, with what the verifier knows of its scores."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._core import Utterance
from ..features import evenly, excerpt
from ..models import SubwordHMM
from ..scoring import (
    final_input,
    final_scorer,
    has_voiceprints,
    with_talkers,
    without_talkers,
)
from ._evidence import Claims, Prior, as_if_wide
from ._recordings import PIECE_SECONDS, Recording, audio_of, speech_of
from ._voices import Voices

_KINSHIP_SECONDS = 24
_KIN = 0.2  # the share of the training talkers whom a voice resembles most


class Backend(NamedTuple):
    """A fitted scorer whose talkers are the ids of the verifier's `Voices`."""

    scorer: Any
    prior: Prior
    usual_likeness: float = 0.0  # of a new voice from the same source; 0 if unknown
    shrill_row: Any = None  # a network's embedding of voices that are played too fast

    def scores(self, audio: Collection[Utterance]) -> np.ndarray:
        """Score recordings against all voices."""
        if not len(self.scorer.classes_):
            return np.empty((len(audio), 0))
        return np.asarray(self.scorer.score_samples(list(audio)), float)

    def adding(self, audio: Sequence[Utterance], ids: Any) -> "Backend":
        """Return the backend once it has heard more recordings."""
        ids = np.broadcast_to(ids, len(audio))
        return self._replace(scorer=with_talkers(self.scorer, list(audio), ids))

    def compare(self, audio: Sequence[Utterance]) -> tuple[np.ndarray, np.ndarray]:
        """Score recordings against each other as talkers, and against all voices."""
        final, inputs = final_scorer(self.scorer), final_input(self.scorer, list(audio))
        first = int(final.classes_.max(initial=-1)) + 1
        among = with_talkers(final, inputs, first + np.arange(len(audio)))
        scores = np.asarray(among.score_samples(inputs), float)
        return scores[:, -len(audio) :], scores[:, : -len(audio)]

    def emptied(self) -> "Backend":
        """Return it without its voices if it can be, which saves their cost."""
        is_able = has_voiceprints(self.scorer)
        return self._replace(scorer=without_talkers(self.scorer)) if is_able else self

    def shrillness(self) -> np.ndarray:
        """Return each voice's score with the `shrill_row`.

        A network has met few such voices, and finds them all alike.
        """
        return final_scorer(self.scorer).score_samples(self.shrill_row)[0].astype(float)

    def sample(
        self, recordings: Sequence[Recording], seconds: float
    ) -> list[Recording]:
        """Return about `seconds` of speech, in short pieces unless words are needed."""
        if not needs_words(self.scorer):
            recordings = [
                Recording(recording.row, piece, piece)
                for recording in recordings
                for piece in excerpt([recording.speech], np.inf, PIECE_SECONDS)
            ]
        return [recordings[i] for i in evenly(speech_of(recordings), seconds)]

    def likeness(
        self, scores: np.ndarray, claims: Claims, voices: Voices, *, pool: bool = False
    ) -> np.ndarray:
        """Return each row's mean score with the training talkers who are most alike.

        What a place, language or age adds to a voice, they lack, and so it lowers this.
        With `pool`, the rows are of one talker, and give one result.
        """
        clarity = np.outer(*map(self.prior.clarity, (claims.seconds, voices.seconds)))
        scores = as_if_wide(scores, claims, voices, self.prior) / clarity
        scores = scores[:, voices.is_trained]
        if pool:
            scores = np.average(scores, axis=0, weights=claims.seconds)[None]
        return np.sort(scores)[:, -int(np.ceil(_KIN * scores.shape[1])) :].mean(axis=1)

    def talker_likeness(self, recordings: Sequence[Recording], voices: Voices) -> float:
        """Return the `likeness` of one talker's recordings together."""
        sample = self.sample(recordings, _KINSHIP_SECONDS)
        scores, claims = self.scores(audio_of(sample)), Claims.of(speech_of(sample))
        return self.likeness(scores, claims, voices, pool=True).item()

    def knows_kinship(self, voices: Voices) -> bool:
        """Tell whether there is anything to compare a `likeness` with."""
        return self.usual_likeness > 0 and bool(voices.is_trained.any())

    def kinship(self, likeness: Any) -> Any:
        """Return a `likeness` as a share of the usual one, and at most 1."""
        return np.minimum(likeness / self.usual_likeness, 1)


def parts_of(estimator: Any) -> list[Any]:
    """List an estimator and the values of all its parameters, at any depth."""
    parameters = estimator.get_params() if hasattr(estimator, "get_params") else {}
    return [estimator, *parameters.values()]


def needs_words(scorer: Any) -> bool:
    """Tell whether a scorer follows transcripts, so that speech cannot be cut."""
    return any(
        isinstance(part, SubwordHMM) and (part.text_dependent or part.units == "phone")
        for part in parts_of(scorer)
    )
