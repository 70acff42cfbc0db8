"""Opening a verifier of format version 1, which ``docs/format.rst`` lays out."""

from typing import Any

import numpy as np
from sklearn.base import clone

from .._core import Utterance, label_array
from ..embeddings import Supervector
from ..features import CepstralNormalizer
from ..io import check_lexicon
from ..scoring import AugmentedClassifier, BandwidthSwitch, ScoreFusion
from ._archive import Arrays, checked, digest, require
from ._recipe import make_recipe
from ._recordings import MIN_RATE
from ._rehearsal import usual_prior
from ._state import MIN_TALKERS, State
from ._system import System
from ._voices import Voices
from ._words import WordChecker, choose_vocabulary, phone_model

_PROMPT_WIDTH = 39
_COHORT_FRAMES = 3000  # the most that a training talker gave
_COHORT_SHIFT = 0.25  # in deviations; the file kept only each shift's direction
_RELEVANCE = 4


def from_version_1(
    header: dict[str, Any], arrays: Arrays
) -> tuple[dict[str, Any], State]:
    """Express the file in today's estimators, checking every shape that kernels trust.

    Its features, mixtures, nuisance directions and talkers' statistics carry over.
    """
    parameters = dict(header["parameters"])
    if parameters["lexicon"] is not None:
        parameters["lexicon"] = check_lexicon(parameters["lexicon"])
    rates = [float(rate) for rate, _ in header["bands"]]
    require(len(rates) in (1, 3), "a band is missing")
    require(MIN_RATE <= min(rates) <= max(rates) <= 16_000, f"it has rates of {rates}")
    labels = [label for label, _ in header["talkers"]]
    require(labels == sorted(set(labels)), "its talkers are out of order")
    label_array(labels)
    is_trained = [not is_newcomer for _, is_newcomer in header["talkers"]]
    n_trained = int(header["n_training_talkers"])
    # The cohort lists those whom `fit` enrolled, even if since forgotten, and then
    # the background. Only the background is kept.
    background = sorted(set(parameters["background_talkers"] or ()))
    n_kept = max(min(len(background), n_trained - sum(is_trained)), 0)
    names = background if n_kept == len(background) else [None] * n_kept
    names = [None if name in labels else name for name in names]

    recipe = make_recipe()
    switch = BandwidthSwitch(recipe["scorer"].estimator.estimator)
    bands = [
        _band(
            switch.estimator, arrays, f"band{b}", rate, len(labels), n_kept, n_trained
        )
        for b, rate in enumerate(rates)
    ]
    ids = np.arange(len(labels) + n_kept)
    switch.estimators_ = [fusion for fusion, _ in bands]
    switch.seconds_ = np.column_stack([seconds for _, seconds in bands])
    switch.rates_, switch.classes_ = rates, ids
    scorer: AugmentedClassifier = recipe["scorer"]
    scorer.estimator_, scorer.classes_ = switch, ids

    voices = Voices.blank(
        labels + names,
        is_enrolled=ids < len(labels),
        is_trained=is_trained + [True] * n_kept,
    )
    voices.seconds[:] = switch.seconds_[:, 0]
    voices.narrow_seconds[:] = voices.seconds - switch.seconds_[:, -1] * (
        len(rates) > 1
    )
    # Surroundings were not recorded. The training counts as one place, and each later
    # talker as a place far from every other, until new speech shows their real one.
    voices.traits[:] = 1000 + 100 * np.where(voices.is_trained, 0, 1 + ids)[:, None]
    system = System(recipe, usual_prior(recipe))
    words = _words(header, arrays, rates[0]) if "prompt" in header else None
    require(words is None or n_trained >= MIN_TALKERS, "it has too few talkers")
    return parameters, State(
        voices,
        system,
        words=words,
        lexicon=parameters["lexicon"],
        n_training_talkers=n_trained,
        lowest_rate=rates[0],
        training_digest=digest(system.emptied().scorer),
    )


