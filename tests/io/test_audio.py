import os
import socketserver
import struct
import sys
import threading
import tracemalloc
from unittest.mock import Mock

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_talker.io import (
    AUDIO_SUFFIXES,
    AudioFile,
    _audio,
    _decoder,
    _sources,
    decode_spans,
    load_audio,
    waveform_rate,
)

RATE = 16000
TIME = np.arange(3 * RATE) / RATE
CHIRP = 0.4 * np.sin(2 * np.pi * (200 + 300 * TIME) * TIME)
HUM = 0.3 * np.sin(2 * np.pi * 130 * TIME)

SNDFILE = {
    "8bit.wav": {"subtype": "PCM_U8"},
    "16bit.wav": {},
    "24bit.WAV": {"subtype": "PCM_24", "format": "WAVEX"},
    "float.wav": {"subtype": "FLOAT"},
    "ulaw.wav": {"subtype": "ULAW"},
    "big-endian.wav": {"endian": "BIG"},
    "a.rf64": {},
    "a.w64": {},
    "a.aiff": {},
    "a.au": {},
    "a.caf": {},
    "a.sph": {"format": "NIST"},
    "José à table.FLAC": {},
    "a.mp3": {},
    "a.ogg": {},
    "a.opus": {"format": "OGG", "subtype": "OPUS"},
}
FFMPEG = {
    "a.M4A": ("ipod", "aac", {}),
    "index first.mp4": ("mp4", "aac", {"movflags": "faststart"}),
    "a.aac": ("adts", "aac", {}),
    "a.webm": ("webm", "libopus", {}),
}


def write(path, samples=CHIRP, rate=RATE):
    if path.name not in FFMPEG:
        soundfile.write(path, samples, rate, **SNDFILE.get(path.name, {}))
        return path
    container, codec, options = FFMPEG[path.name]
    planes = np.ascontiguousarray(np.atleast_2d(samples.T), dtype=np.float32)
    layout = ["mono", "stereo"][len(planes) - 1]
    frame = av.AudioFrame.from_ndarray(planes, format="fltp", layout=layout)
    frame.rate, frame.pts = rate, 0
    with av.open(str(path), "w", format=container, options=options) as file:
        stream = file.add_stream(codec, rate=rate, layout=layout)
        file.mux(stream.encode(frame) + stream.encode(None))
    return path


def read_sample_rate(path):
    return waveform_rate(0, path, None)


def seconds(source):
    utterance = load_audio(source)
    return len(utterance.data) / utterance.sample_rate


def patch(path, offset, replacement):
    content = bytearray(path.read_bytes())
    content[offset : offset + len(replacement)] = replacement
    path.write_bytes(content)


def set_flac_length(path, length):
    (fields,) = struct.unpack(">Q", path.read_bytes()[18:26])
    patch(path, 18, struct.pack(">Q", fields >> 36 << 36 | length))


def peak_hz(utterance):
    spectrum = np.abs(np.fft.rfft(utterance.data))
    return spectrum.argmax() * utterance.sample_rate / len(utterance.data)


@pytest.mark.parametrize("name", SNDFILE)
def test_formats_give_the_same_waveform(tmp_path, name):
    path = write(tmp_path / name)
    utterance = load_audio(path, transcript="four")
    assert utterance.data.dtype == np.float32
    assert utterance.sample_rate == read_sample_rate(path) == RATE
    assert (utterance.transcript, utterance.source) == ("four", str(path))
    # FFmpeg drops the last block of a Vorbis stream that fits in one page.
    expected = CHIRP[:-256] if name == "a.ogg" else CHIRP
    assert np.std(utterance.data[: len(expected)] - expected) < 0.02
    assert len(utterance.data) <= len(CHIRP)


@pytest.mark.parametrize("name", FFMPEG)
def test_ffmpeg_formats_by_channel(tmp_path, name):
    path = write(tmp_path / name, np.c_[CHIRP, HUM])
    hum = load_audio(path, channel=1)
    assert hum.data.dtype == np.float32
    assert hum.sample_rate == read_sample_rate(path)
    assert len(hum.data) / hum.sample_rate == pytest.approx(3, abs=0.15)
    assert hum.data.std() == pytest.approx(HUM.std(), rel=0.1)
    assert peak_hz(hum) == pytest.approx(130, abs=1)
    assert peak_hz(load_audio(path, channel=0)) > 200


def test_files_from_other_programs(shared):
    folder = shared / "formats"
    paths = [p for p in folder.iterdir() if p.suffix in AUDIO_SUFFIXES]
    assert len(paths) > 10
    for path in paths:
        if "empty" in path.name:
            with pytest.raises(ValueError, match="no samples"):
                load_audio(path)
        else:
            assert 1e-3 < load_audio(path).data.std() < 1
    wav, sphere = load_audio(folder / "stereo.wav"), load_audio(folder / "stereo.sph")
    assert_array_equal(wav.data, sphere.data)


