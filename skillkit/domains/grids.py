"""Expected values where each state's reward is given on a grid."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ..kernels.grids import GridBlur, LowRankBlur
from ..kernels.noise import Noise
from ..kernels.targets import Lattice, Targets
from .base import States, Surface, Values
from .region import Positions

Axis = NDArray[np.float64]

_REACH = 6.5  # standard deviations; the Gaussian beyond is below float32's precision


class Grids(NamedTuple):
    """The rewards of some states: `floors` everywhere, plus `heights` within the plane."""

    heights: NDArray[np.float32]  # [state, y node, x node]
    floors: NDArray[np.float32]  # [state]


class GridGeometry(Protocol):
    """Where a grid's heights lie."""

    def blur_matrices(self, axis: int, centres: NDArray[np.float64], sigma: float) -> NDArray[np.float32]:
        """[term, centre, node]: what each node's height adds to the expected reward."""


class Plane(NamedTuple):
    """Where a reward is known, and where it is integrated.

    Heights are given at the ascending `nodes`, are linear between them and are zero beyond. They are integrated
    at the evenly spaced `samples`, which must be closer together than the narrowest noise is wide.
    """

    nodes: tuple[Axis, Axis]  # x, y
    samples: tuple[Axis, Axis]

    def rewards(self, grids: Grids, rows: NDArray[np.int64], positions: Positions) -> NDArray[np.float64]:
        """The reward at each position, on the grid that `rows` names for it."""
        rewards = grids.floors[rows].astype(np.float64)
        for column, across in between(self.nodes[0], positions[:, 0]):
            for row, down in between(self.nodes[1], positions[:, 1]):
                rewards += grids.heights[rows, row, column] * across * down
        return rewards

    def blur_matrices(self, axis: int, centres: NDArray[np.float64], sigma: float) -> NDArray[np.float32]:
        return _product(bells(centres, sigma, self.samples[axis]), interpolation(self.nodes[axis], self.samples[axis]))


class OpenPlane(NamedTuple):
    """A plane whose outermost heights carry on for ever, where `plane` has nothing."""

    plane: Plane

    def blur_matrices(self, axis: int, centres: NDArray[np.float64], sigma: float) -> NDArray[np.float32]:
        samples, nodes = self.plane.samples[axis], self.plane.nodes[axis]
        step = samples[1] - samples[0]
        more = math.ceil((np.abs(centres - centres.clip(*samples[[0, -1]])).max() + _REACH * sigma) / step)
        samples = samples[0] + step * np.arange(-more, len(samples) + more)
        return _product(bells(centres, sigma, samples), interpolation(nodes, samples.clip(*nodes[[0, -1]])))


class GridSurface(Surface):
    # The step and reach, in standard deviations, of the sum that tilts the noise. The time grows with their ratio.
    tilt_rule = 1.2, 4.5
    tilted_blur: Callable[..., GridBlur | LowRankBlur] = GridBlur

    def __init__(
        self, plane: GridGeometry, grids: Callable[[States], Grids], targets: Targets, lattice: Lattice, noise: Noise
    ) -> None:
        self.targets, self.lattice, self._grids = targets, lattice, grids
        shifts, weights = _tilt(noise.rho, *self.tilt_rule)
        along, apart = math.sqrt(abs(noise.rho)), math.sqrt(1 - abs(noise.rho))
        blurs = []
        for axis, (count, sign) in enumerate(((lattice.columns, 1), (lattice.rows, np.sign(noise.rho)))):
            centres = targets.box[0, axis] + lattice.step * np.arange(count)
            centres = centres + sign * along * noise[axis] * shifts[:, None]
            blurs.append(plane.blur_matrices(axis, centres, apart * noise[axis]))
        blur = self.tilted_blur if noise.rho else GridBlur
        self._blur = blur(lattice, blurs[1] * weights[:, None, None].astype(np.float32), blurs[0])

    @classmethod
    def terms(cls, noise: Noise) -> int:
        """How many separable blurs it takes."""
        return len(_tilt(noise.rho, *cls.tilt_rule)[0])

    def values(self, states: States) -> Values:
        return self._blur(*self._grids(states))


def interpolation(nodes: Axis, points: Axis) -> NDArray[np.float32]:
    """The [point, node] matrix of linear interpolation, zero beyond the nodes."""
    matrix = np.zeros((len(points), len(nodes)), np.float32)
    for node, weight in between(nodes, points):
        matrix[np.arange(len(points)), node] += weight
    return matrix


def _product(weights: NDArray[np.float32], matrix: NDArray[np.float32]) -> NDArray[np.float32]:
    """Without BLAS, whose rounding depends on how many threads it has."""
    return np.einsum("...s,sn->...n", weights, matrix)


def between(nodes: Axis, points: Axis) -> Iterator[tuple[NDArray[np.int64], NDArray[np.float64]]]:
    """The node on each side of each point, with its weight."""
    place = np.interp(points, nodes, np.arange(len(nodes)))
    within = np.abs(points - points.clip(nodes[0], nodes[-1])) <= 1e-6 * (nodes[-1] - nodes[0])
    below = place.astype(np.int64)
    yield below, (1 - (place - below)) * within
    yield np.minimum(below + 1, len(nodes) - 1), (place - below) * within


def _tilt(rho: float, step: float, reach: float) -> tuple[Axis, Axis]:
    """Tilted noise is upright noise plus a normal shift along a diagonal. These shifts and weights sum over that."""
    if not rho:
        return np.zeros(1), np.ones(1)
    step *= math.sqrt((1 - abs(rho)) / (1 + abs(rho)))
    count = math.ceil(reach / step)
    shifts: Axis = step * np.arange(-count, count + 1.0)
    weights = np.exp(-0.5 * shifts**2)
    return shifts, weights / weights.sum()


def bells(centres: NDArray[np.float64], sigma: float, samples: Axis) -> NDArray[np.float32]:
    """[..., sample]: the weights that integrate a Gaussian about each centre, at evenly spaced samples."""
    squares = (((centres[..., None] - samples) / sigma) ** 2).astype(np.float32)
    weights = np.exp(-0.5 * squares, where=squares < _REACH**2, out=np.zeros_like(squares))
    weights *= (samples[1] - samples[0]) / (sigma * math.sqrt(2 * math.pi))
    return weights
