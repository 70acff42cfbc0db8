"""Speech with sounds behind it, mixed as filter bank energies since that is quick."""

import numpy as np

import sklearn_talker as st

from .sounds import RATE, between, bump, echoes, random_sound

N_FILTERS, TOP = 32, 7200
HZ = np.geomspace(720, 700 + TOP, N_FILTERS + 2)[1:-1] - 700
WHITE = np.float32((HZ + 700) / (HZ + 700).sum())
EMPHASIS = np.float32((2 * np.sin(np.pi * HZ / RATE)) ** 2 + 0.001)
ORDERS = np.arange(1, 7)[:, None]
RIPPLES = np.cos(np.pi * ORDERS * np.linspace(0, 1, N_FILTERS)) / ORDERS

BANK = st.FilterBank(N_FILTERS, preemphasis=0, high_frequency=TOP, sample_rate=RATE)
BANK.fit([np.zeros(RATE)])


def energies(samples):
    return np.exp(BANK.transform([np.float32(1e3 * samples)])[0].data)


def spoken(X, rng):
    """List the (direct, echoed) energies of the cleaner recordings, in three voices."""
    clips = []
    for u in X:
        samples = u.data / u.data.std()
        quiet, loud = np.quantile(energies(samples)[:, 1:].sum(axis=1), [0.05, 0.95])
        for copy in range(3 if loud > 10**3.5 * quiet else 0):
            speed = between(rng, 0.8, 1.45) if copy else 1
            voice = st.change_speed([samples], speed, sample_rate=RATE)[0].data
            limit = rng.uniform(0.7, 3) if rng.uniform() < 0.06 else np.inf
            voice = np.pad(voice.clip(-limit, limit), (0, RATE // 4))
            echoed = energies(echoes(rng, voice)) if copy == 2 else None
            clips.append((energies(voice), echoed))
    return clips


class Mixer:
    """Draws a network's inputs and targets."""

    def __init__(self, X, n_sounds, rng):
        self.rng, self.clips = rng, spoken(X, rng)
        sounds = (random_sound(rng) for _ in range(n_sounds))
        self.sounds = [energies(sound / sound.std()) for sound in sounds]
        self.bumps = [energies(bump(rng)) for _ in range(n_sounds // 5)]

    def example(self, n_frames):
        """Return inputs (n_frames, N_FILTERS), and (n_frames, 4) shares to learn."""
        rng, n = self.rng, int(1.3 * n_frames) + 20
        direct, echoed = self.speech(n) * self.colour()
        level, behind = direct.sum(axis=1).mean() + 1, np.zeros_like(direct)
        is_spoken = rng.uniform() < 0.8
        for _ in range(rng.choice([0, 0, 1, 1, 1, 1, 2] if is_spoken else [1, 1, 2])):
            is_babble = is_spoken and rng.uniform() < 0.08
            sound = self.babble(n) if is_babble else self.sound(n)
            behind += sound * (level / sound.sum(axis=1).mean() / between(rng, 2, 1e3))
        if rng.uniform() < 0.1:
            hiss = WHITE * rng.gamma(4, 0.25, behind.shape)
            behind += hiss * level / between(rng, 30, 3e4)
        if rng.uniform() < 0.15:
            knock = self.bumps[rng.integers(len(self.bumps))][: n // 3]
            loudest = (direct if is_spoken else behind).sum(axis=1).max()
            gain = between(rng, 0.3, 50 if is_spoken else 1e5) * loudest
            rows = rng.integers(n // 2) + np.arange(len(knock))
            behind[rows] += knock * (gain / knock.sum(axis=1).max())
        direct, echoed = direct * is_spoken, echoed * is_spoken
        parts = np.stack([direct, direct + echoed, behind]) * self.line()
        direct, voice, behind = (
            parts[:, self.loud(parts[1] + parts[2], n_frames)] + 1e-6
        )
        # Two sounds in one filter add with a random phase.
        beats = np.sqrt(voice * behind) * (2 * rng.random(voice.shape, np.float32) - 1)
        total = voice + behind + beats
        logs = np.log(total + total.sum(axis=1).max() * 3e-6 * WHITE)
        floor = (total @ EMPHASIS).max() * 1e-6 / EMPHASIS
        shares = [
            voice.sum(axis=1) / (voice + behind).sum(axis=1),
            ((voice + floor) / (voice + behind + floor)).mean(axis=1),  # only to learn
            ((direct + behind + floor) / (voice + behind + floor)).mean(axis=1),
        ]
        # A moment of speech that is drowned does not count.
        shares.append(np.full(n_frames, min(shares[0].sum() / 6, 1)))
        return (logs - logs.max()) / 4 + 2, np.column_stack(shares)

    def speech(self, n):
        """Repeat a recording with pauses between, from anywhere in it."""
        direct, echoed = self.clips[self.rng.integers(len(self.clips))]
        rows = self.rng.integers(len(direct)) + np.arange(n)
        rows = np.minimum(rows % (len(direct) + self.rng.integers(40)), len(direct) - 1)
        return np.stack(
            [direct[rows], 0 * direct[rows] if echoed is None else echoed[rows]]
        )

    def sound(self, n):
        """Return a stretch of one of the sounds."""
        sound = self.sounds[self.rng.integers(len(self.sounds))]
        return sound[self.rng.integers(len(sound) - n) :][:n] * self.colour()

    def babble(self, n):
        """Return several people speaking at once."""
        return sum(self.speech(n).sum(axis=0) for _ in range(self.rng.integers(4, 10)))

    def colour(self):
        """Return the gains of a microphone."""
        return np.exp(self.rng.normal(size=len(RIPPLES)) @ RIPPLES, dtype=np.float32)

    def line(self):
        """Return the gains of a telephone, a narrow band, a codec or a full band."""
        rng, kind = self.rng, self.rng.uniform()
        low = rng.uniform(150, 350) if kind < 0.2 else 0
        high = rng.uniform(3300, 3900) if kind < 0.35 else between(rng, 4500, 30_000)
        high = rng.uniform(1800, 3300) if kind > 0.97 else high
        bass, treble = (
            (low / HZ) ** rng.uniform(4, 12),
            (HZ / high) ** rng.uniform(20, 60),
        )
        return np.float32(1 / (1 + bass) / (1 + treble))

    def loud(self, total, n_frames):
        """Pick frames roughly as `SpeechDetector` does, before it asks the network."""
        levels = total.sum(axis=1)
        ranked, n = np.sort(levels), len(levels)
        least = ranked[-5] * 3e-5
        if ranked[n // 5] < self.rng.uniform(1.3, 2.5) * ranked[n // 20]:
            steady = self.rng.uniform(1, 3) * ranked[n // 5]
            least = max(least, min(steady, ranked[-5] / 10))
        return np.resize(np.flatnonzero(levels >= least), n_frames)
