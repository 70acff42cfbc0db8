"""Reading and scoring the trial lists of Kaldi and VoxCeleb."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import Bunch, gen_batches

from .._core import background_talkers_of, rows_by_talker
from ..datasets import load_corpus
from ..io import read_text
from ..scoring import final_input, final_scorer, with_talkers

_KALDI_LABELS = {"target": True, "nontarget": False}
_VOXCELEB_LABELS = {"1": True, "0": False}
#: Test files per call, since a long list's whole score matrix would not fit in memory.
_BATCH_SIZE = 512


class Trial(NamedTuple):
    """One line of a trial list.

    Attributes
    ----------
    enroll : str
        The claimed talker, or a recording of them.
    test : str
        The recording to check.
    is_target : bool or None
        Whether the claim is true, if the list says.

    Examples
    --------
    >>> from sklearn_talker import Trial
    >>> Trial("ada", "claim.wav")
    Trial(enroll='ada', test='claim.wav', is_target=None)
    """

    enroll: str
    test: str
    is_target: bool | None = None


def read_trials(
    path: str | os.PathLike[str], *, encoding: str = "utf-8"
) -> list[Trial]:
    """Read a trial list in Kaldi's or VoxCeleb's format.

    Parameters
    ----------
    path : str or path-like
        A text file whose lines are ``enroll test target|nontarget`` (Kaldi),
        ``1|0 enroll test`` (VoxCeleb), or just ``enroll test``.
    encoding : str, default="utf-8"
        The file's encoding.

    Returns
    -------
    list of Trial
        The trials, in the file's order.

    See Also
    --------
    score_trials : Scores the list.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from sklearn_talker import read_trials
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "trials")
    ...     _ = path.write_text("ada claim.wav nontarget")
    ...     read_trials(path)
    [Trial(enroll='ada', test='claim.wav', is_target=False)]
    """
    trials: list[Trial] = []
    for number, line in enumerate(read_text(path, encoding).split("\n"), start=1):
        match line.split():
            case []:
                continue
            case [enroll, test]:
                trials.append(Trial(enroll, test))
            case [enroll, test, label] if label in _KALDI_LABELS:
                trials.append(Trial(enroll, test, _KALDI_LABELS[label]))
            case [label, enroll, test] if label in _VOXCELEB_LABELS:
                trials.append(Trial(enroll, test, _VOXCELEB_LABELS[label]))
            case _:
                raise ValueError(
                    f"{path}, line {number}: expected 'enroll test target|nontarget', "
                    f"'1|0 enroll test' or 'enroll test', got {line[:200]!r}."
                )
        if (trials[-1].is_target is None) != (trials[0].is_target is None):
            raise ValueError(f"{path}, line {number}: only some trials have a label.")
    if not trials:
        raise ValueError(f"{path} holds no trials.")
    return trials


def score_trials(
    estimator: Any, trials: list[Trial], audio: str | os.PathLike[str] | Mapping
) -> np.ndarray:
    """Score a trial list.

    An `enroll` id that is not one of the estimator's talkers is a recording. A
    verifier weighs those trials by `score_pairs`, and any other scorer enrolls the
    recording as a new talker, on a copy. Each test recording is then scored once,
    against all talkers.

    Parameters
    ----------
    estimator : estimator
        A fitted :class:`TalkerVerifier` or any scorer of many talkers, such as a
        pipeline that ends in :class:`VerificationClassifier`. It is left unchanged.
    trials : list of Trial
        The result of :func:`read_trials`, or any ``(enroll, test)`` pairs.
    audio : path-like, Bunch or mapping
        The folder that the ids are relative to; a Kaldi data folder, or what
        :func:`~datasets.load_corpus` read from one; or each id's utterance or path.

    Returns
    -------
    ndarray of shape (n_trials,)
        The score of each trial.

    See Also
    --------
    read_trials : Reads a trial list.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_talker import GMM, VerificationClassifier, score_trials
    >>> ada, bob = np.random.RandomState(0).normal([[[0]], [[3]]], size=(2, 100, 4))
    >>> classifier = VerificationClassifier(GMM(n_mixtures=1))
    >>> classifier = classifier.fit([ada[:50], bob[:50]], ["ada", "bob"])
    >>> trials = [("ada", "claim"), ("bob", "claim")]
    >>> score_trials(classifier, trials, {"claim": ada[50:]}) > 0
    array([ True, False])
    """
    audio = _by_id(audio)
    claims = [str(trial[0]) for trial in trials]
    tests = np.array([trial[1] for trial in trials])
    names = dict.fromkeys(tests.tolist())
    found = {name: _find(audio, name, "Test recording") for name in names}

    # A verifier with a pretrained network may start with nobody.
    known = np.asarray(getattr(estimator, "classes_", [])).tolist()
    talkers = {str(talker): talker for talker in known}
    new = [name for name in dict.fromkeys(claims) if name not in talkers]
    role = "The claim is not an enrolled talker, and recording"
    found |= {name: _find(audio, name, role) for name in new}

    scores = np.empty(len(claims))
    if new and hasattr(final := final_scorer(estimator), "score_pairs"):
        # Enrolled once for each recording, one person would be their own strangers.
        heard = dict(
            zip(found, final_input(estimator, list(found.values())), strict=True)
        )
        rows = [row for row, name in enumerate(claims) if name not in talkers]
        A, B = [heard[claims[row]] for row in rows], [heard[t] for t in tests[rows]]
        scores[rows] = final.score_pairs(A, B)
    elif new:
        labels = _new_labels(estimator, known, new)
        estimator = with_talkers(estimator, [found[name] for name in new], labels)
        talkers.update(zip(new, labels, strict=True))
    if rows := [row for row, name in enumerate(claims) if name in talkers]:
        claimed = [talkers[claims[row]] for row in rows]
        scores[rows] = _score_claims(estimator, claimed, tests[rows], found)
    return scores


def _score_claims(
    estimator: Any, claimed: list, tests: np.ndarray, audio: Mapping
) -> np.ndarray:
    """Score the recordings named in `tests` against their `claimed` talkers."""
    column_of = {talker: i for i, talker in enumerate(estimator.classes_.tolist())}
    columns = np.array([column_of[talker] for talker in claimed])
    scores, rows_of = np.empty(len(claimed)), rows_by_talker(tests)
    names = list(rows_of)
    for batch in gen_batches(len(names), _BATCH_SIZE):
        matrix = estimator.score_samples([audio[name] for name in names[batch]])
        for name, test_scores in zip(names[batch], matrix, strict=True):
            scores[rows_of[name]] = test_scores[columns[rows_of[name]]]
    return scores


def _by_id(audio: Any) -> Any:
    """Turn a Kaldi data folder, loaded or not, into a mapping."""
    if not isinstance(audio, Mapping) and Path(audio, "wav.scp").is_file():
        audio = load_corpus(Path(audio, "wav.scp"), decode=False)
    if isinstance(audio, Bunch) and audio.get("ids") is not None:
        return dict(zip(audio.ids, audio.data, strict=True))
    return audio


def _find(audio: str | os.PathLike[str] | Mapping, name: str, role: str) -> Any:
    """Look a recording up now, so that a missing one stops the run at its start."""
    if isinstance(audio, Mapping):
        if name not in audio:
            raise ValueError(f"{role} {name!r} is not a key or utterance id of audio.")
        return audio[name]
    if not Path(audio, name).is_file():
        raise FileNotFoundError(f"{role} {name!r} is not a file in {audio}.")
    return Path(audio, name)


def _new_labels(estimator: Any, known: list, names: list[str]) -> list:
    """Label new talkers with the type of the old ones, clear of the background's."""
    background = background_talkers_of(estimator)
    taken = [*known, *(() if background is None else background)]
    if not taken or isinstance(taken[0], str):
        return names
    return [max(taken) + 1 + i for i in range(len(names))]
