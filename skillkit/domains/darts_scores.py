"""darts-scores: what each dart or turn scored, and the target that it was aimed at.

A row's position is that target, and its code is the score.
"""

import math
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError, reject
from ..hypotheses import Hypotheses
from ..kernels.noise import Noise
from ..scores.notation import CODES, INVALID, dart_code, segment_code, target_position, turn_code
from ..throws import absent
from .base import Cells, States
from .darts import DartboardDomain

TARGET_FORMS = "a segment such as T20, D16, S20 or Bull, or a point as 'X Y' in mm"
_NO_DART = "is no dart's score; if the column holds three-dart totals, call it total or pass --column total={}"
# By column, from the most telling.
SCORE_COLUMNS = {
    "segment": (segment_code, "is not a segment such as T20, D16, S5, 25, Bull or Miss"),
    "score": (dart_code, _NO_DART.format("score")),
    "points": (dart_code, _NO_DART.format("points")),
    "total": (turn_code, "is not a total that three darts can score"),
}


class DartsScores(DartboardDomain):
    name = "darts-scores"
    state_columns = ()
    optional_columns = ("target", "aim_x", "aim_y", "remaining")
    hypotheses = Hypotheses(np.geomspace(2, 250, 128), np.ones(1))
    recurring_states = np.arange(CODES, dtype=np.float32)[:, None]

    def __init__(self, rings: str | Sequence[float] = "standard", target: str | None = None) -> None:
        """`target` is for rows that name none."""
        super().__init__(rings)
        self.target = target
        if target is not None and math.isnan(target_position(target, self.rings)[0]):
            raise InputError(f"--target takes {TARGET_FORMS}, not {target!r}")

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"target": self.target}

    def read_states(self, cells: Cells) -> tuple[NDArray[np.int64], States]:
        codes = np.full(cells.rows, INVALID)
        for column, (code, problem) in SCORE_COLUMNS.items():
            given = cells.convert(column, bool, bool)
            codes = np.where(given, cells.convert(column, code, np.int64), codes)
            reject(given & (codes == INVALID), column, problem)
        return codes, absent(cells.rows, np.float32)

    def write_states(self, codes: NDArray[np.int64], states: States) -> NoReturn:
        raise NotImplementedError

    def surface(self, noise: Noise, steepest: float = math.inf) -> NoReturn:
        raise InputError(f"{self.name} is only for estimating from scores; use darts-2d or darts-501")
