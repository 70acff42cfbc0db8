import numpy as np
import pytest
from numpy.testing import assert_allclose

from sklearn_talker._kernels import CHANNELS, dilated_layers


def slow_layers(frames, taps, biases, reaches):
    times = np.arange(len(frames))
    for weights, bias, reach in zip(taps, biases, reaches, strict=True):
        near = [
            frames.take(times + step, 0, mode="clip") for step in (-reach, 0, reach)
        ]
        inputs = np.hstack([*near, np.broadcast_to(frames.mean(axis=0), frames.shape)])
        frames = frames + np.maximum(inputs @ weights + bias, 0)
    return frames


@pytest.mark.parametrize("n_frames", [1, 2, 4, 7, 101])
def test_the_layers_match_numpy(rng, n_frames):
    shapes = (n_frames, CHANNELS), (3, 4 * CHANNELS, CHANNELS), (3, CHANNELS)
    arrays = [np.float32(rng.normal(0, 0.2, shape)) for shape in shapes]
    expected = slow_layers(*map(np.float64, arrays), [1, 3, 8])
    assert_allclose(dilated_layers(*arrays, np.array([1, 3, 8])), expected, atol=1e-4)
