"""Domains turn states into the expected value of each target."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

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
    "DomainChoice",
    "make_domain",
    "required_columns",
    "stored_domain",
]

DomainChoice = str | os.PathLike[str] | Domain  # a name, a TOML file, or the domain itself
DOMAINS: dict[str, type[Domain]] = {domain.name: domain for domain in (Darts1D, Darts2D, Darts201, Darts501, Baseball)}


def make_domain(
    choice: DomainChoice, rings: str | Sequence[float] | None = None, utility: str | os.PathLike[str] | None = None
) -> Domain:
    if isinstance(choice, Domain) or not isinstance(choice, str) or choice.lower().endswith(".toml"):
        if rings is not None or utility is not None:
            raise InputError("--rings and --utility do not apply to a domain of your own")
        from .own.loading import load_domain

        return choice if isinstance(choice, Domain) else load_domain(Path(choice).expanduser(), DOMAINS)
    kind = DOMAINS.get(choice.lower())
    if kind is None:
        raise InputError(f"there is no domain {choice!r}; choose from {', '.join(DOMAINS)}, or name a FILE.toml")
    for option, given, takes in (("--rings", rings, DartboardDomain), ("--utility", utility, Baseball)):
        if given is not None and not issubclass(kind, takes):
            raise InputError(f"{option} does not apply to {kind.name}")
    if utility is not None:
        return with_utility(utility)
    return kind(rings) if rings is not None and issubclass(kind, DartboardDomain) else kind()


def stored_domain(settings: Mapping[str, Any], source: str) -> Domain | None:
    """The domain that a result's settings describe, unless it was written in Python. Baseball has its shipped model."""
    if "definition" in settings:
        from .own.kinds import DescribedDomain

        return DescribedDomain(settings["definition"], source)
    return make_domain(settings["domain"], settings.get("rings")) if settings["domain"] in DOMAINS else None


def required_columns(kind: Domain | type[Domain]) -> tuple[str, ...]:
    return (*kind.axes, *kind.state_columns)
