"""The word check's mechanics on synthetic speech, and its error rates on digits."""

from copy import copy
from dataclasses import replace

import numpy as np
import pytest
import soxr
from numpy.testing import assert_allclose
from sklearn.base import clone

from sklearn_talker import Utterance, load_audio
from sklearn_talker.datasets import make_talkers
from sklearn_talker.decisions._word_scores import prompt_frames, score_words
from sklearn_talker.decisions._words import (
    WordChecker,
    check_transcripts,
    choose_vocabulary,
)
from sklearn_talker.features import keep_speech
from sklearn_talker.io import DIGIT_NAMES, read_lexicon

UNSAID = {"mush": "M AH SH", "seen": "S IY N"}


@pytest.fixture(scope="module")
def corpus():
    corpus = make_talkers(8, 10, n_words=4, random_state=2)
    corpus.X, corpus.y = corpus.data[:60], corpus.target[:60]
    corpus.unheard = corpus.data[60:]
    return corpus


@pytest.fixture(scope="module")
def trained(corpus):
    return WordChecker(corpus.lexicon | UNSAID).fit(corpus.X, corpus.y)


@pytest.fixture(params=["words", "phones"])
def checker(trained, request):
    """The checker as trained, and as a version 1 file gives it."""
    checker = copy(trained)
    if request.param == "phones":
        checker.word_model_ = None
        checker.vocabulary_ = choose_vocabulary(checker.model_, checker.model_.lexicon_)
    return checker


def prompted(X, edit):
    return [replace(u, transcript=" ".join(edit(u.transcript.split()))) for u in X]


def other(word):
    return DIGIT_NAMES[DIGIT_NAMES.index(word) - 3]


def test_right_prompts_pass(checker, corpus):
    assert checker.passes(corpus.unheard).mean() >= 0.9


@pytest.mark.parametrize("at", range(4))
@pytest.mark.parametrize(
    "edit",
    [lambda word: [other(word)], lambda word: [other(word), word], lambda word: []],
    ids=["wrong", "dropped", "added"],
)
def test_one_mistake_anywhere_is_refused(checker, corpus, edit, at):
    X = prompted(corpus.unheard, lambda w: [*w[:at], *edit(w[at]), *w[at + 1 :]])
    assert checker.passes(X).mean() <= 0.15


def test_a_word_with_no_rival_is_still_checked(corpus):
    words = make_talkers(8, 20, random_state=3)
    is_seven = np.array([u.transcript == "seven" for u in words.data])
    is_heard = is_seven & (words.target != words.target[-1])
    checker = WordChecker(words.lexicon).fit(
        words.data[is_heard], words.target[is_heard]
    )
    X = prompted(words.data[-20:], lambda _: ["seven"])
    passes = checker.passes(X)
    assert passes[is_seven[-20:]].all()
    assert passes[~is_seven[-20:]].mean() <= 0.15


def test_speech_too_short_for_its_prompt_is_refused(checker, corpus):
    u = corpus.unheard[0]
    assert not checker.passes([u.with_data(u.data[:n]) for n in (1, 400, 1000)]).any()


def test_the_pieces_make_up_the_utterance_whatever_the_batch(trained, corpus):
    frames = list(prompt_frames(corpus.unheard[:3], trained.rate_))
    scores = score_words(trained.model_, frames, trained.vocabulary_)
    for utterance, words in zip(frames, scores, strict=True):
        assert len(words.n_frames) == 4
        assert words.n_frames.sum() == len(utterance.data)
        alone = score_words(trained.model_, [utterance], trained.vocabulary_)[0]
        assert_allclose(alone, words, atol=0.01)


def test_a_word_that_nobody_said_is_spelled_in_phones(trained, corpus, unchanged):
    right = corpus.unheard[0]
    X = [right, *prompted([right], lambda words: ["seen", *words[1:]]), right]
    with unchanged(trained):
        assert trained.passes(X).tolist() == [True, False, True]


def test_the_vocabulary_keeps_to_words_that_several_talkers_said(trained, corpus):
    assert trained.vocabulary_ == sorted(DIGIT_NAMES)
    X = [*corpus.X, replace(corpus.X[0], transcript="seen")]
    again = clone(trained).fit(X, [*corpus.y, corpus.y[0]])
    assert again.vocabulary_ == trained.vocabulary_


def test_a_big_lexicon_offers_long_words_with_trained_phones(trained):
    model = copy(trained.model_)
    short = {f"short{i}": [("S", "IY")] for i in range(60)}
    long = {f"long{i:02}": [("S", "IY") * 3] for i in range(60)}
    model.lexicon_ = {"untrained": [("M", "IY") * 3]} | short | long
    assert choose_vocabulary(model, model.lexicon_) == list(long)[:50]


@pytest.mark.parametrize(("rate", "expected"), [(6000, 6000), (16000, 8000)])
def test_it_analyses_at_the_lowest_rate(corpus, rate, expected):
    X = [
        u.with_data(soxr.resample(u.data, 8000, new), new)
        for u, new in zip(corpus.X[::3], [16000, rate] * 10, strict=True)
    ]
    checker = WordChecker(corpus.lexicon, n_jobs=2).fit(X, corpus.y[::3])
    assert checker.rate_ == expected
    assert checker.passes(X).all()


@pytest.mark.parametrize(
    ("transcript", "message"),
    [
        (None, "utterance 1 has no transcript"),
        ("one ten", "'ten' in utterance 1 is not in the lexicon"),
        ("one mush", r"'mush' in utterance 1.*\['M', 'SH'\]"),
    ],
)
def test_a_prompt_that_cannot_be_checked_is_named(trained, corpus, transcript, message):
    X = [corpus.X[0], replace(corpus.X[0], transcript=transcript)]
    for method in trained.check, trained.passes:
        with pytest.raises(ValueError, match=message):
            method(X)


def test_a_path_is_refused_without_being_opened(corpus):
    with pytest.raises(ValueError, match=r"missing\.wav\) has no transcript"):
        check_transcripts(["missing.wav"], corpus.lexicon)


def test_error_rates_on_real_digits(shared, rng):
    folder = shared / "corpora" / "digits"
    talkers = sorted(folder.glob("t*"))

    def say(talker, words, take):
        clips = [load_audio(talker / f"{word}_{take:02}.flac") for word in words]
        samples = np.concatenate([clip.data for clip in clips])
        joined = Utterance(samples, sample_rate=16000, transcript=" ".join(words))
        return keep_speech(joined, 45, margin=0)

    rows = [(t, w, k) for t in talkers[::2] for w in DIGIT_NAMES for k in (1, 2, 3)]
    X, y = [say(t, [w], k) for t, w, k in rows], [row[0].name for row in rows]
    checker = WordChecker(read_lexicon(folder / "lexicon.txt")).fit(X, y)
    claims = [
        say(talker, rng.choice(DIGIT_NAMES, 5), take)
        for talker in talkers[1::2]
        for take in (4, 5, 6, 7)
    ]
    assert checker.passes(claims).mean() >= 0.9
    misread = prompted(claims, lambda w: [*w[:2], other(w[2]), *w[3:]])
    assert checker.passes(misread).mean() <= 0.15
    with_one_more = prompted(claims, lambda w: [*w[:2], *w[3:]])
    assert checker.passes(with_one_more).mean() <= 0.25
