"""Optional dependencies."""

from importlib.util import find_spec

from .errors import InputError

_MODULES = {
    "cluster": ("distributed",),
    "cuda": ("numba_cuda",),
    "pandas": ("pandas",),
    "hanabi": ("torch", "safetensors"),
    "jax": ("jax",),
    "openspiel": ("pyspiel",),
    "pettingzoo": ("pettingzoo",),
}


class MissingExtra(InputError, ImportError):
    """A feature needs packages that are not installed."""


def has(extra: str) -> bool:
    return all(map(find_spec, _MODULES[extra]))


def require(extra: str, feature: str) -> None:
    if not has(extra):
        raise MissingExtra(f'{feature} needs the {extra} extra; in a clone of skillkit, run: pip install ".[{extra}]"')
