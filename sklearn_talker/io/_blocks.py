"""Mixing and resampling a block at a time, so that only the result is held whole."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import soxr

#: Samples in a block, over all channels: enough to hide Python's overhead.
BLOCK_SAMPLES = 2**15

_DEAD_CHANNEL = 1e-4  # of the loudest channel's power: 40 dB down
_FILTER_REACH = 256  # output samples, past which soxr's filter has died away

#: Float32 arrays of shape (n_samples, n_channels), none of them empty.
Blocks = Iterable[np.ndarray]


def resample(blocks: Blocks, rate: float, new_rate: float) -> Iterator[np.ndarray]:
    """Yield `blocks` at a `new_rate` that is no higher. Their sizes have no effect."""
    if new_rate == rate:
        yield from blocks
        return
    n_read = n_written = 0
    # The first and last values are held beyond the ends, or a DC offset would click.
    for block in blocks:
        if n_read == 0:
            first, stream = (
                block[0],
                soxr.ResampleStream(rate, new_rate, block.shape[1]),
            )
        n_read += len(block)
        if len(resampled := stream.resample_chunk(block - first)):
            n_written += len(resampled)
            yield resampled + first
    if n_read:
        held = np.tile(block[-1] - first, (round(_FILTER_REACH * rate / new_rate), 1))
        n_left = max(1, round(n_read * new_rate / rate)) - n_written
        yield stream.resample_chunk(held, last=True)[:n_left] + first


def mix(read: Callable[[], Blocks], rate: float, new_rate: float) -> np.ndarray:
    """Return the blocks of ``read()`` as one mono waveform at `new_rate`.

    They are read again only if the plain average proves to be the wrong mix.
    """
    moments = []

    def average(block: np.ndarray) -> np.ndarray:
        n_channels = block.shape[1]
        if n_channels == 1:
            return block
        rows = np.ones((1 + n_channels, len(block)))
        rows[1:] = block.T
        moments.append(rows @ rows.T)
        return block @ np.full((n_channels, 1), 1 / n_channels, np.float32)

    samples = _join(resample(map(average, read()), rate, new_rate))
    if not moments or (weights := _channel_weights(np.sum(moments, axis=0))).all():
        return samples
    del samples
    return _join(resample((b @ weights[:, None] for b in read()), rate, new_rate))


def _join(blocks: Blocks) -> np.ndarray:
    joined = bytearray()  # grows in place, where concatenating would hold two copies
    for block in blocks:
        joined += block.tobytes()
    return np.frombuffer(joined, np.float32)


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
