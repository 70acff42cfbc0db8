"""Comparing recordings with each other, with nobody enrolled for it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_talker import Utterance, join_utterances, score_trials
from sklearn_talker.decisions import _pairs


@pytest.fixture(params=["recipe", "network"])
def case(request, voices, say):
    """A verifier, and two recordings each of three people."""
    if request.param == "recipe":
        X, _ = join_utterances(voices.X[:24], voices.y[:24], 4)
        return request.getfixturevalue("verifier"), X
    X = [recording for talker in range(3) for recording in say(talker, "hum")[:2]]
    return request.getfixturevalue("untrained"), np.array(X)


def test_a_pair_depends_on_neither_its_order_nor_the_rest(case, unchanged, monkeypatch):
    verifier, X = case
    a, b = np.array([[0, 2, 4, 0, 3, 0, 5], [1, 3, 5, 2, 4, 1, 5]])
    with unchanged(verifier):
        scores = verifier.score_pairs(X[a], X[b])
    assert scores[:3].min() > scores[3:5].max()
    assert scores[0] == scores[5]
    assert_allclose(verifier.score_pairs(X[b], X[a]), scores, atol=1e-4)
    assert_allclose(verifier.score_pairs(X[3:4], X[4:5]), scores[4], atol=1e-4)
    for name, size in [("_BLOCK", 3), ("_AT_ONCE_VECTORS", 4), ("_AT_ONCE_NETWORK", 4)]:
        monkeypatch.setattr(_pairs, name, size)
    verifier.set_params(n_jobs=2)
    assert_allclose(verifier.score_pairs(X[a], X[b]), scores, atol=1e-4)


def test_a_pair_is_the_weaker_of_its_two_claims(untrained, say):
    for talker in range(2, 8):
        untrained.enroll(say(talker), talker)
    pair = say(0)[0], say(0)[1].with_data(say(0)[1].data[:28000])
    claims = []
    for first, second in (pair, pair[::-1]):
        claims.append(untrained.enroll([first], 0).score_samples([second])[0, 0])
        untrained.forget(0)
    assert abs(claims[0] - claims[1]) > 0.01
    assert_allclose(untrained.score_pairs(pair, pair[::-1]), min(claims), atol=1e-3)


def test_enrolling_someone_does_not_count_against_their_pairs(untrained, say):
    A = say(0, "hum")
    before = untrained.score_pairs(A[:2], A[2:4])
    assert (untrained.enroll(A, 0).score_pairs(A[:2], A[2:4]) >= before).all()
    assert untrained.compare(A[:2], A[2:4]).all()


def test_strangers_who_share_a_place_are_not_one_person(untrained, say):
    # Long enough for the bar not to expect the lower cosines of short speech.
    A, B = ([u.with_data(np.tile(u.data, 2)) for u in say(t, "hum")] for t in (0, 1))
    assert untrained.compare(A[:3], A[3:]).all()
    assert not untrained.compare(A, B).any()
    assert not hasattr(untrained, "classes_")


def test_noise_is_not_the_same_person_as_itself(untrained, rng):
    hiss = [Utterance(rng.normal(0, 0.01, 32000), sample_rate=16000)]
    assert untrained.score_pairs(hiss, hiss) > untrained.threshold_
    assert not untrained.compare(hiss, hiss)


def test_the_rows_of_a_table_are_kept_apart(untrained, say):
    table = np.array([recording.data[:24000] for recording in say(0)])
    untrained.set_params(sample_rate=16000)
    expected = untrained.score_pairs(list(table[:3]), list(table[3:]))
    assert_array_equal(untrained.score_pairs(table[:3], table[3:]), expected)


@pytest.mark.parametrize("limit", [2, 8, 50])
def test_chunks_cover_every_pair_within_their_limit(limit, rng):
    pairs = rng.integers(40, size=(300, 2))
    chunks = list(_pairs._chunks(pairs, limit))
    assert sorted(np.concatenate(chunks)) == list(range(300))
    assert max(len(np.unique(pairs[rows])) for rows in chunks) <= limit


def test_all_against_all_hears_each_recording_only_a_few_times():
    pairs = np.argwhere(np.ones((100, 100)))
    assert sum(len(np.unique(pairs[r])) for r in _pairs._chunks(pairs, 50)) <= 4 * 100


def test_a_trial_list_pairs_the_recordings_that_it_names(verifier, voices, unchanged):
    audio = dict(zip("abc", [*voices.stranger[:2], voices.claims[0]], strict=True))
    trials = [("a", "b"), (voices.claimed[0], "c"), ("a", "c"), ("b", "a")]
    with unchanged(verifier):
        same, claim, other, mirrored = score_trials(verifier, trials, audio)
    assert same == mirrored != other
    pair = verifier.score_pairs([audio["a"]], [audio["b"]])[0]
    assert same == pytest.approx(pair, abs=1e-4)
    assert claim == pytest.approx(verifier.score_samples([audio["c"]])[0, 0])
