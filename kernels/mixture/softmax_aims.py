"""A softmax policy under elliptical noise: the paper's equation 7, with the moments that its scores need.

With the advantage A(t) = value(t) − max value of each target t in the throw's state,

    π(t) ∝ exp(λ A(t)),    q(t) ∝ π(t) exp(−(u² + v²) / 2),    ∂ log p / ∂ log λ = λ (E_q[A] − E_π[A]),

where (u, v) is the throw's whitened residual from t, so that q is the posterior of its aim.
"""

import math
from typing import Annotated, Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from ..elementary import LOG2_E, exp2
from ..jit import F32_1D, F32_2D, F64_1D, F64_3D, I64_1D, helper, kernel
from ..lanes import (
    LANES,
    Lanes,
    aligned,
    any_lane,
    flush_denormals,
    lane_sum,
    load,
    registers,
    restore_denormals,
    splat,
    store,
)
from ..targets import Targets
from .model_spec import Fits
from .packed import COVARIATE, INVERSE_SCALE, STATE_X, UNSHIFTED_X, WARP, Packed
from .residuals import DENSITY, FOURTH, HALF_BITS, LAMBDA_SCORE, LOG_SUM, UU, UV, VV, U, V, Whitening, whiten, whitening

_CUTOFF = -26.0  # in bits; smaller terms are skipped, which leaves such a throw to the outlier component

# One throw under one fit, with its column in `Packed` and in the work table.
TASK = np.dtype([(name, np.int64) for name in ("fit", "packed_column", "column", "stratum", "state")], align=True)
Tasks = Annotated[NDArray[Any], numba.from_dtype(TASK)[::1]]


class _Policy(NamedTuple):
    log_weights: F32_1D
    active: I64_1D  # where the vectors that carry weight start


