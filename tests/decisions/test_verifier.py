"""The verifier's mechanics, on synthetic speech."""

import io
import random
import tracemalloc
from copy import copy

import numpy as np
import pandas as pd
import pytest
import scipy.signal
import soundfile
import soxr
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from sklearn_talker import AudioFile, TalkerVerifier, Utterance, join_utterances
from sklearn_talker.decisions import _claims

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


@pytest.mark.parametrize("rate", [0, 1, 5, np.nan])
def test_an_impossible_rate_gives_no_threshold(verifier, rate):
    with pytest.raises(ValueError, match="false_accept_rate must be"):
        verifier.set_params(false_accept_rate=rate).threshold_  # noqa: B018


def without_words(verifier):
    verifier.state_ = verifier.state_._replace(words=None, lexicon=None)
    return verifier.set_params(lexicon=None)


@pytest.mark.parametrize("hiss", [0, 0.05])
@pytest.mark.parametrize("sound", NOT_SPEECH)
def test_what_is_not_speech_is_refused_at_any_ratio(
    verifier, voices, sound, hiss, monkeypatch
):
    monkeypatch.setattr(_claims, "least_evidence", lambda *_: -np.inf)
    samples = 0.1 * (NOT_SPEECH[sound] + hiss * NOISE[::-1][: len(NOT_SPEECH[sound])])
    X = [Utterance(samples, sample_rate=16000), voices.stranger[0]]
    columns = without_words(verifier).explain(X, voices.enrolled[0])
    assert columns["reason"].tolist() == ["no speech", "accepted"]
    assert columns["accepted"].tolist() == [False, True]
    assert verifier.identify(X[:1])[0] is None
    with pytest.raises(ValueError, match="no speech"):
        verifier.enroll(X[:1], "nobody")


def test_the_right_talker_with_other_words_is_refused(verifier, voices):
    misread = [
        Utterance(u.data, sample_rate=u.sample_rate, transcript="six six six six")
        for u in voices.claims
    ]
    assert not verifier.verify(misread, voices.claimed).any()


def test_forgetting_a_newcomer_restores_the_scores(verifier, voices):
    before = verifier.score_samples(voices.claims)
    verifier.enroll(voices.stranger[1:], "ada")
    assert verifier.classes_.tolist() == ["ada", *voices.enrolled]
    assert verifier.predict(voices.stranger[:1]) == "ada"
    assert_array_equal(verifier.forget("ada").score_samples(voices.claims), before)
    assert verifier.forget(voices.enrolled[0]).classes_.tolist() == voices.enrolled[1:]
    assert_array_equal(verifier.predict(voices.claims[2:]), voices.claimed[2:])


def test_enrolling_in_parts_is_enrolling_at_once(verifier, voices):
    whole = copy(verifier).enroll(voices.stranger, "a")
    verifier.enroll(voices.stranger[:3], "a").enroll(voices.stranger[3:], "a")
    raw = [v.state_.trained.scores(voices.claims) for v in (whole, verifier)]
    assert_allclose(*raw, atol=1e-3)  # a voiceprint is rounded to bytes
    assert_allclose(*(v.state_.voices.traits for v in (whole, verifier)), atol=1e-4)
    assert_allclose(whole.report()["seconds"], verifier.report()["seconds"])


def test_a_recording_without_speech_adds_nothing_to_a_voiceprint(verifier, voices):
    hiss = Utterance(0.01 * NOISE, sample_rate=16000)
    clean = copy(verifier).enroll(voices.stranger, "a")
    verifier.enroll([hiss, *voices.stranger], "a")
    X = [hiss, *voices.claims]
    assert_array_equal(verifier.score_samples(X), clean.score_samples(X))


def test_a_prompt_with_untrained_phones_is_refused(voices, verifier):
    with pytest.raises(ValueError, match=r"'mush' in utterance 0.*\['M', 'SH'\]"):
        verifier.verify([said(voices.X[0].data, transcript="mush")], voices.y[0])


def test_a_verifier_can_start_with_nobody_enrolled(verifier, voices):
    for talker in voices.enrolled:
        verifier.forget(talker)
    assert verifier.score_samples(voices.claims).shape == (len(voices.claims), 0)
    assert set(verifier.identify(voices.claims)) == {None}
    assert verifier.enroll(voices.stranger, 7).classes_.tolist() == [7]


def test_scores_ignore_the_batch(verifier, voices):
    scores = verifier.score_samples(voices.claims)
    loud = voices.stranger[0].with_data(1000 * voices.stranger[0].data)
    assert_allclose(
        verifier.score_samples([loud, voices.claims[2]])[1], scores[2], atol=1e-4
    )


