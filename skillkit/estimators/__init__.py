"""The estimators of Archibald and Nieves-Rivera, "Estimating Agent Skill in Continuous Action Domains" (2024)."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from ..defaults import DEFAULT_METHOD
from ..domains import DartsScores
from ..domains.base import Domain
from ..errors import InputError
from ..model import Model
from .axe import FocalAxe, RationalAxe
from .base import Estimator
from .jeeds import Jeeds
from .meeds import Meeds
from .observed_reward import observed_reward
from .scores import FromScores
from .true_noise import TrueNoise

Method = Callable[[Model, int, bool], Estimator]  # from a model, a number of groups, and whether to trace

METHODS: dict[str, Method] = {
    "tn": TrueNoise,
    "or": observed_reward,
    "or-mid-game": partial(observed_reward, mid_game=True),
    "axe": FocalAxe,
    "axe-rational": RationalAxe,
    "meeds": Meeds,
    "jeeds": Jeeds,
}
ROBUST = "robust"  # fits each group as a whole, in `skillkit.robust`
IN_ORDER = {"meeds"}  # whose result depends on the order of pitches


def find_method(name: str, beta: float) -> Method:
    """The method called `name`. `axe` takes `beta`, and `axe-0.99` brings its own."""
    if own_beta := re.fullmatch(r"axe-(\d*\.?\d+)", name):
        name, beta = "axe", float(own_beta[1])
    _check_beta(beta)
    if name not in METHODS:
        raise InputError(f"there is no method {name!r}; choose from {', '.join([*METHODS, ROBUST])}")
    return partial(FocalAxe, beta=beta) if name == "axe" else METHODS[name]


def find_methods(domain: Domain, names: Sequence[str], beta: float) -> tuple[Sequence[str], dict[str, Method]]:
    """The methods' names, and those that are running estimators. Scores without coordinates have their own."""
    if not isinstance(domain, DartsScores):
        _check_beta(beta)
        return names, {name: find_method(name, beta) for name in names if name != ROBUST}
    if others := set(names) - {"scores", DEFAULT_METHOD}:
        raise InputError(f"method {others.pop()} needs coordinates; leave out --method to estimate from scores")
    return ["scores"], {"scores": FromScores}


def _check_beta(beta: float) -> None:
    if not 0 < beta <= 1:
        raise InputError(f"--beta must be above 0 and at most 1, not {beta:g}")
