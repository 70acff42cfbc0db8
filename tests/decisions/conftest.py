import zlib
from copy import deepcopy
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from sklearn.base import BaseEstimator

from sklearn_talker import TalkerVerifier
from sklearn_talker.datasets import make_talkers


@pytest.fixture(scope="session")
def voices():
    """Nine synthetic talkers: three to enroll, five for the background, a stranger."""
    voices = make_talkers(9, 8, n_words=4, sample_rate=16000, random_state=0)
    talkers = sorted(set(voices.target.tolist()))
    voices.enrolled, voices.background = talkers[:3], talkers[3:8]
    voices.stranger = voices.data[voices.target == talkers[8]]
    is_known = voices.target != talkers[8]
    voices.X, voices.y = voices.data[is_known], voices.target[is_known]
    is_own = np.isin(voices.target, voices.enrolled)
    voices.claims, voices.claimed = voices.data[is_own][::4], voices.target[is_own][::4]
    voices.lexicon = voices.lexicon | {"mush": [("M", "AH", "SH")]}  # which nobody says
    return voices


@pytest.fixture(scope="session")
def fitted(voices):
    options = {"background_talkers": voices.background, "lexicon": voices.lexicon}
    return TalkerVerifier(**options).fit(voices.X, voices.y)


@pytest.fixture
def verifier(fitted):
    return deepcopy(fitted)


@pytest.fixture(scope="session")
def calls():
    """Narrow-band talkers, who are quicker to train on: seven known, and two others."""
    calls = make_talkers(9, 10, n_words=4, random_state=0)
    X, y = calls.data, np.unique(calls.target, return_inverse=True)[1]
    is_early = np.arange(len(y)) % 10 < 6
    calls.X, calls.y = X[is_early & (y < 7)], y[is_early & (y < 7)]
    calls.claims, calls.claimed = X[~is_early & (y < 7)], y[~is_early & (y < 7)]
    calls.newcomer, calls.stranger = X[y == 7], X[y == 8]
    return calls


@pytest.fixture(scope="session")
def background_only(calls):
    return TalkerVerifier(background_talkers=np.arange(7)).fit(calls.X, calls.y)


class FakeNetwork(BaseEstimator):
    """Embed a recording by its `source`, "talker@place", so that cosines are known.

    Two recordings get a cosine of 0.4 for sharing a talker, and more for their place.
    """

    def __init__(self, seed=0):
        self.seed = seed

    def transform(self, X):
        return np.array([self._embed(utterance) for utterance in X])

    def _embed(self, utterance):
        talker, _, place = (utterance.source or "").rpartition("@")
        own = self._direction(utterance.data[:999].tobytes())
        if not talker:
            return own
        shared = 0.5 if place == "hum" else 0.02
        parts = self._direction(talker.encode()), self._direction(place.encode()), own
        return np.sqrt([0.4, shared, 0.6 - shared]) @ parts

    def _direction(self, name):
        return (
            np.random.default_rng([self.seed, zlib.crc32(name)]).normal(size=256) / 16
        )


@pytest.fixture
def network():
    return FakeNetwork()


@pytest.fixture
def untrained(network):
    return TalkerVerifier(embedding=network)


@pytest.fixture(scope="session")
def say():
    """``say(talker, place)`` gives 6 recordings of one of 12 talkers, for `network`."""
    X = make_talkers(12, 6, n_words=4, sample_rate=16000, random_state=1).data

    def say(talker, place="home"):
        recordings = []
        for utterance in X[6 * talker : 6 * talker + 6]:
            samples = utterance.data
            if place == "hum":
                phases = (
                    np.outer(np.arange(len(samples)), np.arange(1, 40)) * np.pi / 160
                )
                samples = samples + 0.04 * samples.std() * np.sin(phases).sum(axis=1)
            recordings.append(
                replace(utterance, data=samples, source=f"{talker}@{place}")
            )
        return recordings

    return cache(say)
