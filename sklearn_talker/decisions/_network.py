"""A pretrained embedding as one of the verifier's backends."""

from copy import deepcopy
from functools import cache
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import normalize

from .._core import Utterance
from ..datasets import make_talkers
from ..embeddings import NeuralEmbedding
from ..features import change_speed
from ..scoring import CosineClassifier, without_talkers
from ._archive import digest
from ._backend import Backend, parts_of
from ._evidence import Prior
from ._recordings import make_detector
from ._state import State

#: Measured with CAM++, as ``docs/accuracy.rst`` describes.
COSINE_PRIOR = Prior(
    spread=0.095,
    worst=0.75,
    worst_if_damaged=0.86,
    half_seconds=0.3,
    least_clarity=0.87,
)

_MARGIN = 0.08  # seconds; words that are cut closer make half as many errors again

_PROBE_COSINE = 0.6  # a little more than CAM++ finds between the `_probes`

#: Their rows, by each embedding's digest. Comparing pairs would redo them each time.
_PROBED: dict[str, Any] = {}


def network_backend(embedding: Any) -> Backend:
    """Return a backend with nobody in it, which scores embeddings by their cosine."""
    embedding = deepcopy(embedding)
    key, talkers = (
        digest(embedding, network_files(embedding)),
        np.arange(len(_probes())),
    )
    if key not in _PROBED:
        shrill = normalize(embedding.transform(_shrill_probes())).mean(axis=0)
        _PROBED[key] = embedding.transform(list(_probes())), shrill[None]
    rows, shrill_row = _PROBED[key]
    cosine = CosineClassifier().fit(rows, talkers)
    mean = cosine.score_samples(rows)[talkers[:, None] != talkers].mean()
    steps = [
        ("detector", make_detector(margin=_MARGIN)),
        ("embedding", embedding),
        ("cosine", cosine),
    ]
    scorer = without_talkers(Pipeline(steps))
    return Backend(scorer, _prior(float(mean)), shrill_row=shrill_row)


def embedding_of(backend: Backend) -> Any:
    """Return the transformer in a `network_backend`."""
    return backend.scorer["embedding"]


def with_embedding(backend: Backend, embedding: Any) -> Backend:
    """Return the backend with another copy of its network, such as a moved file."""
    detector, _, cosine = backend.scorer.steps
    steps = [detector, ("embedding", deepcopy(embedding)), cosine]
    return backend._replace(scorer=Pipeline(steps))


def network_files(embedding: Any) -> tuple[str, ...]:
    """Identify the networks in an embedding, by their files' content."""
    networks = [
        part for part in parts_of(embedding) if isinstance(part, NeuralEmbedding)
    ]
    return tuple(f"{network.checksum()} {network.framework}" for network in networks)


def check_network(state: State, embedding: Any) -> None:
    """Refuse an `embedding` parameter other than the one that made the voiceprints."""
    if (embedding is None) != (state.network is None):
        raise ValueError(
            "The embedding was set or removed after the verifier was fitted or talkers "
            "were enrolled. Fit again, or start a new verifier."
        )
    copies = [embedding, embedding_of(state.network)] if state.network else []
    if any(network_files(copy) != state.network_files for copy in copies):
        raise ValueError(
            f"The voiceprints were made by another network than {embedding!r} now is. "
            "Use that one, or enroll everyone again in a new verifier."
        )


def _prior(probe_cosine: float) -> Prior:
    """Raise the bar for an embedding that finds all voices alike, as if uncentred."""
    room = (1 - probe_cosine) / (1 - _PROBE_COSINE)
    if room >= 1:
        return COSINE_PRIOR
    spread, worst, damaged, *_ = COSINE_PRIOR
    room = max(room, 1e-6)
    return Prior(room * spread, 1 - room * (1 - worst), 1 - room * (1 - damaged), 0)


@cache
def _probes() -> tuple[Utterance, ...]:
    options: dict[str, Any] = {"n_words": 2, "sample_rate": 16_000, "random_state": 0}
    return tuple(make_talkers(5, 1, return_X_y=True, **options)[0])


def _shrill_probes() -> list[Utterance]:
    return [u for speed in (1.3, 1.6, 2) for u in change_speed(list(_probes()), speed)]
