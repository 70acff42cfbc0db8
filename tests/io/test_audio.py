import os
import re
import struct
import sys
import tracemalloc

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_talker.io import _audio, _decoders, load_audio
from sklearn_talker.io._audio import read_sample_rate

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
    av = pytest.importorskip("av")
    container, codec, options = FFMPEG[path.name]
    planes = np.ascontiguousarray(np.atleast_2d(samples.T), dtype=np.float32)
    layout = ["mono", "stereo"][len(planes) - 1]
    frame = av.AudioFrame.from_ndarray(planes, format="fltp", layout=layout)
    frame.rate, frame.pts = rate, 0
    with av.open(str(path), "w", format=container, options=options) as file:
        stream = file.add_stream(codec, rate=rate, layout=layout)
        file.mux(stream.encode(frame) + stream.encode(None))
    return path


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
    assert np.std(utterance.data - CHIRP) < 0.02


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
    paths = [p for p in folder.iterdir() if p.suffix in _decoders.AUDIO_SUFFIXES]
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
    monkeypatch.setattr(_decoders, "_BLOCK_SAMPLES", 5000)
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
        ("a.raw", bytes(100), "rate"),
        ("a.wav", b"\0\0\0\x20ftypM4A " + bytes(100), "Rename"),
        ("a.sph", b"NIST_1A\n   1024\nsample_coding -s7 shorten\nend_head\n", "sph2"),
    ],
)
def test_not_audio(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=f"{name}: .*{cause}"):
        load_audio(tmp_path / name)


def test_header_without_samples(tmp_path):
    path = write(tmp_path / "a.wav", np.zeros(0))
    path.write_bytes(path.read_bytes() + b"LIST\x04\0\0\0INFO")
    with pytest.raises(ValueError, match="no samples"):
        load_audio(path)


def test_folder(tmp_path):
    with pytest.raises(ValueError, match="load_corpus"):
        load_audio(tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="others insist on Unicode names")
def test_name_in_another_encoding(tmp_path):
    path = write(tmp_path / "a.wav").rename(tmp_path / os.fsdecode(b"Jos\xe9.wav"))
    assert len(load_audio(path).data) == len(CHIRP)


@pytest.mark.parametrize("name", [*SNDFILE, *FFMPEG])
def test_truncated(tmp_path, name):
    path = write(tmp_path / name)
    content = path.read_bytes()
    path.write_bytes(content[: len(content) * 4 // 5])
    with pytest.raises(ValueError, match=f"{re.escape(name)}: .*truncated"):
        load_audio(path)


def test_truncated_mp3_behind_a_tag(tmp_path):
    path = write(tmp_path / "a.mp3")
    tag = b"ID3\x03\0\0\0\0\x02\x01" + bytes(257)
    path.write_bytes(tag + path.read_bytes()[:-2000])
    with pytest.raises(ValueError, match="truncated"):
        load_audio(path)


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


@pytest.mark.parametrize(("hours", "cause"), [(3, "truncated"), (1000, "limit")])
def test_lying_header_allocates_little(tmp_path, hours, cause):
    path = write(tmp_path / "a.flac")
    set_flac_length(path, hours * 3600 * RATE)
    tracemalloc.start()
    with pytest.raises(ValueError, match=cause):
        load_audio(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20e6


@pytest.mark.parametrize("limit", ["MAX_SECONDS", "MAX_SAMPLES"])
def test_limits_hold_when_the_header_gives_no_length(tmp_path, monkeypatch, limit):
    path = write(tmp_path / "a.flac")
    set_flac_length(path, 0)
    monkeypatch.setattr(_audio, limit, 2)
    with pytest.raises(ValueError, match="over the limit"):
        load_audio(path)


def test_playlist_is_not_followed(tmp_path):
    write(tmp_path / "a.aac")
    (tmp_path / "list.m4a").write_text("ffconcat version 1.0\nfile a.aac\n")
    with pytest.raises(ValueError, match="not audio"):
        load_audio(tmp_path / "list.m4a")


def test_without_pyav(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    (tmp_path / "a.m4a").write_bytes(b"speech")
    with pytest.raises(ImportError, match=r"a\.m4a.*pip install av"):
        load_audio(tmp_path / "a.m4a")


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
