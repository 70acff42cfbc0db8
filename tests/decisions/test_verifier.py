"""The verifier's mechanics, on synthetic speech."""

import numpy as np
import pytest
import scipy.signal
import soxr
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from sklearn_talker import TalkerVerifier, Utterance, score_trials

TIME = np.arange(32000) / 16000
NOISE = np.random.default_rng(0).normal(size=len(TIME))


def tones(*frequencies):
    return sum(np.sin(2 * np.pi * f * TIME) / k for k, f in enumerate(frequencies, 1))


NOT_SPEECH = {
    "silence": 0 * TIME,
    "offset": 1 + 0 * TIME,
    "white noise": NOISE,
    "rumble": scipy.signal.lfilter([0.1], [1, -0.99], NOISE),
    "bursts": NOISE * (tones(3) > 0),
    "hum": tones(50, 100, 150, 200, 250),
    "buzzer": tones(*range(120, 4000, 120)),
    "pulsed buzzer": tones(*range(120, 4000, 120)) * (tones(2) > 0),
    "throbbing hum": tones(*range(100, 1300, 100)) * (1.1 + tones(3)),
    "tone": tones(440),
    "key press": tones(697, 1209),
    "beeps": tones(800) * (tones(3) > 0),
    "sweep": scipy.signal.chirp(TIME, 100, 2, 3000),
    "one sample": np.ones(1),
}


def test_the_enrolled_are_accepted_as_themselves_only(verifier, voices):
    assert verifier.verify(voices.claims, voices.claimed).all()
    assert not verifier.verify(voices.claims, np.roll(voices.claimed, 2)).any()
    assert_array_equal(verifier.identify(voices.claims), voices.claimed)


def test_a_stranger_is_unknown_but_predict_must_choose(verifier, voices):
    assert set(verifier.identify(voices.stranger)) == {None}
    assert set(verifier.set_params(unknown_label="?").identify(voices.stranger)) == {
        "?"
    }
    assert set(verifier.predict(voices.stranger)) <= set(voices.enrolled)


def test_the_threshold_follows_the_false_accept_rate(verifier):
    rates = [0.5, 0.05, 0.01, 1e-3, 1e-6]
    thresholds = [verifier.set_params(false_accept_rate=r).threshold_ for r in rates]
    assert (np.diff(thresholds) > 0).all()


def test_identify_shares_the_false_accept_rate_among_the_talkers(verifier, voices):
    verifier.set_params(false_accept_rate=0.9 / 3)
    expected = (
        verifier.score_samples(voices.stranger).max(axis=1) >= verifier.threshold_
    )
    verifier.engine_ = verifier.engine_._replace(prompt=None)
    names = verifier.set_params(false_accept_rate=0.9, lexicon=None).identify(
        voices.stranger
    )
    assert_array_equal(np.isin(names, voices.enrolled), expected)


@pytest.mark.parametrize("hiss", [0, 0.05])
@pytest.mark.parametrize("sound", NOT_SPEECH)
def test_what_is_not_speech_is_refused_at_any_ratio(verifier, voices, sound, hiss):
    engine = verifier.engine_
    lenient = [c._replace(tail=c.tail - 1e9) for c in engine.calibrations]
    verifier.engine_ = engine._replace(calibrations=lenient, prompt=None)
    samples = 0.1 * (NOT_SPEECH[sound] + hiss * NOISE[::-1][: len(NOT_SPEECH[sound])])
    X = [Utterance(samples, sample_rate=16000), voices.stranger[0]]
    assert verifier.set_params(lexicon=None).verify(X, voices.enrolled[0]).tolist() == [
        False,
        True,
    ]
    assert verifier.identify(X)[0] is None
    with pytest.raises(ValueError, match="no speech"):
        verifier.enroll(X[:1], "nobody")


def test_the_right_talker_with_other_words_is_refused(verifier, voices):
    misread = [
        Utterance(u.data, sample_rate=u.sample_rate, transcript="six six six six")
        for u in voices.claims
    ]
    assert not verifier.verify(misread, voices.claimed).any()


def test_enroll_and_forget_leave_other_scores_alone(verifier, voices):
    before = verifier.score_samples(voices.claims)
    verifier.enroll(voices.stranger[1:], "ada")
    assert verifier.classes_.tolist() == ["ada", *voices.enrolled]
    assert_array_equal(verifier.score_samples(voices.claims)[:, 1:], before)
    assert verifier.predict(voices.stranger[:1]) == "ada"
    verifier.forget("ada").forget(voices.enrolled[0])
    assert_array_equal(verifier.score_samples(voices.claims), before[:, 1:])


def test_enrolling_in_parts_is_enrolling_at_once(verifier, voices):
    verifier.enroll(voices.stranger, "a").enroll(voices.stranger[:3], "b")
    scores = verifier.enroll(voices.stranger[3:], "b").score_samples(voices.claims)
    assert_allclose(scores[:, 0], scores[:, 1], atol=1e-4)


