"""The levels of a run: which network learns when, from which games, and under which belief.

Policy k learns under belief k - 1, which describes policy k - 1, and it reads that belief's filter. Policy 0 is random.
In self-play there is only policy 1, and its belief describes itself.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np
import torch

from ...support.errors import InputError
from ..kernels.bots import RANDOM
from ..policies import BotPolicy, Policy
from ..positions import Positions
from ..rules import Rules
from .actor_envs import ConcatEnvs, LiveEnvs, RecordedEnvs
from .agents import Agent, BotPlayer, HanabiEnv, Player, RawEnv, SoftmaxPlayer, TrainedPolicy
from .beliefs import BeliefLearner, CountingBelief, LearnedBelief, WarmUpBelief, true_hands
from .checkpoints import load_agent
from .cloning import CloneLearner
from .devices import working_type
from .files import start_levels
from .launch import simulator_device
from .network import BeliefNetwork, FilterNetwork, QNetwork, RawBeliefNetwork, RawQNetwork
from .optimiser import SOAP
from .q_learning import BeliefSampler, Metrics, QLearner, QSettings
from .settings import Settings
from .states import Filters
from .tie_breaks import tie_breaks

Partner = Policy | Positions

# A belief's pre-training budget, relative to its level's policy.
_BELIEF_SHARE = {"grounded": 0.25, "free": 0.5, "raw": 0.5}
_OWN_BELIEF_SHARE = 0.03  # that of the belief of softmax self-play, whose filter has learned beside the policy
_FINE_BATCH, _FINE_RATE = 4, 0.47  # the batch and learning rate of fine-tuning, relative to the run's
_BELIEF_PERIOD = 4  # a belief that trains beside its policy takes one step in this many
_TOP_SHARE = 2.0  # the top level's budget, relative to a lower level's


class Learner(Protocol):
    optimiser: SOAP
    samples: int  # per step

    def step(self, learning_rate: float, done: float) -> Metrics: ...


class LearnerSpec(NamedTuple):
    """A learner to be built for `level`: of that level's policy, or of the belief that it uses."""

    level: int
    build: Callable[[], Learner]
    is_policy: bool = True
    period: int = 1  # it takes one step in this many


class Phase(NamedTuple):
    share: float  # of the budget, relative to the other phases
    learners: list[LearnerSpec]  # which train side by side
    rate: float = 1.0  # relative to the run's learning rate


