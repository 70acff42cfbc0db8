"""A corpus of synthetic talkers, for examples and tests that need no download."""

import numpy as np
from sklearn.utils import check_random_state

from .._core import MAX_SAMPLE_RATE, Utterance, integer
from ..io import DIGIT_NAMES
from ._base import Corpus, Row, build_corpus, digit_lexicon
from ._voice import draw_voice, speak

_MAX_WORDS = 1000
_DESCR = """\
Synthetic speech: {n_talkers} source-filter voices say English digits.

It shows how the estimators are used. Its error rates say nothing about real speech.
"""


def make_talkers(
    n_talkers: int = 8,
    n_utterances: int = 40,
    *,
    n_words: int = 1,
    sample_rate: int = 8000,
    random_state: int | np.random.RandomState | None = None,
    return_X_y: bool = False,
) -> Corpus:
    """Generate synthetic talkers who say English digits.

    Glottal pulses and noise pass through moving formants. Talkers differ in pitch,
    vocal-tract length, voice quality, speed and accent. All of these drift from take
    to take, as do the level, the microphone and the noise, so models make mistakes.

    Parameters
    ----------
    n_talkers : int, default=8
        The number of talkers.
    n_utterances : int, default=40
        Utterances per talker. The first half have the role "enroll" and the rest
        "test". A talker says all ten digits before repeating any, so ten enrolled
        words cover the vocabulary.
    n_words : int, default=1
        Digits per utterance, at most 1,000. Each lasts about half a second.
    sample_rate : int, default=8000
        In Hz, at least 4,000.
    random_state : int, RandomState instance or None, default=None
        Pass an int for the same speech on every call. Asking for more talkers or
        utterances then leaves the earlier ones unchanged.
    return_X_y : bool, default=False
        If True, return ``(data, target)`` in place of the Bunch.

    Returns
    -------
    corpus : :class:`~sklearn.utils.Bunch`
        As from :func:`load_corpus`, with ``n_talkers * n_utterances`` utterances in
        order of talker, their roles and transcripts, and a lexicon. `paths` is None.
    (data, target) : tuple
        If `return_X_y` is True.

    Examples
    --------
    >>> from sklearn_talker.datasets import make_talkers
    >>> corpus = make_talkers(2, 4, n_words=2, random_state=0)
    >>> corpus.data[0]
    Utterance(shape=(...,), sample_rate=8000, transcript='... ...')
    >>> corpus.target[corpus.role == "enroll"]
    array(['talker00', 'talker00', 'talker01', 'talker01'], dtype='<U8')
    """
    integer(1).check("n_talkers", n_talkers)
    integer(1).check("n_utterances", n_utterances)
    integer(1, _MAX_WORDS).check("n_words", n_words)
    integer(4000, MAX_SAMPLE_RATE).check("sample_rate", sample_rate)
    seed = check_random_state(random_state).randint(2**31 - 1)
    lexicon = digit_lexicon()

    recordings = []
    for index, rng in enumerate(np.random.default_rng(seed).spawn(n_talkers)):
        voice, talker = draw_voice(rng), f"talker{index:02d}"
        # Like an accent, the choice between pronunciations stays with the talker.
        phones = {word: v[rng.integers(len(v))] for word, v in lexicon.items()}
        deck: list[str] = []
        for take in range(n_utterances):
            while len(deck) < n_words:
                deck += rng.permutation(DIGIT_NAMES).tolist()
            words, deck = deck[:n_words], deck[n_words:]
            waveform = speak([phones[word] for word in words], voice, sample_rate, rng)
            text = " ".join(words)
            utterance = Utterance(waveform, sample_rate=sample_rate, transcript=text)
            role = "enroll" if take < n_utterances / 2 else "test"
            recordings.append(Row(utterance, talker, role))
    return build_corpus(
        recordings,
        return_X_y=return_X_y,
        lexicon=lexicon,
        DESCR=_DESCR.format(n_talkers=n_talkers),
    )
