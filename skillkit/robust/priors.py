"""What is believed of a player before their throws are seen."""

import math

import numpy as np
from numpy.typing import NDArray

from ..kernels.styles import FAVOURITES, FLIPS, LEVEL, LOG_LAMBDA, NO_PLAN, PLAN, RUNG, SCALE, SOFTMAX
from ..throws import ONE_OFF
from .batch import Batch, Index
from .rungs import LEVELS, RUNG_STEP

# Where no league is known. The shape's and the offset's spreads are in units of σ; the others are of logarithms.
SPREADS = {"shape": 0.1, "lambda": 1.0, "offset": 0.12}
CHANCES = {"none": 0.3, "best": 0.2, "flip": 0.1, "deceptive": 0.1, "softmax": 0.3, "favourite": 0.15}
_ANOTHER_FAVOURITE = 0.55
_HALF_RATIONAL = 3.0  # λ times the best aim's gain over a random one, about where λ% is a half
_BELIEFS = {0.11: 0.6, 0.7: 0.4}  # spreads of log(believed σ / σ), and their chances


class Priors:
    """For a batch's groups. `spreads` is the best aim's mean gain over a random one, as [group, rung]."""

    def __init__(self, batch: Batch, spreads: NDArray[np.float64]) -> None:
        self._logs = batch.ladder.logs
        league = None if (batch.throws.code == ONE_OFF).any() else batch.setting.domain.league
        self._spreads, self._chances = (league.spreads, league.chances) if league else (SPREADS, CHANCES)
        self.centres = np.zeros((len(batch), LOG_LAMBDA + 1))
        self.centres[:, SCALE] = batch.ladder.centre
        self._log_lambdas = np.log(_HALF_RATIONAL / np.maximum(spreads, 1e-9))
        if league:
            self.centres = batch.mean(league.centres[batch.throws.code])
            self._log_lambdas[:] = self.centres[:, LOG_LAMBDA, None]

    def of_fits(self, groups: Index, style: Index) -> NDArray[np.float64]:
        """`Fits.prior`, whose chance leaves out the rung's."""
        centres = self.centres[groups]
        centres[:, LOG_LAMBDA] = self._log_lambdas[groups, style[:, RUNG]]
        spreads = np.tile([self._spreads[name] for name in ("shape", "lambda", "offset")], (len(style), 1))
        return np.column_stack([centres, spreads, self.log_chances(style)])

    def log_chances(self, style: Index) -> NDArray[np.float64]:
        chances, favourites, planned = self._chances, style[:, FAVOURITES], style[:, PLAN] != NO_PLAN
        plan = np.select(
            [~planned, style[:, PLAN] == SOFTMAX, style[:, LEVEL] > 0, style[:, FLIPS] > 0],
            [chances["none"], chances["softmax"], chances["deceptive"] / (LEVELS - 1), chances["flip"]],
            chances["best"],
        )
        first = np.where(planned, chances["favourite"], 1)
        count = np.where(
            favourites, first * (1 - _ANOTHER_FAVOURITE) * _ANOTHER_FAVOURITE ** (favourites - 1.0), 1 - first
        )
        return np.log(plan * count)

    def log_beliefs(self, rungs: Index, log_sigmas: NDArray[np.float64]) -> NDArray[np.float64]:
        """The log chance that a player with this σ plans on this rung."""
        errors = self._logs[rungs] - log_sigmas.clip(*self._logs[[0, -1]])
        densities = [chance / spread * np.exp(-0.5 * (errors / spread) ** 2) for spread, chance in _BELIEFS.items()]
        return np.asarray(np.log(np.sum(densities, axis=0) * RUNG_STEP / math.sqrt(2 * math.pi) + 1e-6))
