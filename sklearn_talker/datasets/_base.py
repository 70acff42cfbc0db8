"""What every loader shares: the rows of a corpus and the Bunch made from them."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from sklearn.utils import Bunch

from .._core import AudioFile, Utterance, object_array, thread_map, threads
from ..io import DIGIT_NAMES, Lexicon, check_lexicon, decode_spans

Corpus: TypeAlias = Bunch | tuple[np.ndarray, np.ndarray]


class Row(NamedTuple):
    """One utterance of a corpus."""

    audio: Any  # an AudioFile, or an Utterance that was never a file
    talker: str
    role: str | None = None


def build_corpus(
    rows: Sequence[Row],
    *,
    return_X_y: bool,
    decode: bool = True,
    n_jobs: int | None = None,
    **fields: Any,
) -> Corpus:
    """Gather rows as the loaders return them, with `fields` in the Bunch."""
    audio: Sequence[Any]
    audio, talkers, roles = zip(*rows, strict=True)
    transcripts, paths = [item.transcript for item in audio], None
    if isinstance(audio[0], AudioFile):
        paths = [file.name for file in audio]
        if decode:
            audio = _decode(audio, n_jobs)
        elif not any(
            f.transcript or f.start or f.end or f.channel is not None for f in audio
        ):
            audio = paths
    data, target = object_array(audio), np.array(talkers)
    if return_X_y:
        return data, target
    return Bunch(
        data=data,
        target=target,
        role=np.array(roles) if any(roles) else None,
        transcripts=object_array(transcripts),
        paths=None if paths is None else object_array(paths),
        **fields,
    )


def _decode(files: Sequence[AudioFile], n_jobs: int | None) -> list[Utterance]:
    spans = defaultdict(list)
    for file in files:
        spans[file.name].append(file)
    with threads(n_jobs):
        utterances = thread_map(decode_spans, spans.values())
    remaining = dict(zip(spans, map(iter, utterances), strict=True))
    return [next(remaining[file.name]) for file in files]


def locate(name: str, place: str, *folders: Path) -> Path:
    """Find a file that was listed on Windows (backslashes) or macOS (split accents)."""
    name = name.replace("\\", "/")
    composed = unicodedata.normalize("NFC", name)
    for folder in folders:
        for spelling in (name, composed, unicodedata.normalize("NFD", name)):
            if os.path.isfile(folder / spelling):  # noqa: PTH113 (is_file can raise)
                return folder / spelling
    raise FileNotFoundError(
        f"{place}: there is no file {name}. Unless they are absolute, paths start from "
        f"{' or '.join(map(str, folders))}."
    )


def with_span(file: AudioFile, start: str, end: str, place: str) -> AudioFile:
    """Return `file` with the times that were written at `place`, if not blank."""
    try:
        return replace(
            file, start=float(start) if start else None, end=float(end) if end else None
        )
    except ValueError as error:
        raise ValueError(
            f"{place}: start and end must be seconds, such as 61.5, in that order; got "
            f"{start!r} and {end!r}."
        ) from error


def digit_lexicon() -> Lexicon:
    """Return the pronunciations of "zero" to "nine"."""
    lexicon = check_lexicon(None)
    return {word: lexicon[word] for word in DIGIT_NAMES}
