"""Small float32 matrix products that stay in one core's cache.

BLAS would do, but it starts threads of its own, and its rounding depends on where in a batch a
row sits. Here a row's result depends on that row alone.
"""

import numpy as np

from .jit import F32_1D, F32_2D, I64_2D, helper, kernel
from .lanes import LANES, aligned, load, registers, store

_ROWS = 8  # sums in flight: enough to hide the latency of a multiply-add


def band_of(matrix: F32_2D) -> I64_2D:
    """For each row: where the entries of this and later rows begin, and where those of this and earlier ones end."""
    filled, columns = matrix != 0, np.arange(matrix.shape[1])
    firsts, ends = np.where(filled, columns, len(columns)).min(axis=1), np.where(filled, columns + 1, 0).max(axis=1)
    return np.column_stack([np.minimum.accumulate(firsts[::-1])[::-1], np.maximum.accumulate(ends)])


@helper
def multiply_into(
    left: F32_1D,
    right: F32_1D,
    out: F32_1D,
    rows: int,
    depth: int,
    width: int,
    band: I64_2D | None = None,
    right_band: I64_2D | None = None,
) -> None:
    """out = left @ right, for flat [rows, depth] and [depth, width] matrices; `width` is whole vectors.

    If one of them has zeros that are worth skipping, give `band` as `band_of(left)` or `right_band` as
    `band_of(right.T)`.
    """
    tiled = rows if rows >= _ROWS else 0
    for start in range(0, tiled, _ROWS):
        first = min(start, rows - _ROWS)  # a whole tile that overlaps the one before costs no more than one row
        tile, low, high = left[first * depth :], 0, depth
        if band is not None:
            low, high = band[first, 0], band[first + _ROWS - 1, 1]
        for column in range(0, width, LANES):
            if right_band is not None:
                low, high = right_band[column, 0], right_band[column + LANES - 1, 1]
            sums = registers(_ROWS)
            for inner in range(low, high):
                vector = load(right, inner * width + column)
                for row in range(_ROWS):
                    sums[row] += vector * tile[np.uint64(row * depth + inner)]
            for row in range(_ROWS):
                store(out, (first + row) * width + column, sums[row])
    for row in range(tiled, rows):
        for column in range(0, width, LANES):
            total = registers(1)
            for inner in range(depth):
                total[0] += load(right, inner * width + column) * left[np.uint64(row * depth + inner)]
            store(out, row * width + column, total[0])


@kernel
def _multiply(left: F32_1D, right: F32_1D, out: F32_1D, rows: int, depth: int, width: int) -> None:
    multiply_into(left, right, out, rows, depth, width)


def multiply(left: F32_2D, right: F32_2D) -> F32_2D:
    """left @ right, where the rows of `right` are whole vectors."""
    (rows, depth), width = left.shape, right.shape[1]
    if depth != len(right) or width % LANES:
        raise ValueError(f"cannot multiply {left.shape} by {right.shape} in vectors of {LANES}")
    out = aligned(rows, width)
    _multiply(left.ravel(), right.ravel(), out.ravel(), rows, depth, width)
    return out
