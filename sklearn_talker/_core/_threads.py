"""Threads for the blocks of one computation. Kernels release the GIL and share data.

joblib runs whole fits; its workers poll for results every 10 ms, which is longer than
an EM iteration.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from joblib import effective_n_jobs

Item = TypeVar("Item")
Result = TypeVar("Result")

# A worker starts without a pool, so nested maps run in turn and cannot deadlock.
_pool: ContextVar[ThreadPoolExecutor | None] = ContextVar("pool", default=None)


@contextmanager
def threads(n_jobs: int | None) -> Iterator[int]:
    """Let `thread_map` use `n_jobs` threads, whose number is yielded."""
    n_threads = effective_n_jobs(n_jobs)
    if n_threads == 1:
        yield 1
        return
    with ThreadPoolExecutor(n_threads) as pool:
        token = _pool.set(pool)
        try:
            yield n_threads
        finally:
            _pool.reset(token)


def thread_map(
    function: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result]:
    """Apply `function` to each item, on the threads that a caller has opened."""
    pool = _pool.get()
    return list(pool.map(function, items) if pool else map(function, items))
