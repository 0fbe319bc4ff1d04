"""Rows parked in a temporary file, so that memory does not grow with the input."""

import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..throws import Throws, run_starts

CHUNK_BYTES = 6 << 20
_IN_MEMORY = 1 << 20

_Layout = list[tuple[np.dtype[Any], tuple[int, ...]]]


class Spool:
    """Numbered bins of rows, each read back in the order written. Any thread may use it."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        self._parts: defaultdict[int, list[tuple[int, _Layout]]] = defaultdict(list)
        self._lock = threading.Lock()

    def close(self) -> None:
        self._file.close()

    def append(self, number: int, columns: Sequence[NDArray[Any]]) -> None:
        with self._lock:
            self._parts[number].append((self._file.seek(0, 2), [(column.dtype, column.shape) for column in columns]))
            for column in columns:
                self._file.write(column.ravel().data)

    def deal(self, numbers: NDArray[np.int64], columns: Sequence[NDArray[Any]]) -> None:
        """Append each row to the bin that `numbers` names for it."""
        order = np.argsort(numbers.astype(np.min_scalar_type(numbers.max(initial=0))), kind="stable")
        for first, end in pairwise(run_starts(numbers[order])):
            self.append(int(numbers[order[first]]), [column[order[first:end]] for column in columns])

    def parts(self, number: int) -> Iterator[list[NDArray[Any]]]:
        for start, layout in self._parts[number]:
            columns = [np.empty(shape, dtype) for dtype, shape in layout]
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
