"""Exact values of a count-down game played in turns of three darts.

A bust ends the turn and returns to the score at its start. The darts left in hand are forfeited and count as
thrown. So a state is (score at the start of the turn, darts in hand, score), and it depends on the first only through
the value of starting there again. Starts are solved in ascending order, each by policy iteration on that one number.
"""

from typing import NamedTuple

import numpy as np

from .jit import F32_1D, F32_2D, F32_3D, F64_2D, F64_3D, I64_1D, I64_2D, compile_ahead, helper, kernel
from .lanes import LANES, aligned, flush_denormals, lane_max, lane_numbers, load, restore_denormals, splat, where
from .products import multiply_into

TURN = 3  # darts
BUST = -1
_TILE = 8  # states in one product
_SETTLED = 3e-3  # darts; the iteration is Newton's, so a step this small leaves an error of about its square
_MOST_STEPS = 60


class Rules(NamedTuple):
    successors: I64_2D  # [score, outcome]: the score that is left, 0 for a finish, or BUST
    reachable: I64_2D  # [darts in hand, points]: 1 if the turn's earlier darts can score that many
    risky: I64_1D  # [darts in hand]: the highest score from which they can bust
    lowest: int  # score that can be finished


class _Scratch(NamedTuple):
    darts: F64_2D  # [darts in hand, score] in the present turn; with none in hand, at the start of the next
    slopes: F64_2D  # of those against the value of the present start: the chance of coming back to it
    scores: I64_1D  # that wait for a product
    changes: F32_2D  # [waiting state, outcome]
    products: F32_2D  # [waiting state, target]
    last_dart: F32_3D  # [risky score, 2, target]: the expected change without busts, and the chance of a bust


def make_rules(successors: I64_2D, lowest: int) -> Rules:
    scores = np.arange(len(successors))[:, None]
    if np.any((successors > scores) | (successors < BUST) | ((successors > 0) & (successors < lowest))):
        raise ValueError("each outcome must bust, finish or lead to a score that is no higher and can be finished")
    points = np.union1d(0, (scores - successors)[successors != BUST])
    reachable = np.zeros((TURN + 1, (TURN - 1) * points[-1] + 1), np.int64)
    reachable[3, 0] = reachable[2, points] = reachable[1, points + points[:, None]] = 1
    last_risky = np.flatnonzero((successors == BUST).any(axis=1))[-1]
    return Rules(successors, reachable, last_risky + points[-1] * np.arange(-1, TURN), lowest)


def compile_solver_ahead() -> None:
    """Start compiling the kernel of `expected_darts` in another process."""
    compile_ahead(_solve)


def expected_darts(probabilities: F32_2D | F32_3D, rules: Rules, situations: I64_2D | None = None) -> F64_3D:
    """The expected darts to finish with the best aim, as [start of the turn, darts in hand - 1, points so far].

    `probabilities` is [outcome, target], and what it leaves of 1 scores nothing. States that cannot arise get 0.
    With `situations` as [darts in hand, score], `probabilities` has a first axis for the situation.
    """
    scores, outcomes = rules.successors.shape
    if situations is None:
        probabilities, situations = probabilities[None], np.zeros((TURN + 1, scores), np.int64)
    if outcomes != probabilities.shape[1]:
        raise ValueError("the probabilities and the rules have different outcomes")
    scratch = _Scratch(
        darts=np.zeros((TURN + 1, scores)),
        slopes=np.zeros((TURN + 1, scores)),
        scores=np.empty(rules.reachable.shape[1], np.int64),
        changes=aligned(_TILE, outcomes),
        products=aligned(_TILE, probabilities.shape[2]),
        last_dart=aligned(rules.risky[1] + 1, 2, probabilities.shape[2]),
    )
    table = np.zeros((scores, TURN, rules.reachable.shape[1]))
    _solve(probabilities, situations, rules, scratch, table)
    return table


