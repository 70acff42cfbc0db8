"""Sharing a verifier between threads, each of which is held at a known point."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from threading import Event

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

PATIENCE = 60  # seconds, which only a broken test waits


@pytest.fixture
def pool():
    with ThreadPoolExecutor(2) as pool:
        yield pool


@pytest.fixture
def hold(pool, network, monkeypatch):
    """``hold(method, X, ...)`` runs it as far as the network, and returns the rest."""
    arrived, released = defaultdict(Event), defaultdict(Event)
    transform = type(network).transform

    def gated(self, X):
        if (name := X[0].source) in arrived:
            arrived[name].set()
            assert released[name].wait(PATIENCE)
        return transform(self, X)

    def hold(method, X, *args):
        name = X[0].source + str(len(arrived))
        arrival, release = arrived[name], released[name]
        future = pool.submit(method, [replace(u, source=name) for u in X], *args)
        assert arrival.wait(PATIENCE)
        return lambda: release.set() or future.result(PATIENCE)

    monkeypatch.setattr(type(network), "transform", gated)
    yield hold
    for release in released.values():
        release.set()


@pytest.fixture
def shared_verifier(untrained, say):
    return untrained.enroll(say(0), "bob").enroll(say(1), "cy")


def test_a_failing_enroll_does_not_undo_a_forget(shared_verifier, say, hold, pool):
    word = say(2)[0].with_data(say(2)[0].data[:16000])
    finish = hold(shared_verifier.enroll, [word], "ada")
    wait([forgetting := pool.submit(shared_verifier.forget, "bob")], 0.2)
    with pytest.raises(ValueError, match="too little"):
        finish()
    assert forgetting.result().classes_.tolist() == ["cy"]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda v, X: v.enroll(X, "di"), ["ada", "bob", "cy", "di"]),
        (lambda v, X: v.forget("bob"), ["ada", "cy"]),
    ],
)
def test_no_change_is_lost_during_an_enroll(
    shared_verifier, say, hold, pool, change, expected
):
    finish = hold(shared_verifier.enroll, say(2), "ada")
    wait([other := pool.submit(change, shared_verifier, say(3)[:1])], 0.3)
    finish()
    assert other.result().classes_.tolist() == expected


def test_predict_names_the_right_talker_during_an_enroll(shared_verifier, say, hold):
    finish = hold(shared_verifier.predict, say(1)[:1])
    shared_verifier.enroll(say(2), "ada")
    assert finish().tolist() == ["cy"]


def test_verify_goes_on_during_a_refit(shared_verifier, say, hold):
    before = shared_verifier.explain(say(1), "cy")["score"].tolist()
    finish_fit = hold(shared_verifier.fit, say(2), ["ada"] * 6)
    assert shared_verifier.explain(say(1), "cy")["score"].tolist() == before
    finish_claim = hold(shared_verifier.verify, say(0)[:1], "cy")
    assert finish_fit().classes_.tolist() == ["ada"]
    assert finish_claim().tolist() == [False]


def test_overlapping_fits_leave_blas_its_threads(untrained, say, hold):
    twin = type(untrained)(embedding=untrained.embedding)
    with threadpool_limits(2, "blas"):
        before = threadpool_info()
        for finish in [hold(v.fit, say(0), [0] * 6) for v in (untrained, twin)]:
            finish()
        assert threadpool_info()[: len(before)] == before