@pytest.mark.parametrize("name", ["a.mp3", "a.opus", "a.flac"])
def test_blocks_join_seamlessly(tmp_path, monkeypatch, name):
    path = write(tmp_path / name)
    whole = load_audio(path).data
    monkeypatch.setattr(_decoder, "BLOCK_SAMPLES", 5000)
    assert_array_equal(load_audio(path).data, whole)


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        (CHIRP, CHIRP, CHIRP),
        (CHIRP, HUM, (CHIRP + HUM) / 2),
        (0 * HUM, CHIRP, CHIRP),
        (CHIRP, 0.1 + 1e-3 * HUM, CHIRP),
        (-0.9 * CHIRP, CHIRP, CHIRP),
        (0 * HUM, 0 * HUM, 0 * HUM),
    ],
    ids=["same", "call", "dead", "dead with hum", "reversed", "silent"],
)
def test_stereo(tmp_path, left, right, expected):
    path = write(tmp_path / "float.wav", np.c_[left, right])
    assert_allclose(load_audio(path).data, expected, atol=1e-6)
    assert_allclose(load_audio(path, channel=0).data, left, atol=1e-6)
    assert_allclose(load_audio(path, channel=1).data, right, atol=1e-6)


@pytest.mark.parametrize("channel", [1, -1, 0.0, "left", False])
def test_bad_channel(tmp_path, channel):
    with pytest.raises(ValueError, match=r"a\.wav.*1 channel"):
        load_audio(write(tmp_path / "a.wav"), channel=channel)


