"""Threads for the parts of one computation. Kernels release the GIL and share data.

joblib is left to the searches around our estimators. Its workers poll for results every
10 ms, which is longer than an EM iteration, and its backends may be other processes.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from joblib import effective_n_jobs, parallel_config
from sklearn import config_context, get_config

Item = TypeVar("Item")
Result = TypeVar("Result")

# A worker starts without a pool, so nested maps run in turn and cannot deadlock.
_pool: ContextVar[ThreadPoolExecutor | None] = ContextVar("pool", default=None)


@contextmanager
def threads(n_jobs: int | None) -> Iterator[int]:
    """Let `thread_map` use `n_jobs` threads, whose number is yielded."""
    with parallel_config("threading"):  # or dask would count its cluster's cores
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
    if pool is None or len(items := list(items)) == 1:  # one item may use the pool
        return list(map(function, items))
    config = get_config()  # scikit-learn keeps one for each thread

    def configured(item: Item) -> Result:
        with config_context(**config):
            return function(item)

    return list(pool.map(configured, items))
