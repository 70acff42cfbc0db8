"""Arrays with a row for each talker, which must stay small and cheap to extend."""

from threading import Lock

import numpy as np

_GROWTH = 1.25
_LOCK = Lock()


class _Store(np.ndarray):
    """Rows of which the first `n_used` belong to tables, and the rest are spare."""

    n_used: int


def appended(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return `table` followed by `rows`, seldom copying it and never changing it.

    The result may share its first rows with `table`, so only `rows` may be written to.
    """
    start, stop = len(table), len(table) + len(rows)
    if (store := _reserved(table.base, start, stop)) is None:
        store = _Store((int(_GROWTH * stop), *table.shape[1:]), table.dtype)
        store[:start], store.n_used = table, stop
    store[start:stop] = rows
    return np.ndarray((stop, *table.shape[1:]), table.dtype, store)


def _reserved(store: object, start: int, stop: int) -> _Store | None:
    """Take some spare rows, unless another table has grown into them."""
    with _LOCK:
        if isinstance(store, _Store) and store.n_used == start and stop <= len(store):
            store.n_used = stop
            return store
    return None


def rounded(rows: np.ndarray, levels: int) -> tuple[np.ndarray, np.ndarray]:
    """Return rows as bytes from `-levels` to `levels`, and the step of each row."""
    steps = np.maximum(np.abs(rows).max(axis=1), 1e-30) / levels
    return np.rint(rows / steps[:, None]).astype(np.int8, order="C"), steps
