"""The guards that keep strangers out. Most use a network whose cosines are known."""

from copy import copy

import numpy as np
import pytest
from scipy.signal import fftconvolve
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from sklearn_talker import (
    GMM,
    MFCC,
    TalkerVerifier,
    Utterance,
    VerificationClassifier,
    change_speed,
    is_speech,
)
from sklearn_talker.decisions import _rehearsal, _training
from sklearn_talker.decisions._network import _probes
from sklearn_talker.decisions._surroundings import is_high

HISS = [
    Utterance(noise, sample_rate=16000, source="hiss.wav")
    for noise in np.random.default_rng(0).normal(0, 0.01, (3, 32000))
]


def enroll(verifier, say, talkers, place="home"):
    for talker in talkers:
        verifier.enroll(say(talker, place)[:4], talker)
    return verifier


def strangers(say, place):
    return [claim for talker in (9, 10, 11) for claim in say(talker, place)[:4]]


def test_a_lone_talker_gets_the_bar_of_the_worst_surroundings(untrained, say):
    enroll(untrained, say, [0], "hum")
    assert not untrained.verify(strangers(say, "hum"), 0).any()
    assert untrained.verify(say(0, "hum")[4:], 0).all()


@pytest.mark.parametrize("are_enrolled", [True, False])
def test_local_voices_relax_the_bar_until_they_are_forgotten(
    untrained, say, are_enrolled
):
    claims, others = say(0)[4:], range(1, 9)
    assert not enroll(untrained, say, [0]).verify(claims, 0).any()
    if are_enrolled:
        enroll(untrained, say, others)
    else:
        X = [recording for talker in others for recording in say(talker)]
        untrained.add_local_voices(X, np.repeat(others, 6))
        assert untrained.classes_.tolist() == [0]
        assert set(untrained.identify(say(1))) == {None}
    assert untrained.verify(claims, 0).all()
    assert not untrained.verify(strangers(say, "home"), 0).any()
    for talker in others:
        untrained.forget(talker)
    assert not untrained.verify(claims, 0).any()


def test_local_voices_show_what_their_place_adds(untrained, say):
    enroll(untrained, say, range(6), "hum")
    assert not untrained.verify(strangers(say, "hum"), 0).any()
    assert set(untrained.identify(strangers(say, "hum"))) == {None}
    assert untrained.verify(say(0, "hum")[4:], 0).all()


def test_voices_from_elsewhere_do_not_lower_the_bar(untrained, say):
    enroll(untrained, say, range(1, 9))
    enroll(untrained, say, [0], "hum")
    assert not untrained.verify(strangers(say, "hum"), 0).any()
    assert untrained.verify(say(0, "hum")[4:], 0).all()
    assert "more local voices" in untrained.report()["advice"][0]


def test_one_talker_of_the_training_may_be_in_an_odd_place(network, say):
    X = say(0, "hum") + [recording for t in range(1, 7) for recording in say(t)]
    light = make_pipeline(MFCC(), VerificationClassifier(GMM(4)))
    verifier = TalkerVerifier(estimator=light, embedding=network)
    verifier.fit(X, np.repeat(range(7), 6))
    assert not verifier.verify(strangers(say, "hum"), 0).any()
    assert verifier.verify(say(0, "hum")[:2], 0).all()


def test_one_person_enrolled_many_times_counts_once(untrained, say):
    claims = strangers(say, "hum")
    once = enroll(untrained, say, [0, 1], "hum").score_samples(claims)[:, 0]
    for alias in range(20, 32):
        untrained.enroll(say(1, "hum")[:4], alias)
    assert np.mean(untrained.score_samples(claims)[:, 0] - once) < 0.1
    assert untrained.report()["local_voices"][0] <= 1
    assert not untrained.verify(claims, 0).any()


def test_junk_does_not_lower_the_bar(untrained, say):
    enroll(untrained, say, [0, 1, 2], "hum")
    with pytest.raises(ValueError, match="no speech"):
        untrained.add_local_voices(HISS, [20, 21, 22])
    for talker in range(3, 9):  # speech played backwards, which resembles no voice
        samples = np.hstack([u.data for u in say(talker)])[:40000][::-1]
        untrained.enroll([Utterance(samples, sample_rate=16000)], talker)
    assert not untrained.verify(strangers(say, "hum"), 0).any()


def test_a_voice_unlike_those_of_the_training_gets_no_help_from_them(verifier, voices):
    alien = change_speed(voices.stranger, 0.6)
    verifier.enroll(voices.stranger, "usual").enroll(alien, "alien").forget("usual")
    assert verifier.state_.voices.kinship[-1] < 0.8

    # With surroundings just like the training's, only their kinship can tell.
    known = verifier.state_.voices
    traits = np.vstack([known.traits[:-1], known.traits[:-1].mean(axis=0)])
    scores = []
    for kinship in (1, 0.25):
        kinships = np.append(known.kinship[:-1], kinship)
        changed = known._replace(traits=traits, kinship=kinships)
        verifier.state_ = verifier.state_._replace(voices=changed)
        scores.append(verifier.report()["local_voices"][0])
    assert scores[0] >= 5 and scores[1] == 0


