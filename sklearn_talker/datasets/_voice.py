"""A small source-filter synthesiser for the phones of the English digits."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import fft

_FRAME_RATE = 100

# A phone is one or two targets: seconds, F1, F2 and F3 in Hz, the gains of voicing and
# of friction, and the friction's centre in Hz. The formants are a typical man's.
_TARGETS = {
    "AH":  [(0.11, 640, 1200, 2400, 1.0, 0.00, 3000)],
    "AO":  [(0.17, 570,  850, 2400, 1.0, 0.00, 3000)],
    "AY":  [(0.15, 720, 1200, 2500, 1.0, 0.00, 3000),
            (0.09, 420, 1950, 2550, 0.8, 0.00, 3000)],
    "EH":  [(0.11, 550, 1800, 2500, 1.0, 0.00, 3000)],
    "EY":  [(0.13, 480, 1900, 2550, 1.0, 0.00, 3000),
            (0.09, 340, 2200, 2700, 0.8, 0.00, 3000)],
    "IH":  [(0.11, 400, 1950, 2550, 1.0, 0.00, 3000)],
    "IY":  [(0.16, 280, 2250, 2950, 0.9, 0.00, 3000)],
    "OW":  [(0.10, 530, 1000, 2350, 1.0, 0.00, 3000),
            (0.09, 420,  850, 2300, 0.8, 0.00, 3000)],
    "UW":  [(0.23, 310, 1000, 2250, 0.9, 0.00, 3000)],
    "R":   [(0.09, 380, 1150, 1600, 0.7, 0.00, 3000)],
    "W":   [(0.09, 300,  650, 2200, 0.6, 0.00, 3000)],
    "N":   [(0.10, 260, 1500, 2650, 0.4, 0.00, 3000)],
    "V":   [(0.07, 250, 1100, 2200, 0.3, 0.05, 4000)],
    "Z":   [(0.09, 250, 1500, 2550, 0.3, 0.25, 5000)],
    "F":   [(0.10, 350, 1100, 2200, 0.0, 0.07, 4000)],
    "TH":  [(0.10, 330, 1350, 2550, 0.0, 0.06, 5500)],
    "S":   [(0.12, 320, 1500, 2600, 0.0, 0.40, 5000)],
    "T":   [(0.04, 350, 1700, 2650, 0.0, 0.00, 4000),
            (0.05, 350, 1700, 2650, 0.0, 0.30, 4000)],
    "K":   [(0.05, 300, 2000, 2500, 0.0, 0.00, 2200),
            (0.03, 300, 2000, 2500, 0.0, 0.20, 2200)],
    "SIL": [(0.06, 500, 1500, 2500, 0.0, 0.00, 3000)],
}  # fmt: skip
_NEUTRAL_FORMANTS = (500.0, 1500.0, 2500.0, 3500.0)  # of a uniform tube 17.5 cm long
_BANDWIDTHS = (90.0, 120.0, 170.0, 250.0)
_TUBE_BANDWIDTH = 400.0


class Voice(NamedTuple):
    """What stays with a talker, as logarithms of ratios to a typical voice."""

    pitch: float
    formants: np.ndarray  # shape (4,): the vocal tract's length and shape
    damping: float
    brightness: float
    breath: float
    duration: float
    accent: dict[str, np.ndarray]  # for each phone, shape (3,): shifts of F1 to F3


def draw_voice(rng: np.random.Generator) -> Voice:
    """Draw a talker, anywhere from a low voice in a long tract to the opposite."""
    height = rng.uniform(-1, 1)
    return Voice(
        pitch=0.3 * height + rng.normal(0, 0.08),
        formants=0.06 + 0.07 * height + rng.normal(0, 0.04, 4),
        damping=rng.normal(0, 0.15),
        brightness=rng.normal(0, 0.3),
        breath=rng.normal(0, 0.4),
        duration=rng.normal(0, 0.1),
        accent={phone: rng.normal(0, 0.05, 3) for phone in _TARGETS},
    )


def _drift(voice: Voice, rng: np.random.Generator) -> Voice:
    """Return the voice as it is on one take."""
    return voice._replace(
        pitch=voice.pitch + rng.normal(0, 0.07),
        formants=voice.formants + rng.normal(0, 0.01) + rng.normal(0, 0.01, 4),
        damping=voice.damping + rng.normal(0, 0.1),
        brightness=voice.brightness + rng.normal(0, 0.2),
        breath=voice.breath + rng.normal(0, 0.2),
        duration=voice.duration + rng.normal(0, 0.08),
    )


def speak(
    words: Sequence[Sequence[str]],
    voice: Voice,
    sample_rate: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Say words, each given as its phones. Returns a float32 waveform."""
    voice = _drift(voice, rng)
    phones = ["SIL", *(phone for word in words for phone in (*word, "SIL"))]
    tracks = _articulate(phones, voice, rng)
    formants, (voicing, friction, centre) = tracks[:3], tracks[3:, :, None]

    hop = sample_rate // _FRAME_RATE
    hz = fft.rfftfreq(4 * hop, 1 / sample_rate).astype(np.float32)
    pulses = _glottal_pulses(len(voicing), hop, sample_rate, voice, rng)
    noise = _analyse(rng.standard_normal(len(pulses), dtype=np.float32), hop)

    # The glottis and the lips together fall by 6 dB an octave; breath falls less.
    tilt = 1 / (1 + 1j * hz / (400 * math.exp(voice.brightness)))
    breath = 0.02 * math.exp(voice.breath) * hz / (hz + 1000)
    source = voicing * (_analyse(pulses, hop) * tilt + noise * breath)
    hiss = friction * noise / (1 + 4 * (hz / centre - 1) ** 2)
    spectra = source * _vocal_tract(formants, hz, voice) + hiss
    waveform = _overlap_add(spectra * _microphone(hz, rng), hop)

    floor = waveform.std() * 10 ** (-rng.uniform(33, 41) / 20)
    waveform += floor * rng.standard_normal(len(waveform), dtype=np.float32)
    return waveform * (rng.uniform(0.2, 0.7) / np.abs(waveform).max())