def test_results_ignore_the_number_of_jobs(background_only, calls):
    first = copy(background_only).enroll(calls.newcomer, 7)
    again = clone(first).set_params(n_jobs=2).fit(calls.X, calls.y)
    again.enroll(calls.newcomer, 7)
    assert_array_equal(*(v.score_samples(calls.claims) for v in (first, again)))
    assert again.threshold_ == first.threshold_
    assert again.state_.training_digest == first.state_.training_digest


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
    scores = verifier.state_.trained.scores([wide_claim, narrow_claim])[:, -1]
    assert scores[0] == pytest.approx(scores[1], rel=0.05)
    assert verifier.report()["bandwidth"].tolist() == ["narrow", *["wide"] * 3]


@pytest.mark.parametrize("n_talkers", [1, 5])
def test_too_few_talkers_score_but_do_not_decide(calls, voices, n_talkers):
    rows = np.flatnonzero(calls.y < n_talkers)[::3]
    verifier = TalkerVerifier().fit(calls.X[rows], calls.y[rows])
    assert verifier.threshold_ == np.inf
    scores, raw = verifier.score_samples, verifier.state_.trained.scores
    orders = (score(voices.claims).argsort(axis=None) for score in (scores, raw))
    assert_array_equal(*orders)
    assert np.isfinite(scores(voices.claims)).all()
    with pytest.raises(ValueError, match=f"{6 - n_talkers} more.*background_talkers"):
        verifier.verify(voices.claims[:1], 0)
    with pytest.raises(ValueError, match=f"{6 - n_talkers} more"):
        verifier.compare(voices.claims[:1], voices.claims[1:2])


def test_explain_gives_the_first_reason_to_refuse(verifier, voices):
    own, hiss = voices.claims[0], said(0.01 * NOISE)
    X, wrong = [own, own, voices.claims[-1], hiss], "six six six six"
    prompts = [own.transcript, wrong, wrong, wrong]
    table = pd.DataFrame(verifier.explain(X, voices.claimed[0], prompts=prompts))
    assert list(table) == ["accepted", "reason", "score", "threshold", "seconds"]
    reasons = ["accepted", "wrong words", "other voice", "no speech"]
    assert table["reason"].tolist() == reasons
    accepted = verifier.verify(X, voices.claimed[0], prompts=prompts)
    assert accepted.tolist() == table["accepted"].tolist() == [True, *[False] * 3]
    assert_allclose(table["score"], verifier.score_samples(X)[:, 0], atol=1e-4)
    assert_allclose(table["threshold"], verifier.threshold_)
    assert 1 < table["seconds"][0] <= len(own.data) / 16000
    assert table["seconds"][3] == 0


@pytest.mark.parametrize(
    "form",
    [
        lambda path: [path],
        lambda path: [str(path)],
        lambda path: [path.read_bytes()],
        lambda path: [io.BytesIO(path.read_bytes())],
        lambda path: [AudioFile(path, transcript="six")],
        lambda path: pd.DataFrame({"audio": [str(path)]}),
        lambda path: pd.Series([path.read_bytes()], index=[7]),
        lambda path: soundfile.read(path)[0][None],
    ],
)
def test_every_form_of_a_recording_takes_a_prompt(verifier, voices, tmp_path, form):
    claim, talker = voices.claims[0], voices.claimed[0]
    soundfile.write(tmp_path / "a.wav", claim.data, 16000, subtype="FLOAT")
    X, expected = form(tmp_path / "a.wav"), verifier.score_samples([claim])[0, 0]
    verifier.set_params(sample_rate=16000)
    columns = verifier.explain(X, pd.Series([talker], [3]), prompts=claim.transcript)
    assert columns["accepted"].tolist() == [True]
    assert columns["score"] == pytest.approx([expected])
    assert verifier.identify(X, prompts=["six six six six"]).tolist() == [None]
    assert verifier.compare(X, X).tolist() == [True]
    assert "new" in verifier.enroll(X, "new").classes_


def test_prompts_are_fresh_and_can_be_checked(verifier, voices):
    prompts = []
    for _ in range(30):
        random.seed(0)
        np.random.seed(0)  # noqa: NPY002 (no seed may fix them)
        prompts.append(verifier.make_prompt(12))
    assert len(set(prompts)) == 30
    assert {len(prompt.split()) for prompt in prompts} == {12}
    assert set(" ".join(prompts).split()) == voices.lexicon.keys() - {"mush"}


