"""What a domain tells the reader and the estimators."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ..hypotheses import Hypotheses
from ..kernels.noise import Noise
from ..kernels.play import Policy
from ..kernels.targets import Lattice, Targets
from ..throws import ONE_OFF
from .region import Region

States = NDArray[np.float32]  # [state, width]
Values = NDArray[np.float32]  # [state, target]
Positions = NDArray[np.float64]  # [throw, x or y]


class Cells(Protocol):
    """A block of input rows, by column name. Empty cells and absent optional columns read as NaN."""

    rows: int

    def numbers(self, column: str) -> NDArray[np.float64]: ...

    def convert(self, column: str, function: Callable[[str], Any], dtype: Any = object) -> NDArray[Any]:
        """`function` of each cell's text, which is empty where the cell is."""

    def lists(self, column: str, longest: int) -> NDArray[np.float64]:
        """Cells of numbers separated by spaces, as [row, number], padded with NaN."""


class Steps(NamedTuple):
    """How throws make up games."""

    begins: NDArray[np.bool_]  # the throw opens a game
    follows: NDArray[np.bool_]  # it can come next in the game of the throw before
    ends: NDArray[np.bool_]  # it finishes its game
    lapses: NDArray[np.int64]  # throws since the one before that count without having a row


class Outline(NamedTuple):
    """What a figure shows of a task."""

    lines: Sequence[Positions] = ()
    labels: Sequence[tuple[float, float, str]] = ()  # x, y and text
    view: Positions | None = None  # the low and high corner of what matters, if that is not all the targets

    def moved(self, origin: Positions) -> "Outline":
        labels = [(x + origin[0], y + origin[1], text) for x, y, text in self.labels]
        return Outline(
            [line + origin for line in self.lines], labels, None if self.view is None else self.view + origin
        )


class League(NamedTuple):
    """The robust model's prior for a domain's usual players, who share one style: the habitual one."""

    centres: NDArray[np.float64]  # [code, log σ or stretch or tilt or log λ or log believed σ]
    warps: NDArray[np.float64]  # [code, 2, 2]: they aim at this times the softmax's target, plus
    shifts: NDArray[np.float64]  # [code, x or y]
    leads: NDArray[np.float64]  # [code]: each one's aim moves by this times a lean, which spreads as offsets do
    following: float  # how much of a shift in the origin their aim follows
    spreads: Mapping[str, float]  # of log σ between `players` and a player's `groups`; of `shape` and `offset`


class Surface(ABC):
    """The expected value of each target for a player with one noise."""

    targets: Targets
    lattice: Lattice  # that the targets lie on; needed where states recur

    @abstractmethod
    def values(self, states: States) -> Values:
        """Expected values. A constant added to a state's row changes no likelihood."""

    def best(self, states: States, values: Values) -> tuple[Positions, NDArray[np.float64]]:
        """Each state's best target and its expected reward."""
        best = values.argmax(axis=1)
        aims = np.column_stack([self.targets.x[best], self.targets.y[best]])
        return aims.astype(np.float64), values[np.arange(len(best)), best].astype(np.float64)

    def exact_best(self, states: States, values: Values) -> tuple[Positions, NDArray[np.float64]]:
        """The same among all of the domain's targets, which a surface with fewer may have to look at."""
        return self.best(states, values)

    def worth(self, states: States, values: Values) -> NDArray[np.float64]:
        """Some of these states' `values` as players count them, in the domain's `value_unit`."""
        return values.astype(np.float64)


