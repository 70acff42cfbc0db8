"""Each allowance in the threshold, on made-up scores where it alone differs."""

import numpy as np
import pytest

from sklearn_talker import make_recipe
from sklearn_talker.decisions._backend import Backend
from sklearn_talker.decisions._evidence import Claims, Prior
from sklearn_talker.decisions._neighbours import neighbours_of
from sklearn_talker.decisions._network import COSINE_PRIOR
from sklearn_talker.decisions._rehearsal import usual_prior
from sklearn_talker.decisions._state import State
from sklearn_talker.decisions._voices import Voices
from sklearn_talker.features import NARROW, TELEPHONE, WIDE

PRIOR = Prior(spread=0.04, worst=0.5, worst_if_damaged=0.6, half_seconds=4)
CLAIM = Claims(np.array([4.0]), np.array([WIDE]))


def evidence(
    n_others=0,
    *,
    others="trained",
    band=WIDE,
    seconds=4,
    prior=PRIOR,
    enrolled=30,
    oddness=0,
    is_network=False,
    **talker,
):
    """Weigh a score of 0.3 as a newcomer, who is like the others but for `talker`."""
    voices = Voices.blank([None] * (1 + n_others), is_trained=others == "trained")
    voices.seconds[:], voices.self_score[:], voices.traits[:, -2] = 30, 0.3, 25
    voices.seconds[0], voices.traits[0, 20] = enrolled, oddness
    for name, value in ({"is_trained": False} | talker).items():
        getattr(voices, name)[0] = value
    scores = np.array([[0.3, *np.linspace(-0.05, 0.05, n_others)]])
    backend = {"network" if is_network else "trained": Backend(None, prior)}
    state = State(voices, **backend, n_training_talkers=20)
    claims = Claims(np.array([seconds]), np.array([band]))
    weighed = state.evidence([scores[:, :1]], [scores], claims, voices.take([0]))
    return weighed._make(column.item() for column in weighed)


def doubt(weighed):
    """Return how far a trial was moved from its local evidence to the worst case."""
    return (weighed.local - weighed.safe) / (weighed.local - weighed.worst)


@pytest.mark.parametrize(
    "warning",
    [{"self_score": 0.5}, {"self_score": 0}, {"oddness": 4}, {"kinship": 0.3}],
)
def test_each_sign_of_a_telling_place_raises_the_worst_case(warning):
    assert evidence(20, **warning).worst < evidence(20).worst - 1


def test_a_sound_lowers_the_bar_only_if_the_scorer_cuts_it(background_only, calls):
    deaf = (
        make_recipe()
        .set_params(detector__voice_share=0)
        .fit(calls.X[:12], calls.y[:12])
    )
    assert usual_prior(deaf).per_murk == 0
    cutting = PRIOR._replace(per_murk=background_only.state_.trained.prior.per_murk)
    clean, murky, drowned = (
        evidence(20, prior=cutting, murk=murk, seconds=99).worst
        for murk in (0, 0.45, 0.8)
    )
    assert clean + 1 < murky == drowned


def test_a_talker_with_no_training_near_them_is_the_most_remote():
    assert evidence().worst == evidence(20, oddness=8).worst < evidence(20).worst


def test_narrow_and_then_shrill_speech_meet_higher_worst_cases():
    changes = {}, {"band": NARROW}, {"narrow_seconds": 30}, {"shrillness": 0.3}
    usual, claim, talker, shrill = (evidence(self_score=0, **c).safe for c in changes)
    assert usual - 1 > claim == talker > shrill + 1
    assert evidence(self_score=0, traits=0).safe == talker  # clipped


def test_a_short_claim_lowers_the_bar_less_the_more_may_sound_behind_it():
    def worst(**talker):
        return evidence(20, seconds=0.4, **talker).worst

    assert worst(is_trained=True) - 1 > worst() > worst(murk=0.3) + 1
    assert worst(echo=0.3) == worst(murk=0.3)
    assert evidence(20).worst == evidence(20, murk=0.3).worst


def test_one_word_of_enrollment_is_not_scaled_up_further_for_a_network():
    word, phrase, ample = (
        evidence(prior=COSINE_PRIOR, is_network=True, self_score=0, enrolled=s).worst
        for s in (0.4, 0.9, 30)
    )
    assert word == phrase > ample


WARNINGS = [
    {"self_score": 0.6},
    {"murk": 0.2},
    {"echo": 0.15},
    {"oddness": 4},
]


@pytest.mark.parametrize("others", ["trained", "later"])
@pytest.mark.parametrize("warning", WARNINGS)
def test_what_the_neighbours_do_not_share_adds_doubt(warning, others):
    usual, odd = evidence(20, others=others), evidence(20, others=others, **warning)
    assert doubt(odd) > doubt(usual) + 0.2


@pytest.mark.parametrize("measure", ["murk", "echo", "shrillness"])
def test_what_the_neighbours_share_adds_none(measure):
    voices = Voices.blank([None] * 9)
    getattr(voices, measure)[:] = 0.3
    network = measure == "shrillness"
    assert neighbours_of(voices.take([0]), voices, has_network=network).doubt < 0.1


