"""What the protocols share: corpora cut into trials, and a network that remembers."""

from functools import cache

import numpy as np
from joblib import Memory
from sklearn.base import BaseEstimator, TransformerMixin

import sklearn_talker as st


def rows_of(corpus, role):
    return corpus.data[corpus.role == role], corpus.target[corpus.role == role]


def background_of(corpus):
    return sorted(set(corpus.target[corpus.role == "background"].tolist()))


def seconds(X):
    return np.array([len(u.data) / u.sample_rate for u in X])


def tests_of(name, corpus):
    """Name a corpus's kinds of trial, shortest first: (X, y, utterances a trial)."""
    X, y = rows_of(corpus, "test")
    if name == "calls":
        is_word = np.array([int(u.source[-7:-5]) <= 5 for u in X])
        return {
            "word": (X[is_word], y[is_word], 1),
            "sentence": (X[~is_word], y[~is_word], 1),
        }
    if np.median(seconds(X)) < 2:
        return {"1 word": (X, y, 1), "7 words": (X, y, 7)}
    pieces = {f"{n} s": (*st.cut_utterances(X, y, n), 1) for n in (1, 5)}
    return pieces | {"whole files": (X, y, 1)}


def four_seconds(X, y):
    """Join words, or cut sentences, to about four seconds."""
    length = np.median(seconds(X))
    if length < 2:
        return st.join_utterances(X, y, round(4.5 / length))
    return st.cut_utterances(X, y, 4) if length > 5 else (X, y)


class Remembered(TransformerMixin, BaseEstimator):
    """A `NeuralEmbedding` that embeds each recording only once."""

    def __init__(self, model, folder):
        self.model = model
        self.folder = folder

    def fit(self, X, y=None):
        """Learn nothing."""
        return self

    def transform(self, X):
        """Return a row for each utterance."""
        embed = _remembering(self.folder)
        return np.array([embed(self.model, u.data, u.sample_rate) for u in X])

    def __sklearn_is_fitted__(self):
        return True


@cache
def _remembering(folder):
    return Memory(folder, verbose=0).cache(_embed)


def _embed(model, samples, rate):
    return st.NeuralEmbedding(model, sample_rate=rate).transform([samples])[0]


def pooled(parts):
    return [np.concatenate(column) for column in zip(*parts, strict=True)]


def show(header, rows):
    """Print a table as CSV, as the manual holds it."""
    for row in (header, *rows):
        print(", ".join(f'"{c}"' if "," in str(c) else str(c) for c in row), flush=True)
    print()
