"""Timing work, and printing the results."""

import time


def seconds(work, budget=1.5):
    """Return the best time of `work`, over at least two runs."""
    times = []
    while len(times) < 2 or (sum(times[1:]) < budget and len(times) < 30):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def per_iteration(fit, n=10):
    """Time `n` iterations without the start that precedes them."""
    return (seconds(lambda: fit(n + 1)) - seconds(lambda: fit(1))) / n


def compare(work, ours, against, theirs):
    print(
        f"{work:50}{1e3 * ours:9.2f} ms  {against:26}{1e3 * theirs:10.2f} ms"
        f"{theirs / ours:8.2f}x",
        flush=True,
    )


def report(work, value, unit="ms"):
    print(f"{work:50}{value * (1e3 if unit == 'ms' else 1):9.2f} {unit}", flush=True)
