"""Copies of speech as if from another place, or from another talker."""

from functools import partial
from typing import Any

import numpy as np
import scipy.fft
from sklearn.utils import check_random_state

from .._core import (
    FLAG,
    Rule,
    Utterance,
    as_items,
    number,
    object_array,
    thread_map,
)
from .._kernels import apply_gains, block_variances
from ..io import check_waveform
from ._resampling import centered, convert, resample

#: What a range of signal-to-noise ratios may be.
DECIBELS = Rule(
    "a pair (low, high) of decibels",
    lambda pair: (
        isinstance(pair, tuple | list)
        and len(pair) == 2
        and all(map(number(-100, 200).allows, pair))
        and pair[0] <= pair[1]
    ),
)
SPEED = number(0.5, 2)

_RIPPLES = np.arange(1, 9)
_GRID = np.linspace(0, 1, 100)
_RIPPLE_SHAPES = np.cos(np.pi * np.outer(_GRID, _RIPPLES)) / np.sqrt(_RIPPLES)
_CYCLE = 512  # samples; a power of two
_OVERTONES = np.arange(1, 13)
_SINES = np.sin(2 * np.pi / _CYCLE * np.outer(_OVERTONES, np.arange(_CYCLE)))


def change_speed(
    X: Any, factor: float, *, sample_rate: float | None = None
) -> np.ndarray:
    """Play each recording faster or slower, which makes a new voice of it.

    Parameters
    ----------
    X : list of Utterance, path or waveform
        The recordings.
    factor : float
        From 0.5 to 2. Pitch and formants rise by it.
    sample_rate : float, default=None
        The rate of waveforms that do not state their own.

    Returns
    -------
    X : ndarray of Utterance, of shape (n_utterances,)
        The copies, with the same rates and transcripts.

    See Also
    --------
    AugmentedClassifier : Trains a scorer with such copies as extra talkers.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_talker import change_speed
    >>> change_speed([np.zeros(8000)], 1.25, sample_rate=8000)[0]
    Utterance(shape=(6400,), sample_rate=8000, transcript=None)
    """
    SPEED.check("factor", factor)

    def change(row: tuple[int, Any]) -> Utterance:
        utterance = check_waveform(*row, sample_rate)
        changed = convert(centered(utterance.data), float(factor), "LQ")
        return utterance.with_data(changed) if len(changed) else utterance

    return object_array(thread_map(change, enumerate(as_items(X))))


def degrade(
    X: Any,
    *,
    snr: tuple[float, float] = (5, 30),
    noises: Any = None,
    same_place: bool = False,
    sample_rate: float | None = None,
    random_state: Any = None,
) -> np.ndarray:
    """Pass each recording through a random room and microphone, and add a sound.

    The sound is coloured noise, mains hum, a random tune or one of `noises`. One
    microphone in ten also clips.

    Parameters
    ----------
    X : list of Utterance, path or waveform
        The recordings.
    snr : (float, float), default=(5, 30)
        The range of decibels by which the speech exceeds the sound.
    noises : list of Utterance, path or waveform, default=None
        Recordings of real background sounds, which are then used half of the time.
    same_place : bool, default=False
        Whether all recordings share one room, microphone and kind of sound.
    sample_rate : float, default=None
        The rate of waveforms that do not state their own.
    random_state : int, RandomState instance or None, default=None
        Seeds the places and the sounds.

    Returns
    -------
    X : ndarray of Utterance, of shape (n_utterances,)
        The copies, with the same lengths, rates and transcripts.

    See Also
    --------
    AugmentedClassifier : Trains a scorer to ignore what this changes.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_talker import degrade
    >>> degrade([np.sin(np.arange(8000))], sample_rate=8000, random_state=0)[0]
    Utterance(shape=(8000,), sample_rate=8000, transcript=None)
    """
    DECIBELS.check("snr", snr)
    FLAG.check("same_place", same_place)
    seed = check_random_state(random_state).randint(2**30)
    sounds = [_hiss, _hiss, _hum, _tune]
    if noises is not None:
        real = [check_waveform(*n, sample_rate) for n in enumerate(as_items(noises))]
        sounds += [partial(_excerpt, real)] * len(sounds)

    def change(row: tuple[int, Any]) -> Utterance:
        utterance = check_waveform(*row, sample_rate)
        rate, n = utterance.sample_rate or 0, len(utterance.data)
        place = np.random.default_rng([seed, 0 if same_place else row[0], 0])
        moment = np.random.default_rng([seed, row[0], 1])
        speech = _through_room(utterance.data, rate, place)
        sound = sounds[place.integers(len(sounds))](n, rate, place, moment)
        gain = _spread(speech) / (_spread(sound) + 1e-30)
        speech += gain * 10 ** (-place.uniform(*snr) / 20) * centered(sound)
        limit = place.uniform(0.5, 2) * _spread(speech)
        clips = place.uniform() < 0.1
        return utterance.with_data(speech.clip(-limit, limit) if clips else speech)

    return object_array(thread_map(change, enumerate(as_items(X))))


