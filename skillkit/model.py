"""A domain under a grid of hypotheses, with the tables that they imply."""

import zlib
from functools import cached_property

import numpy as np
from numpy.random import default_rng
from numpy.typing import NDArray

from .domains.base import Domain, States, Surface
from .hypotheses import Hypotheses
from .kernels.noise import Noise
from .throws import ONE_OFF, Throws
from .workers import Workers


class Model:
    def __init__(self, domain: Domain, hypotheses: Hypotheses, workers: Workers) -> None:
        self.domain, self.hypotheses, self.workers = domain, hypotheses, workers

    @cached_property
    def surfaces(self) -> list[Surface]:
        """One for each σ."""
        steepest = self.hypotheses.lambdas[-1]
        return self.workers.map(lambda sigma: self.domain.surface(Noise.round(sigma), steepest), self.hypotheses.sigmas)

    @property
    def key(self) -> tuple[object, ...]:
        """What the model's tables depend on."""
        grids = self.hypotheses.sigmas.tolist(), self.hypotheses.lambdas.tolist()
        return self.domain.name, self.domain.settings(), grids, self._probe

    @cached_property
    def _probe(self) -> int | None:
        """A checksum of some values unless our own settings fix them: a user's code may change between runs."""
        domain = self.domain
        if type(domain).__module__.startswith("skillkit.") and domain.settings():
            return None
        states = domain.typical_states() if len(domain.recurring_states) else domain.draw_states(default_rng(0), 8)
        return zlib.crc32(domain.surface(Noise.round(self.hypotheses.sigmas[0])).values(states).tobytes())

    def states(self, throws: Throws) -> States:
        """Each throw's state, recurring or not."""
        one_off: NDArray[np.bool_] = throws.code == ONE_OFF
        if one_off.all():
            return throws.state
        states = self.domain.recurring_states[throws.code]
        return np.where(one_off[:, None], throws.state, states) if one_off.any() else states
