import numpy as np
import pytest
from numpy.testing import assert_array_equal

from sklearn_talker._core import appended, rounded


def test_no_table_changes_however_others_grow_from_it(rng):
    tables = [(np.empty((0, 3), np.float32), [])]
    for _ in range(300):
        table, rows = tables[-rng.integers(1, min(len(tables), 3) + 1)]
        start, stop = rng.integers(2, size=2) * (rng.random() < 0.2)
        if start or stop:
            table, rows = (
                table[start : len(rows) - stop],
                rows[start : len(rows) - stop],
            )
        new = rng.integers(99, size=(rng.integers(3), 3))
        tables.append((appended(table, new), [*rows, *new.tolist()]))
    for table, rows in tables:
        assert table.dtype == np.float32 and table.tolist() == rows


def test_a_growing_table_is_seldom_copied():
    table, n_copies = np.zeros((1, 2)), 0
    for _ in range(1000):
        before, table = table, appended(table, np.ones((1, 2)))
        n_copies += not np.shares_memory(before, table)
    assert n_copies < 40


@pytest.mark.parametrize("levels", [1, 63, 127])
def test_rounding_is_within_half_a_step(rng, levels):
    rows = rng.normal(size=(4, 50)) * [[0], [1e-9], [1], [1e9]]
    codes, steps = rounded(rows, levels)
    assert codes.dtype == np.int8
    assert_array_equal(np.abs(codes).max(axis=1), [0, levels, levels, levels])
    assert (np.abs(codes * steps[:, None] - rows) <= 0.501 * steps[:, None]).all()
