"""One row for each recording, from whatever scorer a verifier holds."""

from typing import Any

import numpy as np
from sklearn.preprocessing import normalize

from ..scoring import (
    BandwidthSwitch,
    CosineClassifier,
    PLDAClassifier,
    SupervectorClassifier,
    final_input,
    final_scorer,
    inner_scorers,
)
from ._recordings import Recording, audio_of
from ._state import State


def vectors(state: State, block: list[Recording]) -> np.ndarray:
    """Return rows of unit length, from the network if there is one."""
    rows = _rows(state.backends[-1].scorer, audio_of(block))
    return normalize(rows).astype(np.float32)


def _rows(scorer: Any, X: Any) -> np.ndarray:
    """Join the embeddings of all the scorers in a tree of them."""
    scorer, X = final_scorer(scorer), final_input(scorer, X)
    if isinstance(scorer, SupervectorClassifier):
        return np.asarray(scorer.embedding_.transform(X))
    if isinstance(scorer, CosineClassifier | PLDAClassifier):
        return normalize(X)
    if isinstance(scorer, BandwidthSwitch):
        # Each band has its own columns, which are 0 for speech that does not fill it.
        parts = zip(scorer.estimators_, scorer.split(X), strict=True)
        return np.hstack(
            [_rows(s, speech) * fills[:, None] for s, (speech, fills) in parts]
        )
    if inner := inner_scorers(scorer):
        return np.hstack([_rows(part, X) for part in inner])
    # Models of one talker each have no vector, but their scores place a voice.
    if len(scorer.classes_) < 3:
        raise ValueError(
            "This estimator has no embedding, so transform describes a voice by its "
            "scores with the voices that the verifier holds. That takes at least 3."
        )
    scores = scorer.score_samples(X)
    return normalize(scores - scores.mean(axis=1, keepdims=True))
