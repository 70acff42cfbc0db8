"""Products whose rounding does not depend on the other rows, as BLAS's does.

Their second factor may be of bytes, which stream from memory four times as fast.
"""

import numpy as np

from ._jit import kernel


@kernel
def inner_products(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return ``left @ right.T``, in the type of `left`."""
    out = np.empty((len(left), len(right)), left.dtype)
    last, cast = len(right) - 1, left.dtype.type
    # A few rows of the left stay in the cache while the right streams past in fours.
    for first in range(0, len(left), 16):
        for j in range(0, len(right), 4):
            js = j, min(j + 1, last), min(j + 2, last), min(j + 3, last)
            a, b, c, d = right[js[0]], right[js[1]], right[js[2]], right[js[3]]
            for i in range(first, min(first + 16, len(left))):
                row = left[i]
                s = t = u = v = cast(0)
                for k in range(len(row)):
                    s += row[k] * cast(a[k])
                    t += row[k] * cast(b[k])
                    u += row[k] * cast(c[k])
                    v += row[k] * cast(d[k])
                out[i, js[3]], out[i, js[2]], out[i, js[1]], out[i, j] = v, u, t, s
    return out


@kernel
def add_multiples(
    rows: np.ndarray, amounts: np.ndarray, directions: np.ndarray
) -> None:
    """Add ``amounts @ directions`` to `rows`."""
    n_fours = len(directions) // 4
    for i in range(len(rows)):
        row = rows[i]
        for j in range(0, 4 * n_fours, 4):
            a, b = directions[j], directions[j + 1]
            c, d = directions[j + 2], directions[j + 3]
            s, t, u, v = amounts[i, j : j + 4]
            for k in range(len(row)):
                row[k] += (s * np.float32(a[k]) + t * np.float32(b[k])) + (
                    u * np.float32(c[k]) + v * np.float32(d[k])
                )
        for j in range(4 * n_fours, len(directions)):
            direction, amount = directions[j], amounts[i, j]
            for k in range(len(row)):
                row[k] += amount * np.float32(direction[k])
