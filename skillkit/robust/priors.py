"""What is believed of a player before their throws are seen."""

import math

import numpy as np
from numpy.typing import NDArray

from ..domains.base import CHANCES, SPREADS
from ..kernels.styles import FAVOURITES, FLIPS, GROUP, LEVEL, LOG_LAMBDA, NO_PLAN, PLAN, RUNG, SCALE, SOFTMAX
from ..throws import ONE_OFF
from .batch import Batch, Index
from .rungs import LEVELS, RUNG_STEP

PLAN_KINDS = ("none", "softmax", "deceptive", "flip", "best")
BELIEVED = LOG_LAMBDA + 1  # the last of a league's centres
_ANOTHER = 0.55  # the chance of one more favourite
_HALF_RATIONAL = 3.0  # λ times the best aim's gain over a random one, about where λ% is a half
_KNOWING, _NEAR, _FAR = 0.6, 0.11, 0.7  # the chance of a believed σ near the usual one, and the spreads of its log


class Priors:
    """For a batch's groups. `spreads` is the best aim's mean gain over a random one, as [group, rung]."""

    def __init__(self, batch: Batch, spreads: NDArray[np.float64]) -> None:
        self._ladder = batch.ladder
        league = self._league = None if (batch.throws.code == ONE_OFF).any() else batch.setting.domain.league
        self._spreads, self._chances = (league.spreads, league.chances) if league else (SPREADS, CHANCES)
        self.centres = np.zeros((len(batch), BELIEVED + 1))
        self.centres[:, SCALE] = batch.ladder.centre
        self._log_lambdas = np.log(_HALF_RATIONAL / np.maximum(spreads, 1e-9))
        if league:
            self.centres = batch.mean(league.centres[batch.throws.code])
            self._log_lambdas[:] = self.centres[:, LOG_LAMBDA, None]

    def of_fits(self, style: Index) -> NDArray[np.float64]:
        """`Fits.prior`, whose chance leaves out the rung's."""
        centres = self.centres[style[:, GROUP], :BELIEVED]
        centres[:, LOG_LAMBDA] = self._log_lambdas[style[:, GROUP], style[:, RUNG]]
        spreads = np.tile([self._spreads[name] for name in ("shape", "lambda", "offset")], (len(style), 1))
        plans = np.array([self._chances[kind] / (LEVELS - 1 if kind == "deceptive" else 1) for kind in PLAN_KINDS])
        favourites, first = style[:, FAVOURITES], np.where(style[:, PLAN] == NO_PLAN, 1, self._chances["favourite"])
        so_many = np.where(favourites, first * (1 - _ANOTHER) * _ANOTHER ** (favourites - 1.0), 1 - first)
        return np.column_stack([centres, spreads, np.log(plans[plan_kinds(style)] * so_many)])

    def log_beliefs(self, groups: Index, rungs: Index, log_sigmas: NDArray[np.float64]) -> NDArray[np.float64]:
        """The log chance that a player with this σ plans on this rung."""
        logs = self._ladder.logs
        usual, own = (
            logs[rungs] - log.clip(logs[0], logs[-1]) for log in (self._usual(groups, log_sigmas), log_sigmas)
        )
        density = _KNOWING / _NEAR * np.exp(-0.5 * (usual / _NEAR) ** 2) + (1 - _KNOWING) / _FAR * np.exp(
            -0.5 * (own / _FAR) ** 2
        )
        return np.asarray(np.log(density * RUNG_STEP / math.sqrt(2 * math.pi) + 1e-6))

    def likeliest_rungs(self, groups: Index, log_sigmas: NDArray[np.float64]) -> Index:
        return self._ladder.nearest(self._usual(groups, log_sigmas))

    def _usual(self, groups: Index, log_sigmas: NDArray[np.float64]) -> NDArray[np.float64]:
        """The believed log σ of a player who does as the league does or, without one, knows their own."""
        return self.centres[groups, BELIEVED] if self._league else log_sigmas


def plan_kinds(style: Index) -> Index:
    """Positions in `PLAN_KINDS`."""
    return np.select(
        [style[:, PLAN] == NO_PLAN, style[:, PLAN] == SOFTMAX, style[:, LEVEL] > 0, style[:, FLIPS] > 0], range(4), 4
    )