def _make_policy(targets: Targets) -> _Policy:
    return _Policy(aligned(len(targets.x)), np.empty(len(targets.x) // LANES, np.int64))


def softmax_moments(
    targets: Targets, advantages: F32_2D, packed: Packed, fits: Fits, table: F32_2D, moments: bool, tasks: Tasks
) -> None:
    """Fill in each task's column of the work table; without `moments`, only LOG_SUM. `advantages` is by state."""
    _moments(targets, advantages, packed, fits, table, moments, tasks, _make_policy(targets))


@kernel
def _moments(
    targets: Targets,
    advantages: F32_2D,
    packed: Packed,
    fits: Fits,
    table: F32_2D,
    moments: bool,
    tasks: Tasks,
    policy: _Policy,
) -> None:
    mode = flush_denormals()
    columns, count, total, mean_advantage = packed.columns, 0, 1.0, 0.0
    lambda_, unscaled = 0.0, Whitening(0.0, 0.0, 0.0)
    for index in range(len(tasks)):
        task = tasks[index]
        fit, advantage, at = fits[task.fit], advantages[task.state], task.packed_column
        if index == 0 or task.fit != tasks[index - 1].fit or task.state != tasks[index - 1].state:
            lambda_, unscaled = math.exp(fit.log_lambda), whitening(fit)
            count, total, mean_advantage = _weigh(targets, advantage, lambda_, policy)
        inverse_scale = columns[INVERSE_SCALE, at]
        white = Whitening(unscaled.x_factor * inverse_scale, unscaled.y_factor * inverse_scale, unscaled.shear)
        stratum, x_row = fit.strata[task.stratum], UNSHIFTED_X if fit.population else STATE_X
        x = columns[x_row, at] - stratum.offset[0] - stratum.slope[0] * columns[COVARIATE, at]
        y = columns[x_row + 1, at] - stratum.offset[1] - stratum.slope[1] * columns[COVARIATE, at]
        xx, xy, yx, yy = 1.0, 0.0, 0.0, 1.0
        if fit.population:
            warp = columns[WARP:, at]
            xx, xy, yx, yy = warp[0], warp[1], warp[2], warp[3]
        # The whitened residual is linear in the target.
        u0, v0 = _whiten_point(white, x, y)
        (ux, vx), (uy, vy) = _whiten_point(white, xx, yx), _whiten_point(white, xy, yy)
        sums = registers(DENSITY)
        for first in policy.active[:count]:
            at_x, at_y = load(targets.x, first), load(targets.y, first)
            u, v = u0 - at_x * ux - at_y * uy, v0 - at_x * vx - at_y * vy
            square = u * u + v * v
            bits = load(policy.log_weights, first) - square * HALF_BITS
            if any_lane(bits > _CUTOFF):
                term = exp2(bits)
                sums[LOG_SUM] += term
                if not moments:
                    continue
                term_u, term_v = term * u, term * v
                sums[U] += term_u
                sums[V] += term_v
                sums[UU] += term_u * u
                sums[UV] += term_u * v
                sums[VV] += term_v * v
                sums[FOURTH] += term * square * square
                sums[LAMBDA_SCORE] += term * load(advantage, first)
        normaliser, column = max(lane_sum(sums[LOG_SUM]), 1e-30), task.column
        for moment in range(DENSITY):
            table[moment, column] = lane_sum(sums[moment]) / normaliser
        table[LOG_SUM, column] = math.log2(normaliser / total)
        table[LAMBDA_SCORE, column] = lambda_ * (table[LAMBDA_SCORE, column] - mean_advantage)
    restore_denormals(mode)


@helper
def _whiten_point(white: Whitening, x: float, y: float) -> tuple[Lanes, Lanes]:
    return whiten(white, splat(x), splat(y))


@helper
def _weigh(targets: Targets, advantage: F32_1D, lambda_: float, policy: _Policy) -> tuple[int, float, float]:
    """Fill in `policy`. Returns how many vectors carry weight, their total weight, and the mean advantage."""
    count, total, weighted = np.uint64(0), splat(0.0), splat(0.0)
    for first in range(0, len(advantage), LANES):
        bits = load(advantage, first) * (lambda_ * LOG2_E) + load(targets.log_weight, first)
        store(policy.log_weights, first, bits)
        policy.active[count] = first
        count += np.uint64(any_lane(bits > _CUTOFF))
    for first in policy.active[:count]:
        weight = exp2(load(policy.log_weights, first))
        total += weight
        weighted += weight * load(advantage, first)
    return int(np.int64(count)), lane_sum(total), lane_sum(weighted) / lane_sum(total)


def softmax_draws(
    targets: Targets, advantages: F32_2D, states: I64_1D, lambdas: F64_1D, phases: F64_1D, draws: int
) -> F64_3D:
    """[row, draw, x or y]: aims at evenly spaced quantiles of each row's softmax, shifted by its phase in [0, 1)."""
    aims = np.empty((len(states), draws, 2))
    _draws(targets, advantages, states, lambdas, phases, aims, _make_policy(targets), aligned(LANES))
    return aims


@kernel
def _draws(
    targets: Targets,
    advantages: F32_2D,
    states: I64_1D,
    lambdas: F64_1D,
    phases: F64_1D,
    aims: F64_3D,
    policy: _Policy,
    weights: F32_1D,
) -> None:
    mode = flush_denormals()
    draws = aims.shape[1]
    for row in range(len(states)):
        count, total, _ = _weigh(targets, advantages[states[row]], lambdas[row], policy)
        spacing, below, drawn = 0.9999 * total / draws, 0.0, 0
        for first in policy.active[:count]:
            vector = exp2(load(policy.log_weights, first))
            if below + lane_sum(vector) <= (drawn + phases[row]) * spacing:
                below += lane_sum(vector)
                continue
            store(weights, 0, vector)
            for lane in range(LANES):
                below += weights[lane]
                while drawn < draws and below > (drawn + phases[row]) * spacing:
                    aims[row, drawn, 0], aims[row, drawn, 1] = targets.x[first + lane], targets.y[first + lane]
                    drawn += 1
    restore_denormals(mode)
