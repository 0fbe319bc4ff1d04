"""Hanabi: a batched simulator, bots, game records, and learners for zero-shot coordination."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["IllegalMove", "Rules", "VectorEnv", "evaluate", "replay", "simulate", "train"]

if TYPE_CHECKING:
    from .env import IllegalMove, VectorEnv
    from .evaluation import evaluate
    from .learning import train
    from .replaying import replay
    from .rules import Rules
    from .simulation import simulate

_MODULES = {
    "IllegalMove": ".env",
    "Rules": ".rules",
    "VectorEnv": ".env",
    "evaluate": ".evaluation",
    "replay": ".replaying",
    "simulate": ".simulation",
    "train": ".learning",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command's help does not wait for Numba."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
