"""Least-distortion segmentation by dynamic programming (Svendsen and Soong)."""

import numpy as np

from ._jit import kernel, larger

#: Longer utterances are cut into equal spans, each segmented exactly. That forces one
#: boundary in about thirty, and keeps the cost linear in length.
MAX_SPAN = 256


def segment(
    frames: np.ndarray,
    offsets: np.ndarray,
    n_segments: np.ndarray | None = None,
    max_distortion: float = -1.0,
) -> np.ndarray:
    """Return the frames at which segments start, and then the number of frames.

    Each utterance gets its `n_segments`, or else the fewest segments whose mean
    squared distance from their centroids is at most `max_distortion`.
    """
    counts = np.diff(offsets) if n_segments is None else n_segments
    begins = _mark_segments(frames, offsets, counts, max_distortion)
    return np.append(np.flatnonzero(begins), len(frames))


@kernel
def _mark_segments(
    frames: np.ndarray, offsets: np.ndarray, counts: np.ndarray, max_distortion: float
) -> np.ndarray:
    begins = np.zeros(len(frames), np.bool_)
    for i, count in enumerate(counts):
        length = offsets[i + 1] - offsets[i]
        n_spans = (length + MAX_SPAN - 1) // MAX_SPAN
        for span in range(n_spans):
            start = offsets[i] + length * span // n_spans
            stop = offsets[i] + length * (span + 1) // n_spans
            share = count * (span + 1) // n_spans - count * span // n_spans
            _mark_span(
                _segment_costs(frames[start:stop]),
                min(max(share, 1), stop - start),
                max_distortion * (stop - start),
                begins[start:stop],
            )
    return begins


@kernel
def _segment_costs(frames: np.ndarray) -> np.ndarray:
    """Return the distortion of ``frames[start:stop]`` at ``[stop, start]``."""
    n, n_features = frames.shape
    sums, squares = np.zeros((n_features, n + 1)), np.zeros(n + 1)
    for t in range(n):
        squares[t + 1] = squares[t]
        for d in range(n_features):
            value = np.float64(frames[t, d])
            sums[d, t + 1] = sums[d, t] + value
            squares[t + 1] += value * value
    costs = np.zeros((n + 1, n))
    for stop in range(1, n + 1):
        row = costs[stop]
        for d in range(n_features):
            total = sums[d, stop]
            for start in range(stop):
                row[start] += (total - sums[d, start]) ** 2
        for start in range(stop):
            row[start] = squares[stop] - squares[start] - row[start] / (stop - start)
    return costs


@kernel
def _mark_span(costs: np.ndarray, most: int, enough: float, begins: np.ndarray) -> None:
    """Add segments until there are `most` or the distortion is down to `enough`."""
    n = len(begins)
    least = np.full((most + 1, n + 1), np.inf)  # by segments used and frames covered
    least[0, 0] = 0
    used = 0
    while used < most and (enough < 0 or least[used, n] > enough):
        for stop in range(used + 1, n + 1):
            gain = -np.inf
            for start in range(stop):
                gain = larger(gain, -least[used, start] - costs[stop, start])
            least[used + 1, stop] = -gain
        used += 1
    stop = n
    for left in range(used - 1, -1, -1):
        best, choice = np.inf, left
        for start in range(left, stop):
            if least[left, start] + costs[stop, start] < best:
                best, choice = least[left, start] + costs[stop, start], start
        begins[choice], stop = True, choice
