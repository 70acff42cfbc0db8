"""Inner products whose rounding does not depend on the other rows, as BLAS's does."""

import numpy as np

from ._jit import kernel


@kernel
def inner_products(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return ``left @ right.T``."""
    out = np.empty((len(left), len(right)), left.dtype)
    # A few rows of the left stay in the cache while the right streams past.
    for first in range(0, len(left), 16):
        for j in range(len(right)):
            for i in range(first, min(first + 16, len(left))):
                row, other, total = left[i], right[j], left.dtype.type(0)
                for k in range(len(row)):
                    total += row[k] * other[k]
                out[i, j] = total
    return out
