"""Runs the tasks on a Dask cluster.

A task carries its throws and returns its table, so workers need none of our files and hold nothing that the
scheduler cannot have done again.
"""

import logging
import pickle
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from typing import Any

from ..errors import InputError
from ..extras import require
from ..job import tell
from ..progress import Advance
from ..throws import Throws
from ..workers import Workers
from .packing import Table
from .solver import Recipe, Solver, Task
from .work import code_name

_CONNECT_SECONDS = 10
_POLL_SECONDS = 2
_worker = threading.local()


class Cluster:
    def __init__(self, address: str) -> None:
        require("cluster", "--scheduler")
        import distributed

        self._dask, self._address, self._told = distributed, address, False
        try:
            self._client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"--scheduler {address}: no Dask scheduler answers there ({error})") from None

    def close(self) -> None:
        """A client that is trying to reconnect would log the traceback of being stopped."""
        logger = logging.getLogger("distributed.client")
        was, logger.disabled = logger.disabled, True
        try:
            with suppress(OSError):
                self._client.close()
        finally:
            logger.disabled = was

    def run(self, tasks: Sequence[Task], recipe: Recipe, advance: Advance) -> list[Task]:
        """Returns those left to the caller: they are too large to send, or workers keep dying on them."""
        import cloudpickle
        import dask

        try:
            pickled = cloudpickle.dumps(recipe)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise InputError(f"the domain cannot be sent to a cluster: {error}") from None
        waiting = [task for task in reversed(tasks) if task.throws.size <= recipe.held_bytes]
        own = [task for task in tasks if task.throws.size > recipe.held_bytes]
        sent: dict[Any, Task] = {}
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
            while waiting or sent:
                if len(sent) <= 2 * self._ask(self._threads) and waiting:
                    task = waiting.pop()
                    work = partial(_work, code_name(), pickled, task.work, list(task.throws))
                    sent[self._ask(partial(self._client.submit, work, pure=False))] = task
                    continue
                for future in self._ask(partial(self._finished, list(sent))):
                    task = sent.pop(future)
                    try:
                        table = self._ask(future.result)
                    except self._dask.KilledWorker:
                        own.append(task)
                    else:
                        task.keep(table)
                        advance(task.throws.rows * task.weight)
                    future.release()
        return own

    def _threads(self) -> int:
        threads = sum(self._client.nthreads().values())
        if not threads and not self._told:
            tell([f"Waiting for a worker to join {self._address}."])
        self._told = not threads
        return threads

    def _finished(self, futures: list[Any]) -> Iterable[Any]:
        with suppress(TimeoutError), self._client.as_current():
            return self._dask.wait(futures, _POLL_SECONDS, "FIRST_COMPLETED").done
        return ()

    def _ask(self, question: Callable[[], Any]) -> Any:
        try:
            return question()
        except Exception as error:
            if isinstance(error, OSError | CancelledError) or self._client.status != "running":
                raise InputError(
                    f"--scheduler {self._address}: the scheduler was lost. Run the same command to carry on."
                ) from None
            raise


def _work(
    code: int, recipe: bytes, work: Callable[[Solver, list[Throws], Advance], Table], parts: list[Throws]
) -> Table:
    """On a worker, each of whose threads keeps the tables of its latest job."""
    if code != code_name():
        raise InputError("a worker has another version of skillkit; install the same one on every machine")
    if getattr(_worker, "recipe", None) != recipe:
        _worker.solver, _worker.recipe = Solver(pickle.loads(recipe), Workers(1)), recipe
    return work(_worker.solver, parts, lambda done: None)
