import numpy as np
import pytest
import soundfile
from numpy.testing import assert_array_equal
from scipy import sparse

from sklearn_talker import MFCC, Deltas, Utterance
from sklearn_talker.evaluation import (
    cut_utterances,
    join_utterances,
    keep_first_seconds,
)
from sklearn_talker.io import AudioFile


def ramp(start, stop, transcript="one"):
    """Frames that count up, 10 a second."""
    frames = np.arange(start, stop, dtype=float)[:, None]
    return Utterance(frames, sample_rate=10, transcript=transcript)


def contents(X):
    return [utterance.data.ravel().tolist() for utterance in X]


def test_cut_drops_remainders_and_transcripts():
    X, y = cut_utterances([ramp(0, 5), ramp(5, 6), ramp(6, 8)], list("abc"), 0.2)
    assert (X.shape, X.dtype) == ((3,), object)
    assert contents(X) == [[0, 1], [2, 3], [6, 7]]
    assert list(y) == list("aac")
    assert {(piece.sample_rate, piece.transcript) for piece in X} == {(10, None)}


def test_join_follows_each_talker():
    words = ["one", "two", "three", None, "five"]
    X = [ramp(i, i + 1, word) for i, word in enumerate(words)]
    X, y = join_utterances(X, list("babab"), 2)
    assert contents(X) == [[0, 2], [1, 3]]
    assert list(y) == list("ba")
    assert [utterance.transcript for utterance in X] == ["one three", None]


def test_keep_first_seconds_counts_per_talker():
    X = [ramp(0, 2), ramp(2, 5), ramp(5, 8), ramp(8, 9), ramp(9, 10), ramp(10, 11)]
    X, y = keep_first_seconds(X, list("abaabc"), 0.3)
    assert contents(X) == [[0, 1], [2, 3, 4], [5], [10]]
    assert list(y) == list("abac")
    assert [utterance.transcript for utterance in X] == ["one", "one", None, "one"]


def test_joining_undoes_cutting_a_file(tmp_path):
    waveform = np.random.RandomState(0).uniform(-1, 1, 8000).astype(np.float32)
    soundfile.write(tmp_path / "a.wav", waveform, 8000, subtype="FLOAT")
    pieces = cut_utterances([tmp_path / "a.wav"], ["a"], 0.25)
    (joined,), _ = join_utterances(*pieces, 4)
    assert_array_equal(joined.data, waveform)
    assert joined.sample_rate == 8000


def test_sparse_frames_stay_sparse():
    pieces = cut_utterances([Utterance(sparse.csr_array(np.eye(4)))], ["a"], 0.02)
    (joined,), _ = join_utterances(*pieces, 2)
    assert_array_equal(joined.data.toarray(), np.eye(4))


@pytest.mark.parametrize(
    "helper", [cut_utterances, join_utterances, keep_first_seconds]
)
def test_bare_waveforms_need_a_rate(helper):
    waveforms = np.ones((1, 8000))
    (result,), _ = helper(waveforms, ["a"], 1, sample_rate=8000)
    assert (result.data.shape, result.sample_rate) == ((8000,), 8000)
    with pytest.raises(ValueError, match="sample_rate"):
        helper(waveforms, ["a"], 1)


@pytest.mark.parametrize(
    ("helper", "y", "amount", "message"),
    [
        (cut_utterances, "aa", 5, "No utterance lasts 5 s"),
        (cut_utterances, "aa", 0.01, "at least one sample or frame"),
        (cut_utterances, "a", 1, "X has 2 utterances but y"),
        (keep_first_seconds, "aa", np.nan, "seconds must be finite"),
        (join_utterances, "ab", 2, "No talker has 2"),
        (join_utterances, "aa", 0, "n must be an integer"),
        (join_utterances, "aa", 2, "different rate"),
    ],
)
def test_impossible_requests(helper, y, amount, message):
    with pytest.raises(ValueError, match=message):
        helper([ramp(0, 9), np.ones((9, 1))], list(y), amount)


def test_pieces_know_their_times_in_the_file(tmp_path, rng):
    soundfile.write(tmp_path / "a.wav", rng.uniform(-1, 1, 32_000), 8000)
    X, y = cut_utterances([AudioFile(tmp_path / "a.wav", start=1.5)], ["a"], 1)
    frames = Deltas().fit_transform(MFCC().fit_transform(X))
    assert [piece.start for piece in frames] == [1.5, 2.5]
    X, y = cut_utterances(frames, y, 0.4)
    assert [piece.start for piece in X] == pytest.approx([1.5, 1.9, 2.5, 2.9])
    assert [joined.start for joined in join_utterances(X, y, 2)[0]] == [1.5, 2.5]
