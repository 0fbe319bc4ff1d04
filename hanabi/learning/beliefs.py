"""Beliefs over the current player's hand: the samplers of fictitious states, and the learner of a belief."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from ..kernels import beliefs, hands
from ..kernels.actions import SLOTS
from ..kernels.vectors import LANES
from .actor_envs import LiveEnvs
from .agents import Agent, HanabiEnv, Player, standard_observations
from .launch import launch, seeds_for
from .network import BeliefNetwork, FilterNetwork, RawBeliefNetwork
from .optimiser import SOAP
from .q_learning import Metrics, Observation
from .states import States

ATTEMPTS = 10
_WARM_UP_STEPS = (340, 550)


def true_hands(states: States, observation: Observation) -> tuple[States, Tensor]:
    """The `BeliefSampler` of self-play: it keeps the real hands, so any convention can be learned."""
    return states, _all_valid(states)


@dataclass(frozen=True)
class CountingBelief:
    """A `BeliefSampler` that uses only hints and card counts. It is exact if all earlier moves were random."""

    rng: np.random.Generator

    def __call__(self, states: States, observation: Observation) -> tuple[States, Tensor]:
        return with_hands(states, self.draw(states), self.rng), _all_valid(states)

    def draw(self, states: States) -> Tensor:
        drawn = _empty_hands(states)
        launch(hands.sample_hands, states.games, states.field("seat"), seeds_for(states.games, self.rng), drawn)
        return drawn


@dataclass(frozen=True)
class WarmUpBelief:
    """A `BeliefSampler` that starts as `CountingBelief`, and fades into `true_hands` over `_WARM_UP_STEPS`.

    Conventions then grow from level 1 of off-belief learning, which is the same for every seed, and not from the
    network's random weights.
    """

    rng: np.random.Generator
    steps: Callable[[], int]  # taken so far

    def __call__(self, states: States, observation: Observation) -> tuple[States, Tensor]:
        share = np.interp(self.steps(), _WARM_UP_STEPS, (1, 0))
        if share == 0:
            return true_hands(states, observation)
        fictitious, valid = CountingBelief(self.rng)(states, observation)
        real = seeds_for(states.games, self.rng) % 1024 >= 1024 * share
        fictitious.games = torch.where(real[:, None], states.games, fictitious.games)
        return fictitious, valid


@dataclass
class LearnedBelief:
    """A `BeliefSampler` that draws hands from `network`, on top of the public belief of `env`'s filter.

    A state with no valid hand in `ATTEMPTS` draws is masked out. With `penalty`, one draw is used even if invalid.
    """

    network: BeliefNetwork | RawBeliefNetwork
    env: HanabiEnv
    rng: np.random.Generator
    penalty: bool = False
    valid_share: Tensor = field(init=False)  # the fraction of the last call's games that got a valid hand

    def __post_init__(self) -> None:
        self.valid_share = torch.ones((), device=self.env.device)

    @torch.no_grad()
    def __call__(self, states: States, observation: Observation) -> tuple[States, Tensor]:
        drawn, valid = self.draw(states, self.log_weights(states, observation), 1 if self.penalty else ATTEMPTS)
        self.valid_share.copy_(valid.float().mean())
        return with_hands(states, drawn, self.rng), valid | self.penalty

    def log_weights(self, states: States, observation: Observation) -> Tensor:
        if not self.network.free:
            return self.network(observation.features)
        standard = standard_observations(states).to(observation.features)
        return self.network(torch.cat([observation.features, standard], dim=1))

    def draw(self, states: States, log_weights: Tensor, attempts: int) -> tuple[Tensor, Tensor]:
        """A hand for each current player, in the kernels' numbering, and whether it is valid."""
        return _draw_hands(states, self.env.filter, log_weights, self.rng, attempts)


