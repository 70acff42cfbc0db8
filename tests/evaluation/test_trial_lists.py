from pathlib import Path

import numpy as np
import pytest
import soundfile
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sklearn_talker import GMM, MFCC
from sklearn_talker.datasets import load_corpus
from sklearn_talker.evaluation import Trial, read_trials, score_trials
from sklearn_talker.scoring import (
    CohortNormalizer,
    CosineClassifier,
    PLDAClassifier,
    ScoreCalibrator,
    ScoreFusion,
    VerificationClassifier,
)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("1 a/1.wav target\n007 b.wav nontarget\n", [True, False]),
        ("\ufeff1 1 a/1.wav\r\n\r\n0\t007  b.wav", [True, False]),
        ("1 a/1.wav\n007 b.wav\n", [None, None]),
    ],
)
def test_formats(tmp_path, text, labels):
    (tmp_path / "trials").write_bytes(text.encode())
    expected = list(map(Trial, ["1", "007"], ["a/1.wav", "b.wav"], labels))
    assert read_trials(tmp_path / "trials") == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a b target\n\na b maybe", "line 3: expected"),
        ("a b c target", "line 1: expected"),
        ("1 a b\n0 a", "line 2: only some trials have a label"),
        ("\n", "no trials"),
    ],
)
def test_bad_lists(tmp_path, text, message):
    (tmp_path / "trials").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_trials(tmp_path / "trials")


class Difference(BaseEstimator):
    """Utterances and voices are numbers, and a score is their difference."""

    def fit(self, X, y):
        self.voices_, self.scored_ = {}, []
        return self.add(X, y)

    def add(self, X, y):
        self.voices_.update(zip(y, X, strict=True))
        self.classes_ = np.array(sorted(self.voices_))
        return self

    def score_samples(self, X):
        self.scored_.extend(X)
        return np.subtract.outer(X, [self.voices_[c] for c in self.classes_])


class Incremental(Difference):
    partial_fit = Difference.add


class Pairing(Difference):
    def score_pairs(self, A, B):
        return np.subtract(B, A)


def doubling(kind=Incremental):
    return make_pipeline(FunctionTransformer(lambda X: 2 * np.array(X)), kind())


def test_each_test_is_scored_once():
    estimator = Difference().fit([0, 0.5], [7, 8])
    trials = [(talker, f"u{i}") for talker in "87" for i in range(600)]
    scores = score_trials(estimator, trials, {f"u{i}": i for i in range(600)})
    assert list(scores) == [*(np.arange(600) - 0.5), *range(600)]
    assert estimator.scored_ == list(range(600))


@pytest.mark.parametrize("talker", ["zed", 7])
@pytest.mark.parametrize(
    ("make", "scale"),
    [(Incremental, 1), (Pairing, 1), (doubling, 2), (lambda: doubling(Pairing), 2)],
)
def test_recordings_are_paired_or_enrolled_on_a_copy(make, scale, talker):
    estimator = make().fit([1], [talker])
    trials = [("b", "c"), (talker, "c"), ("a", "b"), ("b", "a")]
    scores = score_trials(estimator, trials, {"a": 10, "b": 200, "c": 3000})
    assert list(scores / scale) == [2800, 2999, 190, -190]
    assert list(estimator.classes_) == [talker]


def test_enrollment_reaches_through_wrappers():
    search = GridSearchCV(doubling(), {}, scoring=lambda *_: 0, cv=[([0], [0])])
    frozen = FrozenEstimator(search.fit([1], ["zed"]))
    assert score_trials(frozen, [("a", "b")], {"a": 1, "b": 5}) == [8]
    assert list(frozen.classes_) == ["zed"]


def test_ids_are_relative_to_a_folder(tmp_path):
    (tmp_path / "id1").mkdir()
    (tmp_path / "id1" / "a").write_text("3")
    read = FunctionTransformer(lambda X: [int(Path.read_text(x)) for x in X])
    pipeline = make_pipeline(read, Difference().fit([1], ["zed"]))
    assert score_trials(pipeline, [("zed", "id1/a")], str(tmp_path)) == [2]
    with pytest.raises(FileNotFoundError, match="Test recording 'id1/b'"):
        score_trials(pipeline, [("zed", "id1/b")], tmp_path)


@pytest.mark.parametrize(
    ("trial", "message"),
    [
        (("zed", "b"), "Test recording 'b' is not a key"),
        (("zoe", "a"), "not an enrolled talker, and recording 'zoe'"),
        (("a", "a"), "has no partial_fit"),
    ],
)
def test_unknown_ids(trial, message):
    with pytest.raises(ValueError, match=message):
        score_trials(Difference().fit([1], ["zed"]), [trial], {"a": 1})


def test_a_list_names_the_utterances_of_a_kaldi_folder(tmp_path, speech):
    first, second = (
        speech.data[speech.target == t][0] for t in np.unique(speech.target)[:2]
    )
    seconds = len(first.data) / 8000
    soundfile.write(tmp_path / "a.wav", np.r_[first.data, second.data], 8000, "FLOAT")
    (tmp_path / "wav.scp").write_text("call a.wav")
    (tmp_path / "segments").write_text(f"u call 0 {seconds}\nv call {seconds} -1")
    (tmp_path / "utt2spk").write_text("u ada\nv bob")
    scorer = make_pipeline(MFCC(), VerificationClassifier(GMM(1)))
    scorer.fit(speech.data, speech.target)
    trials = [("u", "v"), ("talker00", "u"), ("talker00", "v")]
    expected = score_trials(scorer, trials, {"u": first, "v": second})
    for audio in [tmp_path, load_corpus(tmp_path)]:
        assert score_trials(scorer, trials, audio) == pytest.approx(expected)


BACKGROUND = {"background_talkers": list(range(6, 12))}


@pytest.mark.parametrize(
    "scorer",
    [
        VerificationClassifier(GMM(1)),
        CosineClassifier(),
        PLDAClassifier(**BACKGROUND),
        CohortNormalizer(PLDAClassifier(**BACKGROUND)),
        ScoreCalibrator(CosineClassifier()),
        ScoreFusion([("cosine", CosineClassifier()), ("plda", PLDAClassifier())]),
    ],
    ids=lambda scorer: type(scorer).__name__,
)
def test_every_scorer_takes_a_voxceleb_list(scorer, rng, unchanged):
    voices, y = rng.normal(size=(14, 8)), np.arange(14).repeat(10)
    X = voices[y] + 0.1 * rng.normal(size=(140, 8))
    scorer.fit(X[y < 12], y[y < 12])
    audio = {"a1": X[120], "a2": X[121], "b1": X[130], "b2": X[131]}
    trials = [("a1", "a2"), ("b1", "b2"), ("a1", "b2"), ("b1", "a2")]
    with unchanged(scorer):
        scores = score_trials(scorer, trials, audio)
    assert scores[:2].min() > scores[2:].max()
