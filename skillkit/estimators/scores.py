"""The posterior of a player's noise, given only what their darts scored and where they were aimed.

Tibshirani, Price and Taylor maximise this likelihood by EM. A grid of noises gives it outright, and intervals too.
"""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from ..domains.darts_scores import DartsScores
from ..errors import InputError
from ..evidence import Evidence
from ..model import Model
from ..scores.chances import ACROSS, RHOS, SHAPE_LOG_PRIOR, STRAY_LOG_PRIOR, UP, dart_chances, log_chances
from ..scores.notation import CODES
from .base import BayesianEstimator, Estimates, Weights, normalise

MAX_TARGETS = 100
_GROUPS_AT_ONCE = 512


class FromScores(BayesianEstimator):
    def __init__(self, model: Model, groups: int, trace: bool) -> None:
        super().__init__(model, groups, trace)
        assert isinstance(model.domain, DartsScores)
        self._rings, self._groups = model.domain.rings, groups
        # By target: arrays of [group · CODES + code, how often].
        self._tallies: dict[tuple[float, float], list[NDArray[np.int64]]] = defaultdict(list)
        self._shapes = np.zeros((groups, 3))

    def update_beliefs(self, evidence: Evidence) -> dict[str, Weights]:
        throws = evidence.throws
        targets, which = np.unique(throws.position.round(1) @ [1, 1j], return_inverse=True)
        for number, target in enumerate(targets.tolist()):
            cells = (throws.group * CODES + throws.code)[which == number]
            self._tallies[target.real + 0.0, target.imag + 0.0].append(np.array(np.unique(cells, return_counts=True)))
            if len(self._tallies) > MAX_TARGETS:
                raise InputError(f"the scores have over {MAX_TARGETS} different targets, which is the limit")
        return {}

    def posteriors(self) -> dict[str, Weights]:
        sigmas = self.model.hypotheses.sigmas
        prior = SHAPE_LOG_PRIOR[:, None] + STRAY_LOG_PRIOR

        def table(target: tuple[float, float]) -> tuple[NDArray[np.int64], ...]:
            cells, counts = np.hstack(self._tallies[target])
            groups, codes = np.divmod(cells, CODES)
            seen, columns = np.unique(codes, return_inverse=True)
            return groups, columns, counts, log_chances(dart_chances(self._rings, target, sigmas), seen)  # type: ignore[return-value]

        tables = self.model.workers.map(table, sorted(self._tallies))
        by_sigma = np.empty((self._groups, len(sigmas)), np.float32)

        def solve(first: int) -> None:
            size = min(_GROUPS_AT_ONCE, self._groups - first)
            logs = np.tile(prior, (size, len(sigmas), 1, 1))
            for groups, columns, counts, chances in tables:
                tally, here = np.zeros((size, len(chances))), (groups >= first) & (groups < first + size)
                np.add.at(tally, (groups[here] - first, columns[here]), counts[here])
                logs += (tally @ chances).reshape(logs.shape)
            weights = normalise(logs)
            joint = weights[..., 0] + weights[..., 1]
            by_sigma[first : first + size] = joint.sum(axis=2)
            self._shapes[first : first + size] = joint.sum(axis=1) @ np.column_stack([ACROSS**2, UP**2, RHOS])

        self.model.workers.each(solve, range(0, self._groups, _GROUPS_AT_ONCE))
        return {"sigma": by_sigma}

    def estimates(self, posteriors: dict[str, Weights]) -> Estimates:
        estimates = super().estimates(posteriors)
        sigma_x, sigma_y = estimates["sigma"] * np.sqrt(self._shapes[:, :2].T)
        return estimates | {"sigma_x": sigma_x, "sigma_y": sigma_y, "rho": self._shapes[:, 2]}