def evidence_with(verifier, claims, **changes):
    """Return the scores after a change to what is known of strangers."""
    twin, backend = copy(verifier), verifier.state_.trained
    backend = backend._replace(prior=backend.prior._replace(**changes))
    twin.state_ = twin.state_._replace(trained=backend)
    return twin.score_samples(claims)


def test_a_newcomer_pays_for_what_newcomers_share(verifier, voices):
    verifier.enroll(voices.stranger, "a")
    known = verifier.state_.voices
    traits = np.vstack([known.traits[:-1], known.traits[:-1].mean(axis=0)])
    typical = known._replace(traits=traits, kinship=np.ones(len(traits)))
    verifier.state_ = verifier.state_._replace(voices=typical)
    free, paid = (evidence_with(verifier, voices.claims, newcomer=n) for n in (0, 0.1))
    assert (free[:, 0] - paid[:, 0]).min() > 0.3
    assert (free[:, 1:] == paid[:, 1:]).all()


def test_one_of_few_training_talkers_has_no_kinship(verifier, voices):
    own = voices.X[voices.y == voices.enrolled[0]]
    backend = verifier.state_.trained._replace(usual_likeness=99)
    verifier.state_ = verifier.state_._replace(trained=backend)
    known = verifier.enroll(own, voices.enrolled[0]).enroll(own, "new").state_.voices
    assert (known.kinship[:-1] == 1).all() and known.kinship[-1] < 0.1


def test_the_recipe_has_two_views_on_a_phone_line(fitted):
    bands = fitted.state_.trained.scorer["scorer"].estimator_.estimators_
    assert [len(fusion.estimators_) for fusion in bands] == [2, 3, 3]


def test_few_training_talkers_widen_the_spread(calls, background_only, monkeypatch):
    monkeypatch.setattr(_rehearsal, "_UNMET_TWINS", 0)
    bold = clone(background_only).fit(calls.X, calls.y)
    spreads = [v.state_.trained.prior.spread for v in (bold, background_only)]
    assert spreads[1] > 1.4 * spreads[0]


def test_a_sound_or_an_echo_behind_an_enrollment_is_measured(untrained, say):
    rng = np.random.default_rng(0)
    room = np.append(1, rng.normal(size=8000) * np.logspace(0, -3, 8000) / 24)
    changes = [
        lambda x: x,
        lambda x: x + x.std() / 3 * np.sin(0.2 * np.arange(len(x))),
        lambda x: fftconvolve(x, room),
    ]
    for talker, change in enumerate(changes):
        untrained.enroll([u.with_data(change(u.data)) for u in say(0)], talker)
    voices = untrained.state_.voices
    assert voices.murk[1] > voices.murk[[0, 2]].max() + 0.05
    assert voices.echo[2] > voices.echo[:2].max() + 0.1


def test_adults_do_not_vouch_for_a_child(untrained, say):
    enroll(untrained, say, range(1, 9)).enroll(change_speed(say(0), 2), 0)
    known = untrained.state_.voices
    assert is_high(known.traits).tolist() == [*[False] * 8, True]

    # With all else just like the adults', only the pitch can tell.
    known.traits[-1, :-1] = known.traits[:-1, :-1].mean(axis=0)
    assert untrained.report()["local_voices"][0] == 0


def test_voices_that_the_network_finds_shrill_get_no_help_from_others(network, say):
    class Puzzled(type(network)):
        """Finds the fast probes, and all who use a voice changer, much alike."""

        def _embed(self, u):
            is_fast = not u.source and not any(u is p for p in _probes())
            is_shrill = is_fast or (u.source or "").endswith("@changer")
            return super()._embed(u) + is_shrill * self._direction(b"shrill")

    verifier = enroll(TalkerVerifier(embedding=Puzzled()), say, range(1, 9))
    enroll(verifier, say, [0], "changer")
    claims = strangers(say, "changer")
    assert not verifier.verify(claims, 0).any()
    assert not verifier.compare(claims[:6], say(0, "changer")).any()
    verifier.state_.voices.shrillness[:] = 0
    assert verifier.verify(claims, 0).any()


def test_identify_shares_the_false_accept_rate_among_the_talkers(untrained, say):
    enroll(untrained, say, range(8))
    claims = strangers(say, "home")
    untrained.set_params(false_accept_rate=0.3)
    scores = untrained.score_samples(claims).max(axis=1)
    is_named = np.isin(untrained.identify(claims), untrained.classes_)
    assert (scores >= untrained.threshold_).mean() > 0.5
    untrained.set_params(false_accept_rate=0.3 / 8)
    assert not (is_named & (scores < untrained.threshold_)).any()


def test_identify_shares_the_rate_among_training_talkers_too(calls):
    verifier = TalkerVerifier(false_accept_rate=0.3).fit(calls.X, calls.y)
    claims = [*calls.stranger, *calls.newcomer]
    scores = verifier.score_samples(claims).max(axis=1)
    is_named = np.isin(verifier.identify(claims), verifier.classes_)
    assert (scores >= verifier.threshold_).mean() > 0.5
    verifier.set_params(false_accept_rate=0.3 / 7)
    assert not (is_named & (scores < verifier.threshold_)).any()