def test_a_newcomer_who_scores_unlike_the_training_is_doubted():
    assert doubt(evidence(20, kinship=0.7)) > doubt(evidence(20)) + 0.2


@pytest.mark.parametrize("warning", [*WARNINGS, {"kinship": 0.5}])
def test_a_talker_of_the_training_is_doubted_only_for_a_reason(warning):
    assert doubt(evidence(20, is_trained=True)) < 0.05
    assert doubt(evidence(20, is_trained=True, **warning)) > 0.25


def test_the_scorer_discounts_a_room_that_it_was_trained_on():
    known, new = (evidence(20, is_trained=k, echo=0.1) for k in (True, False))
    assert doubt(known) < doubt(new) - 0.2


def test_a_network_is_doubted_for_shrillness_and_not_for_a_sound_or_an_echo():
    assert doubt(evidence(20, is_network=True, shrillness=0.1)) > 0.6
    noisy = evidence(20, is_network=True, murk=0.3, echo=0.3)
    assert noisy == evidence(20, is_network=True)


def test_one_of_few_training_talkers_is_judged_more_by_surroundings():
    few, many = (evidence(n, is_trained=True, oddness=3) for n in (8, 20))
    assert doubt(few) > doubt(many) + 0.2


def test_a_varied_training_excuses_a_talkers_own_oddness():
    def doubted(scatter):
        voices = Voices.blank([None] * 21, is_trained=True)
        voices.self_score[:], voices.traits[0, 0] = 0.3, 3
        voices.traits[1:, 1] = scatter * np.resize([-1, 1], 20)
        return neighbours_of(voices.take([0]), voices).doubt.item()

    assert doubted(3) < 0.2 < doubted(1)


def test_a_crowd_does_not_push_out_the_training_talkers():
    voices = Voices.blank([None] * 5000, is_trained=np.arange(5000) < 20)
    neighbours = neighbours_of(voices.take([-1]), voices)
    assert neighbours.trained.sum() == 20 and len(neighbours.candidates) < 300


def test_even_a_typical_newcomer_is_doubted_a_little():
    assert 0.05 < doubt(evidence(20)) < 0.2
    assert doubt(evidence(20, is_network=True)) > 0.25


def test_doubt_grows_until_the_neighbours_count_for_nothing():
    safe = [evidence(20, oddness=distance).safe for distance in (0, 3, 5, 7)]
    assert (np.diff(safe) < 0).all()
    assert safe[-1] == pytest.approx(evidence().safe)


def test_harsh_neighbours_overrule_the_worst_case_only_near_the_training():
    wide = PRIOR._replace(spread=0.3, worst=-0.3)
    near, far = (evidence(20, others=o, prior=wide) for o in ("trained", "later"))
    assert near.safe < near.local + 0.2 < near.worst - 1
    assert far.safe == pytest.approx(far.worst) and far.local < far.worst - 1


def test_doubt_grows_faster_without_a_self_score():
    blind, seen = (evidence(20, oddness=3, self_score=score) for score in (0, 0.3))
    assert doubt(blind) > doubt(seen) + 0.3


def test_training_talkers_from_elsewhere_do_not_outrank_a_few_local_voices():
    voices = Voices.blank([None] * 43, is_trained=np.arange(43) > 2)
    voices.seconds[:], voices.traits[:3, 0], voices.traits[:3, 1] = 30, 50, [0, -2, 2]
    state = State(voices, Backend(None, PRIOR), n_training_talkers=40)

    def local(best):
        scores = np.array([[0.3, 0.02, 0, *np.linspace(-0.1, best, 40)]])
        return state.evidence([scores[:, :1]], [scores], CLAIM, voices.take([0])).local

    assert local(0.1) == pytest.approx(local(0.02), abs=0.1)


def fused(seconds, n_training_talkers, **raised):
    """Weigh a claim by both backends, after raising the talker's score in one."""
    voices = Voices.blank([None] * 9, is_trained=True)
    voices.seconds[:] = 30
    backends = Backend(None, PRIOR), Backend(None, PRIOR)
    state = State(voices, *backends, n_training_talkers=n_training_talkers)
    tables = [
        np.array([[0.1 + raised.get(name, 0), *np.linspace(-0.05, 0.05, 8)]])
        for name in ("trained", "network")
    ]
    claims = CLAIM._replace(seconds=np.array([seconds]))
    return state.evidence([t[:, :1] for t in tables], tables, claims, voices.take([0]))


def test_the_network_leads_the_fusion_unless_the_claim_is_one_short_word():
    for seconds, leader, other in [
        (0.4, "trained", "network"),
        (2, "network", "trained"),
    ]:
        first, second = (fused(seconds, 9, **{name: 0.1}) for name in (leader, other))
        assert first.local > second.local + 0.5


def test_a_scorer_of_few_talkers_ranks_but_does_not_decide():
    for n_talkers, decides in [(5, False), (6, True)]:
        plain, raised = fused(1, n_talkers), fused(1, n_talkers, trained=0.3)
        assert raised.local > plain.local + 0.5
        assert (raised.safe > plain.safe) == decides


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
