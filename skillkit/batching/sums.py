"""JEEDS's state is an exact sum over throws, so a group that changed costs only the throws that came or went.

The work file holds the sums and the throws under each group's hash, and each group's hash when the last run ended.
Where the states' tables cost much, tasks take a band of σ for many groups, so that each table is built once.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise

import numpy as np

from ..reading.groups import Key
from ..throws import Throws, absent, run_starts
from .changes import difference, sum_exactly
from .packing import Table, Tables, pack, unpack
from .parcels import Index, Parcel
from .solver import Recipe, Solver, Task
from .work import Ids, Shelf, name_of

_NONE = 0  # in place of a hash
_COPIES = 4  # of a task's sums, on their way to the work file


@dataclass
class _Order:
    """The groups that share a task in each of some bands."""

    bands: list[int]
    throws: Parcel
    hashes: Ids = field(default_factory=lambda: np.zeros(0, np.int64))
    bases: Ids = field(default_factory=lambda: np.zeros(0, np.int64))  # the hashes of the sums to add to


class Sums:
    def __init__(self, recipe: Recipe, shelf: Callable[..., Shelf], keys: Sequence[Key], threads: int) -> None:
        sigmas, lambdas = len(recipe.hypotheses.sigmas), len(recipe.hypotheses.lambdas)
        count = min(recipe.domain.table_cost, sigmas)
        self.bands = [Tables(shelf("sums", band, count)) for band in range(count)]
        self.load = 4 * threads * count  # of an order
        self._most_groups = recipe.held_bytes * count // (_COPIES * 8 * sigmas * (lambdas + 1))
        self._recipe, self._summed, self._latest = recipe, shelf("summed throws"), shelf("latest hash")
        self._names = np.array([name_of(key) for key in keys])
        self._before = np.array([int(entry or _NONE) for entry in self._latest.find(self._names)])
        self._orders: list[_Order] = []

    def order(
        self,
        groups: Index,
        hashes: Ids,
        bands: list[int],
        chunks: Callable[[], Iterable[Throws]],
        new_parcel: Callable[[], Parcel],
    ) -> None:
        """Have these groups summed. The chunks number them from 0."""
        new = _held(chunks(), self._recipe.held_bytes)
        bases, parts = self._changes(new, hashes, self._before[groups]) if new else (0 * hashes, chunks())
        if not self._orders or not new or not self._has_room(self._orders[-1], bands, new):
            self._orders.append(_Order(bands, new_parcel()))
        order = self._orders[-1]
        order.throws.extend(_for_task(part, len(order.hashes)) for part in parts if part.size)
        order.hashes, order.bases = np.r_[order.hashes, hashes], np.r_[order.bases, bases]

    def tasks(self, weight: float) -> list[Task]:
        return [
            Task(
                partial(Solver.sums, groups=len(order.hashes), band=band, bands=len(self.bands)),
                order.throws,
                weight / len(self.bands),
                partial(_keep, self.bands[band], order),
            )
            for order in self._orders
            for band in order.bands
        ]

    def tidy(self, hashes: Ids) -> None:
        """Once the tasks are done, with every group's hash."""
        moved = hashes != self._before
        self._latest.put(self._names[moved], (str(value).encode() for value in hashes[moved]))
        self._latest.keep_only(self._names)
        self._summed.keep_only(hashes)

    def _has_room(self, order: _Order, bands: list[int], new: Throws) -> bool:
        return (
            order.bands == bands
            and order.throws.load < self.load / 2
            and order.throws.size + new.size * new.row_bytes <= self._recipe.held_bytes
            and len(order.hashes) + new.group[-1] < self._most_groups
        )

    def _changes(self, new: Throws, hashes: Ids, before: Ids) -> tuple[Ids, Iterable[Throws]]:
        """The sums to start from, and the throws that make up the difference. Keeps `new` for the next run."""
        count, starts = len(hashes), run_starts(new.group)
        self._summed.put(hashes, (pack(new.take(slice(*span))) for span in pairwise(starts)))
        entries = self._summed.find(before, self._recipe.held_bytes)
        found = {group: unpack(entry) for group, entry in enumerate(entries) if entry}
        if not found:
            return 0 * hashes, [new]
        old = Throws.join([throws._replace(group=np.full(throws.size, group)) for group, throws in found.items()])
        added, removed = difference(old, new)
        narrowest = self._recipe.hypotheses.sigmas[0]
        reused = np.bincount(np.r_[added.group, removed.group], minlength=count) < np.diff(starts)
        reused &= sum_exactly(old, count, narrowest) & sum_exactly(new, count, narrowest)
        parts = new.take(~reused[new.group]), added.take(reused[added.group])
        return np.where(reused, before, _NONE), [
            *parts,
            removed._replace(group=~removed.group).take(reused[removed.group]),
        ]


def _held(chunks: Iterable[Throws], most_bytes: int) -> Throws | None:
    """All of them, sorted by group, unless they are too many."""
    parts: list[Throws] = []
    for chunk in chunks:
        parts.append(chunk)
        if sum(part.size for part in parts) * max(part.row_bytes for part in parts) > most_bytes:
            return None
    whole = Throws.join(parts)
    return whole.take(np.argsort(whole.group, kind="stable"))


def _for_task(throws: Throws, first: int) -> Throws:
    """Only what JEEDS looks at, with the groups numbered from `first`."""
    groups = throws.group + np.where(throws.group < 0, -first, first)
    return throws._replace(group=groups, aim=absent(throws.size), origin=absent(throws.size))


def _keep(tables: Tables, order: _Order, changes: Table) -> None:
    if (reused := order.bases != _NONE).any():
        before = tables.get(order.bases[reused])
        changes = {name: values.copy() for name, values in changes.items()}
        for name, values in changes.items():
            values[reused] += before[name]
    tables.put(order.hashes, changes)
