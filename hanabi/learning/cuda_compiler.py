"""Compiling Hanabi's kernels for a GPU, with numba-cuda.

The kernels are the ones that run on the CPU. Each thread calls one with a single game's row of every array.

Neighbouring threads' rows lie far apart, so a GPU needs a memory transaction for each thread and each access. A thread
therefore copies its long rows to local memory, where the threads' accesses coalesce, and copies them back at the end.
"""

from collections.abc import Callable
from inspect import unwrap
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import cuda, types
from numba.core import cgutils
from numba.extending import intrinsic

from ...kernels.jit import helper
from ..kernels.state import GAME

_WORD = ir.VectorType(ir.IntType(32), 4)  # the most that a thread can load at once
_WORD_BYTES = 16


def compile_ptx(kernel: Callable[..., None], layout: tuple[Any, ...], capability: tuple[int, int]) -> str:
    """The GPU's assembly code for `global_function`. `layout` is a `cuda.Layout`."""
    arguments = types.Tuple([types.float64 if kind is float else types.int64 for kind in layout])
    return str(cuda.compile_ptx(global_function(kernel, layout), (types.int64, arguments), cc=capability)[0])


def global_function(kernel: Callable[..., None], layout: tuple[Any, ...]) -> Callable[[int, Any], None]:
    """What each thread runs. It takes the number of rows, and `kernel`'s arguments with the arrays as addresses."""
    on_row = row_function(kernel, layout)

    def on_rows(rows: int, arguments: Any) -> None:
        row = cuda.grid(1)
        if row < rows:
            on_row(arguments, row)

    on_rows.__qualname__ = kernel.__name__  # as a profiler shows it
    return on_rows


def row_function(kernel: Callable[..., None], layout: tuple[Any, ...]) -> Callable[[Any, int], None]:
    """A function of those arguments and the number of a row, which runs `kernel` on that row."""
    inlined = helper(unwrap(kernel))
    local_types = types.Tuple([_local_type(kind) for kind in layout])

    @intrinsic
    def load(typing: Any, arguments: Any, row: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            parts = [
                value if isinstance(kind, type) else _load_row(context, builder, kind, value, values[1])
                for kind, value in zip(layout, cgutils.unpack_tuple(builder, values[0]), strict=True)
            ]
            return context.make_tuple(builder, local_types, parts)

        return local_types(arguments, types.int64), generate

    @intrinsic
    def store(typing: Any, arguments: Any, row: Any, local: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
            starts, parts = (cgutils.unpack_tuple(builder, values[place]) for place in (0, 2))
            for kind, start, part in zip(layout, starts, parts, strict=True):
                if _is_copied(kind):
                    data = context.make_array(_local_type(kind))(context, builder, part).data
                    _copy(builder, kind, data, _row_address(builder, kind, start, values[1]))

        return types.none(arguments, types.int64, local), generate

    @helper
    def on_row(arguments: Any, row: int) -> None:
        local = load(arguments, row)
        inlined(*local)
        store(arguments, row, local)

    return on_row


def _local_type(kind: Any) -> Any:
    if isinstance(kind, type):
        return numba.typeof(kind(0))
    return types.Array(numba.from_dtype(kind.base), 1 + kind.ndim, "C")


def _is_copied(kind: Any) -> bool:
    """Whether a row goes to local memory. A game does not, since most kernels touch little of it."""
    return isinstance(kind, np.dtype) and kind != GAME and kind.itemsize % _WORD_BYTES == 0


def _load_row(context: Any, builder: Any, kind: np.dtype[Any], start: Any, row: Any) -> Any:
    """An array with one row, whose shape is a constant."""
    data = _row_address(builder, kind, start, row)
    if _is_copied(kind):
        source, data = data, cgutils.alloca_once(builder, ir.ArrayType(_WORD, kind.itemsize // _WORD_BYTES))
        _copy(builder, kind, source, data)
    array, like = context.make_array(_local_type(kind))(context, builder), np.empty(1, kind)
    shape, strides = ([row.type(size) for size in sizes] for sizes in (like.shape, like.strides))
    data = builder.bitcast(data, array.data.type)
    context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=like.itemsize, meminfo=None)
    return array._getvalue()


def _row_address(builder: Any, kind: np.dtype[Any], start: Any, row: Any) -> Any:
    return builder.inttoptr(builder.add(start, builder.mul(row, row.type(kind.itemsize))), _WORD.as_pointer())


def _copy(builder: Any, kind: np.dtype[Any], source: Any, target: Any) -> None:
    source, target = (builder.bitcast(address, _WORD.as_pointer()) for address in (source, target))
    for word in map(ir.IntType(32), range(kind.itemsize // _WORD_BYTES)):
        builder.store(builder.load(builder.gep(source, [word])), builder.gep(target, [word]))
