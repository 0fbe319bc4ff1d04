"""Where the networks run, and in which precision."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
import torch

from ...kernels.jit import CPU_FEATURES
from ...support.errors import InputError

# After freeing a block this large, glibc keeps smaller ones for reuse, so training steps cause no page faults.
np.empty(30 << 20, np.uint8)


def choose_device(name: str | None) -> torch.device:
    """The named device or, by default, CUDA if there is one and else the CPU."""
    names = ["cpu"]
    if torch.cuda.is_available():
        names += ["cuda", *(f"cuda:{n}" for n in range(torch.cuda.device_count()))]
    if name not in (None, "auto", *names):
        raise InputError(f"there is no device {name!r} here; choose from {', '.join(names)}")
    return torch.device(name if name in names else "cuda" if "cuda" in names else "cpu")


@cache
def working_type(device: torch.device) -> torch.dtype:
    """The networks' number type: bfloat16 where the hardware has it (about four times as fast), or else float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = "+avx512bf16" in CPU_FEATURES
    return torch.bfloat16 if native else torch.float32


def device_name(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu"


@contextmanager
def current_gpu(device: torch.device, rng: np.random.Generator) -> Iterator[None]:
    """If the device is a GPU, make it the current one, with its random numbers seeded from `rng`."""
    if device.type != "cuda":
        yield
        return
    with torch.cuda.device(device), torch.random.fork_rng([torch.cuda.current_device()]):
        torch.cuda.manual_seed(int(rng.integers(2**63)))
        yield


@contextmanager
def torch_threads(threads: int | None) -> Iterator[None]:
    if threads is None:
        yield
        return
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)
