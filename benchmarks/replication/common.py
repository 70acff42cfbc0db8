"""Splitting a corpus, and measuring models on it."""

import sys
from collections import defaultdict

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from sklearn_talker import VerificationClassifier


def turns(y):
    """Count how often each row's talker has spoken before."""
    counts = np.empty(len(y), int)
    for talker in np.unique(y):
        counts[y == talker] = np.arange(np.sum(y == talker))
    return counts


def split(corpus, front_end, train=None):
    """Return the enrolled talkers' training and test sets, as frames."""
    train = corpus.role == "enroll" if train is None else train
    is_enrolled = np.isin(corpus.target, corpus.target[train])
    test = (corpus.role == "test") & is_enrolled & ~train
    front_end.fit(corpus.data[train])
    return [
        (front_end.transform(corpus.data[rows]), corpus.target[rows])
        for rows in (train, test)
    ]


def measure(model, train, test, scoring, background=None, relevance=None):
    """Return the metrics of a model, or of a (quantizer, model) pair.

    They are all NaN if the model is too large for some talker's speech.
    """
    *steps, model = model if isinstance(model, tuple) else [model]
    classifier = VerificationClassifier(
        model, background=background, relevance=relevance
    )
    metrics = defaultdict(lambda: np.nan)
    try:
        pipe = clone(make_pipeline(*steps, classifier)).fit(*train)
    except ValueError as error:
        if "Too little speech" not in str(error):
            raise
        print(f"Left blank: {error}", file=sys.stderr)
        return metrics
    return metrics | scoring(pipe, *test)


def search(models, *arguments):
    """Return the metrics of each named model."""
    return {name: measure(model, *arguments) for name, model in models.items()}
