"""darts-201 and darts-501: reach exactly zero, on a double, in the fewest darts (section 8.1.3).

The paper's game goes one dart at a time, and a bust cancels that dart alone. darts-501 also has the real game,
in turns of three darts, for advice and for input that numbers its darts.
"""

import math
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...kernels.dartboard import outcomes_at
from ...kernels.noise import Noise
from ...kernels.play import Policy, play_darts
from ...kernels.targets import Targets, pad_targets
from ...kernels.turns import BUST, TURN, compile_solver_ahead
from ...support.defaults import DEFAULT_METHOD
from ...support.errors import InputError, reject
from ...support.table_cache import cached_table
from ...support.wording import counted
from ...throws import Throws, no_states
from ..base import Advisor, Domain, Objective, SequentialDomain, States, Steps, Surface
from ..region import Positions
from ..schema import Cells
from .averages import LegAverages
from .base import DartboardDomain, implausible_in_mm
from .board import FINE_STEP, board_targets, outcome_probabilities
from .checkout_advice import DartByDartAdvisor, TurnAdvisor
from .checkouts import CheckoutSurface, DartByDart, Turns
from .game import BEST_DART, LEG, MAX_START, Game
from .legs import Legs
from .notation import INVALID, dart_code, segment_code
from .observed import Darts, codes_of, outcomes_of
from .player import Player
from .state_ids import ids_of, numbers_of, scores_of
from .surfaces import TurnSurface

_BULL = 50


def _in_another_unit(positions: Positions, state_ids: NDArray[np.int64]) -> bool:
    scores = scores_of(state_ids)
    is_practice = np.all(scores == scores[:1]) or np.mean(scores == _BULL) > 0.5
    return implausible_in_mm(positions, may_aim_at_bull=bool(is_practice))


