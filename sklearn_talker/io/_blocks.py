"""Mixing and resampling a block at a time, so that only the result is held whole."""

from collections.abc import Callable, Iterable

import numpy as np
import soxr

#: Samples in a block, over all channels: enough to hide Python's overhead.
BLOCK_SAMPLES = 2**18

_DEAD_CHANNEL = 1e-4  # of the loudest channel's power: 40 dB down
_FILTER_REACH = 256  # output samples, past which soxr's filter has died away


def join(blocks: Iterable[np.ndarray], rate: float, new_rate: float) -> np.ndarray:
    """Return mono float32 `blocks`, of which none is empty, as one waveform."""
    joined = bytearray()  # grows in place, where concatenating would hold two copies
    if new_rate == rate:
        for block in blocks:
            joined += block.tobytes()
        return np.frombuffer(joined, np.float32)
    # The first and last values are held beyond the ends, or a DC offset would click.
    stream, length = soxr.ResampleStream(rate, new_rate, 1), 0
    for block in blocks:
        if length == 0:
            first = block[0]
        length += len(block)
        joined += stream.resample_chunk(block - first).tobytes()
    tail = np.full(round(_FILTER_REACH * rate / new_rate), block[-1] - first)
    joined += stream.resample_chunk(tail, last=True).tobytes()
    samples = np.frombuffer(joined, np.float32, max(1, round(length * new_rate / rate)))
    samples += first
    return samples


def mix(
    read: Callable[[], Iterable[np.ndarray]], rate: float, new_rate: float
) -> np.ndarray:
    """Return the blocks of ``read()``, each (n_samples, n_channels), as one waveform.

    They are read again only if the plain average proves to be the wrong mix.
    """
    moments = []

    def average(block: np.ndarray) -> np.ndarray:
        n_channels = block.shape[1]
        if n_channels == 1:
            return block[:, 0]
        padded = np.vstack([np.ones(len(block)), block.T])
        moments.append(padded @ padded.T)
        return block @ np.full(n_channels, 1 / n_channels, np.float32)

    samples = join(map(average, read()), rate, new_rate)
    if not moments or (weights := _channel_weights(np.sum(moments, axis=0))).all():
        return samples
    del samples
    return join((block @ weights for block in read()), rate, new_rate)


def _channel_weights(moments: np.ndarray) -> np.ndarray:
    """Weigh channels, given the summed products of ``[1, *channels]``."""
    moments = moments / moments[0, 0]
    covariance = moments[1:, 1:] - np.outer(moments[0, 1:], moments[0, 1:])
    power = covariance.diagonal().clip(min=0)
    is_live = power >= _DEAD_CHANNEL * power.max()
    weights = is_live / is_live.sum()
    # Unrelated channels keep 1/n of their mean power. Far less means that one is
    # wired in reverse, and the average has lost the speech.
    if weights @ covariance @ weights < 0.1 * power[is_live].mean() / is_live.sum():
        weights = np.arange(len(power)) == power.argmax()
    return weights.astype(np.float32)
