"""What to estimate, checked once, and the work on each shard of groups."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .domains.base import Domain
from .engine import Engine, Outcome, groups_at_once
from .errors import InputError
from .estimators import ROBUST, Method
from .estimators.base import Estimates
from .hypotheses import Hypotheses
from .model import Model
from .progress import Advance
from .rationality import Rationality
from .reading.observations import Grouping, Observations, Shard
from .reading.rows import Layout
from .reading.selection import Selection
from .reading.source import fold
from .results.result import FIELDS
from .robust.curves import History
from .robust.study import Findings, Study
from .wording import listed
from .workers import Workers

_SHARD_ROWS = 1 << 17
_CHUNK_ROWS = 1 << 16


@dataclass(frozen=True)
class Job:
    layout: Layout
    selection: Selection
    by: Sequence[str]  # the keys of a record; the layout may have more
    method_names: Sequence[str]
    methods: Mapping[str, Method]  # all but robust, which is no running estimator
    hypotheses: Hypotheses
    match_case: bool
    names: Mapping[str, str]
    trace: bool
    settings: Mapping[str, Any]  # as the user gave them

    @property
    def robust(self) -> bool:
        return ROBUST in self.method_names

    @property
    def grouping(self) -> Grouping:
        cost = self.layout.domain.table_cost
        return Grouping(len(self.by), self.match_case, groups_at_once(self.hypotheses, cost), _SHARD_ROWS * cost)


class Traced(NamedTuple):
    """Some throws' groups, and the running estimators' estimates after each."""

    groups: NDArray[np.int64]
    estimates: Mapping[str, Estimates]


class Solved(NamedTuple):
    """With a row for each group of a shard."""

    shard: Shard
    outcomes: Mapping[str, Outcome]
    findings: Findings | None = None  # robust's, not yet pooled
    earlier: Findings | None = None  # with a trace: those after fewer throws
    history: History | None = None  # with --over


def key_columns(domain: Domain, by: str | Sequence[str] | None) -> tuple[list[str], tuple[str, ...]]:
    """The keys of a record, and those of a group: the same, and then any that the domain always tells apart."""
    given = listed(domain.default_by if by is None else by)
    names = list({fold(name): fold(name) if fold(name) in domain.default_by else name for name in given}.values())
    for name in names:
        check_not_a_field(domain, "--by", name)
    return names, (*names, *(name for name in domain.split_by if name not in names))


def check_not_a_field(domain: Domain, option: str, name: str) -> None:
    if name in ("method", *FIELDS, *domain.describe(np.zeros(0))):
        raise InputError(
            f"{option} {name} clashes with a result field; use --column my_{name}={name} {option} my_{name}"
        )


def solve(job: Job, observations: Observations, workers: Workers, advance: Advance) -> Iterator[Solved | Traced]:
    """Run the methods on each shard in turn."""
    model = Model(observations.domain, job.hypotheses, workers)
    rationality, study = Rationality(model), Study(model.domain, workers) if job.robust else None

    def progress(throws: float) -> None:
        advance(throws / (bool(job.methods) + job.robust))

    for shard in observations.shards:
        shares = observations.recurring_share[shard.groups]
        engine = Engine(model, rationality, job.methods, shares, job.trace) if job.methods else None
        for throws in (
            observations.chunks(shard, engine.chunk_rows if engine else _CHUNK_ROWS) if engine or job.trace else ()
        ):
            traces = engine.update(throws, progress) if engine else {}
            if job.trace:
                yield Traced(shard.groups.start + throws.group, traces)
        solved = Solved(shard, engine.finish() if engine else {})
        del engine  # before more is allocated
        if study and job.trace:
            findings, earlier = study.along_the_way(observations.throws(shard), progress)
            solved = solved._replace(findings=findings, earlier=earlier)
        elif study:
            chunks = observations.chunks(shard, _CHUNK_ROWS)
            solved = solved._replace(findings=study.findings(chunks, observations.rows[shard.groups], progress))
        if study and job.layout.over:
            solved = solved._replace(history=study.history(observations.throws(shard), observations.records(shard)))
        yield solved
        del solved


def tell(notes: Iterable[str]) -> None:
    for note in notes:
        logging.getLogger("skillkit").warning("%s", note)
