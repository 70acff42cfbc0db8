"""Surroundings for an enrollment and its claims to share."""

import numpy as np
import soxr
from scipy import signal

import sklearn_talker as st


def conditions(sounds):
    """Name functions from an utterance to another. `sounds` is a folder of noises."""
    recorded = {
        f"{name}, {snr} dB": over(st.load_audio(path), snr)
        for name, snr in [
            ("city", 10),
            ("music-jazz", 10),
            ("music-jazz", 20),
            ("music-trumpet", 15),
            ("storm", 10),
            ("fireplace", 10),
            ("summer-night", 20),
        ]
        for path in sounds.glob(f"{name}.*")
    }
    times = np.arange(160_000) / 16_000
    hum = sum(np.sin(2 * np.pi * 60 * k * times + k) / k for k in range(1, 9))
    return recorded | {
        "hum, 10 dB": over(st.Utterance(hum, sample_rate=16_000), 10),
        "hum, 20 dB": over(st.Utterance(hum, sample_rate=16_000), 20),
        "room": in_room,
        "clipping": clipped,
        "denoiser": denoised,
        "coloured microphone": coloured,
        "telephone": telephoned,
        "voice changer": lambda u: st.change_speed([u], 1.3)[0],
    }


def over(sound, snr):
    def change(u):
        noise = soxr.resample(sound.data, sound.sample_rate, u.sample_rate)
        start = int(1e9 * u.data.std()) % len(noise)  # anywhere, but always the same
        noise = np.resize(np.roll(noise, -start), len(u.data))
        return u.with_data(
            u.data + noise * u.data.std() / noise.std() / 10 ** (snr / 20)
        )

    return change


def in_room(u):
    times = np.arange(u.sample_rate // 2) / u.sample_rate
    echoes = np.random.default_rng(1).normal(size=len(times)) * 1000 ** (-times / 0.5)
    echoes /= np.linalg.norm(echoes)
    echoes[0] = 1
    return u.with_data(signal.fftconvolve(u.data, echoes)[: len(u.data)])


def clipped(u):
    return u.with_data(u.data.clip(-u.data.std(), u.data.std()))


def denoised(u):
    """Add hiss, and gate it out again."""
    hiss = np.random.default_rng(len(u.data)).normal(0, u.data.std() / 8, len(u.data))
    spectra = signal.stft(u.data + hiss, nperseg=512)[2]
    floor = 6 * np.quantile(np.abs(spectra) ** 2, 0.2, axis=1, keepdims=True)
    gains = np.sqrt(np.maximum(1 - floor / (np.abs(spectra) ** 2 + 1e-20), 0.003))
    return u.with_data(signal.istft(spectra * gains)[1])


def coloured(u):
    decibels = np.array([-20, -6, 3, -6, 9, -3, 6, -12])
    response = signal.firwin2(
        257, [0, 0.03, 0.08, 0.17, 0.3, 0.42, 0.6, 1], 10 ** (decibels / 20)
    )
    return u.with_data(signal.lfilter(response, 1, u.data))


def narrowed(u):
    return u.with_data(soxr.resample(u.data, u.sample_rate, 8000), 8000)


def telephoned(u):
    line = signal.butter(4, (300, 3400), "bandpass", fs=8000, output="sos")
    return u.with_data(signal.sosfilt(line, narrowed(u).data), 8000)


def changed(X, change):
    return np.fromiter(map(change, X), object)
