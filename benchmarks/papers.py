"""Repeat both papers' experiments.

    python benchmarks/papers.py CORPORA [experiment ...]

writes the tables of docs/papers.rst. CORPORA is a folder of these corpora, each with
a manifest.csv that gives roles, and for words also transcripts and a lexicon.txt:

    experiment    corpora               tables
    words         fsdd, digits, calls   Rosenberg's Table I and Figure 3
    backgrounds   calls                 the same with a background model
    tishby        fsdd, digits          against autoregressive HMMs
    defaults      fsdd                  every model on the default front end
    sentences     sentences             Rosenberg's Table II and Figure 4
    matsui        sentences             Matsui and Furui's Figures 2, 3, 4 and 6

    python benchmarks/papers.py MANIFEST [experiment ...]

only prints them, for any corpus that load_corpus reads. Without roles, the first half
of each talker's recordings enroll. Unless you name experiments, the first four run if
the median recording is under 2 s, and otherwise the last two. Text-dependent models
need talkers who enroll every text that is tested, and phone units a lexicon.txt too.
A cell is blank where there is too little speech for it.
"""

import argparse
import csv
from functools import cache
from pathlib import Path

import numpy as np
from replication.common import turns
from replication.matsui import matsui
from replication.sentences import sentences
from replication.words import backgrounds, defaults, tishby, words

from sklearn_talker.datasets import load_corpus

TABLES = Path(__file__).parents[1] / "docs" / "papers_tables"

#: The corpora behind each experiment's tables in the docs.
ON_WORDS = {
    words: ["fsdd", "digits", "calls"],
    backgrounds: ["calls"],
    tishby: ["fsdd", "digits"],
    defaults: ["fsdd"],
}
ON_SENTENCES = {sentences: ["sentences"], matsui: ["sentences"]}
CORPORA = ON_WORDS | ON_SENTENCES
EXPERIMENTS = {experiment.__name__: experiment for experiment in CORPORA}


@cache
def load(path):
    corpus = load_corpus(path)
    if corpus.role is None:
        y = corpus.target
        _, talkers, counts = np.unique(y, return_inverse=True, return_counts=True)
        corpus.role = np.where(turns(y) < counts[talkers] / 2, "enroll", "test")
    return corpus


def show(name, header, rows):
    """Print a table, and return its cells as text. Floats are shown to two places."""
    table = [
        [f"{c:.2f}".replace("nan", "") if isinstance(c, float) else str(c) for c in row]
        for row in (header, *rows)
    ]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join(map(str.rjust, row, widths)) for row in table]
    print(name, *lines, "", sep="\n", flush=True)
    return table


def write_tables(folder, experiments):
    needed = sorted({name for e in experiments for name in CORPORA[e]})
    if missing := [name for name in needed if not (folder / name).is_dir()]:
        raise ValueError(f"{folder} lacks the corpora {missing}; see --help.")
    for experiment in experiments:
        corpora = {name: load(folder / name) for name in CORPORA[experiment]}
        for name, header, rows in experiment(corpora):
            table = show(name, header, rows)
            with (TABLES / f"{name}.csv").open("w", encoding="utf-8", newline="") as f:
                csv.writer(f, lineterminator="\n").writerows(table)


def print_tables(path, experiments):
    corpus = load(path)
    seconds = np.median([len(u.data) / u.sample_rate for u in corpus.data])
    for experiment in experiments or (ON_WORDS if seconds < 2 else ON_SENTENCES):
        for table in experiment({"yours": corpus}):
            show(*table)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("path", type=Path, help="CORPORA or MANIFEST")
    parser.add_argument("experiments", nargs="*", help=", ".join(EXPERIMENTS))
    arguments = parser.parse_args()
    path, names = arguments.path, arguments.experiments
    if unknown := set(names) - EXPERIMENTS.keys():
        parser.error(f"unknown experiments {sorted(unknown)}; see --help.")
    experiments = [EXPERIMENTS[name] for name in names]
    try:
        if any(path.glob("*/manifest.csv")):
            write_tables(path, experiments or CORPORA)
        else:
            print_tables(path, experiments)
    except (OSError, ValueError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
