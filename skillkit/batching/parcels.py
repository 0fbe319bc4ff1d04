"""Throws set aside for a task."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..reading.spool import Spool
from ..throws import ONE_OFF, Throws, run_starts

TASK_ROWS = 1 << 16  # a few seconds' worth for a thread
_TASK_GROUPS = 2048
_ONE_OFF_COST = 8  # throws in recurring states that take as long as one in its own

Index = NDArray[np.int64]


class Parcel:
    """One bin of a spool."""

    def __init__(self, spool: Spool, number: int) -> None:
        self._spool, self._number = spool, number
        self.rows = self.size = 0  # the size is in bytes
        self.load = 0.0  # in tasks for one thread

    def __iter__(self) -> Iterator[Throws]:
        return self._spool.throws(self._number)

    def extend(self, parts: Iterable[Throws]) -> "Parcel":
        for part in parts:
            self._spool.append(self._number, part)
            self.rows += part.size
            self.size += part.size * part.row_bytes
            self.load += np.where(part.code == ONE_OFF, _ONE_OFF_COST, 1).sum() / TASK_ROWS
        return self


def cut(groups: Index, rows: Index, recurring_share: NDArray[np.float64], load: int) -> list[Index]:
    """Some groups, in runs of about this load. The arrays have all groups' values."""
    costs = rows[groups] * (_ONE_OFF_COST - (_ONE_OFF_COST - 1) * recurring_share[groups])
    loads = np.maximum(costs / TASK_ROWS, 1 / _TASK_GROUPS) / load
    return [groups[first:end] for first, end in pairwise(run_starts((loads.cumsum() - loads).astype(np.int64)))]
