from contextlib import contextmanager

import joblib
import numpy as np
import pytest
from hypothesis import settings

from sklearn_talker import LPCCepstrum
from sklearn_talker.datasets import make_talkers

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=40
)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def speech():
    """Three synthetic talkers who say each digit twice: `data`, `target`, `role`."""
    return make_talkers(n_talkers=3, n_utterances=20, random_state=0)


@pytest.fixture(scope="session")
def cepstra(speech):
    """The frames of `speech`."""
    return LPCCepstrum().fit_transform(speech.data)


@pytest.fixture
def unchanged():
    """``with unchanged(estimator):`` fails if the block alters the estimator."""

    @contextmanager
    def guard(estimator):
        before = joblib.hash(estimator)
        yield
        assert joblib.hash(estimator) == before

    return guard
