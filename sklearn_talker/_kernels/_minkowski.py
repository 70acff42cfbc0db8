"""A distance in which one large difference outweighs many small ones."""

import numpy as np

from ._jit import kernel


@kernel
def sixth_powers(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return ``cdist(first, second, "minkowski", p=6) ** 6``, where SciPy is slow."""
    out = np.empty((len(first), len(second)))
    for i in range(len(first)):
        for j in range(len(second)):
            a, b, total = first[i], second[j], 0.0
            for k in range(len(a)):
                square = (a[k] - b[k]) ** 2
                total += square * square * square
            out[i, j] = total
    return out
