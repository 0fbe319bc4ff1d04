"""The likelihood of a throw aimed at one of a few focal targets, chosen at random."""

import math

import numpy as np

from .elementary import LN_2, LOG2_E, exp2, log2
from .jit import Double1, Double2, Double3, Single1, kernel
from .lanes import LANES, aligned, flush_denormals, load, padded, restore_denormals, splat, store


def focal_log_likelihoods(throws: Double2, focal: Double3, sigmas: Double1, dimensions: int) -> Double2:
    """log of the mean over targets of φ(throw - target; σ), as [throw, σ]; `focal` is [target, throw, x or y]."""
    curvatures = -0.5 / sigmas**2
    log_scales = -dimensions * np.log(sigmas * math.sqrt(2 * math.pi)) - math.log(len(focal))
    rates = np.resize(curvatures * LOG2_E, padded(len(sigmas))).astype(np.float32)
    out = np.empty((len(throws), len(sigmas)))
    _focal(throws, focal, curvatures, log_scales, rates, np.empty(len(focal)), aligned(len(rates)), out)
    return out


@kernel
def _focal(
    throws: Double2,
    focal: Double3,
    curvatures: Double1,
    log_scales: Double1,
    rates: Single1,
    squares: Double1,
    sums: Single1,
    out: Double2,
) -> None:
    mode = flush_denormals()
    for throw in range(len(throws)):
        nearest = np.inf
        for target in range(len(focal)):
            dx, dy = throws[throw, 0] - focal[target, throw, 0], throws[throw, 1] - focal[target, throw, 1]
            squares[target] = dx * dx + dy * dy
            nearest = min(nearest, squares[target])
        for first in range(0, len(rates), LANES):
            total = splat(0.0)
            for square in squares:
                total += exp2(load(rates, first) * (square - nearest))
            store(sums, first, log2(total) * LN_2)
        for sigma in range(len(curvatures)):
            out[throw, sigma] = curvatures[sigma] * nearest + log_scales[sigma] + sums[sigma]
    restore_denormals(mode)
