"""What to estimate, checked once, and the steps from observations to a result file."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from .domains.base import Domain
from .engine import Engine, Outcome, groups_at_once
from .errors import InputError
from .estimators import Method
from .hypotheses import Hypotheses
from .merging import merge_groups
from .model import Model
from .progress import Advance
from .rationality import Rationality
from .reading.observations import Grouping, Observations, Shard
from .reading.rows import Layout
from .reading.selection import Selection
from .reading.source import fold
from .results.layout import new_layout
from .results.result import FIELDS, NAME, Result
from .results.writer import ResultWriter
from .wording import listed, some

_log = logging.getLogger("skillkit")
_SHARD_ROWS = 1 << 17

Outcomes = dict[str, Outcome]  # by method


@dataclass(frozen=True)
class Job:
    layout: Layout
    selection: Selection
    by: Sequence[str]  # the keys of a record; the layout may have more
    methods: Mapping[str, Method]
    hypotheses: Hypotheses
    match_case: bool
    names: Mapping[str, str]
    trace: bool
    settings: Mapping[str, Any]  # as the user gave them

    @property
    def grouping(self) -> Grouping:
        cost = self.layout.domain.table_cost
        return Grouping(len(self.by), self.match_case, groups_at_once(self.hypotheses, cost), _SHARD_ROWS * cost)


def key_columns(domain: Domain, by: str | Sequence[str] | None) -> tuple[list[str], tuple[str, ...]]:
    """The keys of a record, and those of a group: the same, and then any that the domain always tells apart."""
    given = listed(domain.default_by if by is None else by)
    names = list({fold(name): fold(name) if fold(name) in domain.default_by else name for name in given}.values())
    for name in names:
        if name in ("method", *FIELDS, *domain.describe(np.zeros(0))):
            raise InputError(f"--by {name} clashes with a result field; use --column my_{name}={name} --by my_{name}")
    return names, (*names, *(name for name in domain.split_by if name not in names))


def solve(
    job: Job, model: Model, observations: Observations, writer: ResultWriter, advance: Advance
) -> Iterable[tuple[Shard, Outcomes]]:
    """Run the methods on each shard in turn."""
    rationality = Rationality(model)
    for shard in observations.shards:
        engine = Engine(model, rationality, job.methods, observations.recurring_share[shard.groups], job.trace)
        for throws in observations.chunks(shard, engine.chunk_rows):
            if traces := engine.update(throws, advance):
                writer.write_trace(shard.groups.start + throws.group, traces)
        outcomes = engine.finish()
        del engine  # before the next shard allocates its own
        yield shard, outcomes


def write_result(
    job: Job,
    observations: Observations,
    outcomes: Callable[[ResultWriter], Iterable[tuple[Shard, Outcomes]]],
    file: IO[bytes],
) -> None:
    domain = observations.domain
    attributes = {
        "domain": domain.name,
        "unit": domain.unit,
        "settings": {
            "domain": domain.name,
            **domain.settings(),
            "methods": list(job.methods),
            "by": job.by,
            **job.settings,
        },
        "inputs": observations.inputs,
        "skipped": observations.skipped,
    }
    keys = list(dict.fromkeys(key[: len(job.by)] for key in observations.keys))
    unanswered: dict[str, list[str]] = {}
    with new_layout(file, Result, attributes) as layout:
        writer = ResultWriter(layout, domain, list(job.methods))
        writer.start(job.by, keys, job.hypotheses, observations.size * job.trace)
        if "pitcher" in job.by and NAME not in job.by:
            names, at = {**observations.names, **job.names}, job.by.index("pitcher")
            writer.write_names([names.get(key[at], "" if key[at].isdigit() else key[at]) for key in keys])
        for shard, by_method in outcomes(writer):
            for method, outcome in by_method.items():
                if len(job.by) < len(job.layout.by):
                    record_of = observations.record_of[shard.groups] - shard.records.start
                    outcome = outcome._replace(estimates=merge_groups(outcome.estimates, record_of), posteriors={})
                writer.write_records(shard.records, method, outcome)
                for record in shard.records.start + np.flatnonzero(np.isnan(outcome.estimates["sigma"])):
                    reason = f"{method} has no estimate where {outcome.without_estimate}"
                    unanswered.setdefault(reason, []).append(" / ".join(keys[record]))
            del by_method, outcome
        notes = [f"{reason}: {some(records)}." for reason, records in unanswered.items()]
        tell(notes)
        writer.write_notes(observations.notes + notes)


def tell(notes: Iterable[str]) -> None:
    for note in notes:
        _log.warning("%s", note)
