"""AXE: a belief over σ, from how far throws land from the likely targets (section 5)."""

import math
from abc import abstractmethod

import numpy as np
from numpy.typing import NDArray

from ..evidence import Evidence, Need
from ..kernels.beliefs import sigma_updates
from ..kernels.focal import focal_log_likelihoods
from ..model import Model
from .base import BayesianEstimator, Weights, normalise


class _Axe(BayesianEstimator):
    """A share β of throws is aimed at the likely targets; the rest land anywhere."""

    need = Need.BEST_TARGETS

    def __init__(self, model: Model, groups: int, trace: bool, beta: float = 1.0) -> None:
        super().__init__(model, groups, trace)
        self._log_sigma = np.zeros((groups, len(model.hypotheses.sigmas)))
        self._log_stray = math.log((1 - beta) / beta / model.domain.region.area) if beta < 1 else -math.inf

    @abstractmethod
    def _log_likelihoods(self, positions: NDArray[np.float64], best_aims: NDArray[np.float64]) -> NDArray[np.float64]:
        """[throw, σ] for an aimed throw, given the best aims as [σ, throw, x or y]."""

    def update_beliefs(self, evidence: Evidence) -> dict[str, Weights]:
        variant = type(self).__name__
        if variant not in evidence.shared:  # it is the same for every β
            best_aims = evidence.best_aims.take(evidence.rows, axis=1)
            evidence.shared[variant] = self._log_likelihoods(evidence.throws.position, best_aims)
        aimed = evidence.shared[variant]
        return {"sigma": sigma_updates(aimed, self._log_stray, evidence.throws.group, self._log_sigma)}

    def posteriors(self) -> dict[str, Weights]:
        return {"sigma": normalise(self._log_sigma)}


class FocalAxe(_Axe):
    """The player picks any hypothesis's best target, or one of the domain's focal points, at random (equation 3)."""

    def _log_likelihoods(self, positions: NDArray[np.float64], best_aims: NDArray[np.float64]) -> NDArray[np.float64]:
        domain = self.model.domain
        fixed = np.broadcast_to(domain.focal_points[:, None], (len(domain.focal_points), *positions.shape))
        focal = np.concatenate([fixed, best_aims]) if len(fixed) else best_aims
        return focal_log_likelihoods(positions, focal, self.model.hypotheses.sigmas, len(domain.axes), domain.focal_gap)


class RationalAxe(_Axe):
    """The player always picks the best target for their own σ (section 5.2)."""

    def _log_likelihoods(self, positions: NDArray[np.float64], best_aims: NDArray[np.float64]) -> NDArray[np.float64]:
        sigmas = self.model.hypotheses.sigmas
        misses = best_aims - positions
        squares = np.einsum("std,std->ts", misses, misses)
        return np.subtract(-len(self.model.domain.axes) * np.log(sigmas), squares / (2 * sigmas**2), order="C")
