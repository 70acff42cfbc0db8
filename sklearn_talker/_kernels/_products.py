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


@kernel
def discount(
    rows: np.ndarray, directions: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """Return ``rows - (rows @ directions.T * shares) @ directions``."""
    amounts, out = inner_products(rows, directions) * shares, rows.copy()
    for i in range(len(rows)):
        for j in range(len(directions)):
            row, direction, amount = out[i], directions[j], amounts[i, j]
            for k in range(len(row)):
                row[k] -= amount * direction[k]
    return out
