"""Tables of what a player who believes in some σ makes of each state, for each σ on a geometric grid.

With the expected value Q(s, t) of the target t in the state s under that noise,

    V(s) = max_t Q(s, t),    advantage(s, t) = Q(s, t) − V(s),    uniform regret(s) = V(s) − mean_t Q(s, t).

The deterministic policy with deception 0 takes the best target. Those with higher levels take the target farthest
from it among those that give up at most a set share of the uniform regret.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...domains.base import Domain, OneShotDomain, SequentialDomain, States, Surface, Values
from ...kernels.choice import softmax_regrets
from ...kernels.noise import Noise
from ...kernels.play import farthest_targets
from ...kernels.targets import Targets, make_targets, pad_targets
from ...support.arrays import Index
from ...support.workers import Workers
from .background import Background

LOG_SIGMA_STEP = math.log(2) / 3
EXTRA_NODES = 2  # that the uniform component has beyond each end of the grid
DECEPTION_LEVELS = 16
UNIFORM_REGRET, OPTIMAL_VALUE = range(2)  # in the third row of `SigmaNode.policies`
_SHARES_GIVEN_UP = (np.arange(1, DECEPTION_LEVELS) - 0.5) / (DECEPTION_LEVELS - 1)
_VALUES_AT_ONCE = 1 << 18
_STEPS_PER_SIGMA, _MAX_STRIDE = 2.5, 5  # how far a softmax's lattice is coarsened

Table = NDArray[np.float32]


class StateCache:
    """A function of numbered states. Its results are kept if those of all states fit in `max_bytes`."""

    def __init__(self, compute: Callable[[States], Table], states: States, max_bytes: float, at_once: int) -> None:
        self._compute, self._states, self._at_once = compute, states, at_once
        row = compute(states[:1])[0]
        self._table = np.empty((len(states) if row.nbytes * len(states) <= max_bytes else 0, *row.shape), np.float32)
        self._known = np.zeros(len(states), bool)

    def table(self, numbers: Index) -> Table:
        """The results by state number, of which at least these rows are filled."""
        missing = np.unique(numbers[~self._known[numbers]])
        for first in range(0, len(missing), self._at_once):
            some = missing[first : first + self._at_once]
            self._table[some] = self._compute(self._states[some])
            self._known[some] = True
        return self._table

    def chunks(self, numbers: Index) -> Iterator[tuple[slice, Table, Index]]:
        """Slices of the ascending `numbers`, each with a table of results and its states' rows in that table."""
        if len(self._table):
            yield slice(None), self.table(numbers), numbers
            return
        distinct, starts, rows = np.unique(numbers, return_index=True, return_inverse=True)
        for first in range(0, len(distinct), self._at_once):
            end = first + self._at_once
            span = slice(starts[first], starts[end] if end < len(starts) else None)
            yield span, self._compute(self._states[distinct[first:end]]), rows[span] - first


class _CoarseLattice(NamedTuple):
    """Blocks of targets. A block's value is the mean of two members on opposite sides of its centre."""

    targets: Targets
    members: Index  # [first or second, block]


