"""Rosenberg et al.'s experiments on isolated words."""

from copy import deepcopy
from functools import partial
from itertools import product

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import Bunch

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
    eer_from_scores,
    eer_scorer,
    identification_rate,
)

from .common import measure, search, split, turns

DIGIT_ANALYSIS = {
    "order": 8,
    "frame_length": 0.045,
    "frame_step": 0.015,
    "preemphasis": 0.95,
    "band": (200, 3200),
    "analysis_rate": 6667,
}
WORDS_A_TRIAL = (1, 2, 3, 4, 5, 7, 10)
UNIT_SHAPES = ((2, 1), (3, 1), (3, 2), (3, 3))  # states and mixtures
SYSTEM = ["Units", "Text", "Models"]

# The paper's EERs in percent, for 1 and 7 digits.
TABLE_1 = {
    ("phone", "TD", "fixed"): (6.02, 0.88),
    ("phone", "TI", "fixed"): (7.29, 0.90),
    ("acoustic", "TD", "fixed"): (7.57, 0.93),
    ("acoustic", "TI", "fixed"): (8.76, 1.29),
    ("acoustic", "TD", "adapting"): (5.84, 0.29),
    ("acoustic", "TI", "adapting"): (6.43, 0.40),
}


def trial_lengths(y):
    """Return the lengths of trial for which nine talkers in ten have the words."""
    enough = np.quantile(np.unique(y, return_counts=True)[1], 0.1)
    return [n for n in WORDS_A_TRIAL if n <= enough]


def fixed_metrics(pipe, X, y):
    """Score once, for the EER at every length of trial and the identification rate."""
    trials = pipe.score_samples(X), y, pipe.classes_
    return {"identified": 100 * identification_rate(*trials)} | {
        n: 100 * eer_from_scores(*trials, utterances_per_trial=n)
        for n in trial_lengths(y)
    }


def adapting_metrics(pipe, X, y, lengths=None):
    """Score every talker's next trial, and only then adapt their model to it."""
    eers = {}
    for n in lengths or trial_lengths(y):
        classifier = deepcopy(pipe[-1])
        rounds = turns(y) // n
        scores = np.empty((len(y), len(classifier.classes_)))
        for now in rounds == np.unique(rounds)[:, None]:
            scores[now] = classifier.score_samples(X[now])
            classifier.partial_fit(X[now], y[now])
        eer = eer_from_scores(scores, y, classifier.classes_, utterances_per_trial=n)
        eers[n] = 100 * eer
    return eers


def digit_cepstra():
    cepstra = LPCCepstrum(lifter=12, **DIGIT_ANALYSIS)
    return make_pipeline(SpeechDetector(), cepstra, Deltas())


def prompted_part(corpus):
    """Return the part of a corpus that has a fixed vocabulary, and its (units, text).

    That is the transcribed rows, less talkers who did not enroll every tested text.
    Without such a part, it is the whole corpus, for free acoustic units alone.
    """
    y, texts, enroll = corpus.target, corpus.transcripts, corpus.role == "enroll"
    has_text = texts.astype(bool)
    tested = set(texts[has_text & (corpus.role == "test")])
    complete = [t for t in set(y[enroll]) if tested <= set(texts[enroll & (y == t)])]
    if not tested or len(complete) < 2:
        return corpus, [("acoustic", "TI")]
    rows = has_text & (np.isin(y, complete) | (corpus.role == "background"))
    columns = {name: corpus[name][rows] for name in ("data", "target", "role")}
    kinds = ["phone", "acoustic"] if corpus.lexicon else ["acoustic"]
    return Bunch(**columns, lexicon=corpus.lexicon), [*product(kinds, ["TD", "TI"])]


def unit_eers(corpus, *, background=False, relevance=None, shapes=UNIT_SHAPES):
    """Return EERs by (units, text, updates, vectors a unit), then by length of trial.

    The background is trained on the background talkers, or else on those enrolled.
    """
    corpus, systems = prompted_part(corpus)
    front_end = digit_cepstra()
    sets, others = split(corpus, front_end), corpus.data[corpus.role == "background"]
    if background:
        others = front_end.transform(others) if len(others) else sets[0][0]
    eers = {}
    for updates, scoring, tried in [
        ("fixed", fixed_metrics, shapes),
        ("adapting", adapting_metrics, [(3, 2)]),
    ]:
        for (units, text), (states, mixtures) in product(systems, tried):
            model = SubwordHMM(
                units, 16, states, mixtures, corpus.lexicon, text == "TD"
            )
            frozen = FrozenEstimator(clone(model).fit(others)) if background else None
            key = units, text, updates, states * mixtures
            eers[key] = measure(model, *sets, scoring, frozen, relevance)
    return eers, trial_lengths(sets[1][1])


def figure3(name, eers, lengths):
    rows = [[*key, *(row[n] for n in lengths)] for key, row in eers.items()]
    return f"figure3_{name}", [*SYSTEM, "Vectors a unit", *lengths], rows


