"""Q-learning over one round of a game: self-play, off-belief learning, and off-team learning.

For each real state s, the learner samples a fictitious state s' that looks the same to the current player. From s' it
plays an action a and then each other player's greedy answer. That round earns the reward r and leads to the state s″:

    G(a) = r + discount · V(s″)
    loss = (V(s) − G(greedy a))² + advantage_weight · variance over the candidates a of (A(s, a) − G(a))

All candidate actions start from the same fictitious hand and deck. These common random numbers cancel most of the
noise from the differences between their returns, and only those differences decide a move.

The methods differ in three arguments of `QLearner`:

- `sample_states` gives s'. Keeping the real hand is self-play. Drawing one from the belief of the level below is
  off-belief learning (Hu and others, 2021).
- `actors` give s. With other partners in some of their games, this is Algorithm 2 of Cui and others (2022).
- `settings.temperatures` make the actors draw their moves from the softmax of the advantages. A real hand is then an
  exact draw from the belief about that softened policy, so self-play is off-belief learning against a softened self.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from ..kernels import choices
from .launch import launch, seeds_for
from .optimiser import SOAP

Metrics = dict[str, float | Tensor]  # a tensor stays on its device until a curve needs it

# A new network's horizon grows by a round in this many steps. With a long one from the start, it keeps bombing out.
_STEPS_PER_ROUND = 10
_BONUS_STEPS = (1500, 2500)  # over which `QSettings.bonuses` fade
_CENTRING_WEIGHT = 0.002  # of a penalty that holds the best advantage near zero, where bfloat16 is precise


class Observation(NamedTuple):
    """What the current player of each game can see."""

    features: Tensor  # where the networks are
    action_bits: Tensor  # where the games are: the legal actions as bits, and none in a finished game

    def mask(self, actions: int) -> Tensor:
        return self.action_bits[:, None] >> torch.arange(actions, device=self.action_bits.device) & 1 == 1


class Env(Protocol):
    """The rules of a game, as functions of a batch of states."""

    @property
    def players(self) -> int: ...

    def observe(self, states: Any) -> Observation: ...

    def step(self, states: Any, actions: Tensor) -> Tensor:
        """Change the states in place, and return the rewards. A finished game stays as it is."""

    def repeat(self, states: Any, times: int) -> Any:
        """Copies of the states, with each `times` in a row."""

    def baseline(self, states: Any, horizon: float) -> Tensor:
        """A rough value of each state, which the network corrects."""


class ActorEnvs(Protocol):
    @property
    def states(self) -> Any:
        """Real games, each at the learner's turn."""

    def step(self, actions: Tensor) -> None: ...


# Returns a fictitious state for each real one, and a mask of those to learn from.
BeliefSampler = Callable[[Any, Observation], tuple[Any, Tensor]]


@dataclass(frozen=True)
class QSettings:
    candidates: int = 2  # actions tried from each state
    candidate_scale: float = 0.3  # an action this many points below the best is tried a quarter as often as a tie
    advantage_weight: float = 24.0  # of the advantage loss, relative to the value loss
    horizon: float = 100.0  # in rounds; the discount per round is 1 - 1 / horizon
    epsilons: tuple[float, float] = (0.1, 0.001)  # the range of the actors' probabilities of a random move
    temperatures: tuple[float, float] | None = None  # the first and last of the actors' softmax, in place of that
    bonuses: Callable[[Observation], Tensor] | None = None  # [state, action]: extra rewards for the first steps


def greedy_actions(advantages: Tensor, observation: Observation) -> Tensor:
    actions = torch.empty_like(observation.action_bits)
    launch(choices.greedy_actions, observation.action_bits, advantages, actions)
    return actions


def softmax_actions(
    advantages: Tensor, observation: Observation, temperature: float, rng: np.random.Generator
) -> Tensor:
    actions, seeds = torch.empty_like(observation.action_bits), seeds_for(observation.action_bits, rng)
    launch(choices.softmax_actions, observation.action_bits, advantages, seeds, actions, temperature)
    return actions


