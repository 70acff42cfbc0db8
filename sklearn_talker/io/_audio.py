"""Reading an audio file as one mono utterance, within stated limits."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from pathlib import Path

import numpy as np

from .._core import MAX_SAMPLE_RATE, MAX_SECONDS, MIN_SAMPLE_RATE, Utterance
from ._decoders import Decoder, open_decoder

#: Over all channels. It admits `MAX_SECONDS` of stereo at 48 kHz.
MAX_SAMPLES = 1_500_000_000


def load_audio(
    path: str | os.PathLike[str],
    *,
    transcript: str | None = None,
    channel: int | None = None,
) -> Utterance:
    """Read an audio file as a mono waveform, at the file's own rate.

    Parameters
    ----------
    path : str or path-like
        A local WAV, FLAC, MP3, Ogg, Opus, AIFF or NIST SPHERE file, or anything else
        that libsndfile reads. ``.m4a``, ``.aac``, ``.mp4`` and ``.webm`` files need
        the ``av`` extra.
    transcript : str, default=None
        The words spoken.
    channel : int, default=None
        The channel to read, from 0, such as one party of a call. By default the
        channels are averaged, leaving out any that is 40 dB below the loudest; if
        they cancel each other, the loudest is read alone.

    Returns
    -------
    utterance : Utterance
        Its `data` is float32 of shape (n_samples,), with full scale at 1.

    Raises
    ------
    FileNotFoundError
        If there is no such file.
    ValueError
        If the file is empty, truncated or not audio, holds NaN or infinity, lasts
        over 4 hours, or has a rate outside 1 to 384 kHz.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import numpy as np, soundfile
    >>> from sklearn_talker import load_audio
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "call.wav")
    ...     soundfile.write(path, np.zeros((4000, 2)), 8000)
    ...     load_audio(path, transcript="four two", channel=1)
    Utterance(shape=(4000,), sample_rate=8000, transcript='four two')
    """
    source = os.fspath(path)
    with _reading(source) as decoder:
        _check_channel(channel, decoder.n_channels)
        samples = _read_samples(decoder, channel)
    return Utterance(
        _mix_down(samples),
        sample_rate=decoder.sample_rate,
        transcript=transcript,
        source=source,
    )


def read_sample_rate(path: str | os.PathLike[str]) -> int:
    """Return the rate that `load_audio` would give, reading only the header."""
    with _reading(os.fspath(path)) as decoder:
        return decoder.sample_rate


@contextmanager
def _reading(source: str) -> Iterator[Decoder]:
    """Open a file whose header is within the limits, and name it in any error."""
    try:
        with open_decoder(_check_file(source)) as decoder:
            _check_header(decoder)
            yield decoder
    except ValueError as error:
        raise ValueError(f"Cannot read {source}: {error}") from error


def _check_file(source: str) -> Path:
    path = Path(source)
    status = path.stat()
    if stat.S_ISDIR(status.st_mode):
        raise ValueError("it is a folder. Read folders with datasets.load_corpus.")
    if not stat.S_ISREG(status.st_mode):  # opening a pipe could wait for ever
        raise ValueError("it is not a regular file.")
    if status.st_size == 0:
        raise ValueError("the file is empty.")
    return path


def _check_header(decoder: Decoder) -> None:
    if not MIN_SAMPLE_RATE <= decoder.sample_rate <= MAX_SAMPLE_RATE:
        raise ValueError(
            f"its sample rate of {decoder.sample_rate} Hz is outside the limits of "
            f"{MIN_SAMPLE_RATE} to {MAX_SAMPLE_RATE} Hz."
        )
    _check_length(decoder.stated_length, decoder)


def _check_length(length: int, decoder: Decoder) -> None:
    seconds = length / decoder.sample_rate
    if seconds > MAX_SECONDS or length * decoder.n_channels > MAX_SAMPLES:
        raise ValueError(
            f"{seconds / 3600:.1f} hours of {decoder.n_channels}-channel audio at "
            f"{decoder.sample_rate} Hz is over the limit of {MAX_SECONDS / 3600:g} "
            f"hours and {MAX_SAMPLES:,} samples a file. Split it; if it is not that "
            "long, its header is damaged."
        )


def _check_channel(channel: int | None, n_channels: int) -> None:
    if channel is None:
        return
    is_integer = isinstance(channel, Integral) and not isinstance(channel, bool)
    if not (is_integer and 0 <= channel < n_channels):
        raise ValueError(
            f"it has {n_channels} channel(s), numbered from 0, got channel={channel!r}."
        )


def _read_samples(decoder: Decoder, channel: int | None) -> np.ndarray:
    """Decode by blocks, so that memory follows the data and not the header's claim."""
    blocks, length = [], 0
    for block in decoder.blocks:
        length += len(block)
        _check_length(length, decoder)
        blocks.append(block if channel is None else block[:, [channel]])
        if not np.isfinite(blocks[-1]).all():
            raise ValueError("it holds NaN or infinite samples.")
    if length == 0:
        raise ValueError("the file is empty: it has a header but no samples.")
    return np.concatenate(blocks)


def _mix_down(samples: np.ndarray) -> np.ndarray:
    """Turn samples of shape (n_samples, n_channels) into one waveform."""
    if samples.shape[1] == 1:
        return samples[:, 0]
    power = np.array([channel.var(dtype=np.float64) for channel in samples.T])
    is_live = power >= 1e-4 * power.max()
    mix = samples @ (is_live / is_live.sum()).astype(np.float32)
    # Unrelated channels keep 1/n of their mean power. Far less means that one is
    # wired in reverse, and the average has lost the speech.
    if mix.var(dtype=np.float64) < 0.1 * power[is_live].mean() / is_live.sum():
        return samples[:, power.argmax()].copy()
    return mix
