import sys
from dataclasses import replace
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import ndtr
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import sklearn_talker as st
from sklearn_talker import Utterance
from sklearn_talker.evaluation import (
    AlignmentDisplay,
    DETDisplay,
    ScoreDistributionDisplay,
    TrialLengthDisplay,
)

Figure = pytest.importorskip("matplotlib.figure").Figure

BAD_MATH = r"$\nonsense$"  # raises when drawn as mathtext
ECHO = SimpleNamespace(
    classes_=np.array(["ada"]), score_samples=np.asarray, background_talkers=["zed"]
)
X = np.array([[9], [8], [7], [3], [4], [2], [1], [0], [99], [99]])
y = ["ada"] * 4 + ["eve"] * 4 + ["zed"] * 2


@pytest.fixture
def ax():
    return Figure().subplots()


def legend(ax):
    ax.figure.draw_without_rendering()
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_det_marks_the_eer_on_its_curve(ax):
    display = DETDisplay.from_estimator(ECHO, X, y, ax=ax, name=BAD_MATH, color="red")
    (point,) = display.marker_.get_xydata()
    assert_allclose(ndtr(point), 0.25)
    assert np.isclose(display.line_.get_xydata(), point).all(axis=1).any()
    assert display.marker_.get_color() == "red"
    assert (display.ax_, display.figure_) == (ax, ax.figure)

    perfect = DETDisplay.from_estimator(ECHO, X, y, ax=ax, utterances_per_trial=2)
    assert perfect.marker_.get_xdata() == ax.get_xlim()[0]
    assert legend(ax) == [f"{BAD_MATH} (EER 25.00%)", "EER 0.00%"]


def test_score_distributions(ax):
    display = ScoreDistributionDisplay.from_estimator(ECHO, X, y, ax=ax, bins=3)
    assert_allclose(display.target_patch_.get_data().values, [0, 1 / 12, 3 / 12])
    assert_allclose(display.impostor_patch_.get_data().values, [3 / 12, 1 / 12, 0])
    assert display.threshold_line_.get_xdata()[0] == 3.5


def test_trial_lengths(ax):
    display = TrialLengthDisplay.from_estimator(
        ECHO, X, y, utterances_per_trial=[1, 2], ax=ax, name=BAD_MATH
    )
    assert display.line_.get_xydata().tolist() == [[1, 25], [2, 0]]
    assert legend(ax) == [BAD_MATH]


def test_a_missing_matplotlib_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match=r"sklearn-talker\[plot\]"):
        DETDisplay.from_predictions([0, 1], [0, 1])


class Halves(BaseEstimator):
    def align(self, X):
        boundaries = np.array([0, 1, 2]) * len(X[0].data) // 2
        return [SimpleNamespace(units=["ʃ", BAD_MATH], boundaries=boundaries)]


def framer(n_frames):
    frames = Utterance(np.ones((n_frames, 2)), sample_rate=50)
    return FunctionTransformer(lambda X: [frames])


@pytest.fixture
def tone():
    """Half a second of digital silence, then half a second at 1 kHz."""
    time = np.arange(8000) / 8000
    return Utterance(np.sin(2000 * np.pi * time) * (time >= 0.5), sample_rate=8000)


def test_alignment_lines_up_with_the_spectrogram(ax, tone):
    pipeline = make_pipeline(framer(48), "passthrough", Halves())
    display = AlignmentDisplay.from_estimator(pipeline, tone, ax=ax)
    ax.figure.draw_without_rendering()
    lines = [segment[0, 0] for segment in display.lines_.get_segments()]
    assert_allclose(lines, [0.01, 0.49, 0.97])
    assert [text.get_text() for text in display.texts_] == ["ʃ", BAD_MATH]

    def decibels_at(*point):
        x, y = ax.transData.transform(point)
        return display.image_.get_cursor_data(SimpleNamespace(x=x, y=y))

    assert decibels_at(0.51, 1000) > -1
    assert max(decibels_at(0.49, 1000), decibels_at(0.7, 3000)) < -60


def test_alignment_refuses_what_it_cannot_line_up(tone):
    drop = FunctionTransformer(lambda X: [replace(X[0], data=X[0].data[1:])])
    for steps, utterance, message in [
        ([framer(48), drop, Halves()], tone, "'functiontransformer-2' drops 0.02 s"),
        ([framer(30), Halves()], tone, "drops 0.40 s"),
        ([framer(48)], tone, "ends in a SubwordHMM"),
        ([Halves()], np.ones((9, 2)), "needs a waveform"),
    ]:
        with pytest.raises(ValueError, match=message):
            AlignmentDisplay.from_estimator(make_pipeline(*steps), utterance)


@pytest.mark.parametrize(
    "pipeline",
    [
        make_pipeline(st.LPCCepstrum(), st.ErgodicHMM(3, 1)),
        make_pipeline(st.LPCCepstrum(), st.FuzzyQuantizer(8), st.DiscreteHMM(3)),
        make_pipeline(st.Autocorrelation(), st.AutoregressiveHMM(3, 1)),
    ],
    ids=["ergodic", "discrete", "autoregressive"],
)
def test_alignment_draws_a_path_of_states(ax, speech, pipeline):
    pipeline = clone(pipeline).fit(speech.data[:4])
    display = AlignmentDisplay.from_estimator(pipeline, speech.data[0], ax=ax)
    (path,) = pipeline[-1].align(pipeline[:-1].transform(speech.data[:1]))
    labels = [int(text.get_text()) for text in display.texts_]
    lengths = np.rint(100 * np.diff(display.times)).astype(int)
    assert np.repeat(labels, lengths).tolist() == path.states.tolist()


def labels_in_sight(display):
    """Draw, check that labels keep apart and in the axes' height, and return them."""
    display.figure_.draw_without_rendering()
    texts = [text for text in display.texts_ if text.get_visible()]
    boxes = [text.get_bbox_patch().get_window_extent() for text in texts]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert all(display.ax_.bbox.containsy(box.y0) for box in boxes)
    return texts


def test_alignment_labels_never_overlap(ax, rng):
    noise = Utterance(rng.normal(size=24000), sample_rate=8000)
    times = np.sort(rng.choice(300, 61, replace=False)) / 100
    display = AlignmentDisplay(utterance=noise, units=range(60), times=times).plot(ax)
    assert len(labels_in_sight(display)) == 60

    ax.figure.set_size_inches(2, 1)
    cramped = labels_in_sight(display)
    assert len(cramped) < 60 and display.texts_[np.diff(times).argmax()] in cramped

    ax.set_xlim(times[20], times[22])
    assert labels_in_sight(display) == display.texts_[20:22]

    display.texts_.pop(20).remove()
    assert labels_in_sight(display) == display.texts_[20:21]
