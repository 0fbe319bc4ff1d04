from importlib.util import find_spec
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import convolve2d
from scipy.special import ndtr
from scipy.stats import multivariate_normal
from support import generators

from skillkit.kernels.elementary import exp2, exp2_precise, log2, normal_tail
from skillkit.kernels.fft import fft_blur
from skillkit.kernels.jit import F32_1D, F32_2D, kernel
from skillkit.kernels.lanes import LANES, load, store
from skillkit.kernels.products import multiply


def _apply(x: F32_1D, out: F32_2D) -> None:
    for first in range(0, len(x), LANES):
        vector = load(x, first)
        store(out[0], first, exp2(vector))
        store(out[1], first, exp2_precise(vector))
        store(out[2], first, log2(vector))
        store(out[3], first, normal_tail(vector))


apply = kernel(_apply)


@pytest.mark.parametrize(
    ("row", "points", "exact", "tolerance"),
    [
        (0, np.linspace(-120, 120, 4096), np.exp2, {"rtol": 4e-6}),
        (0, np.full(LANES, -1e30), np.exp2, {"rtol": 0}),
        (1, np.linspace(-120, 120, 4096), np.exp2, {"rtol": 3e-7}),
        (2, np.geomspace(1e-30, 1e30, 4096), np.log2, {"rtol": 1e-7, "atol": 1e-6}),
        (3, np.linspace(0, 3, 4096), lambda z: ndtr(-z), {"atol": 2e-7}),
        (3, np.linspace(3, 12, 4096), lambda z: ndtr(-z), {"rtol": 2e-5}),
    ],
)
def test_functions_meet_their_stated_precision(row, points, exact, tolerance):
    points = points.astype(np.float32)
    out = np.empty((4, len(points)), np.float32)
    apply(points, out)
    np.testing.assert_allclose(out[row], exact(points.astype(float)), **tolerance)


@given(generators, st.integers(1, 20), st.integers(1, 70), st.integers(1, 4))
def test_product_is_right_and_each_row_stands_alone(random, rows, depth, vectors):
    left, right = random.random((rows, depth), np.float32), random.random((depth, vectors * LANES), np.float32)
    product = multiply(left, right)
    np.testing.assert_allclose(product, left.astype(float) @ right, rtol=1e-5)
    assert np.array_equal(multiply(left[:1], right), product[:1])


@given(generators, st.integers(8, 30), st.integers(8, 30), st.floats(-0.9, 0.9), st.booleans())
def test_fft_blur_wraps_round(random, rows, columns, rho, with_fftw):
    grid, covariance = random.random((rows, columns), np.float32), np.array([[36, 42 * rho], [42 * rho, 49]])
    offsets = np.stack(np.meshgrid(*[np.arange(-45, 46)] * 2), axis=-1)
    exact = convolve2d(np.pad(grid, 45, "wrap"), multivariate_normal(cov=covariance).pdf(offsets), "valid")
    with patch("skillkit.kernels.fft.find_spec", find_spec if with_fftw else lambda name: None):
        np.testing.assert_allclose(fft_blur(grid[None], covariance)[0], exact, atol=2e-6)
