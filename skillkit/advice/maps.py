"""The worth of every target in one state, and the peaks of that map."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..domains.base import Domain, States, Surface
from ..results.stored import Record

_LEVEL = 1e-6  # of the largest value: closer ones differ only by rounding
_SHELF = 30  # times that: how much a flat stretch may rise as it nears higher ground


class AimMap(NamedTuple):
    """Expected values on a grid, NaN where there is no target. On a line there is one row."""

    x: NDArray[np.float64]
    y: NDArray[np.float64]
    values: NDArray[np.float64]  # [y, x]


class Landscape:
    """A surface in a single state."""

    def __init__(self, domain: Domain, surface: Surface, state: States) -> None:
        self._domain, self._state = domain, state
        real = surface.targets.weight > 0
        self._positions = coordinates(surface)[real]
        values = surface.values(state)
        self._values, self._worth = values[0, real], surface.worth(state, values)[0, real]
        (x, self._columns), (y, self._rows) = (np.unique(axis, return_inverse=True) for axis in self._positions.T)
        self.map = AimMap(x, y, np.full((len(y), len(x)), np.nan))
        self.map.values[self._rows, self._columns] = self._worth

    def peaks(self, apart: float) -> Iterator[Record]:
        """Local best targets, best first: one for each name, and each the best within `apart` of it."""
        values, level = self._values, _LEVEL * np.abs(self._values).max()
        apart = max(apart, 2 * (self.map.x[1] - self.map.x[0]))
        peaks = np.flatnonzero(values >= self._best_neighbours() - level)
        names = np.array(self._domain.target_names(self._state, self._positions[peaks]), object)
        worthless = min(values.min() + _SHELF * level, values.max())
        while len(peaks) and values[peaks].max() >= worthless:
            top = values[peaks].argmax()
            name, height = names[top], values[peaks[top]]
            done = (values[peaks] >= height - _SHELF * level) & (names == name)
            if values[_distances(self._positions, self._positions[peaks[top]]) <= apart].max() <= height + level:
                tied = peaks[done & (values[peaks] >= height - level)]
                best = tied[_distances(self._positions[tied], self._positions[tied].mean(axis=0)).argmin()]
                x, y = self._positions[best].tolist()
                on_plane = len(self._domain.axes) > 1
                yield {"x": x, "y": y if on_plane else None, "target": name, "value": float(self._worth[best])}
                done |= (names == name) & (name is not None)
            peaks, names = peaks[~done], names[~done]

    def _best_neighbours(self) -> NDArray[np.float32]:
        rows, columns = self.map.values.shape
        grid = np.full((rows + 2, columns + 2), -np.inf, np.float32)
        grid[self._rows + 1, self._columns + 1] = self._values
        shifted = [grid[row : row + rows, column : column + columns] for row, column in product(range(3), repeat=2)]
        return np.max(shifted, axis=0)[self._rows, self._columns]


def _distances(positions: NDArray[np.float64], origin: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.hypot(*(positions - origin).T)


def coordinates(surface: Surface) -> NDArray[np.float64]:
    """[target, x or y], without the stray digits of float32."""
    decimals = 5 - int(np.floor(np.log10(np.abs(surface.targets.box).max())))
    return np.column_stack([surface.targets.x, surface.targets.y]).astype(np.float64).round(decimals) + 0.0
