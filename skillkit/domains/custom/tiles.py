"""Rewards given on a grid of cells: read from a file, or sampled from a function."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from ...kernels.noise import Noise
from ...kernels.targets import Lattice, Targets
from ...support.errors import InputError
from ..base import States, Surface
from ..coarse import grid_surface
from ..grids import Axis, Grids
from ..region import Positions
from .conditions import Conditions, evaluate
from .definition import LARGEST, Amount, Grid, ascending
from .rewards import Box, Rewards

RewardFunction = Callable[[NDArray[np.float64], NDArray[np.float64], Mapping[str, float]], Any]

_SAMPLES = 400  # of a function, along the longer side
_MARGIN = 0.25  # of the targets' longer side, by which a function is sampled beyond them
_KEPT_SAMPLES = 128  # states


class Tiles(NamedTuple):
    """Cells between ascending edges, with one height each."""

    edges: tuple[Axis, Axis]  # x, y

    @property
    def size(self) -> int:
        return math.prod(len(edges) - 1 for edges in self.edges)

    def blur_matrices(self, axis: int, centres: NDArray[np.float64], sigma: float) -> NDArray[np.float32]:
        return np.diff(ndtr((self.edges[axis] - centres[..., None]) / sigma)).astype(np.float32)


class GridRewards(Rewards):
    """The table `[grid]`, whose `values` start at the top row, with the reward `outside` it."""

    def __init__(self, grid: Grid, outside: Amount, conditions: Conditions) -> None:
        if grid.values is None:
            raise InputError("grid.values is missing; it takes a list of rows of numbers, in place of grid.file")
        width = len(grid.values[0])
        for number, row in enumerate(grid.values, 1):
            if len(row) != width:
                raise InputError(f"grid.values[{number}] has {len(row)} numbers, and the first row has {width}")
        self._cells = np.array(grid.values[::-1])
        self.box = np.array([ascending(grid.x, "grid.x"), ascending(grid.y, "grid.y")]).T
        x, y = (
            np.linspace(low, high, count + 1)
            for (low, high), count in zip(self.box.T, self._cells.shape[::-1], strict=True)
        )
        self._tiles = Tiles((x, y))
        self._times_and_outside = np.array(
            [conditions.quantity(grid.times, "grid.times"), conditions.quantity(outside, "outside")]
        )

    def at(self, states: States, positions: Positions) -> NDArray[np.float64]:
        times, outside = evaluate(self._times_and_outside, states).T
        column, row = (
            np.searchsorted(edges[1:-1], along) for edges, along in zip(self._tiles.edges, positions.T, strict=True)
        )
        within = np.all((positions >= self.box[0]) & (positions <= self.box[1]), axis=1)
        return np.where(within, times * self._cells[row, column], outside)

    def surface(self, targets: Targets, lattice: Lattice, noise: Noise) -> Surface:
        return grid_surface(self._tiles, self._tiles.size, self._grids, targets, lattice, noise)

    def _grids(self, states: States) -> Grids:
        times, outside = evaluate(self._times_and_outside, states).T.astype(np.float32, order="C")
        return Grids(times[:, None, None] * self._cells.astype(np.float32, order="C") - outside[:, None, None], outside)


class FunctionRewards(Rewards):
    """A function, sampled over the targets and a margin. The outermost samples hold for all beyond."""

    def __init__(self, function: RewardFunction, box: Box, conditions: Conditions) -> None:
        self._function, self.box, self._columns = function, box, conditions.columns
        longer = np.ptp(box, axis=0).max()
        margin, width = _MARGIN * longer, (1 + 2 * _MARGIN) * longer / _SAMPLES
        x, y = (
            np.linspace(low - margin, high + margin, 1 + math.ceil((high - low + 2 * margin) / width))
            for low, high in box.T
        )
        self._centres = (x[1:] + x[:-1]) / 2, (y[1:] + y[:-1]) / 2
        self._tiles = Tiles((np.r_[-np.inf, x[1:-1], np.inf], np.r_[-np.inf, y[1:-1], np.inf]))

    @cached_property
    def _sample(self) -> Callable[[tuple[float, ...]], NDArray[np.float32]]:
        centres = np.array(np.meshgrid(*self._centres))
        return lru_cache(_KEPT_SAMPLES)(lambda state: self._call(centres, state).astype(np.float32))

    def __getstate__(self) -> dict[str, object]:
        """A cluster's workers take their own samples."""
        return {name: value for name, value in vars(self).items() if name != "_sample"}

    def at(self, states: States, positions: Positions) -> NDArray[np.float64]:
        distinct, which = np.unique(states, axis=0, return_inverse=True)
        rewards = np.empty(len(states))
        for number, state in enumerate(distinct.tolist()):
            rewards[which == number] = self._call(positions[which == number].T, state)
        return rewards

    def surface(self, targets: Targets, lattice: Lattice, noise: Noise) -> Surface:
        return grid_surface(self._tiles, self._tiles.size, self._grids, targets, lattice, noise)

    def _grids(self, states: States) -> Grids:
        return Grids(
            np.array([self._sample(tuple(state)) for state in states.tolist()]), np.zeros(len(states), np.float32)
        )

    def _call(self, points: NDArray[np.float64], state: Sequence[float]) -> NDArray[np.float64]:
        x, y = points.copy()
        named = dict(zip(self._columns, state[1:], strict=True))
        rewards = np.asarray(self._function(x, y, named), np.float64)
        if rewards.shape != x.shape or not np.all(np.abs(rewards) <= LARGEST):
            raise InputError(
                f"the reward function must give a number within ±{LARGEST:g} for each x and y; state {named}"
            )
        return rewards