class Hierarchy:
    def __init__(self, settings: Settings, device: torch.device, rng: np.random.Generator, partner: Partner | None):
        self._settings, self._rng, self._device, self._partner = settings, rng, device, partner
        self.rules, self.games_device = Rules.preset(settings.game, settings.players), simulator_device(device)
        self.levels = range(1, settings.levels + 1)
        started = self._load_start()
        self._given = started.keys() if settings.together else ()  # levels that train on from the weights of `start`
        self.policies = {} if settings.together else started
        self._first = len(self.policies) + 1
        self.beliefs: dict[int, LearnedBelief] = {}
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(settings.seed)
            for level in self.levels[self._first - 1 :]:
                self.policies[level] = agent = self._new_agent(level)
                for name, network in started[level].networks().items() if level in self._given else ():
                    agent.networks()[name].load_state_dict(network.state_dict())
                if agent.belief is not None:
                    self.beliefs[level - 1] = LearnedBelief(agent.belief, agent.env, rng, settings.penalty)
        self.networks = torch.nn.ModuleDict(
            {
                f"{name}-{level if name == 'policy' else level - 1}": network
                for level, agent in self.policies.items()
                for name, network in agent.networks().items()
            }
        ).to(device, working_type(device))

    def phases(self) -> list[Phase]:
        """The training schedule: each level's belief and then its policy or, with `together`, all levels at once."""
        settings, top = self._settings, self.levels[-1]
        if settings.method == "clone":
            return [Phase(1, [LearnerSpec(1, self._clone_learner)])]
        if settings.method == "softmax-self-play":
            first, fine = (LearnerSpec(1, partial(self._softmax_learner, fine)) for fine in (False, True))
            belief = LearnerSpec(1, partial(self._belief_learner, 0, 1), is_policy=False)
            stages = Phase(1 - settings.fine_tuning, [first]), Phase(settings.fine_tuning, [fine], _FINE_RATE)
            return [*(stage for stage in stages if stage.share), Phase(_OWN_BELIEF_SHARE, [belief])]
        phases, beliefs_go_on = [], settings.off_team_belief or settings.robust
        last_alone = (0 if self._given else 1) if settings.together else top
        for level in self.levels[self._first - 1 : last_alone]:
            share = _TOP_SHARE if level == top else 1
            if level - 1 in self.beliefs:
                pretraining = LearnerSpec(level, partial(self._belief_learner, level - 1, level - 1), is_policy=False)
                phases.append(Phase(share * _BELIEF_SHARE[settings.belief], [pretraining]))
            phases.append(Phase(share, self._learners(level, level, beliefs_go_on)))
        if settings.together and top > 1:
            learners = [spec for level in self.levels for spec in self._learners(level, top, True)]
            phases.append(Phase(top + _TOP_SHARE, learners))
        return phases

    def warm_start(self, phase: Phase) -> None:
        """Initialise each network of a phase with the weights of the level below, if that has one of the same shape."""
        for spec in phase.learners:
            if spec.is_policy and spec.level > 1 and spec.level not in self._given:
                self.policies[spec.level].network.load_state_dict(self.policies[spec.level - 1].network.state_dict())
            if not spec.is_policy and len(phase.learners) == 1 and spec.level > 1:
                agent, below = self.policies[spec.level], self.policies[spec.level - 1]
                if (agent.sizes(), agent.belief_kind()) == (below.sizes(), below.belief_kind()):
                    for name in agent.networks().keys() - {"policy"}:
                        agent.networks()[name].load_state_dict(below.networks()[name].state_dict())

    def _new_agent(self, level: int) -> Agent:
        settings, rules = self._settings, self.rules
        if settings.belief == "raw":
            belief = RawBeliefNetwork(settings.belief_width, rules)
            return Agent(RawQNetwork(settings.width, rules), RawEnv(rules.players, self._device), belief)
        network, env = (
            QNetwork(settings.width, rules.players),
            HanabiEnv(rules.players, self._device, None, settings.colour_hints),
        )
        if settings.belief == "free":
            return Agent(network, env, BeliefNetwork(settings.belief_width, rules.players, rules.observation_size))
        if settings.method == "clone" or (settings.method == "obl" and level == 1):
            return Agent(network, env)
        env = replace(env, filter=FilterNetwork(settings.filter_width))
        if settings.method == "self-play":
            return Agent(network, env)
        return Agent(network, env, BeliefNetwork(settings.belief_width, rules.players))

    def _learners(self, level: int, highest: int, with_belief: bool) -> list[LearnerSpec]:
        """The learners of one level. `highest` is the highest level that can play by then."""
        learners = [LearnerSpec(level, partial(self._q_learner, level, highest))]
        if with_belief and level - 1 in self.beliefs:
            build = partial(self._belief_learner, level - 1, highest)
            learners.append(LearnerSpec(level, build, is_policy=False, period=_BELIEF_PERIOD))
        return learners

    def _q_learner(self, level: int, highest: int) -> QLearner:
        settings, agent = self._settings, self.policies[level]
        partners: list[Player | Positions] = [*self._neighbours(level, highest)] if settings.neighbours else []
        if self._partner is not None and level == settings.levels:
            partners.append(self._as_partner(self._partner))
        count = settings.batch // (len(partners) + 1)
        envs = [
            RecordedEnvs(self.rules, count, self._rng, self.games_device, partner, [agent.filter])
            if isinstance(partner, Positions)
            else self._live_envs(count, agent, partner)
            for partner in (None, *partners)
        ]
        sampler: BeliefSampler = self.beliefs.get(level - 1) or CountingBelief(self._rng)
        own_filter = None
        if settings.method == "self-play":
            sampler, own_filter = true_hands, agent.filter
        actors, untrained = ConcatEnvs(agent.env, envs, own_filter), level == 1 and highest == 1
        return QLearner(agent.network, agent.env, actors, sampler, QSettings(), self._rng, untrained, own_filter)

    def _softmax_learner(self, fine: bool) -> QLearner:
        """The learner of the first stage of softmax self-play, or of its fine-tuning.

        Noise in the gradients starts conventions that differ from seed to seed. Once the common ones have formed,
        fine-tuning goes on with larger batches and smaller steps.
        """
        settings, agent = self._settings, self.policies[1]
        first, last = settings.temperature, self._last_temperature()
        between = first**settings.fine_tuning * last ** (1 - settings.fine_tuning)
        bonuses = partial(tie_breaks, self.rules, settings.tie_break) if settings.tie_break and not fine else None
        q_settings = QSettings(temperatures=(between, last) if fine else (first, between), bonuses=bonuses)
        envs = self._live_envs(settings.batch * (_FINE_BATCH if fine else 1), agent, None)
        actors = ConcatEnvs(agent.env, [envs], agent.filter)
        sampler: BeliefSampler = true_hands if fine else WarmUpBelief(self._rng, lambda: int(learner.optimiser.steps))
        learner = QLearner(agent.network, agent.env, actors, sampler, q_settings, self._rng, not fine, agent.filter)
        return learner

    def _belief_learner(self, level: int, highest: int) -> BeliefLearner:
        """The learner of belief `level`. With off-team games, those are half of its batch."""
        settings, belief = self._settings, self.beliefs[level]
        target = self._player(level if settings.method == "obl" else 1, softmax=True)
        teams: list[tuple[Player, Player | None]] = []
        if settings.off_team_belief and level < highest:
            teams.append((self._player(level + 1, softmax=True), None))
        if settings.robust:
            teams += [team for other in self._neighbours(level, highest) for team in ((target, other), (other, target))]
        count, filters = settings.batch // (2 if teams else 1), [belief.env.filter, target.filter]
        on_team = self._live_envs(count, target, None, filters)
        off_team = [(team[0], self._live_envs(count // len(teams), *team, filters)) for team in teams]
        return BeliefLearner(belief, target, on_team, off_team)

    def _clone_learner(self) -> CloneLearner:
        assert isinstance(self._partner, Positions)
        return CloneLearner(self.policies[1], self.rules, self._partner, self._settings.batch, self._rng)

    def _live_envs(self, count: int, player: Player, partner: Player | None, filters: Filters = ()) -> LiveEnvs:
        return LiveEnvs(self.rules, count, self._rng, self.games_device, player, partner, filters)

    def _last_temperature(self) -> float:
        settings = self._settings
        return settings.temperature if settings.final_temperature is None else settings.final_temperature

    def _player(self, level: int, softmax: bool = False) -> Player:
        if level == 0:
            return BotPlayer(RANDOM)
        agent = self.policies[level]
        return SoftmaxPlayer(agent, self._last_temperature(), self._rng) if softmax else agent

    def _neighbours(self, level: int, highest: int) -> list[Player]:
        return [self._player(other) for other in (level - 1, level + 1) if 0 <= other <= highest]

    def _as_partner(self, partner: Partner) -> Player | Positions:
        if isinstance(partner, BotPolicy):
            return BotPlayer(partner.bot)
        if isinstance(partner, TrainedPolicy):
            return partner.agent.to(self._device)
        assert isinstance(partner, Positions)
        return partner

    def _load_start(self) -> dict[int, Agent]:
        """The policies that `start` takes over, by level: those below the top level or, with `together`, all."""
        settings, start = self._settings, self._settings.start
        if start is None:
            return {}
        files = start_levels(start, settings.players, settings.seed)
        levels = self.levels if settings.together else self.levels[:-1]
        kept = {level: load_agent(files[level])[0].to(self._device) for level in levels if level in files}
        if not kept or settings.levels < 2:
            raise InputError("--start keeps the levels below --levels, so that must be at least 2")
        for name, theirs in kept[max(kept)].sizes().items():
            if theirs != getattr(settings, name) and (settings.together or name in ("players", "width")):
                raise InputError(f"{start}: was trained with --{name.replace('_', '-')} {theirs}; give the same")
        kind = kept[max(kept)].belief_kind()
        if kind != settings.belief and (settings.together or "raw" in (kind, settings.belief)):
            raise InputError(f"{start}: was trained with --belief {kind}; give the same")
        return kept
