"""Reading an audio file as one mono utterance, within stated limits."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from numbers import Integral

import av
import numpy as np

from .._core import (
    MAX_SAMPLE_RATE,
    MAX_SECONDS,
    MIN_SAMPLE_RATE,
    AudioFile,
    Source,
    Utterance,
)
from ._blocks import mix
from ._decoder import Decoder
from ._sources import open_source

#: Over all channels. It admits `MAX_SECONDS` of stereo at 48 kHz.
MAX_SAMPLES = 1_500_000_000

#: Seconds by which a span may outlast its file, as in Kaldi: such times are rounded.
_MAX_OVERSHOOT = 0.5


def load_audio(
    source: Source | AudioFile | None = None,
    *,
    transcript: str | None = None,
    channel: int | None = None,
    start: float | None = None,
    end: float | None = None,
    path: str | os.PathLike[str] | None = None,
) -> Utterance:
    """Read an audio file as a mono waveform, at the rate of the recording.

    Parameters
    ----------
    source : str, path-like, bytes, binary file or AudioFile
        A local file in any format that FFmpeg reads, whatever its name; or the file's
        content; or the open file, which is read from its start and left as it was.
        An :class:`AudioFile` brings its own values for the next four parameters.
    transcript : str, default=None
        The words spoken.
    channel : int, default=None
        The channel to read, from 0, such as one party of a call. By default the
        channels are averaged, leaving out any that is 40 dB below the loudest; if
        they cancel each other, the loudest is read alone.
    start : float, default=None
        Where to begin, in seconds.
    end : float, default=None
        Where to stop, in seconds. It may lie up to 0.5 s past the end of the file.
    path : str or path-like, default=None
        Another name for `source`.

    Returns
    -------
    utterance : Utterance
        Its `data` is float32 of shape (n_samples,), with full scale at 1. A file that
        was cut short gives what is in it, unless FFmpeg reports the damage.

    Raises
    ------
    FileNotFoundError
        If there is no such file.
    ValueError
        If the file is empty, damaged or not audio, holds NaN or infinity, lacks the
        span or channel, lasts over 4 hours, or has a rate outside 1 to 384 kHz.

    See Also
    --------
    AudioFile : The same description of an utterance, decoded only when needed.

    Examples
    --------
    >>> import io
    >>> import numpy as np, soundfile
    >>> from sklearn_talker import load_audio
    >>> upload = io.BytesIO()
    >>> soundfile.write(upload, np.zeros((16000, 2)), 8000, format="WAV")
    >>> load_audio(upload, transcript="four two", channel=1, start=1.5)
    Utterance(shape=(4000,), sample_rate=8000, transcript='four two')
    """
    source = path if source is None else source
    if source is None or path not in (None, source):
        raise TypeError("load_audio takes one source.")
    file = source if isinstance(source, AudioFile) else AudioFile(source)
    given: dict = {"transcript": transcript, "channel": channel}
    given |= {"start": start, "end": end}
    return decode(replace(file, **{k: v for k, v in given.items() if v is not None}))


def read_sample_rate(file: AudioFile) -> int:
    """Return the rate that `load_audio` would give, reading only the header."""
    with _naming(file), _open(file) as decoder:
        return decoder.sample_rate


def decode(file: AudioFile, max_rate: float | None = None) -> Utterance:
    """Return a file's utterance, resampled as it is read if it is above `max_rate`."""
    with _naming(file), _open(file) as decoder:
        unread = [decoder]

        def read() -> Iterator[np.ndarray]:
            with closing(unread.pop()) if unread else _open(file) as reader:
                yield from _span(file, reader, reader.blocks(_bounds(file, reader)[0]))

        rate = decoder.sample_rate
        if file.end is None and decoder.stated_seconds > _max_length(decoder) / rate:
            deque(read(), maxlen=0)  # the header may lie: count before keeping any
        new_rate = min(rate, max_rate or rate)
        return _utterance(file, mix(read, rate, new_rate), new_rate)


