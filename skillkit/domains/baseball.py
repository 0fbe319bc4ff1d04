"""baseball: throw each pitch where it saves the most runs (section 10)."""

import math
import os
from collections.abc import Callable
from functools import cache, cached_property, partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from ..baseball import contexts, zone
from ..baseball.contexts import ALL_STATES, BALLS, FAMILY, HEIGHT, PLATE_HALF_WIDTH, STAND, STATES, STRIKES, THROWS
from ..baseball.own_surfaces import OwnSurfaces
from ..baseball.utility import FORMAT, X_NODES, Z_NODES, StateGrids, UtilityModel
from ..errors import InputError, reject
from ..hypotheses import Hypotheses
from ..kernels.cache import fingerprint
from ..kernels.noise import Noise
from ..kernels.targets import Lattice, Targets, lattice_targets
from ..throws import ONE_OFF, absent
from ..wording import counted
from .base import Cells, League, OneShotDomain, Outline, Positions, States, Surface, Values
from .grids import Grids, GridSurface, OpenPlane, Plane
from .region import Region

SHIPPED_MODEL = Path(str(files("skillkit.data") / "baseball" / "mlb-2024.h5"))

# The paper's targets: half an inch apart from this corner, to x = 2.13 and z = 6.6 ft.
CORNER, STEP, COLUMNS, ROWS = (-2.13, -2.5), 1 / 24, 103, 219
AXES = CORNER[0] + STEP * np.arange(COLUMNS), CORNER[1] + STEP * np.arange(ROWS)
_PAPER_BOTTOM, _PAPER_TOP, _CHASE = 1.546, 3.412, 0.31
_TYPICAL_STATES = 64
_MEDIAN_MISS = math.sqrt(2 * math.log(2))  # in σ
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


