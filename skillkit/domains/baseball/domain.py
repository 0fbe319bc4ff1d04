"""baseball: throw each pitch where it saves the most runs (section 10)."""

import math
import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from ...hypotheses import Hypotheses
from ...kernels.cache import fingerprint
from ...kernels.grids import LowRankBlur
from ...kernels.noise import Noise
from ...kernels.targets import Lattice, Targets, lattice_targets
from ...support.errors import InputError
from ...support.wording import counted
from ...throws import ONE_OFF, Throws, no_states
from ..base import Advisor, AimingPrior, Objective, OneShotDomain, States, Surface, Values
from ..display import Display, Outline
from ..grids import Grids, GridSurface, OpenPlane, Plane
from ..population import PopulationPrior
from ..region import Positions, Region
from ..schema import Cells, Schema
from . import contexts, observed, zone
from .advice import PitchAdvisor, SurfacesAdvisor
from .arms import ARMS
from .contexts import ALL_STATES, BALLS, FAMILY, HEIGHT, PLATE_HALF_WIDTH, STAND, STATES, STRIKES, THROWS
from .custom_surfaces import CustomSurfaces
from .display import LeagueDisplay, PitchDisplay
from .leagues import MLB, SHIPPED_MODELS
from .prediction import MatchupGrids, Predictor
from .utility import FORMAT, X_NODES, Z_NODES, StateGrids, UtilityModel

# The paper's targets: half an inch apart from this corner, to x = 2.13 and z = 6.6 ft.
CORNER, STEP, COLUMNS, ROWS = (-2.13, -2.5), 1 / 24, 103, 219
AXES = CORNER[0] + STEP * np.arange(COLUMNS), CORNER[1] + STEP * np.arange(ROWS)
_PAPER_BOTTOM, _PAPER_TOP, _CHASE = 1.546, 3.412, 0.31
_TYPICAL_STATES = 64
_PLAUSIBLE_MEDIAN_HEIGHT = (1.1, 6.0)
_ENOUGH = 20  # pitches to judge the unit by
_UNKNOWN = {
    "count": (BALLS, STRIKES),
    "pitch type": (FAMILY,),
    "pitcher's hand": (THROWS,),
    "batter's side": (STAND,),
    "zone height": (HEIGHT,),
}


def _focal_points() -> Positions:
    """The paper's Figure 19: rings of eight on the zone's edge and beyond it, its centre, and those of its quarters."""
    half = np.array([PLATE_HALF_WIDTH, (_PAPER_TOP - _PAPER_BOTTOM) / 2])
    nine = np.indices((3, 3)).reshape(2, -1).T - 1
    points = [nine * half, nine[nine.any(axis=1)] * (half + _CHASE), nine[nine.all(axis=1)] * half / 2]
    return np.asarray(np.vstack(points) + np.array([0, (_PAPER_TOP + _PAPER_BOTTOM) / 2]))


def _read_origins(cells: Cells) -> Positions | None:
    lifts, _ = contexts.read_zones(cells)
    return np.column_stack([np.zeros_like(lifts), lifts])


def _in_another_unit(positions: Positions, state_ids: NDArray[np.int64]) -> bool:
    height, (low, high) = np.median(positions[:, 1]), _PLAUSIBLE_MEDIAN_HEIGHT
    # Curveballs may well average a foot, but they would scatter by more than pitches in metres do.
    in_metres = height < low and len(positions) >= _ENOUGH and positions[:, 1].std() < 0.5
    return bool(in_metres or (height > high and len(positions) > 1))


