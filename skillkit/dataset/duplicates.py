"""Telling when two rows record the same throw."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..importers.identity import LOOSE, MASK_BITS, UNKNOWN
from ..support.hashing import hash_rows
from ..support.spool import Spool
from ..throws import Throws

_ROWS_AT_ONCE = 1 << 20


def repeated_rows(
    chunks: Iterator[tuple[int, Throws]], rows: int, ignored: NDArray[np.int64], folder: Path | None = None
) -> NDArray[np.int64]:
    """The numbers, ascending, of the rows that repeat another, given each chunk with its source's number.

    Where copies disagree, their content decides which one stays, and not their order. The lowest state id
    stays, since a state with unknown parts has a higher one. The rows whose numbers are in `ignored` take no part.
    """
    bins, first = rows // _ROWS_AT_ONCE + 1, 0
    with closing(Spool(folder)) as spool:
        for source, throws in chunks:
            used = np.ones(throws.size, bool)
            used[ignored[slice(*np.searchsorted(ignored, [first, first + throws.size]))] - first] = False
            known = _known(throws.identity, used)
            identity = throws.identity[known]
            content = (throws.state_id << 40 | hash_rows(throws.position.T) & (1 << 40) - 1)[known]
            spool.scatter((identity >> 1) % bins, [identity, content, np.full(len(known), source), first + known])
            known = _known(throws.fuzzy_key, used)
            fuzzy_key = throws.fuzzy_key[known]
            spool.scatter(bins + (fuzzy_key >> MASK_BITS) % bins, [fuzzy_key, first + known])
            first += throws.size
        repeats = [_repeats(*columns) for columns in _filled(spool, range(bins))]
        repeats += [_partial_duplicates(*columns) for columns in _filled(spool, range(bins, 2 * bins))]
    return np.unique(np.concatenate([np.zeros(0, np.int64), *repeats]))


def _known(hashes: NDArray[np.int64], used: NDArray[np.bool_]) -> NDArray[np.int64]:
    """The rows that are used and have a hash. `hashes` is empty if the importer gives none."""
    return np.flatnonzero(used[: len(hashes)] & (hashes != UNKNOWN))


def _filled(spool: Spool, bins: range) -> Iterator[Iterable[NDArray[np.int64]]]:
    for number in bins:
        if parts := list(spool.parts(number)):
            yield map(np.concatenate, zip(*parts, strict=True))


def _partial_duplicates(fuzzy_key: NDArray[np.int64], row: NDArray[np.int64]) -> NDArray[np.int64]:
    """The rows that share a fuzzy key with a row from which fewer columns are missing."""
    if not np.ptp(fuzzy_key & (1 << MASK_BITS) - 1):
        return row[:0]
    order = np.argsort(fuzzy_key)
    fuzzy_key = fuzzy_key[order]
    return row[order[fuzzy_key != fuzzy_key[np.searchsorted(fuzzy_key, fuzzy_key >> MASK_BITS << MASK_BITS)]]]


def _repeats(*columns: NDArray[np.int64]) -> NDArray[np.int64]:
    ordered = np.sort(columns[0])
    shared = np.isin(columns[0], ordered[1:][ordered[1:] == ordered[:-1]])
    order = np.flatnonzero(shared)[np.lexsort([column[shared] for column in reversed(columns)])]
    identity, _, source, row = (column[order] for column in columns)
    kept = np.searchsorted(identity, identity)
    return row[np.where(identity & LOOSE, source != source[kept], row != row[kept])]
