"""Threads for the kernels, which release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from .errors import check_range

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

MAX_THREADS = 1024


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """A pool of `threads` threads; with one, work runs in the caller's."""

    def __init__(self, threads: int | None = None) -> None:
        self.threads = usable_cores() if threads is None else threads
        check_range("--threads", self.threads, 1, MAX_THREADS)
        self._pool = ThreadPoolExecutor(self.threads, "skillkit")

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *exception: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    def stream(self, work: Callable[[Task], Outcome], tasks: Iterable[Task], ahead: int = 8) -> Iterator[Outcome]:
        """Outcomes in order, with at most `ahead` tasks per thread in flight."""
        if self.threads == 1:
            yield from map(work, tasks)
            return
        pending: deque[Future[Outcome]] = deque()
        for task in tasks:
            pending.append(self._pool.submit(work, task))
            if len(pending) > ahead * self.threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def map(self, work: Callable[[Task], Outcome], tasks: Iterable[Task]) -> list[Outcome]:
        return list(self.stream(work, tasks))
