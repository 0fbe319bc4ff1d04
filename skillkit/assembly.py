"""Puts what the methods found into a result file: records from groups, and robust's once they are pooled."""

from collections.abc import Iterable
from functools import partial
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from .engine import Outcome
from .estimators import ROBUST
from .job import Job, Solved, Traced, tell
from .merging import merge_aims, merge_groups
from .reading.observations import Observations, Shard
from .results.layout import new_layout
from .results.portraits import SHOWN_THROWS
from .results.result import NAME, Result
from .results.writer import ResultWriter
from .robust.batch import fingerprints
from .robust.curves import History
from .robust.pooling import Posterior
from .robust.records import Conclusion, latest
from .robust.study import Findings, join
from .throws import Throws
from .wording import some
from .workers import Workers

_CHUNK_ROWS = 1 << 20


def write_result(
    job: Job,
    observations: Observations,
    work: Iterable[Solved | Traced],
    workers: Workers,
    file: IO[bytes],
    **more: Any,
) -> None:
    """`more` become attributes of the file."""
    domain = observations.domain
    settings = {"domain": domain.name, **domain.settings(), "methods": job.method_names, "by": job.by, **job.settings}
    attributes = {"domain": domain.name, "unit": domain.unit, "value_unit": domain.value_unit, "settings": settings}
    with new_layout(
        file, Result, attributes | {"inputs": observations.inputs, "skipped": observations.skipped, **more}
    ) as layout:
        assembly = _Assembly(job, observations, ResultWriter(layout, domain, job.method_names), workers)
        for done in work:
            assembly.add(done)
            del done  # before the next shard is solved
        assembly.finish()


class _Assembly:
    def __init__(self, job: Job, observations: Observations, writer: ResultWriter, workers: Workers) -> None:
        self._job, self._observations, self._writer = job, observations, writer
        self._samples = (workers.start(partial(self._sample, shard)) for shard in observations.shards)
        self._next_sample = next(self._samples)  # drawn while its shard is being solved
        self._merges = len(job.by) < len(job.layout.by)
        self._keys = list(dict.fromkeys(key[: len(job.by)] for key in observations.keys))
        self._unanswered: dict[str, list[str]] = {}
        self._findings: list[Findings] = []
        self._earlier: list[Findings] = []
        self._histories: list[History] = []
        shown = np.minimum(np.bincount(observations.record_of, observations.rows), SHOWN_THROWS).astype(np.int64)
        writer.start(job.by, self._keys, job.hypotheses, shown, observations.size * job.trace)
        if "pitcher" in job.by and NAME not in job.by:
            names, at = {**observations.names, **job.names}, job.by.index("pitcher")
            writer.write_names([names.get(key[at], "" if key[at].isdigit() else key[at]) for key in self._keys])

    def add(self, done: Solved | Traced) -> None:
        if isinstance(done, Traced):
            self._writer.write_trace(*done)
            return
        shard, record_of = done.shard, self._observations.records(done.shard)
        sample = self._next_sample()
        self._next_sample = next(self._samples, self._next_sample)
        self._writer.write_throws(shard.records, sample.as_read)
        if hands := self._observations.domain.hands(sample.code, record_of[sample.group]):
            self._writer.write_hands(shard.records, hands)
        for method, outcome in done.outcomes.items():
            self._write(shard.records, method, outcome, record_of)
        if done.findings:
            findings = dict(done.findings)
            aims = [merge_aims(findings.pop(name), findings["n"], record_of) for name in ("aims", "best_aims")]
            self._writer.write_aims(shard.records, *aims)
            self._findings.append(findings)
        if done.earlier:
            self._earlier.append(done.earlier | {"group": done.earlier["group"] + shard.groups.start})
        if done.history:
            self._histories.append(done.history._replace(records=done.history.records + shard.records.start))

    def finish(self) -> None:
        if self._findings:
            self._write_robust(join(self._findings))
        notes = [f"{reason}: {some(records)}." for reason, records in self._unanswered.items()]
        tell(notes)
        self._writer.write_notes(self._observations.notes + notes)

    def _write(self, records: slice, method: str, outcome: Outcome, record_of: NDArray[np.int64]) -> Outcome:
        if self._merges:
            outcome = outcome._replace(estimates=merge_groups(outcome.estimates, record_of), posteriors={})
        self._writer.write_records(records, method, outcome)
        for record in records.start + np.flatnonzero(np.isnan(outcome.estimates["sigma"])):
            reason = f"{method} has no estimate where {outcome.without_estimate}"
            self._unanswered.setdefault(reason, []).append(" / ".join(self._keys[record]))
        return outcome

    def _write_robust(self, findings: Findings) -> None:
        observations, writer = self._observations, self._writer
        conclusion = Conclusion(observations.domain, findings, self._players())
        estimates, posterior = conclusion.of(findings)
        outcome = Outcome(estimates, {"sigma": posterior.between(self._job.hypotheses.sigma_bounds)})
        estimates = self._write(slice(0, len(self._keys)), ROBUST, outcome, observations.record_of).estimates
        writer.write_densities(
            Posterior.from_interval(estimates["sigma_low"], estimates["sigma_high"]) if self._merges else posterior
        )
        if self._earlier:
            earlier = join(self._earlier)
            along_the_way, _ = conclusion.of(earlier, earlier["group"])
            for rows, groups, counts in writer.traced(len(findings["n"])):
                at = latest(earlier, groups, counts)
                writer.write_traced(rows, ROBUST, {field: values[at] for field, values in along_the_way.items()})
        if self._histories:
            history = History._make(map(np.concatenate, zip(*self._histories, strict=True)))
            unpooled = (
                np.bincount(observations.record_of, findings["n"] * np.exp(findings["log_sigma"])) / estimates["n"]
            )
            writer.write_curves(
                observations.periods, history.records, history.periods, history.estimates(estimates, unpooled)
            )

    def _players(self) -> NDArray[np.int64]:
        """Each group's player: groups with the same one share more than the others do."""
        by, keys, column = self._job.layout.by, self._observations.keys, self._observations.domain.default_by[0]
        if column not in by or len(by) == 1:
            return np.arange(len(keys))
        numbers: dict[str, int] = {}
        return np.array([numbers.setdefault(key[by.index(column)], len(numbers)) for key in keys])

    def _sample(self, shard: Shard) -> Throws:
        """Some of each record's throws. Their content picks them, so their order does not matter."""
        record_of, kept = self._observations.records(shard), None
        for chunk in self._observations.chunks(shard, _CHUNK_ROWS):
            throws = Throws.join([kept, chunk]) if kept else chunk
            records = record_of[throws.group]
            order = np.argsort(records << 44 | fingerprints(throws) & (1 << 44) - 1)
            counts = np.bincount(records)
            kept = throws.take(order[np.arange(len(order)) - (counts.cumsum() - counts)[records[order]] < SHOWN_THROWS])
        assert kept
        return kept
