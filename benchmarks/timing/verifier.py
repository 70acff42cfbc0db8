"""Timing `TalkerVerifier`, from one talker to a hundred thousand."""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from copy import copy
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
from protocols.away import trained_on
from protocols.common import rows_of

import sklearn_talker as st
from sklearn_talker.scoring import voiceprint_of, with_voiceprint

from .common import compare, report, seconds

#: The fit that `verifier` times, for a process of its own, once its kernels are loaded.
FIT = """
import sys, time, threadpoolctl, sklearn_talker as st
from sklearn_talker.datasets import load_corpus
corpus = load_corpus(sys.argv[1])
X, y = corpus.data[corpus.role != "test"], corpus.target[corpus.role != "test"]
threadpoolctl.threadpool_limits(1)
st.TalkerVerifier().fit(X[::10], y[::10])
start = time.perf_counter()
st.TalkerVerifier(background_talkers=sorted(set(y))).fit(X, y)
print(time.perf_counter() - start)
"""


def python(script, *arguments, cwd=None, **environment):
    """Run a script in a new process, and return what it prints."""
    command = [sys.executable, "-c", script, *map(os.fspath, arguments)]
    return subprocess.check_output(command, cwd=cwd, env=os.environ | environment)


def four_seconds_each(X, y):
    pieces, _ = st.cut_utterances(st.SpeechDetector().fit_transform(X), y, 4)
    return pieces[st.is_speech(pieces)]


def crowd(verifier, X, n_talkers):
    """Return a copy with so many talkers, each enrolled from one of the recordings."""
    verifier = copy(verifier)
    for talker in range(n_talkers):
        verifier.enroll(X[[talker % len(X)]], talker)
    return verifier


def verifier(data):
    corpus = data.sentences
    is_test = corpus.role == "test"
    X, y = corpus.data[~is_test], corpus.target[~is_test]
    empty, two = (
        st.TalkerVerifier(background_talkers=sorted(set(y)), n_jobs=n) for n in (1, 2)
    )
    serial = seconds(lambda: empty.fit(X, y))
    compare(
        "TalkerVerifier.fit, n_jobs=2",
        seconds(lambda: two.fit(X, y)),
        "n_jobs=1",
        serial,
    )
    if data.release:
        theirs = python(FIT, corpus.folder, cwd=data.release, PYTHONPATH=data.release)
        compare("TalkerVerifier.fit", serial, "the other version", float(theirs))
    enrollments = four_seconds_each(X, y)
    one, many = crowd(empty, enrollments, 1), crowd(empty, enrollments[::9], 100)
    claims, _ = st.cut_utterances(corpus.data[is_test], corpus.target[is_test], 1)
    hundred = seconds(lambda: many.score_samples(claims))
    alone = seconds(lambda: one.score_samples(claims))
    compare(f"{len(claims)} claims against 100 talkers", hundred, "against 1", alone)
    paired = seconds(lambda: copy(many).set_params(n_jobs=2).score_samples(claims))
    compare("The same, n_jobs=2", paired, "n_jobs=1", hundred)
    single = seconds(lambda: one.verify(claims[:1], [0]))
    report("verify, one 1 s claim", single)
    report(
        "compare, two 4 s recordings",
        seconds(lambda: one.compare(*enrollments[:2, None])),
    )
    report("enroll, 90 s", seconds(lambda: copy(one).enroll(X[y == y[0]], 1)))
    report("An exported talker", len(one.export_talker(0)) / 1e3, "kB")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "voices.talker")
        trained_on(corpus).save(path)
        report("The saved file, 42 training talkers", path.stat().st_size / 1e6, "MB")
        report("save, 100 talkers", seconds(lambda: many.save(path, overwrite=True)))
        report("The saved file", path.stat().st_size / 1e6, "MB")
        start_up(path, corpus.data[0].source, Path(folder, "empty cache"))


