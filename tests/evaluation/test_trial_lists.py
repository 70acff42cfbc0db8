from pathlib import Path

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sklearn_talker.evaluation import Trial, read_trials, score_trials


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


class Enrolling(Difference):
    def enroll(self, X, talker):
        return self.add(X, [talker])


def doubling():
    return make_pipeline(FunctionTransformer(lambda X: 2 * np.array(X)), Incremental())


def test_each_test_is_scored_once():
    estimator = Difference().fit([0, 0.5], [7, 8])
    trials = [(talker, f"u{i}") for talker in "87" for i in range(600)]
    scores = score_trials(estimator, trials, {f"u{i}": i for i in range(600)})
    assert list(scores) == [*(np.arange(600) - 0.5), *range(600)]
    assert estimator.scored_ == list(range(600))


@pytest.mark.parametrize("talker", ["zed", 7])
@pytest.mark.parametrize(
    ("make", "scale"), [(Incremental, 1), (Enrolling, 1), (doubling, 2)]
)
def test_recordings_are_enrolled_on_a_copy(make, scale, talker):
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
        (("a", "a"), "neither enroll nor partial_fit"),
    ],
)
def test_unknown_ids(trial, message):
    with pytest.raises(ValueError, match=message):
        score_trials(Difference().fit([1], ["zed"]), [trial], {"a": 1})
