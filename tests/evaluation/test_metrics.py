import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from llreval.pav_rocch import PAV, ROCCH
from llreval.quick_eval import scoreslabels_2_eer_cllr_mincllr
from scipy.special import logit
from sklearn.metrics import roc_curve

from sklearn_talker.evaluation import (
    cllr,
    detection_cost,
    eer_confidence_interval,
    equal_error_rate,
    equal_error_threshold,
    min_cllr,
    min_detection_cost,
    trials_from_scores,
)

METRICS = [
    equal_error_rate,
    equal_error_threshold,
    detection_cost,
    min_detection_cost,
    cllr,
    min_cllr,
]
tied_scores = st.lists(st.integers(-4, 4), min_size=1, max_size=12)


def trials(targets, impostors):
    y_true = np.repeat([1, 0], [len(targets), len(impostors)])
    return y_true, np.concatenate([targets, impostors]).astype(float)


def error_rates(y_true, y_score, threshold):
    accepted = y_score >= threshold
    return np.mean(~accepted[y_true == 1]), np.mean(accepted[y_true == 0])


@pytest.mark.parametrize(
    ("targets", "impostors", "eer", "threshold"),
    [
        ([3, 4], [1, 2], 0, 2.5),
        ([1, 2], [3, 4], 1, 2.5),
        ([7, 7], [7, 7, 7], 0.5, 7),
        ([2, 4], [1, 3], 0.5, 2.5),  # a convex hull would read 0.25
        ([2, 3], [1, 2], 0.25, 1.5),
        ([2, 4, 5], [1, 3], 1 / 3, 2.5),
    ],
)
def test_hand_worked_eer(targets, impostors, eer, threshold):
    assert equal_error_rate(*trials(targets, impostors)) == eer
    assert equal_error_threshold(*trials(targets, impostors)) == threshold


@given(tied_scores, tied_scores)
def test_eer_is_where_the_interpolated_roc_has_equal_errors(targets, impostors):
    y_true, y_score = trials(targets, impostors)
    false_accepts, hits, _ = roc_curve(y_true, y_score)
    expected = np.interp(0, false_accepts - (1 - hits), false_accepts)
    assert equal_error_rate(y_true, y_score) == pytest.approx(expected)


@given(tied_scores, tied_scores)
def test_no_threshold_balances_the_errors_better(targets, impostors):
    data = trials(targets, impostors)
    gaps = [np.ptp(error_rates(*data, t)) for t in range(-4, 6)]
    found = np.ptp(error_rates(*data, equal_error_threshold(*data)))
    assert found == pytest.approx(min(gaps))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_threshold_separates_adjacent_floats(dtype):
    y_score = np.array([1, np.nextafter(dtype(1), dtype(2))], dtype)
    assert list(y_score >= equal_error_threshold([0, 1], y_score)) == [False, True]


@given(tied_scores, tied_scores, st.sampled_from([0.01, 0.5, 0.9]))
def test_detection_costs_match_their_definition(targets, impostors, prior):
    data = trials(targets, impostors)
    options = {"target_prior": prior, "false_reject_cost": 6, "false_accept_cost": 2}
    weights = np.array([6 * prior, 2 * (1 - prior)])

    def cost(threshold):
        return weights @ error_rates(*data, threshold) / weights.min()

    bayes = np.log(weights[1] / weights[0])
    assert detection_cost(*data, **options) == pytest.approx(cost(bayes))
    best = min(map(cost, range(-4, 6)))
    assert min_detection_cost(*data, **options) == pytest.approx(best)


@pytest.mark.parametrize("decimals", [0, 8])
def test_costs_match_llreval(decimals):
    rng = np.random.RandomState(0)
    y_true, y_score = trials(rng.normal(2, 2, 200), rng.normal(-1, 2, 900))
    y_score = y_score.round(decimals)
    _, actual, minimum = scoreslabels_2_eer_cllr_mincllr(y_score, y_true)
    assert cllr(y_true, y_score) == pytest.approx(actual)
    assert min_cllr(y_true, y_score) == pytest.approx(minimum)
    error = ROCCH(PAV(y_score, y_true)).Bayes_error_rate(logit(0.05))
    cost = min_detection_cost(y_true, y_score, target_prior=0.05)
    assert cost == pytest.approx(error / 0.05)


def test_cllr_at_the_extremes():
    assert cllr([1, 0], [-1e4, 1e4]) == pytest.approx(1e4 / np.log(2))
    assert min_cllr([0, 1], [1, 2]) == 0
    assert min_cllr([0, 0, 1], [5, 5, 5]) == pytest.approx(1)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(
    ("y_true", "y_score", "message"),
    [
        ([0, 0], [1, 2], "no target trials"),
        ([], [], "no target trials"),
        ([1, 1], [1, 2], "no impostor trials"),
        ([0, 1], [1, np.nan], "NaN or infinity, first in trial 1"),
        ([0, 1], [-np.inf, 1], "NaN or infinity, first in trial 0"),
        ([1, 2], [1, 2], "got 2"),
        (["ada", "bob"], [1, 2], "got 'ada'"),
        ([0, 1], [1, 2, 3], "shapes"),
        ([[0, 1]], [[1, 2]], "trials_from_scores"),
    ],
)
def test_bad_trials_are_refused(metric, y_true, y_score, message):
    with pytest.raises(ValueError, match=message):
        metric(y_true, y_score)


@pytest.mark.parametrize("name", ["target_prior", "false_accept_cost"])
def test_bad_operating_point_is_refused(name):
    with pytest.raises(ValueError, match=name):
        detection_cost([0, 1], [0, 1], **{name: 0})


@pytest.fixture
def matrix():
    y, classes = np.repeat(np.arange(8), 5), np.arange(6)  # two strangers
    return np.random.RandomState(0).normal(y[:, None] == classes), y, classes


def test_a_resample_copies_talkers_as_models_and_as_speakers(matrix):
    scores, y, classes = matrix
    drawn = np.arange(8).repeat(np.random.RandomState(3).multinomial(8, [1 / 8] * 8))
    targets = [scores[y == t, t] for t in drawn if t in classes]
    impostors = [
        scores[y == s, t] for t in drawn for s in drawn if t in classes and s != t
    ]
    expected = equal_error_rate(*trials(np.ravel(targets), np.ravel(impostors)))
    data = trials_from_scores(*matrix, return_talkers=True)
    interval = eer_confidence_interval(*data, n_resamples=1, random_state=3)
    assert interval == (expected, expected)


def test_intervals_nest_around_the_eer(matrix):
    data = trials_from_scores(*matrix, return_talkers=True)
    wide = eer_confidence_interval(*data, n_resamples=100)
    narrow = eer_confidence_interval(*data, n_resamples=100, confidence_level=0.6)
    assert wide[0] < narrow[0] < equal_error_rate(*data[:2]) < narrow[1] < wide[1]
    assert wide == eer_confidence_interval(*data, n_resamples=100)


def test_interval_refuses_bad_input(matrix):
    y_true, y_score, claimed, speakers = trials_from_scores(
        *matrix, return_talkers=True
    )
    with pytest.raises(ValueError, match="claimed must equal speakers"):
        eer_confidence_interval(y_true, y_score, claimed, claimed)
    with pytest.raises(ValueError, match="a talker for each"):
        eer_confidence_interval(y_true, y_score, claimed[1:], speakers)
    with pytest.raises(ValueError, match="confidence_level"):
        eer_confidence_interval(y_true, y_score, claimed, speakers, confidence_level=95)
