"""Estimate how precisely a player throws, and how well they choose targets, from where throws land."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"
__all__ = [
    "Advice",
    "Experiment",
    "FunctionDomain",
    "InputError",
    "Result",
    "aim",
    "batch",
    "estimate",
    "experiment",
    "fit_utility",
    "load",
    "plot",
    "report",
    "simulate",
]

if TYPE_CHECKING:
    from .advice.aiming import Advice, aim
    from .baseball.fitting import fit_utility
    from .batching.running import batch
    from .domains.own.kinds import FunctionDomain
    from .errors import InputError
    from .estimation import estimate
    from .reports.reporting import report
    from .results.experiment import Experiment
    from .results.figures import plot
    from .results.loading import load
    from .results.result import Result
    from .simulation.experiment import experiment
    from .simulation.simulate import simulate

_MODULES = {
    "Advice": ".advice.aiming",
    "Experiment": ".results.experiment",
    "FunctionDomain": ".domains.own.kinds",
    "InputError": ".errors",
    "Result": ".results.result",
    "aim": ".advice.aiming",
    "batch": ".batching.running",
    "estimate": ".estimation",
    "experiment": ".simulation.experiment",
    "fit_utility": ".baseball.fitting",
    "load": ".results.loading",
    "plot": ".results.figures",
    "report": ".reports.reporting",
    "simulate": ".simulation.simulate",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `skillkit --help` does not wait for Numba."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
