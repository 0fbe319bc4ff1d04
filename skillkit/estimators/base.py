"""The interface between the pipeline and an estimator.

An estimator works in two steps. `fit` reduces each group's throws to a row of numbers, its state, which depends on
no other group. `batch` can therefore cache it, or compute it on a cluster. `finalize` then turns all the groups'
states into estimates, and may pool them.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import Flag, auto
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..domains.base import Domain
from ..fields import Columns, Field
from ..hypotheses import Hypotheses
from ..support.arrays import Index
from ..support.defaults import DEFAULT_BETA
from ..support.progress import Advance
from ..support.workers import Workers
from ..throws import Groups, Shard, Throws
from .merging import merge_groups


class Needs(Flag):
    """What an estimator needs of the input."""

    NOTHING = 0
    ORDER = auto()  # each group's throws in time order
    CLEAR_DATES = auto()  # a misread date would change the estimate, so an ambiguous one is refused
    AIMS = auto()  # each throw's aim, where the input has it
    KNOWN_AIMS = auto()  # the same, and input without those columns is refused


class Config(NamedTuple):
    """The settings that estimators are built from. It can be sent to another machine."""

    domain: Domain
    hypotheses: Hypotheses
    beta: float = DEFAULT_BETA
    memory_scale: float = 1.0  # the share of its usual memory that an estimator may take


class Estimates(NamedTuple):
    """One method's estimates for some records."""

    method: str
    records: slice
    columns: Columns  # by field; a field that the method does not give is absent
    without_estimate: str = ""  # why a record's σ may be NaN
    flagged: Mapping[str, NDArray[np.bool_]] = {}  # notes for the user, each with the records that it is about


class Detail(NamedTuple):
    """An array that is stored beside the estimates of some records, such as their posteriors."""

    name: str
    axes: tuple[str, ...]  # the names of those after the first, which is the record
    records: slice
    values: NDArray[Any]
    method: str | None = None  # given if several methods may store an array of this name


class Trace(NamedTuple):
    """One method's estimates after each of some throws."""

    method: str
    rows: slice  # among all throws, in the order of the shards' chunks
    groups: Index  # each throw's
    columns: Columns


class Curves(NamedTuple):
    """One method's estimates for each period of each record."""

    method: str
    records: Index
    periods: Index
    columns: Columns


Output = Estimates | Detail | Trace | Curves


class Estimator(ABC):
    """One or more methods that share their work. Building one must be cheap, so tables wait until they are used."""

    fields: Sequence[Field] = ()  # any that it gives beyond the standard ones
    needs = Needs.ORDER
    chunk_rows = 1 << 16  # the most throws that it can trace at a time
    task_size = 1  # how many times the usual number of throws to give it at once, so as to reuse its tables

    def __init__(self, methods: Sequence[str], config: Config, workers: Workers) -> None:
        self.methods, self.config, self.workers = methods, config, workers

    @abstractmethod
    def fit(self, groups: Groups, advance: Advance) -> Columns:
        """Each group's state, as numeric arrays with a row per group. `advance` counts the throws that are done."""

    def finalize(self, shards: Sequence[Shard], states: Iterable[Columns]) -> Iterator[Output]:
        """The estimates, from what `fit` returned for each shard. By default the states are the estimates."""
        for shard, state in zip(shards, states, strict=True):
            yield from by_record(self.methods[0], shard, {"n": shard.sizes} | state)

    def split(self) -> Sequence["Estimator"]:
        """Estimators for the same methods, whose states are best cached apart."""
        return [self]

    def memory(self) -> float:
        """The bytes that its tables take, whatever the input."""
        return 0


class Traces(Estimator):
    """An estimator that supports `--trace`."""

    @abstractmethod
    def trace(self, shards: Sequence[Shard], chunk_rows: int, advance: Advance) -> Iterator[Output]:
        """What `finalize` would yield, and a `Trace` of the throws in the order of `shard.chunks_by_state`."""


class OverTime(Estimator):
    """An estimator that supports `--over`."""

    @abstractmethod
    def history(self, shards: Sequence[Shard], states: Iterable[Columns]) -> Iterator[Output]:
        """What `finalize` would yield, and the `Curves` of all records."""


class Additive(Estimator):
    """An estimator whose state follows from exact sums over throws, so that `batch` can add and remove single ones."""

    parts: int  # the sums come in so many parts, each computed on its own
    sum_bytes: int  # the size of one group's sums, in all parts together

    @abstractmethod
    def sums(self, chunks: Iterable[Throws], groups: int, part: int, advance: Advance) -> Columns:
        """One part of each group's sums. A throw in group `~g` is subtracted from group `g`."""

    @abstractmethod
    def sums_exactly(self, throws: Throws, groups: int) -> NDArray[np.bool_]:
        """Whether each group's terms add up without rounding."""

    @abstractmethod
    def from_sums(self, groups: Groups, read: Callable[[int, slice], Columns]) -> Columns:
        """What `fit` would return. `read` gives one part of the sums of some of the groups."""

    @abstractmethod
    def warm_up(self) -> None:
        """Load what `sums` needs. In a small update that is much of the time, and an idle core can do it."""


def by_record(
    method: str, shard: Shard, estimates: Columns, posteriors: Mapping[str, Any] = {}, without_estimate: str = ""
) -> Iterator[Output]:
    """The output for a shard's records, from its groups' estimates and their `sigma`, `lambda` or `joint` posteriors.

    Where records cover several groups, the estimates are merged and there is no posterior.
    """
    if shard.merges:
        estimates, posteriors = merge_groups(estimates, shard.record_of), {}
    yield Estimates(method, shard.records, estimates, without_estimate)
    for kind, values in posteriors.items():
        if kind == "joint":
            yield Detail("joint_posterior", ("sigma_hypothesis", "lambda_hypothesis"), shard.records, values)
        else:
            yield Detail(f"{kind}_posterior", (f"{kind}_hypothesis",), shard.records, values, method)
