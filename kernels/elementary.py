"""Exponentials, logarithms and the normal tail on whole vectors."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from .jit import helper
from .lanes import Lanes, fraction, scale_by_floor, splat, split_exponent

LOG2_E = math.log2(math.e)
LN_2 = math.log(2)
NEGLIGIBLE = -1e30  # the log of nothing; unlike -inf it survives subtraction


def _fit(function: Callable[[Any], Any], degree: int, low: float, high: float) -> tuple[float, ...]:
    """Coefficients of a near-minimax polynomial, highest power first."""
    series = Chebyshev.interpolate(function, degree, domain=(low, high))
    return tuple(series.convert(kind=Polynomial).coef[::-1].tolist())


def _scaled_tail(squeezed: float) -> float:
    z = (1 / squeezed - 1) / _SQUEEZE
    return math.erfc(z / math.sqrt(2)) / 2 * math.exp(z * z / 2) / squeezed


TAIL_REACH = 13.0  # standard deviations; the normal tail beyond underflows float32
_SQUEEZE = 0.3
_EXP2 = _fit(np.exp2, 4, 0, 1)
_EXP2_PRECISE = _fit(np.exp2, 5, 0, 1)
_LOG2 = _fit(lambda x: np.log2(x + 1.5), 7, -0.5, 0.5)
_TAIL = _fit(np.vectorize(_scaled_tail), 7, 1 / (1 + _SQUEEZE * TAIL_REACH), 1)


@helper
def _polynomial(x: Lanes, coefficients: tuple[float, ...]) -> Lanes:
    value = splat(coefficients[0])
    for power in range(1, len(coefficients)):
        value = value * x + coefficients[power]
    return value


@helper
def exp2(z: Lanes) -> Lanes:
    """2^z for z < 127, within 4e-6 of its value; zero below 2^-126."""
    return scale_by_floor(_polynomial(fraction(z), _EXP2), z)


@helper
def exp2_precise(z: Lanes) -> Lanes:
    """`exp2` to float32 precision."""
    return scale_by_floor(_polynomial(fraction(z), _EXP2_PRECISE), z)


@helper
def log2(x: Lanes) -> Lanes:
    """The logarithm of a positive number, within 1e-6."""
    exponent, mantissa = split_exponent(x)
    return exponent + _polynomial(mantissa - 1.5, _LOG2)


@helper
def bell(distance: Lanes, sigma: float) -> Lanes:
    """exp(-distance² / 2σ²)."""
    return exp2_precise(distance * distance * (-0.5 * LOG2_E / (sigma * sigma)))


@helper
def normal_tail(z: Lanes) -> Lanes:
    """P(Z > z) for z ≥ 0, with relative precision all the way out."""
    squeezed = 1.0 / (z * _SQUEEZE + 1.0)
    return bell(z, 1.0) * squeezed * _polynomial(squeezed, _TAIL)
