"""The away protocol: decisions on talkers from elsewhere than the training.

Random groups of a corpus's talkers are enrolled, and its other talkers are strangers.
"""

from copy import copy

import numpy as np
from sklearn.utils import Bunch

import sklearn_talker as st

from .common import background_of, four_seconds, pooled, rows_of, seconds, show
from .conditions import changed

SIZES = 1, 3, 6, 15
MOST_CLAIMS = 100  # of strangers, in a group
TRUE_CLAIMS = 12  # of each talker in a group


def voiceprints(verifier, X, y):
    """Enroll each talker once, so that any group of them is quick to put together."""
    exported = {}
    for talker in np.unique(y).tolist():
        try:
            exported[talker] = (
                copy(verifier).enroll(X[y == talker], talker).export_talker(talker)
            )
        except ValueError as error:
            print(f"  ({error})"[:150])
    return exported


def importing(verifier, talkers):
    verifier = copy(verifier)
    for data in talkers:
        verifier.import_talker(data)
    return verifier


def trials(verifier, claimed, X, y, rng, *, identify):
    """Decide on true claims, on strangers' claims, and on naming strangers."""
    true = [rng.permutation(np.flatnonzero(y == t))[:TRUE_CLAIMS] for t in claimed]
    true = np.concatenate(true)
    strange = rng.permutation(np.flatnonzero(~np.isin(y, verifier.classes_)))
    strange = strange[: min(MOST_CLAIMS, 20 * len(claimed) + 20)]
    # Every talker is claimed at once. The speech check could only refuse more.
    scores = verifier.score_samples(X[strange])[:, np.isin(verifier.classes_, claimed)]
    names = verifier.identify(X[strange]) if identify else np.empty(0)
    return (
        verifier.verify(X[true], y[true]) if len(true) else np.empty(0, bool),
        (scores >= verifier.threshold_).ravel(),
        np.isin(names, claimed),
    )


def errors(parts):
    true, false, _ = pooled(parts)
    refused = f"{100 * (1 - true.mean()):.0f}" if len(true) else "-"
    return f"{100 * false.mean():.1f} / {refused}"


def row(verifier, enrolled, claims, others=None):
    """Return a cell for each group size, then for identify, pairs and an odd talker."""
    rng, talkers, cells, named = np.random.default_rng(0), list(enrolled), [], []
    for size in SIZES:
        if size > len(talkers) - 2:
            cells.append("")
            continue
        n_groups = min(len(talkers), 20) if size == 1 else max(4, 24 // size)
        groups = [rng.choice(talkers, size, replace=False) for _ in range(n_groups)]
        groups = np.array(talkers)[:n_groups, None] if size == 1 else groups
        parts = [
            trials(
                importing(verifier, map(enrolled.get, group.tolist())),
                group,
                *claims,
                rng,
                identify=size > 1,
            )
            for group in groups
        ]
        cells.append(errors(parts))
        if size > 1:
            named.append(pooled(parts)[2].mean())
    cells.append(f"{100 * max(named, default=np.nan):.1f}")

    X, y = claims
    some = rng.permutation(len(y))[:60]
    first, second = (some[side] for side in np.triu_indices(len(some), 1))
    same = verifier.compare(X[first], X[second])
    cells.append(
        errors([(same[y[first] == y[second]], same[y[first] != y[second]], [])])
    )

    parts = []
    for talker in talkers if others else ():
        rest = rng.choice([t for t in others if t != talker], 5, replace=False).tolist()
        mixed = importing(verifier, [enrolled[talker], *map(others.get, rest)])
        parts.append(trials(mixed, [talker], *claims, rng, identify=False))
    return [*cells, errors(parts) if parts else ""]


def places(corpora, conditions):
    """Yield a name, an enrollment, claims, and whether the clean talkers may join."""
    for name, corpus in corpora.items():
        enrollment = st.keep_first_seconds(*rows_of(corpus, "enroll"), 30)
        X, y = rows_of(corpus, "test")
        is_kept = name == "calls" or len(y) < 6 * len(set(y))  # too few to join
        if np.median(seconds(X)) < 2 and not is_kept:
            yield f"{name}, 1 word", enrollment, (X, y), False
        claims = (X, y) if is_kept else four_seconds(X, y)
        yield name, enrollment, claims, False
        if name == "sentences" or len(corpora) == 1:
            for condition, change in conditions.items():
                parts = [(changed(X, change), y) for X, y in (enrollment, claims)]
                yield f"+ {condition}", *parts, True


def away(name, verifier, corpora, conditions):
    """Print a table for one verifier."""
    print(f"{name}: % of strangers accepted / of true claims refused")
    rows, clean = [], None
    for place, enrollment, claims, is_changed in places(corpora, conditions):
        enrolled = voiceprints(verifier, *enrollment)
        clean = clean if is_changed else enrolled
        rows.append(
            [place, *row(verifier, enrolled, claims, clean if is_changed else None)]
        )
        print(" ", *rows[-1], sep="\t", flush=True)
    show(
        ["Speech", *(f"{n} enrolled" for n in SIZES), "identify", "compare", "Odd one"],
        rows,
    )


def held_out(pool, n_talkers=24):
    """Make two corpora of the pool's talkers, who had no part in any allowance."""
    talkers, counts = np.unique(pool.target, return_counts=True)
    for name, source, n_files, n_enrolled in [
        ("Speech Commands", "command_", 10, 6),
        ("Common Voice", "cv_", 3, 2),
    ]:
        able = talkers[np.char.startswith(talkers, source) & (counts == n_files)]
        chosen = np.random.default_rng(0).permutation(able)[-n_talkers:]
        rows = np.concatenate([np.flatnonzero(pool.target == t) for t in chosen])
        role = np.where(np.arange(len(rows)) % n_files < n_enrolled, "enroll", "test")
        yield {name: Bunch(data=pool.data[rows], target=pool.target[rows], role=role)}


def trained_on(corpus, **options):
    """Fit a verifier on a corpus's background talkers alone."""
    verifier = st.TalkerVerifier(background_talkers=background_of(corpus), **options)
    return verifier.fit(*rows_of(corpus, "background"))
