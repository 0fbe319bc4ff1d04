"""The throws of all sources as one table, which estimators take a shard at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ..importers.base import ReadSpec
from ..support.arrays import Index
from ..support.errors import InputError
from ..support.spool import Spool
from ..support.text import printable
from ..support.wording import counted, some
from ..throws import CHUNK_BYTES, EMPTY, ONE_OFF, Shard, Throws
from . import copies
from .duplicates import repeated_rows
from .groups import Key
from .merging import MergedSources, Parts
from .placeholders import Placeholders, find_placeholders
from .provisional import overruled_rows
from .selection import Selection
from .shards import partition, plan_shards, sort_shards
from .sources import SourceSummary, stated_options


@dataclass(frozen=True)
class Grouping:
    """How groups form records and shards. A record covers the groups that agree in the first `shown` key columns."""

    shown: int
    match_case: bool = False
    shard_groups: int = 4096
    shard_rows: int = 1 << 17  # unless one record has more
    folder: Path | None = None  # where the throws wait, if not under TMPDIR


class Dataset:
    """The selected throws, in `shards`, and notes on the rows that were left out.

    Groups are numbered in the order of their `keys`, and from 0 within each shard.
    """

    def __init__(
        self, sources: Iterable[SourceSummary], parts: Parts, spec: ReadSpec, selection: Selection, grouping: Grouping
    ) -> None:
        self._spec, self._selection, self._grouping = spec, selection, grouping
        self._spool = Spool(grouping.folder)
        try:
            with closing(Spool(grouping.folder)) as keys:
                self._build(MergedSources(sources, parts, spec, selection, grouping.match_case, keys))
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._spool.close()

    def _build(self, merged: MergedSources) -> None:
        self.names, self.periods, self.notes = merged.names, merged.periods, merged.notes
        self.split_from = merged.split_from
        self.split_from = merged.split_from
        self.source_names = [source.name for source in merged.sources]  # which `Throws.source` indexes
        self.inputs = [printable(Path(name).name) for name in self.source_names]  # results must not reveal folders
        self.skipped = sum((Counter(source.skipped) for source in merged.sources), Counter[str]())
        self.skipped += Counter({copies.REASON: merged.copies.rows})
        self._require(len(merged.keys), "no row can be used")

        repeats = self._repeats(merged)
        notes, skipped = list(self.notes), self.skipped.copy()
        groups, by_state = self._lay_out(merged, repeats, None)
        is_measured = self._spec.domain.schema.only_method is None  # or else positions are targets, which do repeat
        if is_measured and (placeholders := find_placeholders(self.shards, self._players(merged.keys)[groups])):
            # They are rare, so the work is done again without them.
            self.notes, self.skipped = notes, skipped
            self._spool.close()
            self._spool = Spool(self._grouping.folder)
            _, by_state = self._lay_out(merged, repeats, placeholders)

        self.key_types = dict(zip(self._spec.by, merged.key_types(self.keys), strict=True))
        domain = self._spec.domain
        if stated := stated_options(merged.sources, self._spec.given):
            domain = domain.as_stated(stated)
        domain, notes = domain.for_input(by_state)
        self.domain = domain.for_unlocated() if self._has_unlocated else domain
        self.notes = list(map(printable, self.notes + notes))

    def _repeats(self, merged: MergedSources) -> Index:
        """The numbers of the rows that repeat another, or that a final record overrules."""
        if not any(source.is_identified for source in merged.sources):
            return EMPTY
        overruled = overruled_rows(merged)
        self._skip(len(overruled.rows), "of unverified files that verified ones replace")
        if len(overruled.rows):
            self.notes.append(f"The verified files correct or remove {overruled.corrected:,} of those rows.")
        repeats = repeated_rows(merged.as_read(), int(merged.sizes.sum()), overruled.rows, self._grouping.folder)
        self._skip(len(repeats), "repeating another")
        return np.sort(np.r_[repeats, overruled.rows])

    def _lay_out(self, merged: MergedSources, repeats: Index, placeholders: Placeholders | None) -> tuple[Index, Index]:
        """Put the selected throws into `shards`. Returns their groups among `merged`'s, and the throws by state."""
        selection, grouping = self._selection, self._grouping
        record_of = _number_distinct([key[: grouping.shown] for key in merged.keys])

        def selected() -> Iterator[Throws]:
            parts = merged.selected(repeats)
            if placeholders is None:
                return parts
            player_of = self._players(merged.keys)
            return (part.take(~placeholders.among(part, player_of)) for part in parts)

        sizes = merged.sizes
        if len(repeats) or selection.by_date:
            sizes = _sizes(merged.selected(repeats), len(sizes))
            self._skip(merged.sizes.sum() - len(repeats) - sizes.sum(), "outside the chosen dates")
        if placeholders is not None:
            before, sizes = sizes.sum(), _sizes(selected(), len(sizes))
            self._skip(before - sizes.sum(), "without a measured position")
            self.notes.append(placeholders.note())
        enough = np.minimum(np.bincount(record_of, sizes), selection.last or np.inf)[record_of] >= selection.min_count
        self._skip(sizes[~enough].sum(), f"in groups of fewer than {selection.min_count:,}")
        sizes = np.where(enough, sizes, 0)

        shards = plan_shards(sizes, record_of, grouping.shard_rows, grouping.shard_groups)
        self._require(len(shards), "no row is left")
        partition(selected(), shards, sizes, self._spool)
        if not selection.any_order and (merged.is_timed or selection.last):
            with closing(self._spool) as unsorted:
                self._spool = Spool(grouping.folder)
                shards = sort_shards(unsorted, shards, record_of, selection.last, self._spool)

        groups = np.concatenate(shards)
        self.keys: list[Key] = [merged.keys[group] for group in groups]
        self.record_keys = list(dict.fromkeys(key[: grouping.shown] for key in self.keys))
        by_state = self._make_shards(shards, record_of)
        self.size = sum(int(shard.sizes.sum()) for shard in self.shards)
        self._skip(sizes.sum() - self.size, f"before each group's last {selection.last or 0:,}")
        return groups, by_state

    def _make_shards(self, shards: list[Index], record_of: Index) -> Index:
        """Set `shards` from the groups of each. Returns the number of throws in each recurring state."""
        self.shards: list[Shard] = []
        by_state = np.zeros(len(self._spec.domain.recurring_states), np.int64)
        groups = records = slice(0, 0)
        self._has_unlocated = False
        players, conditions = self._players(self.keys), self._conditions(self._grouping.shown)
        chunk_bytes, merges = CHUNK_BYTES * self._spec.domain.table_cost, self._grouping.shown < len(self._spec.by)
        for number, members in enumerate(shards):
            parts = partial(Throws.read, self._spool, number)
            sizes, recurring = np.zeros((2, len(members)), np.int64)
            for part in parts():
                self._has_unlocated |= self._spec.keeps_unlocated and bool(np.isnan(part.position).any())
                recurs = part.state_id != ONE_OFF
                np.add.at(sizes, part.group, 1)
                np.add.at(recurring, part.group[recurs], 1)
                by_state = np.pad(by_state, (0, max(part.state_id.max() + 1 - len(by_state), 0)))
                np.add.at(by_state, part.state_id[recurs], 1)
            own_records = np.unique(record_of[members], return_inverse=True)[1]
            groups = slice(groups.stop, groups.stop + len(members))
            records = slice(records.stop, records.stop + int(own_records[-1]) + 1)
            self.shards.append(
                Shard(
                    sizes,
                    recurring / sizes,
                    parts,
                    chunk_bytes,
                    groups,
                    records,
                    own_records,
                    players[groups],
                    merges,
                    conditions[groups],
                )
            )
        return by_state

    def _players(self, keys: Sequence[Key]) -> Index:
        """A number for each group's player. Estimators pool the groups of one player more closely than others."""
        by, column = self._spec.by, self._spec.domain.schema.default_by[0]
        if column not in by or len(by) == 1:
            return np.arange(len(keys))
        return _number_distinct([key[by.index(column)] for key in keys])

    def _conditions(self, shown: int) -> Index:
        """A number for each group's condition: its keys but the player's. Empty unless the user chose such a key."""
        by, usual = self._spec.by[:shown], self._spec.domain.schema.default_by
        if usual[0] not in by or set(by) <= set(usual):
            return EMPTY
        at = by.index(usual[0])
        return _number_distinct(["\0".join(key[:at] + key[at + 1 : shown]) for key in self.keys])

    def _require(self, count: int, problem: str) -> None:
        if not count:
            raise InputError(" ".join([f"{some(self.inputs)}: {problem}.", *self.notes]))

    def _skip(self, count: int, reason: str) -> None:
        if count:
            self.skipped[reason] += int(count)
            self.notes.append(f"Left out {counted(int(count), 'row')} {reason}.")


def _sizes(parts: Iterable[Throws], groups: int) -> Index:
    sizes = np.zeros(groups, np.int64)
    for throws in parts:
        np.add.at(sizes, throws.group, 1)
    return sizes


def _number_distinct(values: Sequence[object]) -> Index:
    """A number for each value, counting from 0 in the order in which they first appear."""
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values])
