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
from .darts_scores import DartsScores

__all__ = [
    "DOMAINS",
    "Baseball",
    "Darts1D",
    "Darts2D",
    "Darts201",
    "Darts501",
    "DartsScores",
    "DomainChoice",
    "make_domain",
    "required_columns",
    "stored_domain",
]

DomainChoice = str | os.PathLike[str] | Domain  # a name, a TOML file, or the domain itself
DOMAINS: dict[str, type[Domain]] = {
    domain.name: domain for domain in (Darts1D, Darts2D, Darts201, Darts501, DartsScores, Baseball)
}


def make_domain(
    choice: DomainChoice,
    rings: str | Sequence[float] | None = None,
    utility: str | os.PathLike[str] | None = None,
    target: str | None = None,
) -> Domain:
    domain = _plain_domain(choice)
    options = (("--rings", rings, DartboardDomain), ("--utility", utility, Baseball), ("--target", target, DartsScores))
    for option, given, takes in options:
        if given is not None and not isinstance(domain, takes):
            raise InputError(
                f"{option} does not apply to {domain.name}" + "; use --domain darts-scores" * (takes is DartsScores)
            )
    if utility is not None:
        return with_utility(utility)
    if target is not None:
        return DartsScores("standard" if rings is None else rings, target)
    return type(domain)(rings) if rings is not None and isinstance(domain, DartboardDomain) else domain


def _plain_domain(choice: DomainChoice) -> Domain:
    if isinstance(choice, Domain):
        return choice
    if not isinstance(choice, str) or choice.lower().endswith(".toml"):
        from .own.loading import load_domain

        return load_domain(Path(choice).expanduser(), DOMAINS)
    if choice.lower() not in DOMAINS:
        raise InputError(f"there is no domain {choice!r}; choose from {', '.join(DOMAINS)}, or name a FILE.toml")
    return DOMAINS[choice.lower()]()


def stored_domain(settings: Mapping[str, Any], source: str) -> Domain | None:
    """The domain that a result's settings describe, unless it was written in Python. Baseball has its shipped model."""
    if "definition" in settings:
        from .own.kinds import DescribedDomain

        return DescribedDomain(settings["definition"], source)
    return make_domain(settings["domain"], settings.get("rings")) if settings["domain"] in DOMAINS else None


def required_columns(kind: Domain | type[Domain]) -> tuple[str, ...]:
    return (*kind.axes, *kind.state_columns)
