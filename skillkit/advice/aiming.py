"""`skillkit.aim`: from a noise and a state to the best targets."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from itertools import islice
from typing import Any

import numpy as np

from ..defaults import DEFAULT_TOP
from ..domains import make_domain
from ..domains.base import Domain, States
from ..domains.checkouts import CheckoutSurface
from ..domains.darts_01 import Darts01
from ..errors import InputError, check_range
from ..images import image_path, save_figure
from ..kernels.noise import Noise
from ..results.stored import Record
from .checkout_table import checkout_table
from .maps import AimMap, Landscape
from .situation import read_situation

MAX_TOP = 1000
MAX_RHO = 0.95


class Advice:
    """Where one player should aim in one state."""

    def __init__(self, domain: Domain, noise: Noise, state: States | None, title: str, top: int) -> None:
        """Without a state, in a count-down game, the advice is a checkout table and the map is the opening's."""
        self.domain, self.noise, self._title, self._top = domain, noise, title, top
        self._surface = domain.fine_surface(noise)
        self._table: list[Record] = []
        if state is None:
            assert isinstance(domain, Darts01) and isinstance(self._surface, CheckoutSurface)
            self._table, state = checkout_table(domain, self._surface), domain.checkout_states()[:1]
        self._state = state

    def __repr__(self) -> str:
        return f"<skillkit.Advice: {self._title}>"

    @property
    def map(self) -> AimMap:
        """Every target's expected value."""
        return self._landscape.map

    def records(self) -> list[Record]:
        """The best targets, best first; or the rows of a checkout table."""
        return self._table or self._best()

    def plot(self, path: str | os.PathLike[str], force: bool = False) -> None:
        """Save the map as PNG, SVG or PDF."""
        destination = image_path(path, force)
        from .heat_map import heat_map  # Matplotlib is slow to import

        outline = self.domain.outline(self._state)
        save_figure(partial(heat_map, self.domain, self.map, outline, self._best(), self._title), destination)

    @cached_property
    def _landscape(self) -> Landscape:
        return Landscape(self.domain, self._surface, self._state)

    def _best(self) -> list[Record]:
        return list(islice(self._landscape.peaks(self.noise.narrowest), self._top))


def aim(
    domain: str | os.PathLike[str] | Domain | None = None,
    sigma: float | Sequence[float] | None = None,
    *,
    rho: float = 0.0,
    remaining: int | None = None,
    darts: int | None = None,
    state: Mapping[str, Any] | None = None,
    top: int = DEFAULT_TOP,
    rings: str | Sequence[float] | None = None,
) -> Advice:
    """Find the best targets for a player.

    Args:
        domain: As in `estimate`.
        sigma: The execution noise: one number, or two for across and up.
        rho: The correlation of the misses across and up.
        remaining: The score in darts-201 or darts-501. Without it the advice is a whole checkout table.
        darts: How many are in hand in darts-501; 3 by default.
        state: The rest of the situation, as a row of input would give it: {"distance": 30}, say.
        top: How many targets to list at most.
        rings: As in `estimate`.
    """
    check_range("--top", top, 1, MAX_TOP)
    if domain is None or sigma is None:
        raise InputError("give --domain and --sigma")
    task = make_domain(domain, rings)
    noise = _noise(task, sigma, rho)
    situation, words = read_situation(task, dict(state or {}), remaining, darts)
    return Advice(task, noise, situation, ", ".join([task.name, _noise_in_words(noise, task.unit), *words]), top)


def _noise(domain: Domain, sigma: float | Sequence[float], rho: float) -> Noise:
    sigmas = np.ravel(sigma).astype(float).tolist()
    if not 1 <= len(sigmas) <= len(domain.axes) or (rho and len(domain.axes) == 1):
        raise InputError(f"--sigma takes one number in {domain.name}" + ", or two" * (len(domain.axes) > 1))
    for side in sigmas:
        check_range("--sigma", side, *domain.sigma_limits)
    check_range("--rho", rho, -MAX_RHO, MAX_RHO)
    return Noise(sigmas[0], sigmas[-1], float(rho))


def _noise_in_words(noise: Noise, unit: str) -> str:
    sides = f"{noise.sigma_x:.4g}" + f" × {noise.sigma_y:.4g}" * (noise.sigma_x != noise.sigma_y)
    return f"σ {sides} {unit}".strip() + f", ρ {noise.rho:.2f}" * bool(noise.rho)  # noqa: RUF001
