"""Batches of games together with the public beliefs about them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..batches import new_games
from ..kernels import engine, public_beliefs
from ..kernels.state import GAME, Games
from ..kernels.vectors import LANES
from ..rules import Rules
from .launch import games_array, games_tensor, launch
from .network import FilterNetwork

Filters = Iterable[FilterNetwork | None]  # None stands for counting, which needs no memory


@dataclass
class States:
    """Games, and the likelihoods of `kernels.public_beliefs` under each filter that follows them."""

    rules: Rules
    games: Tensor
    likelihoods: dict[FilterNetwork, Tensor]

    @classmethod
    def start(cls, rules: Rules, games: Games, filters: Filters, device: torch.device) -> "States":
        """The states of games at their first turn or, if there is no filter, at any."""
        states = cls(rules, games_tensor(games).to(device), {})
        states.likelihoods = {network: states.likelihoods_of(None) for network in filters if network is not None}
        return states

    @classmethod
    def deal(
        cls, rules: Rules, count: int, rng: np.random.Generator, filters: Filters, device: torch.device
    ) -> "States":
        return cls.start(rules, new_games(rules, count, rng), filters, device)

    @classmethod
    def concatenate(cls, parts: Sequence["States"]) -> "States":
        """Several batches as one, with the filters that follow them all."""
        if len(parts) == 1:
            return parts[0]
        shared = [network for network in parts[0].likelihoods if all(network in part.likelihoods for part in parts)]
        likelihoods = {network: torch.cat([part.likelihoods[network] for part in parts]) for network in shared}
        return cls(parts[0].rules, torch.cat([part.games for part in parts]), likelihoods)

    def __len__(self) -> int:
        return len(self.games)

    def __getitem__(self, rows: slice) -> "States":
        """Some of the states, sharing their memory."""
        return States(
            self.rules, self.games[rows], {network: table[rows] for network, table in self.likelihoods.items()}
        )

    def take(self, rows: Tensor, filters: Filters | None = None) -> "States":
        """Copies of the states in `rows`, which from now on only `filters` follow, if those are given."""
        rows, kept = rows.to(self.games.device), self.likelihoods if filters is None else filters
        likelihoods = {net: self.likelihoods[net].index_select(0, rows) for net in kept if net is not None}
        return States(self.rules, self.games.index_select(0, rows), likelihoods)

    def array(self) -> Games:
        return games_array(self.games)

    def new(self, *shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
        """An uninitialised tensor with a row for each game, where the games are."""
        return torch.empty((len(self), *shape), dtype=dtype, device=self.games.device)

    def field(self, name: str) -> Tensor:
        """One of the games' fields of one byte, such as "seat" or "finished"."""
        return self._column(name).long()

    def finish(self, chosen: Tensor) -> None:
        """End the games where `chosen` is true."""
        self._column("finished").masked_fill_(chosen, 1)

    def _column(self, name: str) -> Tensor:
        fields: Any = GAME.fields
        return self.games[:, fields[name][1]]

    def likelihoods_of(self, network: FilterNetwork | None) -> Tensor:
        if network is None:
            return self.new(self.rules.players * self.rules.hand_size, LANES).fill_(1)
        return self.likelihoods[network]

    def move(
        self,
        moves: Tensor,
        auto_reset: bool = False,
        trained: FilterNetwork | None = None,
        next_hand_only: bool = False,
    ) -> Tensor:
        """Make a move in each game, in place, and return the rewards. The last two are as in `update_beliefs`."""
        rewards = self.new(dtype=torch.int64)
        launch(engine.make_moves, self.games, moves, rewards, auto_reset)
        self.update_beliefs(trained, next_hand_only)
        return rewards

    def update_beliefs(self, trained: FilterNetwork | None = None, next_hand_only: bool = False) -> None:
        """Take each filter's step for the last move.

        The filter `trained` also gets the gradient of the cross-entropy of the true cards: those of every hand that the
        mover saw or, with `next_hand_only`, those of the player who moves next.
        """
        scratch = self.new(LANES)
        for network, likelihoods in self.likelihoods.items():
            features = self.new(self.rules.players - 1, public_beliefs.WIDTH, dtype=torch.bfloat16)
            launch(public_beliefs.encode_move, self.games, likelihoods, scratch, features)
            with torch.set_grad_enabled(network is trained):
                log_weights = network(features.to(network.head.weight))
            launch(public_beliefs.update, self.games, likelihoods, scratch, log_weights.detach().exp())
            if network is trained:
                gradients = self.new(*log_weights.shape[1:]).zero_()
                launch(public_beliefs.score_update, self.games, likelihoods, scratch, gradients)
                if next_hand_only:
                    gradients[:, 1:] = 0
                log_weights.backward(gradients.to(log_weights.device) / len(self))


class BeliefTracker:
    """Finds the public belief about any games, by replaying their moves through a filter.

    It keeps the last games that it was given, so when they have only gone on, it replays just the new moves. The result
    is the same either way.
    """

    def __init__(self, rules: Rules, network: FilterNetwork | None) -> None:
        self._rules, self._network = rules, network
        self._copies: States | None = None

    def states_of(self, games: Games) -> States:
        """The states of some games. They share their memory with `games` and with this tracker."""
        rules, network, cpu = self._rules, self._network, torch.device("cpu")
        states = States.start(rules, games, (), cpu)
        if network is None:
            return states
        if self._copies is None or len(self._copies) != len(games):
            self._copies = States.start(rules, rules.blank_games(len(games)), [network], cpu)
        copies, changed = self._copies, states.new(dtype=torch.bool)
        while True:
            launch(engine.catch_up, copies.games, states.games, changed)
            if not changed.any():
                return States(rules, states.games, dict(copies.likelihoods))
            # Every row goes through the network, since its rounding may depend on the shape of the batch.
            waiting = (~changed).nonzero()[:, 0]
            kept = copies.likelihoods[network][waiting]
            copies.update_beliefs()
            copies.likelihoods[network][waiting] = kept
