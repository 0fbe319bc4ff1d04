"""A Metropolis sampler for a practice drill: which of a list of targets it visits, how often, and with what noise.

    p(x) = (1 − ε) Σ_k w_k noise(x − target_k − offset) / Σ_k w_k + ε outlier(x),
    noise = (1 − tail) N(0, C) + tail N(0, TAIL_SCALE² C).

Each weight w_k is one of `WEIGHTS`, the first of which is 0. A sweep tries to switch each target on or off, to swap it
with a neighbour and to change its weight, and then moves each continuous parameter by a random step.
"""

import math
from typing import NamedTuple

import numpy as np

from ..elementary import LN_2, LOG2_E, exp2, log2
from ..jit import F32_1D, F32_2D, F64_1D, F64_2D, I64_1D, I64_2D, helper, kernel
from ..lanes import LANES, aligned, flush_denormals, lane_sum, load, maximum, restore_denormals, splat, store
from ..noise import TAIL_SCALE

WEIGHTS = np.array([0, 1, 0.15, 0.4, 2.5, 7])
# The parameters. The noise's are those of `kernels/mixture/model_spec.py`. The offset is in units of the noise's
# scale, a negative TAIL stands for none, and OUTLIERS is the log odds of ε.
LOG_SCALE, LOG_ASPECT, SHEAR, OFFSET_X, OFFSET_Y, TAIL, OUTLIERS, PARAMETERS = range(8)
X, Y, PRECISION, OUTLIER_DENSITY, MASK, ROWS = range(6)  # of the throws; PRECISION is 1 / (the throw's noise scale)²
_WIDE = TAIL_SCALE**-2


class Board(NamedTuple):
    """The targets, and the log prior of their weights as a sum of terms that each depend on one count."""

    targets: F64_2D
    neighbours: I64_2D  # [target, some nearby targets]
    families: I64_1D  # each target's
    by_family: F64_2D  # [family, how many of its targets are in use]
    by_level: F64_2D  # [index into WEIGHTS, how many targets have it]
    means: F64_1D  # of the parameters' normal priors
    sds: F64_1D


class Chain(NamedTuple):
    """The state after each sweep. Row 0 is the start."""

    parameters: F64_2D
    levels: I64_2D  # [sweep, target]: indices into WEIGHTS
    log_joint: F64_1D
    entropy: F64_1D  # the sum over targets of that of being on or off, given all else


class _Terms(NamedTuple):
    """What the densities need of the parameters, which change far less often than the weights do."""

    offset_x: float
    offset_y: float
    x_factor: float
    y_factor: float
    shear: float
    tail: float
    outliers: float
    peak: float  # of the density of one target, times 2π


def sample(throws: F32_2D, board: Board, parameters: F64_1D, levels: I64_1D, steps: F64_1D, uniforms: F64_2D) -> Chain:
    """Run a sweep for each row of `uniforms`, which has 2 numbers for each parameter and 5 for each target.

    `steps` has the longest step of each parameter. With no sweeps, the chain has the start's log joint density.
    """
    rows = len(uniforms) + 1
    chain = Chain(np.tile(parameters, (rows, 1)), np.tile(levels, (rows, 1)), np.zeros(rows), np.zeros(rows))
    counts = np.zeros(len(board.by_family) + len(WEIGHTS), np.int64)
    _sample(throws, board, steps, uniforms, chain, aligned(2, throws.shape[1]), counts)
    return chain


@kernel
def _sample(
    throws: F32_2D, board: Board, steps: F64_1D, uniforms: F64_2D, chain: Chain, sums: F32_2D, counts: I64_1D
) -> None:
    mode = flush_denormals()
    theta, levels, targets = chain.parameters[-1], chain.levels[-1], len(board.targets)
    current, log_joint = 0, -np.inf  # `sums[current]` has Σ w_k noise(x − target_k) for each throw
    terms = _terms_of(theta)
    counts[len(board.by_family)] = targets
    for target in range(targets):
        _recount(board, target, 0, levels[target], counts)
    for sweep in range(len(chain.log_joint)):
        # The first move changes nothing, and clears the rounding errors of the sums.
        for move in range(1 + (PARAMETERS + 3 * targets if sweep else 0)):
            index, target = move - 1, (move - 1 - PARAMETERS) // 3
            kind, other, old, old_other, before, threshold = (index - PARAMETERS) % 3, 0, 0, 0, 0.0, 0.0
            if index < PARAMETERS:
                if move:
                    before, threshold = theta[index], uniforms[sweep - 1, 2 * index]
                    theta[index] += steps[index] * (2 * uniforms[sweep - 1, 2 * index + 1] - 1) ** 3
                    terms = _terms_of(theta)
            else:
                draws = uniforms[sweep - 1, 2 * PARAMETERS + 5 * target :]
                other = board.neighbours[target, int(draws[3] * board.neighbours.shape[1])] if kind == 1 else target
                old, old_other, threshold = levels[target], levels[other], draws[kind]
                new = _propose(kind, old, old_other, draws[4])
                if new == old:
                    continue
                _set_level(board, other, old, levels, counts)
                _set_level(board, target, new, levels, counts)
            source, trial, anew = sums[current], sums[1 - current], index < OUTLIERS
            for at in range(0, len(trial), LANES):
                store(trial, at, splat(0.0) if anew else load(source, at))
            for each in range(targets if anew else (index != OUTLIERS) * (1 + (other != target))):
                changed = each if anew else other if each else target
                was = 0 if anew else old_other if each else old
                if levels[changed] != was:
                    _add(throws, terms, board.targets[changed], WEIGHTS[levels[changed]] - WEIGHTS[was], trial)
            proposed = _log_joint(throws, board, theta, terms, trial, counts)
            gain = proposed - log_joint
            if index >= PARAMETERS and kind == 0 and abs(gain) < 20:
                chain.entropy[sweep] += math.log1p(math.exp(gain)) - gain / (1 + math.exp(-gain))
            if not move or gain > math.log(threshold):
                current, log_joint = 1 - current, proposed
            elif index < PARAMETERS:
                theta[index] = before
                terms = _terms_of(theta)
            else:
                _set_level(board, other, old_other, levels, counts)
                _set_level(board, target, old, levels, counts)
        chain.log_joint[sweep] = log_joint
        for index in range(PARAMETERS):
            chain.parameters[sweep, index] = theta[index]
        for target in range(targets):
            chain.levels[sweep, target] = levels[target]
    restore_denormals(mode)


