"""A stopwatch."""

import time
from collections.abc import Callable

_PATIENCE = 4.0  # seconds to spend on repeats
_MOST_RUNS = 30


def seconds(work: Callable[[], object]) -> float:
    """The fastest of several runs, or the only run of work that outlasts our patience."""
    times: list[float] = []
    while sum(times) < _PATIENCE and len(times) < _MOST_RUNS:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
