"""Blurring by way of a coarse grid, which is far quicker when the noise is much wider than the targets' spacing.

A Gaussian blur is two narrower ones in turn. The first is smooth enough to be found on a coarse grid. The second is
upright, so it is separable, and it carries the values from that grid to the targets.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ..kernels.fft import fft_blur
from ..kernels.grids import GridBlur
from ..kernels.noise import Noise
from ..kernels.targets import Lattice, Targets
from .base import States, Surface, Values
from .grids import Axis, GridGeometry, Grids, GridSurface, bells

_STEPS_PER_SIGMA = 1.4  # of the second blur; the error of sampling it is then below float32's precision
_REACH = 5.5  # standard deviations
_FEWEST_CELLS = 10_000  # of a reward grid; a smaller one has little to gain


class CoarseGrid:
    """A grid around some targets, for noise whose second blur has `sigmas`. It extends by `margins` beyond them."""

    def __init__(self, targets: Targets, lattice: Lattice, sigmas: NDArray[np.float64], margins: NDArray[np.float64]):
        self.steps, self._lattice, self._sigmas = sigmas / _STEPS_PER_SIGMA, lattice, sigmas
        self._corner = targets.box[0]
        counts = np.ceil((np.ptp(targets.box, axis=0) + 2 * _REACH * margins) / self.steps).astype(int) + 1
        self.x, self.y = (
            low + step * np.arange(count)
            for low, step, count in zip(self._corner - _REACH * margins, self.steps, counts, strict=True)
        )

    def second_blur(self) -> GridBlur:
        lattice = self._lattice
        across, down = (
            bells(low + lattice.step * np.arange(count)[None], sigma, nodes)
            for low, count, sigma, nodes in zip(
                self._corner, (lattice.columns, lattice.rows), self._sigmas, (self.x, self.y), strict=True
            )
        )
        return GridBlur(lattice, down, across)

    def lattice(self) -> Lattice:
        """All its nodes, row by row. The step is the one across."""
        return Lattice(float(self.steps[0]), len(self.x), len(self.y), np.arange(len(self.x) * len(self.y)))

    def grids(self, values: Values) -> NDArray[np.float32]:
        """[state, row, column], from values at the nodes of `lattice`."""
        return np.ascontiguousarray(values[:, : len(self.x) * len(self.y)]).reshape(-1, len(self.y), len(self.x))


def grid_surface(
    cells: GridGeometry, size: int, grids: Callable[[States], Grids], targets: Targets, lattice: Lattice, noise: Noise
) -> Surface:
    """The quicker kind of surface for rewards on a grid of `size` cells."""
    if size >= _FEWEST_CELLS:
        sigmas = np.array(noise[:2])
        upright = sigmas * math.sqrt((1 - abs(noise.rho)) / 2)
        coarse = CoarseGrid(targets, lattice, upright, np.sqrt(sigmas**2 - upright**2))
        if 2 * (len(coarse.x) + len(coarse.y)) < GridSurface.terms(noise) * (lattice.columns + lattice.rows):
            return _CoarseSurface(cells, grids, targets, lattice, noise, coarse, upright)
    return GridSurface(cells, grids, targets, lattice, noise)


class _CoarseSurface(Surface):
    """Two equal upright blurs, to the coarse grid and from it. Between them, an FFT adds the tilt of the noise."""

    def __init__(
        self,
        cells: GridGeometry,
        grids: Callable[[States], Grids],
        targets: Targets,
        lattice: Lattice,
        noise: Noise,
        coarse: CoarseGrid,
        upright: Axis,
    ) -> None:
        self.targets, self.lattice, self._grids, self._coarse = targets, lattice, grids, coarse
        across, down = (
            cells.blur_matrices(axis, nodes[None], upright[axis]) for axis, nodes in enumerate((coarse.x, coarse.y))
        )
        self._first, self._last = GridBlur(coarse.lattice(), down, across), coarse.second_blur()
        self._rest = (noise.covariance - 2 * np.diag(upright**2)) / np.outer(coarse.steps, coarse.steps)

    def values(self, states: States) -> Values:
        heights, floors = self._grids(states)
        blurred = self._coarse.grids(self._first(heights, np.zeros_like(floors)))
        return self._last(fft_blur(blurred, self._rest) if self._rest[0, 1] else blurred, floors)