def test_prompts_are_never_ignored(verifier, voices):
    with pytest.raises(ValueError, match="Prompts need a lexicon"):
        without_words(verifier).verify(voices.claims, voices.claimed, prompts="one")
    with pytest.raises(ValueError, match="Prompts need a lexicon"):
        verifier.make_prompt()


@pytest.mark.parametrize(
    "change",
    [
        lambda v: v.set_params(lexicon=None),
        lambda v: v.set_params(lexicon=v.lexicon | {"won": "W AH N"}),
        lambda v: v.lexicon.update(one="T UW"),
        lambda v: without_words(v).set_params(lexicon={"one": "W AH N"}),
    ],
)
def test_a_lexicon_changed_after_fit_is_refused(verifier, voices, change):
    change(verifier)
    for call in (
        lambda: verifier.verify(voices.claims, voices.claimed),
        lambda: verifier.identify(voices.claims),
        lambda: verifier.save(io.BytesIO()),
        verifier.make_prompt,
    ):
        with pytest.raises(ValueError, match="lexicon was set or changed after fit"):
            call()


def test_transform_gives_rows_that_group_by_talker(verifier, voices):
    X, y = join_utterances(voices.X[:24], voices.y[:24], 4)
    rows = verifier.transform(X)
    assert_allclose(np.linalg.norm(rows, axis=1), 1, atol=1e-4)
    neighbours = KNeighborsClassifier(1).fit(rows[::2], y[::2])
    assert neighbours.score(rows[1::2], y[1::2]) == 1
    assert_allclose(verifier.transform(X[3:4])[0], rows[3], atol=1e-5)
    assert len(verifier.get_feature_names_out()) == rows.shape[1]


@pytest.mark.parametrize("container", ["default", "pandas"])
def test_set_output_reaches_the_verifier(untrained, say, container):
    rows = make_pipeline(untrained).set_output(transform=container).transform(say(0))
    assert rows.shape == (6, 256)
    assert isinstance(rows, pd.DataFrame) == (container == "pandas")


def test_the_report_says_what_each_talker_lacks(untrained, say):
    report = untrained.enroll(say(0)[:2], "ada").report()
    assert pd.DataFrame(report).drop(columns="seconds").to_dict("records") == [
        {
            "talker": "ada",
            "bandwidth": "wide",
            "local_voices": 0,
            "advice": "more speech and more local voices",
        }
    ]
    assert report["seconds"][0] == pytest.approx(
        untrained.explain(say(0)[:2], "ada")["seconds"].sum()
    )
    untrained.enroll(2 * say(0), "ada")
    assert untrained.report()["advice"].tolist() == ["more local voices"]
    for talker in range(1, 12):
        untrained.add_local_voices(say(talker), [talker] * 6)
    report = untrained.report()
    assert (report["talker"].tolist(), report["advice"].tolist()) == (["ada"], [""])


def test_a_long_recording_is_never_held_at_its_full_rate(untrained, say, tmp_path):
    minute = np.resize(soxr.resample(say(0)[0].data, 16000, 48000), (2, 48000 * 60)).T
    with soundfile.SoundFile(tmp_path / "long.wav", "w", 48000, 2) as file:
        for _ in range(10):
            file.write(minute)
    untrained.enroll(say(0), "ada")
    tracemalloc.start()
    try:
        seconds = untrained.explain([tmp_path / "long.wav"], "ada")["seconds"]
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert 100 < seconds[0] < 200
    assert peak < 1e9 / 6  # an hour must take less than 1 GB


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
        (lambda v, u, t: v.verify([u], [[t]]), "flat list"),
        (lambda v, u, t: v.verify([u], t, prompts=["one", "two"]), "but 2 prompts"),
        (lambda v, u, t: v.verify([u], v.background_talkers[0]), "is not enrolled"),
        (lambda v, u, t: v.compare([u, u], [u]), "A has 2 recordings but B has 1"),
        (lambda v, u, t: v.add_local_voices([u], [t]), "is enrolled"),
        (lambda v, u, t: v.add_local_voices([u, said(NOISE)], [1, 2]), "no speech"),
        (lambda v, u, t: v.export_talker("nobody"), "'nobody' is not enrolled"),
        (lambda v, u, t: v.import_talker("text"), "must be bytes"),
        (lambda v, u, t: v.make_prompt(0), "n_words must be"),
        (lambda v, u, t: v.fit([u], v.background_talkers[:1]), "4 of the backgr"),
        (lambda v, u, t: v.fit([u], [t]), "None of the background_talkers"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(
    verifier, voices, unchanged, mistake, message
):
    with unchanged(verifier), pytest.raises(ValueError, match=message):
        mistake(verifier, voices.claims[0], voices.enrolled[0])
