"""Rosenberg et al.'s experiment on read sentences."""

import numpy as np
from sklearn.pipeline import make_pipeline

from sklearn_talker import (
    Deltas,
    LPCCepstrum,
    SpeechDetector,
    SubwordHMM,
    cut_utterances,
    eer_scorer,
    keep_first_seconds,
)

from .common import measure, split

SENTENCE_ANALYSIS = {
    "order": 10,
    "frame_length": 0.03,
    "frame_step": 0.01,
    "preemphasis": 0.95,
    "band": (100, 3800),
    "analysis_rate": 8000,
}
SECONDS_A_TRIAL = (1, 2, 3, 4, 5)

# The paper's EERs in percent, for 1 s and 5 s, by seconds of training and units.
TABLE_2 = {
    (60, 32): (14.3, 4.2),
    (60, 64): (14.4, 4.2),
    (90, 32): (13.1, 2.4),
    (90, 64): (11.6, 1.7),
}


def sentence_metrics(pipe, X, y):
    """Cut the test speech into trials of each length that two talkers have."""
    lengths = np.array([len(u.data) / u.sample_rate for u in X])
    return {
        seconds: -100 * eer_scorer(pipe, *cut_utterances(X, y, seconds))
        for seconds in SECONDS_A_TRIAL
        if len(set(y[lengths >= seconds])) > 1
    }


def sentences(corpora):
    """Table II and Figure 4."""
    (corpus,) = corpora.values()
    analysis = [LPCCepstrum(lifter=12, **SENTENCE_ANALYSIS), Deltas()]
    # The paper's analysis has no step that removes pauses.
    whole = split(corpus, make_pipeline(*analysis))
    cut = split(corpus, make_pipeline(SpeechDetector(), *analysis))
    trials = [("", *key, paper, whole, None) for key, paper in TABLE_2.items()]
    trials += [
        (", pauses cut", 90, 64, ("", ""), cut, None),
        (", less background", 90, 64, ("", ""), whole, "pooled"),
        (", pauses cut, less background", 90, 64, ("", ""), cut, "pooled"),
    ]
    rows = []
    for note, seconds, n_units, paper, (train, test), background in trials:
        model, kept = SubwordHMM(n_units=n_units), keep_first_seconds(*train, seconds)
        eers = measure(model, kept, test, sentence_metrics, background)
        ours = [eers[n] for n in SECONDS_A_TRIAL]
        rows.append([f"{seconds} s{note}", n_units, *map(str, paper), *ours])
    header = ["Training", "Units", "Paper, 1 s", "Paper, 5 s"]
    yield "table2", header + [f"Ours, {n} s" for n in SECONDS_A_TRIAL], rows
