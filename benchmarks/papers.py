"""Repeat both papers' experiments, and write the tables of docs/papers.rst."""

import argparse
import csv
from copy import deepcopy
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import Pipeline, make_pipeline

from sklearn_talker import (
    Autocorrelation,
    AutoregressiveHMM,
    Deltas,
    DiscreteHMM,
    ErgodicHMM,
    FuzzyQuantizer,
    LPCCepstrum,
    SpeechDetector,
    SubwordHMM,
    TalkerSplit,
    VerificationClassifier,
    VQCodebook,
    cut_utterances,
    eer_from_scores,
    eer_scorer,
    identification_rate,
    keep_first_seconds,
)
from sklearn_talker.datasets import load_corpus

TABLES = Path(__file__).parents[1] / "docs" / "papers_tables"

DIGIT_ANALYSIS = {
    "order": 8,
    "frame_length": 0.045,
    "frame_step": 0.015,
    "preemphasis": 0.95,
    "band": (200, 3200),
    "analysis_rate": 6667,
}
SENTENCE_ANALYSIS = {
    "order": 10,
    "frame_length": 0.03,
    "frame_step": 0.01,
    "preemphasis": 0.95,
    "band": (100, 3800),
    "analysis_rate": 8000,
}
MATSUI_ANALYSIS = {
    "order": 16,
    "lifter": None,
    "frame_length": 0.032,
    "frame_step": 0.008,
    "preemphasis": 0,
    "analysis_rate": 12000,
}

DIGITS_A_TRIAL = (1, 2, 3, 4, 5, 7, 10)
SECONDS_A_TRIAL = (1, 2, 3, 4, 5)
UNIT_SHAPES = ((2, 1), (3, 1), (3, 2), (3, 3))  # states and mixtures
SENTENCE_SECONDS = {"normal": 4.2, "fast": 3.2, "slow": 5.8}
MODES = {True: "TD", False: "TI"}

# Rosenberg et al.'s EERs in percent, for the shorter and the longer trial.
TABLE_1 = {
    ("phone", "TD", "fixed"): (6.02, 0.88),
    ("phone", "TI", "fixed"): (7.29, 0.90),
    ("acoustic", "TD", "fixed"): (7.57, 0.93),
    ("acoustic", "TI", "fixed"): (8.76, 1.29),
    ("acoustic", "TD", "adapting"): (5.84, 0.29),
    ("acoustic", "TI", "adapting"): (6.43, 0.40),
}
TABLE_2 = {
    (60, 32): (14.3, 4.2),
    (60, 64): (14.4, 4.2),
    (90, 32): (13.1, 2.4),
    (90, 64): (11.6, 1.7),
}


def split(corpus, front_end, train=None):
    """Return the training and test sets as frames, leaving out background talkers."""
    train = corpus.role == "enroll" if train is None else train
    test = (corpus.role == "test") & ~train
    front_end.fit(corpus.data[train])
    return [
        (front_end.transform(corpus.data[rows]), corpus.target[rows])
        for rows in (train, test)
    ]


def search(models, train, test, scoring, background=None):
    """Return the metrics of each named model, or of a (quantizer, model) pair."""
    # Without MAP adaptation, a background changes nothing but what is subtracted.
    classifier = VerificationClassifier(background=background, relevance=None)
    pipe = Pipeline([("quantizer", "passthrough"), ("classifier", classifier)])
    grid = [
        {"quantizer": [model[0]], "classifier__estimator": [model[1]]}
        if isinstance(model, tuple)
        else {"classifier__estimator": [model]}
        for model in models.values()
    ]
    X, y = map(np.concatenate, zip(train, test, strict=True))
    cv = PredefinedSplit(np.repeat([-1, 0], [len(train[1]), len(test[1])]))
    searcher = GridSearchCV(
        pipe, grid, scoring=scoring, cv=cv, refit=False, error_score="raise"
    )
    results = searcher.fit(X, y).cv_results_
    return {
        name: {
            key.removeprefix("mean_test_"): values[row]
            for key, values in results.items()
            if key.startswith("mean_test_")
        }
        for row, name in enumerate(models)
    }


def write(name, header, rows):
    """Print a table and save it for the docs. Floats are shown to two places."""
    table = [
        [f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row]
        for row in (header, *rows)
    ]
    with (TABLES / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(table)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join(map(str.rjust, row, widths)) for row in table]
    print(name, *lines, "", sep="\n", flush=True)


def turns(y):
    """Count how often each row's talker has spoken before."""
    return np.tril(y[:, None] == y, -1).sum(axis=1)


