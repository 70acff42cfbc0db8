"""A recording that is not yet decoded."""

import os
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any, BinaryIO, TypeAlias

import numpy as np

from ._utterance import check_transcript

Bytes = bytes | bytearray | memoryview
Source: TypeAlias = str | os.PathLike[str] | Bytes | BinaryIO


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class AudioFile:
    """An utterance that stays in its file until an estimator needs the samples.

    It stands in `X` wherever a path may, and adds the words, the channel and the span.

    Parameters
    ----------
    source : str, path-like, bytes or binary file
        The file's name, its content, or the open file, which is read from its start.
        A stream that cannot be rewound, such as a pipe, is read at once.
    transcript : str, default=None
        The words spoken.
    channel : int, default=None
        The channel to read, from 0. By default the channels are mixed.
    start : float, default=None
        Where the utterance begins in the file, in seconds.
    end : float, default=None
        Where it ends, in seconds.

    See Also
    --------
    load_audio : Decodes a file at once.
    Utterance : Decoded speech.

    Examples
    --------
    >>> from sklearn_talker import AudioFile
    >>> AudioFile("call.wav", transcript="four two", start=1.5, end=3)
    AudioFile('call.wav', transcript='four two', start=1.5, end=3)
    """

    source: Source
    _: KW_ONLY
    transcript: str | None = None
    channel: int | None = None
    start: float | None = None
    end: float | None = None

    def __post_init__(self) -> None:
        source: Any = self.source
        if not is_encoded(source) or isinstance(source, AudioFile):
            raise ValueError(
                "source must be a path, bytes or an open binary file, got "
                f"{type(source).__name__}. Samples go in Utterance(samples, ...)."
            )
        if is_open_file(source) and not _can_rewind(source):
            object.__setattr__(self, "source", source.read())
        check_transcript(self.transcript)
        for name, time in {"start": self.start, "end": self.end}.items():
            if time is not None and not (isinstance(time, Real) and 0 <= time < np.inf):
                raise ValueError(f"{name} must be 0 or more seconds, got {time!r}.")
        if self.end is not None and self.end <= (self.start or 0):
            raise ValueError(
                f"end must come after start, got {self.start or 0} to {self.end} s."
            )

    @property
    def name(self) -> str:
        """The file's path or name, or else what kind of source it is."""
        return source_name(self.source)

    def __fspath__(self) -> str:
        """Stand for the path, unless that would lose a span or a channel."""
        is_whole = not self.start and self.end is None and self.channel is None
        if not (is_whole and is_path(self.source)):
            raise TypeError(f"{self!r} is not a whole file on disk. Use load_audio.")
        return self.name

    def __repr__(self) -> str:
        names = ("transcript", "channel", "start", "end")
        given = [f"{n}={v!r}" for n in names if (v := getattr(self, n)) is not None]
        return f"AudioFile({', '.join([repr(self.name), *given])})"


def source_name(source: Any) -> str:
    """Name an audio file, in any of its forms, for an error message."""
    name = os.fspath(source) if is_path(source) else getattr(source, "name", None)
    return name if isinstance(name, str) else f"<{type(source).__name__}>"


def is_path(item: Any) -> bool:
    """Tell a file's bare name from anything else."""
    return isinstance(item, str | os.PathLike) and not isinstance(item, AudioFile)


def is_encoded(item: Any) -> bool:
    """Tell an audio file, in any of its forms, from samples and frames."""
    return isinstance(item, str | os.PathLike | Bytes) or is_open_file(item)


def is_open_file(item: Any) -> bool:
    """Go by behaviour, since web frameworks wrap uploads in classes of their own."""
    return callable(getattr(item, "read", None))


def as_audio_file(item: Any) -> AudioFile:
    """Return an encoded item of `X` in a form that can be read again and again."""
    if is_open_file(item) and not _can_rewind(item):
        raise ValueError(
            f"X holds a stream ({type(item).__name__}) that can be read only once. "
            "Pass its bytes, stream.read(), or AudioFile(stream)."
        )
    return item if isinstance(item, AudioFile) else AudioFile(item)


def _can_rewind(file: Any) -> bool:
    """Tell a file from a stream, and refuse what gives no bytes."""
    if getattr(file, "closed", False) or not isinstance(file.read(0), bytes):
        raise ValueError(
            f"{file!r} is closed or gives no bytes. Pass a file that is open in mode "
            '"rb", or its content.'
        )
    return hasattr(file, "seekable") and file.seekable()