def _draw_states(usage: NDArray[np.float64], random: np.random.Generator, count: int) -> States:
    drawn = np.unravel_index(random.choice(usage.size, count, p=usage.ravel() / usage.sum()), usage.shape)
    return np.column_stack([*drawn, np.full(count, len(contexts.HEIGHTS) // 2)]).astype(np.float32)


def _log_scale_shifts(predictor: Predictor, slopes: NDArray[np.float64], pitches: Throws) -> NDArray[np.float64]:
    return np.asarray(np.sum(predictor.shape_scores(pitches) * slopes, axis=1))


class Baseball(OneShotDomain):
    """Pitching, with a fitted utility model, by default the one that ships."""

    name = "baseball"
    unit = "ft"
    axes = ("x", "y")
    state_columns: tuple[str, ...] = ()
    option_names = file_options = ("utility",)
    shipped_files = tuple(SHIPPED_MODELS)
    schema = Schema(
        position_columns=("plate_x", "plate_z"),
        optional_columns=(*contexts.COLUMNS, *observed.COLUMNS),
        default_by=("pitcher", "pitch_type"),
        split_by=("pitch_type",),
        has_names=True,
        variants=ARMS,
        scales={"ft": 1.0, "in": 1 / 12, "m": 1 / 0.3048, "cm": 1 / 30.48},
        read_origins=_read_origins,
        read_observed=observed.read_observed,
        in_another_unit=_in_another_unit,
    )
    objective = Objective("runs", "saved")
    aiming = AimingPrior(_focal_points(), focal_gap=2 / 12, strata=lambda state_ids: ALL_STATES[state_ids, STAND])
    hypotheses = Hypotheses(np.r_[np.linspace(0.17, 1, 60), np.linspace(1, 2.81, 7)[1:]], np.logspace(-3, 3.6, 66))
    simulated_sigmas = (0.4, 1.0)
    sigma_limits = (0.05, 10.0)
    region = Region.box(*((axis[0] - STEP / 2, axis[-1] + STEP / 2) for axis in AXES))
    recurring_states = ALL_STATES.astype(np.float32)
    table_cost = 8  # a whole season fits in one chunk
    steps_per_sigma, fewest_blocks = 3.5, 5  # how fine a working lattice is
    plane = Plane((X_NODES, Z_NODES), AXES)

    def __init__(self, model: UtilityModel | None = None, version: str = MLB) -> None:
        """Without `model`, `version` names a shipped one."""
        self._model, self._version = model, version
        self._notes: list[str] = []

    @cached_property
    def model(self) -> UtilityModel:
        return self._model or with_utility(SHIPPED_MODELS[self._version]).model

    @cached_property
    def grids(self) -> Callable[[States], Grids]:
        return MatchupGrids(StateGrids(self.model), self.predictor)

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self.model)

    @property
    def display(self) -> Display:  # type: ignore[override]
        return LeagueDisplay(lambda: self.model, lambda: self.predictor)

    @cached_property
    def population(self) -> PopulationPrior | None:  # type: ignore[override]
        if (stored := self.model.population) is None:
            return None
        population = stored.by_state(self.model.usage)
        if stored.shape_slopes is None:
            return population
        return population._replace(log_scale_shifts=partial(_log_scale_shifts, self.predictor, stored.shape_slopes))

    @property
    def advisor(self) -> Advisor:
        return PitchAdvisor(self, self.model.batters)

    def with_options(self, **options: Any) -> "Baseball":
        return with_utility(options["utility"])

    def as_stated(self, stated: Mapping[str, Any]) -> "Baseball":
        if "utility" not in stated or self._model or self._version != MLB:
            return self
        league = Baseball(None, stated["utility"])
        league._notes = [f"Used --utility {stated['utility']}, since the input says that it is of that level."]
        return league

    def settings(self) -> dict[str, Any]:
        return {"utility": self._version}

    def read_states(self, cells: Cells) -> tuple[NDArray[np.int64], States]:
        state_ids = contexts.read_state_ids(cells)
        return state_ids, no_states(len(state_ids))

    def for_input(self, counts: NDArray[np.int64]) -> tuple["Baseball", list[str]]:
        rows = {
            what: counts[np.any([ALL_STATES[:, at] == STATES[at] - 1 for at in parts], axis=0)].sum()
            for what, parts in _UNKNOWN.items()
        }
        unknown = [f"the {what} in {counted(count, 'row')}" for what, count in rows.items() if count]
        notes = [f"Averaged over what is unknown or unusual: {', '.join(unknown)}."] if unknown else []
        return self, self._notes + notes

    def write_states(self, state_ids: NDArray[np.int64], states: States) -> dict[str, NDArray[Any]]:
        return contexts.write_columns(states.astype(np.int64))

    def surface(self, noise: Noise, steepest: float = math.inf) -> Surface:
        if not math.isfinite(steepest):
            return GridSurface(self.plane, self.grids, *_lattice(COLUMNS), noise)
        # Lattices of 8 by 17 blocks fill the same box as the half-inch one, to within 0.1%.
        blocks = math.ceil(COLUMNS * STEP * self.steps_per_sigma / noise.narrowest / 8)
        return _WorkingSurface(self, max(blocks, self.fewest_blocks), noise)

    def draw_states(self, random: np.random.Generator, count: int) -> States:
        """A simulated pitcher is right-handed: with both hands they would count as two."""
        return _draw_states(self.model.usage * (np.arange(2) == contexts.RIGHT)[:, None], random, count)

    def typical_states(self) -> States:
        return _draw_states(self.model.usage, np.random.default_rng(0), _TYPICAL_STATES)

    def rewards(self, states: States, positions: Positions) -> NDArray[np.float64]:
        distinct, rows = np.unique(states, axis=0, return_inverse=True)
        return self.plane.rewards(self.grids(distinct), rows, positions)

    def fine_surface(self, noise: Noise) -> Surface:
        """The half-inch surface, on which a pitch beyond the paper's box has the value of one at its edge."""
        return GridSurface(OpenPlane(self.plane), self.grids, *_lattice(COLUMNS), noise)

    def target_names(self, state: States, positions: Positions) -> list[str]:
        return zone.location_names(state, positions)

    def outline(self, state: States | None = None) -> Outline:
        return zone.outline(state)


class CustomBaseball(Baseball):
    """Pitching, with a user's surfaces, in the plate's own coordinates. A state is a surface's number."""

    schema = replace(
        Baseball.schema,
        optional_columns=("p_throws", "release_pos_x"),
        read_origins=Schema().read_origins,
        read_observed=Schema().read_observed,
    )
    aiming = replace(Baseball.aiming, strata=np.zeros_like)
    population = None
    display = PitchDisplay()

    def __init__(self, surfaces: CustomSurfaces, version: str) -> None:
        super().__init__(None, version)
        self.grids = self._surfaces = surfaces
        self.plane, self.state_columns = Plane(surfaces.nodes, AXES), surfaces.columns
        shared = set(surfaces.columns) <= {"balls", "strikes", "pitch_type", "p_throws", "stand"}
        self.recurring_states = np.arange(len(surfaces) * shared, dtype=np.float32)[:, None]

    @property
    def advisor(self) -> Advisor:
        return SurfacesAdvisor(self)

    def as_stated(self, stated: Mapping[str, Any]) -> Baseball:
        return self

    def read_states(self, cells: Cells) -> tuple[NDArray[np.int64], States]:
        picked = self._surfaces.pick(cells, len(cells.numbers("x")))
        if len(self.recurring_states):
            return picked, no_states(len(picked))
        return np.full(len(picked), ONE_OFF), picked[:, None].astype(np.float32)

    def for_input(self, counts: NDArray[np.int64]) -> tuple[Baseball, list[str]]:
        return self, []

    def fine_surface(self, noise: Noise) -> Surface:
        return self.surface(noise)

    def draw_states(self, random: np.random.Generator, count: int) -> States:
        return random.integers(len(self._surfaces), size=(count, 1)).astype(np.float32)

    def typical_states(self) -> States:
        return self.draw_states(np.random.default_rng(0), _TYPICAL_STATES)


class _WorkingSurface(GridSurface):
    """A coarser surface. It serves for sums over targets, and `exact_best` looks at the half-inch one."""

    tilt_rule = 1.7, 3.0  # half the terms, since a pitch's values are smooth
    tilted_blur = LowRankBlur

    def __init__(self, domain: Baseball, blocks: int, noise: Noise) -> None:
        targets, lattice = _lattice(blocks)
        super().__init__(domain.plane, domain.grids, targets, lattice, noise)
        self._half_inch = cache(partial(domain.surface, noise))

    def exact_best(self, states: States, values: Values) -> tuple[Positions, NDArray[np.float64]]:
        surface = self._half_inch()
        return surface.best(states, surface.values(states))


def with_utility(file: str | os.PathLike[str]) -> Baseball:
    """The domain for a shipped model's name, for a fitted model, or for surfaces in an HDF5 or NumPy `.npz` file."""
    if (name := os.fspath(file).lower()) in SHIPPED_MODELS:
        return Baseball(None, name)
    path = Path(file).expanduser()
    if not path.is_file():
        raise InputError(f"{path}: there is no such file, and the shipped models are {' and '.join(SHIPPED_MODELS)}")
    try:
        version = f"{path.name} {fingerprint([path])}"
        with h5py.File(path) if h5py.is_hdf5(path) else np.load(path, allow_pickle=False) as arrays:
            if getattr(arrays, "attrs", {}).get("format") == FORMAT:
                return Baseball(UtilityModel.read(arrays, str(path)), version)
            return CustomBaseball(CustomSurfaces(arrays, str(path)), version)
    except InputError:
        raise
    except Exception:  # h5py, NumPy and zipfile raise a dozen kinds between them
        raise InputError(
            f"{path}: is neither a utility model nor an HDF5 or .npz file of surfaces, or is damaged"
        ) from None


@cache
def _lattice(blocks: int) -> tuple[Targets, Lattice]:
    columns, rows = (8 * blocks, 17 * blocks) if 8 * blocks < COLUMNS else (COLUMNS, ROWS)
    step = STEP * COLUMNS / columns
    x, z = (axis.mean() - step * (count - 1) / 2 for axis, count in zip(AXES, (columns, rows), strict=True))
    return lattice_targets(np.ones((rows, columns), bool), (x, z), step)
