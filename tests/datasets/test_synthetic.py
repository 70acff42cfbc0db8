import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_array_equal
from scipy.fft import dct
from sklearn.metrics import roc_curve
from sklearn.mixture import GaussianMixture

from sklearn_talker.datasets import make_talkers


def cepstra(utterance):
    frames = sliding_window_view(utterance.data, 200)[::80] * np.hamming(200)
    power = np.abs(np.fft.rfft(frames, 256)[:, 1:]) ** 2
    return dct(np.log(power.reshape(len(frames), 32, 4).sum(axis=2)))[:, 1:13]


def test_layout():
    corpus = make_talkers(2, 4, n_words=5, random_state=0)
    assert corpus.target.tolist() == ["talker00"] * 4 + ["talker01"] * 4
    assert corpus.role.tolist() == ["enroll", "enroll", "test", "test"] * 2
    assert corpus.transcripts.tolist() == [u.transcript for u in corpus.data]
    assert sorted(" ".join(corpus.transcripts[:2]).split()) == sorted(corpus.lexicon)


def test_seed_fixes_each_talker_whatever_the_size():
    small, _ = make_talkers(2, 2, random_state=0, return_X_y=True)
    large, _ = make_talkers(3, 3, random_state=0, return_X_y=True)
    other, _ = make_talkers(2, 2, random_state=1, return_X_y=True)
    assert_array_equal(small[3].data, large[4].data)
    assert not np.array_equal(small[3].data, other[3].data)


@pytest.mark.parametrize("rate", [4000, 8000, 22050, 48000])
def test_waveform(rate):
    (utterance,) = make_talkers(1, 1, n_words=10, sample_rate=rate, random_state=0).data
    assert utterance.sample_rate == rate and utterance.data.dtype == np.float32
    assert 3 < len(utterance.data) / rate < 7
    assert 0.1 < np.abs(utterance.data).max() < 1
    bands = np.array_split(np.abs(np.fft.rfft(utterance.data)) ** 2, 4)
    assert 1e-4 < bands[-1].sum() / bands[0].sum() < 0.3
    frames = sliding_window_view(utterance.data, rate // 50)[:: rate // 50]
    assert 1e-3 < frames.std(axis=1).min() / frames.std(axis=1).max() < 0.03


def test_talkers_are_neither_alike_nor_trivially_apart():
    corpus = make_talkers(random_state=0)
    frames = np.fromiter(map(cepstra, corpus.data), dtype=object)
    is_test, talkers = corpus.role == "test", np.unique(corpus.target)
    lengths = np.array([len(f) for f in frames[is_test]])

    def score(is_training):
        model = GaussianMixture(16, covariance_type="diag", random_state=0)
        model.fit(np.vstack(frames[is_training]).astype(float))
        scores = model.score_samples(np.vstack(frames[is_test]))
        return np.add.reduceat(scores, lengths.cumsum() - lengths) / lengths

    scores = [score(~is_test & (corpus.target == talker)) for talker in talkers]
    is_target = talkers[:, None] == corpus.target[is_test]
    false, true, _ = roc_curve(is_target.ravel(), (scores - score(~is_test)).ravel())
    assert 0.01 < np.interp(0, false + true - 1, false) < 0.15


@pytest.mark.parametrize(
    "bad", [{"n_talkers": 0}, {"n_utterances": 2.5}, {"n_words": 0}, {"sample_rate": 8}]
)
def test_bad_parameters(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        make_talkers(**bad)