@kernel
def _solve(probabilities: F32_3D, situations: I64_2D, rules: Rules, scratch: _Scratch, table: F64_3D) -> None:
    mode = flush_denormals()
    darts, slopes = scratch.darts, scratch.slopes
    for start in range(rules.lowest, len(table)):
        darts[0, start], slopes[0, start] = darts[0, max(start - 2, 0)], 1.0
        if start > rules.risky[2]:  # where values rise steadily
            darts[0, start] += darts[0, start - 1] - darts[0, max(start - 3, 0)]
        for _ in range(_MOST_STEPS):
            for hand in range(1, TURN + 1):
                for situation in range(len(probabilities)):
                    waiting = _gather(situations[hand], situation, rules, scratch, start, hand)
                    _improve(probabilities[situation], rules, scratch, start, hand, waiting)
            step = (darts[TURN, start] - darts[0, start]) / max(1 - slopes[TURN, start], 1e-9)
            for hand in range(TURN + 1):
                for score in range(max(start - table.shape[2] + 1, 0), start + 1):
                    darts[hand, score] += step * slopes[hand, score]
            if abs(step) < _SETTLED:
                break
        for hand in range(TURN + 1):
            for points in range(min(table.shape[2], start - rules.lowest + 1)):
                slopes[hand, start - points] = 0
                if rules.reachable[hand, points]:
                    table[start, hand - 1, points] = darts[hand, start - points]
        if start <= rules.risky[1]:
            _tabulate_last_dart(probabilities[situations[1, start]], rules, scratch, start)
    restore_denormals(mode)


@helper
def _gather(situations: I64_1D, situation: int, rules: Rules, scratch: _Scratch, start: int, hand: int) -> int:
    """List and count this turn's states with `hand` darts. Those safe from a bust keep their values from before."""
    waiting = 0
    for points in range(min(rules.reachable.shape[1], start - rules.lowest + 1)):
        is_new = rules.reachable[hand, points] and (points == 0 or start - points <= rules.risky[hand])
        if is_new and situations[start - points] == situation:
            scratch.scores[waiting] = start - points
            waiting += 1
    return waiting


@helper
def _improve(probabilities: F32_2D, rules: Rules, scratch: _Scratch, start: int, hand: int, waiting: int) -> None:
    """Aim best in the states that are waiting."""
    outcomes, targets = probabilities.shape
    darts, multiplied = scratch.darts, int(scratch.scores[0] == start) if hand == 1 else waiting
    for index in range(waiting):
        score, row = scratch.scores[index], index % _TILE
        if index < multiplied and row == 0:
            rows = min(_TILE, multiplied - index)
            for ahead in range(rows):
                for outcome in range(outcomes):
                    change, _ = _change(rules, scratch, start, hand, scratch.scores[index + ahead], outcome)
                    scratch.changes[ahead, outcome] = change
            flat = scratch.changes.reshape(-1), probabilities.reshape(-1), scratch.products.reshape(-1)
            multiply_into(*flat, rows, outcomes, targets)
        if index < multiplied:
            plain, busts, loss = scratch.products[row], scratch.products[row], 0.0
        else:
            plain, busts = scratch.last_dart[score, 0], scratch.last_dart[score, 1]
            loss = darts[0, start] - darts[0, score]
        target = _least(plain, busts, loss)
        # Float32 picks the target; its value is redone in float64, so that no error builds up.
        value, slope = 1 + darts[hand - 1, score], scratch.slopes[hand - 1, score]
        for outcome in range(outcomes):
            change, slope_change = _change(rules, scratch, start, hand, score, outcome)
            value += probabilities[outcome, target] * change
            slope += probabilities[outcome, target] * slope_change
        darts[hand, score], scratch.slopes[hand, score] = value, slope


@helper
def _change(rules: Rules, scratch: _Scratch, start: int, hand: int, score: int, outcome: int) -> tuple[float, float]:
    """The darts still needed after an outcome, and their slope, less those after a dart that scores nothing."""
    darts, slopes, after = scratch.darts, scratch.slopes, rules.successors[score, outcome]
    if after == BUST:
        return hand - 1 + darts[0, start] - darts[hand - 1, score], 1 - slopes[hand - 1, score]
    return darts[hand - 1, after] - darts[hand - 1, score], slopes[hand - 1, after] - slopes[hand - 1, score]


@helper
def _tabulate_last_dart(probabilities: F32_2D, rules: Rules, scratch: _Scratch, score: int) -> None:
    """A last dart's value is linear in the cost of a bust, so two rows serve every later start."""
    outcomes, targets = probabilities.shape
    for outcome in range(outcomes):
        scratch.changes[0, outcome], _ = _change(rules, scratch, score, 1, score, outcome)
        scratch.changes[1, outcome] = rules.successors[score, outcome] == BUST
    flat = scratch.changes.reshape(-1), probabilities.reshape(-1), scratch.last_dart[score].reshape(-1)
    multiply_into(*flat, 2, outcomes, targets)


@helper
def _least(first: F32_1D, second: F32_1D, scale: float) -> int:
    """Where first + scale · second is least."""
    least, place = splat(np.inf), splat(0.0)
    for index in range(0, len(first), LANES):
        value = load(first, index) + load(second, index) * scale
        place = where(value < least, lane_numbers() + index, place)
        least = where(value < least, value, least)
    return int(lane_max(where(0 - least < lane_max(0 - least), -1.0, place)))
