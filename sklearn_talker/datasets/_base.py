"""What every loader shares: the list of recordings and the Bunch made from it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from sklearn.utils import Bunch

from ..io import DIGIT_NAMES, Lexicon, check_lexicon, load_audio

Corpus: TypeAlias = Bunch | tuple[np.ndarray, np.ndarray]


class Recording(NamedTuple):
    """One row of a corpus."""

    audio: Any  # a Path, or an Utterance that was never a file
    talker: str
    role: str | None = None
    transcript: str | None = None


def build_corpus(
    recordings: Sequence[Recording],
    *,
    return_X_y: bool,
    decode: bool = True,
    **fields: Any,
) -> Corpus:
    """Gather recordings as the loaders return them, with `fields` in the Bunch."""
    audio, talkers, roles, transcripts = zip(*recordings, strict=True)
    paths = None
    if isinstance(audio[0], Path):
        audio = paths = tuple(map(str, audio))
        if decode:
            pairs = zip(paths, transcripts, strict=True)
            audio = tuple(load_audio(path, transcript=text) for path, text in pairs)
    data, target = np.fromiter(audio, dtype=object), np.array(talkers)
    if return_X_y:
        return data, target
    return Bunch(
        data=data,
        target=target,
        role=np.array(roles) if any(roles) else None,
        transcripts=np.array(transcripts, dtype=object),
        paths=None if paths is None else np.array(paths, dtype=object),
        **fields,
    )


def digit_lexicon() -> Lexicon:
    """Return the pronunciations of "zero" to "nine"."""
    lexicon = check_lexicon(None)
    return {word: lexicon[word] for word in DIGIT_NAMES}
