"""One batch of an experiment: draw some players, let them play, and follow every estimator's error."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..domains.base import Surface
from ..estimators.base import Config, Needs, Trace
from ..estimators.grid.model import Model
from ..estimators.grid.rationality import Rationality, simulated_shares
from ..estimators.registry import make_estimators
from ..kernels.noise import Noise
from ..pipeline.run import run
from ..results.experiment import TRUTHS
from ..support.progress import Advance
from ..throws import EMPTY, Shard, Throws
from .agents import Agent, rational, softmax
from .player import Player
from .quirks import Quirks, draw_quirks

SUMS = "_sums"  # after an estimate's name: [agent, method, observation, count or Σ error² or Σ error⁴]
_CHECKPOINTS = 60


class Trial(NamedTuple):
    """What one player did with one agent."""

    throws: Throws
    true_sigma: float
    agent_lambda: float
    true_rationality: float


@dataclass(frozen=True)
class Design:
    agents: Mapping[str, Agent]
    methods: Sequence[str]
    observations: int
    seed: int
    sigmas: tuple[float, float] | None = None  # the range of the players' σ, if not the domain's

    @property
    def checkpoints(self) -> NDArray[np.int64]:
        """The numbers of throws at which each player's estimates are kept, evenly spaced on a log scale."""
        return np.unique(np.geomspace(1, self.observations, _CHECKPOINTS).round()).astype(np.int64)


class Trials:
    def __init__(self, model: Model, design: Design) -> None:
        self.model, self.design = model, design
        self.rationality = Rationality(model)
        self.rationality.prepare(simulated_shares(model.domain, 1))
        self.estimators = make_estimators(design.methods, Config(model.domain, model.hypotheses), model.workers)

    def run(self, players: range, advance: Advance) -> dict[str, NDArray[Any]]:
        """Truths as [agent, player], estimates as [agent, player, method, checkpoint], and their `SUMS`."""
        design = self.design
        by_player = self.model.workers.map(self.play, players)
        trials = [trial for by_agent in zip(*by_player, strict=True) for trial in by_agent]
        shape = len(design.agents), len(players)
        out = {name: np.reshape([getattr(trial, name) for trial in trials], shape) for name in Trial._fields[1:]}
        estimates = self._estimate([trial.throws for trial in trials], advance)
        for name, truth in TRUTHS.items():
            out[name] = np.full((*shape, len(design.methods), len(design.checkpoints)), np.nan, np.float32)
            out[name + SUMS] = np.zeros((len(design.agents), len(design.methods), design.observations, 3))
            for method, curves in estimates[name].items():
                curves = curves.reshape(*shape, -1)
                out[name][:, :, method] = curves[..., design.checkpoints - 1]
                given = ~np.isnan(curves)
                squares = np.where(given, curves - out[truth][..., None], 0) ** 2
                out[name + SUMS][:, method] = np.stack([part.sum(axis=1) for part in (given, squares, squares**2)], -1)
        return out

    def play(self, player: int) -> list[Trial]:
        """All agents share the player's σ and, outside games, their states (section 8.3)."""
        domain = self.model.domain
        sigma = np.random.default_rng(self._seeds(player, "sigma")).uniform(
            *self.design.sigmas or domain.simulated_sigmas
        )
        surface, trials = domain.surface(Noise.round(sigma)), []
        for name, agent in self.design.agents.items():
            seeds = self._seeds(player, name)
            agent_lambda = self.draw_lambda(agent, sigma, np.random.default_rng(seeds))
            quirks = draw_quirks(
                name,
                domain,
                surface.targets,
                Noise.round(sigma),
                self.design.observations,
                self._seeds(player, "quirks"),
            )
            own = surface if quirks.noise == Noise.round(sigma) else domain.surface(quirks.noise)
            thrower = self.make_player(own, quirks, agent, agent_lambda, seeds)
            throws, rationality = thrower.play(
                self.design.observations, np.random.default_rng(self._seeds(player, "states"))
            )
            trials.append(Trial(throws, sigma, agent_lambda, rationality.mean()))
        return trials

    def make_player(
        self, surface: Surface, quirks: Quirks, agent: Agent, agent_lambda: float, seeds: np.random.SeedSequence
    ) -> Player:
        return Player(self.model.domain, surface, quirks, agent, agent_lambda, seeds)

    def draw_lambda(self, agent: Agent, sigma: float, random: np.random.Generator) -> float:
        """Uniform from 0 to 1; for softmax it is λ% that is uniform."""
        if agent is rational:
            return np.nan
        return self.rationality.softmax_lambda(sigma, random.random()) if agent is softmax else random.random()

    def _seeds(self, player: int, purpose: str) -> np.random.SeedSequence:
        """A player's numbers depend on nothing else in the experiment."""
        named = zlib.crc32(f"{self.model.domain.name} {purpose}".encode())
        return np.random.SeedSequence(self.design.seed, spawn_key=(named, player))

    def _estimate(self, histories: list[Throws], advance: Advance) -> dict[str, dict[int, NDArray[np.float64]]]:
        """Every estimate after every throw, by the estimate's name and the method's index."""
        throws = Throws.join([history._replace(group=history.group + group) for group, history in enumerate(histories)])
        estimates: dict[str, dict[int, NDArray[np.float64]]] = {name: {} for name in TRUTHS}
        shares = simulated_shares(self.model.domain, len(histories))
        groups = np.zeros((len(self.design.methods), throws.size), np.int64)  # of each method's rows
        for estimator in self.estimators:
            # The true aims are withheld from all but a method that cannot do without them.
            shard = Shard.of(throws if Needs.KNOWN_AIMS in estimator.needs else throws._replace(aim=EMPTY), shares)
            for output in run([shard], [estimator], lambda done: advance(done / len(self.estimators)), trace=True):
                if isinstance(output, Trace):
                    method = self.design.methods.index(output.method)
                    groups[method, output.rows] = output.groups
                    for name in TRUTHS.keys() & output.columns.keys():
                        estimates[name].setdefault(method, np.empty(throws.size))[output.rows] = output.columns[name]
        orders = np.argsort(groups, kind="stable")
        return {
            name: {method: values[orders[method]] for method, values in own.items()} for name, own in estimates.items()
        }
