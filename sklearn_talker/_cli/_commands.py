"""What each command asks of `TalkerVerifier`. Each returns the rows to print."""

import os
import re
import sys
import unicodedata
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from .._core import threads
from ..datasets import load_corpus
from ..decisions import TalkerVerifier, locked
from ..embeddings import NeuralEmbedding
from ._output import Rows

_FILES_A_STEP = 128  # of the progress bar; enough to keep the threads busy


def fit(args: Namespace) -> Rows:
    """Train on all of a corpus but its test recordings."""
    with locked(Path(args.file).resolve()):
        if Path(args.file).exists() and not args.overwrite:
            raise ValueError(
                f"{args.file} exists, and fit would lose the talkers in it. Choose "
                "another name, add talkers with enroll, or pass --overwrite."
            )
        corpus: Any = load_corpus(args.corpus, decode=False)
        X, y = corpus.data, corpus.target
        roles = np.full(len(y), "enroll") if corpus.role is None else corpus.role
        train = roles != "test"
        enrolled = [] if args.background else y[roles == "enroll"]
        verifier = TalkerVerifier(
            embedding=_network(args.model),
            lexicon=args.lexicon,
            background_talkers=np.setdiff1d(y[train], enrolled).tolist() or None,
            verbose=_is_terminal(),
        )
        _with_rate(verifier, args).fit(X[train], y[train])
        verifier.state_.check_can_decide()  # since no command would have a use for it
        verifier.set_params(verbose=False).save(args.file)
    return _rows(verifier.report())


def enroll(args: Namespace) -> Rows:
    """Add a talker or a local voice, to a new verifier if there is no file."""
    with _changing(args, may_start=True) as verifier:
        talker = _label(verifier, args.talker)
        if args.local:
            verifier.add_local_voices(args.audio, [talker] * len(args.audio))
        else:
            verifier.enroll(args.audio, talker)
    return [row for row in _rows(verifier.report()) if row["talker"] == talker]


def forget(args: Namespace) -> Rows:
    """Remove a talker, a local voice or a background talker."""
    with _changing(args) as verifier:
        verifier.forget(_label(verifier, args.talker))
    return []


def verify(args: Namespace) -> Rows:
    """Decide on each recording's claim to be the talker."""
    verifier = _load(args.file, args)
    talker = _label(verifier, args.talker)
    return _decide(verifier, args, lambda X, p: verifier.explain(X, talker, prompts=p))


def identify(args: Namespace) -> Rows:
    """Name the talker of each recording."""
    verifier = _load(args.file, args).set_params(unknown_label=None)

    def name(X: list[str], prompt: str | None) -> dict[str, Any]:
        talkers = verifier.identify(X, prompts=prompt)
        return {"accepted": [t is not None for t in talkers], "talker": talkers}

    return _decide(verifier, args, name)


def compare(args: Namespace) -> Rows:
    """Decide whether two recordings are of one person."""
    verifier = _start(args) if args.verifier is None else _load(args.verifier, args)
    A, B = [args.first], [args.second]
    return _rows(
        {
            "accepted": verifier.compare(A, B),
            "score": verifier.score_pairs(A, B),
            "threshold": [verifier.threshold_],
        }
    )


def list_talkers(args: Namespace) -> Rows:
    """Describe the enrolled talkers."""
    return _rows(_load(args.file, args).report())


def prompt(args: Namespace) -> Rows:
    """Draw a fresh prompt."""
    return [{"prompt": _load(args.file, args).make_prompt(args.words)}]


_COMMANDS: dict[str, Callable[[Namespace], Rows]] = {
    "fit": fit,
    "enroll": enroll,
    "verify": verify,
    "identify": identify,
    "compare": compare,
    "forget": forget,
    "list": list_talkers,
    "prompt": prompt,
}


def run(args: Namespace) -> Rows:
    """Run a command on every core, which leaves the saved `n_jobs` as it is."""
    with threads(-1):
        return _COMMANDS[args.command](args)


def _network(model: str | None) -> NeuralEmbedding | None:
    if model is None:
        return None
    if model == "default":
        return NeuralEmbedding()
    if not model.startswith("hf://"):  # later commands may run in any folder
        model = os.fspath(Path(model).expanduser().absolute())
    return NeuralEmbedding(model)


def _start(args: Namespace) -> TalkerVerifier:
    network = _network("default" if args.model is None else args.model)
    return _with_rate(TalkerVerifier(embedding=network), args)


def _load(file: str, args: Namespace) -> TalkerVerifier:
    return _with_rate(TalkerVerifier.load(file, embedding=_network(args.model)), args)


def _with_rate(verifier: TalkerVerifier, args: Namespace) -> TalkerVerifier:
    rate = getattr(args, "false_accept_rate", None)
    return verifier if rate is None else verifier.set_params(false_accept_rate=rate)


@contextmanager
def _changing(args: Namespace, *, may_start: bool = False) -> Iterator[TalkerVerifier]:
    """Lock the file from loading to saving, so that other commands wait their turn."""
    path = Path(args.file).resolve()
    with locked(path):
        is_new = may_start and not path.exists()
        verifier = _start(args) if is_new else _load(args.file, args)
        yield verifier
        verifier.save(path)


def _label(verifier: TalkerVerifier, text: str) -> Any:
    """Return the label that `text` spells, which a program may have made a number."""
    if not text.strip():
        raise ValueError("The talker's label is blank.")
    composed = unicodedata.normalize("NFC", text)  # as `load_corpus` reads labels
    if not hasattr(verifier, "state_"):
        return composed
    enrolled = verifier.classes_.tolist()
    others = [label for label in verifier.state_.voices.labels if label is not None]
    known = {str(label): label for label in [*others, *enrolled]}
    are_numbers = enrolled and not isinstance(enrolled[0], str)
    is_number = are_numbers and re.fullmatch("0|-?[1-9][0-9]*", text)
    return known.get(text, int(text) if is_number else composed)


def _decide(
    verifier: TalkerVerifier,
    args: Namespace,
    decide: Callable[[list[str], str | None], dict[str, Any]],
) -> Rows:
    if verifier.lexicon is not None and args.prompt is None:
        raise ValueError(f"{args.file} checks the words, so pass them with --prompt.")
    rows, n = [], len(args.audio)
    is_long = n > _FILES_A_STEP and _is_terminal()
    with tqdm(total=n, unit="file", leave=False, disable=not is_long) as progress:
        for start in range(0, n, _FILES_A_STEP):
            files = args.audio[start : start + _FILES_A_STEP]
            rows += _rows(decide(files, args.prompt) | {"file": files})
            progress.update(len(files))
    return rows


def _is_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


def _rows(columns: dict[str, Any]) -> Rows:
    """Turn columns into rows of plain Python values."""
    return [
        {
            name: value.item() if isinstance(value, np.generic) else value
            for name, value in zip(columns, values, strict=True)
        }
        for values in zip(*columns.values(), strict=True)
    ]
