"""Measure TalkerVerifier on the open-set protocol, and print the manual's tables.

    python benchmarks/accuracy.py ../shared/corpora

The enrolled talkers are dealt into two halves. Each half is fitted with the background
talkers, and the other half's test speech makes the impostor trials, so the verifier
has never heard its impostors. The trials of both halves are pooled.
"""

import argparse
import time
from collections import defaultdict
from copy import deepcopy
from pathlib import Path

import numpy as np
import soxr
from scipy.signal import butter, sosfilt
from sklearn.pipeline import make_pipeline

import sklearn_talker as st
from sklearn_talker.datasets import load_corpus


def halves(corpus):
    """Yield each half of the talkers, the other half, and the rows to fit on."""
    talkers = sorted(set(corpus.target[corpus.role == "enroll"]))
    for half, others in [(talkers[::2], talkers[1::2]), (talkers[1::2], talkers[::2])]:
        enrolled = (corpus.role == "enroll") & np.isin(corpus.target, half)
        yield half, others, enrolled | (corpus.role == "background")


def background_of(corpus):
    return sorted(set(corpus.target[corpus.role == "background"]))


def enrollment(corpus, talker):
    return corpus.data[(corpus.role == "enroll") & (corpus.target == talker)]


def held_out(corpus):
    return corpus.data[corpus.role == "test"], corpus.target[corpus.role == "test"]


def open_set_trials(system, X, y, strangers, per_trial=1):
    """Return true claims and strangers' claims: labels, scores, and who they join."""
    trials = st.trials_from_scores(
        system.score_samples(X),
        y,
        system.classes_,
        utterances_per_trial=per_trial,
        return_talkers=True,
    )
    is_target, _, _, speakers = trials
    return [column[is_target | np.isin(speakers, strangers)] for column in trials]


def decisions(verifier, X, y, talkers, strangers):
    """Return whether each true claim, and each stranger's claim, was accepted."""
    own, strange = np.isin(y, talkers), X[np.isin(y, strangers)]
    # Each stranger's recording claims five talkers in turn.
    claimed = np.resize(talkers, len(strange))
    false = [verifier.verify(strange, np.roll(claimed, shift)) for shift in range(5)]
    return verifier.verify(X[own], y[own]), np.concatenate(false)


def misprompted(X, lexicon):
    """Give each one-word recording a wrong word, going round the lexicon."""
    wrong = ([word for word in lexicon if word != u.transcript] for u in X)
    return [
        st.Utterance(
            u.data, sample_rate=u.sample_rate, transcript=words[i % len(words)]
        )
        for i, (u, words) in enumerate(zip(X, wrong, strict=True))
    ]


def narrowed(X):
    return np.array(
        [u.with_data(soxr.resample(u.data, u.sample_rate, 8000), 8000) for u in X]
    )


def telephoned(X):
    line = butter(4, (300, 3400), "bandpass", fs=8000, output="sos")
    return np.array([u.with_data(sosfilt(line, u.data)) for u in narrowed(X)])


def measure(name, corpus, tests, lexicon, results):
    """Add a corpus's trials and decisions to `results`. The first test is the short."""
    background = background_of(corpus)
    X, y, _ = next(iter(tests.values()))
    verifier = st.TalkerVerifier(
        lexicon=lexicon, background_talkers=background, n_jobs=-1
    )
    is_background = corpus.role == "background"
    empty = deepcopy(verifier).fit(
        corpus.data[is_background], corpus.target[is_background]
    )
    for half, strangers, rows in halves(corpus):
        start = time.perf_counter()
        verifier.fit(corpus.data[rows], corpus.target[rows])
        print(f"{name}: fitted in {time.perf_counter() - start:.0f} s", flush=True)
        for length, (X_test, y_test, per_trial) in tests.items():
            row = f"{name}, {length}"
            results["trials"][row].append(
                open_set_trials(verifier, X_test, y_test, strangers, per_trial)
            )
            if per_trial == 1:
                results["decisions"][row].append(
                    decisions(verifier, X_test, y_test, half, strangers)
                )
        late, brief = deepcopy(empty), deepcopy(empty)  # fitted on the background alone
        for talker in half:
            late.enroll(enrollment(corpus, talker), talker)
            brief.enroll(enrollment(corpus, talker)[:1], talker)
        short = f"{name}, {next(iter(tests))}"
        for case, system, claims in [
            ("claims at 8 kHz", verifier, narrowed(X)),
            ("claims by telephone", verifier, telephoned(X)),
            ("added by enroll", late, X),
            ("from one recording", brief, X),
        ]:
            results["decisions"][f"{short}, {case}"].append(
                decisions(system, claims, y, half, strangers)
            )
        own, names = np.isin(y, half), verifier.identify(X)
        results["decisions"][f"{short}, identify"].append(
            (names[own] == y[own], np.isin(names[~own], half))
        )
        if lexicon:
            results["decisions"][f"{short}, right talker with a wrong word"].append(
                (
                    verifier.verify(X[own], y[own]),
                    verifier.verify(misprompted(X[own], lexicon), y[own]),
                )
            )


def prompted_phones(corpus, results):
    """Adapt shared phone units to each talker, and prompt them with new sentences."""
    X, y = held_out(corpus)
    model = st.SubwordHMM("phone", n_mixtures=4, lexicon=corpus.lexicon, tol=0.05)
    model.set_params(text_dependent=True)
    front_end = make_pipeline(st.MFCC(), st.CepstralNormalizer(), st.Deltas())
    frames, tests = front_end.fit_transform(corpus.data), front_end.transform(X)
    for _, strangers, rows in halves(corpus):
        classifier = st.VerificationClassifier(
            model, background_talkers=background_of(corpus), n_jobs=-1
        ).fit(frames[rows], corpus.target[rows])
        results["trials"]["sentences, whole files, adapted phone units"].append(
            open_set_trials(classifier, tests, y, strangers)
        )


def pooled(parts):
    return [np.concatenate(column) for column in zip(*parts, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path, help="holds digits/ and sentences/")
    folder = parser.parse_args().corpora
    results = {"trials": defaultdict(list), "decisions": defaultdict(list)}

    digits = load_corpus(folder / "digits")
    tests = {"1 digit": (*held_out(digits), 1), "7 digits": (*held_out(digits), 7)}
    measure("digits", digits, tests, digits.lexicon, results)
    sentences = load_corpus(folder / "sentences")
    X, y = held_out(sentences)
    tests = {f"{n} s": (*st.cut_utterances(X, y, n), 1) for n in (1, 5)}
    measure("sentences", sentences, tests | {"whole files": (X, y, 1)}, None, results)
    prompted_phones(sentences, results)

    print(f"\n{'Trials':48}EER %  95% interval  Cllr  min Cllr")
    for row, parts in results["trials"].items():
        is_target, scores, claimed, speakers = pooled(parts)
        low, high = st.eer_confidence_interval(is_target, scores, claimed, speakers)
        print(
            f"{row:48}{100 * st.equal_error_rate(is_target, scores):5.2f}"
            f"{100 * low:7.1f} to {100 * high:3.1f}"
            f"{st.cllr(is_target, scores):7.2f}{st.min_cllr(is_target, scores):10.2f}"
        )
    print(f"\n{'Claims':52}False accepts %  False rejects %")
    for row, parts in results["decisions"].items():
        true, false = pooled(parts)
        print(f"{row:52}{100 * false.mean():15.1f}{100 * (1 - true.mean()):17.1f}")


if __name__ == "__main__":
    main()
