"""The paper's methods as one estimator, since they share a sweep over the targets."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial, reduce
from operator import or_
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...fields import Columns
from ...kernels.noise import Noise
from ...support.errors import InputError
from ...support.progress import Advance
from ...support.workers import Workers
from ...throws import Groups, Shard, Throws
from ..base import Additive, Config, Estimator, Needs, Output, Trace, Traces, by_record
from ..registry import unknown_method
from .axe import FocalAxe, RationalAxe
from .jeeds import Jeeds
from .likelihoods import Keep, bytes_per_throw, compute_likelihoods
from .meeds import Meeds
from .model import Model
from .observed_reward import observed_reward
from .rationality import Rationality
from .sweep import POSTERIOR, Init, Sweep
from .true_noise import TrueNoise

_LIKELIHOOD_BYTES = 88 << 20  # held at one time
_TRACE_BYTES = 100  # for each throw and method
_GROUPS_AT_ONCE = 256
_EXACT_BELOW = 2.0**31  # sums of multiples of 2⁻²⁰ are exact in float64 up to 2³³


class _Entry(NamedTuple):
    init: Init
    needs: Needs = Needs.ORDER
    without_estimate: str = ""  # why a group may get none


_METHODS = {
    "tn": _Entry(TrueNoise, Needs.ORDER | Needs.KNOWN_AIMS, "fewer than two throws have a known aim"),
    "or": _Entry(observed_reward, without_estimate="no game is recorded from its start to its finish"),
    "or-mid-game": _Entry(
        partial(observed_reward, mid_game=True), without_estimate="no game is recorded from its start"
    ),
    "axe-rational": _Entry(RationalAxe),
    "meeds": _Entry(Meeds, Needs.ORDER | Needs.CLEAR_DATES),
    "jeeds": _Entry(Jeeds, Needs.NOTHING),
}


def _entry(name: str, beta: float) -> _Entry:
    """The method called `name`. `axe` takes `beta`, and `axe-0.99` brings its own."""
    if name in _METHODS:
        return _METHODS[name]
    method, _, own_beta = name.partition("-")
    if method != "axe" or own_beta.startswith("rational"):
        raise unknown_method(name)
    beta = float(own_beta or beta)
    if not 0 < beta <= 1:
        raise InputError(f"method {name}: β must be above 0 and at most 1")
    return _Entry(partial(FocalAxe, beta=beta))


class GridEstimator(Traces):
    """TN, OR, AXE, MEEDS and JEEDS, on a grid of σ and λ."""

    def __init__(self, methods: Sequence[str], config: Config, workers: Workers) -> None:
        super().__init__(methods, config, workers)
        self._entries = {name: _entry(name, config.beta) for name in methods}
        self.inits = {name: entry.init for name, entry in self._entries.items()}
        self.needs = reduce(or_, (entry.needs for entry in self._entries.values()))
        self.task_size = config.domain.table_cost
        self._model = Model(config.domain, config.hypotheses, workers)

    @property
    def chunk_rows(self) -> int:  # type: ignore[override]
        return self._most_rows(self._sweep(np.zeros(0), trace=True), _TRACE_BYTES * len(self.methods))

    def fit(self, groups: Groups, advance: Advance) -> Columns:
        sweep = self._sweep(groups.recurring_share)
        for throws in groups.chunks_by_state(self._most_rows(sweep)):
            sweep.step(throws, advance)
        return sweep.finish(groups.sizes)

    def finalize(self, shards: Sequence[Shard], states: Iterable[Columns]) -> Iterator[Output]:
        remaining = iter(states)
        for shard in shards:  # without `zip`, which would keep one state alive while the next is fitted
            yield from self._outputs(shard, next(remaining))

    def trace(self, shards: Sequence[Shard], chunk_rows: int, advance: Advance) -> Iterator[Output]:
        rows = slice(0, 0)
        for shard in shards:
            sweep = self._sweep(shard.recurring_share, trace=True)
            for throws in shard.chunks_by_state(chunk_rows):
                rows = slice(rows.stop, rows.stop + throws.size)
                for method, columns in sweep.step(throws, advance).items():
                    yield Trace(method, rows, shard.groups.start + throws.group, columns)
            yield from self._outputs(shard, sweep.finish(shard.sizes))
            del sweep  # before the next is allocated

    def split(self) -> Sequence[Estimator]:
        others = [name for name in self.methods if name != "jeeds"]
        parts = ((GridEstimator, others), (AdditiveJeeds, ["jeeds"] if "jeeds" in self.methods else []))
        return [kind(methods, self.config, self.workers) for kind, methods in parts if methods]

    @cached_property
    def _rationality(self) -> Rationality:
        return Rationality(self._model)

    def _sweep(self, recurring_share: NDArray[np.float64], trace: bool = False) -> Sweep:
        return Sweep(self._model, self._rationality, self.inits, recurring_share, trace)

    def _most_rows(self, sweep: Sweep, more_bytes: int = 0) -> int:
        """How many throws' likelihoods to hold at a time."""
        budget = _LIKELIHOOD_BYTES * self.config.domain.table_cost * self.config.memory_scale
        return max(int(budget // (bytes_per_throw(self.config.hypotheses, sweep.keep) + more_bytes + 1)), 1)

    def _outputs(self, shard: Shard, state: Columns) -> Iterator[Output]:
        for method, entry in self._entries.items():
            estimates = _under(state, f"{method} ")
            yield from by_record(
                method,
                shard,
                {name: values for name, values in estimates.items() if not name.startswith(POSTERIOR)},
                _under(estimates, POSTERIOR),
                entry.without_estimate,
            )


class AdditiveJeeds(GridEstimator, Additive):
    """JEEDS alone, whose log likelihood is an exact sum over throws.

    Where the states' tables cost much, each part of the sums covers a band of σ, so that a task can take many groups
    and build each table once.
    """

    def __init__(self, methods: Sequence[str], config: Config, workers: Workers) -> None:
        super().__init__(methods, config, workers)
        sigmas, lambdas = config.hypotheses.sigmas, config.hypotheses.lambdas
        self.parts, self.sum_bytes = min(config.domain.table_cost, len(sigmas)), 8 * len(sigmas) * (len(lambdas) + 1)
        bands = (replace(config.hypotheses, sigmas=sigmas[part :: self.parts].copy()) for part in range(self.parts))
        self._bands = [Model(config.domain, hypotheses, workers) for hypotheses in bands]

    def sums(self, chunks: Iterable[Throws], groups: int, part: int, advance: Advance) -> Columns:
        jeeds = Jeeds(self._bands[part], 2 * groups, False)  # the second half takes no memory until it is used
        assert jeeds.sink
        for throws in chunks:
            throws = throws._replace(group=np.where(throws.group < 0, groups + ~throws.group, throws.group))
            compute_likelihoods(jeeds.model, throws, Keep.NOTHING, [jeeds.sink], advance)
        return {name: np.subtract(*np.split(sums, 2, axis=1)).swapaxes(0, 1) for name, sums in jeeds.sums.items()}

    def sums_exactly(self, throws: Throws, groups: int) -> NDArray[np.bool_]:
        largest_terms = np.square(throws.position / self.config.hypotheses.sigmas[0]).sum(axis=1)
        return np.bincount(throws.group, largest_terms, groups) < _EXACT_BELOW

    def from_sums(self, groups: Groups, read: Callable[[int, slice], Columns]) -> Columns:
        self._rationality.prepare(groups.recurring_share)
        state: Columns = {}

        def finish(first: int) -> None:
            some = slice(first, first + _GROUPS_AT_ONCE)
            sweep = self._sweep(groups.recurring_share[some])
            jeeds = sweep.methods["jeeds"]
            assert isinstance(jeeds, Jeeds)
            for part in range(self.parts):
                for name, sums in read(part, some).items():
                    jeeds.sums[name][part :: self.parts] = sums.swapaxes(0, 1)
            for name, values in sweep.finish(groups.sizes[some]).items():
                state.setdefault(name, np.empty((len(groups), *values.shape[1:]), values.dtype))[some] = values

        self.workers.each(finish, range(0, len(groups), _GROUPS_AT_ONCE))
        return state

    def warm_up(self) -> None:
        domain = self.config.domain
        if len(domain.recurring_states):
            domain.surface(Noise.round(self.config.hypotheses.sigmas[-1]), 1.0).values(domain.recurring_states[:1])


def _under(columns: Columns, prefix: str) -> Columns:
    """The columns whose names start with `prefix`, without it."""
    return {name.removeprefix(prefix): values for name, values in columns.items() if name.startswith(prefix)}