def digit_metrics(pipe, X, y):
    """Score once, for the EER at every length of trial and the identification rate."""
    trials = pipe.score_samples(X), y, pipe.classes_
    return {"identified": 100 * identification_rate(*trials)} | {
        str(n): 100 * eer_from_scores(*trials, utterances_per_trial=n)
        for n in DIGITS_A_TRIAL
    }


def adapting_metrics(pipe, X, y, lengths=DIGITS_A_TRIAL):
    """Score every talker's next trial, and only then adapt their model to it."""
    eers = {}
    for n in lengths:
        classifier = deepcopy(pipe[-1])
        rounds = turns(y) // n
        scores = np.empty((len(y), len(classifier.classes_)))
        for now in rounds == np.unique(rounds)[:, None]:
            scores[now] = classifier.score_samples(X[now])
            classifier.partial_fit(X[now], y[now])
        eer = eer_from_scores(scores, y, classifier.classes_, utterances_per_trial=n)
        eers[str(n)] = 100 * eer
    return eers


def digit_cepstra():
    cepstra = LPCCepstrum(lifter=12, **DIGIT_ANALYSIS)
    return make_pipeline(SpeechDetector(), cepstra, Deltas())


def rosenberg_digits(corpora):
    """Table I and Figure 3."""
    eers = {}
    for name, corpus in corpora.items():
        sets = split(corpus, digit_cepstra())
        for updates, scoring, shapes in [
            ("fixed", digit_metrics, UNIT_SHAPES),
            ("adapting", adapting_metrics, [(3, 2)]),
        ]:
            models = {
                (name, units, MODES[prompted], updates, states * mixtures): SubwordHMM(
                    units, 16, states, mixtures, corpus.lexicon, prompted
                )
                for units, prompted, (states, mixtures) in product(
                    ["phone", "acoustic"], MODES, shapes
                )
            }
            eers |= search(models, *sets, scoring)

    system = ["Units", "Text", "Models"]
    write(
        "table1",
        system + [f"{source}, {n}" for n in "17" for source in ["Paper", *corpora]],
        [
            [*key]
            + [
                eer
                for n, paper in zip("17", papers, strict=True)
                for eer in [paper, *(eers[name, *key, 6][n] for name in corpora)]
            ]
            for key, papers in TABLE_1.items()
        ],
    )
    for corpus in corpora:
        write(
            f"figure3_{corpus}",
            [*system, "Vectors a unit", *DIGITS_A_TRIAL],
            [
                [*key, *(row[str(n)] for n in DIGITS_A_TRIAL)]
                for (name, *key), row in eers.items()
                if name == corpus
            ],
        )


def rosenberg_against_tishby(corpora):
    """Sub-word and autoregressive HMMs of 64 vectors each."""
    lags = make_pipeline(SpeechDetector(), Autocorrelation(**DIGIT_ANALYSIS))
    systems = {
        "Sub-word, 16 units x 2 x 2": (1.1, digit_cepstra(), SubwordHMM(n_states=2)),
        "The same without deltas": ("", digit_cepstra()[:-1], SubwordHMM(n_states=2)),
        "Autoregressive, 8 x 8": (2.0, lags, AutoregressiveHMM(8, 8)),
    }
    # A talker of `digits` has only 100 utterances in all.
    training = {"fsdd": turns(corpora["fsdd"].target) < 100, "digits": None}
    rows = []
    for system, (paper, front_end, model) in systems.items():
        rows.append([system, str(paper)])
        for name, corpus in corpora.items():
            sets = split(corpus, front_end, training[name])
            rows[-1].append(search({name: model}, *sets, digit_metrics)[name]["7"])
    write("autoregressive", ["Model", "Paper", *corpora], rows)


def sentence_metrics(pipe, X, y):
    """Cut the test speech into trials of each length."""
    return {
        str(seconds): -100 * eer_scorer(pipe, *cut_utterances(X, y, seconds))
        for seconds in SECONDS_A_TRIAL
    }


def rosenberg_sentences(corpus):
    """Table II and Figure 4."""
    front_end = make_pipeline(LPCCepstrum(lifter=12, **SENTENCE_ANALYSIS), Deltas())
    train, test = split(corpus, front_end)
    models = {n_units: SubwordHMM(n_units=n_units) for n_units in (32, 64)}
    rows = []
    for seconds in (60, 90):
        kept = keep_first_seconds(*train, seconds)
        for n_units, eers in search(models, kept, test, sentence_metrics).items():
            paper = map(str, TABLE_2[seconds, n_units])
            rows.append([f"{seconds} s", n_units, *paper, *eers.values()])
    ratios = search({64: models[64]}, kept, test, sentence_metrics, "pooled")
    rows.append(["90 s, less background", 64, "", "", *ratios[64].values()])
    ours = [f"Ours, {seconds} s" for seconds in SECONDS_A_TRIAL]
    write("table2", ["Training", "Units", "Paper, 1 s", "Paper, 5 s", *ours], rows)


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


