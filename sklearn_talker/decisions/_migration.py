"""Opening a verifier of format version 1, which ``docs/format.rst`` lays out.

That version fixed its features, so they are spelled out here, whatever the recipe is.
"""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline, make_pipeline

from .._core import Utterance, label_array
from ..embeddings import Supervector
from ..features import (
    MAX_DEFAULT_RATE,
    MFCC,
    CepstralNormalizer,
    Deltas,
    LPCCepstrum,
    SpeechDetector,
)
from ..io import check_lexicon
from ..scoring import BandwidthSwitch, ScoreFusion, SupervectorClassifier
from ._archive import Arrays, checked, digest, require
from ._backend import Backend
from ._evidence import Prior
from ._recordings import MIN_RATE
from ._state import MIN_TALKERS, State
from ._voices import Voices
from ._words import WordChecker, choose_vocabulary, phone_model

_PROMPT_WIDTH = 39
_MAX_GAUSSIANS = 128
_FRAME_RATE = 100
_FAR = -100  # in the spreads of the surroundings' traits, on their noisy side
_MURK = 0.4  # as with loud music

#: Measured with these features, over four corpora with and without shared sounds,
#: rooms and clipping. The worst was noise behind prompted digits.
_PRIOR = Prior(spread=0.055, worst=0.47, worst_if_damaged=0.47, half_seconds=4)
_HEAD_START = 0.4  # these features leave a single word most of its average spectrum
_REMOTENESS = 4  # of everyone, since nothing is known of the training's surroundings


def from_version_1(
    header: dict[str, Any], arrays: Arrays
) -> tuple[dict[str, Any], State]:
    """Express the file in today's estimators, checking every shape that kernels trust.

    Its features, mixtures, nuisance directions and talkers' statistics carry over.
    Its cohort does not, since that is nameless and still holds forgotten talkers.
    """
    parameters = dict(header["parameters"])
    if parameters["lexicon"] is not None:
        parameters["lexicon"] = check_lexicon(parameters["lexicon"])
    rates = [float(rate) for rate, _ in header["bands"]]
    require(len(rates) in (1, 3), "a band is missing")
    are_usable = all(MIN_RATE <= rate <= MAX_DEFAULT_RATE for rate in rates)
    require(are_usable, f"it has rates of {rates}")
    labels = [label for label, _ in header["talkers"]]
    require(labels == sorted(set(labels)), "its talkers are out of order")
    label_array(labels)
    n_trained = int(header["n_training_talkers"])
    ids = np.arange(len(labels))

    switch = BandwidthSwitch(_streams())
    bands = [_band(arrays, f"band{b}", rate, len(ids)) for b, rate in enumerate(rates)]
    switch.estimators_ = [fusion for fusion, _ in bands]
    switch.seconds_ = np.column_stack([seconds for _, seconds in bands])
    switch.rates_, switch.classes_ = rates, ids
    # The voiceprints are of all sounds, so only those that are clearly no voice go.
    detector = SpeechDetector(45, margin=0, voice_share=0.3).fit([_silence(rates[0])])
    scorer = Pipeline([("detector", detector), ("scorer", switch)])

    voices = Voices.blank(labels)
    voices.seconds[:] = switch.seconds_[:, 0]
    wide_seconds = switch.seconds_[:, -1] if len(rates) > 1 else 0
    voices.narrow_seconds[:] = voices.seconds - wide_seconds
    # Surroundings were not recorded, and a voiceprint does not show them. So each
    # talker counts as far from every other, until new speech shows where they are.
    voices.traits[:], voices.murk[:] = _FAR * (1 + ids[:, None]), _MURK
    words = _words(header, arrays, rates[0]) if "prompt" in header else None
    require(words is None or n_trained >= MIN_TALKERS, "it has too few talkers")
    mixtures = [arrays[name] for name in sorted(arrays) if name.endswith("/means")]
    return parameters, State(
        voices,
        Backend(scorer, _prior(len(arrays["band0/stream0/weights"]))),
        words=words,
        lexicon=parameters["lexicon"],
        n_training_talkers=n_trained,
        lowest_rate=rates[0],
        training_digest=digest(mixtures),
    )


def _prior(n_gaussians: int) -> Prior:
    """Widen `_PRIOR` for the smaller mixtures that little training gave."""
    size = min(n_gaussians / _MAX_GAUSSIANS, 1)
    spread, worst = _PRIOR.spread / size**0.25, 1 - (1 - _PRIOR.worst) * size**0.25
    prior = Prior(spread, worst, worst, _PRIOR.half_seconds * size)
    return prior._replace(head_start=_HEAD_START, remotest=_REMOTENESS)


