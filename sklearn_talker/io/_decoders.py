"""libsndfile and FFmpeg behind one interface, each made to notice truncation.

Errors here give the cause alone; the caller adds the file's name.
"""

import io
import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soundfile

FFMPEG_SUFFIXES = frozenset({".aac", ".m4a", ".mp4", ".webm"})
#: What counts as a recording when a folder is searched.
AUDIO_SUFFIXES = FFMPEG_SUFFIXES | {
    *(".aif", ".aifc", ".aiff", ".au", ".caf", ".flac", ".mp3", ".nist"),
    *(".oga", ".ogg", ".opus", ".rf64", ".sph", ".w64", ".wav", ".wave"),
}

_BLOCK_SAMPLES = 2**20
_UNKNOWN_LENGTH = 2**63 - 1  # libsndfile's SF_COUNT_MAX
# A program that writes to a pipe cannot go back to fill in the size, and leaves a
# value near 2**31 or above.
_SMALLEST_PLACEHOLDER = 0x7F000000
_WAV_HEADER_BYTES = 44  # some writers count these as data
# libsndfile shortens a cut file to what is there, and says so only in its log.
_LOGGED_SIZES = re.compile(
    r"^ *(?:data|SSND|Data Size|riff|Riff size) *: (\d+) \(should be (\d+)\)", re.M
)
_TRUNCATED = "it is truncated: the audio ends before the file says it should."


class Decoder(NamedTuple):
    """An open audio file."""

    sample_rate: int
    n_channels: int
    stated_length: int  # samples per channel by the header; 0 if it does not say
    blocks: Iterator[np.ndarray]  # float32, of shape (n_samples, n_channels)


def open_decoder(path: Path) -> AbstractContextManager[Decoder]:
    """Open a file with the library that its suffix calls for."""
    suffix = path.suffix.lower()
    if suffix == ".raw":
        raise ValueError("a .raw file does not state its rate. Convert it to WAV.")
    return _open_ffmpeg(path) if suffix in FFMPEG_SUFFIXES else _open_sndfile(path)


class _ForwardSoundFile(soundfile.SoundFile):
    """Stops soundfile from seeking after each read.

    That seek restarts an MP3 decoder, and fails in a FLAC file of unknown length.
    """

    def seekable(self) -> bool:
        return False


@contextmanager
def _open_sndfile(path: Path) -> Iterator[Decoder]:
    try:
        # As bytes, a name that is not valid in the locale's encoding still opens.
        file = _ForwardSoundFile(path if os.name == "nt" else os.fsencode(path))
        if file.frames == 0 and file.format in ("WAV", "WAVEX"):
            file.close()
            file = _ForwardSoundFile(_with_open_ended_data(path))
        with file:
            length = 0 if file.frames == _UNKNOWN_LENGTH else file.frames
            blocks = _sndfile_blocks(file, path)
            yield Decoder(file.samplerate, file.channels, length, blocks)
    except soundfile.LibsndfileError as error:
        with path.open("rb") as raw:  # also raises the real error, if it is the OS's
            head = raw.read(1024)
        if head.startswith(b"NIST") and b"shorten" in head:
            cause = "it is compressed with Shorten. Convert it with sph2pipe."
        elif head[4:8] == b"ftyp":
            cause = "it is an MP4 file under another suffix. Rename it to .m4a."
        else:
            cause = f"it is truncated, damaged or not audio ({error.error_string})"
        raise ValueError(cause) from error


def _with_open_ended_data(path: Path) -> io.BytesIO:
    """Respell a WAV data size of 0, the one placeholder that libsndfile believes."""
    # An empty recording may be followed by a metadata chunk, which is not audio.
    empty = rb"data\0\0\0\0(?!LIST|id3 |ID3 |cue )"
    return io.BytesIO(
        re.sub(empty, b"data\xff\xff\xff\xff", path.read_bytes(), count=1)
    )


