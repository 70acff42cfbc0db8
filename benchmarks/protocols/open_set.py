"""The open-set protocol: error rates against impostors whom a system never heard.

The enrolled talkers are dealt into two halves. Each half is fitted with the background
talkers, and the other half's test speech makes the impostor trials.
"""

from collections import defaultdict
from copy import copy
from dataclasses import replace

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

import sklearn_talker as st

from .common import background_of, four_seconds, pooled, rows_of, show, tests_of
from .conditions import changed, narrowed, telephoned


def halves(corpus):
    """Yield each half of the talkers, the other half, and the rows to fit on."""
    talkers = sorted(set(corpus.target[corpus.role == "enroll"].tolist()))
    for half, others in [(talkers[::2], talkers[1::2]), (talkers[1::2], talkers[::2])]:
        enrolled = (corpus.role == "enroll") & np.isin(corpus.target, half)
        yield half, others, enrolled | (corpus.role == "background")


def systems(network, pool):
    """Name functions that fit a system, given X, y and the background talkers."""

    def models(model):
        front_end = (
            st.SpeechDetector(),
            st.MFCC(),
            st.CepstralNormalizer(prior_seconds=1),
            st.Deltas(),
        )
        return lambda X, y, others: make_pipeline(
            *front_end, st.VerificationClassifier(model, background_talkers=others)
        ).fit(X, y)

    def ivectors(X, y, others):
        return make_pipeline(
            st.SpeechDetector(),
            st.MFCC(24, energy=True),
            st.CepstralNormalizer(prior_seconds=2),
            st.Deltas(order=2),
            st.IVector(150, n_mixtures=128, max_iter=3),
            st.PLDAClassifier(
                shrinkage=30, background_talkers=[*others, *set(pool.target)]
            ),
        ).fit([*X, *pool.data], [*y, *pool.target])

    def cosine(X, y, others):
        own = ~np.isin(y, others)
        return make_pipeline(FrozenEstimator(network), st.CosineClassifier()).fit(
            X[own], y[own]
        )

    def verifier(**options):
        return lambda X, y, others: st.TalkerVerifier(
            background_talkers=others, **options
        ).fit(X, y)

    named = {
        "GMM-UBM": models(st.GMM(128)),
        "Sub-word HMM": models(st.SubwordHMM(n_units=32)),
    }
    named |= {"I-vector, PLDA": ivectors} if pool else {}
    named |= {"Verifier": verifier()}
    return named | (
        {"CAM++ cosine": cosine, "Verifier with CAM++": verifier(embedding=network)}
        if network
        else {}
    )


def ablations():
    """Name functions that fit the verifier with one part of its recipe taken away."""
    views = "scorer__estimator__estimator__"

    def everywhere(ending, value):
        return {n: value for n in st.make_recipe().get_params() if n.endswith(ending)}

    def verifier(changes):
        recipe = st.make_recipe().set_params(**changes)
        return lambda X, y, others: st.TalkerVerifier(
            estimator=recipe, background_talkers=others
        ).fit(X, y)

    return {
        "Whole": verifier({}),
        "No local voices": lambda X, y, others: st.make_recipe(
            background_talkers=others
        ).fit(X, y),
        "Aligned on all": verifier(
            everywhere("__aligned", None) | everywhere("__sharpness", 1)
        ),
        "No rounding": verifier(everywhere("__compact", False)),
        "No NAP": verifier(everywhere("__n_directions", 0)),
        "No degraded copies": verifier({"scorer__n_degraded": 0}),
        "No other speeds": verifier({"scorer__speeds": ()}),
        "No mel": verifier({f"{views}mel": "drop"}),
        "No LPC": verifier({f"{views}lpc": "drop"}),
        "No harmonics": verifier({f"{views}harmonics": "drop"}),
        "Harmonics on calls too": verifier(
            {"scorer__estimator__telephone_params": None}
        ),
        "Other sounds not cut": verifier({"detector__voice_share": 0}),
    }


def open_set_trials(scores, classes, y, strangers, per_trial):
    """Return true claims and strangers' claims: labels, scores, and who they join."""
    trials = st.trials_from_scores(
        scores, y, classes, utterances_per_trial=per_trial, return_talkers=True
    )
    is_target, _, _, speakers = trials
    return [column[is_target | np.isin(speakers, strangers)] for column in trials]


def error_rates(corpora, fitters):
    """Print each system's pooled EER, and more about the default verifier's scores."""
    trials = defaultdict(lambda: defaultdict(list))
    for name, corpus in corpora.items():
        tests = tests_of(name, corpus)
        for _, strangers, rows in halves(corpus):
            for column, fit in fitters.items():
                system = fit(
                    corpus.data[rows], corpus.target[rows], background_of(corpus)
                )
                scores = {id(X): X for X, _, _ in tests.values()}
                scores = {key: system.score_samples(X) for key, X in scores.items()}
                for length, (X, y, per_trial) in tests.items():
                    trials[f"{name}, {length}"][column].append(
                        open_set_trials(
                            scores[id(X)], system.classes_, y, strangers, per_trial
                        )
                    )
    rows, details = [], []
    for row, columns in trials.items():
        eers = [
            100 * st.equal_error_rate(*pooled(parts)[:2]) for parts in columns.values()
        ]
        rows.append([row, *(f"{eer:.2f}" for eer in eers)])
        if "Verifier" in columns:
            is_target, scores, *talkers = pooled(columns["Verifier"])
            low, high = st.eer_confidence_interval(is_target, scores, *talkers)
            costs = (
                f"{cost(is_target, scores):.2f}" for cost in (st.cllr, st.min_cllr)
            )
            details.append([row, f"{100 * low:.1f} to {100 * high:.1f}", *costs])
    show(["EER %", *fitters], rows)
    if details:
        show(["Verifier", "95% interval", "Cllr", "Least Cllr"], details)


