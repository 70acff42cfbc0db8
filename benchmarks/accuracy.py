"""Measure TalkerVerifier and the other methods, and print docs/accuracy.rst's tables.

    python benchmarks/accuracy.py CORPORA [section ...] [--network FILE]

CORPORA is a folder of corpora, each with a manifest.csv that gives roles:

    section       needs                               measures
    scores        digits, fsdd, sentences, calls,     EERs on the open-set protocol
                  and pool for the i-vectors
    decisions     digits, sentences, calls            verify, for talkers given to fit
    away          those four, and the folder sounds   verify, away from the training
    held-out      sentences, pool and sounds          the same, on held-out speech
    matched       digits, sentences, calls            the same, with matched training
    odd           sentences, and the folder sounds    one odd talker given to fit
    enrollments   those four                          which enrollments are refused
    ablation      those four                          the recipe without each part

    python benchmarks/accuracy.py MANIFEST [section ...]

runs them on any one corpus whose rows have the roles enroll, test and background.
Without a network, its columns are left out.
"""

import argparse
import tempfile
from itertools import product
from pathlib import Path

from protocols import open_set
from protocols.away import away, held_out, trained_on
from protocols.common import Remembered, background_of
from protocols.conditions import conditions

import sklearn_talker as st
from sklearn_talker.datasets import load_corpus

SECTIONS = "scores", "decisions", "away", "held-out", "matched", "odd"
SECTIONS += "enrollments", "ablation"
NAMES = "digits", "fsdd", "sentences", "calls"


def run(section, corpora, folder, network, arguments):
    matched = {name: c for name, c in corpora.items() if len(background_of(c)) >= 6}
    source = matched.get("sentences") or next(iter(matched.values()), None)
    pool = folder / "pool"
    if source is None and section not in ("scores", "ablation"):
        raise SystemExit(
            f"The section {section} needs 6 talkers of the role background."
        )
    if section == "scores":
        fitters = open_set.systems(
            network, load_corpus(pool) if pool.is_dir() else None
        )
        open_set.error_rates(corpora, chosen(fitters, arguments.only))
    elif section == "ablation":
        open_set.error_rates(corpora, chosen(open_set.ablations(), arguments.only))
    elif section == "decisions":
        open_set.decisions(matched)
    elif section == "odd":
        open_set.odd_talkers(source, conditions(folder / "sounds"))
    elif section == "matched":
        for name, corpus in matched.items():
            away(f"Fitted on {name}", trained_on(corpus), {name: corpus}, {})
    else:
        makers = {"Recipe": lambda: trained_on(source)}
        if network:
            makers["CAM++"] = lambda: st.TalkerVerifier(embedding=network)
            makers["Both"] = lambda: trained_on(source, embedding=network)
        if arguments.saved:
            makers["Saved"] = lambda: st.TalkerVerifier.load(arguments.saved)
        verifiers = {
            name: make() for name, make in chosen(makers, arguments.only).items()
        }
        if section == "enrollments":
            return open_set.enrollments(verifiers, corpora)
        groups = [corpora]
        if section == "held-out":
            groups = list(held_out(load_corpus(pool))) if pool.is_dir() else []
        for (name, verifier), group in product(verifiers.items(), groups):
            away(name, verifier, group, conditions(folder / "sounds"))


def chosen(named, names):
    return {name: value for name, value in named.items() if not names or name in names}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpora", type=Path, help="a folder of corpora, or a manifest")
    parser.add_argument("sections", nargs="*", help="by default, all")
    parser.add_argument(
        "--network", type=Path, help="by default ../models/campplus.onnx from CORPORA"
    )
    parser.add_argument("--saved", type=Path, help="a saved verifier, to add to away")
    parser.add_argument(
        "--only", nargs="+", help="the systems to run, as the tables name them"
    )
    parser.add_argument(
        "--cache", type=Path, help="a folder to keep the network's vectors in"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no section is named {', '.join(sorted(unknown))}")
    folder = arguments.corpora
    paths = {name: folder / name for name in NAMES if (folder / name).is_dir()}
    corpora = {
        name: load_corpus(path)
        for name, path in (paths or {folder.stem: folder}).items()
    }
    if any(corpus.role is None for corpus in corpora.values()):
        parser.error("a manifest must give each recording a role")
    model = arguments.network or folder / "../models/campplus.onnx"
    with tempfile.TemporaryDirectory() as scratch:
        network = (
            Remembered(model, arguments.cache or scratch) if model.exists() else None
        )
        for section in arguments.sections or SECTIONS:
            run(section, corpora, folder, network, arguments)


if __name__ == "__main__":
    main()
