import numpy as np
import pytest
import soxr
from numpy.testing import assert_allclose

from sklearn_talker.features._resampling import convert


@pytest.mark.parametrize("quality", ["HQ", "LQ"])
@pytest.mark.parametrize("step", [0.5, 2 / 3, 0.9, 1.0, 1.1, 10 / 9, 1.4, 1.2345, 2.0])
def test_converting_gives_what_soxr_does(rng, step, quality):
    for length in [1, 2, 5, 35, 120, 121, 1003]:
        samples = rng.standard_normal(length, np.float32)
        expected = soxr.resample(samples, step, 1, quality)
        assert_allclose(convert(samples, step, quality), expected, atol=5e-6, rtol=0)