class Baseball(OneShotDomain):
    """With a fitted utility model, by default the one that ships."""

    name = "baseball"
    unit = "ft"
    value_unit = "runs"
    axes = ("x", "y")
    position_columns = ("plate_x", "plate_z")
    state_columns: tuple[str, ...] = ()
    optional_columns: tuple[str, ...] = ("balls", "strikes", "p_throws", "stand", "sz_top", "sz_bot")
    advice_columns = ("pitch_type",)
    default_by = ("pitcher", "pitch_type")
    split_by = ("pitch_type",)
    scales = {"ft": 1.0, "in": 1 / 12, "m": 1 / 0.3048, "cm": 1 / 30.48}
    hypotheses = Hypotheses(np.r_[np.linspace(0.17, 1, 60), np.linspace(1, 2.81, 7)[1:]], np.logspace(-3, 3.6, 66))
    simulated_sigmas = (0.4, 1.0)
    sigma_limits = (0.05, 10.0)
    region = Region.box(*((axis[0] - STEP / 2, axis[-1] + STEP / 2) for axis in AXES))
    focal_points, focal_gap = _focal_points(), 2 / 12
    recurring_states = ALL_STATES.astype(np.float32)
    table_cost = 8  # a whole season fits in one chunk
    steps_per_sigma, fewest_blocks = 3.5, 5  # how fine a working lattice is
    plane = Plane((X_NODES, Z_NODES), AXES)

    def __init__(self, model: UtilityModel | None = None, version: str = "mlb-2024") -> None:
        self._model, self._version = model, version

    @cached_property
    def model(self) -> UtilityModel:
        return self._model or with_utility(SHIPPED_MODEL).model

    @cached_property
    def grids(self) -> Callable[[States], Grids]:
        return StateGrids(self.model)

    @cached_property
    def league(self) -> League | None:  # type: ignore[override]
        return self.model.habits and self.model.habits.by_state(self.model.usage)

    def settings(self) -> dict[str, Any]:
        return {"utility": self._version}

    def read_states(self, cells: Cells) -> tuple[NDArray[np.int64], States]:
        codes = contexts.read_codes(cells)
        return codes, absent(len(codes), np.float32)

    def read_origins(self, cells: Cells) -> Positions | None:
        lifts, _ = contexts.read_zones(cells)
        return np.column_stack([np.zeros_like(lifts), lifts])

    def given(self, counts: NDArray[np.int64]) -> tuple["Baseball", list[str]]:
        rows = {
            what: counts[np.any([ALL_STATES[:, at] == STATES[at] - 1 for at in parts], axis=0)].sum()
            for what, parts in _UNKNOWN.items()
        }
        unknown = [f"the {what} in {counted(count, 'row')}" for what, count in rows.items() if count]
        return self, [f"Averaged over what is unknown or unusual: {', '.join(unknown)}."] * bool(unknown)

    def write_states(self, codes: NDArray[np.int64], states: States) -> dict[str, NDArray[Any]]:
        return contexts.write_columns(states.astype(np.int64))

    def in_another_unit(self, positions: Positions, codes: NDArray[np.int64]) -> bool:
        height, (low, high) = np.median(positions[:, 1]), _PLAUSIBLE_MEDIAN_HEIGHT
        # Curveballs may well average a foot, but they would scatter by more than pitches in metres do.
        in_metres = height < low and len(positions) >= _ENOUGH and positions[:, 1].std() < 0.5
        return bool(in_metres or (height > high and len(positions) > 1))

    def surface(self, noise: Noise, steepest: float = math.inf) -> Surface:
        if not math.isfinite(steepest):
            return GridSurface(self.plane, self.grids, *_lattice(COLUMNS), noise)
        # Lattices of 8 by 17 blocks fill the same box as the half-inch one, to within 0.1%.
        blocks = math.ceil(COLUMNS * STEP * self.steps_per_sigma / noise.narrowest / 8)
        return _WorkingSurface(self, max(blocks, self.fewest_blocks), noise)

    def draw_states(self, random: np.random.Generator, count: int) -> States:
        usage = self.model.usage
        drawn = np.unravel_index(random.choice(usage.size, count, p=usage.ravel() / usage.sum()), usage.shape)
        return np.column_stack([*drawn, np.full(count, len(contexts.HEIGHTS) // 2)]).astype(np.float32)

    def typical_states(self) -> States:
        return self.draw_states(np.random.default_rng(0), _TYPICAL_STATES)

    def rewards(self, states: States, positions: Positions) -> NDArray[np.float64]:
        distinct, rows = np.unique(states, axis=0, return_inverse=True)
        return self.plane.rewards(self.grids(distinct), rows, positions)

    def situations(self, codes: NDArray[np.int64]) -> NDArray[np.int64]:
        return ALL_STATES[codes, STAND]

    def describe(self, sigmas: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
        return {"miss_inches": 12 * _MEDIAN_MISS * sigmas}

    def hands(self, codes: NDArray[np.int64], records: NDArray[np.int64]) -> list[str] | None:
        return contexts.usual_hands(codes, records)

    def fine_surface(self, noise: Noise) -> Surface:
        """A pitch that misses the paper's box is a ball like those at its edge, and not the worst of all pitches."""
        return GridSurface(OpenPlane(self.plane), self.grids, *_lattice(COLUMNS), noise)

    def read_state(self, cells: Cells) -> States:
        state = super().read_state(cells)
        for column, part, problem in zone.MISTAKES if state.shape[1] == len(STATES) else ():
            reject(cells.convert(column, bool, bool) & (state[:, part] == STATES[part] - 1), column, problem)
        return state

    def target_names(self, state: States, positions: Positions) -> list[str]:
        return zone.location_names(state, positions)

    def outline(self, state: States | None = None) -> Outline:
        return zone.outline(state)


class OwnBaseball(Baseball):
    """With a user's surfaces, in the plate's own coordinates. A state is a surface's number."""

    optional_columns = ()
    league = None

    def __init__(self, surfaces: OwnSurfaces, version: str) -> None:
        super().__init__(None, version)
        self.grids = self._surfaces = surfaces
        self.plane, self.state_columns = Plane(surfaces.nodes, AXES), surfaces.columns
        shared = set(surfaces.columns) <= {"balls", "strikes", "pitch_type", "p_throws", "stand"}
        self.recurring_states = np.arange(len(surfaces) * shared, dtype=np.float32)[:, None]

    def read_states(self, cells: Cells) -> tuple[NDArray[np.int64], States]:
        picked = self._surfaces.pick(cells, len(cells.numbers("x")))
        if len(self.recurring_states):
            return picked, absent(len(picked), np.float32)
        return np.full(len(picked), ONE_OFF), picked[:, None].astype(np.float32)

    def read_origins(self, cells: Cells) -> None:
        return None

    def given(self, counts: NDArray[np.int64]) -> tuple[Baseball, list[str]]:
        return self, []

    def situations(self, codes: NDArray[np.int64]) -> NDArray[np.int64]:
        return np.zeros(len(codes), np.int64)

    def hands(self, codes: NDArray[np.int64], records: NDArray[np.int64]) -> None:
        return None

    def fine_surface(self, noise: Noise) -> Surface:
        return self.surface(noise)

    def draw_states(self, random: np.random.Generator, count: int) -> States:
        return random.integers(len(self._surfaces), size=(count, 1)).astype(np.float32)


class _WorkingSurface(GridSurface):
    """Fine enough for sums over targets, but not for AXE, which measures misses from the best one."""

    def __init__(self, domain: Baseball, blocks: int, noise: Noise) -> None:
        targets, lattice = _lattice(blocks)
        super().__init__(domain.plane, domain.grids, targets, lattice, noise)
        self._half_inch = cache(partial(domain.surface, noise))

    def exact_best(self, states: States, values: Values) -> tuple[Positions, NDArray[np.float64]]:
        surface = self._half_inch()
        return surface.best(states, surface.values(states))


def with_utility(file: str | os.PathLike[str]) -> Baseball:
    """The domain for a fitted model, or for surfaces in an HDF5 or NumPy `.npz` file."""
    path = Path(file).expanduser()
    if not path.is_file():
        raise InputError(f"{path}: there is no such file")
    try:
        version = f"{path.name} {fingerprint([path])}"
        with h5py.File(path) if h5py.is_hdf5(path) else np.load(path, allow_pickle=False) as arrays:
            if getattr(arrays, "attrs", {}).get("format") == FORMAT:
                return Baseball(UtilityModel.read(arrays, str(path)), version)
            return OwnBaseball(OwnSurfaces(arrays, str(path)), version)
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
