"""`skillkit.aim`: from a noise and a state to the best targets."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from itertools import islice
from typing import Any

import numpy as np

from ..baseball.pitch_types import FAMILIES, family
from ..defaults import DEFAULT_TOP
from ..domains import DOMAINS, Baseball, Darts2D, Darts501, DomainChoice, make_domain, stored_domain
from ..domains.base import Domain
from ..domains.checkouts import CheckoutSurface
from ..domains.darts import DartboardDomain
from ..domains.darts_01 import Darts01
from ..errors import InputError, check_range
from ..images import image_path, save_figure
from ..kernels.noise import Noise
from ..reading.source import fold
from ..results.choosing import ResultChoice, as_result, choose_group, choose_method, label, noise_of
from ..results.result import Result
from ..results.stored import Record
from .checkout_table import checkout_table
from .maps import AimMap, Landscape, value_title
from .situation import Situation, read_situation, state_columns

MAX_TOP = 1000
MAX_RHO = 0.95


class Advice:
    """Where one player should aim in one state."""

    def __init__(self, domain: Domain, noise: Noise, situation: Situation, title: str, top: int) -> None:
        """Without a state, in a count-down game, the advice is a checkout table and the map is the opening's."""
        self.domain, self.noise, self._title, self._top = domain, noise, title, top
        self.value_title = value_title(domain)
        self._surface = domain.fine_surface(noise)
        self._table: list[Record] = []
        state = situation.state
        if state is None:
            assert isinstance(domain, Darts01) and isinstance(self._surface, CheckoutSurface)
            self._table, state = checkout_table(domain, self._surface), domain.checkout_states()[:1]
        self._state, self._origin = state, situation.origin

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

        outline = self.domain.outline(self._state).moved(self._origin)
        save_figure(partial(heat_map, self.domain, self.map, outline, self._best(), self._title), destination)

    @cached_property
    def _landscape(self) -> Landscape:
        return Landscape(self.domain, self._surface, self._state, self._origin)

    def _best(self) -> list[Record]:
        return list(islice(self._landscape.peaks(self.noise.narrowest), self._top))


def aim(
    domain: DomainChoice | None = None,
    sigma: float | Sequence[float] | None = None,
    *,
    rho: float = 0.0,
    result: ResultChoice | None = None,
    player: str | None = None,
    method: str | None = None,
    remaining: int | None = None,
    darts: int | None = None,
    state: Mapping[str, Any] | None = None,
    top: int = DEFAULT_TOP,
    rings: str | Sequence[float] | None = None,
    utility: str | os.PathLike[str] | None = None,
) -> Advice:
    """Find the best targets for a given noise, or for a player in a result.

    Args:
        domain: As in `estimate`. With a result, that result's own by default.
        sigma: The execution noise: one number, or two for across and up.
        rho: The correlation of the misses across and up.
        result: A `Result`, or its file, to take the noise from instead.
        player: Whose: a name, or several keys with " / " between them. Needed if the result has several.
        method: Whose estimate, if the result has several.
        remaining: The score in darts-201 or darts-501. Without it the advice is a whole checkout table.
        darts: How many are in hand in darts-501; 3 by default.
        state: The rest of the situation, as a row of input would give it: {"balls": 1, "strikes": 2}, say.
        top: How many targets to list at most.
        rings, utility: As in `estimate`.
    """
    check_range("--top", top, 1, MAX_TOP)
    known = {fold(name): value for name, value in (state or {}).items()}
    known |= {} if remaining is None else {"remaining": remaining}
    if result is None:
        if domain is None or sigma is None or player or method:
            raise InputError("give --domain and --sigma, or a result file and --player")
        task, names = make_domain(domain, rings, utility), []
        noise = _noise(task, sigma, rho)
    else:
        if sigma is not None or rho:
            raise InputError("give --sigma or a result file, not both")
        estimates = as_result(result)
        task = _domain_for(estimates, domain, "remaining" in known, rings, utility)
        chosen = choose_method(estimates, method)
        records = [record for record in estimates.overall() if record["method"] == chosen]
        record = records[choose_group(records, estimates.by, player, known)]
        names, noise = [label(record, estimates.by)], _estimated_noise(task, record, estimates.by)
        known = _state_in_keys(task, record, estimates.by) | known
    situation = read_situation(task, known, darts)
    title = ", ".join([*names, task.name, _noise_in_words(noise, task.unit), *situation.words])
    return Advice(task, noise, situation, title, top)


def _domain_for(
    result: Result,
    choice: DomainChoice | None,
    counts_down: bool,
    rings: str | Sequence[float] | None,
    utility: str | os.PathLike[str] | None,
) -> Domain:
    """The result's own, or another in the same unit."""
    stored = stored_domain(result.settings, "the result's domain")
    if stored is None and choice is None:
        raise InputError(f"the result's domain, {result.domain}, was written in Python; pass it as `domain`")
    if isinstance(stored, DartboardDomain):
        if choice is None and not isinstance(stored, Darts01):
            choice = Darts501.name if counts_down else Darts2D.name
        if rings is None and issubclass(DOMAINS.get(str(choice or stored.name).lower(), Domain), DartboardDomain):
            rings = stored.rings
    if isinstance(stored, Baseball) and utility is None and not stored.settings().items() <= result.settings.items():
        raise InputError("the result was made with --utility; pass the same file")
    domain = make_domain(choice or (result.domain if result.domain in DOMAINS else stored or ""), rings, utility)
    if domain.unit != result.unit:
        raise InputError(f"the result is in {result.unit or 'no unit'}, and {domain.name} in {domain.unit or 'none'}")
    return domain


def _estimated_noise(domain: Domain, record: Record, by: Sequence[str]) -> Noise:
    noise = noise_of(record)
    if noise is None:
        raise InputError(f"{record['method']} has no estimate for {label(record, by)}")
    sigma_x, sigma_y = np.clip(noise[:2], *domain.sigma_limits).tolist()
    return Noise(sigma_x, sigma_y, float(np.clip(noise.rho, -MAX_RHO, MAX_RHO)))


def _state_in_keys(domain: Domain, record: Record, by: Sequence[str]) -> dict[str, Any]:
    """What a record's keys say about its state, such as the pitch type, where the domain can use that."""
    state = {fold(key): record[key] for key in by if fold(key) in state_columns(domain) and record[key]}
    if "pitch_type" not in domain.state_columns and family(state.get("pitch_type", "")) == len(FAMILIES):
        state.pop("pitch_type", None)
    return state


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
    return f"σ {sides} {unit}".strip() + f", ρ {noise.rho:.2f}" * bool(noise.rho)