def _articulate(
    phones: list[str], voice: Voice, rng: np.random.Generator
) -> np.ndarray:
    """Glide through the targets: F1 to F3, gains and centre, of shape (6, n_frames)."""
    targets = np.array([target for phone in phones for target in _TARGETS[phone]])
    accent = np.array([voice.accent[p] for p in phones for _ in _TARGETS[p]])
    shifts = voice.formants[:3] + accent + rng.normal(0, 0.02, accent.shape)
    targets[:, 1:4] *= np.exp(shifts)
    targets[:, 6] *= np.exp(shifts[:, 2])
    seconds = targets[:, 0] * np.exp(rng.normal(voice.duration, 0.15, len(targets)))

    # Formants hold for a short part of each target and gains for most of it.
    middles = np.cumsum(seconds) - seconds / 2
    times = np.arange(0, seconds.sum(), 1 / _FRAME_RATE)
    tracks = []
    for values, held in zip(targets.T[1:], [0.3] * 3 + [0.7] * 3, strict=True):
        knots = middles[:, None] + seconds[:, None] * [-held / 2, held / 2]
        tracks.append(np.interp(times, knots.ravel(), values.repeat(2)))
    return np.array(tracks, dtype=np.float32)


def _glottal_pulses(
    n_frames: int, hop: int, sample_rate: int, voice: Voice, rng: np.random.Generator
) -> np.ndarray:
    """Make pulses of unit power, with a falling, wavering pitch and with jitter."""
    time = np.arange(n_frames + 1) / _FRAME_RATE
    fall = rng.uniform(0, 0.25) * (0.5 - time / time[-1])
    melody = 0.06 * np.sin(2 * np.pi * (rng.uniform(1, 3) * time + rng.random()))
    jitter = rng.normal(0, 0.015, len(time))
    pitch = 150 * np.exp(voice.pitch + fall + melody + jitter)
    periods = (sample_rate / pitch).repeat(hop)
    onsets = np.flatnonzero(np.diff(np.cumsum(1 / periods).astype(int)))
    pulses = np.zeros(len(periods), dtype=np.float32)
    pulses[onsets] = np.sqrt(periods[onsets]) * rng.normal(1, 0.05, len(onsets))
    return pulses


def _vocal_tract(formants: np.ndarray, hz: np.ndarray, voice: Voice) -> np.ndarray:
    """Return each frame's frequency response, of shape (n_frames, n_bins).

    A uniform tube resonates up to any sample rate. Its four lowest resonances are
    divided out, and the phone's own take their place.
    """
    scale, damping = math.exp(voice.formants[3]), math.exp(voice.damping)
    first = scale * _NEUTRAL_FORMANTS[0]
    tube = 1 / np.cosh(np.pi / 2 * (_TUBE_BANDWIDTH / 2 + 1j * hz) / first)
    for neutral in _NEUTRAL_FORMANTS:
        tube *= _inverse_resonance(hz, scale * neutral, _TUBE_BANDWIDTH)
    inverse = _inverse_resonance(hz, scale * 3500, damping * _BANDWIDTHS[3])
    for track, bandwidth in zip(formants, _BANDWIDTHS, strict=False):
        inverse = inverse * _inverse_resonance(hz, track[:, None], damping * bandwidth)
    return tube / inverse


def _inverse_resonance(
    hz: np.ndarray, centre: float | np.ndarray, bandwidth: float
) -> np.ndarray:
    """Return the reciprocal of a pole pair's response, which is 1 at 0 Hz."""
    numerator = 1j * bandwidth * hz - hz**2
    return 1 + numerator * (1 / (centre**2 + bandwidth**2 / 4))


def _microphone(hz: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw a gently uneven response that passes no DC."""
    knots = [0, 500, 1000, 2000, 4000, 8000]
    decibels = np.interp(hz, knots, rng.normal(0, 1.0, len(knots)))
    return (10 ** (decibels / 20) * hz / (hz + 50)).astype(np.float32)


def _analyse(signal: np.ndarray, hop: int) -> np.ndarray:
    """Return the spectra of half-overlapping frames, padded so formants can ring."""
    halves = signal.reshape(-1, hop)
    window = np.hanning(2 * hop + 1)[:-1].astype(np.float32)
    return fft.rfft(np.hstack([halves[:-1], halves[1:]]) * window, 4 * hop)


def _overlap_add(spectra: np.ndarray, hop: int) -> np.ndarray:
    quarters = fft.irfft(spectra).reshape(len(spectra), 4, hop)
    signal = np.zeros((len(spectra) + 3, hop), dtype=np.float32)
    for lag in range(4):
        signal[lag : lag + len(spectra)] += quarters[:, lag]
    return signal[: len(spectra)].ravel()