@torch.no_grad()
def sample_hands(agent: Agent, states: States, count: int, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """[game, draw, slot]: hands from an agent's belief, in the kernels' numbering. Also returns which are valid."""
    repeated = agent.env.repeat(states, count)
    if agent.belief is None and agent.filter is None:
        drawn, valid = CountingBelief(rng).draw(repeated), _all_valid(repeated)
    else:
        log_weights = states.new(SLOTS, beliefs.INDICATORS).zero_()
        if agent.belief is not None:
            log_weights = LearnedBelief(agent.belief, agent.env, rng).log_weights(states, agent.env.observe(states))
        drawn, valid = _draw_hands(repeated, agent.filter, log_weights.repeat_interleave(count, dim=0), rng, ATTEMPTS)
    return drawn.unflatten(0, (-1, count)), valid.view(-1, count)


def _draw_hands(
    states: States, public: FilterNetwork | None, log_weights: Tensor, rng: np.random.Generator, attempts: int
) -> tuple[Tensor, Tensor]:
    drawn, valid, seeds = _empty_hands(states), states.new(dtype=torch.bool), seeds_for(states.games, rng)
    inputs = states.games, states.likelihoods_of(public), log_weights.exp(), seeds
    launch(beliefs.draw_hands, *inputs, states.new(LANES), drawn, valid, attempts)
    return drawn, valid


def score_hands(states: States, likelihoods: Tensor, log_weights: Tensor) -> tuple[Tensor, Tensor]:
    """The cross-entropy of each current player's hand in nats per card, and its gradient in the log weights."""
    losses, gradients = states.new().zero_(), states.new(*log_weights.shape[1:]).zero_()
    inputs = states.games, likelihoods, log_weights.exp()
    launch(beliefs.score_hands, *inputs, states.new(LANES), _empty_hands(states), losses, gradients)
    return losses, gradients


def with_hands(states: States, drawn: Tensor, rng: np.random.Generator) -> States:
    """The games with other hands for their current players. The public beliefs are shared, and not copied."""
    games = states.games.clone()
    launch(hands.swap_hands, games, states.field("seat"), seeds_for(states.games, rng), drawn)
    return States(states.rules, games, states.likelihoods)


class BeliefLearner:
    """Trains a belief about the hands in games of the player `target`, by maximum likelihood.

    In the `on_team` games `target` plays itself, and the true hands are the labels. In the `off_team` games, each
    given with the player that moves there, the true hands would teach the wrong conventions. So a hand is drawn from
    the current belief, `target` plays one fictitious round, and that hand labels the resulting state. This is
    Algorithm 1 of Cui and others (2022).

    The belief's filter learns too, unless it is the one that `target` plays by.
    """

    def __init__(
        self, belief: LearnedBelief, target: Player, on_team: LiveEnvs, off_team: Sequence[tuple[Player, LiveEnvs]] = ()
    ) -> None:
        self._trained = None if belief.env.filter is target.filter else belief.env.filter
        self.optimiser = SOAP(belief.network, self._trained)
        self._belief, self._target, self._on_team, self._off_team = belief, target, on_team, off_team
        self.samples = len(on_team.states) + sum(len(envs.states) for _, envs in off_team)

    def step(self, learning_rate: float, done: float) -> Metrics:
        belief, on_team = self._belief, self._on_team.states
        states = States.concatenate([on_team, self._off_team_states()]) if self._off_team else on_team
        log_weights = belief.log_weights(states, belief.env.observe(states))
        losses, gradients = score_hands(states, states.likelihoods_of(belief.env.filter), log_weights)
        log_weights.backward(gradients.to(log_weights.device) / len(states))

        # No state comes twice, so these are held-out losses. An eighth of the games is enough to compare with counting.
        compared = on_team.take(torch.arange(0, len(on_team), 8, device=on_team.games.device), ())
        no_weights = compared.new(log_weights.shape[1], beliefs.INDICATORS).zero_()
        counting, _ = score_hands(compared, compared.likelihoods_of(None), no_weights)
        self._on_team.make_moves(self._target.moves(on_team), self._trained)
        self.optimiser.step(learning_rate)
        return {"belief_loss": losses[: len(on_team) : 8].mean(), "counting_loss": counting.mean()}

    def _off_team_states(self) -> States:
        belief, real = self._belief, States.concatenate([envs.states for _, envs in self._off_team])
        with torch.no_grad():
            drawn, valid = belief.draw(real, belief.log_weights(real, belief.env.observe(real)), ATTEMPTS)
        followed = [belief.env.filter, self._target.filter]
        fictitious = with_hands(real, drawn, belief.rng).take(torch.arange(len(real), device=valid.device), followed)
        fictitious.finish(~valid)  # so that they teach nothing
        for player, envs in self._off_team:
            envs.make_moves(player.moves(envs.states))
        for turns_left in range(real.rules.players, 0, -1):
            trained = self._trained if turns_left == 1 else None
            fictitious.move(self._target.moves(fictitious), trained=trained, next_hand_only=True)
        return fictitious


def _empty_hands(states: States) -> Tensor:
    return states.new(states.rules.hand_size, dtype=torch.int8).fill_(-1)


def _all_valid(states: States) -> Tensor:
    return states.new(dtype=torch.bool).fill_(True)
