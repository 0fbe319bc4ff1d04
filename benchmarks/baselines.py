"""The same work in vectorised NumPy and SciPy, as a careful user of those libraries would write it.

Whatever does not change between throws is prepared once and left out of the timing. Rewards are
sampled at the targets rather than integrated, which is cheaper than what skillkit does.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.signal import fftconvolve
from scipy.stats import multivariate_normal

from ..domains.baseball.domain import AXES, STEP
from ..domains.darts.board import LATTICE, MULTIPLIER, NUMBER_INDEX, POINTS, TARGET_RADIUS, Rings
from ..domains.darts.darts_1d import HALF_WIDTH, TARGET_STEP
from ..hypotheses import Hypotheses
from ..kernels.dartboard import outcomes_at
from ..kernels.noise import Noise

Array = NDArray[Any]
LogLikelihood = Callable[[Array, Array], Array]  # from a state and a position, as [σ, λ]

LINE = np.linspace(-HALF_WIDTH, HALF_WIDTH, round(2 * HALF_WIDTH / TARGET_STEP) + 1)
_AXIS = np.linspace(-TARGET_RADIUS, TARGET_RADIUS, LATTICE.columns)
_PLANE = np.stack(np.meshgrid(_AXIS, _AXIS), axis=-1).reshape(-1, 2)
BOARD = _PLANE[LATTICE.cell]
PLATE = np.stack(np.meshgrid(*AXES), axis=-1).reshape(-1, 2)
_CACHED = 1 << 17  # numbers
_TOLERANCE = 1e-6  # darts; value iteration stops when no value moves by more


def gaussian_taps(sigma: float, longest: int, dimensions: int) -> Array:
    """A Gaussian with σ in grid steps, cut at 5σ or where a grid of side `longest` ends."""
    reach = min(int(np.ceil(5 * sigma)), longest - 1)
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2) / (sigma * np.sqrt(2 * np.pi))
    return taps if dimensions == 1 else np.outer(taps, taps)


def softmax_log_likelihood(hypotheses: Hypotheses, targets: Array, values: Array, position: Array) -> Array:
    """Equation 7 for [σ, target] values. It goes in pieces that stay in the cache, which is the faster way."""
    squares = np.sum((targets - position) ** 2, axis=1)
    together = _CACHED // len(targets)
    out = np.empty((len(values), len(hypotheses.lambdas)))
    for index, sigma in enumerate(hypotheses.sigmas):
        density = np.exp(-0.5 / sigma**2 * squares) / (2 * np.pi * sigma**2) ** (len(position) / 2)
        gaps = values[index] - values[index].max()
        for first in range(0, len(hypotheses.lambdas), together):
            weights = np.multiply.outer(hypotheses.lambdas[first : first + together], gaps)
            np.exp(weights, out=weights)
            out[index, first : first + together] = weights @ density / weights.sum(axis=1)
    return np.log(out + np.finfo(float).tiny)


def darts_1d(hypotheses: Hypotheses) -> LogLikelihood:
    taps = [gaussian_taps(sigma / TARGET_STEP, len(LINE), 1) for sigma in hypotheses.sigmas]

    def log_likelihood(edges: Array, position: Array) -> Array:
        rewards = 1.0 + np.searchsorted(edges, LINE) % 2
        values = np.array([fftconvolve(rewards, kernel, "same") for kernel in taps])
        return softmax_log_likelihood(hypotheses, LINE[:, None], values, position[:1])

    return log_likelihood


def darts_2d(hypotheses: Hypotheses, rings: Rings) -> LogLikelihood:
    taps = [gaussian_taps(sigma / LATTICE.step, len(_AXIS), 2) for sigma in hypotheses.sigmas]
    outcomes = outcomes_at(rings, _PLANE).reshape(len(_AXIS), -1)

    def log_likelihood(board: Array, position: Array) -> Array:
        rewards = (MULTIPLIER * board[NUMBER_INDEX])[outcomes]
        values = np.array([fftconvolve(rewards, kernel, "same").ravel()[LATTICE.cell] for kernel in taps])
        return softmax_log_likelihood(hypotheses, BOARD, values, position)

    return log_likelihood


def ready_values(hypotheses: Hypotheses, values: Array) -> LogLikelihood:
    """For a dartboard state whose [σ, target] values are already known."""
    values = values[:, : len(BOARD)].astype(np.float64)
    return lambda _, position: softmax_log_likelihood(hypotheses, BOARD, values, position)


def baseball(hypotheses: Hypotheses, values: Array) -> LogLikelihood:
    """On the paper's half-inch lattice, for a state whose [σ, z, x] values are already known."""
    values = values.reshape(len(values), -1)
    return lambda _, position: softmax_log_likelihood(hypotheses, PLATE, values, position)


