"""A simulated player: an agent's choice of target, plus Gaussian noise."""

import numpy as np
from numpy.typing import NDArray

from ..domains.base import Domain, SequentialDomain, States, Surface
from ..kernels.play import Policy, choose_targets
from ..throws import ONE_OFF, Throws, absent
from .agents import Agent, policy_rationality

DECIMALS = 4  # of a position, so that a CSV file holds exactly what was played
MAX_SEED = 2**63 - 1
_STATES_AT_ONCE = 128


class Player:
    """`surface` is the domain's, for this σ and every target. Successive calls to `play` continue one history."""

    def __init__(
        self,
        domain: Domain,
        surface: Surface,
        sigma: float,
        agent: Agent,
        agent_lambda: float,
        seeds: np.random.SeedSequence,
    ) -> None:
        self._domain, self._surface, self._sigma = domain, surface, sigma
        self._agent, self._lambda = agent, float(agent_lambda)
        self._aim_random, self._noise_random = map(np.random.default_rng, seeds.spawn(2))
        self._code: int | None = None

    def play(self, count: int, state_random: np.random.Generator) -> tuple[Throws, NDArray[np.float64]]:
        """The next throws, and the player's λ% in the state of each."""
        domain, targets = self._domain, self._surface.targets
        uniforms = self._aim_random.random((count, 3))
        noise = np.zeros((count, 2))
        noise[:, : len(domain.axes)] = self._noise_random.normal(0, self._sigma, (count, len(domain.axes)))
        noise = noise.round(DECIMALS)
        if isinstance(domain, SequentialDomain):
            policy = self._agent(targets, self._surface.values(domain.recurring_states), self._lambda)
            visited, choices = domain.play(targets, policy, self._code, uniforms, noise)
            self._code, codes, states = int(visited[-1]), visited[:-1], np.empty((count, 0), np.float32)
            rationality = self.rationality(policy)[codes]
        else:
            codes, states = np.full(count, ONE_OFF), domain.draw_states(state_random, count)
            choices, rationality = self._choose(states, uniforms)
        aims = np.column_stack([targets.x[choices], targets.y[choices]]).astype(np.float64).round(DECIMALS)
        group, positions = np.zeros(count, np.int64), (aims + noise).round(DECIMALS)
        return Throws(group, positions, codes, states, aims, absent(count), absent(count, np.int64)), rationality

    def rationality(self, policy: Policy) -> NDArray[np.float64]:
        return policy_rationality(self._surface.targets, policy)

    def _choose(self, states: States, uniforms: NDArray[np.float64]) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        targets = self._surface.targets
        choices, rationality = np.empty(len(states), np.int64), np.empty(len(states))
        for first in range(0, len(states), _STATES_AT_ONCE):
            rows = slice(first, first + _STATES_AT_ONCE)
            policy = self._agent(targets, self._surface.values(states[rows]), self._lambda)
            choices[rows] = choose_targets(targets, policy, uniforms[rows])
            rationality[rows] = self.rationality(policy)
        return choices, rationality
