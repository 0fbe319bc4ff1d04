"""What every estimator does: take throws in order, and say what it believes."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..evidence import Evidence, Need, Sink
from ..kernels.beliefs import summarise
from ..model import Model

Estimates = dict[str, NDArray[Any]]  # by record field; a field that a method does not give is absent
Weights = NDArray[np.float32]  # [row, hypothesis], unnormalised


class Estimator(ABC):
    """One method's state for a number of groups, such as players."""

    need = Need.NOTHING
    sink: Sink | None = None  # for a method that takes likelihoods in any order
    gives_lambda = False
    without_estimate: str = ""  # why a group may get none

    def __init__(self, model: Model, groups: int, trace: bool) -> None:
        self.model, self.trace = model, trace

    @abstractmethod
    def update(self, evidence: Evidence) -> Estimates:
        """Take throws sorted by group. With `trace`, return the estimates after each.

        Calls that share no group may run at the same time.
        """

    @abstractmethod
    def estimates(self, posteriors: dict[str, Weights]) -> Estimates:
        """One row per group, given what `posteriors` returned."""

    def posteriors(self) -> dict[str, Weights]:
        """Probabilities per group, under `sigma`, `lambda` or `joint`."""
        return {}


class BayesianEstimator(Estimator):
    """Starts from a uniform prior over the hypotheses."""

    @abstractmethod
    def update_beliefs(self, evidence: Evidence) -> dict[str, Weights]:
        """The `sigma` marginal after each throw, and the `lambda` one if the method has it."""

    def update(self, evidence: Evidence) -> Estimates:
        marginals = self.update_beliefs(evidence)
        return self._summarise(marginals) if self.trace else {}

    def estimates(self, posteriors: dict[str, Weights]) -> Estimates:
        return self._summarise(posteriors)

    def _summarise(self, marginals: dict[str, Weights]) -> Estimates:
        hypotheses = self.model.hypotheses
        axes = {
            "sigma": (hypotheses.sigmas, hypotheses.sigma_bounds),
            "lambda": (hypotheses.lambdas, hypotheses.lambda_bounds),
        }
        return {
            name + suffix: column
            for name in axes.keys() & marginals.keys()
            for suffix, column in zip(
                ("", "_map", "_low", "_high"), summarise(marginals[name], *axes[name]), strict=True
            )
        }


def normalise(logs: NDArray[np.float64]) -> Weights:
    """Probabilities from each group's log belief."""
    axes = tuple(range(1, logs.ndim))
    weights = np.exp((logs - logs.max(axis=axes, keepdims=True)).clip(-200).astype(np.float32, order="C"))
    weights /= weights.sum(axis=axes, keepdims=True)
    return weights
