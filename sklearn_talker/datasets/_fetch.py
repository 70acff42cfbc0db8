"""Public corpora of real speech, downloaded once and then read from a cache."""

import os
import re
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np

from .._core import JOBS, AudioFile, integer
from ..io import DIGIT_NAMES
from ._base import Corpus, Row, build_corpus, digit_lexicon
from ._download import Archive, ensure_cached

_FSDD_NAME = r"(\d)_([a-z]+)_(\d+)\.wav"  # digit, talker, take
_FSDD_ENROLLMENT_TAKES = 8
_FSDD = Archive(
    "https://github.com/Jakobovski/free-spoken-digit-dataset/archive/v1.0.10.tar.gz",
    "ddb17656a0bca4c5ddace082be188ca630516dc2ef1110afe3c4e9cc71173de4",
    members=f"[^/]+/recordings/({_FSDD_NAME})",
    hashes_members=True,
)
_FSDD_DESCR = """\
Free Spoken Digit Dataset v1.0.10 (Zohar Jackson and contributors), CC BY-SA 4.0.

Six talkers say each English digit 50 times, at 8 kHz, with the silence trimmed. Takes
0 to 7 have the role "enroll" and the rest "test". A talker probably keeps one
microphone throughout, which flatters every verification system.
"""

_LIBRISPEECH_URL = "https://www.openslr.org/resources/12"
_LIBRISPEECH_SHA256 = {
    "dev-clean": "76f87d090650617fca0cac8f88b9416e0ebf80350acb97b343a85fa903728ab3",
    "test-clean": "39fde525e59672dc6d1551919b1478f724438a95aa55f874b576be21967e6c23",
}
_LIBRISPEECH_DESCR = """\
LibriSpeech {subset} (Panayotov, Chen, Povey and Khudanpur, 2015), CC BY 4.0.

English audiobooks at 16 kHz. A chapter stands in for a recording session: enroll and
test on different chapters, or the room is recognised along with the voice.
"""


def fetch_fsdd(
    *,
    data_home: str | os.PathLike[str] | None = None,
    download_if_missing: bool = True,
    decode: bool = True,
    return_X_y: bool = False,
    n_retries: int = 3,
    delay: float = 1.0,
    n_jobs: int | None = None,
) -> Corpus:
    """Load the Free Spoken Digit Dataset: 3,000 English digits from 6 talkers.

    The recordings (8 kHz, CC BY-SA 4.0) are cached as
    ``<data_home>/fsdd/recordings/*.wav``. Offline, copy them there yourself.

    Parameters
    ----------
    data_home : str or path-like, default=None
        The cache folder; by default :func:`sklearn.datasets.get_data_home`.
    download_if_missing : bool, default=True
        If False, raise an OSError when the data is not cached.
    decode : bool, default=True
        If False, `data` holds an :class:`~sklearn_talker.AudioFile` for each recording.
    return_X_y : bool, default=False
        If True, return ``(data, target)`` in place of the Bunch.
    n_retries : int, default=3
        How many times to retry a failed download.
    delay : float, default=1.0
        Seconds between tries.
    n_jobs : int, default=None
        Threads that decode files. None means 1, and -1 all cores.

    Returns
    -------
    corpus : :class:`~sklearn.utils.Bunch`
        As from :func:`load_corpus`, with transcripts and a lexicon, ordered by talker,
        take and digit. `role` is "enroll" for a talker's first 8 takes of each digit
        and "test" for the other 42.
    (data, target) : tuple
        If `return_X_y` is True.

    Examples
    --------
    >>> from sklearn_talker.datasets import fetch_fsdd
    >>> fsdd = fetch_fsdd()  # doctest: +SKIP
    >>> fsdd.data[fsdd.role == "enroll"].shape  # doctest: +SKIP
    (480,)
    """
    integer(0).check("n_retries", n_retries)
    JOBS.check("n_jobs", n_jobs)
    folder = _data_home(data_home) / "fsdd" / "recordings"
    ensure_cached(
        _FSDD,
        folder,
        download_if_missing=download_if_missing,
        n_retries=n_retries,
        delay=delay,
    )
    names = filter(None, (re.fullmatch(_FSDD_NAME, p.name) for p in folder.iterdir()))
    recordings = [
        Row(
            AudioFile(folder / name[0], transcript=DIGIT_NAMES[int(name[1])]),
            talker=name[2],
            role="enroll" if int(name[3]) < _FSDD_ENROLLMENT_TAKES else "test",
        )
        for name in sorted(names, key=lambda name: (name[2], int(name[3]), name[1]))
    ]
    _check_found(recordings, folder)
    return build_corpus(
        recordings,
        decode=decode,
        n_jobs=n_jobs,
        return_X_y=return_X_y,
        lexicon=digit_lexicon(),
        DESCR=_FSDD_DESCR,
    )