def decide(verifier, X, y, talkers, strangers):
    """Return whether each true claim, and each stranger's claim, was accepted."""
    own, strange = np.isin(y, talkers), X[np.isin(y, strangers)]
    # Each stranger's recording claims three talkers in turn.
    claimed = np.resize(talkers, len(strange))
    false = [verifier.verify(strange, np.roll(claimed, shift)) for shift in range(3)]
    return verifier.verify(X[own], y[own]), np.concatenate(false)


def misprompted(X, lexicon):
    """Give each one-word recording a wrong word, going round the lexicon."""
    wrong = [[word for word in lexicon if word != u.transcript] for u in X]
    return [replace(u, transcript=wrong[i][i % len(wrong[i])]) for i, u in enumerate(X)]


def decisions(corpora):
    """Print the errors of `verify` for talkers who were given to `fit`."""
    results = defaultdict(list)
    for name, corpus in corpora.items():
        tests = {k: (X, y) for k, (X, y, n) in tests_of(name, corpus).items() if n == 1}
        (short, (X, y)), *_ = tests.items()
        is_prompted = "1 word" in tests and all(corpus.transcripts)
        verifier = st.TalkerVerifier(background_talkers=background_of(corpus))
        verifier.set_params(lexicon=corpus.lexicon if is_prompted else None)
        if X[0].sample_rate > 8000:
            tests[f"{short} at 8 kHz"] = changed(X, narrowed), y
            tests[f"{short} by telephone"] = changed(X, telephoned), y
        for half, strangers, rows in halves(corpus):
            verifier.fit(corpus.data[rows], corpus.target[rows])
            for case, claims in tests.items():
                results[f"{name}, {case}"].append(
                    decide(verifier, *claims, half, strangers)
                )
            own, names = np.isin(y, half), verifier.identify(X)
            results[f"{name}, {short}, identify"].append(
                (names[own] == y[own], np.isin(names[~own], half))
            )
            if is_prompted:
                claims = X[own], misprompted(X[own], corpus.lexicon)
                results[f"{name}, the right talker with a wrong word"].append(
                    [verifier.verify(c, y[own]) for c in claims]
                )
    _show_decisions("Claims", results)


def _show_decisions(title, results):
    rows = [
        [case, *(f"{100 * e.mean():.1f}" for e in (false, ~true))]
        for case, parts in results.items()
        for true, false in [pooled(parts)]
    ]
    show([title, "False accepts %", "False rejects %"], rows)


def odd_talkers(corpus, conditions):
    """Print the errors for talkers given to `fit`, each from an odd place."""
    X, y = four_seconds(*rows_of(corpus, "test"))
    results = defaultdict(list)
    for half, strangers, rows in halves(corpus):
        size = len(half) // 2
        for first in range(0, len(conditions), size):
            places = dict(
                zip(np.roll(half, first), list(conditions)[first:][:size], strict=False)
            )
            training = corpus.data[rows].copy()
            for talker, place in places.items():
                own = corpus.target[rows] == talker
                training[own] = changed(training[own], conditions[place])
            verifier = st.TalkerVerifier(background_talkers=background_of(corpus))
            verifier.fit(training, corpus.target[rows])
            for talker, place in places.items():
                sides = y == talker, np.isin(y, strangers)
                claims = (changed(X[side], conditions[place]) for side in sides)
                results[place].append([verifier.verify(c, talker) for c in claims])
    _show_decisions("Odd talker in fit", results)


def enrollments(verifiers, corpora):
    """Print how many enrollments are refused, of one person and of two."""
    rows = []
    for name, corpus in corpora.items():
        own, later = (
            dict(_by_talker(*st.keep_first_seconds(*rows_of(corpus, r), 12)))
            for r in ("enroll", "test")
        )
        talkers = list(own)
        kinds = {
            "one person": [own[t] for t in talkers],
            "with test speech too": [own[t] + later[t] for t in talkers],
            "two people": [
                own[t] + own[u]
                for t, u in zip(talkers, np.roll(talkers, 1), strict=True)
            ],
        }
        for kind, cases in kinds.items():
            shares = (
                np.mean([_is_refused(v, X) for X in cases]) for v in verifiers.values()
            )
            rows.append(
                [f"{name}, {kind}", *(f"{100 * share:.0f}" for share in shares)]
            )
    show(["Enrollments refused %", *verifiers], rows)


def _by_talker(X, y):
    return ((talker, list(X[y == talker])) for talker in np.unique(y).tolist())


def _is_refused(verifier, X):
    try:
        copy(verifier).enroll(X, "new")
    except ValueError:
        return True
    return False
