"""The work of a task, the same here and on a cluster: some groups' throws in, and a table with a row for each out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..domains.base import Domain
from ..engine import Engine, Outcome
from ..estimators import Method
from ..estimators.jeeds import Jeeds
from ..evidence import Need, gather
from ..hypotheses import Hypotheses
from ..model import Model
from ..progress import Advance
from ..rationality import Rationality
from ..reading.spool import in_chunks
from ..robust.study import Study
from ..throws import Throws
from ..workers import Workers
from .packing import Table, Tables
from .parcels import Index, Parcel
from .work import Ids

JEEDS = "jeeds"
_STUDY_ROWS = 1 << 16
_GROUPS_AT_ONCE = 256
_WHY = "without_estimate"

Shares = NDArray[np.float64]  # of each group's throws that are in recurring states


class Recipe(NamedTuple):
    """All that a machine needs to make a `Solver`."""

    domain: Domain
    hypotheses: Hypotheses
    methods: dict[str, Method]  # the running estimators other than JEEDS
    scale: float  # of the engine's usual memory
    held_bytes: int


class Task(NamedTuple):
    """`work` goes to the cluster with the throws, and `keep` stays behind to take its table."""

    work: Callable[["Solver", Iterable[Throws], Advance], Table]
    throws: Parcel
    weight: float  # what each throw counts in the progress
    keep: Callable[[Table], None]

    def run(self, solver: "Solver", advance: Advance) -> Table:
        return self.work(solver, self.throws, lambda done: advance(done * self.weight))


class Solver:
    def __init__(self, recipe: Recipe, workers: Workers) -> None:
        self.recipe, self._workers = recipe, workers
        self._model = Model(recipe.domain, recipe.hypotheses, workers)
        self._rationality = Rationality(self._model)
        self._banded: dict[tuple[int, int], Model] = {}

    @cached_property
    def _study(self) -> Study:
        return Study(self.recipe.domain, self._workers)

    def findings(self, parts: Iterable[Throws], advance: Advance, rows: Index, shares: Shares) -> Table:
        """Those of robust, not yet pooled."""
        return self._study.findings(self._chunks(parts, _STUDY_ROWS), rows, advance)

    def outcomes(self, parts: Iterable[Throws], advance: Advance, rows: Index, shares: Shares) -> Table:
        """Those of the recipe's methods, for `as_outcomes`."""
        engine = Engine(self._model, self._rationality, self.recipe.methods, shares, False)
        for throws in self._chunks(parts, int(engine.chunk_rows * self.recipe.scale) + 1):
            engine.update(throws, advance)
        table = {}
        for method, outcome in engine.finish().items():
            table[f"{method} {_WHY} "] = np.full(len(shares), outcome.without_estimate.encode())
            for part in ("estimates", "posteriors"):
                table |= {f"{method} {part} {name}": values for name, values in getattr(outcome, part).items()}
        return table

    def sums(self, parts: Iterable[Throws], advance: Advance, groups: int, band: int, bands: int) -> Table:
        """JEEDS's log likelihoods for every `bands`-th σ. A throw in group `~g` counts against group `g`."""
        if (band, bands) not in self._banded:
            hypotheses = replace(self.recipe.hypotheses, sigmas=self.recipe.hypotheses.sigmas[band::bands].copy())
            self._banded[band, bands] = Model(self.recipe.domain, hypotheses, self._workers)
        model = self._banded[band, bands]
        jeeds = Jeeds(model, 2 * groups, False)  # the second half takes no memory until it is used
        assert jeeds.sink
        for throws in in_chunks(parts, self.recipe.held_bytes, self.recipe.held_bytes):
            throws = throws._replace(group=np.where(throws.group < 0, groups + ~throws.group, throws.group))
            gather(model, throws, Need.NOTHING, [jeeds.sink], advance)
        totals, offsets = (np.subtract(*np.split(sums, 2, axis=1)).swapaxes(0, 1) for sums in jeeds.sums)
        return {"totals": totals, "offsets": offsets}

    def from_sums(self, bands: Sequence[Tables], ids: Ids, rows: Index, shares: Shares) -> Outcome:
        """JEEDS's outcome, from the `sums` that each band holds under these ids."""
        self._rationality.prepare(shares)
        whole = Outcome({}, {})

        def finish(first: int) -> None:
            groups = slice(first, first + _GROUPS_AT_ONCE)
            engine = Engine(self._model, self._rationality, {JEEDS: Jeeds}, shares[groups], False)
            jeeds = engine.estimators[JEEDS]
            assert isinstance(jeeds, Jeeds)
            for band, tables in enumerate(bands):
                table = tables.get(ids[groups])
                for sums, name in zip(jeeds.sums, ("totals", "offsets"), strict=True):
                    sums[band :: len(bands)] = table[name].swapaxes(0, 1)
            engine.count(rows[groups])
            for own, columns in zip(engine.finish()[JEEDS][:2], whole[:2], strict=True):
                for name, values in own.items():
                    column = columns.setdefault(name, np.empty((len(ids), *values.shape[1:]), values.dtype))
                    column[groups] = values

        self._workers.each(finish, range(0, len(ids), _GROUPS_AT_ONCE))
        return whole

    def _chunks(self, parts: Iterable[Throws], most_rows: int) -> Iterator[Throws]:
        for chunk in in_chunks(parts, most_rows, self.recipe.held_bytes):
            yield chunk.take(np.argsort(chunk.group, kind="stable"))


def as_outcomes(table: Table) -> dict[str, Outcome]:
    parts: dict[str, dict[str, Table]] = {}
    for column, values in table.items():
        method, part, name = column.split(" ")
        parts.setdefault(method, {}).setdefault(part, {})[name] = np.ascontiguousarray(values)
    return {
        method: Outcome(own["estimates"], own.get("posteriors", {}), own[_WHY][""][0].decode())
        for method, own in parts.items()
    }
