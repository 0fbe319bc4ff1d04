"""The value of every millimetre of the board for one dart, given what each of its outcomes is worth."""

import math
from abc import abstractmethod
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ...kernels.convolution import region_probabilities
from ...kernels.noise import Noise
from ...kernels.targets import make_targets
from ...kernels.turns import BUST
from ..base import States, Surface, Values
from ..coarse import CoarseGrid
from .board import FINE_STEP, Rings, board_targets, quadrature
from .legs import Legs
from .player import Player
from .two_player import turn_ends

_SMOOTH = 4  # steps to a σ, from which on a coarse grid is quicker


class FineSurface(Surface):
    """For a single state, it is quicker to integrate the outcomes' values than each of their regions."""

    def __init__(self, rings: Rings, player: Player) -> None:
        self.targets, self.lattice = board_targets(FINE_STEP, rings.reach)
        self._rings, self._player = rings, player

    @abstractmethod
    def outcome_values(self, state: States) -> NDArray[np.float64]:
        """What each outcome is worth in one state, the miss last. More is better."""

    def noise_scale(self, state: States) -> float:
        return 1.0

    def values(self, states: States) -> Values:
        """Less the value of a miss."""
        return np.vstack(
            [
                self._player.mixed(partial(self._mean, self.outcome_values(state)), self.noise_scale(state))
                for state in states
            ]
        )

    def expected_values(self, states: States, values: Values) -> NDArray[np.float64]:
        return np.asarray(values + np.array([self.outcome_values(state)[-1:] for state in states]))

    def _mean(self, worth: NDArray[np.float64], noise: Noise) -> Values:
        points, areas, outcomes = quadrature(self._rings, noise.narrowest)
        rule = points, areas * (worth - worth[-1])[outcomes], np.zeros_like(outcomes)
        if noise.narrowest < _SMOOTH * FINE_STEP:
            return region_probabilities(self.targets, self.lattice, noise, *rule)
        second = np.full(2, noise.narrowest / math.sqrt(2))
        coarse = CoarseGrid(self.targets, self.lattice, second, second)
        nodes = make_targets(np.stack(np.meshgrid(coarse.x, coarse.y), axis=-1).reshape(-1, 2))
        first = Noise.from_covariance(noise.covariance - np.diag(second**2))
        values = region_probabilities(nodes, coarse.lattice(), first, *rule)
        return coarse.second_blur()(coarse.grids(values), np.zeros(1, np.float32))


class TurnSurface(FineSurface):
    """The darts needed to finish. A state is the score, the darts in hand, and the score when the turn began."""

    def __init__(self, legs: Legs) -> None:
        super().__init__(legs.rings, legs.player)
        self._legs = legs

    def noise_scale(self, state: States) -> float:
        return float(self._player.scales[self._legs.situations[int(state[1]), int(state[0])]])

    def outcome_values(self, state: States) -> NDArray[np.float64]:
        return np.asarray(-1 - self._legs.turns.prospects(state[None])[1][0])

    def expected_values(self, states: States, values: Values) -> NDArray[np.float64]:
        return -super().expected_values(states, values)


class WinSurface(TurnSurface):
    """The chance of winning the leg, from `leg_chances`. An opponent whose score is not given is level."""

    def __init__(self, legs: Legs, chances: NDArray[np.float64], opponent_remaining: int | None) -> None:
        super().__init__(legs)
        self._chances, self._opponent_remaining = chances, opponent_remaining

    def outcome_values(self, state: States) -> NDArray[np.float64]:
        score, hand, start = state.astype(np.int64).tolist()
        ends = turn_ends(self._legs, self._chances, start, self._opponent_remaining or start)
        values, _ = self._legs.best_turn(ends, np.full_like(ends, ends[start]), score)
        left = self._legs.game.successors[score]
        return np.asarray(np.where(left == BUST, ends[start], values[hand - 1, left]))

    def expected_values(self, states: States, values: Values) -> NDArray[np.float64]:
        return FineSurface.expected_values(self, states, values).clip(0, 1)
