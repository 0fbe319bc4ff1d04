"""Reads all the input once, checks it, and hands it back a shard of groups at a time."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..domains import DOMAINS, fitting_domains, required_columns
from ..domains.base import Domain
from ..errors import InputError
from ..throws import ONE_OFF, Throws, run_starts
from ..wording import counted, some
from ..workers import Workers
from .delimited import DelimitedFile
from .frames import Frame, is_frame
from .groups import Groups, Key, Spellings
from .rows import Layout, RowReader, available_columns, missing_column
from .source import Source, fold
from .spool import Spool
from .text import DECOMPRESSORS

_SAMPLE_ROWS = 4096  # per source, for the check on units
_EXAMPLES = 6


class Shard(NamedTuple):
    number: int
    groups: slice
    recurring_share: NDArray[np.float64]


class Observations:
    """The throws of some files and frames. Groups are numbered from 0 within each shard."""

    def __init__(self, inputs: Any, renames: Mapping[str, str], encoding: str | None) -> None:
        self.notes: list[str] = []
        self.skipped: Counter[str] = Counter()
        self.keys: list[Key] = []
        self.shards: list[Shard] = []
        self.size = 0
        self._inputs = self._distinct([inputs] if isinstance(inputs, str | os.PathLike) or is_frame(inputs) else inputs)
        self._renames, self._encoding = {fold(name): theirs for name, theirs in renames.items()}, encoding
        self._first = self._open(0)
        self._spool = Spool()

    def close(self) -> None:
        self._first.close()
        self._spool.close()

    @property
    def paths(self) -> list[Path]:
        return [item for item in self._inputs if isinstance(item, Path)]

    @property
    def names(self) -> list[str]:
        """Without folders, which say more about a user's machine than a shared result should."""
        return [item.name if isinstance(item, Path) else "data frame" for item in self._inputs]

    def only_fitting_domain(self) -> str:
        columns = available_columns(self._first, self._renames)
        fitting = fitting_domains(columns)
        if len(fitting) > 1:
            raise InputError(f"{self._first.name}: its columns fit {', '.join(fitting)}; choose one with --domain")
        if not fitting:
            needs = "; ".join(f"{name}: {', '.join(required_columns(kind))}" for name, kind in DOMAINS.items())
            raise missing_column(self._first, "y" if "x" in columns else "x", f"a domain needs ({needs})")
        return fitting[0]

    def read(
        self,
        domain: Domain,
        by: Sequence[str],
        *,
        units: str | None,
        with_aims: bool,
        match_case: bool,
        shard_groups: int,
        workers: Workers,
        advance: Callable[[int], object],
    ) -> None:
        layout = Layout(domain, tuple(by), self._renames, _scale(domain, units), with_aims)
        spellings = Spellings(by)
        with closing(Spool()) as as_read:
            for index, player in enumerate(self._lone_players()):
                with closing(self._open(index) if index else self._first) as source:
                    for throws in self._throws(
                        source, RowReader(source, layout, player), spellings, domain, units, workers
                    ):
                        as_read.append(0, throws)
                        self.size += throws.size
                        advance(throws.size)
            if not self.size:
                raise InputError(" ".join([f"{some(self.names)}: no row has coordinates.", *self.notes]))
            groups = spellings.merge(match_case)
            self.keys = groups.keys
            self.notes += groups.notes
            self._deal(as_read, groups, shard_groups)

    def chunks(self, shard: Shard, most_rows: int) -> Iterator[Throws]:
        """A shard's throws. Each chunk is sorted by group, and each group's throws stay in order."""
        for chunk in self._spool.chunks(shard.number, most_rows):
            yield chunk.take(np.argsort(chunk.group.astype(np.uint16), kind="stable"))

    def _throws(
        self,
        source: Source,
        reader: RowReader,
        spellings: Spellings,
        domain: Domain,
        units: str | None,
        workers: Workers,
    ) -> Iterator[Throws]:
        skipped: Counter[str] = Counter()
        examples: dict[str, list[int]] = {}
        sample, stride = None, 1
        for throws, keys, skips in reader.read(workers):
            for reason, places in skips.items():
                skipped[reason] += len(places)
                examples[reason] = [*examples.get(reason, []), *places[:_EXAMPLES]][:_EXAMPLES]
            if throws.size:
                sample = Throws.join([*([sample] if sample else []), throws.take(slice(None, None, stride))])
                while sample.size > _SAMPLE_ROWS:
                    sample, stride = sample.take(slice(None, None, 2)), 2 * stride
                yield throws._replace(group=spellings.number(keys))
        for reason, count in (+skipped).items():
            places_named = f"{source.place}{'s' * (count > 1)} {some(examples[reason])}"
            self.notes.append(f"{Path(source.name).name}: skipped {counted(count, 'row')} {reason} ({places_named}).")
        self.skipped += skipped
        if sample and units is None and domain.in_another_unit(sample.position, sample.code):
            median = np.median(np.hypot(*sample.position.T))
            raise InputError(
                f"{source.name}: the coordinates do not look like {domain.unit}: half lie within {median:.3g} of the "
                f"centre. Name their unit with --units ({', '.join(domain.scales)})."
            )

    def _deal(self, as_read: Spool, merged: Groups, shard_groups: int) -> None:
        """Give throws their final groups, and deal them into shards."""
        rows, recurring = merged.rows, np.zeros(len(merged.keys))
        for chunk in as_read.chunks(0):
            groups = merged.of_spelling[chunk.group]
            recurring += np.bincount(groups, chunk.code != ONE_OFF, len(rows))
            shards, local = np.divmod(groups, shard_groups)
            order = np.argsort(shards.astype(np.uint16), kind="stable")
            chunk, shards = chunk._replace(group=local).take(order), shards[order]
            starts = run_starts(shards)
            for first, end in pairwise(starts):
                self._spool.append(int(shards[first]), chunk.take(slice(first, end)))
        for number, first in enumerate(range(0, len(rows), shard_groups)):
            span = slice(first, min(first + shard_groups, len(rows)))
            self.shards.append(Shard(number, span, recurring[span] / rows[span]))

    def _distinct(self, inputs: Any) -> list[Any]:
        distinct: dict[object, Any] = {}
        for item in inputs:
            if not is_frame(item) and not isinstance(item, str | os.PathLike):
                raise TypeError(f"expected paths or data frames, not {type(item).__name__}")
            item = item if is_frame(item) else Path(item).expanduser()
            identity = os.path.realpath(item) if isinstance(item, Path) else len(distinct)
            if identity in distinct:
                self.notes.append(f"{item.name}: is named twice, and was read once.")
            distinct.setdefault(identity, item)
        if not distinct:
            raise InputError("there is no input")
        return list(distinct.values())

    def _open(self, index: int) -> Source:
        item = self._inputs[index]
        if not isinstance(item, Path):
            return Frame(item, f"data frame {index + 1}" if len(self._inputs) > 1 else "data frame")
        known = {name for kind in DOMAINS.values() for name in (*required_columns(kind), *kind.default_by)}
        return DelimitedFile(item, known | set(map(fold, self._renames.values())), self._encoding, self.notes)

    def _lone_players(self) -> list[str]:
        """What to call the player of each input that has no `player` column."""
        if len(self._inputs) == 1:
            return ["all"]
        names = [_bare_name(item) if isinstance(item, Path) else "data frame" for item in self._inputs]
        uses = Counter(map(fold, names))
        return [name if uses[fold(name)] == 1 else f"{name} ({number})" for number, name in enumerate(names, 1)]


def _bare_name(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in DECOMPRESSORS else path).stem


def _scale(domain: Domain, units: str | None) -> float:
    if units is None:
        return 1.0
    if not domain.scales:
        raise InputError(f"--units does not apply to {domain.name}")
    if units.lower() not in domain.scales:
        raise InputError(f"--units takes one of {', '.join(domain.scales)}")
    return domain.scales[units.lower()]
