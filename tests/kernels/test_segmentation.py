from itertools import combinations

import numpy as np
import pytest

from sklearn_talker._kernels._segmentation import MAX_SPAN, segment


def distortion(frames, cuts):
    return sum(((part - part.mean(0)) ** 2).sum() for part in np.split(frames, cuts))


def brute_force(frames, n_segments):
    choices = combinations(range(1, len(frames)), n_segments - 1)
    return list(min(choices, key=lambda cuts: distortion(frames, cuts)))


@pytest.fixture
def frames(rng):
    return rng.normal(size=(9, 3)).astype(np.float32)


@pytest.mark.parametrize("n_segments", [1, 2, 3, 5, 9])
def test_a_count_gives_the_cuts_of_least_distortion(frames, n_segments):
    bounds = segment(frames, np.array([0, 9]), np.array([n_segments]))
    assert bounds.tolist() == [0, *brute_force(frames, n_segments), 9]


@pytest.mark.parametrize("limit", [0.01, 0.3, 1.0, 100.0])
def test_a_threshold_gives_the_fewest_segments_that_meet_it(frames, limit):
    best = (brute_force(frames, n) for n in range(1, 10))
    cuts = next(cuts for cuts in best if distortion(frames, cuts) / 9 <= limit)
    assert segment(frames, np.array([0, 9]), None, limit).tolist() == [0, *cuts, 9]


def test_each_utterance_gets_from_one_segment_to_one_a_frame(frames):
    bounds = segment(frames, np.array([0, 3, 5, 9]), np.array([0, 7, 2]))
    assert bounds.tolist() == [0, 3, 4, 5, 5 + brute_force(frames[5:], 2)[0], 9]


def test_steps_are_found_in_an_utterance_of_several_spans():
    n = 3 * MAX_SPAN
    frames = (np.arange(n, dtype=np.float32) // 16 % 2)[:, None]
    bounds = segment(frames, np.array([0, n]), np.array([n // 16]))
    assert bounds.tolist() == list(range(0, n + 1, 16))
