"""Each allowance in the threshold, on made-up scores where it alone differs."""

import numpy as np
import pytest

from sklearn_talker.decisions._backend import Backend
from sklearn_talker.decisions._evidence import Claims, Prior
from sklearn_talker.decisions._state import State
from sklearn_talker.decisions._voices import Voices
from sklearn_talker.features import NARROW, TELEPHONE, WIDE

PRIOR = Prior(spread=0.04, worst=0.5, worst_if_damaged=0.6, half_seconds=4)


def evidence(n_others=0, *, band=WIDE, prior=PRIOR, oddness=0, **talker):
    """Weigh a score of 0.3 as a newcomer, who is like the others but for `talker`."""
    voices = Voices.blank([None] * (1 + n_others), is_trained=True)
    voices.seconds[:], voices.self_score[:], voices.traits[:, -2] = 30, 0.3, 25
    voices.traits[0, 0] = oddness
    for name, value in ({"is_trained": False} | talker).items():
        getattr(voices, name)[0] = value
    scores = np.array([[0.3, *np.linspace(-0.05, 0.05, n_others)]])
    state = State(voices, Backend(None, prior), n_training_talkers=20)
    claims = Claims(np.array([4.0]), np.array([band]))
    weighed = state.evidence([scores[:, :1]], [scores], claims, voices.take([0]))
    return weighed._make(column.item() for column in weighed)


@pytest.mark.parametrize(
    "warning",
    [{"self_score": 0.5}, {"self_score": 0}, {"kinship": 0.5}, {"narrow_seconds": 30}],
)
def test_each_sign_of_a_telling_place_raises_a_lone_talkers_bar(warning):
    assert evidence(**warning).safe < evidence().safe - 1


def test_a_training_talker_cannot_vouch_for_their_own_kinship():
    assert evidence(is_trained=True).safe < evidence().safe - 1


def test_narrow_claims_meet_the_higher_worst_case():
    wide, narrow = (evidence(band=b, self_score=0).safe for b in (WIDE, NARROW))
    assert narrow < wide - 1


@pytest.mark.parametrize("warning", [{"self_score": 0.5}, {"kinship": 0.8}])
def test_what_the_neighbours_do_not_share_raises_the_local_bar(warning):
    assert evidence(20, **warning).local < evidence(20).local - 0.5


def test_even_a_typical_newcomer_is_doubted_a_little():
    newcomer, trained = evidence(20), evidence(20, is_trained=True)
    assert newcomer.safe < newcomer.local - 0.5
    assert trained.safe == trained.local


def test_doubt_grows_until_the_neighbours_count_for_nothing():
    safe = [evidence(20, oddness=distance).safe for distance in (0, 2.5, 3, 4)]
    assert (np.diff(safe) < 0).all()
    assert safe[-1] == pytest.approx(evidence().safe)


def test_a_little_doubt_does_not_refuse_every_likelihood_ratio():
    far = Prior(spread=0.04, worst=2, worst_if_damaged=2, half_seconds=0)
    typical = evidence(20, prior=far, self_score=0)
    assert typical.safe > 0.9 * typical.local > 0
    assert evidence(20, prior=far, self_score=0, oddness=4).safe < 0


def test_a_phone_line_is_allowed_for_only_if_the_talker_is_wide_band():
    allowing = PRIOR._replace(telephone=0.75)
    for narrow_seconds, is_raised in [(0, True), (30, False)]:
        plain, allowed = (
            evidence(band=TELEPHONE, prior=prior, narrow_seconds=narrow_seconds).safe
            for prior in (PRIOR, allowing)
        )
        assert (allowed > plain) == is_raised
    assert evidence(prior=allowing) == evidence()
