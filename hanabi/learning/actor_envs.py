"""Actor environments: the real games whose states a learner trains on."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ..positions import Positions
from ..rules import Rules
from .agents import HanabiEnv, Player
from .launch import games_tensor, seeds_for
from .network import FilterNetwork
from .states import Filters, States


def _turns_to_spread(rules: Rules) -> int:
    """About the length of a game. Games start at even steps over this many turns, so a batch holds every stage."""
    return 3 * rules.deck_size // 2


class LiveEnvs:
    """Games that are dealt anew as they end. Without a partner, `player` has every seat; with one, a turn a round.

    The filters of both follow the games, and so do `filters`.
    """

    def __init__(
        self,
        rules: Rules,
        count: int,
        rng: np.random.Generator,
        device: torch.device,
        player: Player,
        partner: Player | None = None,
        filters: Filters = (),
    ) -> None:
        self._partner = partner
        states = States.deal(rules, count, rng, [player.filter, partner.filter if partner else None, *filters], device)
        for stop in np.linspace(count, 1, _turns_to_spread(rules) // (rules.players if partner else 1), dtype=int):
            self.states = states[:stop]
            self.make_moves(player.moves(self.states))
        self.states = states

    def make_moves(self, moves: Tensor, trained: FilterNetwork | None = None) -> None:
        self.states.move(moves, auto_reset=True, trained=trained)
        if self._partner is None:
            return
        for _ in range(self.states.rules.players - 1):
            self.states.move(self._partner.moves(self.states), auto_reset=True)


class RecordedEnvs:
    """Recorded games, which go on as they were played, whatever the learner's moves. A random one follows each."""

    def __init__(
        self,
        rules: Rules,
        count: int,
        rng: np.random.Generator,
        device: torch.device,
        positions: Positions,
        filters: Filters,
    ) -> None:
        self._games, self._rng = games_tensor(positions.games).to(device), rng
        firsts = np.flatnonzero(positions.games["turn"] == 0)
        rows = rng.choice(firsts, count)
        self._firsts, self._next, self._rows = (
            torch.from_numpy(places).to(device) for places in (firsts, positions.successors(), rows)
        )
        self.states = States.start(rules, positions.games[rows], filters, device)
        for stop in np.linspace(count, 1, _turns_to_spread(rules), dtype=int):
            self._advance(stop)

    def make_moves(self, moves: Tensor, trained: FilterNetwork | None = None) -> None:
        self._advance(len(moves))

    def _advance(self, count: int) -> None:
        following, states = self._next[self._rows[:count]], self.states[:count]
        others = self._firsts[seeds_for(following, self._rng) % len(self._firsts)]
        self._rows[:count] = torch.where(following >= 0, following, others)
        states.games.copy_(self._games.index_select(0, self._rows[:count]))
        states.update_beliefs()


class ConcatEnvs:
    """Several sets of games as one batch. This is the `q_learning.ActorEnvs` of Hanabi.

    The filter `trained`, if any, gets its gradient from each move of the learner.
    """

    def __init__(self, env: HanabiEnv, parts: Sequence[LiveEnvs | RecordedEnvs], trained: FilterNetwork | None) -> None:
        self._env, self._parts, self._trained = env, parts, trained

    @property
    def states(self) -> States:
        return States.concatenate([part.states for part in self._parts])

    def step(self, actions: Tensor) -> None:
        for part, own in zip(self._parts, actions.split([len(part.states) for part in self._parts]), strict=True):
            part.make_moves(self._env.moves_of(part.states, own), self._trained)
