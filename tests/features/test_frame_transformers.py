from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as s
from hypothesis.extra import numpy as hnp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import savgol_filter
from scipy.sparse import csr_array, issparse
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sklearn_talker as st

each_transformer = pytest.mark.parametrize(
    "transformer",
    [
        st.Deltas(order=2),
        st.CepstralNormalizer(),
        st.CepstralNormalizer(scale=True, prior_seconds=1),
        st.CepstralNormalizer("corpus", scale=True),
        st.FuzzyQuantizer(4, n_neighbors=2),
        st.FrameUnion([("a", st.Deltas()), ("b", st.CepstralNormalizer())]),
    ],
    ids=lambda transformer: type(transformer).__name__,
)


@pytest.fixture
def frames(rng):
    return rng.normal(3, 2, (4, 30, 3))


def dense(utterances):
    return [csr_array(utterance.data).toarray() for utterance in utterances]


def transformed(transformer, arrays):
    return dense(clone(transformer).fit_transform(list(arrays)))


@each_transformer
def test_stacking_changes_nothing(transformer, frames):
    stacked = clone(transformer).fit_transform(frames)
    assert_array_equal(stacked, transformed(transformer, frames))


@each_transformer
def test_frames_do_not_depend_on_the_batch(transformer, frames):
    fitted = clone(transformer).fit(frames)
    batch = dense(fitted.transform([1e9 * frames[1, :5], frames[0], 1e9 * frames[2]]))
    assert_allclose(batch[1], fitted.transform(frames[:1])[0])


@each_transformer
def test_rate_and_transcript_are_carried_forward(transformer, frames):
    X = [st.Utterance(frames[0], sample_rate=50, transcript="two")]
    result = clone(transformer).fit_transform(X)[0]
    assert (result.sample_rate, result.transcript) == (50, "two")


@each_transformer
@pytest.mark.parametrize("method", ["fit", "transform"])
def test_a_bad_utterance_is_named(transformer, frames, method, unchanged):
    fitted = clone(transformer).fit(frames)
    with unchanged(fitted), pytest.raises(ValueError, match="utterance 4 contains NaN"):
        getattr(fitted, method)([*frames, np.nan * frames[0]])


@each_transformer
@given(
    hnp.arrays(
        s.sampled_from(["f2", "f4", "f8", "i8", "u1", "?"]),
        hnp.array_shapes(min_dims=3, max_dims=3, max_side=6),
    )
)
def test_any_frames_give_finite_frames_or_a_value_error(transformer, X):
    with suppress(ValueError):
        assert np.isfinite(clone(transformer).fit_transform(X)).all()


@pytest.mark.parametrize(
    ("transformer", "name"),
    [(st.Deltas(), "width"), (st.FuzzyQuantizer(2), "n_neighbors")],
)
def test_a_parameter_spoiled_after_fit_is_named(transformer, name, frames):
    with pytest.raises(ValueError, match=f"{name} must be"):
        transformer.fit(frames).set_params(**{name: -1}).transform(frames)


@pytest.mark.parametrize("transformer", [st.Deltas(), st.CepstralNormalizer()], ids=str)
def test_what_needs_time_order_refuses_a_table(transformer, frames):
    with pytest.raises(ValueError, match=r"time order.*\[X\]"):
        transformer.fit(frames[0])


@pytest.mark.parametrize("n_frames", [1, 2, 3, 30])
@pytest.mark.parametrize("width", [3, 5, 9])
def test_deltas_are_regression_slopes(frames, width, n_frames):
    def slope(x):
        return 2 * savgol_filter(x, width, 1, deriv=1, axis=1, mode="nearest")

    X = frames[:, :n_frames]
    expected = np.dstack([X, slope(X), slope(slope(X))])
    deltas = st.Deltas(width, order=2, weight=2)
    assert_allclose(deltas.fit_transform(X), expected, atol=1e-12)


@pytest.mark.parametrize("scale", [False, True])
def test_normalising_matches_standard_scaler(frames, scale):
    frames[..., 0], frames[..., 1] = 1e9 + 0.1, frames[..., 1] + 1e4
    scaler, table = StandardScaler(with_std=scale), np.vstack(frames)
    each = st.CepstralNormalizer(scale=scale).fit_transform(frames)
    assert_allclose(each, [scaler.fit_transform(x) for x in frames], atol=1e-5)
    pooled = st.CepstralNormalizer("corpus", scale=scale).fit_transform(table)
    assert_allclose(pooled, scaler.fit_transform(table), atol=1e-5)


def test_an_utterance_as_long_as_the_prior_loses_half_its_offset():
    normalizer = st.CepstralNormalizer(prior_seconds=2).fit([np.ones((9, 1))])
    X = [st.Utterance(np.full((100, 1), 7.0), sample_rate=50)]
    assert_allclose(normalizer.transform(X)[0].data, 3)


@pytest.mark.parametrize("offset", [0, 1e4])
def test_memberships_follow_the_fuzzy_rule_and_stay_sparse(frames, offset):
    quantizer = st.FuzzyQuantizer(16).fit(frames[1:] + offset)
    distances = cdist(frames[0] + offset, quantizer.codebook_)
    expected = distances**-4 * (distances <= np.sort(distances)[:, [4]])
    memberships = quantizer.transform([frames[0] + offset])[0].data
    assert issparse(memberships) and memberships.nnz == 5 * 30
    assert_allclose(memberships.toarray().T, expected.T / expected.sum(1), atol=1e-5)


def test_a_frame_on_a_codeword_belongs_to_it_alone(frames):
    quantizer = st.FuzzyQuantizer(4).fit(frames)
    assert_allclose(quantizer.transform(quantizer.codebook_), np.eye(4), atol=1e-9)


def test_a_union_centres_windows_of_different_lengths(speech):
    short = make_pipeline(st.MFCC(frame_length=0.02), st.Deltas())
    long = st.LPCCepstrum(frame_length=0.04)
    union = st.FrameUnion([("short", short), ("long", long)])
    a, b, both = (transformed(t, speech.data[:1])[0] for t in (short, long, union))
    assert_array_equal(both, np.hstack([a[1:-1], b]))


def test_a_union_exposes_the_parameters_of_its_parts(speech):
    union = st.FrameUnion([("a", st.MFCC()), ("b", st.MFCC())])
    union.set_params(a__n_cepstra=3, b=st.LPCCepstrum(), b__n_cepstra=4)
    assert union.get_params()["b__n_cepstra"] == 4
    assert transformed(union, speech.data[:1])[0].shape[1] == 7


@pytest.mark.parametrize("stack", [list, np.array])
def test_a_union_refuses_parts_with_different_steps(stack):
    parts = [(str(t), st.MFCC(frame_step=t, sample_rate=8000)) for t in (0.01, 0.02)]
    with pytest.raises(ValueError, match="same frame_step"):
        st.FrameUnion(parts).fit_transform(stack([np.zeros(2000)]))


def test_a_union_refuses_sparse_parts(frames):
    with pytest.raises(ValueError, match="sparse frames"):
        st.FrameUnion([("a", st.FuzzyQuantizer(2))]).fit_transform(frames)
