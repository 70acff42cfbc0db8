from copy import deepcopy

import numpy as np
import pytest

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
    return voices


@pytest.fixture(scope="session")
def fitted(voices):
    options = {"background_talkers": voices.background, "lexicon": voices.lexicon}
    return TalkerVerifier(**options).fit(voices.X, voices.y)


@pytest.fixture
def verifier(fitted):
    return deepcopy(fitted)
