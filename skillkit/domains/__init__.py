"""Domains turn states into the expected value of each target."""

import os
from collections.abc import Sequence

from ..errors import InputError
from .base import Domain
from .baseball import Baseball, with_utility
from .darts import DartboardDomain
from .darts_01 import Darts201, Darts501
from .darts_1d import Darts1D
from .darts_2d import Darts2D

__all__ = [
    "DOMAINS",
    "Baseball",
    "Darts1D",
    "Darts2D",
    "Darts201",
    "Darts501",
    "make_domain",
    "required_columns",
]

DOMAINS: dict[str, type[Domain]] = {domain.name: domain for domain in (Darts1D, Darts2D, Darts201, Darts501, Baseball)}


def make_domain(
    name: str, rings: str | Sequence[float] | None = None, utility: str | os.PathLike[str] | None = None
) -> Domain:
    kind = DOMAINS.get(name.lower())
    if kind is None:
        raise InputError(f"there is no domain {name!r}; choose from {', '.join(DOMAINS)}")
    for option, given, takes in (("--rings", rings, DartboardDomain), ("--utility", utility, Baseball)):
        if given is not None and not issubclass(kind, takes):
            raise InputError(f"{option} does not apply to {kind.name}")
    if utility is not None:
        return with_utility(utility)
    return kind(rings) if rings is not None and issubclass(kind, DartboardDomain) else kind()


def required_columns(kind: Domain | type[Domain]) -> tuple[str, ...]:
    return (*kind.axes, *kind.state_columns)
