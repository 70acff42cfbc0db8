"""Matsui and Furui's comparison of codebooks and ergodic HMMs."""

from itertools import product

import numpy as np

from sklearn_talker import (
    DiscreteHMM,
    ErgodicHMM,
    FuzzyQuantizer,
    LPCCepstrum,
    VQCodebook,
    cut_utterances,
    eer_from_scores,
    identification_rate,
    keep_first_seconds,
)

from .common import search

MATSUI_ANALYSIS = {
    "order": 16,
    "lifter": None,
    "frame_length": 0.032,
    "frame_step": 0.008,
    "preemphasis": 0,
    "analysis_rate": 12000,
}
SENTENCE_SECONDS = {"normal": 4.2, "fast": 3.2, "slow": 5.8}


def stretch(utterance, factor):
    """Change the duration and keep the pitch, by waveform-similarity overlap-add."""
    hop = round(0.015 * utterance.sample_rate)
    slack = round(0.007 * utterance.sample_rate)  # each way: a period of a low voice
    window = np.hanning(2 * hop + 1)[:-1]
    source = np.pad(utterance.data, (slack, 4 * hop))
    length = round(factor * len(utterance.data))
    stretched, natural = np.zeros(length + 2 * hop), slack
    for position in range(0, length, hop):
        first = round(position / factor)
        nearby = source[first : first + 2 * (hop + slack)]
        start = first + np.correlate(nearby, source[natural:][: 2 * hop]).argmax()
        stretched[position:][: 2 * hop] += window * source[start:][: 2 * hop]
        natural = start + hop
    return utterance.with_data(stretched[:length])


def rate_metrics(pipe, X, y):
    """Identify and verify at each speaking rate; `X` holds one after another."""
    metrics = {}
    parts = np.split(np.arange(len(y)), len(SENTENCE_SECONDS))
    for rate, rows in zip(SENTENCE_SECONDS, parts, strict=True):
        trials = pipe.score_samples(X[rows]), y[rows], pipe.classes_
        metrics[f"Identified, {rate}"] = 100 * identification_rate(*trials)
        metrics[f"Verified, {rate}"] = 100 * (1 - eer_from_scores(*trials))
    # The mean probability of moving from a state to one particular other.
    chains = [getattr(model, "transmat_", np.eye(1)) for model in pipe[-1].estimators_]
    moves = [(1 - chain.diagonal()).mean() / max(len(chain) - 1, 1) for chain in chains]
    return metrics | {"move": np.mean(moves)}


def matsui_sets(corpus):
    """Return ten and five sentences' worth of training, and trials at each rate."""
    enroll, test = corpus.role == "enroll", corpus.role == "test"
    front_end = LPCCepstrum(16, **MATSUI_ANALYSIS)
    frames = front_end.fit_transform(corpus.data[enroll])
    normal = SENTENCE_SECONDS["normal"]
    full, half = (
        keep_first_seconds(frames, corpus.target[enroll], n_sentences * normal)
        for n_sentences in (10, 5)
    )
    pieces, talkers = cut_utterances(corpus.data[test], corpus.target[test], normal)
    trials = [
        piece if seconds == normal else stretch(piece, seconds / normal)
        for seconds in SENTENCE_SECONDS.values()
        for piece in pieces
    ]
    talkers = np.tile(talkers, len(SENTENCE_SECONDS))
    return full, half, (front_end.transform(trials), talkers)


def matsui(corpora):
    """Figures 2, 3, 4 and 6."""
    (corpus,) = corpora.values()
    full, half, test = matsui_sets(corpus)
    states, sizes = (1, 2, 4, 8), (8, 16, 32, 64, 128)
    # The paper's start makes all states alike, and a tolerance can stop EM there.
    training = {"init": "uniform", "max_iter": 50, "tol": 0}
    models = {("VQ", "", n): VQCodebook(n) for n in (32, 64, 128, 256, 512)}
    for n in (256, 512, 1024):
        models["Discrete", 4, n] = FuzzyQuantizer(n), DiscreteHMM(4, **training)
    for n, size in product(states, sizes):
        models["Continuous", n, size] = ErgodicHMM(n, size // n, **training)
    results = search(models, full, test, rate_metrics)

    identified = [f"Identified, {rate}" for rate in SENTENCE_SECONDS]
    rates = identified + [f"Verified, {rate}" for rate in SENTENCE_SECONDS]
    rows = [
        [name, n_states, size, *(row[r] for r in rates)]
        for (name, n_states, size), row in results.items()
        if n_states not in (2, 8)
    ]
    pair = {key: models[key] for key in [("Discrete", 4, 1024), ("Continuous", 4, 64)]}
    ratios = search(pair, full, test, rate_metrics, "pooled")
    for (name, *shape), row in ratios.items():
        rows.append([f"{name}, less background", *shape, *(row[r] for r in rates)])
    yield "matsui_figures2_3", ["Model", "States", "Size", *rates], rows

    static = {key: model for key, model in models.items() if key[1] in ("", 1)}
    halved = search(static, half, test, rate_metrics)
    n_frames = sum(len(utterance.data) for utterance in half[0]) / len(set(half[1]))
    yield (
        "matsui_figure4",
        ["Model", "Size", "Frames a vector", *identified],
        [
            [name, size, round(n_frames / size), *(row[r] for r in identified)]
            for (name, _, size), row in halved.items()
        ],
    )

    rows = []
    for n in states:
        by_size = [results["Continuous", n, size] for size in sizes]
        means = [np.mean([row[rate] for rate in identified]) for row in by_size]
        rows.append([n, *means, np.mean([row["move"] for row in by_size])])
    yield "matsui_figure6", ["States", *sizes, "Transition"], rows