def test_a_generous_rate_still_allows_for_the_surroundings(untrained, say):
    enroll(untrained, say, [0, 1])
    untrained.set_params(false_accept_rate=0.6)
    columns = untrained.explain(strangers(say, "home") + say(0)[4:], 0)
    assert columns["accepted"].any() and not columns["accepted"].all()
    assert (columns["accepted"] == (columns["score"] >= columns["threshold"])).all()


def test_an_embedding_that_finds_all_voices_alike_gets_a_higher_bar(network, say):
    class Uncentred(type(network)):
        def transform(self, X):
            return super().transform(X) + 0.3

    verifier = enroll(TalkerVerifier(embedding=Uncentred()), say, [0], "hum")
    assert not verifier.verify(strangers(say, "home"), 0).any()


@pytest.mark.parametrize("n_trained", [100, 1])
def test_fit_refuses_a_talker_who_is_all_hiss(untrained, say, n_trained, monkeypatch):
    monkeypatch.setattr(_training, "MAX_TALKERS", n_trained)
    for y in ("aaabbb", "bbbaaa"):
        with pytest.raises(ValueError, match=rf"'{y[3]}'.*no speech.*hiss\.wav"):
            untrained.fit(say(0)[:3] + HISS, list(y))


def test_the_recipe_refuses_a_talker_who_is_all_hiss(calls):
    with pytest.raises(ValueError, match=r"9.*no speech.*hiss\.wav"):
        TalkerVerifier().fit([*calls.X, *HISS], [*calls.y, 9, 9, 9])


def test_a_background_talker_who_is_all_hiss_is_passed_over(untrained, say):
    untrained.set_params(background_talkers=["b"]).fit(
        say(0)[:3] + HISS, list("aaabbb")
    )
    assert untrained.state_.voices.labels.tolist() == ["a"]


def test_an_enrollment_of_two_people_is_refused_by_name(untrained, say, unchanged):
    enroll(untrained, say, [0])
    with unchanged(untrained):
        with pytest.raises(ValueError, match="different people") as error:
            untrained.enroll(say(1)[:3] + say(2)[:3], 1)
        with pytest.raises(ValueError, match=r"3@home.*different people"):
            untrained.enroll(say(3)[:3], 0)
    groups = str(error.value).split("another in")
    assert sorted(group.count("1@home") for group in groups) == [0, 3]


def test_another_person_cannot_be_added_a_little_at_a_time(untrained, say):
    enroll(untrained, say, [0]).enroll(say(0)[4:5], 0)
    with pytest.raises(ValueError, match="different people"):
        untrained.enroll(say(3)[:1], 0)


def test_music_between_the_words_is_not_a_second_person(untrained, say):
    chord = np.sin(np.outer(np.arange(64000), [0.1, 0.126, 0.15])).sum(axis=1)
    chord *= np.abs(np.sin(np.arange(64000) / 2000)) / 8  # a steady one would be cut
    X = [u.with_data(np.append(u.data, u.data.std() * chord)) for u in say(0)[:4]]

    class Deaf(type(untrained.embedding)):
        """Hears one other voice in everything that is not speech."""

        def transform(self, X):
            return np.where(is_speech(X)[:, None], 1, np.eye(256)[0])

    assert TalkerVerifier(embedding=Deaf()).enroll(X, 0).classes_.tolist() == [0]


def test_too_little_speech_is_refused_unless_it_adds_to_more(untrained, say):
    word = [say(0)[0].with_data(say(0)[0].data[:16000])]
    with pytest.raises(ValueError, match=r"too little speech.*0@home"):
        untrained.enroll(word, 0)
    with pytest.raises(ValueError, match=r"too little speech.*0@home"):
        untrained.fit(word, [0])
    before = enroll(untrained, say, [0]).report()["seconds"]
    assert untrained.enroll(word, 0).report()["seconds"] > before


def test_a_background_talker_who_enrolls_starts_afresh(verifier, voices):
    expected = copy(verifier).forget(voices.background[0]).enroll(voices.stranger, "z")
    verifier.enroll(voices.stranger, voices.background[0])
    assert verifier.score_samples(voices.claims) == pytest.approx(
        expected.score_samples(voices.claims)
    )


def test_the_training_talkers_are_sampled(untrained, say, monkeypatch):
    monkeypatch.setattr(_training, "MAX_TALKERS", 4)
    X, samples = [say(talker)[0] for talker in range(12)], set()
    for seed in range(3):
        untrained.set_params(background_talkers=range(2, 12), random_state=seed)
        labels = untrained.fit(X, list(range(12))).state_.voices.labels.tolist()
        assert len(labels) == 4 and labels[:2] == [0, 1]  # the enrolled come first
        samples.add(tuple(labels))
    assert len(samples) > 1
    untrained.set_params(background_talkers=None).fit(X, list(range(12)))
    assert untrained.state_.voices.is_trained.sum() == 4
    assert untrained.predict(X).tolist() == list(range(12))
