"""A separable blur of many small grids onto a lattice of targets."""

import numpy as np

from .jit import F32_1D, F32_2D, F32_3D, F64_1D, I64_1D, I64_2D, kernel
from .lanes import LANES, aligned, flush_denormals, load, padded, restore_denormals, store
from .products import band_of, multiply_into
from .targets import Lattice, pad_targets

_RANK_TOLERANCE = 3e-5  # the most that a low-rank blur may leave out of a row of its matrices, relative to the longest


class GridBlur:
    """Σ over terms of down[term] @ grid @ across[term].T, read at the lattice's targets.

    `down` is [term, lattice row, grid row] and `across` is [term, lattice column, grid column].
    """

    def __init__(self, lattice: Lattice, down: F32_3D, across: F32_3D) -> None:
        width = padded(lattice.columns)
        self._down = np.ascontiguousarray(down, np.float32)
        self._across = aligned(len(across), across.shape[2], width)
        self._across[..., : lattice.columns], self._across[..., lattice.columns :] = across.swapaxes(1, 2), 0
        self._bands = band_of(np.abs(self._down).sum(axis=0)), band_of(np.abs(self._across).sum(axis=0).T)
        row, column = np.divmod(pad_targets(lattice.cell), lattice.columns)
        self._cells = row * width + column

    def __call__(self, grids: F32_3D, floors: F32_1D) -> F32_2D:
        """[grid, target], with each grid's floor added."""
        _, rows, depth = self._down.shape
        _, columns, width = self._across.shape
        if grids.shape != (len(floors), depth, columns):
            raise ValueError(f"grids of shape {grids.shape} do not fit this blur")
        out = aligned(len(grids), len(self._cells))
        half, whole = aligned(depth * width), aligned(2, rows * width)
        _blur(grids, floors, self._down, self._across, *self._bands, self._cells, half, whole, out)
        return out


class LowRankBlur:
    """A `GridBlur` of many terms, which takes their sum in the few smooth patterns that a wide blur lets through."""

    def __init__(self, lattice: Lattice, down: F32_3D, across: F32_3D) -> None:
        (down_out, down_core, down_in), (across_out, across_core, across_in) = map(_factorised, (down, across))
        self._shapes = (len(down_in), len(across_in)), (len(down_out), len(across_out))
        self._first = GridBlur(_whole(*self._shapes[0]), down_in[None], across_in[None])
        self._core = GridBlur(_whole(*self._shapes[1]), down_core, across_core)
        self._last = GridBlur(lattice, down_out.T[None], across_out.T[None])

    def __call__(self, grids: F32_3D, floors: F32_1D) -> F32_2D:
        for blur, (rows, columns) in zip((self._first, self._core), self._shapes, strict=True):
            grids = blur(grids, np.zeros_like(floors))[:, : rows * columns].copy().reshape(-1, rows, columns)
        return self._last(grids, floors)


def _whole(rows: int, columns: int) -> Lattice:
    return Lattice(1.0, columns, rows, np.arange(rows * columns))


def _factorised(matrices: F32_3D) -> tuple[F32_2D, F32_3D, F32_2D]:
    """Matrices as `left.T @ core[term] @ right`, where `left` and `right` have few rows."""
    left, right = _basis(matrices.swapaxes(1, 2)), _basis(matrices)
    return left, np.einsum("tai,bi->tab", np.einsum("ao,toi->tai", left, matrices), right), right


def _basis(vectors: F32_3D) -> F32_2D:
    """Orthonormal rows that span the vectors along the last axis. This is Gram-Schmidt with pivoting.

    LAPACK's rounding would depend on how many threads it has.
    """
    rest = vectors.reshape(-1, vectors.shape[-1]).astype(np.float64)
    rows: list[F64_1D] = []
    squares = np.einsum("vi,vi->v", rest, rest)
    negligible = squares.max() * _RANK_TOLERANCE**2
    while not rows or squares.max() > negligible:
        rows.append(row := rest[squares.argmax()] / np.sqrt(squares.max() + 1e-300))
        rest -= np.einsum("vi,i->v", rest, row)[:, None] * row
        squares = np.einsum("vi,vi->v", rest, rest)
    return np.array(rows, np.float32)


@kernel
def _blur(
    grids: F32_3D,
    floors: F32_1D,
    down: F32_3D,
    across: F32_3D,
    down_band: I64_2D,
    across_band: I64_2D,
    cells: I64_1D,
    half: F32_1D,
    whole: F32_2D,
    out: F32_2D,
) -> None:
    mode = flush_denormals()
    terms, rows, depth = down.shape
    _, columns, width = across.shape
    for grid in range(len(grids)):
        values, total = out[grid], whole[0]
        for term in range(terms):
            multiply_into(
                grids[grid].reshape(-1), across[term].reshape(-1), half, depth, columns, width, None, across_band
            )
            multiply_into(down[term].reshape(-1), half, whole[min(term, 1)], rows, depth, width, down_band)
            for first in range(0, len(total) if term else 0, LANES):
                store(total, first, load(total, first) + load(whole[1], first))
        floor = floors[grid]
        for target in range(len(values)):
            values[target] = floor + total[np.uint64(cells[target])]
    restore_denormals(mode)
