"""Which groups need work, as tasks; and afterwards all groups' results, from the work file.

What a method finds in a group depends on that group's throws alone, so it is kept under their hash.
"""

from collections.abc import Iterator
from functools import partial
from itertools import count

import numpy as np
from numpy.typing import NDArray

from ..job import Job, Solved
from ..progress import Advance
from ..reading.observations import Observations, Shard
from ..reading.spool import Spool
from ..throws import Throws
from .budget import Budget
from .changes import group_hashes
from .packing import Tables
from .parcels import Index, Parcel, cut
from .solver import JEEDS, Recipe, Solver, Task, as_outcomes
from .sums import Sums
from .work import Ids, Work

_CHUNK_ROWS = 1 << 17


class Plan:
    """Its tasks are sized for so many `threads` apiece."""

    def __init__(
        self, job: Job, observations: Observations, work: Work, budget: Budget, model_name: int, threads: int
    ) -> None:
        self._job, self._observations, self._threads = job, observations, threads
        domain, others = observations.domain, {name: method for name, method in job.methods.items() if name != JEEDS}
        self.recipe = Recipe(domain, job.hypotheses, others, budget.scale, budget.held_bytes)
        shelf = partial(work.shelf, model_name, domain.settings())
        self._findings = Tables(shelf("findings")) if job.robust else None
        self._outcomes = Tables(shelf("outcomes", sorted(others), job.settings["beta"])) if others else None
        self._sums = Sums(self.recipe, shelf, observations.keys, threads) if JEEDS in job.methods else None
        self._tables = [*filter(None, [self._findings, self._outcomes]), *(self._sums.bands if self._sums else ())]
        self._hashes = np.zeros(len(observations.keys), np.int64)
        self._spool, self._bins = Spool(work.path.parent), count()

    def close(self) -> None:
        self._spool.close()

    def tasks(self, advance: Advance) -> list[Task]:
        observations, stored, tasks = self._observations, {tables: tables.ids() for tables in self._tables}, []
        rows, shares = observations.rows, observations.recurring_share
        weight = 1 / (bool(self._findings) + bool(self._outcomes) + bool(self._sums))
        for shard in observations.shards:
            groups, chunks = np.arange(shard.groups.start, shard.groups.stop), partial(self._chunks, shard)
            hashes = self._hashes[groups] = group_hashes(chunks(groups), len(groups), not self._job.selection.any_order)
            missing = {tables: ~_among(hashes, ids) for tables, ids in stored.items()}
            for tables, work, load in (
                (self._findings, Solver.findings, self._threads),
                (self._outcomes, Solver.outcomes, self._threads * observations.domain.table_cost),
            ):
                if not tables:
                    continue
                for some in cut(groups[missing[tables]], rows, shares, load):
                    solve = partial(work, rows=rows[some], shares=shares[some])
                    keep = partial(tables.put, self._hashes[some])
                    tasks.append(Task(solve, self._parcel().extend(chunks(some)), weight, keep))
            if self._sums:
                by_band = np.array([missing[band] for band in self._sums.bands])
                for some in cut(groups[by_band.any(axis=0)], rows, shares, self._sums.load):
                    bands = np.flatnonzero(by_band[:, some - groups[0]].any(axis=1)).tolist()
                    self._sums.order(some, self._hashes[some], bands, partial(chunks, some), self._parcel)
            advance(rows[groups].sum())
        return tasks + (self._sums.tasks(weight) if self._sums else [])

    def tidy(self) -> None:
        """Once the tasks are done: drop what only earlier inputs needed."""
        if self._sums:
            self._sums.tidy(self._hashes)
        for tables in self._tables:
            tables.keep_only(self._hashes)

    def solved(self, solver: Solver, advance: Advance) -> Iterator[Solved]:
        observations = self._observations
        for shard in observations.shards:
            hashes, rows = self._hashes[shard.groups], observations.rows[shard.groups]
            outcomes = as_outcomes(self._outcomes.get(hashes)) if self._outcomes else {}
            if self._sums:
                shares = observations.recurring_share[shard.groups]
                outcomes[JEEDS] = solver.from_sums(self._sums.bands, hashes, rows, shares)
            found = self._findings.get(hashes) if self._findings else {}
            findings = {name: values.copy() for name, values in found.items()}
            yield Solved(shard, {name: outcomes.pop(name) for name in self._job.methods}, findings or None)
            advance(rows.sum())

    def _parcel(self) -> Parcel:
        return Parcel(self._spool, next(self._bins))

    def _chunks(self, shard: Shard, groups: Index) -> Iterator[Throws]:
        """The throws of some of a shard's groups, numbered among them."""
        numbers = np.full(shard.groups.stop - shard.groups.start, -1)
        numbers[groups - shard.groups.start] = np.arange(len(groups))
        for chunk in self._observations.chunks(shard, _CHUNK_ROWS):
            chunk = chunk._replace(group=numbers[chunk.group])
            if (kept := chunk.group >= 0).any():
                yield chunk if kept.all() else chunk.take(kept)


def _among(values: Ids, ascending: Ids) -> NDArray[np.bool_]:
    return np.searchsorted(ascending, values, "right") > np.searchsorted(ascending, values)
