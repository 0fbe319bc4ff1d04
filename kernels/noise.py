"""Execution noise: a Gaussian, round or elliptical."""

import math
from typing import NamedTuple

import numpy as np

from .jit import F64_2D

TAIL_SCALE = 2.5  # how much wider than the rest a heavy tail's misses are


class Noise(NamedTuple):
    sigma_x: float
    sigma_y: float
    rho: float = 0.0

    @staticmethod
    def round(sigma: float) -> "Noise":
        return Noise(float(sigma), float(sigma))

    @staticmethod
    def from_covariance(covariance: F64_2D) -> "Noise":
        across, up = np.sqrt(covariance.diagonal()).tolist()
        return Noise(across, up, float(covariance[0, 1]) / (across * up))

    @property
    def sigma(self) -> float:
        """The root of the mean of the two variances."""
        return math.sqrt((self.sigma_x**2 + self.sigma_y**2) / 2)

    @property
    def covariance(self) -> F64_2D:
        shared = self.rho * self.sigma_x * self.sigma_y
        return np.array([[self.sigma_x**2, shared], [shared, self.sigma_y**2]])

    @property
    def narrowest(self) -> float:
        """The standard deviation along the minor axis."""
        return math.sqrt(np.linalg.eigvalsh(self.covariance)[0])

    def scaled(self, factor: float) -> "Noise":
        return Noise(self.sigma_x * factor, self.sigma_y * factor, self.rho)

    def misses(self, normals: F64_2D) -> F64_2D:
        """[throw, x or y] misses from standard normal draws of that shape."""
        return normals @ np.linalg.cholesky(self.covariance).T