class SigmaNode:
    """The values and policies of a player with one noise."""

    def __init__(self, domain: Domain, noise: Noise) -> None:
        self.domain, self.sigma = domain, noise.sigma
        self.surface: Surface = domain.surface(noise, domain.hypotheses.lambdas[-1])
        self.states_at_once = max(_VALUES_AT_ONCE // len(self.surface.targets.x), 64)

    @property
    def targets(self) -> Targets:
        """The targets of a softmax policy, which are coarser than the surface's where the noise is wide."""
        return self._coarse.targets if self._coarse else self.surface.targets

    def advantages(self, states: States) -> Table:
        """The advantage of each of `targets`, as [state, target]."""
        return self.advantages_from(self.surface.values(states))

    def advantages_from(self, values: Values) -> Table:
        if self._coarse:
            one, other = (values.take(members, axis=1) for members in self._coarse.members)
            values = (one + other) * np.float32(0.5)
        return values - values.max(axis=1, keepdims=True)

    def policies(self, states: States) -> Table:
        """Deterministic aims as [state, x or y, deception]. A third row has UNIFORM_REGRET and OPTIMAL_VALUE."""
        targets, values = self.surface.targets, self.surface.values(states)
        table = np.zeros((len(states), 3, DECEPTION_LEVELS), np.float32)
        table[:, :2, 0], rewards = self.surface.best(states, values)
        regrets = softmax_regrets(targets, values, np.zeros(1))
        chosen = farthest_targets(targets, values, values.argmax(axis=1), regrets * _SHARES_GIVEN_UP)
        table[:, 0, 1:], table[:, 1, 1:] = targets.x[chosen], targets.y[chosen]
        table[:, 2, UNIFORM_REGRET], table[:, 2, OPTIMAL_VALUE] = regrets[:, 0], self.per_throw(rewards)
        return table

    def noiseless_values(self, states: States) -> Table:
        """The value of landing exactly on this node's best targets, which even its noise would sometimes miss."""
        aims, rewards = self.surface.best(states, self.surface.values(states))
        if isinstance(self.domain, OneShotDomain):
            rewards = np.maximum(rewards, self.domain.rewards(states, aims))
        return self.per_throw(rewards).astype(np.float32)

    def per_throw(self, best_rewards: NDArray[np.float64]) -> NDArray[np.float64]:
        """The value of a well-aimed throw: its expected reward or, where games are played, its share of a game."""
        if isinstance(self.domain, SequentialDomain):
            return np.full_like(best_rewards, 1 / self.domain.game_length(self.surface))
        return best_rewards

    @cached_property
    def _coarse(self) -> _CoarseLattice | None:
        targets, lattice = self.surface.targets, getattr(self.surface, "lattice", None)
        stride = min(int(self.sigma / _STEPS_PER_SIGMA / lattice.step), _MAX_STRIDE) if lattice else 1
        if not lattice or stride < 2:
            return None
        row, column = np.divmod(lattice.cell, lattice.columns)
        row = (row - lattice.rows // 2 + stride // 2) // stride
        column = (column - lattice.columns // 2 + stride // 2) // stride
        keys = (row // 4 * 2 * lattice.columns + column) * 4 + row % 4  # so that a vector of blocks is a compact patch
        _, block, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        points = np.column_stack([targets.x, targets.y])[: len(block)].astype(np.float64)
        centres = np.column_stack([np.bincount(block, axis) for axis in points.T]) / sizes[:, None]

        def nearest(to: NDArray[np.float64]) -> Index:
            return np.lexsort((np.sum((points - to[block]) ** 2, axis=1), block))[sizes.cumsum() - sizes]

        one = nearest(centres)
        members = np.array([one, nearest(2 * centres - points[one])])
        return _CoarseLattice(make_targets(centres, sizes), pad_targets(members).astype(np.int64))


class StateTables:
    """Caches for some states: each node's advantages and policies, and the optimal values without noise."""

    def __init__(self, grid: "SigmaGrid", states: States, max_bytes: float) -> None:
        self.states, nodes, perfect = states, grid.nodes, grid.noiseless
        self.advantages = cache(lambda i: StateCache(nodes[i].advantages, states, max_bytes, nodes[i].states_at_once))
        self.policies = cache(lambda i: StateCache(nodes[i].policies, states, math.inf, nodes[i].states_at_once))
        self.noiseless = cache(lambda: StateCache(perfect.noiseless_values, states, math.inf, perfect.states_at_once))


class SigmaGrid:
    """Nodes a third of an octave apart, over the domain's range of σ. All batches of a domain share one."""

    def __init__(self, domain: Domain, workers: Workers) -> None:
        self.domain, self.workers, step = domain, workers, LOG_SIGMA_STEP
        low, high = np.log(domain.hypotheses.sigmas[[0, -1]])
        self.middle = (low + high) / 2
        self.log_sigmas: NDArray[np.float64] = np.arange(low - step / 2, high + step, step)
        sigmas = [*np.exp(self.log_sigmas).clip(*domain.sigma_limits), domain.sigma_limits[0]]
        *self.nodes, self.noiseless = workers.map(lambda sigma: SigmaNode(domain, Noise.round(sigma)), sigmas)
        self.recurring = StateTables(self, domain.recurring_states, 256 << 20)
        extended = self.log_sigmas[0] - EXTRA_NODES * step + step * np.arange(len(self.nodes) + 2 * EXTRA_NODES)
        self.background = Background(domain.region, extended)

    def nearest(self, log_sigmas: NDArray[np.float64]) -> Index:
        return np.rint((log_sigmas - self.log_sigmas[0]) / LOG_SIGMA_STEP).clip(0, len(self.nodes) - 1).astype(np.int64)
