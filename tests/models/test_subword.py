"""Sub-word units on a toy language, in which each phone is a level of one feature."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.frozen import FrozenEstimator

from sklearn_talker import SubwordHMM, Utterance, VerificationClassifier
from sklearn_talker.models._subword import NO_PATH_PENALTY

LEVELS = {"_": 0, "a": 10, "b": 40, "c": 50, "d": 60}
LEXICON = {
    "one": "a b",
    "two": "b c",
    "three": "c a",
    "four": "a c",
    "five": ["b a", "c b"],
    "six": "a d",
}
KNOWN = {"one": "ab", "two": "bc", "three": "ca"}


def say(sounds, transcript=None, *, length=6, shift=0):
    """Hold each sound for `length` frames; "_" is silence."""
    levels = np.repeat([LEVELS[sound] + shift for sound in sounds], length)
    frames = np.random.default_rng(list(sounds.encode())).normal(levels, 0.3)
    return Utterance(frames[:, None], transcript=transcript)


def enrollment(shift=0):
    return [say(f"_{sounds}_", word, shift=shift) for word, sounds in KNOWN.items()]


def unit_model(units, **options):
    defaults = {"text_dependent": True, "variance_floor": 0.01, "segment_rate": 100 / 6}
    return SubwordHMM(units, 4, 2, 1, LEXICON).set_params(**defaults | options)


def spelled(model, utterance):
    return "".join(model.align([utterance])[0].units).replace("sil", "_")


@pytest.fixture
def phones():
    return unit_model("phone").fit(enrollment())


@pytest.fixture(params=["phone", "acoustic"])
def prompted(request):
    return unit_model(request.param).fit(enrollment())


@pytest.mark.parametrize(
    "options", [{}, {"n_segments": 4}, {"max_distortion": 1.0}], ids=str
)
def test_acoustic_units_recover_the_sounds_and_their_boundaries(options):
    model = unit_model("acoustic", text_dependent=False, **options).fit(enrollment())
    assert_allclose(np.sort(model.means_.mean(axis=1).ravel()), [0, 10, 40, 50], atol=1)
    assert model.align([say("cab")])[0].boundaries.tolist() == [0, 6, 12, 18]


def test_phone_units_recover_the_sounds_from_an_uneven_start():
    X = [say(f"_{a}{a}{b}_", word) for word, (a, b) in KNOWN.items()]
    model = unit_model("phone", n_states=1).fit(X)
    means = dict(zip(model.units_, model.means_.mean(axis=1).ravel(), strict=True))
    assert_allclose([means[u] for u in ["sil", *"abc"]], [0, 10, 40, 50], atol=1)


@pytest.mark.parametrize(
    ("sounds", "transcript"),
    [
        ("ab", "one"),
        ("_ab_", "one"),
        ("abca", "One, three!"),
        ("_ab_ca", "1 3"),
        ("ac", "four"),  # never enrolled
        ("ba_cb", "five five"),  # both variants
    ],
)
def test_a_path_follows_the_prompt_with_optional_pauses(phones, sounds, transcript):
    assert spelled(phones, say(sounds, transcript)) == sounds


@pytest.mark.parametrize(
    ("sounds", "right", "wrong"),
    [("ab", "one", "two"), ("ab_ca", "one three", "three one")],
)
def test_the_wrong_words_score_far_lower(prompted, sounds, right, wrong):
    scores = prompted.score_samples([say(sounds, right), say(sounds, wrong)])
    assert scores[0] > scores[1] + 5


@pytest.mark.parametrize("units", ["phone", "acoustic"])
def test_free_scoring_ignores_the_transcript(units):
    model = unit_model(units, text_dependent=False).fit(enrollment())
    scores = model.score_samples([say("ab", text) for text in ["one", "zebra", None]])
    assert len(set(scores)) == 1


@pytest.mark.parametrize("units", ["phone", "acoustic"])
def test_a_bigram_prefers_the_order_of_training(units):
    free = unit_model(units, text_dependent=False).fit(enrollment() * 5)
    X = [say("_abc_"), say("_cba_")]
    uniform = free.score_samples(X)
    usual, unusual = free.set_params(bigram=True).score_samples(X) - uniform
    assert usual > 0 > unusual


@pytest.mark.parametrize("units", ["phone", "acoustic"])
def test_words_are_learned_from_connected_speech(units):
    orders = ["one two three", "three two one", "two one three", "one three two"]
    X = [say("_".join(["", *map(KNOWN.get, o.split()), ""]), o) for o in orders]
    model = unit_model(units).fit(X)
    for word, sounds in KNOWN.items():
        scores = model.score_samples([say(sounds, prompt) for prompt in KNOWN])
        assert list(KNOWN)[scores.argmax()] == word


def test_partial_fit_teaches_acoustic_units_a_new_word():
    model = unit_model("acoustic").fit(enrollment())
    model.partial_fit([say("_ac_", "four")])
    scores = model.score_samples([say("ac", "four"), say("ab", "one"), say("ab", "4")])
    assert min(scores[:2]) > scores[2] + 5


def test_a_new_number_of_states_does_not_garble_an_alignment(phones):
    assert spelled(phones.set_params(n_states=5), say("_ab", "one")) == "_ab"


def test_a_phone_model_is_restored_from_what_saved_files_hold(phones):
    restored = unit_model("phone")
    names = "units lexicon pause is_trained stay weights means covariances origin"
    for name in [*names.split(), "n_features_in"]:
        setattr(restored, f"{name}_", getattr(phones, f"{name}_"))
    X = [say("_ab", "one"), say("a", "one two", length=1)]
    assert_array_equal(restored.score_samples(X), phones.score_samples(X))
    assert spelled(restored, X[0]) == "_ab"


def test_a_parameter_spoiled_after_fit_is_named(phones):
    with pytest.raises(ValueError, match="skip_probability must be"):
        phones.set_params(skip_probability=-1).score(enrollment())


# Utterances that are too short


def test_each_skipped_state_is_paid_for(phones):
    hurried = [say("ab", "one", length=1)]
    cheap, dear = (
        phones.set_params(skip_probability=p).score(hurried) for p in (0.1, 0.001)
    )
    assert cheap - dear == pytest.approx(np.log(100))  # one skip a frame


@pytest.mark.filterwarnings("error")
def test_a_short_utterance_does_not_spoil_a_fit(phones):
    short = [say("ab", "one", length=1), say("a", "one two three", length=1)]
    model = unit_model("phone").fit(enrollment() + short)
    assert model.score(enrollment()) == pytest.approx(
        phones.score(enrollment()), abs=0.1
    )


def test_a_fit_needs_one_utterance_with_a_path():
    with pytest.raises(ValueError, match="fewer frames than its transcript has phones"):
        unit_model("phone").fit([say("a", "one", length=1)] * 20)


def test_no_path_costs_a_fixed_penalty(prompted):
    X = [say("a", "one two", length=1), say("ab", "one")]
    lost = prompted.score_samples(X)[0]
    assert prompted.align(X)[0].boundaries.tolist() == [0, 1]
    free = prompted.set_params(text_dependent=False).score_samples(X)[0]
    assert lost == pytest.approx(free - NO_PATH_PENALTY)


# In the classifier


def enrolled(units, **options):
    classifier = VerificationClassifier(unit_model(units), **options)
    return classifier.fit(enrollment() + enrollment(1), ["ada"] * 3 + ["bob"] * 3)


@pytest.mark.parametrize("relevance", [4, None])
@pytest.mark.parametrize("units", ["phone", "acoustic"])
def test_no_path_stays_low_against_a_background(units, relevance):
    X = [say("ab", "one"), say("a", "one two", length=1)]
    (target, impostor), lost = enrolled(units, relevance=relevance).score_samples(X)
    assert target > impostor > lost.max()
    assert_allclose(lost, -NO_PATH_PENALTY, atol=2)


@pytest.mark.parametrize("relevance", [4, None])
def test_a_word_that_a_talker_never_said_names_both(relevance):
    classifier = enrolled("acoustic", relevance=relevance)
    classifier.partial_fit([say("_ac_", "four")], ["ada"])
    with pytest.raises(
        ValueError, match=r"'four' in utterance 0 was never said.*'bob'"
    ):
        classifier.score_samples([say("ac", "four")])


@pytest.mark.parametrize("relevance", [4, None])
def test_the_background_need_not_have_heard_the_talkers_words(relevance):
    classifier = enrolled("acoustic", relevance=relevance)
    X = [say("_ac_", "four"), say("_ac_", "four", shift=1)]
    classifier.partial_fit(X, ["ada", "bob"])
    assert_array_equal(classifier.predict(X), ["ada", "bob"])
    assert classifier.score_samples([say("ca", "four")]).max() < -5


def test_adapted_talkers_cannot_lose_text_dependence_to_a_frozen_background():
    free = unit_model("phone", text_dependent=False).fit(enrollment())
    with pytest.raises(ValueError, match="text_dependent=True"):
        enrolled("phone", background=FrozenEstimator(free))


# Mistakes


@pytest.mark.parametrize("method", ["fit", "partial_fit", "score_samples", "align"])
@pytest.mark.parametrize("transcript", [None, "", " ?! "])
def test_a_missing_transcript_is_an_error(prompted, method, transcript, unchanged):
    X = [*enrollment(), say("ab", transcript)]
    with unchanged(prompted), pytest.raises(ValueError, match="3 has no transcript"):
        getattr(prompted, method)(X)


@pytest.mark.parametrize("method", ["fit", "partial_fit", "score_samples"])
def test_a_word_outside_the_lexicon_is_named(phones, method):
    with pytest.raises(
        ValueError, match="'zebra' in utterance 3 is not in the lexicon"
    ):
        getattr(phones, method)([*enrollment(), say("ab", "one zebra")])


def test_an_unseen_phone_is_an_error_or_a_wildcard(phones):
    with pytest.raises(ValueError, match=r"'six' in utterance 0 needs .*\['d'\]"):
        phones.score([say("ad", "six")])
    assert spelled(phones.set_params(unseen_phones="any"), say("ad", "six")) == "ac"


def test_a_prompt_too_long_to_align_is_refused(phones):
    with pytest.raises(ValueError, match=r"utterance 0.*too long"):
        phones.score([say("ab" * 2000, "one " * 2000)])


def test_two_rules_of_segmentation_are_refused():
    with pytest.raises(ValueError, match="not both"):
        SubwordHMM(n_units=2, n_segments=3, max_distortion=1).fit(enrollment())