def test_a_recording_without_speech_adds_nothing_to_a_voiceprint(verifier, voices):
    hiss = Utterance(0.01 * NOISE, sample_rate=16000)
    verifier.enroll(voices.stranger, "a").enroll([hiss, *voices.stranger], "b")
    scores = verifier.score_samples([hiss, *voices.claims])
    assert_array_equal(scores[:, 0], scores[:, 1])


def test_a_prompt_with_untrained_phones_is_refused(voices):
    lexicon = voices.lexicon | {"mush": "M AH SH"}
    verifier = TalkerVerifier(lexicon=lexicon).fit(voices.X[::4], voices.y[::4])
    with pytest.raises(ValueError, match=r"'mush' in utterance 0.*\['M', 'SH'\]"):
        verifier.verify([said(voices.X[0].data, transcript="mush")], voices.y[0])


def test_a_verifier_can_start_with_nobody_enrolled(verifier, voices):
    for talker in voices.enrolled:
        verifier.forget(talker)
    assert verifier.score_samples(voices.claims).shape == (len(voices.claims), 0)
    assert set(verifier.identify(voices.claims)) == {None}
    assert verifier.enroll(voices.stranger, 7).classes_.tolist() == [7]


def test_scores_ignore_the_batch_and_the_number_of_jobs(verifier, voices):
    scores = verifier.score_samples(voices.claims)
    loud = voices.stranger[0].with_data(1000 * voices.stranger[0].data)
    assert_allclose(
        verifier.score_samples([loud, voices.claims[2]])[1], scores[2], atol=1e-4
    )
    again = clone(verifier).set_params(n_jobs=2).fit(voices.X, voices.y)
    assert_array_equal(again.score_samples(voices.claims), scores)
    assert again.threshold_ == verifier.threshold_


@pytest.mark.parametrize("container_rate", [8000, 16000])
def test_narrow_band_claims_go_to_a_system_of_their_own(
    verifier, voices, container_rate
):
    def narrowed(u):
        samples = soxr.resample(u.data, 16000, 8000)
        return u.with_data(soxr.resample(samples, 8000, container_rate), container_rate)

    narrow = [narrowed(u) for u in voices.claims]
    assert verifier.verify(narrow, voices.claimed).all()
    verifier.enroll([narrowed(u) for u in voices.stranger[1:]], "ada")
    wide_claim, narrow_claim = voices.stranger[0], narrowed(voices.stranger[0])
    scores = verifier.score_samples([wide_claim, narrow_claim])[:, 0]
    assert scores[0] == pytest.approx(scores[1], rel=0.05)


@pytest.mark.parametrize("n_talkers", [1, 5])
def test_too_few_talkers_score_but_do_not_decide(voices, n_talkers):
    rows = np.isin(voices.y, sorted(set(voices.y))[:n_talkers])
    verifier = TalkerVerifier().fit(voices.X[rows], voices.y[rows])
    assert np.isfinite(verifier.score_samples(voices.claims)).all()
    with pytest.raises(ValueError, match=f"{6 - n_talkers} more.*background_talkers"):
        verifier.verify(voices.claims[:1], voices.claimed[:1])


def test_a_trial_list_enrolls_its_files_on_a_copy(verifier, voices, unchanged):
    audio = {"first": voices.stranger[0], "same": voices.stranger[1]}
    trials = [("first", "same"), ("first", "other")]
    with unchanged(verifier):
        same, other = score_trials(
            verifier, trials, audio | {"other": voices.claims[0]}
        )
    assert same > other


def said(samples, rate=16000, transcript="one"):
    return Utterance(samples, sample_rate=rate, transcript=transcript)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda v, u, t: v.verify([u], ["nobody"]), "'nobody' is not enrolled"),
        (lambda v, u, t: v.forget("nobody"), "'nobody' is not enrolled"),
        (lambda v, u, t: v.verify([u, u], [t]), "2 recordings but 1"),
        (lambda v, u, t: v.verify(u, t), "one Utterance"),
        (lambda v, u, t: v.enroll("claim.wav", t), "one path"),
        (lambda v, u, t: v.enroll([], t), "empty"),
        (lambda v, u, t: v.enroll([u], 7), "all text or all numbers"),
        (lambda v, u, t: v.enroll([u], [t]), "talker must be"),
        (
            lambda v, u, t: v.enroll([u, said(NOISE * np.nan)], "new"),
            "utterance 1.*NaN",
        ),
        (lambda v, u, t: v.enroll([u, u.data], t), "utterance 1.*no sample rate"),
        (lambda v, u, t: v.enroll([u, said(np.ones((9000, 2)))], t), "stereo"),
        (lambda v, u, t: v.verify([u, said(NOISE, 6000)], t), "utterance 1.*6000 Hz"),
        (
            lambda v, u, t: v.verify([u, said(NOISE, 16000, None)], t),
            "1 has no transcr",
        ),
        (
            lambda v, u, t: v.verify([said(NOISE, 16000, "ten")], t),
            "'ten' in utterance 0",
        ),
        (lambda v, u, t: v.fit([u], [t]), "None of the background_talkers"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(
    verifier, voices, unchanged, mistake, message
):
    with unchanged(verifier), pytest.raises(ValueError, match=message):
        mistake(verifier, voices.claims[0], voices.enrolled[0])
