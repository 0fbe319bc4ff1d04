"""The default method as an `Estimator`: each group is fitted on its own, and the fits are then pooled."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np

from ...fields import Columns, Field, concatenate
from ...kernels.noise import TAIL_SCALE
from ...kernels.tallies import accumulate
from ...support.progress import Advance
from ...support.workers import MOST_IN_FLIGHT, Workers
from ...throws import Groups, Shard, in_chunks
from ..base import Config, Curves, Detail, Estimates, Needs, Output, OverTime, Trace, Traces, by_record
from ..merging import SHARED_ERROR, merge_aims
from ..per_throw import Keep, PerThrow
from ..registry import unknown_method
from .curves import History
from .group_fits import SAMPLES, GroupFitter
from .pooled_fits import PooledFits
from .pooling import Posterior, likelihoods

# The memory of its tables, measured with some to spare: a fixed part, a part for each unit of the domain's
# `table_cost`, and a part for each thread beyond two.
_FIXED_BYTES, _TABLE_BYTES, _THREAD_BYTES = 110e6, 55e6, 60e6
_TAIL = f"The share of misses that are {TAIL_SCALE:g} times as wide as the rest"
_MISFIT = "The model does not describe these throws well, so the interval of sigma was widened"
_REPEATED = "Throws at exactly repeated positions were not taken as measurements of noise"


class RobustEstimator(Traces, OverTime, PerThrow):
    """A Bayesian average over models of aiming, with elliptical noise."""

    needs = Needs.AIMS
    fields = (
        Field("bias_x", "bias across", "The mean horizontal miss of a known aim", "length", in_report=False),
        Field("bias_y", "bias up", "The mean vertical miss of a known aim", "length", in_report=False),
        Field("tail_weight", "wide misses", _TAIL, "share", in_table=False, in_report=False),
        Field(
            "fit_p_value", "fit, p", "Near 0 if the model does not describe the throws", in_table=False, in_report=False
        ),
    )

    def __init__(self, methods: Sequence[str], config: Config, workers: Workers) -> None:
        super().__init__(methods, config, workers)
        self._method = "robust"
        if others := set(methods) - {self._method}:
            raise unknown_method(others.pop())

    def fit(self, groups: Groups, advance: Advance) -> Columns:
        return self._fitter.fit(groups.chunks(), groups.sizes, advance)

    def fit_throws(self, groups: Groups, advance: Advance, keep: Keep) -> Columns:
        return self._fitter.fit(in_chunks(groups.parts(), most_bytes=groups.chunk_bytes), groups.sizes, advance, keep)

    def finalize(self, shards: Sequence[Shard], states: Iterable[Columns]) -> Iterator[Output]:
        yield from self._pool(shards, states)

    def trace(self, shards: Sequence[Shard], chunk_rows: int, advance: Advance) -> Iterator[Output]:
        """Each group is fitted after 1, 2, 4, ... throws, and those estimates stand until the next."""
        by_shard: list[Columns] = []

        def fit(shard: Shard) -> Columns:
            whole, prefixes = self._fitter.fit_prefixes(shard.throws(), advance)
            by_shard.append(prefixes | {"group": prefixes["group"] + shard.groups.start})
            return whole

        pooled, _, _ = yield from self._pool(shards, map(fit, shards))
        prefixes, rows = concatenate(by_shard), slice(0, 0)
        estimates, _ = pooled.estimates(prefixes, prefixes["group"])
        keys = prefixes["group"] << 40 | prefixes["n"]  # in order, to find the longest prefix up to each throw
        for shard in shards:
            totals = np.zeros((len(shard), 1))
            for throws in shard.chunks_by_state(chunk_rows):
                rows, groups = slice(rows.stop, rows.stop + throws.size), shard.groups.start + throws.group
                accumulate(counts := np.ones((throws.size, 1)), throws.group, totals)
                at = np.searchsorted(keys, groups << 40 | counts[:, 0].astype(np.int64), "right") - 1
                yield Trace(self._method, rows, groups, {field: values[at] for field, values in estimates.items()})

    def history(self, shards: Sequence[Shard], states: Iterable[Columns]) -> Iterator[Output]:
        _, fits, overall = yield from self._pool(shards, states)
        parts = []
        for shard in shards:
            part = self._fitter.history(shard.throws(), shard.record_of)
            parts.append(part._replace(records=part.records + shard.records.start))
        history = History._make(map(np.concatenate, zip(*parts, strict=True)))
        unpooled = np.bincount(Shard.join(shards).record_of, fits["n"] * np.exp(fits["log_sigma"])) / overall["n"]
        yield Curves(self._method, history.records, history.periods, history.estimates(overall, unpooled))

    def memory(self) -> float:
        more_threads = max(min(self.workers.threads, MOST_IN_FLIGHT + 1) - 2, 0)
        return _FIXED_BYTES + _TABLE_BYTES * self.config.domain.table_cost + _THREAD_BYTES * more_threads

    @cached_property
    def _fitter(self) -> GroupFitter:
        return GroupFitter(self.config.domain, self.workers)

    def _pool(
        self, shards: Sequence[Shard], states: Iterable[Columns]
    ) -> Generator[Output, None, tuple[PooledFits, Columns, Columns]]:
        """Yields all records' estimates and details. Returns the pool, the groups' fits and those estimates."""
        kept = []
        for shard, state in zip(shards, states, strict=True):
            for name, axis in SAMPLES.items():
                points = merge_aims(state.pop(name), state["n"], shard.record_of)
                yield Detail(name, (axis, "coordinate"), shard.records, points)
            kept.append(state)
        whole, fits = Shard.join(shards), concatenate(kept)
        pooled = PooledFits(self.config.domain, fits, whole.player_of, whole.condition_of)
        by_group, posterior = pooled.estimates(fits)
        posteriors = {"sigma": posterior.between(self.config.hypotheses.sigma_bounds)}
        estimates, *details = by_record(self._method, whole, by_group, posteriors)
        assert isinstance(estimates, Estimates)
        flags = {_MISFIT: fits["misfit_sd"], _REPEATED: fits["repeated"]}
        yield estimates._replace(flagged={note: np.bincount(whole.record_of, by) > 0 for note, by in flags.items()})
        yield from details
        shares = fits["n"] / np.bincount(whole.record_of, fits["n"])[whole.record_of]
        means, variances = likelihoods(fits["mixtures"], fits["prior_mean"])
        mean, variance, shared = (
            np.bincount(whole.record_of, shares * values)
            for values in (means, shares * variances, posterior.shared_error)
        )
        yield Detail("unpooled_log_sigma", ("statistic",), whole.records, np.column_stack([mean, np.sqrt(variance)]))
        yield Detail(SHARED_ERROR, (), whole.records, shared)
        if whole.merges:
            posterior = Posterior.from_interval(estimates.columns["sigma_low"], estimates.columns["sigma_high"])
        yield Detail("density", ("density_point",), whole.records, posterior.weights)
        yield Detail("density_first", (), whole.records, np.exp(posterior.first))
        yield Detail("density_last", (), whole.records, np.exp(posterior.last))
        return pooled, fits, estimates.columns