def pitch_values(hypotheses: Hypotheses, rewards: Array) -> Array:
    """From [z, x] rewards on that lattice, which are worth their minimum beyond it."""
    taps = (gaussian_taps(sigma / STEP, len(rewards), 2) for sigma in hypotheses.sigmas)
    return np.array([fftconvolve(rewards - rewards.min(), kernel, "same") for kernel in taps])


def jeeds_update(log_belief: Array, log_likelihood: Array) -> tuple[Array, Array]:
    """Equation 8, and the marginals after it."""
    log_belief += log_likelihood
    belief = np.exp(log_belief - log_belief.max())
    return belief.sum(axis=1), belief.sum(axis=0)


def meeds_update(log_sigma: Array, log_lambda: Array, log_likelihood: Array) -> None:
    """Equations 9 and 10."""
    for belief, other, evidence in ((log_sigma, log_lambda, log_likelihood), (log_lambda, log_sigma, log_likelihood.T)):
        terms = evidence + other
        peaks = terms.max(axis=1)
        belief += peaks + np.log(np.exp(terms - peaks[:, None]).sum(axis=1))
        belief -= belief.max()


def value_iteration(probabilities: Array, successors: Array) -> Array:
    """Expected darts to finish: every state is backed up at once, until the values stop moving."""
    probabilities = np.vstack([probabilities, 1 - probabilities.sum(axis=0, dtype=np.float64)])
    darts = np.zeros(len(successors))
    while True:
        updated = 1 + (darts[successors] @ probabilities).min(axis=1)
        updated[:2] = 0
        if np.abs(updated - darts).max() < _TOLERANCE:
            return updated
        darts = updated


def turns(probabilities: Array, successors: Array) -> Array:
    """Expected darts from the start of a turn, by policy iteration on each start. A successor of -1 is a bust."""
    probabilities = np.vstack([probabilities, 1 - probabilities.sum(axis=0, dtype=np.float64)])
    points = np.unique((np.arange(len(successors))[:, None] - successors)[successors >= 0])
    earlier = {1: np.unique(points + points[:, None]), 2: points, 3: points[:1]}
    darts = np.zeros((4, len(successors) + 1))  # by darts in hand; the last column is for a bust
    for start in range(2, len(successors)):
        returns = np.zeros_like(darts)  # the chance of coming back to this start
        darts[0, start], returns[0, start], returns[:, -1], step = darts[0, start - 1], 1, 1, np.inf
        while abs(step) > np.sqrt(_TOLERANCE):
            darts[:, -1] = darts[0, start] + np.arange(4)
            for hand, scored in earlier.items():
                scores = start - scored[(scored <= start - 2) & ((scored == 0) | (start - scored <= 60 * hand + 1))]
                values = darts[hand - 1, successors[scores]] @ probabilities
                darts[hand, scores], best = 1 + values.min(axis=1), probabilities[:, values.argmin(axis=1)]
                returns[hand, scores] = np.sum(returns[hand - 1, successors[scores]] * best.T, axis=1)
            step = (darts[3, start] - darts[0, start]) / max(1 - returns[3, start], 1e-9)
            darts += step * returns
    return darts[0, :-1]


def aim_map(rings: Rings, sigma: float) -> Array:
    """Expected points at every millimetre of the standard board."""
    axis = np.arange(-TARGET_RADIUS, TARGET_RADIUS + 1)
    points = POINTS[outcomes_at(rings, np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2))]
    return fftconvolve(points.reshape(len(axis), -1), gaussian_taps(sigma, len(axis), 2), "same")


def blur(noise: Noise, side: int) -> Callable[[Array], Array]:
    """The convolution of a square grid with some noise, in float32. Upright noise goes one axis at a time."""
    across, down = (gaussian_taps(sigma, side, 1).astype(np.float32) for sigma in noise[:2])
    if not noise.rho:
        return lambda grid: fftconvolve(fftconvolve(grid, across[None], "same", axes=1), down[:, None], "same", axes=0)
    offsets = np.stack(np.meshgrid(*(np.arange(len(taps)) - len(taps) // 2 for taps in (across, down))), axis=-1)
    kernel = multivariate_normal(cov=noise.covariance).pdf(offsets).astype(np.float32)
    return lambda grid: fftconvolve(grid, kernel, "same")