class Darts01(DartboardDomain, SequentialDomain):
    """A game that counts down to zero."""

    schema = replace(DartboardDomain.schema, in_another_unit=_in_another_unit)
    objective = Objective("darts", "to finish", minimise=True)
    state_columns = ("remaining",)

    def __init__(self, rings: str | Sequence[float], game: Game) -> None:
        super().__init__(rings)
        self.game, self.start, self.in_rule, self.out_rule = game, game.start, game.in_rule, game.out_rule
        self.aiming = replace(self.aiming, strata=self._strata)
        self.display = LegAverages(self.rings, game, self.darts)
        self._scores = np.arange(game.lowest, game.start + 1)
        self.recurring_states = self._scores_by_id(0).astype(np.float32)[:, None]
        left = game.successors
        self.successors = np.where(left == BUST, np.arange(len(left))[:, None], left)  # [remaining, outcome or miss]

    @property
    def advisor(self) -> Advisor:
        return DartByDartAdvisor(self)

    def darts(self, throws: Throws) -> Darts:
        """Each throw's score before it, number in its turn, and outcome."""
        remaining = scores_of(throws.state_id)
        outcomes = outcomes_of(codes_of(throws.observed, outcomes_at(self.rings, throws.position)), remaining)
        return Darts(throws.group, remaining, numbers_of(throws.state_id), outcomes)

    def read_states(self, cells: Cells) -> tuple[NDArray[np.int64], States]:
        return ids_of(self.read_scores(cells, self.game.lowest, self.start)), no_states(cells.rows)

    def read_scores(self, cells: Cells, lowest: int, highest: int) -> NDArray[np.int64]:
        remaining = cells.numbers("remaining")
        possible = (remaining >= lowest) & (remaining <= highest) & (remaining % 1 == 0)
        problem = f"is not a possible score: {self.name} takes whole numbers from {lowest} to {highest}"
        reject(~possible, "remaining", problem)
        return remaining.astype(np.int64)

    def write_states(self, state_ids: NDArray[np.int64], states: States) -> dict[str, NDArray[Any]]:
        return {"remaining": scores_of(state_ids)}

    def typical_states(self) -> States:
        return self.recurring_states[ids_of(self._scores)]

    def _scores_by_id(self, last_number: int) -> NDArray[np.int64]:
        """The score of each id that this game needs. An id between them that it cannot have gets the nearest score."""
        state_ids = np.arange(ids_of(self._scores, last_number).max() + 1)
        return scores_of(state_ids).clip(self.game.lowest, self.start)

    def _strata(self, state_ids: NDArray[np.int64]) -> NDArray[np.int64]:
        """Each state's stratum: finishing, setting up, or scoring."""
        return np.searchsorted([BEST_DART, self.game.best_finish], scores_of(state_ids))

    def surface(self, noise: Noise, steepest: float = math.inf) -> CheckoutSurface:
        probabilities = self.probabilities(noise)
        solved = DartByDart.solve(probabilities, self.successors)
        return CheckoutSurface(self.targets, self.lattice, probabilities, solved)

    def player_surface(self, player: Player) -> Surface:
        return self.checkout_surface(player)

    def checkout_surface(self, player: Player) -> CheckoutSurface:
        """A surface on the fine targets. The game is solved on the usual ones, then again with the best fine ones."""
        targets, lattice = board_targets(FINE_STEP, self.rings.reach)
        probabilities = player.mixed(lambda noise: outcome_probabilities(self.rings, noise, targets, lattice))

        def solved_on(columns: NDArray[Any]) -> CheckoutSurface:
            solved = DartByDart.solve(probabilities.take(pad_targets(columns), axis=1), self.successors)
            return CheckoutSurface(targets, lattice, probabilities, solved)

        usual = np.flatnonzero((targets.x % self.lattice.step == 0) & (targets.y % self.lattice.step == 0))
        states = np.array(self.game.checkout_scores, np.float32)[:, None]
        return solved_on(np.union1d(usual, solved_on(usual).best_targets(states)))

    def steps(self, before: NDArray[np.int64], state_ids: NDArray[np.int64], positions: Positions) -> Steps:
        remaining, previous = scores_of(state_ids), scores_of(before)
        # Real games are forgiven: up to two darts may go unrecorded, and a bust may undo a whole turn.
        scored = (remaining <= previous) & (remaining >= previous - TURN * BEST_DART)
        bust = (previous <= BEST_DART + 1) & (remaining > previous) & (remaining <= previous + 2 * BEST_DART)
        ends = self.successors[remaining, outcomes_at(self.rings, positions)] == 0
        # A gap in the darts' numbers was forfeited by a bust, or thrown and not recorded.
        dart, dart_before = numbers_of(state_ids), numbers_of(before)
        lapses = np.where((dart > 0) & (dart_before > 0), (dart - dart_before - 1) % TURN, 0)
        return Steps(begins=remaining == self.start, follows=scored | bust, ends=ends, lapses=lapses)

    def play(
        self, targets: Targets, policy: Policy, state_id: int | None, uniforms: NDArray[np.float64], noise: Positions
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        moves = ids_of(np.where(self.successors == 0, self.start, self.successors)[self._scores_by_id(0)])
        first = int(ids_of(np.array(self.start))) if state_id is None else state_id
        return play_darts(targets, policy, np.array(self.rings), moves, first, uniforms, noise)

    def game_length(self, surface: Surface) -> float:
        assert isinstance(surface, CheckoutSurface)
        return float(surface.value_function.darts_to_finish[self.start])


class Darts201(Darts01):
    name = "darts-201"

    def __init__(self, rings: str | Sequence[float] = "standard") -> None:
        super().__init__(rings, Game(201))


def _read_segments(cells: Cells) -> NDArray[np.float32]:
    """The code of each row's segment, or else of its points, or NaN. notation.py has the codes."""
    segments = cells.convert("segment", segment_code, np.int64)
    codes = np.where(segments == INVALID, cells.convert("points", dart_code, np.int64), segments)
    return np.where(codes == INVALID, np.nan, codes).astype(np.float32)[:, None]


class Darts501(Darts01):
    """Any start, with any rule for opening and finishing. A row may give its `segment`, with or without a position."""

    name = "darts-501"
    schema = replace(
        Darts01.schema, optional_columns=("dart",), read_observed=_read_segments, takes_unlocated="segment"
    )
    option_names = ("rings", "start", "in_rule", "out_rule")

    def __init__(
        self,
        rings: str | Sequence[float] = "standard",
        start: int = LEG,
        in_rule: str = "straight",
        out_rule: str = "double",
    ) -> None:
        super().__init__(rings, Game.of(start, in_rule, out_rule))

    def settings(self) -> dict[str, Any]:
        return super().settings() | self.game.settings() | ({"segments": True} if self.estimators else {})

    def compile_ahead(self) -> None:
        compile_solver_ahead()

    def for_unlocated(self) -> Domain:
        domain = copy(self)
        domain.estimators = {DEFAULT_METHOD: "skillkit.estimators.segments.estimator:SegmentsEstimator"}
        return domain

    @property
    def advisor(self) -> Advisor:
        return TurnAdvisor(self)

    def read_states(self, cells: Cells) -> tuple[NDArray[np.int64], States]:
        """Any game's scores are read, since the input may yet show that it is of another game."""
        scores, darts = self.read_scores(cells, 1, MAX_START), cells.numbers("dart")
        reject(~np.isnan(darts) & ~np.isin(darts, (1, 2, 3)), "dart", "is not a dart's place in its turn: 1, 2 or 3")
        return ids_of(scores, np.nan_to_num(darts).astype(np.int64)), no_states(cells.rows)

    def for_input(self, counts: NDArray[np.int64]) -> tuple[Domain, list[str]]:
        state_ids = np.flatnonzero(counts)
        if (highest := scores_of(state_ids).max()) > self.start:
            raise InputError(f"a score of {highest} is above the start of {self.start}; set the game with --start")
        if scores_of(state_ids).min() < self.game.lowest:
            raise InputError("a score of 1 cannot be finished; if it could in this game, pass --out-rule straight")
        if not numbers_of(state_ids).any():
            return self, []
        note = "The darts are numbered, so the game is taken in turns of three, and a bust ends the turn."
        if unnumbered := int(counts[state_ids[numbers_of(state_ids) == 0]].sum()):
            note += f" Without a number, in {counted(unnumbered, 'row')}, each of the three is as likely."
        return Darts501InTurns(self.rings, **self.game.settings()), [note]

    def player_surface(self, player: Player) -> Surface:
        return TurnSurface(Legs(self.rings, self.game, player))


class Darts501InTurns(Darts501):
    """501 in turns of three. A row does not say how its turn began, so a bust returns to the row's own score."""

    def __init__(self, rings: str | Sequence[float] = "standard", **game: Any) -> None:
        super().__init__(rings, **game)
        scores = self._scores_by_id(TURN)
        self.recurring_states = _turn_states(scores, -numbers_of(np.arange(len(scores))) % (TURN + 1))

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"turns": True}

    def typical_states(self) -> States:
        """One dart for each score, since that does as well as all three."""
        return self.recurring_states[ids_of(self._scores, 1 + np.arange(len(self._scores)) % TURN)]

    def surface(self, noise: Noise, steepest: float = math.inf) -> CheckoutSurface:
        probabilities = self.probabilities(noise)

        def solve() -> NDArray[np.float64]:
            return Turns.solve(probabilities, self.game).table[:, :, : BEST_DART + 1].copy()

        is_round = noise == Noise.round(noise.sigma_x)  # as on a grid of hypotheses; other noises do not recur
        table = cached_table(solve, "turns", self.rings, self.game, float(noise.sigma_x)) if is_round else solve()
        return CheckoutSurface(self.targets, self.lattice, probabilities, Turns(table, self.game))


def _turn_states(scores: NDArray[Any], hands: NDArray[np.int64]) -> States:
    return np.column_stack([scores, hands, scores]).astype(np.float32)
