"""A table of observations, as every estimator sees it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

ONE_OFF = -1
PERIOD, DAY, SEQUENCE, LIKENESS, IDENTITY = range(5)  # the columns of `tags`


class Throws(NamedTuple):
    """One row per throw, in the order thrown. The last three fields have no columns where nothing needs them."""

    group: NDArray[np.int64]
    position: NDArray[np.float64]  # [throw, x or y] from `origin`; y is 0 on a line
    code: NDArray[np.int64]  # the row of the domain's `recurring_states`, or ONE_OFF
    state: NDArray[np.float32]  # [throw, any width] for one-off states, padded with NaN
    aim: NDArray[np.float64]  # like `position`, NaN where unknown
    origin: NDArray[np.float64]  # where the rewards are centred, in the input's coordinates
    tags: NDArray[np.int64]  # [throw, tag]: when it was thrown, and what tells it from all others

    @property
    def size(self) -> int:
        return len(self.group)

    @property
    def row_bytes(self) -> int:
        return sum(column[:1].nbytes for column in self)

    @property
    def as_read(self) -> NDArray[np.float64]:
        """Positions in the input's coordinates."""
        return self.position + self.origin if self.origin.size else self.position

    def take(self, rows: slice | NDArray[np.int64] | NDArray[np.bool_]) -> "Throws":
        if isinstance(rows, slice):
            return Throws._make(column[rows] for column in self)
        numbers = np.flatnonzero(rows) if rows.dtype == bool else rows
        return Throws._make(column.take(numbers, axis=0) for column in self)  # several times faster than indexing

    @staticmethod
    def join(parts: Sequence["Throws"]) -> "Throws":
        return Throws(*(_stack(columns) for columns in zip(*parts, strict=True)))


def _stack(columns: Sequence[NDArray[Any]]) -> NDArray[Any]:
    if columns[0].ndim == 2:
        width = max(column.shape[1] for column in columns)
        columns = [
            np.pad(column, ((0, 0), (0, width - column.shape[1])), constant_values=np.nan)
            if column.shape[1] < width
            else column
            for column in columns
        ]
    return np.concatenate(columns)


def absent(rows: int, dtype: Any = np.float64) -> NDArray[Any]:
    """A field without columns."""
    return np.empty((rows, 0), dtype)


def run_starts(values: NDArray[np.int64]) -> NDArray[np.int64]:
    """Where each run of equal values starts, and then where the last one ends."""
    return (
        np.r_[0, np.flatnonzero(values[1:] != values[:-1]) + 1, len(values)] if len(values) else np.zeros(1, np.int64)
    )
