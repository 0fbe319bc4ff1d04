"""Arrays as the bytes of the work file. Unpacking runs no code."""

import json
import struct
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..throws import Throws
from .work import Ids, Shelf

Table = dict[str, NDArray[Any]]  # a row for each group

_TYPES = tuple(map(np.dtype, ("<i8", "<f8", "<i8", "<f4", "<f8", "<f8", "<i8")))  # of the fields of `Throws`
_HEADER = struct.Struct(f"<{len(_TYPES) + 1}i")  # the rows, and each field's width, or -1 for a plain column
_COLUMNS = 0  # the id of the entry that describes a table


def pack(throws: Throws) -> bytes:
    header = _HEADER.pack(throws.size, *(field.shape[1] if field.ndim == 2 else -1 for field in throws))
    return b"".join([header, *(np.asarray(field, kind).tobytes() for field, kind in zip(throws, _TYPES, strict=True))])


def unpack(data: bytes) -> Throws:
    """The arrays are read-only."""
    rows, *widths = _HEADER.unpack_from(data)
    fields, start = [], _HEADER.size
    for kind, width in zip(_TYPES, widths, strict=True):
        fields.append(np.ndarray(rows if width < 0 else (rows, width), kind, data, start))
        start += fields[-1].nbytes
    return Throws._make(fields)


class Tables:
    """Rows of one kind of table, each under its own id."""

    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf

    def ids(self) -> Ids:
        return self._shelf.ids()

    def put(self, ids: Ids, table: Table) -> None:
        """They are on disk when this returns."""
        columns = [(name, table[name].dtype.str, table[name].shape[1:]) for name in sorted(table)]
        rows = np.empty(len(ids), columns)
        for name, values in table.items():
            rows[name] = values
        self._shelf.put([_COLUMNS], [json.dumps(columns).encode()])
        self._shelf.put(ids, (row.tobytes() for row in rows.view(np.uint8).reshape(len(ids), -1)))
        self._shelf.work.save()

    def get(self, ids: Iterable[int]) -> Table:
        """The arrays are views into whole rows."""
        description, *entries = self._shelf.get([_COLUMNS, *ids])
        columns = [(name, kind, tuple(shape)) for name, kind, shape in json.loads(description)]
        rows = np.frombuffer(bytearray().join(entries), columns)
        return {name: rows[name] for name, _, _ in columns}

    def keep_only(self, ids: Ids) -> None:
        self._shelf.keep_only(np.r_[_COLUMNS, ids])
