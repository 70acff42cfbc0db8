"""Measure the speech check and the word check, and print their error rates.

    python benchmarks/checks.py ../shared/corpora speech [--music FOLDER]
    python benchmarks/checks.py ../shared/corpora words

`speech` needs the corpora pool, calls, digits, fsdd and sentences, and the folder
sounds. `words` needs digits, fsdd and sentences, and tests on talkers that the checker
never heard.
"""

import argparse
from collections import defaultdict
from copy import copy
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.signal import fftconvolve, lfilter

from sklearn_talker import load_audio
from sklearn_talker.datasets import load_corpus, make_talkers
from sklearn_talker.decisions._words import WordChecker
from sklearn_talker.features import is_speech, keep_speech, resample
from sklearn_talker.io import AUDIO_SUFFIXES, split_words

rng = np.random.default_rng(0)


def cut(utterance):
    """Cut the silences, as the verifier does for its scorer."""
    samples = utterance.data.astype(np.float32)
    return keep_speech(utterance.with_data(samples), 45, margin=0)


def pick(items):
    return items[rng.integers(len(items))]


def piece(sound, seconds):
    length = min(round(seconds * sound.sample_rate), len(sound.data))
    start = rng.integers(len(sound.data) - length + 1)
    return sound.with_data(sound.data[start : start + length])


def with_bump(u):
    """Add a click, a bump or a thump of up to eight times the peak."""
    seconds = pick([0.005, 0.15, 0.4])
    time = np.arange(0, seconds, 1 / u.sample_rate)
    bump = lfilter([1], [1, -rng.uniform(0.5, 0.98)], rng.normal(size=len(time)))
    if seconds == 0.4:
        bump = np.sin(2 * np.pi * rng.uniform(40, 150) * time)
    bump *= np.exp(-4 * time / seconds)
    bump *= rng.uniform(1, 8) * abs(u.data).max() / abs(bump).max()
    samples, start = np.pad(u.data, len(bump)), rng.integers(len(u.data) + len(bump))
    samples[start : start + len(bump)] += bump
    return u.with_data(samples)


def over(u, sound):
    """Put a sound 5 to 15 dB below the speech."""
    sound = piece(sound, len(u.data) / u.sample_rate)
    samples = np.resize(resample(sound, u.sample_rate), len(u.data))
    gain = 10 ** (-rng.uniform(5, 15) / 20) * u.data.std() / samples.std()
    return u.with_data(u.data + gain * samples)


def with_hum(u):
    phase = 2 * np.pi * pick([50, 60]) * np.arange(len(u.data)) / u.sample_rate
    return over(u, u.with_data(sum(np.sin(k * phase) / k for k in range(1, 12))))


def in_room(u):
    """Add reverberation as strong as the direct sound, lasting 0.2 to 0.8 s."""
    length = round(rng.uniform(0.2, 0.8) * u.sample_rate)
    echoes = rng.normal(size=length) * np.logspace(0, -3, length)
    response = np.append(1, echoes / np.linalg.norm(echoes))
    return u.with_data(fftconvolve(u.data, response)[: len(u.data)])


def clipped(u):
    limit = 0.1 * abs(u.data).max()
    return u.with_data(u.data.clip(-limit, limit))


def refused(recordings):
    return 1 - np.mean([is_speech([cut(u)])[0] for u in recordings])


