"""Running Hanabi's kernels on torch tensors, wherever those are.

Game states are tensors of bytes, with a row per game, so that torch can allocate, copy and gather them on any device.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...support.extras import has
from ..batches import draw_seeds, run_in_blocks
from ..kernels.state import GAME, Games
from .cuda import run_on_gpu

_MIN_GAMES_PER_THREAD = 256


def simulator_device(device: torch.device) -> torch.device:
    """Where the games are kept for networks on `device`: there too, unless its kernels need the missing cuda extra."""
    return device if device.type == "cuda" and has("cuda") else torch.device("cpu")


def games_tensor(games: Games) -> Tensor:
    """Game states as a tensor that shares their memory."""
    return torch.from_numpy(games.view(np.uint8).reshape(len(games), GAME.itemsize))


def games_array(games: Tensor) -> Games:
    """The inverse of `games_tensor`. It copies the states only if they are on a GPU."""
    return games.cpu().numpy().view(GAME)[:, 0]


def seeds_for(rows: Tensor, rng: np.random.Generator) -> Tensor:
    """A random seed for each row of a tensor. A GPU draws its own, so that each replay of a graph gets new ones."""
    if rows.is_cuda:
        return torch.empty(len(rows), dtype=torch.int64, device=rows.device).random_()
    return torch.from_numpy(draw_seeds(rng, len(rows)))


def launch(kernel: Callable[..., None], *arguments: Any) -> None:
    """Run a kernel whose tensors all have a row per game, on the device of the first. Its outputs must be there."""
    device = arguments[0].device
    local = [_bits(value.detach().to(device)) if isinstance(value, Tensor) else value for value in arguments]
    _RUNNERS[device.type](kernel, local)


def _bits(tensor: Tensor) -> Tensor:
    """Numba has no bfloat16, so kernels take its bits."""
    return tensor.view(torch.int16) if tensor.dtype == torch.bfloat16 else tensor


def host_array(value: Any) -> Any:
    """A kernel's argument, with a tensor in main memory as an array."""
    if not isinstance(value, Tensor):
        return value
    return games_array(value) if value.dtype == torch.uint8 else value.numpy()


def _run_on_cpu(kernel: Callable[..., None], arguments: list[Any]) -> None:
    run_in_blocks(kernel, *map(host_array, arguments), threads=torch.get_num_threads(), min_rows=_MIN_GAMES_PER_THREAD)


_RUNNERS = {"cpu": _run_on_cpu, "cuda": run_on_gpu}
