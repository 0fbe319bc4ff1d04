"""Slow, obvious float64 versions of everything that skillkit does quickly."""

import math

import numpy as np
from matplotlib.path import Path
from scipy.special import logsumexp, ndtr, softmax
from scipy.stats.qmc import MultivariateNormalQMC

NUMBERS = [20, 1, 18, 4, 13, 6, 10, 15, 2, 17, 3, 19, 7, 16, 8, 11, 14, 9, 12, 5, 25]
RINGS = (6.35, 15.9, 99, 107, 162, 170)
LINE = np.linspace(-10, 10, 2001)


def segment(x, y, rings=RINGS):
    """The index into a board's numbers, and the multiplier."""
    radius = math.hypot(x, y)
    if radius <= rings[1]:
        return 20, 2 if radius <= rings[0] else 1
    wedge = int((math.degrees(math.atan2(x, y)) + 9) % 360 // 18)
    if radius > rings[5]:
        return wedge, 0
    return wedge, 2 if radius > rings[4] else 3 if rings[2] < radius <= rings[3] else 1


def score(x, y, board=NUMBERS):
    number, multiplier = segment(x, y)
    return board[number] * multiplier


def after_dart(remaining, number, multiplier):
    left = remaining - NUMBERS[number] * multiplier
    return left if left >= 2 or (left == 0 and multiplier == 2) else remaining


def outcome_probabilities(aim, sigma, rings=RINGS):
    """By outcome: the radial integral in closed form, and the midpoint rule in angle."""
    angles = np.radians((np.arange(20 * 2000) + 0.5) * 18 / 2000 - 9)
    along = aim[0] * np.sin(angles) + aim[1] * np.cos(angles)
    across = np.exp(-(aim[0] ** 2 + aim[1] ** 2 - along**2) / (2 * sigma**2))
    z = (np.array([0, *rings])[:, None] - along) / sigma
    radial = np.diff(along * ndtr(z) / (sigma * math.sqrt(2 * math.pi)) - np.exp(-(z**2) / 2) / (2 * math.pi), axis=0)
    by_ring = (radial * across).reshape(6, 20, -1).sum(axis=2) * 2 * math.pi / len(angles)
    singles, doubles = [*(by_ring[2] + by_ring[4]), by_ring[1].sum()], [*by_ring[5], by_ring[0].sum()]
    return np.array([*singles, *doubles, *by_ring[3]])


def step_values(edges, sigma, aims=LINE):
    bounds = np.array([-10, *(edge for edge in edges if not math.isnan(edge)), 10], float)
    chances = np.diff(ndtr((bounds[:, None] - aims) / sigma), axis=0)
    return (1 + np.arange(len(chances)) % 2) @ chances


def best_step_aim(edges, sigma):
    """By the chance of missing the top reward, which keeps its precision on a plateau."""
    z = (np.array([-np.inf, -10, *edges, 10, np.inf])[:, None] - LINE) / sigma
    chances = np.where(z[:-1] > 0, -np.diff(ndtr(-z), axis=0), np.diff(ndtr(z), axis=0))
    return LINE[(np.r_[2, 1 - np.arange(len(edges) + 1) % 2, 2] @ chances).argmin()]


def value_iteration(probabilities, successors):
    throws = np.zeros(len(successors))
    stay = 1 - probabilities.sum(axis=0)
    live = (successors != np.arange(len(successors))[:, None]).any(axis=1)
    while True:
        updated = live * (1 + throws[successors] @ probabilities + np.outer(throws, stay)).min(axis=1)
        if np.abs(updated - throws).max() < 1e-10:
            return updated
        throws = updated


def turn_values(probabilities, successors, lowest):
    """Expected darts by (score when the turn began, darts in hand, score). A successor of -1 is a bust."""
    chances = np.vstack([probabilities, 1 - probabilities.sum(axis=0)])
    values = {}

    def needed(start, hand, score):
        return 0 if score == 0 else values.get((start, hand, score) if hand else (score, 3, score), 0)

    for start in range(lowest, len(successors)):
        before = -1
        while abs(needed(start, 3, start) - before) > 1e-9:
            before = needed(start, 3, start)
            for hand in (1, 2, 3):
                for score in range(lowest, start + 1):
                    lefts = [*successors[score], score]
                    after = [hand - 1 + before if left < 0 else needed(start, hand - 1, left) for left in lefts]
                    values[start, hand, score] = 1 + (after @ chances).min()
    return values


def log_density(targets, sigma, throw):
    """`targets` is [target, dimension]."""
    squares = np.sum((targets - throw[: targets.shape[1]]) ** 2, axis=1)
    return -squares / (2 * sigma**2) - targets.shape[1] * math.log(sigma * math.sqrt(2 * math.pi))


def log_likelihood(targets, values, sigma, lambdas, throw):
    """Equation 7, by λ."""
    logits = np.outer(lambdas, values)
    return logsumexp(logits + log_density(targets, sigma, throw), axis=1) - logsumexp(logits, axis=1)


def jeeds(log_likelihoods):
    """The σ and λ marginals after each [σ, λ] log likelihood."""
    joint = softmax(np.cumsum(log_likelihoods, axis=0), axis=(1, 2))
    return joint.sum(axis=2), joint.sum(axis=1)


def meeds(log_likelihoods):
    log_sigma, log_lambda = np.zeros(log_likelihoods.shape[1]), np.zeros(log_likelihoods.shape[2])
    beliefs = []
    for step in log_likelihoods:
        log_sigma = log_sigma + logsumexp(step + log_lambda, axis=1)
        log_lambda = log_lambda + logsumexp(step + log_sigma[:, None], axis=0)
        log_sigma, log_lambda = log_sigma - log_sigma.max(), log_lambda - log_lambda.max()
        beliefs.append((softmax(log_sigma), softmax(log_lambda)))
    return tuple(map(np.array, zip(*beliefs, strict=True)))


def focal_log_likelihood(focal, sigmas, throw):
    return np.array([logsumexp(log_density(focal, sigma, throw)) - math.log(len(focal)) for sigma in sigmas])


def rationality(values, softmax_lambda):
    return (softmax(softmax_lambda * values) @ values - values.mean()) / (values.max() - values.mean())


def expected_rewards(reward, aims, covariance, random):
    """By quasi-random sampling of `reward(x, y)`."""
    misses = MultivariateNormalQMC(np.zeros(2), covariance, seed=random).random(1 << 15)
    return np.array([reward(*(aim + misses).T).mean() for aim in aims])


def in_polygon(corners, x, y):
    return Path(corners).contains_points(np.column_stack([x, y]))
