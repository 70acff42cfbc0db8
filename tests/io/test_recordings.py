import io
import os
import pickle
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline

from sklearn_talker import GMM, MFCC, SpeechDetector, VerificationClassifier
from sklearn_talker.features import keep_speech
from sklearn_talker.io import AudioFile, check_waveform, load_audio


@pytest.fixture
def path(tmp_path, rng):
    soundfile.write(tmp_path / "a.wav", rng.uniform(-1, 1, (48_000, 2)), 48_000)
    return tmp_path / "a.wav"


class Stream(io.BytesIO):
    def seekable(self):
        return False


class SlowFile(io.BytesIO):
    def read(self, size=-1):
        time.sleep(0.001)  # lets another thread move the position
        return super().read(size)


@pytest.mark.parametrize(
    "form",
    [bytes, bytearray, memoryview, io.BytesIO, lambda b: AudioFile(Stream(b))],
    ids=["bytes", "bytearray", "memoryview", "file", "stream"],
)
def test_an_upload_is_read_as_its_file_is(path, form):
    upload = form(path.read_bytes())
    assert_array_equal(load_audio(upload).data, load_audio(path).data)
    front_end = make_pipeline(SpeechDetector(), MFCC())
    expected, *uploaded = front_end.fit_transform([path, upload, upload])
    for frames in uploaded:
        assert_array_equal(frames.data, expected.data)


def test_an_open_file_is_read_whole_and_left_as_it_was(path):
    with path.open("rb") as file:
        file.read(100)
        utterance = load_audio(file)
        assert file.tell() == 100
    assert (len(utterance.data), utterance.source) == (48_000, str(path))


def test_threads_may_share_an_open_file(path):
    with ThreadPoolExecutor(4) as pool:
        for utterance in pool.map(load_audio, [SlowFile(path.read_bytes())] * 4):
            assert_array_equal(utterance.data, load_audio(path).data)


def test_what_cannot_be_read_is_explained(path):
    assert len(load_audio(Stream(path.read_bytes())).data) == 48_000
    with pytest.raises(ValueError, match=r"only once.*stream\.read\(\)"):
        MFCC().fit([Stream(path.read_bytes())])
    with path.open() as text, pytest.raises(ValueError, match='"rb"'):
        load_audio(text)
    with pytest.raises(ValueError, match="closed"):
        MFCC().fit([text])
    with pytest.raises(ValueError, match=r"<bytes>: .*not audio"):
        load_audio(b"some notes")
    with pytest.raises(ValueError, match=r"one BytesIO. Pass \[X\]"):
        MFCC().fit(io.BytesIO())
    with pytest.raises(ValueError, match=r"0 \(.*a.wav\) is audio"):
        GMM().fit([AudioFile(path, end=1)])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"source": np.zeros(9)}, "Utterance"),
        ({"start": -1}, "start must be"),
        ({"end": np.nan}, "end must be"),
        ({"end": "1"}, "end must be"),
        ({"start": 2, "end": 2}, "after start"),
        ({"transcript": 4}, "string of words"),
    ],
)
def test_an_invalid_audio_file(options, message):
    with pytest.raises(ValueError, match=message):
        AudioFile(**{"source": "a.wav"} | options)


def test_an_audio_file_keeps_its_words_and_span(path):
    file = AudioFile(path, transcript="two", channel=1, start=0.5)
    utterance = check_waveform(0, pickle.loads(pickle.dumps(file)), None)
    assert (utterance.transcript, utterance.start) == ("two", 0.5)
    assert_array_equal(utterance.data, load_audio(path, channel=1).data[24_000:])
    assert load_audio(file, transcript="six").transcript == "six"


def test_an_audio_file_is_a_path_only_if_it_is_whole(path):
    assert Path(AudioFile(path, transcript="two")) == path
    for part in [{"start": 1}, {"end": 1}, {"channel": 0}]:
        with pytest.raises(TypeError, match="load_audio"):
            os.fspath(AudioFile(path, **part))


@pytest.mark.parametrize("form", [str, Path.read_bytes, load_audio])
def test_a_data_frame_of_one_column(path, form):
    X, y = [form(path)] * 2, ["ada", "bob"]
    scorer = make_pipeline(MFCC(), VerificationClassifier(GMM(1), background=None))
    expected = scorer.fit(X, y).score_samples(X)
    table = pd.DataFrame({"audio": X}, index=[7, 3])
    assert_array_equal(scorer.fit(table, y).score_samples(table), expected)


@pytest.mark.parametrize("rate", [16_000, 22_050, 44_100, 48_000])
@pytest.mark.parametrize("right", [1, 0, -1])
def test_a_capped_rate_is_the_same_from_a_file_or_an_array(tmp_path, rng, rate, right):
    left = rng.uniform(-0.5, 0.5, 70_001)
    soundfile.write(path := tmp_path / "a.wav", np.c_[left, right * left], rate)
    whole, capped = load_audio(path), check_waveform(0, path, None, 16_000)
    assert capped.sample_rate == 16_000
    assert_array_equal(capped.data, check_waveform(0, whole.data, rate, 16_000).data)
    expected = soxr.resample(whole.data, rate, 16_000)
    assert_allclose(capped.data[200:-200], expected[200:-200], atol=1e-5)


@pytest.mark.parametrize("length", [1, 100, 50_000])
def test_a_capped_rate_makes_no_click_of_an_offset(length):
    samples = np.linspace(8192, 8192 + length // 4, length).astype(np.int16)
    capped = check_waveform(0, samples, 48_000, 16_000).data
    assert len(capped) == max(1, round(length / 3))
    assert_allclose(capped, samples[::3][: len(capped)] / 2**15, atol=1e-4)


def peak_bytes(function, *arguments):
    tracemalloc.start()
    result = function(*arguments)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / result.data.nbytes


def test_little_is_held_beside_the_result(tmp_path, rng):
    pcm = rng.integers(-9999, 9999, (48_000 * 60, 2), np.int16)
    pcm[48_000:96_000] = 0
    soundfile.write(path := tmp_path / "a.wav", pcm, 48_000)
    assert peak_bytes(load_audio, path) < 1.4
    assert peak_bytes(check_waveform, 0, path, None, 16_000) < 1.5
    assert peak_bytes(check_waveform, 0, pcm[:, 0], 48_000, 16_000) < 1.5
    assert peak_bytes(keep_speech, load_audio(path), 40, 0) < 1.1
