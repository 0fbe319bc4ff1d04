"""Domains turn states into the expected value of each target."""

from collections.abc import Collection, Sequence

from ..errors import InputError
from .base import Domain
from .darts import DartboardDomain
from .darts_01 import Darts201, Darts501
from .darts_1d import Darts1D
from .darts_2d import Darts2D

__all__ = [
    "DOMAINS",
    "Darts1D",
    "Darts2D",
    "Darts201",
    "Darts501",
    "fitting_domains",
    "make_domain",
    "required_columns",
]

DOMAINS: dict[str, type[Domain]] = {domain.name: domain for domain in (Darts1D, Darts2D, Darts201, Darts501)}


def make_domain(name: str, rings: str | Sequence[float] | None = None) -> Domain:
    kind = DOMAINS.get(name.lower())
    if kind is None:
        raise InputError(f"there is no domain {name!r}; choose from {', '.join(DOMAINS)}")
    if rings is None:
        return kind()
    if not issubclass(kind, DartboardDomain):
        raise InputError(f"--rings does not apply to {kind.name}")
    return kind(rings)


def required_columns(kind: type[Domain]) -> tuple[str, ...]:
    return (*kind.axes, *kind.state_columns)


def fitting_domains(columns: Collection[str]) -> list[str]:
    """The names of the domains whose required columns are all present."""
    return [name for name, kind in DOMAINS.items() if all(column in columns for column in required_columns(kind))]