class QLearner:
    """Trains a network with the methods of `QNetwork`. `untrained` says that it starts from random weights.

    `also_trained` is a network that gets its gradient from `actors.step`.
    """

    def __init__(
        self,
        network: Any,
        env: Env,
        actors: ActorEnvs,
        sample_states: BeliefSampler,
        settings: QSettings,
        rng: np.random.Generator,
        untrained: bool,
        also_trained: torch.nn.Module | None = None,
    ) -> None:
        self.optimiser, self.samples = SOAP(network, also_trained), len(actors.states)
        self._network, self._env, self._actors, self._sample_states = network, env, actors, sample_states
        self._settings, self._rng, self._untrained = settings, rng, untrained
        epsilons = np.geomspace(*settings.epsilons, self.samples, dtype=np.float32)
        self._epsilons = torch.from_numpy(rng.permutation(epsilons))

    def step(self, learning_rate: float, done: float) -> Metrics:
        """Take a gradient step on the actors' states, and move each actor on. `done` is the share of training done."""
        states, settings, horizon = self._actors.states, self._settings, self._horizon()
        observation = self._env.observe(states)
        values, advantages = self._network(observation.features)
        fictitious, usable = self._sample_states(states, observation)
        action_bits, seeds = observation.action_bits, seeds_for(observation.action_bits, self._rng)
        candidates = action_bits.new_empty((len(states), settings.candidates))
        launch(choices.candidate_actions, action_bits, advantages, seeds, candidates, settings.candidate_scale)
        returns = self._returns(fictitious, candidates, horizon) - self._baseline(states, horizon)[:, None]

        tried, weights = candidates.to(values.device), usable.to(values.device)
        if settings.bonuses and (share := float(np.interp(int(self.optimiser.steps), _BONUS_STEPS, (1, 0)))):
            returns += share * settings.bonuses(observation).gather(1, tried)
        predicted = advantages.gather(1, tried)
        errors = predicted - returns
        value_loss = ((values - returns[:, 0]).square() * weights).mean()
        advantage_loss = ((errors - errors.mean(dim=1, keepdim=True)).square() * weights[:, None]).mean()
        loss = value_loss + settings.advantage_weight * advantage_loss
        (loss + _CENTRING_WEIGHT * predicted[:, 0].mean().square()).backward()

        if settings.temperatures:
            first, last = settings.temperatures
            actions = softmax_actions(advantages, observation, first ** (1 - done) * last**done, self._rng)
        else:
            actions, seeds = candidates[:, 0].contiguous(), seeds_for(action_bits, self._rng)
            self._epsilons = self._epsilons.to(seeds.device)
            launch(choices.explore, action_bits, seeds, self._epsilons, actions)
        self._actors.step(actions)
        self.optimiser.step(learning_rate)
        return {"value_loss": value_loss.detach(), "contrast_loss": advantage_loss.detach()}  # names in curves.h5

    def _horizon(self) -> float:
        if self._untrained:
            return min(self._settings.horizon, 3 + int(self.optimiser.steps) / _STEPS_PER_ROUND)
        return self._settings.horizon

    def _baseline(self, states: Any, horizon: float) -> Tensor:
        weight = self._network.baseline_weight
        return weight * self._env.baseline(states, horizon).to(weight.device)

    @torch.no_grad()
    def _returns(self, fictitious: Any, candidates: Tensor, horizon: float) -> Tensor:
        """[state, candidate]: the target G(a)."""
        env, network = self._env, self._network
        branches = env.repeat(fictitious, candidates.shape[1])
        rewards = env.step(branches, candidates.ravel())
        for _ in range(env.players - 1):
            observation = env.observe(branches)
            rewards = rewards + env.step(branches, greedy_actions(network(observation.features)[1], observation))
        observation = env.observe(branches)
        values = network.value(observation.features) + self._baseline(branches, horizon)
        values *= observation.action_bits.to(values.device) != 0
        return (rewards.to(values) + (1 - 1 / horizon) * values).view(candidates.shape)