def pretrained(data):
    X, _ = st.cut_utterances(data.sentences.data[:40], data.sentences.target[:40], 4)
    verifier = st.TalkerVerifier(embedding=st.NeuralEmbedding(data.network))
    bare = seconds(lambda: verifier.embedding.transform(X[:1]))
    verifier = crowd(verifier, X, 15)
    compare(
        "The network alone, on 4 s",
        bare,
        "verify",
        seconds(lambda: verifier.verify(X[:1], 0)),
    )
    report(
        "compare, two 4 s recordings", seconds(lambda: verifier.compare(*X[:2, None]))
    )
    report("enroll, 12 s", seconds(lambda: copy(verifier).enroll(X[:3], 99)))
    report("An exported talker", len(verifier.export_talker(0)) / 1e3, "kB")


def start_up(path, claim, empty_cache):
    script = (
        "import sys; from sklearn_talker import TalkerVerifier;"
        "TalkerVerifier.load(sys.argv[1]).verify([sys.argv[2]], [0])"
    )
    baseline = seconds(lambda: python("import sklearn.mixture"), 4)
    warm = seconds(lambda: python(script, path, claim), 4)
    report("New process, one claim: beyond sklearn's import", warm - baseline)
    command = f"from sklearn_talker._cli import main; main({['list', str(path)]!r})"
    report("The command's list: likewise", seconds(lambda: python(command)) - baseline)
    start = time.perf_counter()
    python(script, path, claim, NUMBA_CACHE_DIR=empty_cache)
    report("The same on the first ever run", time.perf_counter() - start - baseline)


def multiplied(verifier, n_talkers):
    """Return a copy whose enrolled talkers recur, since enrolling so many is slow."""
    state, verifier = verifier.state_, copy(verifier)
    enrolled = np.flatnonzero(state.voices.is_enrolled)
    rows = np.resize(enrolled, n_talkers - len(enrolled))
    ids = state.voices.next_id + np.arange(len(rows))
    copies = state.voices.take(rows)._replace(ids=ids, labels=-ids.astype(object))
    backends = []
    for backend in state.backends:
        scorer = backend.scorer
        originals = {
            row: voiceprint_of(scorer, state.voices.ids[row]) for row in enrolled
        }
        for row, number in zip(rows, ids, strict=True):
            scorer = with_voiceprint(scorer, number, originals[row])
        backends.append(backend._replace(scorer=scorer))
    verifier.state_ = state.with_backends(backends, state.voices.joined(copies))
    return verifier


def megabytes(work):
    """Return the most memory that `work` takes at once."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def scale(data):
    X = four_seconds_each(*rows_of(data.sentences, "enroll"))[::9]
    claim, _ = st.cut_utterances(X[:1], [0], 1)
    network = st.TalkerVerifier(embedding=st.NeuralEmbedding(data.network))
    for name, empty, sizes in [
        ("Recipe", trained_on(data.sentences), (2000, 10_000)),
        ("Network", network, (1000, 10_000, 100_000)),
    ]:
        few = crowd(empty, X, 20)
        single = seconds(partial(crowd(empty, X, 1).verify, claim[:1], 0))
        for size in sizes:
            time_crowd(
                f"{name}, {size} talkers", multiplied(few, size), X, claim, single
            )
        hour = [X[0].with_data(np.resize(X[0].data, 3600 * 16000))]
        score = partial(multiplied(few, 2000).score_samples, hour)
        report(f"{name}, an hour against 2000 talkers", seconds(score))
        report("  its memory", megabytes(score), "MB")


def time_crowd(name, verifier, X, claims, single):
    identify = partial(verifier.identify, claims[:1])
    compare("verify with one talker", single, "identify", seconds(identify))
    report(f"{name}: identify's memory", megabytes(identify), "MB")
    report(f"{name}: predict", seconds(partial(verifier.predict, claims[:1])))
    labels = count(100)
    report(
        f"{name}: enroll, 4 s", seconds(lambda: verifier.enroll(X[:1], next(labels)))
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "voices.talker")
        report(f"{name}: save", seconds(partial(verifier.save, path)))
        report(f"{name}: load", seconds(partial(st.TalkerVerifier.load, path)))
        report(f"{name}: the file", path.stat().st_size / 1e6, "MB")
