"""MEEDS: separate beliefs over σ and λ, each updated with the other (section 6.3)."""

import numpy as np

from ..evidence import Evidence, Need
from ..kernels.beliefs import meeds_updates
from ..model import Model
from .base import BayesianEstimator, Weights, normalise


class Meeds(BayesianEstimator):
    need = Need.LIKELIHOODS
    gives_lambda = True

    def __init__(self, model: Model, groups: int, trace: bool) -> None:
        super().__init__(model, groups, trace)
        self._log_sigma = np.zeros((groups, len(model.hypotheses.sigmas)))
        self._log_lambda = np.zeros((groups, len(model.hypotheses.lambdas)))

    def update_beliefs(self, evidence: Evidence) -> dict[str, Weights]:
        by_sigma, by_lambda = meeds_updates(
            evidence.relative, evidence.offset, evidence.rows, evidence.throws.group, self._log_sigma, self._log_lambda
        )
        return {"sigma": by_sigma, "lambda": by_lambda}

    def posteriors(self) -> dict[str, Weights]:
        return {"sigma": normalise(self._log_sigma), "lambda": normalise(self._log_lambda)}