def _spread(samples: np.ndarray) -> np.float64:
    return np.sqrt(block_variances(samples, len(samples))[0])


def _through_room(samples: np.ndarray, rate: float, place: Any) -> np.ndarray:
    """Add a tail of echoes that dies in 0.1 to 0.7 s, and colour the result."""
    decay, level = place.uniform(0.1, 0.7), 10 ** (place.uniform(-15, 3) / 20)
    ripples, echoes = place.normal(0, 3, len(_RIPPLES)), place.spawn(1)[0]
    seconds = np.arange(round(rate / 3), dtype=np.float32) / rate
    room = echoes.standard_normal(len(seconds), np.float32)
    room *= np.exp(-np.log(1000) / decay * seconds, dtype=np.float32)
    room *= level / np.linalg.norm(room)
    room[0] = 1
    n = scipy.fft.next_fast_len(len(samples) + len(room), real=True)
    spectrum = scipy.fft.rfft(centered(samples), n) * scipy.fft.rfft(room, n)
    _color(spectrum, n // 2 * rate / n, ripples)
    return scipy.fft.irfft(spectrum, n)[: len(samples)]


def _color(
    spectrum: np.ndarray, top: float, ripples: np.ndarray, tilt: float = 0
) -> None:
    """Make bins up to `top` Hz ripple by so many dB, on a mel-like axis."""
    hz = 300 * np.expm1(_GRID * np.log1p(top / 300))
    apply_gains(
        spectrum, hz, 10 ** (_RIPPLE_SHAPES @ ripples / 20) * (1 + hz / 100) ** -tilt
    )


def _hiss(n: int, rate: float, place: Any, moment: Any) -> np.ndarray:
    size = scipy.fft.next_fast_len(n + 1, real=True)
    spectrum = moment.standard_normal(2 * (size // 2 + 1), np.float32).view(
        np.complex64
    )
    ripples = place.normal(0, 5, len(_RIPPLES))
    _color(spectrum, size // 2 * rate / size, ripples, place.uniform())
    return scipy.fft.irfft(spectrum, size)[:n]


def _hum(n: int, rate: float, place: Any, moment: Any) -> np.ndarray:
    pitch = place.choice([50, 60, 100, 120])
    return _note(_timbre(place), pitch / rate, np.arange(n) + moment.integers(rate))


def _tune(n: int, rate: float, place: Any, moment: Any) -> np.ndarray:
    """Play a bass line and two higher parts, on dying notes of one scale."""
    tune = np.zeros(n, np.float32)
    scale = place.uniform(40, 80) * 2 ** (np.array([0, 2, 4, 5, 7, 9, 11]) / 12)
    for octave in (1, 4, 8):
        timbre, beat = _timbre(place), round(rate * place.uniform(0.2, 0.8))
        level, times = place.uniform(), np.arange(beat)
        fading = level * np.exp(-place.uniform(0, 4) * times / beat, dtype=np.float32)
        pitches = octave * moment.choice(scale, 1 + n // beat)[:, None] / rate
        tune += (fading * _note(timbre, pitches, times)).ravel()[:n]
    return tune


def _timbre(place: Any) -> np.ndarray:
    """Return one cycle of a wave with random overtones."""
    levels = place.uniform(size=len(_OVERTONES)) * _OVERTONES ** -place.uniform(0.5, 2)
    return (levels @ _SINES).astype("f")


def _note(timbre: np.ndarray, cycles_a_sample: Any, times: np.ndarray) -> np.ndarray:
    return timbre.take((cycles_a_sample * _CYCLE * times).astype(int) & (_CYCLE - 1))


def _excerpt(
    noises: list[Utterance], n: int, rate: float, place: Any, moment: Any
) -> np.ndarray:
    noise = noises[place.integers(len(noises))]
    needed = 1 + int(n * (noise.sample_rate or 0) / rate)
    rows = moment.integers(len(noise.data)) + np.arange(needed)
    return np.resize(
        resample(noise.with_data(noise.data.take(rows, mode="wrap")), rate), n
    )