def fetch_librispeech(
    *,
    subset: str = "test-clean",
    max_per_talker: int | None = 20,
    data_home: str | os.PathLike[str] | None = None,
    download_if_missing: bool = True,
    decode: bool = True,
    return_X_y: bool = False,
    n_retries: int = 3,
    delay: float = 1.0,
    n_jobs: int | None = None,
) -> Corpus:
    """Load a subset of LibriSpeech: read English sentences from 40 talkers.

    Each subset is a download of about 350 MB (16 kHz, CC BY 4.0), cached in the
    archive's own layout as ``<data_home>/LibriSpeech/<subset>/<talker>/<chapter>/``.

    Parameters
    ----------
    subset : {"test-clean", "dev-clean"}, default="test-clean"
        Which subset. They have no talker in common.
    max_per_talker : int or None, default=20
        The most utterances to load for one talker, drawn evenly from the start of
        their chapters. None loads over 5 hours, which take 1.2 GB when decoded.
    data_home : str or path-like, default=None
        The cache folder; by default :func:`sklearn.datasets.get_data_home`.
    download_if_missing : bool, default=True
        If False, raise an OSError when the data is not cached.
    decode : bool, default=True
        If False, `data` holds an :class:`~sklearn_talker.AudioFile` for each recording.
    return_X_y : bool, default=False
        If True, return ``(data, target)`` in place of the Bunch.
    n_retries : int, default=3
        How many times to retry a failed download.
    delay : float, default=1.0
        Seconds between tries.
    n_jobs : int, default=None
        Threads that decode files. None means 1, and -1 all cores.

    Returns
    -------
    corpus : :class:`~sklearn.utils.Bunch`
        As from :func:`load_corpus`, with transcripts but no roles or lexicon. It also
        has `chapters`, a str ndarray of shape (n_utterances,): pass it to a splitter
        as `groups` to keep each recording session on one side.
    (data, target) : tuple
        If `return_X_y` is True.

    Examples
    --------
    >>> from sklearn_talker.datasets import fetch_librispeech
    >>> X, y = fetch_librispeech(max_per_talker=5, return_X_y=True)  # doctest: +SKIP
    >>> X.shape  # doctest: +SKIP
    (200,)
    """
    if subset not in _LIBRISPEECH_SHA256:
        raise ValueError(
            f"subset must be one of {list(_LIBRISPEECH_SHA256)}, got {subset!r}."
        )
    if max_per_talker is not None:
        integer(1).check("max_per_talker", max_per_talker)
    integer(0).check("n_retries", n_retries)
    JOBS.check("n_jobs", n_jobs)
    archive = Archive(
        f"{_LIBRISPEECH_URL}/{subset}.tar.gz",
        _LIBRISPEECH_SHA256[subset],
        members=rf"LibriSpeech/{subset}/(\d+/\d+/[\d-]+\.(flac|trans\.txt))",
    )
    folder = _data_home(data_home) / "LibriSpeech" / subset
    ensure_cached(
        archive,
        folder,
        download_if_missing=download_if_missing,
        n_retries=n_retries,
        delay=delay,
    )
    recordings = []
    for talker in sorted(folder.glob("[0-9]*")):
        chapters = map(_read_chapter, sorted(talker.glob("*/[0-9]*.trans.txt")))
        in_turn = filter(None, chain.from_iterable(zip_longest(*chapters)))
        recordings += sorted(
            list(in_turn)[:max_per_talker], key=lambda row: row.audio.name
        )
    _check_found(recordings, folder)
    return build_corpus(
        recordings,
        decode=decode,
        n_jobs=n_jobs,
        return_X_y=return_X_y,
        lexicon=None,
        chapters=np.array([Path(row.audio).parent.name for row in recordings]),
        DESCR=_LIBRISPEECH_DESCR.format(subset=subset),
    )


def _data_home(data_home: str | os.PathLike[str] | None) -> Path:
    from sklearn.datasets import get_data_home  # slow to import

    return Path(get_data_home(data_home)).absolute()


def _read_chapter(transcripts: Path) -> list[Row]:
    """Read lines such as "61-70968-0002 A GOLDEN FORTUNE AND A HAPPY LIFE"."""
    chapter, lines = transcripts.parent, transcripts.read_text("utf-8").splitlines()
    return [
        Row(AudioFile(chapter / f"{name}.flac", transcript=words), chapter.parent.name)
        for name, _, words in (line.partition(" ") for line in lines if line)
    ]


def _check_found(recordings: list[Row], folder: Path) -> None:
    if not recordings:
        raise OSError(f"{folder} holds no recordings. Delete it to download them.")
