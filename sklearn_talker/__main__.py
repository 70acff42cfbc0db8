"""Compare talker models on a corpus, and print their equal error rates."""

import argparse
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.utils import Bunch
from tqdm import tqdm

from . import (
    GMM,
    Deltas,
    ErgodicHMM,
    LPCCepstrum,
    SubwordHMM,
    TalkerSplit,
    VerificationClassifier,
    VQCodebook,
    eer_from_scores,
)
from .datasets import load_corpus, make_talkers
from .io import check_lexicon, split_words

UTTERANCES_PER_TRIAL = (1, 3, 7)


def main(argv: Sequence[str] | None = None) -> None:
    """Run the command line."""
    parser = argparse.ArgumentParser("python -m sklearn_talker", description=__doc__)
    parser.add_argument(
        "corpus",
        nargs="?",
        help="a CSV manifest, a Kaldi data folder or a folder of talker folders "
        "(default: synthetic speech)",
    )
    path = parser.parse_args(argv).corpus
    try:
        corpus = make_talkers(random_state=0) if path is None else load_corpus(path)
        print(_report(corpus))
    except (OSError, ValueError) as error:
        parser.exit(1, f"error: {' '.join(str(error).splitlines())}\n")


def _report(corpus: Any) -> str:
    y = corpus.target
    roles = _deal_roles(y) if corpus.role is None else corpus.role
    for role in ("enroll", "test"):
        if role not in roles:
            raise ValueError(f"No recording has the role {role!r}.")
    test = roles == "test"
    background_talkers = np.setdiff1d(y[roles == "background"], y[roles == "enroll"])
    fewest_tests = min(Counter(y[test]).values())
    lengths = [n for n in UTTERANCES_PER_TRIAL if n <= fewest_tests]
    seconds = np.mean([len(u.data) / u.sample_rate for u in corpus.data[test]])
    rows = {
        "Utterances a trial": [str(n) for n in lengths],
        "Mean seconds a trial": [f"{n * seconds:.1f}" for n in lengths],
    }

    X = make_pipeline(LPCCepstrum(), Deltas()).fit_transform(corpus.data)
    for name, model in tqdm(_models(corpus).items(), "Models", leave=False):
        classifier = VerificationClassifier(
            model, background_talkers=background_talkers
        )
        scores = classifier.fit(X[~test], y[~test]).score_samples(X[test])
        eers = (
            eer_from_scores(
                scores,
                y[test],
                classifier.classes_,
                utterances_per_trial=n,
                background_talkers=background_talkers,
            )
            for n in lengths
        )
        rows[name] = [f"{eer:.2%}" for eer in eers]

    width = max(map(len, rows))
    return "\n".join(
        [
            f"{corpus.DESCR.strip()}\n",
            f"Talkers: {len(classifier.classes_)} enrolled, {len(background_talkers)} "
            f"background. Recordings: {sum(~test)} to train, {sum(test)} to test"
            f"{', dealt at random' if corpus.role is None else ''}.",
            "Equal error rates, averaged over talkers, against a pooled background:\n",
            *(
                name.ljust(width) + "".join(cell.rjust(9) for cell in cells)
                for name, cells in rows.items()
            ),
        ]
    )


def _deal_roles(y: np.ndarray) -> np.ndarray:
    """Test a random half of each talker's recordings; a lone one is background."""
    talkers, counts = np.unique(y, return_counts=True)
    if sum(counts > 1) < 2:
        raise ValueError("The corpus needs two talkers with two recordings each.")
    lone = talkers[counts == 1]
    halves = TalkerSplit(
        2, impostor_share=0, background_talkers=lone, shuffle=True, random_state=0
    )
    roles = np.where(np.isin(y, lone), "background", "enroll")
    _, test = next(halves.split(y, y))
    roles[test] = "test"
    return roles


def _models(corpus: Bunch) -> dict[str, Any]:
    """Name the models that the corpus can train."""
    models = {
        "VQ codebook": VQCodebook(),
        "Gaussian mixture": GMM(),
        "Ergodic HMM": ErgodicHMM(),
        "Acoustic-unit HMM": SubwordHMM(),
    }
    lexicon = check_lexicon(corpus.lexicon)
    spoken = (split_words(text or "", lexicon) for text in corpus.transcripts)
    if all(words and set(words) <= lexicon.keys() for words in spoken):
        models["Phone HMM, text-dependent"] = SubwordHMM(
            "phone", lexicon=lexicon, text_dependent=True, unseen_phones="any"
        )
    return models


if __name__ == "__main__":
    main()
