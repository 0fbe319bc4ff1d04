"""A stopwatch."""

import time
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Times = NDArray[np.float64]  # the seconds that each of several runs took

_BUDGET = 4.0  # seconds to spend on repeats
_MOST_RUNS = 30


def repeated(work: Callable[[], object]) -> Times:
    """The times of several runs. Work that takes longer than the budget runs once."""
    times: list[float] = []
    while sum(times) < _BUDGET and len(times) < _MOST_RUNS:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return np.array(times)


def spread(times: Times) -> float | None:
    """The interquartile range as a share of the median, if there was more than one run."""
    low, median, high = np.quantile(times, [0.25, 0.5, 0.75]).tolist()
    return (high - low) / median if len(times) > 1 else None