def _streams() -> ScoreFusion:
    """Return the unfitted scorer of one band."""
    shared: dict[str, Any] = {"preemphasis": 0.97, "noise_floor": 50}
    mel = MFCC(25, 48, energy=True, **shared)
    lpc = LPCCepstrum(24, order=24, lifter=None, frame_length=0.025, **shared)
    lpc.set_params(bandwidth=0.9)
    harmonics = MFCC(25, 40, scale="linear", high_frequency=800, energy=True, **shared)
    harmonics.set_params(frame_length=0.05, analysis_rate=2000)

    def stream(front_end: Any) -> Pipeline:
        normalizer = CepstralNormalizer(prior_seconds=1, piece_seconds=3)
        embedding = Supervector(relevance=3.0, exponent=0.75, power=0.5)
        return make_pipeline(
            front_end,
            *([] if front_end is harmonics else [normalizer]),
            Deltas(suppress_energy=front_end is not lpc),
            SupervectorClassifier(embedding),
        )

    front_ends = {"mel": mel, "lpc": lpc, "harmonics": harmonics}
    streams = [(name, stream(front_end)) for name, front_end in front_ends.items()]
    return ScoreFusion(streams, weights=[0.4, 0.4, 0.2])  # a hum sways the last most


def _band(
    arrays: Arrays, name: str, rate: float, n_talkers: int
) -> tuple[ScoreFusion, np.ndarray]:
    """Return one band's fitted scorer, and the seconds of each voice in it."""
    fusion = _streams()
    pipelines = [clone(pipeline) for _, pipeline in fusion.estimators]
    embeddings = []
    for stream, pipeline in enumerate(pipelines):
        prefix = f"{name}/stream{stream}"
        width = pipeline[:-1].fit_transform([_silence(rate)])[0].data.shape[1]
        if normalizer := pipeline.named_steps.get("cepstralnormalizer"):
            normalizer.mean_ = np.zeros_like(normalizer.mean_)
        embeddings.append(_embedding(pipeline[-1].embedding, arrays, prefix, width))

    sizes = [e.means_.size + len(e.means_) for e in embeddings]
    talkers = checked(arrays, f"{name}/talkers", (n_talkers, sum(sizes)), np.float32)
    parts = np.split(talkers, np.cumsum(sizes)[:-1], axis=1)
    for pipeline, embedding, part in zip(pipelines, embeddings, parts, strict=True):
        n_gaussians, width = embedding.means_.shape
        statistics = part.reshape(n_talkers, n_gaussians, 1 + width)
        require(statistics[..., 0].min(initial=0) >= 0, "a count is negative")
        _scorer(pipeline[-1], embedding, statistics)
    fusion.estimators_, fusion.classes_ = pipelines, np.arange(n_talkers)
    fusion.coef_, fusion.intercept_ = np.array(fusion.weights), 0.0
    return fusion, statistics[..., 0].sum(axis=1, dtype=float) / _FRAME_RATE


def _scorer(
    scorer: SupervectorClassifier, embedding: Supervector, statistics: np.ndarray
) -> None:
    """Give a new scorer its fitted embedding, and a talker for each of `statistics`."""
    scorer.embedding_, scorer.n_features_in_ = embedding, embedding.n_features_in_
    voiceprints = scorer._voiceprints(statistics, compact=False)
    scorer._hold(np.arange(len(statistics)), voiceprints)


def _embedding(
    template: Supervector, arrays: Arrays, name: str, width: int
) -> Supervector:
    size = len(arrays[f"{name}/weights"]), width
    n_directions = len(arrays[f"{name}/strengths"])

    def take(part: str, shape: tuple[int, ...], dtype: Any = np.float32) -> np.ndarray:
        return checked(arrays, f"{name}/{part}", shape, dtype)

    embedding = clone(template)
    embedding.n_features_in_ = width
    embedding.weights_ = take("weights", size[:1], float)
    embedding.means_ = take("means", size, float)
    embedding.covariances_ = take("variances", size, float)
    embedding.center_ = take("center", size)
    embedding.directions_ = take("directions", (n_directions, size[0] * width))
    embedding.lengths_ = np.ones(n_directions, np.float32)
    embedding.strengths_ = take("strengths", (n_directions,))
    smallest = min(embedding.weights_.min(), embedding.covariances_.min())
    require(smallest > 0, "a variance or weight is not positive")
    return embedding


def _silence(rate: float) -> Utterance:
    """Return audio that tells a front end its rate, which is all that it learns."""
    return Utterance(np.zeros(1), sample_rate=rate)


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
