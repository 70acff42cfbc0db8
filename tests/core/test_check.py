"""The accepted forms of `X`, as estimators see them."""

import pickle
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as s
from numpy.testing import assert_array_equal
from scipy.sparse import csr_array

from sklearn_talker import (
    GMM,
    MFCC,
    CosineModel,
    Supervector,
    Utterance,
    VerificationClassifier,
)
from sklearn_talker._core import check_labels, object_array


def read_only(X):
    return np.broadcast_to(X, X.shape)


FORMS = {
    "list": list,
    "tuple": tuple,
    "nested lists": np.ndarray.tolist,
    "object array": object_array,
    "boxed numbers": lambda X: X.astype(object),
    "series": lambda X: pd.Series(list(X), index=range(len(X), 0, -1)),
    "utterances": lambda X: [Utterance(x) for x in X],
    "mixed": lambda X: [Utterance(X[0]), X[1].tolist(), *X[2:]],
    "data frames": lambda X: [pd.DataFrame(x).squeeze() for x in X],
    "read-only": read_only,
    "read-only items": lambda X: list(read_only(X)),
    "fortran": np.asfortranarray,
    "strided": lambda X: list(np.repeat(X, 2, axis=-1)[..., ::2]),
    **{
        dtype: lambda X, dtype=dtype: list(X.astype(dtype))
        for dtype in ["float16", "float32", ">f8", "longdouble", "int64", "bool"]
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_frames_gives_the_same_scores(form, rng):
    X = rng.integers(2, size=(4, 20, 3)).astype(float)
    given = FORMS[form](X)
    expected = GMM(2).fit(X).score_samples(X)
    assert_array_equal(GMM(2).fit(given).score_samples(given), expected)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_waveforms_gives_the_same_frames(form, rng):
    X, mfcc = rng.integers(2, size=(4, 400)).astype(float), MFCC(sample_rate=8000)
    frames = [np.asarray(x.data) for x in mfcc.fit_transform(FORMS[form](X))]
    assert_array_equal(frames, mfcc.fit_transform(X))


@pytest.mark.parametrize("form", [list, np.array])
@pytest.mark.parametrize("width", [1024, 18_000])
def test_rows_of_any_width_are_taken(form, width, rng):
    y = np.arange(12) % 3
    X = form(rng.normal(size=(3, width))[y] + 0.3 * rng.normal(size=(12, width)))
    scores = CosineModel().fit(X[::3]).score_samples(X)
    assert (scores > 0.5).tolist() == (y == 0).tolist()
    assert VerificationClassifier(CosineModel()).fit(X, y).score(X, y) == 1
    assert Supervector(2).fit_transform(X, y).shape == (12, width)


def test_frames_of_any_width_are_taken(rng):
    X = [rng.normal(size=(n, 5000)) for n in (2, 9, 30)]
    assert Supervector(1).fit_transform(X, [0, 0, 1]).shape == (3, 5000)


def test_smooth_spectra_are_not_taken_for_waveforms(rng):
    GMM(1).fit(rng.random((4, 2049)).cumsum(axis=1))
    GMM(1).fit([Utterance(np.sin(np.arange(8000) / 9)[None])] * 2)


@pytest.mark.parametrize("form", [list, np.array, lambda rows: [rows[:2], rows[2:]]])
@pytest.mark.parametrize("dtype", [np.float32, np.int16])
def test_waveforms_of_one_length_are_told_from_rows(speech, form, dtype):
    rows = np.array([3e4 * u.data[:2400] for u in speech.data[:4]]).astype(dtype)
    with pytest.raises(ValueError, match="front end"):
        GMM(1).fit(form(rows))


@pytest.mark.parametrize("y", [[1, 2**63 + 1, 2**63 + 2], (-1, 2**64 - 2, 2**64 - 1)])
def test_long_integers_in_a_list_stay_apart(y):
    assert check_labels(y, 3).tolist() == list(y)


def test_unstacked_embeddings_are_the_rows_of_a_table(rng):
    table = rng.normal(size=(9, 192))
    assert GMM(1).fit(list(table)).score(list(table)) == GMM(1).fit(table).score(table)


@pytest.mark.parametrize(
    "estimator", [GMM(1), MFCC(), VerificationClassifier()], ids=str
)
@pytest.mark.parametrize(
    ("X", "message"),
    [
        ("a.wav", r"one path. Pass \[X\]"),
        (Path("a.wav"), r"one path. Pass \[X\]"),
        (Utterance(np.ones(9)), r"one Utterance. Pass \[X\]"),
        (np.ones(8000), r"one waveform as \[X\]"),
        ([], "empty"),
        (None, "list of utterances"),
        (7, "list of utterances"),
        (iter([]), "list of utterances"),
        ({"ada": "a.wav"}, "list of utterances"),
        (np.ones((2, 2, 2, 2)), "4 dimensions"),
        ([None], "utterance 0 is no Utterance"),
    ],
)
def test_what_is_no_list_of_utterances_is_explained(estimator, X, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(X, [0])


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (["a.wav"], r"utterance 0 \(a.wav\) is audio"),
        ([np.ones(8000)] * 2, "utterance 0 is audio"),
        (np.ones((2, 8000)), "If these are waveforms"),
        ([np.sin(np.arange(16_000)).reshape(-1, 2)], "0 .* stereo"),
        ([np.ones((8000, 2), np.int16)], "0 .* stereo"),
        ([Utterance(np.ones((90, 2)), sample_rate=8000)], "0 .* stereo"),
        ([np.ones((9, 3)), np.ones((8000, 2), np.int16)], "1 .* stereo"),
        ([np.ones((9, 2)), np.ones((9, 2), complex)], "1 .* not real numbers"),
        ([np.ones((9, 2)), Utterance([[np.inf, 0]], source="b.wav")], r"1 \(b.wav\)"),
        ([csr_array(np.ones((9, 2)))], "Only DiscreteHMM"),
        ([np.ones((9, 2)), csr_array(np.ones((9, 2)))], "dense and sparse"),
    ],
)
def test_a_model_explains_what_is_not_frames(X, message):
    with pytest.raises(ValueError, match=message):
        GMM(1).fit(X)


def test_an_error_in_a_later_block_gives_the_place_in_x():
    X = [np.ones((10_000, 1))] * 5 + [np.full((9, 1), np.nan)]
    with pytest.raises(ValueError, match="utterance 5 contains NaN"):
        GMM(1).fit(X[:1]).score_samples(X)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [GMM(1), MFCC(sample_rate=8000)], ids=str)
@given(
    s.recursive(
        s.none() | s.floats() | s.integers() | s.booleans(),
        lambda inner: s.lists(inner, max_size=3),
        max_leaves=8,
    )
)
def test_any_nest_of_lists_is_taken_or_gets_a_value_error(estimator, X):
    method = getattr(estimator, "transform", None) or estimator.score_samples
    with suppress(ValueError):
        estimator.fit(X)
        assert len(method(X)) == len(X)


def test_an_utterance_survives_pickling():
    utterance = Utterance([1, 2], sample_rate=8000, transcript="two")
    assert repr(pickle.loads(pickle.dumps(utterance))) == repr(utterance)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"data": "a.wav"}, "load_audio"),
        ({"sample_rate": 0}, "sample_rate must be"),
        ({"sample_rate": np.nan}, "sample_rate must be"),
        ({"sample_rate": "8000"}, "sample_rate must be"),
        ({"transcript": ["two"]}, "string of words"),
    ],
)
def test_an_invalid_utterance_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        Utterance(**{"data": [1.0]} | options)