def decode_spans(files: Sequence[AudioFile]) -> list[Utterance]:
    """Return utterances of one file in one pass, since most formats cannot seek."""
    if len(files) == 1:
        return [decode(files[0])]
    in_order, decoded = sorted(files, key=lambda file: file.start or 0), {}
    with _naming(files[0]), _open(files[0]) as decoder:
        rate = decoder.sample_rate
        blocks = decoder.blocks(_bounds(in_order[0], decoder)[0])
        recent: deque[tuple[int, np.ndarray]] = deque()  # spans may overlap

        def since(start: float) -> Iterator[tuple[int, np.ndarray]]:
            yield from list(recent)
            for placed in blocks:
                recent.append(placed)
                while len(recent) > 1 and recent[1][0] <= start:
                    recent.popleft()
                yield placed

        for file in in_order:
            span = list(_span(file, decoder, since(_bounds(file, decoder)[0])))
            decoded[file] = _utterance(file, mix(partial(iter, span), rate, rate), rate)
    return [decoded[file] for file in files]


def _utterance(file: AudioFile, samples: np.ndarray, rate: float) -> Utterance:
    return Utterance(
        samples,
        sample_rate=rate,
        transcript=file.transcript,
        source=file.name,
        start=file.start or 0.0,
    )


@contextmanager
def _naming(file: AudioFile) -> Iterator[None]:
    """Turn a fault in a file's content into a ValueError with the file's name."""
    try:
        yield
    except av.FFmpegError as error:
        cause = f"it is truncated, damaged or not audio to FFmpeg ({error.strerror})."
        raise ValueError(f"Cannot read {file.name}: {cause}") from error
    except ValueError as error:
        raise ValueError(f"Cannot read {file.name}: {error}") from error


@contextmanager
def _open(file: AudioFile) -> Iterator[Decoder]:
    with open_source(file) as opened, closing(Decoder(opened)) as decoder:
        if not MIN_SAMPLE_RATE <= decoder.sample_rate <= MAX_SAMPLE_RATE:
            raise ValueError(
                f"its sample rate of {decoder.sample_rate} Hz is outside the limits of "
                f"{MIN_SAMPLE_RATE} to {MAX_SAMPLE_RATE} Hz."
            )
        yield decoder


def _bounds(file: AudioFile, decoder: Decoder) -> tuple[int, int]:
    """Return a span in samples. An open end lies just beyond the limit."""
    rate = decoder.sample_rate
    start = round((file.start or 0) * rate)
    if file.end is None:
        return start, start + _max_length(decoder) + 1
    return start, round(file.end * rate)


def _max_length(decoder: Decoder) -> int:
    return min(MAX_SECONDS * decoder.sample_rate, MAX_SAMPLES // decoder.n_channels)


def _span(
    file: AudioFile, decoder: Decoder, blocks: Iterable[tuple[int, np.ndarray]]
) -> Iterator[np.ndarray]:
    """Yield the checked parts of `blocks` that belong to an utterance."""
    channels = _channels(file.channel, decoder.n_channels)
    (start, stop), reached = _bounds(file, decoder), 0
    for offset, block in blocks:
        reached = min(offset + len(block), stop)
        if reached - start > _max_length(decoder):
            raise ValueError(
                f"it is over the limit of {MAX_SECONDS / 3600:g} hours and "
                f"{MAX_SAMPLES:,} samples. Read it in parts, with start and end."
            )
        part = block[max(start - offset, 0) : stop - offset, channels]
        if not np.isfinite(part).all():
            raise ValueError("it holds NaN or infinite samples.")
        if len(part):
            yield part
        if reached == stop:
            break
    seconds = reached / decoder.sample_rate
    if reached == 0 and not file.start:
        raise ValueError("the file is empty: it has a header but no samples.")
    if reached <= start or (file.end or 0) > seconds + _MAX_OVERSHOOT:
        raise ValueError(
            f"it lacks the span start={file.start}, end={file.end}: the audio that "
            f"was found ends at {seconds:g} s. Give times in seconds."
        )


def _channels(channel: int | None, n_channels: int) -> slice:
    if channel is None:
        return slice(None)
    is_integer = isinstance(channel, Integral) and not isinstance(channel, bool)
    if not (is_integer and 0 <= channel < n_channels):
        raise ValueError(
            f"it has {n_channels} channel(s), numbered from 0, got channel={channel!r}."
        )
    return slice(channel, channel + 1)
