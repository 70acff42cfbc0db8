"""FFmpeg, through PyAV: a file of any format as blocks of samples.

Errors here give the cause alone; the caller adds the file's name.
"""

from collections.abc import Iterator
from itertools import chain, groupby
from typing import Any

import av
import numpy as np

from ._blocks import BLOCK_SAMPLES, resample

#: What counts as a recording when a folder is searched.
AUDIO_SUFFIXES = frozenset(
    """.3ga .3gp .aac .ac3 .aif .aifc .aiff .amr .ape .au .avi .awb .caf .flac .g722
    .gsm .m4a .m4b .mka .mkv .mov .mp2 .mp3 .mp4 .nist .oga .ogg .opus .rf64 .shn .snd
    .sph .spx .voc .w64 .wav .wave .weba .webm .wma .wv""".split()  # noqa: SIM905
)

_OPTIONS: dict[str, Any] = {
    "container_options": {
        # With no protocol, a playlist cannot lead to other files or to the network.
        "protocol_whitelist": "none",
        # Searching a WAV file's samples for another codec takes longer than decoding.
        "max_probe_packets": "1",
    }
}
if int(av.__version__.split(".")[0]) < 19:  # these raise on a tag that is not UTF-8
    _OPTIONS["metadata_errors"] = "ignore"

#: Bare runs of frames, which may be joined end to end with tags between the parts.
_JOINABLE = ("aac", "ac3", "eac3", "mp3")
#: Formats that seek to the very sample, if they hold PCM or FLAC.
_INDEXED = ("aiff", "au", "flac", "nistsphere", "w64", "wav")
_OPUS_RATES = (8000, 12000, 16000, 24000, 48000)


class Decoder:
    """The main audio track of an open file, to be read once and then closed."""

    def __init__(self, file: Any) -> None:
        self.file = file
        self.container = av.open(file, "r", **_OPTIONS)
        self.stream: Any = self.container.streams.best("audio")
        if self.stream is None or self.stream.codec_context is None:
            raise ValueError("it has no audio track that FFmpeg can decode.")
        if self.container.format.long_name.startswith("PCM "):  # FFmpeg would guess
            raise ValueError("it has no header to state its rate. Convert it to WAV.")
        track = self.stream.codec_context
        self.codec = track.codec.name
        self.layout, self.n_channels = track.layout, track.layout.nb_channels
        if self.n_channels == 0:
            raise ValueError("it is damaged or not audio: it has no channels.")
        self.sample_rate = self.decoded_rate = track.sample_rate
        self.stated_seconds = (self.container.duration or 0) / av.time_base
        if self.codec == "opus":
            # Opus decodes at 48 kHz, which would pass a phone call off as wide-band.
            header = track.extradata or b""
            recorded = int.from_bytes(header[12:16], "little") or 48000
            self.sample_rate = next((r for r in _OPUS_RATES if r >= recorded), 48000)

    def close(self) -> None:
        """Release FFmpeg's buffers."""
        self.container.close()

    def blocks(self, start: int) -> Iterator[tuple[int, np.ndarray]]:
        """Yield offsets and float32 (n_samples, n_channels), from `start` or before."""
        offset, frames = 0, self._frames()
        is_exact = self.codec == "flac" or self.codec.startswith("pcm_")
        seconds = start / self.sample_rate
        if 0 < seconds < self.stated_seconds and is_exact and self._is_indexed():
            self.container.seek(
                int(seconds / self.stream.time_base), stream=self.stream
            )
            if first := next(frames, None):
                offset = round(first.time * self.sample_rate)
                frames = chain([first], frames)
        for block in resample(
            self._floats(frames), self.decoded_rate, self.sample_rate
        ):
            yield offset, block
            offset += len(block)

    def _is_indexed(self) -> bool:
        name = self.container.format.name
        if name == "flac" and self.file.count(b"fLaC") > 1:
            return False  # each joined part counts from 0, so a seek may land in any
        return name in _INDEXED and not self.stream.start_time

    def _frames(self) -> Iterator[Any]:
        faults, n_packets = [], 0
        for packet in self.container.demux(self.stream):
            n_packets += packet.size > 0
            try:
                yield from packet.decode()
            except av.FFmpegError as error:
                if self.container.format.name not in _JOINABLE:
                    raise
                faults.append(error)
        if 2 * len(faults) > n_packets:  # more than tags could explain
            raise faults[0]

    def _floats(self, frames: Iterator[Any]) -> Iterator[np.ndarray]:
        """Bring frames to the track's rate and layout, which a later part may lack."""
        size = BLOCK_SAMPLES // self.n_channels
        for _, run in groupby(frames, lambda f: (f.rate, f.layout.name, f.format.name)):
            converter = av.AudioResampler("flt", self.layout, self.decoded_rate, size)
            for frame in chain(run, [None]):
                for converted in converter.resample(frame):
                    yield converted.to_ndarray().reshape(-1, self.n_channels)