@pytest.mark.parametrize("read", [load_audio, read_sample_rate])
@pytest.mark.parametrize("name", ["a.wav", "a.m4a"])
def test_missing_file(tmp_path, read, name):
    with pytest.raises(FileNotFoundError, match=name):
        read(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.wav", b"", "empty"),
        ("a.m4a", b"", "empty"),
        ("a.wav", b"some notes", "not audio"),
        ("a.m4a", b"some notes", "not audio"),
        ("a.raw", bytes(100), "no audio"),
        ("a.ul", bytes(8000), "no header to state its rate"),
        ("a.wav", b"RIFX" + bytes(100), "damaged"),
        ("a.mp3", np.random.default_rng(0).bytes(20_000), "no audio|not audio"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_not_audio(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=f"{name}: .*({cause})"):
        load_audio(tmp_path / name)


def test_header_without_samples(tmp_path):
    path = write(tmp_path / "a.wav", np.zeros(0))
    with pytest.raises(ValueError, match="no samples"):
        load_audio(path)


def test_folder(tmp_path):
    with pytest.raises(ValueError, match="load_corpus"):
        load_audio(tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="others insist on Unicode names")
def test_name_in_another_encoding(tmp_path):
    path = write(tmp_path / "a.wav").rename(tmp_path / os.fsdecode(b"Jos\xe9.wav"))
    assert len(load_audio(path).data) == len(CHIRP)


@pytest.mark.parametrize("name", ["16bit.wav", "a.sph", "a.mp3", "a.aac", "a.webm"])
def test_a_file_cut_short_gives_what_is_in_it(tmp_path, name):
    content = write(tmp_path / name).read_bytes()
    whole, cut = (
        load_audio(content).data,
        load_audio(content[: len(content) * 4 // 5]).data,
    )
    assert 0.7 < len(cut) / len(whole) < 0.9
    assert_allclose(cut[:-2000], whole[: len(cut) - 2000], atol=1e-6)


@pytest.mark.parametrize("name", ["a.flac", "a.M4A"])
def test_damage_that_ffmpeg_reports(tmp_path, name):
    path = write(tmp_path / name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 4 // 5])
    with pytest.raises(ValueError, match=f"{name}: .*truncated"):
        load_audio(path)


def test_a_stream_of_mostly_bad_frames(tmp_path):
    path = write(tmp_path / "a.aac")
    with av.open(str(path)) as file:
        frames = [bytes(packet) for packet in file.demux() if packet.size]
    spoilt = [frame[:7] + b"\x20" * (len(frame) - 7) for frame in frames[10:]]
    with pytest.raises(ValueError, match="damaged"):
        load_audio(b"".join(frames[:10] + spoilt))


@pytest.mark.parametrize(
    ("name", "second"),
    [("a.mp3", {}), ("a.ogg", {}), ("a.opus", {}), ("a.aac", {})]
    + [
        (name, {"samples": np.c_[HUM, HUM], "rate": 48000})
        for name in ["a.mp3", "a.aac"]
    ],
)
def test_joined_files_are_read_to_the_end(tmp_path, name, second):
    tag = b"ID3\x03\0\0\0\0\x02\x01" + bytes(257) if name == "a.mp3" else b""
    parts = [write(tmp_path / name, **o).read_bytes() for o in [{}, second]]
    expected = sum(map(seconds, parts))
    assert seconds(tag.join(parts)) == pytest.approx(expected, abs=0.25)


@pytest.mark.parametrize("start", [1, 2, 3, 5])
def test_a_span_of_joined_flac_files_is_the_right_one(tmp_path, rng, start):
    noise = rng.uniform(-0.5, 0.5, 64000)
    joined = 2 * write(tmp_path / "a.flac", samples=noise, rate=16000).read_bytes()
    whole = load_audio(joined).data
    assert len(whole) == 128000
    assert_array_equal(load_audio(joined, start=start).data, whole[16000 * start :])


def test_a_flac_file_is_searched_for_joins_once_until_it_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(_sources, "_count", count := Mock(wraps=_sources._count))
    path = write(tmp_path / "a.flac")
    for n_searches in (1, 2):
        whole = load_audio(path).data
        for start in (1, 2):
            assert_array_equal(
                load_audio(path, start=start).data, whole[RATE * start :]
            )
        assert count.call_count == n_searches
        path.write_bytes(2 * path.read_bytes())


@pytest.mark.parametrize("name", ["a.aac", "a.webm", "a.M4A", "a.flac"])
@pytest.mark.parametrize("alias", ["b.mp3", "b.wav", "b.raw", "b"])
def test_content_counts_and_not_the_name(tmp_path, name, alias):
    path = write(tmp_path / name)
    assert_array_equal(
        load_audio(path).data, load_audio(path.rename(tmp_path / alias)).data
    )


@pytest.mark.parametrize(
    ("name", "codec"), [("a.g722", "g722"), ("a.wav", "g722"), ("a.wma", "wmav2")]
)
def test_rarer_codecs(tmp_path, name, codec):
    pcm = np.int16(2**15 * CHIRP)[None]
    frame = av.AudioFrame.from_ndarray(pcm, format="s16", layout="mono")
    frame.rate, frame.pts = RATE, 0
    with av.open(str(tmp_path / name), "w") as file:
        stream = file.add_stream(codec, rate=RATE, layout="mono")
        stream.codec_context.bit_rate = 64_000
        file.mux(stream.encode(frame) + stream.encode(None))
    assert seconds(tmp_path / name) == pytest.approx(3, abs=0.1)


@pytest.mark.parametrize(
    ("name", "expected"),
    {
        "two_joined.mp3": 8.1,
        "two_chained.ogg": 8.0,
        "piped_vbr.mp3": 4.1,
        "aac_named.mp3": 4.1,
        "webm_without_suffix": 4.0,
        "flac_in.ogg": 4.0,
        "mp3_in.wav": 4.2,
        "phone.amr": 4.0,
    }.items(),
)
def test_awkward_files(shared, name, expected):
    path = shared / "formats" / "awkward" / name
    assert (
        seconds(path) == seconds(path.read_bytes()) == pytest.approx(expected, abs=0.1)
    )


def test_a_tag_that_is_not_utf8(tmp_path):
    with soundfile.SoundFile(tmp_path / "a.wav", "w", RATE, 1) as file:
        file.title = "Jose"
        file.write(CHIRP)
    assert seconds((tmp_path / "a.wav").read_bytes().replace(b"Jose", b"Jos\xe9")) == 3


def test_opus_keeps_the_rate_of_the_recording(tmp_path):
    call = load_audio(write(tmp_path / "a.opus", rate=8000))
    assert (call.sample_rate, len(call.data)) == (8000, len(CHIRP))


@pytest.mark.parametrize("name", [*SNDFILE, *FFMPEG])
def test_a_span_is_a_slice_of_the_whole(tmp_path, monkeypatch, name):
    monkeypatch.setattr(_decoder, "BLOCK_SAMPLES", 5000)
    path = write(tmp_path / name, np.c_[CHIRP, HUM])
    whole = load_audio(path)
    times = [(2.013, None), (0.7, 2.5), (0.9, 0.95), (2.9, 3.3), (0.7, 0.71)]
    files = [AudioFile(path, start=start, end=end) for start, end in times]
    for file, in_one_pass in zip(files, decode_spans(files), strict=True):
        span = (t and round(t * whole.sample_rate) for t in (file.start, file.end))
        assert_array_equal(in_one_pass.data, whole.data[slice(*span)])
        alone = load_audio(path, start=file.start, end=file.end)
        assert_array_equal(alone.data, in_one_pass.data)
        assert alone.start == file.start


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.mp3"])
@pytest.mark.parametrize("span", [{"start": 3}, {"start": 1e9}, {"end": 2000}])
def test_a_span_that_the_file_lacks(tmp_path, name, span):
    with pytest.raises(ValueError, match=f"{name}: it lacks the span .* ends at 3 s"):
        load_audio(write(tmp_path / name), **span)


def test_the_source_by_keyword(tmp_path):
    path = write(tmp_path / "a.wav")
    assert_array_equal(load_audio(source=path).data, load_audio(path=path).data)
    with pytest.raises(TypeError, match="one source"):
        load_audio(path, path="b.wav")


@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF])
def test_streamed_wav(tmp_path, size):
    path = write(tmp_path / "a.wav")
    patch(path, 4, struct.pack("<I", min(size + 36, 0xFFFFFFFF)))
    patch(path, 40, struct.pack("<I", size))
    assert_allclose(load_audio(path).data, CHIRP, atol=1e-4)


def test_ogg_that_stops_after_a_whole_page(tmp_path):
    path = write(tmp_path / "a.opus")
    path.write_bytes(path.read_bytes().rpartition(b"OggS")[0])
    assert RATE < len(load_audio(path).data) < len(CHIRP)


def test_streamed_flac(tmp_path):
    path = write(tmp_path / "a.flac")
    set_flac_length(path, 0)
    assert_allclose(load_audio(path).data, CHIRP, atol=1e-4)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_non_finite_samples(tmp_path, value):
    path = write(tmp_path / "float.wav", np.r_[CHIRP, value])
    with pytest.raises(ValueError, match=r"float\.wav.*NaN"):
        load_audio(path)


@pytest.mark.parametrize("read", [load_audio, read_sample_rate])
@pytest.mark.parametrize("rate", [1, 2_000_000_000])
def test_rate_limits(tmp_path, read, rate):
    path = write(tmp_path / "a.wav")
    patch(path, 24, struct.pack("<I", rate))
    with pytest.raises(ValueError, match=f"{rate} Hz is outside"):
        read(path)


@pytest.mark.parametrize("hours", [3, 1000])
def test_an_overstated_length_is_not_believed(tmp_path, hours):
    path = write(tmp_path / "a.flac")
    set_flac_length(path, hours * 3600 * RATE)
    tracemalloc.start()
    assert seconds(path) == 3
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20e6


def test_a_file_over_the_limit_is_refused_unread_into_memory(tmp_path, monkeypatch):
    path = write(tmp_path / "a.flac", np.zeros(120 * RATE))
    monkeypatch.setattr(_audio, "MAX_SECONDS", 100)
    tracemalloc.start()
    with pytest.raises(ValueError, match="over the limit"):
        load_audio(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2e6
    assert len(load_audio(path, start=110).data) == 10 * RATE


@pytest.mark.parametrize("limit", ["MAX_SECONDS", "MAX_SAMPLES"])
def test_limits_hold_when_the_header_gives_no_length(tmp_path, monkeypatch, limit):
    path = write(tmp_path / "a.flac")
    set_flac_length(path, 0)
    monkeypatch.setattr(_audio, limit, 2)
    with pytest.raises(ValueError, match="over the limit"):
        load_audio(path)


@pytest.mark.parametrize("name", ["list.m4a", "list.m3u8"])
@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile a.aac\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\na.aac\n#EXT-X-ENDLIST\n",
    ],
    ids=["concat", "hls"],
)
def test_playlist_is_not_followed(tmp_path, monkeypatch, name, text):
    monkeypatch.chdir(write(tmp_path / "a.aac").parent)
    (tmp_path / name).write_text(text)
    with pytest.raises(ValueError, match="not audio"):
        load_audio(tmp_path / name)


def test_no_address_is_opened(tmp_path):
    calls = []
    with socketserver.TCPServer(("127.0.0.1", 0), lambda *c: calls.append(c)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_address[1]}/a.aac"
        (tmp_path / "a.m3u8").write_text(
            f"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{url}\n#EXT-X-ENDLIST\n"
        )
        for source in [url, tmp_path / "a.m3u8"]:
            with pytest.raises((OSError, ValueError)):
                load_audio(source)
        server.shutdown()
    assert not calls


@pytest.mark.parametrize(
    "name", ["float.wav", "a.flac", "a.sph", "a.mp3", "index first.mp4", "a.webm"]
)
def test_any_damage_gives_a_waveform_or_a_value_error(tmp_path, name):
    path = write(tmp_path / name, np.c_[CHIRP, HUM][:4000])
    content = path.read_bytes()

    @given(st.integers(0, 700), st.binary(min_size=1, max_size=8))
    def check(offset, damage):
        path.write_bytes(content)
        patch(path, offset, damage)
        try:
            data = load_audio(path).data
        except ValueError as error:
            assert name in str(error)
        else:
            assert data.ndim == 1 and data.size and np.isfinite(data).all()

    check()
