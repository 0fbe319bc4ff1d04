"""Telling when two rows record the same throw."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..throws import IDENTITY, LIKENESS, Throws
from .spool import Spool

UNKNOWN = 0  # the identity of a row that nothing tells from a look-alike
_LOOSE = 1  # the lowest bit of an identity that two throws of one source may share by chance
_LACK_BITS = 8  # the lowest bits of a likeness
_ROWS_AT_ONCE = 1 << 20


def digest(columns: Iterable[NDArray[Any]]) -> NDArray[np.int64]:
    """A 64-bit hash of each row of some numeric columns."""
    total: Any = np.uint64(0)
    for column in columns:
        if column.dtype.kind == "f":
            column = np.where(np.isnan(column), np.nan, column.astype(np.float64) + 0.0)  # one NaN, one zero
        total = (total ^ column.view(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        total = (total ^ (total >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
        total ^= total >> np.uint64(32)
    return total.view(np.int64)


def text_digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)


def likenesses(columns: Iterable[NDArray[Any]], lacks: NDArray[np.int64]) -> NDArray[np.int64]:
    """For rows whose identities cannot be compared, since `lacks` shows them to be made from different columns."""
    return digest(columns) >> _LACK_BITS << _LACK_BITS | lacks


def identities(columns: Iterable[NDArray[Any]], loose: bool = False) -> NDArray[np.int64]:
    return digest(columns) & ~_LOOSE | (_LOOSE if loose else 0)


def repeated_rows(chunks: Iterator[tuple[int, Throws]], rows: int, folder: Path | None = None) -> NDArray[np.int64]:
    """The numbers, ascending, of the rows that repeat another, given each chunk with its source's number.

    Where copies disagree, their content decides which one stays, and not their order. The lowest code comes first,
    since whatever a pitch's state leaves unknown raises its code.
    """
    bins, first = rows // _ROWS_AT_ONCE + 1, 0
    with closing(Spool(folder)) as spool:
        for source, throws in chunks:
            known = np.flatnonzero(throws.tags[:, IDENTITY] != UNKNOWN)
            identity = throws.tags[known, IDENTITY]
            content = (throws.code << 40 | digest(throws.position.T) & (1 << 40) - 1)[known]
            spool.deal((identity >> 1) % bins, [identity, content, np.full(len(known), source), first + known])
            known = np.flatnonzero(throws.tags[:, LIKENESS] != UNKNOWN)
            likeness = throws.tags[known, LIKENESS]
            spool.deal(bins + (likeness >> _LACK_BITS) % bins, [likeness, first + known])
            first += throws.size
        repeats = [_repeats(*columns) for columns in _filled(spool, range(bins))]
        repeats += [_poorer_copies(*columns) for columns in _filled(spool, range(bins, 2 * bins))]
    return np.unique(np.concatenate([np.zeros(0, np.int64), *repeats]))


def _filled(spool: Spool, bins: range) -> Iterator[Iterable[NDArray[np.int64]]]:
    for number in bins:
        if parts := list(spool.parts(number)):
            yield map(np.concatenate, zip(*parts, strict=True))


def _poorer_copies(likeness: NDArray[np.int64], row: NDArray[np.int64]) -> NDArray[np.int64]:
    """The rows that look like one which lacks less."""
    if not np.ptp(likeness & (1 << _LACK_BITS) - 1):
        return row[:0]
    order = np.argsort(likeness)
    likeness = likeness[order]
    return row[order[likeness != likeness[np.searchsorted(likeness, likeness >> _LACK_BITS << _LACK_BITS)]]]


def _repeats(*columns: NDArray[np.int64]) -> NDArray[np.int64]:
    ordered = np.sort(columns[0])
    shared = np.isin(columns[0], ordered[1:][ordered[1:] == ordered[:-1]])
    order = np.flatnonzero(shared)[np.lexsort([column[shared] for column in reversed(columns)])]
    identity, _, source, row = (column[order] for column in columns)
    kept = np.searchsorted(identity, identity)
    return row[np.where(identity & _LOOSE, source != source[kept], row != row[kept])]
