"""The paper's four ways of choosing a target (section 8.2). A higher λ is always more rational."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ..domains.base import Values
from ..errors import InputError
from ..kernels.choice import softmax_shortfalls
from ..kernels.play import Policy, farthest_targets
from ..kernels.targets import Targets

Agent = Callable[[Targets, Values, float], Policy]


def rational(targets: Targets, values: Values, _: float) -> Policy:
    """Always the best target."""
    return Policy(values, values.argmax(axis=1), loyalty=1.0, softmax_lambda=0.0)


def softmax(targets: Targets, values: Values, rationality: float) -> Policy:
    """Each target with probability proportional to exp(λ · value)."""
    return Policy(values, np.zeros(len(values), np.int64), loyalty=0.0, softmax_lambda=rationality)


def flip(targets: Targets, values: Values, rationality: float) -> Policy:
    """The best target with probability λ, otherwise any."""
    return Policy(values, values.argmax(axis=1), loyalty=rationality, softmax_lambda=0.0)


def deceptive(targets: Targets, values: Values, rationality: float) -> Policy:
    """The target farthest from the best, among those worth at least mean + λ (best - mean)."""
    allowances = (1 - rationality) * softmax_shortfalls(targets, values, np.zeros(1))[:, 0]
    favourites = farthest_targets(targets, values, values.argmax(axis=1), allowances)
    return Policy(values, favourites, loyalty=1.0, softmax_lambda=0.0)


AGENTS: dict[str, Agent] = {agent.__name__: agent for agent in (rational, softmax, flip, deceptive)}


def find_agent(name: str) -> Agent:
    if name not in AGENTS:
        raise InputError(f"there is no agent {name!r}; choose from {', '.join(AGENTS)}")
    return AGENTS[name]


def policy_rationality(targets: Targets, policy: Policy) -> NDArray[np.float64]:
    """A policy's λ% in each state: 0 for aiming at random, 1 for aiming best (section 8.3.2)."""
    at_random, by_softmax = softmax_shortfalls(targets, policy.values, np.array([0, policy.softmax_lambda])).T
    by_favourite = policy.values.max(axis=1) - policy.values[np.arange(len(at_random)), policy.favourites]
    return 1 - (policy.loyalty * by_favourite + (1 - policy.loyalty) * by_softmax) / at_random
