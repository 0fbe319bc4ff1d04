"""Gaussian convolution: of regions onto a lattice, and of one grid onto itself."""

import math
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .elementary import bell
from .jit import Double1, Double2, Index1, Single1, Single2, Single3, kernel
from .lanes import LANES, aligned, flush_denormals, lane_numbers, load, padded, restore_denormals, store
from .products import multiply
from .targets import Lattice, Targets, pad_targets

_REACH = 6.5  # standard deviations; the Gaussian beyond is below float32's precision
_STRIP = 64  # rows of a grid blurred in one product
_FFT_FROM = 1200  # grid points under the Gaussian, summed over both axes, from which pyFFTW measures faster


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
    if method == "auto":
        method = "fft" if sum(min(len(taps), side) for side in values.shape) >= _FFT_FROM else "direct"
    blur_columns = _blur_columns_by_fft if method == "fft" else _blur_columns
    return blur_columns(blur_columns(values, taps).T, taps).T


def _blur_columns(values: Single2, taps: Single1) -> Single2:
    """Multiply by the banded matrix of taps, a strip of rows at a time."""
    rows, columns = values.shape
    reach = len(taps) // 2
    source = aligned(rows, padded(columns))
    source[:, :columns], source[:, columns:] = values, 0
    band = np.lib.stride_tricks.sliding_window_view(np.pad(taps, _STRIP - 1), _STRIP + 2 * reach)[::-1]
    out = np.empty_like(source)
    for first in range(0, rows, _STRIP):
        low, high = max(first - reach, 0), min(first + _STRIP + reach, rows)
        weights = band[: rows - first, low - first + reach : high - first + reach]
        out[first : first + _STRIP] = multiply(weights.copy(), source[low:high])
    return out[:, :columns]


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