def matsui(corpus):
    """Figures 2, 3, 4 and 6."""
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
        [name, n_states, size, *map(row.get, rates)]
        for (name, n_states, size), row in results.items()
        if n_states not in (2, 8)
    ]
    pair = {key: models[key] for key in [("Discrete", 4, 1024), ("Continuous", 4, 64)]}
    ratios = search(pair, full, test, rate_metrics, "pooled")
    for (name, *shape), row in ratios.items():
        rows.append([f"{name}, less background", *shape, *map(row.get, rates)])
    write("matsui_figures2_3", ["Model", "States", "Size", *rates], rows)

    static = {key: model for key, model in models.items() if key[1] in ("", 1)}
    halved = search(static, half, test, rate_metrics)
    n_frames = sum(len(utterance.data) for utterance in half[0]) / len(set(half[1]))
    write(
        "matsui_figure4",
        ["Model", "Size", "Frames a vector", *identified],
        [
            [name, size, round(n_frames / size), *map(row.get, identified)]
            for (name, _, size), row in halved.items()
        ],
    )

    rows = []
    for n in states:
        by_size = [results["Continuous", n, size] for size in sizes]
        means = [np.mean([row[rate] for rate in identified]) for row in by_size]
        rows.append([n, *means, np.mean([row["move"] for row in by_size])])
    write("matsui_figure6", ["States", *sizes, "Transition"], rows)


def default_analysis(corpus):
    """Hold the default front end to its bars, and try the ergodic HMMs as ratios."""
    train, test = split(corpus, make_pipeline(LPCCepstrum(), Deltas()))
    grid = {"estimator__n_states": [2, 3], "estimator__n_mixtures": [1, 2, 3]}
    classifier = VerificationClassifier(SubwordHMM(), background=None)
    tuned = GridSearchCV(classifier, grid, scoring=eer_scorer, cv=TalkerSplit())
    best = tuned.fit(*train).best_estimator_.estimator
    winner = f"Acoustic TI, tuned to {best.n_states} x {best.n_mixtures}"
    bars = {
        "Phone TD": (6.02, SubwordHMM("phone", text_dependent=True)),
        "Phone TI": (7.29, SubwordHMM("phone")),
        "Acoustic TD": (7.57, SubwordHMM(text_dependent=True)),
        winner: (8.76, best),
        "VQ, 256": (8.76, VQCodebook(256)),
        "Continuous, 4 x 16": (8.76, ErgodicHMM(4, 16)),
        "Discrete, 4 states, 256": (15.0, (FuzzyQuantizer(), DiscreteHMM())),
    }
    models = {name: model for name, (_, model) in bars.items()}
    raw = search(models, train, test, digit_metrics)
    rows = [[name, 1, bar, raw[name]["1"]] for name, (bar, _) in bars.items()]
    rows.insert(4, [winner, 7, 1.29, raw[winner]["7"]])

    name, scoring = "Acoustic TI, adapting", partial(adapting_metrics, lengths=[1])
    adapted = search({name: SubwordHMM()}, train, test, scoring)
    rows.insert(5, [name, 1, 6.43, adapted[name]["1"]])

    name, sets = "Autoregressive, 8 x 8", split(corpus, Autocorrelation())
    autoregressive = search({name: AutoregressiveHMM()}, *sets, digit_metrics)
    rows.append([name, 1, 15.0, autoregressive[name]["1"]])
    write("defaults", ["Model", "Digits a trial", "Bar", "EER"], rows)

    ergodic = dict(list(models.items())[-2:])
    ratios = search(ergodic, train, test, digit_metrics, background="pooled")
    write(
        "normalization",
        ["Model", "Identified", "EER, raw", "EER, less background"],
        [[n, raw[n]["identified"], raw[n]["1"], ratios[n]["1"]] for n in ergodic],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="holds fsdd, digits and sentences")
    folder = parser.parse_args().corpora
    digits = {name: load_corpus(folder / name) for name in ("fsdd", "digits")}
    sentences = load_corpus(folder / "sentences")
    TABLES.mkdir(exist_ok=True)
    rosenberg_digits(digits)
    rosenberg_against_tishby(digits)
    rosenberg_sentences(sentences)
    matsui(sentences)
    default_analysis(digits["fsdd"])


if __name__ == "__main__":
    main()