class Domain(ABC):
    """An aiming task: its columns, its states, and what each target is worth."""

    name: str
    unit: str
    value_unit: str = "points"
    axes: tuple[str, ...]  # the columns of a position
    position_columns: tuple[str, ...] = ()  # what files usually call those, if not the same
    state_columns: tuple[str, ...]
    optional_columns: tuple[str, ...] = ()
    origin_columns: tuple[str, ...] = ()  # those that `read_origins` cannot do without
    advice_columns: tuple[str, ...] = ()  # more that `read_state` takes
    default_by: tuple[str, ...] = ("player",)
    split_by: tuple[str, ...] = ()  # columns whose values each keep their own aim and noise, whatever `--by` says
    scales: Mapping[str, float] = {}  # other units that positions may come in
    hypotheses: Hypotheses  # the paper's grids
    simulated_sigmas: tuple[float, float]  # the range that experiments draw players from
    sigma_limits: tuple[float, float]
    wildest_sigma = math.inf  # a share of misses with a larger σ than this is taken for stray readings
    region: Region  # that the targets fill
    focal_points: Positions = np.zeros((0, 2))  # with which AXE's focal set starts
    focal_gap = 0.0  # a best target joins that set if it is at least this far from all before it

    # States that many throws share, which makes it worth tabulating them.
    recurring_states: States = np.zeros((0, 0), np.float32)
    league: League | None = None  # what is known of players in those states before their throws are seen
    table_cost = 1  # how many times the usual memory to spend, so that their tables are rebuilt less often

    def settings(self) -> dict[str, Any]:
        """Whatever sets this domain apart from others of its name, as plain JSON values."""
        return {}

    @abstractmethod
    def read_states(self, cells: Cells) -> tuple[NDArray[np.int64], States]:
        """Each row's `code` and `state`, as in `Throws`. Calls `reject` on impossible ones."""

    def read_origins(self, cells: Cells) -> Positions | None:
        """Where each row's rewards are centred, if not at the origin of its coordinates."""
        return None

    def given(self, counts: NDArray[np.int64]) -> tuple["Domain", list[str]]:
        """The domain that suits an input with `counts[code]` throws in each recurring state, and notes on them.

        `read_states` may give codes that only the returned domain has states for.
        """
        return self, []

    @abstractmethod
    def write_states(self, codes: NDArray[np.int64], states: States) -> dict[str, NDArray[Any]]:
        """The columns from which `read_states` would give these simulated states."""

    def in_another_unit(self, positions: Positions, codes: NDArray[np.int64]) -> bool:
        """Whether a sample of a file's throws, as read, plainly cannot be in `unit`."""
        return False

    @abstractmethod
    def surface(self, noise: Noise, steepest: float = math.inf) -> Surface:
        """It may stand in fewer, weighted targets for the lattice, if they serve for every λ up to `steepest`."""

    def draw_states(self, random: np.random.Generator, count: int) -> States:
        """One-off states as the paper's experiments draw them."""
        raise NotImplementedError(f"every state of {self.name} recurs")

    def typical_states(self) -> States:
        """The recurring states over which λ% is averaged."""
        return self.recurring_states

    def situations(self, codes: NDArray[np.int64]) -> NDArray[np.int64]:
        """A number from 0 to 2 for each throw. A player's habits of aim may differ between situations."""
        return np.zeros(len(codes), np.int64)

    def describe(self, sigmas: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
        """More record fields, which put each σ in the players' own terms. NaN stays NaN."""
        return {}

    # For advice and figures.

    def hands(self, codes: NDArray[np.int64], records: NDArray[np.int64]) -> list[str] | None:
        """If that is part of the state: the hand, R, L or empty, that each record's throws are made with."""
        return None

    def fine_surface(self, noise: Noise) -> Surface:
        """A surface whose targets lie as close together as a player can tell apart."""
        return self.surface(noise)

    def read_state(self, cells: Cells) -> States:
        """The state of a single row, for `fine_surface`."""
        codes, states = self.read_states(cells)
        return states if codes[0] == ONE_OFF else self.recurring_states[codes]

    def target_names(self, state: States, positions: Positions) -> Sequence[str | None]:
        """What players call these targets in a single state."""
        return [None] * len(positions)

    def outline(self, state: States | None = None) -> Outline:
        """For a single state, or else for all."""
        return Outline()


class OneShotDomain(Domain):
    """Each throw pays a reward and leaves the next state alone."""

    @abstractmethod
    def rewards(self, states: States, positions: Positions) -> NDArray[np.float64]: ...


class SequentialDomain(Domain):
    """Each throw costs 1 and moves a game between recurring states."""

    @abstractmethod
    def steps(self, before: NDArray[np.int64], codes: NDArray[np.int64], positions: Positions) -> Steps:
        """`before` is the code of the same player's previous throw."""

    @abstractmethod
    def play(
        self, targets: Targets, policy: Policy, code: int | None, uniforms: NDArray[np.float64], noise: Positions
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Play game after game, from state `code` or a new game, with a policy over the recurring states.

        Returns the codes before each throw and after the last, and each throw's target.
        """

    @abstractmethod
    def game_length(self, surface: Surface) -> float:
        """The expected throws in a game, with the best aim on one of this domain's surfaces."""
