"""The throws of all sources as one table: merged, selected, and handed out a shard of groups at a time."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..progress import progress_bar
from ..throws import DAY, IDENTITY, ONE_OFF, PERIOD, SEQUENCE, Throws, run_starts
from ..wording import counted, some
from ..workers import Workers
from .contents import Contents, read_source, skip_notes
from .dates import read_dates
from .groups import Key, check_count, merge_spellings
from .identity import repeated_rows
from .inputs import Inputs, lone_players
from .periods import order_periods
from .rows import LONE_PLAYER, Layout
from .selection import UNDATED, Selection
from .spool import CHUNK_BYTES, Spool, in_chunks

Parts = Callable[[int], Iterable[Throws]]  # a source's throws, by its number


@dataclass(frozen=True)
class Grouping:
    """A record covers the groups that agree in the first `shown` key columns."""

    shown: int
    match_case: bool = False
    shard_groups: int = 4096
    shard_rows: int = 1 << 17  # unless one record has more


class Shard(NamedTuple):
    number: int
    groups: slice
    records: slice


def observe(
    inputs: Inputs, layout: Layout, selection: Selection, grouping: Grouping, workers: Workers, progress: bool
) -> "Observations":
    """Read and check all the input, once."""
    with closing(Spool()) as spool, progress_bar("Reading", "rows", None, progress) as advance, Workers(1) as alone:

        def read(number: int, threads: Workers = alone) -> Contents:
            def keep(throws: Throws) -> None:
                spool.append(number, throws)
                advance(throws.size)

            with inputs.source(number) as source:
                return read_source(source, layout, threads, keep)

        numbers = range(len(inputs))
        many = len(inputs) >= 2 * workers.threads  # then threads take whole sources, and otherwise blocks
        sources = list(workers.stream(read, numbers)) if many else [read(number, workers) for number in numbers]
        sources[0].notes[:0] = inputs.notes
        return Observations(sources, spool.throws, layout, selection, grouping)


class Observations:
    """Groups are numbered in the order of their keys, and from 0 within each shard."""

    def __init__(
        self, sources: Sequence[Contents], parts: Parts, layout: Layout, selection: Selection, grouping: Grouping
    ) -> None:
        self._sources, self._parts, self._selection = sources, parts, selection
        self.inputs = [Path(source.name).name for source in sources]  # folders say too much about a user's machine
        self.names = dict(sorted(pair for source in sources for pair in source.names.items()))
        self.notes = [note for source in sources for note in source.notes] + skip_notes(sources)
        self.skipped = sum((Counter(source.skipped) for source in sources), Counter[str]())
        self._require(sum(sum(source.rows) for source in sources), "no row has coordinates")

        keys, self._groups = self._merge_keys(layout, grouping.match_case)
        self.periods, self._periods, notes = order_periods(
            layout.over or "", [(source.name, source.periods) for source in sources], selection.date_order
        )
        self.notes += notes
        self._days = [self._read_days(source) for source in sources]
        self._timed = any(source.dates for source in sources)
        self._repeats = np.zeros(0, np.int64)
        rows = self._count(len(keys))

        record_of = (
            np.cumsum(
                [not at or key[: grouping.shown] != keys[at - 1][: grouping.shown] for at, key in enumerate(keys)]
            )
            - 1
        )
        self._spool = Spool()
        kept = self._deal(rows * self._enough(rows, record_of), record_of, grouping)
        self._require(len(kept), "no row is left")
        self.keys: list[Key] = [keys[group] for group in kept]
        self._tally(layout, kept, record_of)

    def close(self) -> None:
        self._spool.close()

    def chunks(self, shard: Shard, most_rows: int) -> Iterator[Throws]:
        """A shard's throws, without tags. Each chunk is sorted by group, and each group's throws stay in order."""
        parts = (part._replace(tags=part.tags[:, :0].copy()) for part in self._spool.throws(shard.number))
        for chunk in in_chunks(parts, most_rows, CHUNK_BYTES * self.domain.table_cost):
            yield chunk.take(np.argsort(chunk.group.astype(np.uint16), kind="stable"))

    def throws(self, shard: Shard) -> Throws:
        """All of a shard's throws, each group's in order."""
        return Throws.join(list(self._spool.throws(shard.number)))

    def records(self, shard: Shard) -> NDArray[np.int64]:
        """The record of each of a shard's groups, numbered from 0."""
        return self.record_of[shard.groups] - shard.records.start

    def _require(self, count: int, problem: str) -> None:
        if not count:
            raise InputError(" ".join([f"{some(self.inputs)}: {problem}.", *self.notes]))

    def _skip(self, count: int, reason: str) -> None:
        if count:
            self.skipped[reason] += int(count)
            self.notes.append(f"Left out {counted(int(count), 'row')} {reason}.")

    def _merge_keys(self, layout: Layout, match_case: bool) -> tuple[list[Key], list[NDArray[np.int64]]]:
        """All keys, and where each source's own are among them."""
        spellings = [
            [tuple(lone if word == LONE_PLAYER else word for word in key) for key in source.keys]
            for source, lone in zip(self._sources, lone_players([source.name for source in self._sources]), strict=True)
        ]
        rows: Counter[Key] = Counter()
        for source, keys in zip(self._sources, spellings, strict=True):
            rows.update(dict(zip(keys, source.rows, strict=True)))
            check_count(f"--by {','.join(layout.by)}", len(rows))
        groups = merge_spellings(layout.by, rows, match_case)
        self.notes += groups.notes
        return groups.keys, [np.array([groups.of_spelling[key] for key in keys], np.int64) for keys in spellings]

    def _read_days(self, source: Contents) -> NDArray[np.int64]:
        strict = self._selection.needs_dates
        dates = read_dates(source.dates, self._selection.date_order, source.name if strict else None)
        if strict and (wrong := [text for text, date in zip(source.dates, dates, strict=True) if text and not date]):
            raise InputError(f"{source.name}: {wrong[0][:40]!r} is not a date")
        if self._selection.by_date and source.rows and not any(dates):
            raise InputError(f"{source.name}: has no dates for --since or --until to select by")
        return np.array([date.toordinal() if date else UNDATED for date in dates], np.int64)

    def _as_read(self) -> Iterator[tuple[int, Throws]]:
        return ((number, throws) for number in range(len(self._sources)) for throws in self._parts(number))

    def _selected(self) -> Iterator[Throws]:
        """The rows that are neither repeats nor outside the dates, with groups and tags that all sources share."""
        first = 0
        for number, throws in self._as_read():
            tags, kept = throws.tags.copy(), np.ones(throws.size, bool)
            kept[self._repeats[slice(*np.searchsorted(self._repeats, [first, first + throws.size]))] - first] = False
            first += throws.size
            if self.periods:
                tags[:, PERIOD] = self._periods[number][tags[:, PERIOD]]
            if self._timed:
                days = self._days[number]
                tags[:, DAY] = days[tags[:, DAY]]
                # Rows without a pitch number carry minus their place, which is right if the newest comes first.
                if days[0] <= days[-1]:
                    tags[:, SEQUENCE] = np.abs(tags[:, SEQUENCE])
                kept &= self._selection.covers(tags[:, DAY])
            throws = throws._replace(group=self._groups[number][throws.group], tags=tags)
            yield throws if kept.all() else throws.take(kept)

    def _count(self, groups: int) -> NDArray[np.int64]:
        """Find the repeats, and count each group's selected rows."""
        rows = np.zeros(groups, np.int64)
        for source, own in zip(self._sources, self._groups, strict=True):
            np.add.at(rows, own, np.array(source.rows, np.int64))
        if self._timed:
            read, rows = int(rows.sum()), np.zeros(groups, np.int64)
            self._repeats = repeated_rows(self._as_read(), read)
            for throws in self._selected():
                np.add.at(rows, throws.group, 1)
            self._skip(len(self._repeats), "repeating another")
            self._skip(read - len(self._repeats) - rows.sum(), "outside the chosen dates")
        return rows

    def _enough(self, rows: NDArray[np.int64], record_of: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Which groups belong to a record with the minimum count."""
        least = self._selection.min_count
        enough = np.minimum(np.bincount(record_of, rows), self._selection.last or np.inf)[record_of] >= least
        self._skip(rows[~enough].sum(), f"in groups of fewer than {least:,}")
        return enough

    def _deal(self, rows: NDArray[np.int64], record_of: NDArray[np.int64], grouping: Grouping) -> NDArray[np.int64]:
        """Put the throws into shards, in time order. Returns the groups that keep some."""
        cuts = _cuts(rows, record_of, grouping)
        self.shards: list[Shard] = []
        kept = [np.zeros(0, np.int64)]
        groups = records = early = 0
        with closing(Spool()) as dealt:
            for chunk in in_chunks(self._selected()):
                chunk = chunk if rows.all() else chunk.take(rows[chunk.group] > 0)
                dealt.deal(np.searchsorted(cuts, chunk.group, "right") - 1, chunk)
            for number, (first, end) in enumerate(pairwise(cuts)):
                present, parts = first + np.flatnonzero(rows[first:end]), dealt.throws(number)
                if not len(present):
                    continue
                if self._timed or self._selection.last:
                    whole = _latest(Throws.join(list(parts)), record_of, self._selection.last)
                    early += rows[present].sum() - whole.size
                    present, parts = np.unique(whole.group), iter([whole])
                count = len(np.unique(record_of[present]))
                shard = Shard(len(self.shards), slice(groups, groups + len(present)), slice(records, records + count))
                for part in parts:
                    self._spool.append(shard.number, part._replace(group=np.searchsorted(present, part.group)))
                self.shards.append(shard)
                kept.append(present)
                groups, records = shard.groups.stop, shard.records.stop
        self._skip(early, f"before each group's last {self._selection.last or 0:,}")
        return np.concatenate(kept)

    def _tally(self, layout: Layout, kept: NDArray[np.int64], record_of: NDArray[np.int64]) -> None:
        self.record_of: NDArray[np.int64] = np.unique(record_of[kept], return_inverse=True)[1]
        self.rows, recurring = np.zeros((2, len(kept)), np.int64)
        by_code = np.zeros(len(layout.domain.recurring_states), np.int64)
        for shard in self.shards:
            for part in self._spool.throws(shard.number):
                recurs = part.code != ONE_OFF
                np.add.at(self.rows[shard.groups], part.group, 1)
                np.add.at(recurring[shard.groups], part.group[recurs], 1)
                by_code = np.pad(by_code, (0, max(part.code.max() + 1 - len(by_code), 0)))
                np.add.at(by_code, part.code[recurs], 1)
        self.size, self.recurring_share = int(self.rows.sum()), recurring / self.rows
        self.domain, notes = layout.domain.given(by_code)
        self.notes += notes


def _cuts(rows: NDArray[np.int64], record_of: NDArray[np.int64], grouping: Grouping) -> NDArray[np.int64]:
    """The first group of each shard, and then the end. No record is split."""
    starts = run_starts(record_of)
    load = np.cumsum(np.r_[0, np.maximum(rows / grouping.shard_rows, (rows > 0) / grouping.shard_groups)])[starts]
    return np.r_[starts[run_starts(load[:-1].astype(np.int64))[:-1]], len(rows)]


def _latest(throws: Throws, record_of: NDArray[np.int64], count: int | None) -> Throws:
    """Each record's last `count` throws, or all, in time order."""
    times = throws.tags[:, [SEQUENCE, DAY]].T if throws.tags.shape[1] > IDENTITY else ()
    order = np.lexsort([*times, record_of[throws.group]])
    records = record_of[throws.group[order]]
    later = np.searchsorted(records, records, "right") - np.arange(len(order))
    return throws.take(order[later <= (count or len(order))])
