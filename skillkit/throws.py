"""The data that estimators take: a table of throws, and a set of groups whose throws can be read in chunks."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .support.arrays import Index
from .support.hashing import hash_rows
from .support.spool import Spool

ONE_OFF = -1  # the `state_id` of a state that is not among the domain's `recurring_states`
CHUNK_BYTES = 6 << 20
EMPTY: NDArray[Any] = np.zeros(0, np.int64)


class Throws(NamedTuple):
    """One row per throw, in the order thrown. A column that the input lacks, or that nothing needs, is `EMPTY`."""

    group: Index
    position: NDArray[np.float64]  # [throw, x or y] from `origin`; y is 0 on a line; see `ReadSpec.keeps_unlocated`
    state_id: Index  # the row of the domain's `recurring_states`, or ONE_OFF
    state: NDArray[np.float32]  # [throw, any width] for one-off states, padded with NaN
    aim: NDArray[np.float64] = EMPTY  # like `position`, NaN where unknown
    origin: NDArray[np.float64] = EMPTY  # where the rewards are centred, in the input's coordinates
    observed: NDArray[np.float32] = EMPTY  # [throw, any width] from the domain's `read_observed`, NaN where unknown
    period: Index = EMPTY  # of the `--over` column
    day: Index = EMPTY
    sequence: Index = EMPTY  # the order within a day
    identity: Index = EMPTY  # a hash that two records of the same throw share
    fuzzy_key: Index = EMPTY  # the same, from fewer and rounded columns
    source: Index = EMPTY  # for `--per-throw`: the place of its file or frame in the dataset's `source_names`
    row: Index = EMPTY  # and its place among that source's data rows, from 0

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

    def states(self, recurring_states: NDArray[np.float32]) -> NDArray[np.float32]:
        """Each throw's state, recurring or not."""
        one_off: NDArray[np.bool_] = self.state_id == ONE_OFF
        if one_off.all():
            return self.state
        states = recurring_states[self.state_id]
        return np.where(one_off[:, None], self.state, states) if one_off.any() else states

    def fingerprints(self) -> Index:
        """A hash of each throw's position and state, which does not depend on its place in the input."""
        states = np.nan_to_num(self.state).sum(axis=1, dtype=np.float64)
        return hash_rows([*self.position.T, self.state_id, states])

    def measurements(self) -> "Throws":
        """The same throws without the columns that say when they were thrown and identify them."""
        return self._replace(period=EMPTY, day=EMPTY, sequence=EMPTY, identity=EMPTY, fuzzy_key=EMPTY)

    def take(self, rows: slice | Index | NDArray[np.bool_]) -> "Throws":
        if isinstance(rows, slice):
            return Throws._make(column[rows] for column in self)
        numbers = np.flatnonzero(rows) if rows.dtype == bool else rows
        # `take` is several times faster than indexing.
        return Throws._make(column.take(numbers, axis=0) if len(column) else column for column in self)

    def by_group(self) -> "Throws":
        """The same throws sorted by group, each group's still in order."""
        small = self.group.astype(np.min_scalar_type(self.group.max(initial=0)))  # allows a radix sort
        return self.take(np.argsort(small, kind="stable"))

    @staticmethod
    def join(parts: Iterable["Throws"]) -> "Throws":
        return Throws._make(map(_stack, zip(*parts, strict=True)))

    @staticmethod
    def read(spool: Spool, number: int) -> Iterator["Throws"]:
        """The throws in one bin of a spool."""
        return map(Throws._make, spool.parts(number))


@dataclass(frozen=True)
class Groups:
    """Some groups, numbered from 0. A group is the throws that share one noise, usually a player's."""

    sizes: Index  # each group's number of throws
    recurring_share: NDArray[np.float64]  # the share of them that are in recurring states
    parts: Callable[[], Iterable[Throws]]  # reads the throws, each group's in order
    chunk_bytes: int

    def __len__(self) -> int:
        return len(self.sizes)

    def chunks(self, most_rows: int = 1 << 16) -> Iterator[Throws]:
        """The throws' measurements, in chunks that are each sorted by group."""
        parts = map(Throws.measurements, self.parts())
        return map(Throws.by_group, in_chunks(parts, most_rows, self.chunk_bytes))

    def chunks_by_state(self, most_rows: int) -> Iterator[Throws]:
        """Like `chunks`, with the groups in order of their lowest recurring state.

        Groups that meet the same states, such as left-handers' sliders, then share chunks and those states' tables.
        """
        if self.sizes.sum() <= most_rows or not self.recurring_share.any():
            yield from self.chunks(most_rows)
            return
        lowest, bin_of = np.full((2, len(self)), np.iinfo(np.int64).max)
        for part in self.parts():
            np.minimum.at(lowest, part.group, part.state_id)
        order = np.argsort(lowest, kind="stable")
        bin_of[order] = self.sizes[order].cumsum() // most_rows
        with closing(Spool()) as spool:
            for chunk in in_chunks(map(Throws.measurements, self.parts())):
                spool.scatter(bin_of[chunk.group], chunk)
            parts = (part for number in np.unique(bin_of).tolist() for part in Throws.read(spool, number))
            yield from replace(self, parts=lambda: parts).chunks(most_rows)

    def throws(self) -> Throws:
        """All the throws at once, with all their columns."""
        return Throws.join(self.parts())


@dataclass(frozen=True)
class Shard(Groups):
    """The groups of some consecutive records. A record is a row of the result, and covers one group or several."""

    groups: slice  # among all groups of the dataset
    records: slice  # among all its records
    record_of: Index  # each group's record, numbered from 0 in this shard
    player_of: Index | None  # each group's player in the whole dataset, or None if groups are not to be pooled
    merges: bool  # whether the dataset has more key columns than its records show
    condition_of: Index = field(default_factory=EMPTY.copy)  # each group's, where players have several conditions

    @staticmethod
    def join(shards: Sequence["Shard"]) -> "Shard":
        """All of a dataset's shards as one."""

        def parts() -> Iterator[Throws]:
            for shard in shards:
                yield from (part._replace(group=part.group + shard.groups.start) for part in shard.parts())

        players = [shard.player_of for shard in shards if shard.player_of is not None]
        return replace(
            shards[0],
            sizes=np.concatenate([shard.sizes for shard in shards]),
            recurring_share=np.concatenate([shard.recurring_share for shard in shards]),
            parts=parts,
            groups=slice(0, shards[-1].groups.stop),
            records=slice(0, shards[-1].records.stop),
            record_of=np.concatenate([shard.records.start + shard.record_of for shard in shards]),
            player_of=np.concatenate(players) if players else None,
            condition_of=np.concatenate([shard.condition_of for shard in shards]),
        )

    @staticmethod
    def of(throws: Throws, recurring_share: NDArray[np.float64]) -> "Shard":
        """Throws in memory as a whole dataset, in which each group is a record and is estimated on its own."""
        sizes = np.bincount(throws.group)
        span, records = slice(0, len(sizes)), np.arange(len(sizes))
        return Shard(
            sizes, recurring_share, lambda: [throws], throws.size * throws.row_bytes, span, span, records, None, False
        )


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


def no_states(rows: int) -> NDArray[np.float32]:
    """The `state` of throws that are all in recurring states."""
    return np.empty((rows, 0), np.float32)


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
