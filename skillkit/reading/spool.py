"""Throws parked in a temporary file, so that memory does not grow with the input."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..throws import Throws

_IN_MEMORY = 1 << 20
_CHUNK_BYTES = 6 << 20

_Layout = list[tuple[np.dtype[Any], tuple[int, ...]]]


class Spool:
    """Numbered shards of throws, each read back in the order written."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        self._parts: defaultdict[int, list[tuple[int, _Layout]]] = defaultdict(list)

    def close(self) -> None:
        self._file.close()

    def append(self, shard: int, throws: Throws) -> None:
        self._parts[shard].append((self._file.seek(0, 2), [(column.dtype, column.shape) for column in throws]))
        for column in throws:
            self._file.write(column.ravel().data)

    def chunks(self, shard: int, most_rows: int = _CHUNK_BYTES) -> Iterator[Throws]:
        """A shard's throws, in chunks as large as `most_rows` and a few megabytes allow."""
        held: list[Throws] = []
        rows = widest = 0
        for part in self._read(shard):
            widest = max(widest, part.row_bytes)
            limit = min(most_rows, _CHUNK_BYTES // widest)
            while rows + part.size >= limit:
                room = max(limit - rows, 0)
                chunk, part = Throws.join([*held, part.take(slice(room))]), part.take(slice(room, None))
                held, rows = [], 0
                yield chunk
            held.append(part)
            rows += part.size
        if rows:
            yield Throws.join(held)

    def _read(self, shard: int) -> Iterator[Throws]:
        for start, layout in self._parts[shard]:
            self._file.seek(start)
            columns = [np.empty(shape, dtype) for dtype, shape in layout]
            for column in columns:
                self._file.readinto(column.ravel().data)
            yield Throws(*columns)
