"""What all models promise, whatever the data."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as s
from hypothesis.extra import numpy as hnp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError

import sklearn_talker as st
from sklearn_talker._core import _batch

# Angles, memberships and lags have a fixed origin, and an array holds no transcripts.
EUCLIDEAN = ["gmm", "vq", "ergodic", "acoustic", "acoustic-prompted", "phone-prompted"]
UNPROMPTED = [
    "gmm",
    "vq",
    "cosine",
    "ergodic",
    "discrete",
    "autoregressive",
    "acoustic",
]
STRANGER = np.tile([2, 1.95, 1.9], (9, 1))


def only(names):
    return pytest.mark.parametrize("model", names, indirect=True)


def said(arrays):
    return [st.Utterance(array, transcript="two") for array in arrays]


def scores(model, train, test=None):
    fitted = clone(model).fit(said(train))
    return fitted.score_samples(said(train if test is None else test))


def autocorrelations(frames):
    rows = frames.astype(float) / 2.0**60
    return np.array([np.correlate(r, r, "full")[len(r) - 1 :] for r in rows]) / 32


def resized(model, size):
    sizes = {"n_states", "n_mixtures", "n_units", "n_codewords"} & {*model.get_params()}
    return model.set_params(**dict.fromkeys(sizes, size))


def test_two_fits_with_one_seed_agree(model, frames):
    assert_array_equal(scores(model, frames), scores(model, frames))


def test_a_score_does_not_depend_on_its_batch(model, frames):
    batch = [1e6 * frames[1, :7], frames[0], frames[2, :1], frames[3, :25]]
    model.fit(said(frames))
    alone = [model.score(said([utterance])) for utterance in batch]
    assert_allclose(model.score_samples(said(batch)), alone, rtol=1e-9)


def test_results_do_not_depend_on_the_size_of_a_block(model, frames, monkeypatch):
    expected = scores(model, frames)
    monkeypatch.setattr(_batch, "BLOCK_FRAMES", 50)
    assert_allclose(scores(model, frames), expected, atol=1e-3)


@only(UNPROMPTED)
def test_stacking_changes_nothing(model, frames):
    assert_array_equal(model.fit(frames).score_samples(frames), scores(model, frames))


def test_a_table_is_one_frame_utterances_or_else_refused(model, frames):
    table = np.vstack(frames)
    if isinstance(model, st.GMM | st.VQCodebook | st.CosineModel):
        expected = scores(model, table[:, None])
        assert_array_equal(model.fit(table).score_samples(table), expected)
    else:
        with pytest.raises(ValueError, match=r"time order.*\[X\]"):
            model.fit(table)


def test_partial_fit_raises_the_score_of_the_new_speech(model, frames):
    new = said(frames * [1, 0.7, 0.4])
    before = model.partial_fit(said(frames)).score(new)
    assert model.partial_fit(new).score(new) > before


def test_the_input_is_left_alone(model, frames, unchanged):
    with unchanged(frames):
        scores(model, frames)


# Data that break other libraries


@pytest.mark.parametrize("value", [0, 1])
def test_half_the_frames_may_be_identical(model, frames, value):
    train = frames.copy()
    train[:, ::2] = value * frames[0, 0]
    own, other = scores(model, train, [train[0], STRANGER])
    assert np.isfinite(other) and own > other


@pytest.mark.parametrize("n_distinct", [1, 2])
def test_there_may_be_fewer_distinct_frames_than_mixtures(model, frames, n_distinct):
    train = np.broadcast_to(frames[0, np.arange(40) % n_distinct], frames.shape)
    own, other = scores(model, train, [train[0], STRANGER])
    assert np.isfinite(other) and own > other


@only(EUCLIDEAN)
@pytest.mark.parametrize("value", [0, 0.1, 1e4])
def test_a_constant_column_adds_only_a_constant(model, frames, value):
    wide = np.dstack([frames, np.full((6, 40), value)])
    zero = np.dstack([frames, np.zeros((6, 40))])
    assert_allclose(scores(model, wide), scores(model, zero), atol=1e-3)
    model.fit(said(wide))
    shift = getattr(model, "means_", getattr(model, "codebook_", None))[..., -1] - value
    assert_allclose(shift, 0, atol=1e-9)


@only(EUCLIDEAN)
@pytest.mark.parametrize("offset", [1e4, 1e8])
def test_an_offset_changes_nothing(model, frames, offset):
    assert_allclose(scores(model, frames + offset), scores(model, frames), atol=1e-3)


@only(EUCLIDEAN)
@pytest.mark.parametrize("size", [1e6, 1e12, 1e36])
def test_one_huge_outlier_spoils_no_other_utterance(model, frames, size):
    train = frames.copy()
    train[0, 20] = size
    spoiled = scores(model, train)
    assert np.isfinite(spoiled[0])
    # The outlier may take a whole state, but what is left still fits the clean frames.
    assert spoiled[1:].mean() > scores(resized(model, 1), frames)[1:].mean()


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("size", [1e-300, 1e-30, 1e36])
def test_scores_are_finite_at_any_scale(model, frames, size):
    frames = frames / frames.max()
    for train, test in [(size, 1), (1, size), (size, size)]:
        assert np.isfinite(scores(model, train * frames, test * frames)).all()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=s.data())
def test_any_frames_give_finite_scores_or_a_value_error(model, data):
    dtype = data.draw(s.sampled_from(["f2", "f4", ">f8", "f8", "i8", "u1", "?"]))
    bound = 2.0 ** (15 if dtype == "f2" else 119)
    low = 0 if isinstance(model, st.DiscreteHMM) else -bound
    finite = {"min_value": low, "max_value": bound} if "f" in dtype else {}
    shapes = s.tuples(s.sampled_from([40, 1, 3]), s.just(data.draw(s.integers(1, 5))))
    arrays = s.lists(hnp.arrays(dtype, shapes, elements=finite), min_size=1, max_size=3)
    if isinstance(model, st.AutoregressiveHMM):  # or it would refuse nearly all
        arrays = arrays.map(lambda drawn: list(map(autocorrelations, drawn)))
    train, test = said(data.draw(arrays)), said(data.draw(arrays))
    with suppress(ValueError):
        before = model.fit(train).score_samples(test)
        after = model.partial_fit(test).score_samples(train)
        assert np.isfinite([*before, *after]).all()


# Mistakes


@pytest.mark.parametrize("method", ["fit", "partial_fit", "score_samples"])
@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (np.full((9, 3), np.nan), "NaN"),
        (np.full((9, 3), 1e300), "beyond 1e"),
        (np.ones((9, 4)), "4 features a frame, where 3"),
        (np.ones((0, 3)), "empty"),
        (np.ones(8000), "front end"),
    ],
)
def test_a_bad_utterance_is_named(model, frames, method, bad, message, unchanged):
    model.fit(said(frames))
    with unchanged(model), pytest.raises(ValueError, match=f"utterance 6 .*{message}"):
        getattr(model, method)(said([*frames, bad]))


def test_features_of_another_width_are_refused(model, frames):
    with pytest.raises(ValueError, match=r"has 2 features.*expecting 3"):
        scores(model, frames, frames[..., :2])


@pytest.mark.parametrize(
    ("model", "size"),
    [
        (st.GMM(7), 7),
        (st.VQCodebook(7), 7),
        (st.ErgodicHMM(2, 3), 6),
        (st.ErgodicHMM(2, 3, init="uniform"), 6),
        (st.DiscreteHMM(5), 5),
        (st.AutoregressiveHMM(2, 3), 6),
        (st.SubwordHMM(n_units=4), 24),
        (st.SubwordHMM("phone"), 12),
    ],
    ids=str,
)
def test_one_frame_for_each_vector_is_just_enough(model, frames, size):
    assert np.isfinite(scores(model, frames[:1, :size], frames)).all()
    with pytest.raises(ValueError, match=f"Too little speech.* {size} "):
        scores(model, frames[:1, : size - 1])


def test_a_new_size_has_no_effect_until_the_next_fit(model, frames):
    X = said(frames)
    expected = clone(model).fit(X).partial_fit(X).score_samples(X)
    resized(model.fit(X), 7)
    assert_array_equal(model.partial_fit(X).score_samples(X), expected)


def test_running_out_of_iterations_is_not_convergence(frames):
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        model = st.GMM(4, max_iter=2, tol=1e-12).fit(frames)
    assert (model.n_iter_, model.converged_) == (2, False)


@only(["gmm", "ergodic", "discrete", "autoregressive", "acoustic", "phone-prompted"])
def test_the_training_curve_has_each_iterations_likelihood(model, frames):
    fits = [
        clone(model).set_params(max_iter=n, tol=0).fit(said(frames)) for n in (1, 4)
    ]
    curve = fits[1].log_likelihood_curve_
    assert curve[[0, -1]].tolist() == [fit.log_likelihood_ for fit in fits]
    assert len(curve) == 4 and curve[-1] > curve[0]
    if not isinstance(model, st.SubwordHMM):  # which trains on other paths
        assert curve[1] == pytest.approx(fits[0].score(frames), abs=1e-5)


@only(["gmm", "ergodic"])
def test_sampling_is_seeded_and_checked(model, frames):
    with pytest.raises(NotFittedError):
        model.sample()
    drawn = model.set_params(random_state=3).fit(frames).sample(5)[0]
    assert_array_equal(drawn, model.sample(5, random_state=3)[0])
    assert drawn.shape == (5, 3) and (drawn != model.sample(5, 4)[0]).all()
    with pytest.raises(ValueError, match="n_samples must be"):
        model.sample(0)
