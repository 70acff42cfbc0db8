"""Random sounds to put behind speech. None is recorded, so real ones are a test."""

import numpy as np
from scipy import signal

RATE = 16_000
LENGTH = 6 * RATE


def between(rng, low, high):
    """Draw evenly on a log scale."""
    return np.exp(rng.uniform(np.log(low), np.log(high)))


def wander(rng, n, hz):
    """Return a random curve of unit spread that turns about `hz` times a second."""
    knots = rng.normal(size=3 + int(n * hz / RATE))
    return np.interp(np.linspace(0, len(knots) - 1, n), range(len(knots)), knots)


def coloured(rng, n):
    hz = np.log(np.fft.rfftfreq(n, 1 / RATE) + 50)
    knots = rng.normal(0, rng.uniform(0, 1.5), rng.integers(3, 20))
    curve = np.interp(hz, np.linspace(hz[0], hz[-1], len(knots)), knots)
    gains = np.exp(curve - rng.uniform(-0.3, 1.2) * hz)
    noise = np.fft.irfft(np.fft.rfft(rng.normal(size=n)) * gains, n)
    return noise / noise.std()


def envelope(rng, n, attack, decay):
    times = np.arange(n) / RATE
    edges = np.minimum(times / attack, 1) * np.minimum(times[::-1] / 0.02, 1)
    return edges * np.exp(-decay * times)


def timbre(rng):
    """Return the levels of some overtones: hollow, brassy or nearly pure."""
    k = np.arange(1, rng.integers(2, 40))
    levels = np.exp(rng.normal(0, rng.uniform(0, 1), len(k))) * k ** -rng.uniform(0, 2)
    levels *= 1 + rng.uniform(0, 5) * np.exp(-((k - rng.uniform(1, 6)) ** 2) / 4)
    return levels


def tone(levels, hz):
    """Play a timbre at a pitch that is given for each sample."""
    levels = levels[: max(int(RATE / 2 / hz.max()), 1)]
    cycle = np.fft.irfft(np.r_[0, levels], 2048)
    return cycle[(np.cumsum(hz) * 2048 / RATE).astype(int) % 2048] / cycle.std()


