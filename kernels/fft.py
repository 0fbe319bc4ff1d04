"""Gaussian convolution of grids by FFT, through `scipy.fft`. Its back end is FFTW wherever pyFFTW is installed."""

from importlib import import_module
from importlib.util import find_spec

import numpy as np

from .jit import F32_3D, F64_2D


def fft_blur(grids: F32_3D, covariance: F64_2D) -> F32_3D:
    """[grid, row, column]: each grid convolved with a Gaussian, whose covariance is in columns and rows.

    A grid wraps round at its edges, and must be smooth from one node to the next.
    """
    from scipy import fft  # slow to import, and most runs do not need it

    shape = grids.shape[1:]
    across, down = 2 * np.pi * fft.rfftfreq(shape[1]), 2 * np.pi * fft.fftfreq(shape[0])[:, None]
    exponent = covariance[0, 0] * across**2 + 2 * covariance[0, 1] * across * down + covariance[1, 1] * down**2
    gains = np.exp(-0.5 * exponent).astype(np.float32)
    with fft.set_backend(import_module("pyfftw.interfaces.scipy_fft") if find_spec("pyfftw") else "scipy"):
        # One at a time, so that a grid's rounding does not depend on the others.
        return np.array([fft.irfft2(fft.rfft2(grid) * gains, shape) for grid in grids], np.float32)
