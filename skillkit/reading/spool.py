"""Rows parked in a temporary file, so that memory does not grow with the input."""

import tempfile
import threading
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..throws import Throws, run_starts

CHUNK_BYTES = 6 << 20
_IN_MEMORY = 1 << 20

_Layout = tuple[tuple[np.dtype[Any], tuple[int, ...]], ...]  # each column's type, and the shape of one row


class Spool:
    """Numbered bins of rows, each read back in the order written. Any thread may use it."""

    def __init__(self, folder: Path | None = None) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY, dir=str(folder) if folder else None)  # noqa: SIM115
        self._parts: defaultdict[int, array[int]] = defaultdict(lambda: array("q"))  # start, rows and layout of each
        self._layouts: list[_Layout] = []
        self._lock = threading.Lock()

    def close(self) -> None:
        self._file.close()

    def append(self, number: int, columns: Sequence[NDArray[Any]]) -> None:
        layout = tuple((column.dtype, column.shape[1:]) for column in columns)
        with self._lock:
            if layout not in self._layouts:
                self._layouts.append(layout)
            self._parts[number].extend([self._file.seek(0, 2), len(columns[0]), self._layouts.index(layout)])
            for column in columns:
                self._file.write(column.ravel().data)

    def deal(self, numbers: NDArray[np.int64], columns: Sequence[NDArray[Any]]) -> None:
        """Append each row to the bin that `numbers` names for it."""
        if len(numbers) and not np.ptp(numbers):
            return self.append(int(numbers[0]), columns)
        order = np.argsort(numbers.astype(np.min_scalar_type(numbers.max(initial=0))), kind="stable")
        for first, end in pairwise(run_starts(numbers[order])):
            self.append(int(numbers[order[first]]), [column.take(order[first:end], axis=0) for column in columns])

    def parts(self, number: int) -> Iterator[list[NDArray[Any]]]:
        index = self._parts[number]
        for start, rows, layout in zip(index[::3], index[1::3], index[2::3], strict=True):
            columns = [np.empty((rows, *shape), dtype) for dtype, shape in self._layouts[layout]]
            with self._lock:
                self._file.seek(start)
                for column in columns:
                    self._file.readinto(column.ravel().data)
            yield columns

    def throws(self, number: int) -> Iterator[Throws]:
        return map(Throws._make, self.parts(number))


def in_chunks(parts: Iterable[Throws], most_rows: int = CHUNK_BYTES, most_bytes: int = CHUNK_BYTES) -> Iterator[Throws]:
    """The same throws, in chunks as large as the two limits allow."""
    held: list[Throws] = []
    rows = widest = 0
    for part in parts:
        widest = max(widest, part.row_bytes, 1)
        limit = min(most_rows, most_bytes // widest)
        while rows + part.size >= limit:
            room = max(limit - rows, 0)
            chunk, part = Throws.join([*held, part.take(slice(room))]), part.take(slice(room, None))
            held, rows = [], 0
            yield chunk
        held.append(part)
        rows += part.size
    if rows:
        yield Throws.join(held)
