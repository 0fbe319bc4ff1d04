"""How a league's pitchers miss and aim: the robust model's prior, stored with the utility model."""

import json
from typing import NamedTuple

import h5py
import numpy as np
from numpy.typing import NDArray

from ..domains.base import League
from .contexts import ALL_STATES, CONTEXTS, FAMILY, LEFT, STATES, THROWS, memberships

_SPREADS = ("players", "groups", "shape", "lambda", "offset")
_CHANCES = ("none", "best", "flip", "deceptive", "softmax", "favourite")
MIRROR = np.array([1, 1, -1, 1])  # a left-hander's ellipse tilts the other way


class Habits(NamedTuple):
    """The fields of `League`, more briefly."""

    centres: NDArray[np.float64]  # [family, 4], for a right-hander
    shifts: NDArray[np.float64]  # [*context, x or y]
    following: float
    spreads: dict[str, float]
    chances: dict[str, float]

    def by_state(self, usage: NDArray[np.float64]) -> League:
        contexts = np.indices(CONTEXTS).reshape(len(CONTEXTS), -1)
        centres = self.centres[contexts[FAMILY]] * np.where(contexts[THROWS, :, None] == LEFT, MIRROR, 1)
        chances = memberships(ALL_STATES[:: STATES[-1]], usage)
        by_code = ((chances @ table).repeat(STATES[-1], axis=0) for table in (centres, self.shifts.reshape(-1, 2)))
        return League(next(by_code), next(by_code), self.following, self.spreads, self.chances)

    def write(self, group: h5py.Group) -> None:
        group.update(centres=self.centres, shifts=self.shifts)
        group.attrs["numbers"] = json.dumps({"following": self.following} | self.spreads | self.chances)

    @staticmethod
    def read(group: h5py.Group) -> "Habits":
        numbers = json.loads(group.attrs["numbers"])
        if (group["centres"].shape, group["shifts"].shape) != ((CONTEXTS[FAMILY], 4), (*CONTEXTS, 2)):
            raise ValueError("wrong shapes")
        spreads, chances = ({name: float(numbers[name]) for name in names} for names in (_SPREADS, _CHANCES))
        habits = Habits(group["centres"][...], group["shifts"][...], float(numbers["following"]), spreads, chances)
        plausible = np.abs(np.r_[habits.centres.ravel(), habits.shifts.ravel(), habits.following]) < 30
        if not plausible.all() or not all(0 < number < 30 for number in (spreads | chances).values()):
            raise ValueError("impossible numbers")
        return habits
