"""Gaussian posteriors under a standard normal prior, for many utterances side by side.

LAPACK spends most of its time on overheads in a matrix of a hundred rows.
"""

import math
from typing import Any

import numpy as np

from ._jit import inlined, kernel
from ._lanes import accessors, aligned, store

#: Posteriors solved side by side.
SYSTEMS = 8

_ROWS = 4  # eliminated together, which share the loads of each earlier row
_load, _zeros = accessors(SYSTEMS)


@kernel
def solve_posteriors(
    triangles: np.ndarray, vectors: np.ndarray, second_moments: bool
) -> float:
    """Replace each column of `vectors` with ``inv(I + A) @ vector``, its mean.

    A column of `triangles` holds the lower triangle of ``A``, column by column. If
    `second_moments`, it is replaced with that of ``inv(I + A) + outer(mean, mean)``.
    Columns come in multiples of `SYSTEMS`. Returns the sum of ``-log(det(I + A)) / 2``.
    """
    rank, n_columns = vectors.shape
    packed, flat = triangles.reshape(-1), vectors.reshape(-1)
    # Eliminating rows under the matrix divides them by its factor: first the vector,
    # and from row `size` on the identity.
    size, width = _ROWS * (rank // _ROWS + 1), rank | 1  # odd, to spread over the cache
    work = aligned((2 if second_moments else 1) * size * width, SYSTEMS, np.float64)
    scales, mean = (
        aligned(rank, SYSTEMS, np.float64),
        aligned(rank, SYSTEMS, np.float64),
    )
    log_volume = 0.0
    for column in range(0, n_columns, SYSTEMS):
        at = column
        for j in range(rank):
            for i in range(j, rank):
                store(work, i * width + j, _load(packed, at) + (i == j))
                at += n_columns
            store(work, rank * width + j, _load(flat, j * n_columns + column))
        for i in range(0, size, _ROWS):
            _eliminate(work, width, i, 0, min(i + _ROWS, rank), scales)
        for j in range(rank - 1, -1, -1):
            total = _load(work, rank * width + j)
            for k in range(rank - 1, j, -1):
                total -= _load(work, k * width + j) * _load(mean, k)
            store(mean, j, total * _load(scales, j))
            store(flat, j * n_columns + column, _load(mean, j))
        for scale in scales.flat:
            log_volume += math.log(scale)
        if second_moments:
            _invert(work, width, size, scales)
            at = column
            for j in range(rank):
                for i in range(j, rank):
                    outer = _load(mean, i) * _load(mean, j)
                    store(packed, at, _load(work, i * width + j) + outer)
                    at += n_columns
    return log_volume


@inlined
def _products(work: np.ndarray, width: int, i: int, j: int, low: int, high: int) -> Any:
    """Return the inner products of row `j` with rows `i` on, over ``low:high``."""
    a = b = c = d = _zeros(work)
    for k in range(low, high):
        other, at = _load(work, j * width + k), i * width + k
        a += other * _load(work, at)
        b += other * _load(work, at + width)
        c += other * _load(work, at + 2 * width)
        d += other * _load(work, at + 3 * width)
    return a, b, c, d


@kernel
def _eliminate(
    work: np.ndarray, width: int, i: int, low: int, high: int, scales: np.ndarray
) -> None:
    """Take Cholesky's steps `low` to `high` in the rows from `i` on."""
    for j in range(low, high):
        products = _products(work, width, i, j, low, j)
        if j >= i:  # the prior keeps a pivot from falling below 1, but for rounding
            pivot = _load(work, j * width + j) - products[j - i]
            store(scales, j, 1 / math.sqrt(max(pivot, 1)))
        for r in range(_ROWS):
            at = (i + r) * width + j
            store(work, at, (_load(work, at) - products[r]) * _load(scales, j))


@kernel
def _invert(work: np.ndarray, width: int, size: int, scales: np.ndarray) -> None:
    """Replace the factor in the first rows with the inverse of its square."""
    rank = len(scales)
    for i in range(0, rank, _ROWS):
        for row in range(i, i + _ROWS):
            for j in range(i, rank):
                store(work, (size + row) * width + j, _zeros(work) + (row == j))
        _eliminate(work, width, size + i, i, rank, scales)
    for i in range(0, rank, _ROWS):
        for j in range(min(i + _ROWS, rank)):
            products = _products(work, width, size + i, size + j, i, rank)
            for r in range(_ROWS):
                store(work, (i + r) * width + j, products[r])
