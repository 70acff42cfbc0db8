"""A corpus on disk: a folder of talker folders, or a manifest."""

import os
import unicodedata
import warnings
from pathlib import Path

from ..io import AUDIO_SUFFIXES, read_lexicon
from ._base import Corpus, Recording, build_corpus
from ._manifest import read_manifest


def load_corpus(
    path: str | os.PathLike[str],
    *,
    decode: bool = True,
    encoding: str = "utf-8",
    return_X_y: bool = False,
) -> Corpus:
    """Load recordings from a folder of talker folders, or from a CSV manifest.

    Parameters
    ----------
    path : str or path-like
        A manifest, a folder that holds a ``manifest.csv``, or a folder with one
        subfolder per talker. Talker folders are searched at any depth for audio
        files; hidden files and other kinds are passed over.

        A manifest has the columns ``path`` (from the manifest's folder) and
        ``talker``, and optionally ``role`` and ``transcript``, separated by commas,
        semicolons or tabs. Other columns are ignored.
    decode : bool, default=True
        If False, `data` holds paths, which estimators read as they need them. That
        saves memory, but a path carries no transcript.
    encoding : str, default="utf-8"
        The encoding of the manifest and the lexicon.
    return_X_y : bool, default=False
        If True, return ``(data, target)`` in place of the Bunch.

    Returns
    -------
    corpus : :class:`~sklearn.utils.Bunch`
        data : object ndarray of shape (n_utterances,)
            An :class:`~sklearn_talker.Utterance` for each recording, with its
            transcript; in the manifest's order, or sorted by path.
        target : str ndarray of shape (n_utterances,)
            Who spoke. Always text, so that talker ``007`` stays ``"007"``.
        role : str ndarray of shape (n_utterances,) or None
            "enroll", "test" or "background". None if the corpus gives no roles.
        transcripts : object ndarray of shape (n_utterances,)
            The words spoken, or None where they are not given.
        paths : object ndarray of shape (n_utterances,)
            The absolute path of each file.
        lexicon : dict or None
            Read from a ``lexicon.txt`` beside the manifest or the talker folders.
        DESCR : str
            A description of the corpus.
    (data, target) : tuple
        If `return_X_y` is True.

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
    path = Path(path).absolute()  # lazily read paths must survive a change of folder
    if path.is_dir():
        folder, manifest = path, _find_file(path, "manifest.csv")
    else:
        folder, manifest = path.parent, path
    recordings = read_manifest(manifest, encoding) if manifest else _scan(folder)
    lexicon = _find_file(folder, "lexicon.txt")
    n_talkers = len({recording.talker for recording in recordings})
    return build_corpus(
        recordings,
        decode=decode,
        return_X_y=return_X_y,
        lexicon=read_lexicon(lexicon, encoding=encoding) if lexicon else None,
        DESCR=f"{len(recordings)} recordings of {n_talkers} talkers, from {path}.",
    )


def _find_file(folder: Path, name: str) -> Path | None:
    """Look for a file regardless of case, as Windows and macOS would."""
    return max((p for p in folder.iterdir() if p.name.lower() == name), default=None)


def _scan(folder: Path) -> list[Recording]:
    entries = sorted(folder.iterdir())
    recordings = [
        Recording(path, unicodedata.normalize("NFC", talker.name))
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
