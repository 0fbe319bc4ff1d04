"""Launching Hanabi's kernels on a GPU. `cuda_compiler` compiles them, and the code is cached on disk."""

import math
import re
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...support.table_cache import cached_table
from ..kernels.state import GAME

BLOCK = 64  # threads; the kernels branch a lot and use many registers, so small blocks fill the GPU best

# For each argument of a kernel: the NumPy type of an array's row, which includes its shape, or the type of a number.
Layout = tuple[np.dtype[Any] | type, ...]


def run_on_gpu(kernel: Callable[..., None], arguments: list[Any]) -> None:
    """Queue a kernel on torch's current stream, so that it runs in order with torch's own work."""
    from cuda.core import LaunchConfig, Stream, launch

    if rows := len(arguments[0]):
        device = arguments[0].device
        compiled = _loaded(kernel, layout_of(arguments), torch.cuda.get_device_capability(device))
        stream = Stream.from_handle(torch.cuda.current_stream(device).cuda_stream)
        launch(stream, LaunchConfig(grid=math.ceil(rows / BLOCK), block=BLOCK), compiled, rows, *addresses(arguments))


def layout_of(arguments: list[Any]) -> Layout:
    return tuple(
        _row_type(value.dtype, value.shape[1:])
        if isinstance(value, Tensor)
        else float
        if isinstance(value, float)
        else int
        for value in arguments
    )


def addresses(arguments: list[Any]) -> list[int | float]:
    """The arguments as the compiled kernel takes them, with each tensor as the address of its data."""
    assert all(value.is_contiguous() for value in arguments if isinstance(value, Tensor))
    return [value.data_ptr() if isinstance(value, Tensor) else value + 0 for value in arguments]


@cache
def _row_type(dtype: torch.dtype, shape: tuple[int, ...]) -> np.dtype[Any]:
    return GAME if dtype == torch.uint8 else np.dtype((torch.empty(0, dtype=dtype).numpy().dtype, tuple(shape)))


@cache
def _loaded(kernel: Callable[..., None], layout: Layout, capability: tuple[int, int]) -> Any:
    from cuda.core import ObjectCode

    code = _cached_ptx(kernel, layout, capability)
    (name,) = re.findall(rb"\.entry (\w+)", code)
    return ObjectCode.from_ptx(code).get_kernel(name.decode())


def _cached_ptx(kernel: Callable[..., None], layout: Layout, capability: tuple[int, int]) -> bytes:
    def build() -> Any:
        from .cuda_compiler import compile_ptx  # slow to import

        return np.frombuffer(compile_ptx(kernel, layout, capability).encode(), np.uint8)

    return cached_table(build, kernel.__module__, kernel.__name__, layout, capability).tobytes()