def table1(name, results, keys):
    """Set the paper's EERs beside each of `results`, for a short and a long trial."""
    columns = {}
    for i, paper in enumerate([1, 7]):
        columns[f"Paper, {paper}"] = [TABLE_1.get(key, ["", ""])[i] for key in keys]
        for source, (eers, lengths) in results.items():
            n = max(n for n in lengths if n <= paper)
            columns[f"{source}, {n}"] = [
                eers[*key, 6][n] if (*key, 6) in eers else "" for key in keys
            ]
    rows = [[*key, *cells] for key, *cells in zip(keys, *columns.values(), strict=True)]
    return name, [*SYSTEM, *columns], rows


def words(corpora):
    """Table I and Figure 3."""
    results = {name: unit_eers(corpus) for name, corpus in corpora.items()}
    yield table1("table1", results, TABLE_1)
    for name, result in results.items():
        yield figure3(name, *result)


def backgrounds(corpora):
    """Table I and Figure 3 again, with a background model."""
    for name, corpus in corpora.items():
        results = {
            "Raw": unit_eers(corpus, shapes=[(3, 2)]),
            "Less background": unit_eers(corpus, background=True, shapes=[(3, 2)]),
            "MAP": unit_eers(corpus, background=True, relevance=4),
        }
        keys = [key[:3] for key in results["Raw"][0]]
        yield table1(f"table1_{name}", results, keys)
        yield figure3(f"{name}_map", *results["MAP"])


def tishby(corpora):
    """Sub-word and autoregressive HMMs of 64 vectors each."""
    lags = make_pipeline(SpeechDetector(), Autocorrelation(**DIGIT_ANALYSIS))
    systems = {
        "Sub-word, 16 units x 2 x 2": (1.1, digit_cepstra(), SubwordHMM(n_states=2)),
        "The same without deltas": ("", digit_cepstra()[:-1], SubwordHMM(n_states=2)),
        "Autoregressive, 8 x 8": (2.0, lags, AutoregressiveHMM(8, 8)),
    }
    rows = []
    for system, (paper, front_end, model) in systems.items():
        rows.append([system, str(paper)])
        for corpus in corpora.values():
            # The paper trains on 100 utterances, which needs as many again to test.
            is_own = corpus.role != "background"
            counts = np.unique(corpus.target[is_own], return_counts=True)[1]
            train = (
                is_own & (turns(corpus.target) < 100) if min(counts) >= 200 else None
            )
            sets = split(corpus, front_end, train)
            rows[-1].append(measure(model, *sets, fixed_metrics)[7])
    yield "autoregressive", ["Model", "Paper", *corpora], rows


def defaults(corpora):
    """Try every model on the default front end, and the ergodic HMMs as ratios."""
    (corpus,) = corpora.values()
    corpus, systems = prompted_part(corpus)
    train, test = split(corpus, make_pipeline(LPCCepstrum(), Deltas()))
    grid = {"estimator__n_states": [2, 3], "estimator__n_mixtures": [1, 2, 3]}
    classifier = VerificationClassifier(SubwordHMM(), background=None)
    tuned = GridSearchCV(classifier, grid, scoring=eer_scorer, cv=TalkerSplit())
    best = tuned.fit(*train).best_estimator_.estimator
    winner = f"Acoustic TI, tuned to {best.n_states} x {best.n_mixtures}"
    models = {
        f"{units.title()} {text}": SubwordHMM(
            units, lexicon=corpus.lexicon, text_dependent=text == "TD"
        )
        for units, text in systems[:-1]
    }
    papers = [TABLE_1[*system, "fixed"] for system in systems]
    ergodic = {
        "Continuous, 4 x 16": ErgodicHMM(4, 16),
        "Discrete, 4 states, 256": (FuzzyQuantizer(), DiscreteHMM()),
    }
    units = search(models | {winner: best}, train, test, fixed_metrics)
    rows = [[n, 1, p[0], units[n][1]] for n, p in zip(units, papers, strict=True)]
    rows.append([winner, 7, papers[-1][1], units[winner][7]])

    adapted = measure(SubwordHMM(), train, test, partial(adapting_metrics, lengths=[1]))
    paper = TABLE_1["acoustic", "TI", "adapting"][0]
    rows.append(["Acoustic TI, adapting", 1, paper, adapted[1]])

    raw = search({"VQ, 256": VQCodebook(256)} | ergodic, train, test, fixed_metrics)
    raw["Autoregressive, 8 x 8"] = measure(
        AutoregressiveHMM(), *split(corpus, Autocorrelation()), fixed_metrics
    )
    rows += [[name, 1, "", eers[1]] for name, eers in raw.items()]
    yield "defaults", ["Model", "Words a trial", "Table I", "EER"], rows

    ratios = search(ergodic, train, test, fixed_metrics, "pooled")
    yield (
        "normalization",
        ["Model", "Identified", "EER, raw", "EER, less background"],
        [[n, raw[n]["identified"], raw[n][1], ratios[n][1]] for n in ergodic],
    )
