"""A corpus on disk: a folder of talker folders, a manifest or a Kaldi data folder."""

import os
import unicodedata
import warnings
from pathlib import Path

from .._core import JOBS, AudioFile, object_array
from ..io import AUDIO_SUFFIXES, read_lexicon
from ._base import Corpus, Row, build_corpus
from ._kaldi import read_kaldi
from ._manifest import read_manifest


def load_corpus(
    path: str | os.PathLike[str],
    *,
    decode: bool = True,
    encoding: str = "utf-8",
    return_X_y: bool = False,
    n_jobs: int | None = None,
) -> Corpus:
    """Load recordings from talker folders, a CSV manifest or a Kaldi data folder.

    Parameters
    ----------
    path : str or path-like
        A manifest, a folder that holds a ``manifest.csv`` or a ``wav.scp``, or a folder
        with one subfolder per talker. Talker folders are searched at any depth for
        audio files; hidden files and other kinds are passed over.

        A manifest has the columns ``path`` (from the manifest's folder) and
        ``talker``, and optionally ``role``, ``transcript``, ``start`` and ``end`` (in
        seconds), separated by commas, semicolons or tabs. Other columns are ignored.

        A Kaldi folder has ``wav.scp`` and ``utt2spk``, and optionally ``segments`` and
        ``text``. Its paths start from the working folder, or else from itself. Piped
        commands are refused.
    decode : bool, default=True
        If False, estimators read the files as they need them, which saves memory.
        `data` then holds paths or, if the corpus has transcripts or spans, an
        :class:`~sklearn_talker.AudioFile` for each recording.
    encoding : str, default="utf-8"
        The encoding of the lists and the lexicon.
    return_X_y : bool, default=False
        If True, return ``(data, target)`` in place of the Bunch.
    n_jobs : int, default=None
        Threads that decode files. None means 1, and -1 all cores.

    Returns
    -------
    corpus : :class:`~sklearn.utils.Bunch`
        data : object ndarray of shape (n_utterances,)
            An :class:`~sklearn_talker.Utterance` for each recording, with its
            transcript; in the order of the manifest or ``utt2spk``, or by path.
        target : str ndarray of shape (n_utterances,)
            Who spoke. Always text, so that talker ``007`` stays ``"007"``.
        role : str ndarray of shape (n_utterances,) or None
            "enroll", "test" or "background". None if the corpus gives no roles.
        transcripts : object ndarray of shape (n_utterances,)
            The words spoken, or None where they are not given.
        paths : object ndarray of shape (n_utterances,)
            The absolute path of each file.
        ids : object ndarray of shape (n_utterances,) or None
            The utterance ids of a Kaldi folder, as its trial lists name them.
        lexicon : dict or None
            Read from a ``lexicon.txt`` beside the lists or the talker folders.
        DESCR : str
            A description of the corpus.
    (data, target) : tuple
        If `return_X_y` is True.

    See Also
    --------
    sklearn_talker.load_audio : Reads one file.
    sklearn_talker.score_trials : Scores a trial list.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import numpy as np, soundfile
    >>> from sklearn_talker.datasets import load_corpus
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     for talker in ["007", "ada"]:
    ...         pathlib.Path(folder, talker).mkdir()
    ...         soundfile.write(f"{folder}/{talker}/hello.wav", np.zeros(800), 8000)
    ...     corpus = load_corpus(folder)
    >>> corpus.target
    array(['007', 'ada'], dtype='<U3')
    >>> corpus.data[0]
    Utterance(shape=(800,), sample_rate=8000, transcript=None)
    """
    JOBS.check("n_jobs", n_jobs)
    path = Path(path).absolute()  # lazily read paths must survive a change of folder
    if path.is_dir():
        folder = path
        listing = _find_file(path, "manifest.csv") or _find_file(path, "wav.scp")
    else:
        folder, listing = path.parent, path
    ids = None
    if listing is None:
        recordings = _scan(folder)
    elif listing.name == "wav.scp":
        by_id = read_kaldi(folder, encoding)
        ids, recordings = object_array(list(by_id)), list(by_id.values())
    else:
        recordings = read_manifest(listing, encoding)
    lexicon = _find_file(folder, "lexicon.txt")
    n_talkers = len({recording.talker for recording in recordings})
    return build_corpus(
        recordings,
        decode=decode,
        return_X_y=return_X_y,
        n_jobs=n_jobs,
        ids=ids,
        lexicon=read_lexicon(lexicon, encoding=encoding) if lexicon else None,
        DESCR=f"{len(recordings)} recordings of {n_talkers} talkers, from {path}.",
    )


def _find_file(folder: Path, name: str) -> Path | None:
    """Look for a file regardless of case, as Windows and macOS would."""
    return max((p for p in folder.iterdir() if p.name.lower() == name), default=None)


def _scan(folder: Path) -> list[Row]:
    entries = sorted(folder.iterdir())
    recordings = [
        Row(AudioFile(path), unicodedata.normalize("NFC", talker.name))
        for talker in entries
        if talker.is_dir()
        for path in sorted(talker.rglob("*"))
        if _is_recording(path, folder)
    ]
    layout = "Put each talker's files in a subfolder, or list them in a manifest.csv."
    if not recordings:
        raise ValueError(f"{folder} has no talker folders with audio files. {layout}")
    if loose := [path.name for path in entries if _is_recording(path, folder)]:
        warnings.warn(
            f"Left out {len(loose)} file(s) in {folder} that belong to no talker, "
            f"such as {loose[0]}. {layout}",
            stacklevel=3,
        )
    return recordings


def _is_recording(path: Path, folder: Path) -> bool:
    parts = path.relative_to(folder).parts
    is_hidden = any(part.startswith(".") or part == "__MACOSX" for part in parts)
    return path.suffix.lower() in AUDIO_SUFFIXES and not (is_hidden or path.is_dir())
