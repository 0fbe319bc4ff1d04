"""darts-201 and darts-501: reach exactly zero, on a double, in the fewest darts (section 8.1.3).

The game goes one dart at a time: a bust cancels that dart alone.
"""

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ..errors import reject
from ..kernels.dartboard import MISS, outcomes_at
from ..kernels.noise import Noise
from ..kernels.play import Policy, play_darts
from ..kernels.products import multiply
from ..kernels.targets import Lattice, Targets
from ..kernels.value_iteration import expected_throws
from .base import Cells, Positions, SequentialDomain, States, Steps, Surface, Values
from .board import MULTIPLIER, NUMBER_INDEX, STANDARD_NUMBERS
from .darts import DartboardDomain, implausible_in_mm

LOWEST = 2  # the smallest score that can be finished; a state's code is its score less this
_BEST_DART = 60
_BULL = 50


class Darts01(DartboardDomain, SequentialDomain):
    start: ClassVar[int]
    value_unit = "darts"
    state_columns = ("remaining",)

    def __init__(self, rings: str | Sequence[float] = "standard") -> None:
        super().__init__(rings)
        self.recurring_states = np.arange(LOWEST, self.start + 1, dtype=np.float32)[:, None]
        remaining = np.arange(self.start + 1)[:, None]
        left = remaining - MULTIPLIER * STANDARD_NUMBERS[NUMBER_INDEX]
        counts = (left >= LOWEST) | ((left == 0) & (MULTIPLIER == 2))
        self.successors = np.where(counts, left, remaining)  # [remaining, outcome or miss]

    def read_states(self, cells: Cells) -> tuple[NDArray[np.int64], States]:
        remaining = cells.numbers("remaining")
        possible = (remaining >= LOWEST) & (remaining <= self.start) & (remaining % 1 == 0)
        problem = f"is not a possible score: {self.name} takes whole numbers from {LOWEST} to {self.start}"
        reject(~possible, "remaining", problem)
        return remaining.astype(np.int64) - LOWEST, np.empty((len(remaining), 0), np.float32)

    def write_states(self, codes: NDArray[np.int64], states: States) -> dict[str, NDArray[Any]]:
        return {"remaining": codes + LOWEST}

    def in_another_unit(self, positions: Positions, codes: NDArray[np.int64]) -> bool:
        return implausible_in_mm(positions, may_aim_at_bull=bool(np.mean(codes + LOWEST == _BULL) > 0.5))

    def situations(self, codes: NDArray[np.int64]) -> NDArray[np.int64]:
        """Finishing, setting up, and scoring."""
        return np.searchsorted([_BEST_DART, 2 * _BEST_DART + _BULL], self.recurring_states[codes, 0])

    def surface(self, noise: Noise, steepest: float = math.inf) -> "CheckoutSurface":
        probabilities, successors = self.probabilities(noise), self.successors[:, :MISS].copy()
        darts = expected_throws(probabilities, successors)
        return CheckoutSurface(self.targets, self.lattice, probabilities, successors, darts)

    def steps(self, before: NDArray[np.int64], codes: NDArray[np.int64], positions: Positions) -> Steps:
        remaining, previous = codes + LOWEST, before + LOWEST
        # Real games are forgiven: up to two darts may go unrecorded, and a bust may undo a whole turn.
        scored = (remaining <= previous) & (remaining >= previous - 3 * _BEST_DART)
        bust = (previous <= _BEST_DART + 1) & (remaining > previous) & (remaining <= previous + 2 * _BEST_DART)
        ends = self.successors[remaining, outcomes_at(self.rings, positions)] == 0
        return Steps(begins=remaining == self.start, follows=scored | bust, ends=ends)

    def play(
        self, targets: Targets, policy: Policy, code: int | None, uniforms: NDArray[np.float64], noise: Positions
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        moves = np.where(self.successors == 0, self.start, self.successors)[LOWEST:] - LOWEST
        first = self.start - LOWEST if code is None else code
        return play_darts(targets, policy, np.array(self.rings), moves, first, uniforms, noise)

    def game_length(self, surface: Surface) -> float:
        assert isinstance(surface, CheckoutSurface)
        return float(surface.darts_to_finish[self.start])


class Darts201(Darts01):
    name = "darts-201"
    start = 201


class Darts501(Darts01):
    name = "darts-501"
    start = 501


class CheckoutSurface(Surface):
    """Equation 15's action values, as the darts that a throw is expected to save: 1 at the best target."""

    def __init__(
        self,
        targets: Targets,
        lattice: Lattice,
        probabilities: NDArray[np.float32],
        successors: NDArray[np.int64],
        darts: NDArray[np.float64],
    ) -> None:
        self.targets, self.lattice = targets, lattice
        self.darts_to_finish = darts  # by remaining score
        self._probabilities = probabilities
        self._saved = (darts[:, None] - darts[successors]).astype(np.float32)

    def values(self, states: States) -> Values:
        return multiply(self._saved[states[:, 0].astype(np.int64)], self._probabilities)