def scattered(rng, event, gap):
    """Add up events, each of which starts ``gap()`` seconds after the last."""
    out, start = np.zeros(2 * LENGTH), int(rng.integers(RATE // 4))
    while start < LENGTH:
        part = event()[:LENGTH]
        out[start : start + len(part)] += part * np.exp(rng.normal(0, 0.4))
        start += 1 + int(RATE * gap())
    return out[:LENGTH]


def noise(rng):
    """Fans, traffic, wind and rain."""
    swells = rng.uniform(0, 1) ** 2 * wander(rng, LENGTH, between(rng, 0.3, 8))
    return coloured(rng, LENGTH) * np.exp(swells)


def hum(rng):
    hz = rng.choice([50, 60, 100, 120, between(rng, 40, 2000)])
    return tone(timbre(rng), np.full(LENGTH, hz))


def knocks(rng):
    """Crackles, keys, steps, plates and drums."""
    source, longest = coloured(rng, RATE), between(rng, 0.004, 0.5)
    gap, is_even = between(rng, 0.02, 0.8), rng.uniform() < 0.3

    def event():
        n = int(RATE * longest * rng.uniform(0.3, 1))
        part = np.roll(source, rng.integers(RATE))[:n]
        return part * np.exp(rng.normal(0, 0.7) - 6 * np.arange(n) / n)

    return scattered(rng, event, lambda: gap if is_even else rng.exponential(gap))


def chirps(rng):
    """Birds, insects, beeps and sirens."""
    levels, hz = timbre(rng)[: rng.integers(1, 4)], between(rng, 700, 6500)
    longest, sweep = between(rng, 0.04, 1), rng.uniform(0, 0.5) ** 2
    trill, gap = between(rng, 8, 80) * rng.integers(2), between(rng, 0.5, 4) * longest

    def event():
        n = int(RATE * longest * rng.uniform(0.4, 1))
        pitch = hz * np.exp(sweep * wander(rng, n, between(rng, 3, 60)))
        pulses = np.cos(np.pi * trill * np.arange(n) / RATE) ** 2
        return tone(levels, pitch) * pulses * np.hanning(n) ** 0.5

    return scattered(rng, event, lambda: gap * rng.uniform(0.3, 1.7))


def alarm(rng):
    """Buzzers, dial tones, sirens and sweeps, steady or pulsed."""
    times, levels = np.arange(LENGTH) / RATE, timbre(rng)[: rng.choice([1, 1, 40])]
    turns = signal.sawtooth(between(rng, 1, 30) * times, rng.choice([0, 0.5, 1]))
    hz = between(rng, 60, 1500) * np.exp(
        rng.integers(2) * between(rng, 0.03, 1.6) * turns
    )
    sound = tone(levels, hz) + rng.integers(2) * tone(levels, hz * rng.uniform(1, 2))
    pulses = np.sin(between(rng, 4, 50) * times)
    return sound * [1, pulses > 0, 1.1 + pulses][rng.integers(3)]


def bump(rng):
    """One click, bang or thump."""
    n = int(RATE * between(rng, 0.003, 0.5))
    thump = np.sin(rng.uniform(40, 200) * 2 * np.pi / RATE * np.arange(n))
    sound = coloured(rng, n) if rng.uniform() < 0.7 else thump
    return np.pad(sound * np.exp(-rng.uniform(2, 6) * np.arange(n) / n), 400)


def melody(rng):
    """One instrument, blown, bowed, plucked or struck."""
    levels, key, beat = timbre(rng), between(rng, 45, 900), between(rng, 0.1, 0.8)
    attack, decay = between(rng, 0.002, 0.1), rng.integers(2) * between(rng, 1, 12)
    vibrato, scoop = rng.uniform(0, 0.15, 2) ** 2 * (decay == 0)
    is_bell = decay and rng.uniform() < 0.3
    overtones = np.sort(rng.uniform(2, 7, 2)) if is_bell else []

    def event():
        n = int(RATE * (min(4 / decay, 1.5) if decay else beat * rng.uniform(0.6, 2)))
        times, hz = np.arange(n) / RATE, key * 2 ** (rng.integers(15) / 12)
        pitch = hz * (
            1 + vibrato * np.sin(35 * times) - 3 * scoop * np.exp(-30 * times)
        )
        shape = envelope(rng, n, attack, decay)
        # Louder is brighter.
        note = tone(levels[:2], pitch) + tone(levels, pitch) * shape
        for ratio in overtones:
            note += tone(levels[:1], np.minimum(pitch * ratio, 7500)) * shape
        return note * shape

    return scattered(rng, event, lambda: beat * rng.choice([1, 1, 1, 1, 2, 2, 5]))


def band(rng):
    parts = [melody(rng) for _ in range(rng.integers(2, 5))]
    parts += [knocks(rng) for _ in range(rng.integers(3))]
    return sum(part / part.std() * between(rng, 0.2, 1) for part in parts)


def echoes(rng, samples):
    """Return what a random room adds to the samples, from 30 ms on."""
    times = np.arange(RATE * 2 // 3) / RATE
    tail = rng.normal(size=len(times)) * 1000 ** (-times / rng.uniform(0.15, 0.9))
    tail *= (times > 0.03) * between(rng, 0.1, 1.2) / np.linalg.norm(tail)
    return signal.fftconvolve(samples, tail)[: len(samples)]


def random_sound(rng):
    kinds = [noise, noise, hum, alarm, knocks, knocks, chirps, *[melody, band] * 2]
    sound = kinds[rng.integers(len(kinds))](rng)
    return sound + echoes(rng, sound) if rng.uniform() < 0.5 else sound
