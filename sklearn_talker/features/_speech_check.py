"""Telling speech from noise, machines and music."""

from typing import Any

import numpy as np
import scipy.fft

from .._core import SAMPLE_RATE, Utterance, check_recordings
from .._kernels import apply_gains, block_variances
from ..io import check_waveform
from ._resampling import centered, resample
from ._speech import keep_speech
from ._speech_cues import RATE, Cues, measure_cues, measure_pitch
from ._voice_share import voice_shares

_QUIETEST_SPEECH = 45  # dB below the peak
_SECONDS = 6  # listened to in a longer recording
_UNCUT_SECONDS = 1  # from so little, a cut could keep a bang and lose the word

_SHORT = 2 * RATE  # samples; more than these outweigh a bump
_BLOCK = RATE // 50  # samples over which its power is measured
_BANG, _THUMP, _ALONE = 10, 30, 1e4  # times the power of the rest
_TREBLE = np.array([0, 150, 190, RATE / 2]), np.array([0.0, 0, 1, 1])  # Hz, and gains

# Log-odds of speech against four kinds of sound, from logistic regressions on the cues.
# The speech, clean and degraded, came from `make_talkers` and half the talkers of the
# benchmark corpora other than FSDD. Against it stood five field recordings; synthetic
# bangs; synthetic hum, buzzers, tones and sweeps; and 14 pieces of recorded music with
# 150 random tunes on sampled instruments.
_WEIGHTS = {
    #               noise    bang machine   music
    "periodicity": ( 37.6,   20.3,    0.1,    9.4),
    "voicing":     (  0.0,    1.7,    0.0,    0.0),
    "period":      (  6.5,    6.1,    1.7,    3.8),
    "shrill":      ( -6.6,    8.3,  -20.2,  -16.2),
    "still":       ( -3.0,    0.3,    1.5,   -4.0),
    "glide":       (  1.3,    0.1,    1.5,    1.0),
    "sweep":       ( -0.5,   -0.1,    0.2,    1.0),
    "jump":        (-14.8,   17.4,   -2.6,  -12.7),
    "held":        ( -6.7,    9.0,    2.3,  -12.8),
    "together":    (  0.2,    0.9,    1.6,    1.2),
    "sparse":      (-30.4,  -74.4,  -25.1,   -0.6),
    "change":      (  2.4,    1.0,    3.6,    1.1),
    "swing":       (  4.6,    0.1,    3.0,    3.7),
    "length":      ( -0.6,   -0.9,   -1.4,   -0.9),
}  # fmt: skip
_OFFSETS = (-19.9, -6.8, 20.5, 5.5)

#: For the least of those plus the network's own. It refuses about 0.2% of the pool
#: corpus, even with a bump. ``benchmarks/checks.py`` measures the result.
_LEAST_ODDS = 1.2


def is_speech(X: Any, *, sample_rate: float | None = None) -> np.ndarray:
    """Tell which recordings hold speech, and not just noise, a machine or music.

    A voice's pitch glides, with all its harmonics together, and its level and spectrum
    change with each syllable. Noise has no pitch, a machine does not change, and music
    holds its notes. A small built-in network has an equal say, and finds speech
    over a quieter sound or beside a bump.

    Parameters
    ----------
    X : list of Utterance, path or waveform, or array of shape (n, n_samples)
        The recordings, sampled at 4 kHz or more, with or without their silences.
    sample_rate : float, default=None
        The rate of waveforms that do not state their own.

    Returns
    -------
    is_speech : ndarray of bool, of shape (n,)
        Whether each recording is speech.

    See Also
    --------
    SpeechDetector : Cuts the quiet stretches out of a recording.

    Notes
    -----
    Only the six loudest seconds are judged. Whispers may be refused, while singing, and
    now and then a knock or a second or two of an instrument, may pass.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_talker.datasets import make_talkers
    >>> from sklearn_talker.features import is_speech
    >>> word = make_talkers(n_talkers=1, random_state=0).data[0]
    >>> hiss = np.random.default_rng(0).normal(size=8000)
    >>> is_speech([word, hiss], sample_rate=8000)
    array([ True, False])
    """
    SAMPLE_RATE.check("sample_rate", sample_rate)
    cues, odds = [], []
    for position, item in enumerate(check_recordings(X, None, reset=False)):
        excerpt = _excerpt(check_waveform(position, item, sample_rate))
        cues.append(measure_cues(_without_bumps(resample(excerpt, RATE))))
        sounds = keep_speech(excerpt, _QUIETEST_SPEECH, margin=0)
        odds.append(voice_shares(sounds).speech_odds)
    weights = [_WEIGHTS[name] for name in Cues._fields]
    return (np.dot(cues, weights) + _OFFSETS).min(axis=1) + odds > _LEAST_ODDS


def pitch_of(recording: Utterance) -> np.ndarray:
    """Return the pitch in Hz of the loud, voiced frames of a checked waveform."""
    return measure_pitch(resample(_excerpt(recording), RATE))


def _excerpt(recording: Utterance) -> Utterance:
    """Return the loudest seconds, without their silences."""
    tenth = round((recording.sample_rate or 0) / 10)
    # Amplitudes, not energies, so that bangs do not displace speech.
    amplitudes = np.sqrt(block_variances(recording.data, tenth))
    levels = np.add.reduceat(amplitudes, np.arange(0, len(amplitudes), 10))
    loudest = np.sort(levels.argsort()[-_SECONDS:])
    seconds = [recording.data[10 * tenth * i :][: 10 * tenth] for i in loudest]
    excerpt = recording.with_data(np.concatenate(seconds))
    if len(levels) <= _UNCUT_SECONDS:
        return excerpt
    return keep_speech(excerpt, _QUIETEST_SPEECH, margin=0)


def _without_bumps(samples: np.ndarray) -> np.ndarray:
    """Keep a bump from deciding for a short excerpt, one way or the other."""
    return _duck_bangs(_drop_thumps(samples)) if len(samples) <= _SHORT else samples


def _drop_thumps(samples: np.ndarray) -> np.ndarray:
    """Remove the bass if it towers over the rest, whose harmonics it would hide."""
    samples = centered(samples)
    size = 2 * scipy.fft.next_fast_len(len(samples) // 2 + _BLOCK, real=True)
    spectrum = scipy.fft.rfft(samples, size)
    apply_gains(spectrum, *_TREBLE)
    rest = scipy.fft.irfft(spectrum, size)[: len(samples)]
    bass = block_variances(samples - rest, _BLOCK).max()
    loudest = np.sort(block_variances(rest, _BLOCK))[-4:]
    # A thump alone stays: the brief ringing that it leaves could pass for a voice.
    return rest if _THUMP * loudest[-1] < bass < _ALONE * loudest[0] else samples


def _duck_bangs(samples: np.ndarray) -> np.ndarray:
    """Turn down a brief, loud sound without pitch, which would outweigh a word."""
    powers = block_variances(samples, _BLOCK)
    # The rest is as loud as 0.2 s of the recording, or half of a shorter one.
    ceiling = _BANG * np.sort(powers)[-min(10, len(powers) // 2 + 1)]
    if not 0 < ceiling < powers.max():
        return samples
    centres = _BLOCK * (np.arange(len(powers)) + 0.5)
    gains = ceiling / np.maximum(powers, ceiling)
    gains = np.interp(np.arange(len(samples)), centres, gains).astype(np.float32)
    is_vowel = len(measure_pitch(samples[gains < 1])) > 0
    return samples if is_vowel else samples * gains
