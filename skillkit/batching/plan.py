"""Which groups need work, as tasks; and afterwards all groups' results, from the work file.

What a method finds in a group depends on that group's throws alone, so it is kept under their hash. JEEDS does
better: its state is an exact sum over throws, so a group that changed costs only the throws that came or went.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..job import Job, Solved
from ..progress import Advance
from ..reading.observations import Observations, Shard
from ..reading.spool import Spool
from ..throws import Throws, absent, run_starts
from .budget import Budget
from .changes import difference, group_hashes, sum_exactly
from .packing import Table, Tables, pack, unpack
from .solver import JEEDS, Recipe, Solver, Task, as_outcomes
from .work import Ids, Work, name_of

_CHUNK_ROWS = 1 << 17
_TASK_ROWS = 1 << 16  # a few seconds' worth for a thread
_TASK_GROUPS = 2048
_ONE_OFF_COST = 8  # throws in recurring states that take as long as one in its own

Index = NDArray[np.int64]


class Plan:
    """Groups are numbered as in `observations`, except in the throws of a shard or task."""

    def __init__(self, job: Job, observations: Observations, work: Work, budget: Budget, model_name: int) -> None:
        self._job, self._observations, self._work = job, observations, work
        domain, others = observations.domain, {name: method for name, method in job.methods.items() if name != JEEDS}
        self.recipe = Recipe(domain, job.hypotheses, others, budget.scale, budget.held_bytes)
        shelf = partial(work.shelf, model_name, domain.settings())
        self._findings = Tables(shelf("robust")) if job.robust else None
        self._outcomes = Tables(shelf(list(others), job.settings["beta"])) if others else None
        # Where the states' tables cost much, JEEDS is cut by σ and not by group, so that each is built once.
        bands = min(2 * domain.table_cost - 1, len(job.hypotheses.sigmas)) * (JEEDS in job.methods)
        self._bands = [Tables(shelf(JEEDS, band, bands)) for band in range(bands)]
        self._summed, self._latest = shelf(JEEDS, "throws"), shelf(JEEDS, "latest hash")
        self._tables = [tables for tables in (self._findings, self._outcomes, *self._bands) if tables]
        self._hashes = np.zeros(len(observations.keys), np.int64)
        self._moved: list[Index] = []  # groups whose latest hash will be another
        self._spool = Spool(work.path.parent)
        self._bins = 0
        self.tasks: list[Task] = []

    def close(self) -> None:
        self._spool.close()

    def make(self, threads: int, advance: Advance) -> None:
        """List the `tasks`, sized for so many threads apiece."""
        observations, stored = self._observations, {tables: tables.ids() for tables in self._tables}
        for shard in observations.shards:
            groups = np.arange(shard.groups.start, shard.groups.stop)
            hashes = group_hashes(self._chunks(shard, groups), len(groups), not self._job.selection.any_order)
            self._hashes[groups] = hashes
            missing = {tables: ~_among(hashes, ids) for tables, ids in stored.items()}
            if self._findings:
                for some in self._cut(groups[missing[self._findings]], threads):
                    work = partial(Solver.findings, rows=observations.rows[some])
                    self._add_whole(shard, some, work, self._findings)
            if self._outcomes:
                for some in self._cut(groups[missing[self._outcomes]], threads * observations.domain.table_cost):
                    work = partial(Solver.outcomes, recurring_share=observations.recurring_share[some])
                    self._add_whole(shard, some, work, self._outcomes)
            if self._bands:
                self._add_sums(shard, groups, np.array([missing[band] for band in self._bands]), threads)
            advance(observations.rows[groups].sum())
        self._work.save()

    def tidy(self) -> None:
        """Once the tasks are done: drop what only earlier inputs needed."""
        if self._bands:
            moved = np.concatenate(self._moved)
            self._latest.put(self._names(moved), (str(value).encode() for value in self._hashes[moved]))
            self._latest.keep_only(self._names(range(len(self._hashes))))
            self._summed.keep_only(self._hashes)
        for tables in self._tables:
            tables.keep_only(self._hashes)

    def solved(self, solver: Solver, advance: Advance) -> Iterator[Solved]:
        observations = self._observations
        for shard in observations.shards:
            hashes = self._hashes[shard.groups]
            outcomes = as_outcomes(self._outcomes.get(hashes)) if self._outcomes else {}
            if self._bands:
                rows, share = observations.rows[shard.groups], observations.recurring_share[shard.groups]
                outcomes[JEEDS] = solver.from_sums(self._bands, hashes, rows, share)
            findings = _copied(self._findings.get(hashes)) if self._findings else None
            yield Solved(shard, {name: outcomes.pop(name) for name in self._job.methods}, findings)
            advance(observations.rows[shard.groups].sum())

    def _chunks(self, shard: Shard, groups: Index) -> Iterator[Throws]:
        """The throws of some of a shard's groups, numbered among them."""
        numbers = np.full(shard.groups.stop - shard.groups.start, -1)
        numbers[groups - shard.groups.start] = np.arange(len(groups))
        for chunk in self._observations.chunks(shard, _CHUNK_ROWS):
            chunk = chunk._replace(group=numbers[chunk.group], tags=absent(chunk.size, np.int64))
            if (kept := chunk.group >= 0).any():
                yield chunk if kept.all() else chunk.take(kept)

    def _names(self, groups: Iterable[int]) -> list[int]:
        return [name_of(self._observations.keys[group]) for group in groups]

    def _cut(self, groups: Index, size: int) -> list[Index]:
        """Into runs of about `size` threads' tasks."""
        share = self._observations.recurring_share[groups]
        costs = self._observations.rows[groups] * (share + _ONE_OFF_COST * (1 - share))
        loads = np.maximum(costs / _TASK_ROWS, 1 / _TASK_GROUPS) / size
        return [groups[first:end] for first, end in pairwise(run_starts((loads.cumsum() - loads).astype(np.int64)))]

    def _park(self, parts: Iterable[Throws]) -> tuple[Callable[[], Iterable[Throws]], int, int]:
        """What gives the throws back, their bytes and their number."""
        self._bins += 1
        size = rows = 0
        for part in parts:
            self._spool.append(self._bins, part)
            size, rows = size + part.size * part.row_bytes, rows + part.size
        return partial(self._spool.throws, self._bins), size, rows

    def _weight(self, tasks: int = 1) -> float:
        """A throw counts once in the progress, however many methods and tasks take it."""
        return 1 / tasks / (bool(self._findings) + bool(self._outcomes) + bool(self._bands))

    def _add_whole(self, shard: Shard, groups: Index, work: Any, tables: Tables) -> None:
        keep = partial(tables.put, self._hashes[groups])
        self.tasks.append(Task(work, *self._park(self._chunks(shard, groups)), self._weight(), keep))

    def _add_sums(self, shard: Shard, groups: Index, missing: NDArray[np.bool_], threads: int) -> None:
        """`missing` is [band, group]."""
        latest = np.array([int(entry or 0) for entry in self._latest.find(self._names(groups))], np.int64)
        self._moved.append(groups[latest != self._hashes[groups]])
        bands = len(self._bands)
        for some in self._cut(groups[missing.any(axis=0)], 4 * threads * bands):
            bases, parts = self._changes(shard, some, latest[some - groups[0]])
            parked = self._park(parts)
            for band in np.flatnonzero(missing[:, some - groups[0]].any(axis=1)).tolist():
                work = partial(Solver.sums, groups=len(some), band=band, bands=bands)
                keep = partial(_keep_sums, self._bands[band], bases, self._hashes[some])
                self.tasks.append(Task(work, *parked, self._weight(bands), keep))

    def _changes(self, shard: Shard, groups: Index, latest: Ids) -> tuple[Ids, Iterable[Throws]]:
        """The hashes of the sums to start from, or 0, and the throws that make up the difference."""
        count, rows = len(groups), self._observations.rows[groups]
        new = _held(self._chunks(shard, groups), self.recipe.held_bytes)
        if new is None:
            return np.zeros_like(latest), self._chunks(shard, groups)
        new = new.take(np.argsort(new.group, kind="stable"))
        own = (new.take(slice(*span)) for span in pairwise(run_starts(new.group)))
        self._summed.put(self._hashes[groups], map(pack, own))
        entries = self._summed.find(latest, self.recipe.held_bytes)
        found = {group: unpack(entry) for group, entry in enumerate(entries) if entry}
        if not found:
            return np.zeros_like(latest), [new]
        old = Throws.join([throws._replace(group=np.full(throws.size, group)) for group, throws in found.items()])
        added, removed = difference(old, new)
        narrowest = self._job.hypotheses.sigmas[0]
        reused = np.bincount(np.r_[added.group, removed.group], minlength=count) < rows
        reused &= sum_exactly(old, count, narrowest) & sum_exactly(new, count, narrowest)
        removed = removed.take(reused[removed.group])
        parts = (
            new.take(~reused[new.group]),
            added.take(reused[added.group]),
            removed._replace(group=removed.group + count),
        )
        return np.where(reused, latest, 0), [part for part in parts if part.size]


def _among(values: Ids, ascending: Ids) -> NDArray[np.bool_]:
    return np.searchsorted(ascending, values, "right") > np.searchsorted(ascending, values)


def _held(chunks: Iterable[Throws], most_bytes: int) -> Throws | None:
    """All of them, unless they are too many."""
    parts: list[Throws] = []
    for chunk in chunks:
        parts.append(chunk)
        if sum(part.size for part in parts) * max(part.row_bytes for part in parts) > most_bytes:
            return None
    return Throws.join(parts)


def _copied(table: Table) -> Table:
    return {name: values.copy() for name, values in table.items()}


def _keep_sums(tables: Tables, bases: Ids, hashes: Ids, changes: Table) -> None:
    if (reused := bases != 0).any():
        before = tables.get(bases[reused])
        changes = _copied(changes)
        for name, values in changes.items():
            values[reused] += before[name]
    tables.put(hashes, changes)