def _band(
    views: ScoreFusion,
    arrays: Arrays,
    name: str,
    rate: float,
    n_talkers: int,
    n_kept: int,
    n_trained: int,
) -> tuple[ScoreFusion, np.ndarray]:
    """Return one band's fitted scorer, and the seconds of each voice in it."""
    fusion, sample = clone(views), [Utterance(np.zeros(1), sample_rate=rate)]
    pipelines = [clone(pipeline) for _, pipeline in fusion.estimators]
    embeddings = []
    for stream, pipeline in enumerate(pipelines):
        frames = pipeline[:-1].fit_transform(sample)
        normalizer: CepstralNormalizer = pipeline[1]
        normalizer.mean_ = 0 * normalizer.mean_
        # The low harmonics kept their mean, and the other views lost part of it.
        normalizer.set_params(
            per="corpus" if stream == 2 else "utterance", prior_seconds=1
        )
        embeddings.append(
            _embedding(arrays, f"{name}/stream{stream}", frames[0].data.shape[1])
        )
    sizes = [e.means_.size + len(e.means_) for e in embeddings]
    talkers = checked(arrays, f"{name}/talkers", (n_talkers, sum(sizes)), np.float32)
    parts = np.split(talkers, np.cumsum(sizes)[:-1], axis=1)
    for stream, (pipeline, embedding, part) in enumerate(
        zip(pipelines, embeddings, parts, strict=True)
    ):
        own = part.reshape(
            n_talkers, len(embedding.means_), 1 + embedding.n_features_in_
        )
        require(own[..., 0].min(initial=0) >= 0, "a count is negative")
        cohort = _cohort(arrays, f"{name}/stream{stream}", embedding, n_kept, n_trained)
        statistics = np.concatenate([own, cohort])
        scorer = pipeline[-1]
        scorer.embedding_, scorer.n_features_in_ = embedding, embedding.n_features_in_
        scorer.supervectors_, scorer.counts_ = (
            embedding.embed(statistics),
            statistics[..., 0].copy(),
        )
        scorer.norms_ = np.linalg.norm(scorer.supervectors_, axis=1)
        scorer.classes_ = fusion.classes_ = np.arange(len(statistics))
    fusion.estimators_, fusion.coef_, fusion.intercept_ = (
        pipelines,
        np.full(3, 1 / 3),
        0.0,
    )
    return fusion, pipelines[0][-1].counts_.sum(axis=1, dtype=float) / 100


def _embedding(arrays: Arrays, name: str, width: int) -> Supervector:
    embedding = Supervector()
    size = len(arrays[f"{name}/weights"]), width
    n_directions = len(arrays[f"{name}/strengths"])
    embedding.n_features_in_ = width
    embedding.weights_ = checked(arrays, f"{name}/weights", size[:1], float)
    embedding.means_ = checked(arrays, f"{name}/means", size, float)
    embedding.covariances_ = checked(arrays, f"{name}/variances", size, float)
    embedding.center_ = checked(arrays, f"{name}/center", size, np.float32)
    embedding.directions_ = checked(
        arrays, f"{name}/directions", (n_directions, size[0] * width), np.float32
    )
    embedding.strengths_ = checked(
        arrays, f"{name}/strengths", (n_directions,), np.float32
    )
    smallest = min(embedding.weights_.min(), embedding.covariances_.min())
    require(smallest > 0, "a variance or weight is not positive")
    return embedding


def _cohort(
    arrays: Arrays, name: str, embedding: Supervector, n_kept: int, n_trained: int
) -> np.ndarray:
    """Return statistics that would have given the background talkers' models."""
    shape = len(arrays[f"{name}/cohort"]), 3, embedding.means_.size
    require(shape[0], "its cohort is empty")
    models = checked(arrays, f"{name}/cohort", shape, np.float32)[:, 0]
    # If some talkers lacked this band, there is no telling whose models these are.
    is_whole = len(models) == n_trained
    models = models[n_trained - n_kept :] if is_whole else np.zeros((n_kept, shape[2]))
    counts = is_whole * _COHORT_FRAMES * embedding.weights_[:, None]
    shifts = (
        _COHORT_SHIFT
        * np.sqrt(shape[2])
        * models.reshape(n_kept, *embedding.means_.shape)
    )
    sums = shifts * (counts + _RELEVANCE) + counts * embedding.center_
    return np.dstack([np.broadcast_to(counts[:, 0], sums.shape[:2]), sums]).astype(
        np.float32
    )


def _words(header: dict[str, Any], arrays: Arrays, rate: float) -> WordChecker:
    lexicon = check_lexicon(header["parameters"]["lexicon"])
    units = np.array(header["prompt"]["units"], str)
    gaussians = len(units), 3, arrays["prompt/weights"].shape[2]
    model = phone_model(lexicon, gaussians[2])
    shapes = {
        "stay": gaussians[:2],
        "weights": gaussians,
        "means": (*gaussians, _PROMPT_WIDTH),
        "covariances": (*gaussians, _PROMPT_WIDTH),
        "origin": (_PROMPT_WIDTH,),
    }
    for name, shape in shapes.items():
        setattr(model, f"{name}_", checked(arrays, f"prompt/{name}", shape, float))
    model.is_trained_ = checked(arrays, "prompt/is_trained", units.shape, float) > 0
    model.units_, model.lexicon_, model.n_features_in_ = units, lexicon, _PROMPT_WIDTH
    model.pause_ = int(header["prompt"]["pause"])
    require(0 <= model.pause_ < len(units), "it has no pause unit")
    positive = model.stay_, 1 - model.stay_, model.weights_, model.covariances_
    require(min(map(np.min, positive)) > 0, "a probability is not positive")
    checker = WordChecker(lexicon)
    checker.rate_, checker.model_, checker.word_model_ = rate, model, None
    checker.vocabulary_ = choose_vocabulary(model, lexicon)
    return checker