@helper
def _propose(kind: int, level: int, neighbours_level: int, uniform: float) -> int:
    """A target's next level: switched on or off, its neighbour's, or any that is on. Each proposal is symmetric."""
    if kind == 0:
        return 1 - level if level < 2 else level
    if kind == 1:
        return neighbours_level
    return 1 + int(uniform * (len(WEIGHTS) - 1)) if level else 0


@helper
def _set_level(board: Board, target: int, level: int, levels: I64_1D, counts: I64_1D) -> None:
    _recount(board, target, levels[target], level, counts)
    levels[target] = level


@helper
def _recount(board: Board, target: int, old: int, new: int, counts: I64_1D) -> None:
    """Update `counts`, which has the targets in use in each family, and then the targets at each level."""
    counts[board.families[target]] += (new > 0) - (old > 0)
    counts[len(board.by_family) + old] -= 1
    counts[len(board.by_family) + new] += 1


@helper
def _terms_of(theta: F64_1D) -> _Terms:
    scale, aspect, tail = math.exp(theta[LOG_SCALE]), math.exp(theta[LOG_ASPECT]), min(max(theta[TAIL], 0.0), 0.5)
    outliers = 1 / (1 + math.exp(-theta[OUTLIERS]))
    x, y, peak = scale * theta[OFFSET_X], scale * theta[OFFSET_Y], (1 - outliers) * math.exp(-2 * theta[LOG_SCALE])
    return _Terms(x, y, 1 / (scale * aspect), aspect / scale, theta[SHEAR], tail, outliers, peak)


@helper
def _add(throws: F32_2D, terms: _Terms, target: F64_1D, weight: float, sums: F32_1D) -> None:
    """Add a target's weighted density, without the normalising constant, to each throw's sum."""
    x, y, tail = target[0] + terms.offset_x, target[1] + terms.offset_y, terms.tail
    for at in range(0, len(sums), LANES):
        u = (load(throws[X], at) - x) * terms.x_factor
        v = (load(throws[Y], at) - y) * terms.y_factor - u * terms.shear
        bits = maximum((u * u + v * v) * load(throws[PRECISION], at) * (-0.5 * LOG2_E), -600.0)
        density = exp2(maximum(bits, -100.0)) * (weight * (1 - tail))
        if tail:
            density += exp2(bits * _WIDE) * (weight * tail * _WIDE)
        store(sums, at, load(sums, at) + density)


@helper
def _log_joint(throws: F32_2D, board: Board, theta: F64_1D, terms: _Terms, sums: F32_1D, counts: I64_1D) -> float:
    families, total, log_prior = len(board.by_family), 0.0, 0.0
    for level in range(1, len(WEIGHTS)):
        total += WEIGHTS[level] * counts[families + level]
    if not total:
        return -np.inf
    for family in range(families):
        log_prior += board.by_family[family, counts[family]]
    for level in range(len(WEIGHTS)):
        log_prior += board.by_level[level, counts[families + level]]
    for index in range(PARAMETERS):
        log_prior -= 0.5 * ((theta[index] - board.means[index]) / board.sds[index]) ** 2
    peak, outliers, bits = terms.peak / (2 * math.pi * total), terms.outliers, splat(0.0)
    for at in range(0, len(sums), LANES):
        aimed = maximum(load(sums, at), 0.0) * load(throws[PRECISION], at) * peak
        bits += log2(aimed + load(throws[OUTLIER_DENSITY], at) * outliers + 1e-30) * load(throws[MASK], at)
    return lane_sum(bits) * LN_2 + log_prior