def report_speech(root, more_music):
    sounds = {path.stem: load_audio(path) for path in sorted(root.glob("sounds/*"))}
    music = [sound for name, sound in sounds.items() if "music" in name]
    noise = [sound for name, sound in sounds.items() if "music" not in name]
    conditions = {
        "noise": lambda u: over(u, pick(noise)),
        "hum": with_hum,
        "music": lambda u: over(u, pick(music)),
        "room": in_room,
        "clipped": clipped,
    }
    print("Speech refused", *(f"{c:>8}" for c in ["clean", "bump", *conditions]))
    for name in ["pool", "calls", "digits", "fsdd", "sentences", "synthetic"]:
        corpus = make_talkers(20, 20, random_state=7) if name == "synthetic" else None
        X = (corpus or load_corpus(root / name)).data
        some = X[:: 1 + len(X) // 400]
        rates = [refused(X), refused(map(with_bump, X))]
        rates += [refused(map(degrade, some)) for degrade in conditions.values()]
        print(f"{name:14}", *(f"{rate:8.2%}" for rate in rates), flush=True)

    groups = {name: [sound] for name, sound in sounds.items()}
    if more_music:
        paths = [p for p in sorted(more_music.rglob("*")) if p.suffix in AUDIO_SUFFIXES]
        groups["other music"] = [load_audio(path) for path in paths]
    lengths = [1, 2, 5, 30]
    print("\nSound accepted", *(f"{seconds:6} s" for seconds in lengths), "1 s, bump")
    for name, group in groups.items():
        rates = [
            1 - refused(piece(sound, seconds) for sound in group * 50)
            for seconds in lengths
        ]
        rates.append(1 - refused(with_bump(piece(sound, 1)) for sound in group * 50))
        print(f"{name:14}", *(f"{rate:8.1%}" for rate in rates), flush=True)


def fit_checker(corpus, talkers):
    """Train on about 60 s of each talker."""
    X, y = [], []
    for talker in talkers:
        own = [cut(u) for u in rng.permutation(corpus.data[corpus.target == talker])]
        seconds = np.cumsum([len(u.data) / u.sample_rate for u in own])
        X += own[: 1 + np.searchsorted(seconds, 60)]
        y += [talker] * (len(X) - len(y))
    return WordChecker(corpus.lexicon).fit(X, y)


def joined_digits(corpus, talkers, n_words, n_prompts):
    for talker in np.resize(talkers, n_prompts):
        words = rng.choice(corpus.data[corpus.target == talker], n_words, replace=False)
        joined = words[0].with_data(np.concatenate([u.data for u in words]))
        yield cut(replace(joined, transcript=" ".join(u.transcript for u in words)))


def prompts(utterance, lexicon):
    """Return the right prompt, and those that the speech gets wrong in some way."""
    words = split_words(utterance.transcript, lexicon)
    at, choices = rng.integers(len(words)), list(lexicon)
    other = pick([word for word in choices if word != words[at]])
    texts = {"right": words, "one wrong": [*words[:at], other, *words[at + 1 :]]}
    if len(words) > 1:
        texts["dropped"] = [*words[:at], other, *words[at:]]
        texts["added"] = [*words[:at], *words[at + 1 :]]
        texts["all wrong"] = [pick(choices) for _ in words]
    return {k: replace(utterance, transcript=" ".join(v)) for k, v in texts.items()}


def print_errors(title, folds):
    """Pool the errors of each checker on its utterances."""
    errors = defaultdict(list)
    for checker, X in folds:
        trials = [prompts(utterance, checker.model_.lexicon_) for utterance in X]
        for kind in trials[0]:
            passes = checker.passes([trial[kind] for trial in trials])
            errors[kind] += list(passes != (kind == "right"))
    rates = (f"{kind} {np.mean(wrong):5.1%}" for kind, wrong in errors.items())
    print(f"{title:44}", *rates, sep="  ", flush=True)


def with_phones_only(checker):
    """Return the checker as a version 1 file gives it."""
    checker = copy(checker)
    checker.word_model_ = None
    return checker


def report_words(root):
    print("Right prompts refused, and the others passed")
    digits, fsdd = load_corpus(root / "digits"), load_corpus(root / "fsdd")
    many, few = np.unique(digits.target), np.unique(fsdd.target)
    for name, corpus, tested in [
        ("digits, 20 talkers", digits, [many[i::3] for i in range(3)]),
        ("digits, 6 talkers", digits, [np.setdiff1d(many, many[i::5]) for i in (1, 3)]),
        ("fsdd, 5 talkers", fsdd, few[:, None]),
    ]:
        checkers = [fit_checker(corpus, np.setdiff1d(corpus.target, t)) for t in tested]
        for n_words in (1, 4, 7, 10):
            n_prompts = (900 if n_words == 1 else 300) // len(tested)
            X = [list(joined_digits(corpus, t, n_words, n_prompts)) for t in tested]
            title = f"{name}, prompts of {n_words}"
            print_errors(title, zip(checkers, X, strict=True))
            phones = map(with_phones_only, checkers)
            print_errors("  by phones", zip(phones, X, strict=True))

    sentences = load_corpus(root / "sentences")
    background = np.unique(sentences.target[sentences.role == "background"])
    X = [cut(u) for u in sentences.data[sentences.role == "test"]]
    print_errors("sentences", [(fit_checker(sentences, background), X)])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path)
    parser.add_argument("check", choices=["speech", "words"])
    parser.add_argument("--music", type=Path, help="a folder of further music")
    arguments = parser.parse_args()
    if arguments.check == "speech":
        report_speech(arguments.corpora, arguments.music)
    else:
        report_words(arguments.corpora)


if __name__ == "__main__":
    main()
