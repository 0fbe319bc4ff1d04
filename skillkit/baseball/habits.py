"""How a league's pitchers miss and aim: the robust model's prior, stored with the utility model."""

import json
from typing import NamedTuple

import h5py
import numpy as np
from numpy.typing import NDArray

from ..domains.base import League
from .contexts import ALL_STATES, CONTEXTS, FAMILY, LEFT, STATES, THROWS, memberships

MIRROR = np.array([1, 1, -1, 1, 1])  # a left-hander's ellipse tilts the other way


class Habits(NamedTuple):
    """The fields of `League`, more briefly."""

    centres: NDArray[np.float64]  # [family, 5], for a right-hander
    shifts: NDArray[np.float64]  # [*context, x or y]
    following: float
    slack: float
    spreads: dict[str, float]

    def by_state(self, usage: NDArray[np.float64]) -> League:
        contexts = np.indices(CONTEXTS).reshape(len(CONTEXTS), -1)
        centres = self.centres[contexts[FAMILY]] * np.where(contexts[THROWS, :, None] == LEFT, MIRROR, 1)
        chances = memberships(ALL_STATES[:: STATES[-1]], usage)
        by_code = ((chances @ table).repeat(STATES[-1], axis=0) for table in (centres, self.shifts.reshape(-1, 2)))
        return League(next(by_code), next(by_code), self.following, self.slack, self.spreads)

    def write(self, group: h5py.Group) -> None:
        group.update(centres=self.centres, shifts=self.shifts)
        group.attrs["numbers"] = json.dumps({"following": self.following, "slack": self.slack} | self.spreads)

    @staticmethod
    def read(group: h5py.Group) -> "Habits":
        numbers = json.loads(group.attrs["numbers"])
        if (group["centres"].shape, group["shifts"].shape) != ((CONTEXTS[FAMILY], len(MIRROR)), (*CONTEXTS, 2)):
            raise ValueError("wrong shapes")
        spreads = {name: float(numbers[name]) for name in ("players", "groups", "shape", "offset")}
        following, slack = float(numbers["following"]), float(numbers["slack"])
        habits = Habits(group["centres"][...], group["shifts"][...], following, slack, spreads)
        plausible = np.abs(np.r_[habits.centres.ravel(), habits.shifts.ravel(), following, slack]) < 30
        if not plausible.all() or not all(0 < spread < 30 for spread in spreads.values()):
            raise ValueError("impossible numbers")
        return habits
