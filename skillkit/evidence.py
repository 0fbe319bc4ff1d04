"""One sweep over a chunk of throws, computing for every σ what the estimators ask for.

Target values are the costly part, so all estimators share them and nothing keeps them.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Flag, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .hypotheses import Hypotheses
from .kernels.likelihood import one_off_log_likelihoods
from .kernels.recurring import recurring_log_likelihoods
from .model import Model
from .throws import ONE_OFF, Throws, run_starts

_TASK_BYTES = 3 << 20  # of target values, or of likelihoods: long enough to spare the GIL, short enough for the cache
_TASK_ROWS = 16384

# Takes σ's index, `relative[throw, λ]`, `offset[throw]` and each throw's group; called from any thread.
Sink = Callable[[int, NDArray[np.float32], NDArray[np.float64], NDArray[np.int64]], None]


class Need(Flag):
    NOTHING = 0
    LIKELIHOODS = auto()
    BEST_TARGETS = auto()


@dataclass(frozen=True)
class Evidence:
    """Throws in order, and what each says. Throw `i` has column `rows[i]` of the other arrays."""

    throws: Throws
    rows: NDArray[np.int64]
    relative: NDArray[np.float32]  # [σ, row, λ]; with `offset`, log P(throw | σ, λ)
    offset: NDArray[np.float64]  # [σ, row]
    best_aims: NDArray[np.float64]  # [σ, row, x or y]
    best_rewards: NDArray[np.float64]  # [σ, row]

    @cached_property
    def shared(self) -> dict[str, NDArray[np.float64]]:
        """Where estimators leave what others would compute again from these throws."""
        return {}

    def take(self, span: slice) -> "Evidence":
        return replace(self, throws=self.throws.take(span), rows=self.rows[span])


class _Task(NamedTuple):
    sigma: int
    span: slice  # of the throws sorted by state; all one-off or all recurring


def bytes_per_throw(hypotheses: Hypotheses, need: Need) -> int:
    likelihoods = 4 * len(hypotheses.lambdas) + 8 if Need.LIKELIHOODS in need else 0
    return len(hypotheses.sigmas) * (likelihoods + (24 if Need.BEST_TARGETS in need else 0))


def gather(
    model: Model, throws: Throws, need: Need, sinks: Sequence[Sink], advance: Callable[[float], object]
) -> Evidence:
    """Keep what is in `need`, and pass likelihoods to `sinks` without keeping them.

    `advance` is told how many throws' worth of work has been done, from any thread.
    """
    sigmas, lambdas = model.hypotheses.sigmas, model.hypotheses.lambdas
    order = np.argsort(throws.code, kind="stable")
    rows = np.empty_like(order)
    rows[order] = np.arange(throws.size)
    likelihoods, targets = (throws.size * (part in need) for part in (Need.LIKELIHOODS, Need.BEST_TARGETS))
    evidence = Evidence(
        throws,
        rows,
        relative=np.empty((len(sigmas), likelihoods, len(lambdas)), np.float32),
        offset=np.empty((len(sigmas), likelihoods)),
        best_aims=np.empty((len(sigmas), targets, 2)),
        best_rewards=np.empty((len(sigmas), targets)),
    )
    if need or sinks:
        by_state = throws.take(order)
        model.workers.each(
            lambda task: advance(_run(model, by_state, task, evidence, sinks) / len(sigmas)),
            _tasks(model, by_state.code),
        )
    else:
        advance(throws.size)
    return evidence


def _tasks(model: Model, codes: NDArray[np.int64]) -> Iterator[_Task]:
    one_offs = int(np.searchsorted(codes, ONE_OFF, side="right"))
    starts = one_offs + run_starts(codes[one_offs:])
    most_rows = min(_TASK_ROWS, _TASK_BYTES // (4 * len(model.hypotheses.lambdas)))
    for sigma, surface in enumerate(model.surfaces):
        most_states = min(most_rows, max(_TASK_BYTES // surface.targets.x.nbytes // 8, 1) * 8)
        for first in range(0, one_offs, most_states):
            yield _Task(sigma, slice(first, min(first + most_states, one_offs)))
        first = one_offs
        while first < len(codes):
            states_end = starts[min(int(np.searchsorted(starts, first)) + most_states, len(starts) - 1)]
            end = min(first + most_rows, int(states_end))
            yield _Task(sigma, slice(first, end))
            first = end


def _run(model: Model, by_state: Throws, task: _Task, evidence: Evidence, sinks: Sequence[Sink]) -> int:
    throws = by_state.take(task.span)
    surface, sigma, ladder = model.surfaces[task.sigma], model.hypotheses.sigmas[task.sigma], model.hypotheses.ladder
    recurring = throws.code[0] != ONE_OFF
    starts = run_starts(throws.code) if recurring else np.arange(throws.size + 1)
    states = model.domain.recurring_states[throws.code[starts[:-1]]] if recurring else throws.state
    values = surface.values(states)
    if evidence.best_rewards.size:
        bests = surface.exact_best(states, values)
        for kept, best in zip((evidence.best_aims, evidence.best_rewards), bests, strict=True):
            kept[task.sigma, task.span] = best.repeat(np.diff(starts), axis=0)
    if evidence.offset.size or sinks:
        if recurring:
            relative, offset = recurring_log_likelihoods(
                surface.targets, surface.lattice, sigma, ladder, values, starts, throws.position
            )
        else:
            relative, offset = one_off_log_likelihoods(surface.targets, sigma, ladder, values, throws.position)
        if evidence.offset.size:
            evidence.relative[task.sigma, task.span], evidence.offset[task.sigma, task.span] = relative, offset
        for sink in sinks:
            sink(task.sigma, relative, offset, throws.group)
    return throws.size
