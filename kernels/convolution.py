"""Gaussian convolution: of regions onto a lattice, and of one grid onto itself."""

import math
from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .elementary import bell
from .jit import Double1, Double2, Index1, Single1, Single2, Single3, kernel
from .lanes import LANES, aligned, flush_denormals, lane_numbers, load, padded, restore_denormals, store
from .products import multiply
from .targets import Lattice, Targets, pad_targets

_REACH = 6.5  # standard deviations; the Gaussian beyond is below float32's precision
_STRIP = 64  # rows or columns of a grid blurred in one product
# pyFFTW measures faster from this many cells, with this many points under the Gaussian on both axes together.
_FFT_CELLS, _FFT_TAPS = 1_000_000, 1000


def region_probabilities(
    targets: Targets, lattice: Lattice, sigma: float, points: Double2, areas: Double1, regions: Index1
) -> Single2:
    """P(a throw lands in the region) as [region, target], under round noise.

    The regions come as a quadrature rule: [point, x or y] positions, the area that each point stands
    for, and its region.
    """
    grids = aligned(int(regions.max()) + 1, lattice.rows, padded(lattice.columns))
    grids[:] = 0
    bells = aligned(2, padded(max(lattice.rows, lattice.columns)))
    masses = areas / (2 * math.pi * sigma**2)
    _spread_points((points - targets.box[0]) / lattice.step, masses, regions, sigma / lattice.step, bells, grids)
    row, column = np.divmod(pad_targets(lattice.cell), lattice.columns)
    out = aligned(len(grids), len(targets.x))
    return grids.reshape(len(grids), -1).take(row * grids.shape[2] + column, axis=1, out=out, mode="clip")


@kernel
def _spread_points(
    points: Double2, masses: Double1, regions: Index1, sigma: float, bells: Single2, grids: Single3
) -> None:
    mode = flush_denormals()
    _, rows, width = grids.shape
    for point in range(len(points)):
        for axis in range(2):
            for first in range(0, bells.shape[1], LANES):
                store(bells[axis], first, bell(lane_numbers() + first - points[point, axis], sigma))
        grid = grids[regions[point]]
        y = points[point, 1]
        for row in range(max(math.ceil(y - _REACH * sigma), 0), min(math.floor(y + _REACH * sigma) + 1, rows)):
            height = bells[1, row] * masses[point]
            for first in range(0, width, LANES):
                store(grid[row], first, load(grid[row], first) + load(bells, first) * height)
    restore_denormals(mode)


def gaussian_blur(
    grid: ArrayLike, sigma: float, method: Literal["auto", "direct", "fft"] = "auto"
) -> NDArray[np.float32]:
    """Convolve a 2D grid, zero outside, with a round Gaussian whose σ is in grid steps."""
    values = np.asarray(grid, np.float32)
    reach = math.ceil(_REACH * sigma)
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    taps = (taps / taps.sum()).astype(np.float32)
    is_large = values.size >= _FFT_CELLS and sum(min(len(taps), side) for side in values.shape) >= _FFT_TAPS
    if method == "fft" or (method == "auto" and is_large):
        return _blur_columns_by_fft(_blur_columns_by_fft(values.T, taps).T, taps)
    return _blur_by_products(values, taps)


def _blur_by_products(values: Single2, taps: Single1) -> Single2:
    """Multiply by the banded matrix of taps on each side, a strip at a time."""
    reach = len(taps) // 2
    band = np.lib.stride_tricks.sliding_window_view(np.pad(taps, _STRIP - 1), _STRIP + 2 * reach)[::-1]

    def strips(length: int) -> Iterator[tuple[slice, slice, Single2]]:
        for first in range(0, length, _STRIP):
            low, high = max(first - reach, 0), min(first + _STRIP + reach, length)
            yield slice(first, first + _STRIP), slice(low, high), band[:, low - first + reach : high - first + reach]

    rows, columns = values.shape
    out = np.empty((rows + _STRIP, columns + _STRIP), np.float32)
    for these_columns, read_columns, across in strips(columns):
        strip = multiply(values[:, read_columns], across.T)
        for these_rows, read_rows, down in strips(rows):
            out[these_rows, these_columns] = multiply(down, strip[read_rows])
    return out[:rows, :columns]


def _blur_columns_by_fft(values: Single2, taps: Single1) -> Single2:
    import pyfftw  # half a second to import

    rows = len(values)
    reach = min(len(taps) // 2, rows - 1)
    length = pyfftw.next_fast_len(rows + reach)
    circular = np.zeros(length)
    circular[np.arange(-reach, reach + 1)] = taps[len(taps) // 2 - reach : len(taps) // 2 + reach + 1]
    plan = {"n": length, "planner_effort": "FFTW_ESTIMATE", "threads": 1}
    spectrum = pyfftw.builders.rfft(np.ascontiguousarray(values.T), **plan)()
    spectrum *= np.fft.rfft(circular).real.astype(np.float32)
    return np.asarray(pyfftw.builders.irfft(spectrum, **plan)()[:, :rows].T)