def _sndfile_blocks(file: soundfile.SoundFile, path: Path) -> Iterator[np.ndarray]:
    length = 0
    while length < file.frames:
        wanted = min(_BLOCK_SAMPLES // file.channels, file.frames - length)
        block = file.read(wanted, dtype="float32", always_2d=True)
        if len(block) == 0:
            break
        length += len(block)
        yield block
    if _is_truncated(file, path, length):
        raise ValueError(_TRUNCATED)


def _is_truncated(file: soundfile.SoundFile, path: Path, length: int) -> bool:
    if file.format == "NIST":  # libsndfile ignores the header's count
        with path.open("rb") as raw:
            count = re.search(rb"sample_count -i (\d+)", raw.read(1024))
        return count is not None and length < int(count[1])
    if file.format == "OGG":
        return _ogg_ends_inside_a_page(path)
    if length < file.frames < _UNKNOWN_LENGTH:
        return file.format != "MP3" or _mp3_states_length(path)
    return any(
        int(found) + _WAV_HEADER_BYTES < int(stated) < _SMALLEST_PLACEHOLDER
        for stated, found in _LOGGED_SIZES.findall(file.extra_info)
    )


def _ogg_ends_inside_a_page(path: Path) -> bool:
    """Check the last page's size; a whole stream may lack its end-of-stream mark."""
    with path.open("rb") as raw:
        raw.seek(max(0, path.stat().st_size - 2**16))  # no page is longer
        tail = raw.read()
    page = tail[max(0, tail.rfind(b"OggS\0")) :]
    if len(page) < 27:
        return True
    sizes_end = 27 + page[26]  # the header's last byte counts the segment sizes
    return len(page) < sizes_end + sum(page[27:sizes_end])


def _mp3_states_length(path: Path) -> bool:
    """Look for a Xing or Info frame, without which the length is only an estimate."""
    with path.open("rb") as raw:
        tag = raw.read(10)
        if tag.startswith(b"ID3"):  # its size is stored 7 bits to the byte
            raw.seek(10 + sum(byte << 7 * i for i, byte in enumerate(tag[:5:-1])))
        return re.search(rb"Xing|Info", raw.read(64)) is not None


@contextmanager
def _open_ffmpeg(path: Path) -> Iterator[Decoder]:
    try:
        import av
    except ImportError as error:
        raise ImportError(
            f"Reading {path} needs PyAV. Run `pip install av`, or convert it to WAV."
        ) from error

    # An open file is never taken for a URL, and none of these formats is a playlist
    # that could lead FFmpeg to other files or to the network.
    options = {"format_whitelist": "aac,flac,matroska,mov,mp3,ogg,wav"}
    with path.open("rb") as raw:
        try:
            with av.open(
                raw, "r", container_options=options, metadata_errors="ignore"
            ) as container:
                streams = container.streams.audio
                if not streams or streams[0].codec_context is None:
                    raise ValueError("it has no audio track that FFmpeg can decode.")
                stream = streams[0]
                seconds = _stated_seconds(container, stream)
                blocks = _ffmpeg_blocks(container, stream, seconds)
                length = round(seconds * stream.rate)
                yield Decoder(stream.rate, stream.channels, length, blocks)
        except (av.FFmpegError, OSError) as error:
            raise ValueError(
                f"it is truncated, damaged or not audio ({error.strerror})."
            ) from error


def _stated_seconds(container: Any, stream: Any) -> float:
    if container.format.name in ("aac", "mp3"):  # only estimated from the bit rate
        return 0.0
    if stream.duration:
        return float(stream.duration * stream.time_base)
    if container.duration and len(container.streams) == 1:  # video may run longer
        return container.duration / 1e6
    return 0.0


def _ffmpeg_blocks(container: Any, stream: Any, seconds: float) -> Iterator[np.ndarray]:
    import av

    to_float = av.AudioResampler("flt", stream.layout, stream.rate)
    n_channels, end = stream.channels, 0.0
    for frame in container.decode(stream):
        # By timestamps, since a call recording may leave out its silences.
        end = max(end, frame.time or 0.0) + frame.samples / frame.sample_rate
        for converted in to_float.resample(frame):
            yield converted.to_ndarray().reshape(-1, n_channels)
    for converted in to_float.resample(None):
        yield converted.to_ndarray().reshape(-1, n_channels)
    # Codecs pad each end by a few thousand samples, which headers count or not.
    if end < seconds - 4096 / stream.rate:
        raise ValueError(_TRUNCATED)
