"""The interface of a domain, and what the estimators and advice ask of it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..hypotheses import Hypotheses
from ..kernels.noise import Noise
from ..kernels.play import Policy
from ..kernels.targets import Lattice, Targets
from ..support.errors import InputError
from ..support.workers import Workers
from ..throws import ONE_OFF
from .display import Display, Outline
from .population import PopulationPrior
from .region import Positions, Region
from .schema import Cells, Schema

States = NDArray[np.float32]  # [state, width]
Values = NDArray[np.float32]  # [state, target]
Rows = list[dict[str, Any]]  # of a table, by column


class Steps(NamedTuple):
    """How throws make up games."""

    begins: NDArray[np.bool_]  # the throw opens a game
    follows: NDArray[np.bool_]  # it can come next in the game of the throw before
    ends: NDArray[np.bool_]  # it finishes its game
    lapses: NDArray[np.int64]  # throws since the one before that count without having a row


class Coaching(NamedTuple):
    """A record in the words of its sport. Each answer is a headline, and then sentences that explain it."""

    level: Sequence[str]  # how good the player is
    aim: Sequence[str]  # where they should aim
    practice: Sequence[str]  # what they should practise
    targets: Sequence[tuple[float, float, str]]  # x, y and name, best first
    positions: Positions  # of a lattice of targets
    values: NDArray[np.float64]  # of those targets; higher is better
    value_title: str


class Objective(NamedTuple):
    """What the values of targets measure."""

    unit: str = "points"
    sense: str = ""  # such as "to finish" or "saved"
    minimise: bool = False  # whether lower values are better
    name: str = ""  # if it is no expected number of its unit

    @property
    def title(self) -> str:
        return self.name or f"expected {self.unit} {self.sense}".strip()


@dataclass(frozen=True)
class AimingPrior:
    """What is known of how anyone aims and misses in a domain, before their throws are seen."""

    focal_points: Positions = field(default_factory=lambda: np.zeros((0, 2)))  # targets that draw players' aim
    focal_gap: float = 0.0  # a best target counts as one more if it is at least this far from all before it
    named_targets: tuple[Positions, ...] = ()  # families of targets that a practice drill goes round
    widest_miss: float = math.inf  # a share of misses with a larger σ than this is taken for outliers
    # A stratum from 0 to 2 for each state id. A player's way of aiming may differ between strata.
    strata: Callable[[NDArray[np.int64]], NDArray[np.int64]] = np.zeros_like


class Thrower(NamedTuple):
    """A player as advice knows them."""

    noise: Noise
    record: Mapping[str, Any] = {}  # of the result that it is from, whose fields may say more, such as of its tails


class Opponent(NamedTuple):
    thrower: Thrower
    remaining: int | None  # their score, or None if they are level with the player


class Advisor:
    """How a domain reads a request for advice. A request gives its state as text by column, like a row of input."""

    extra_columns: tuple[str, ...] = ()  # parts of a state that advice takes and input does not have
    flags: Mapping[str, str] = {}  # how the command takes a column, if not by `--state`
    names_all_of_plane = False  # whether even targets far from any reward have names

    def __init__(self, domain: "Domain") -> None:
        self.domain = domain

    @property
    def columns(self) -> list[str]:
        """All that a request's state may have."""
        domain = self.domain
        return list(dict.fromkeys([*domain.state_columns, *domain.schema.optional_columns, *self.extra_columns]))

    @property
    def scores(self) -> range:
        """Those that a player may be on in a leg against an opponent, up to its start. Empty without such a game."""
        return range(0)

    def translate(self, name: str, text: str) -> dict[str, str]:
        """The cells that one part of a request stands for: by default, that of the column with its name."""
        return {name: text}

    def state_of(self, keys: Mapping[str, str]) -> dict[str, str]:
        """Those keys of a result's record that are parts of a state."""
        return {column: text for column, text in keys.items() if column in self.columns and text}

    def other_domain(self, given: Collection[str]) -> str | None:
        """The built-in domain in which to advise a player estimated in this one, given these parts of a state."""
        return None

    def default_state(self) -> dict[str, str]:
        """The state of a request that gives none."""
        return {}

    def read_state(self, cells: Cells) -> States:
        """The state of a single row, for `fine_surface`."""
        state_ids, states = self.domain.read_states(cells)
        return states if state_ids[0] == ONE_OFF else self.domain.recurring_states[state_ids]

    def in_words(self, column: str, text: str) -> str:
        """A part of the state, as a figure's title gives it, or empty to leave it out."""
        return f"{column} {text}"

    def surface(self, player: Thrower, opponent: Opponent | None) -> "Surface":
        """The values of the targets. Only a domain with `scores` gets an opponent; they are then chances of winning."""
        return self.domain.fine_surface(player.noise)

    def leg_chances(
        self, players: Sequence[Thrower], pairs: Sequence[tuple[int, int]], workers: Workers
    ) -> Iterator[NDArray[np.floating]]:
        """For each pair of players, each one's chance when about to throw, as [player, own score, other's score]."""
        raise NotImplementedError

    def overview(self, player: Thrower, opponent: Opponent | None) -> Rows:
        """Advice for many states at once, if the domain gives that to a request without a state."""
        return []

    def coaching(self, record: Mapping[str, Any]) -> Coaching | None:
        """What a report tells the player of a record, if the domain has words of its own."""
        return None

    def card(self, record: Mapping[str, Any]) -> tuple[str, str, Rows] | None:
        """A table for the player of a record to keep: its title, a caption that explains it, and its printed rows."""
        return None

    def printed(self, records: Rows) -> Rows:
        """The rows of the printed table, from the records of the advice."""
        return records


class Surface(ABC):
    """The expected value of each target for a player with one noise."""

    targets: Targets
    lattice: Lattice  # that the targets lie on; needed where states recur

    @cached_property
    def coordinates(self) -> Positions:
        """The targets' positions, rounded to the digits that float32 holds."""
        decimals = 5 - int(np.floor(np.log10(np.abs(self.targets.box).max())))
        return np.column_stack([self.targets.x, self.targets.y]).astype(np.float64).round(decimals) + 0.0

    @abstractmethod
    def values(self, states: States) -> Values:
        """Expected values. A constant added to a state's row changes no likelihood."""

    def best(self, states: States, values: Values) -> tuple[Positions, NDArray[np.float64]]:
        """Each state's best target and its expected reward."""
        best = values.argmax(axis=1)
        aims = np.column_stack([self.targets.x[best], self.targets.y[best]])
        return aims.astype(np.float64), values[np.arange(len(best)), best].astype(np.float64)

    def exact_best(self, states: States, values: Values) -> tuple[Positions, NDArray[np.float64]]:
        """Like `best`, but among all of the domain's targets, even if this surface has fewer."""
        return self.best(states, values)

    def expected_values(self, states: States, values: Values) -> NDArray[np.float64]:
        """Some of these states' `values` as players count them, in the unit of the domain's objective."""
        return values.astype(np.float64)


class Domain(ABC):
    """An aiming task: its columns, its states, and the expected value of each target.

    docs/own-domains.md describes the members that a subclass needs. The parts have defaults that suit most tasks.
    """

    name: str
    unit: str
    axes: tuple[str, ...]  # the columns of a position
    state_columns: tuple[str, ...]
    hypotheses: Hypotheses  # the default grids of σ and λ
    simulated_sigmas: tuple[float, float]  # the range that experiments draw players from
    sigma_limits: tuple[float, float]
    region: Region  # that the targets fill
    recurring_states: States = np.zeros((0, 0), np.float32)  # those that many throws share, and that are tabulated
    table_cost = 1  # how many times the usual memory to spend, so that their tables are rebuilt less often

    schema = Schema()
    objective = Objective()
    aiming = AimingPrior()
    population: PopulationPrior | None = None
    display = Display()

    option_names: tuple[str, ...] = ()  # the options that it takes; `settings` holds each under its name
    file_options: tuple[str, ...] = ()  # those of them that name a file, which a result cannot hold
    shipped_files: Collection[str] = ()  # names that such an option also takes, of files that come with skillkit
    estimators: Mapping[str, str] = {}  # by method, the "module:class" of an estimator to use in place of the usual

    @property
    def advisor(self) -> Advisor:
        return Advisor(self)

    def compile_ahead(self) -> None:  # noqa: B027
        """Start compiling, on other cores, any slow kernels that the default method will need in this domain."""

    def with_options(self, **options: Any) -> "Domain":
        """This kind of domain with some of its `option_names` set. By default they are the constructor's keywords."""
        return type(self)(**options)

    def settings(self) -> dict[str, Any]:
        """Whatever sets this domain apart from others of its name, as plain JSON values."""
        return {}

    @abstractmethod
    def read_states(self, cells: Cells) -> tuple[NDArray[np.int64], States]:
        """Each row's `state_id` and `state`, as in `Throws`. Calls `reject` on impossible ones."""

    def as_stated(self, stated: Mapping[str, Any]) -> "Domain":
        """This domain with the options that its input states, such as a game's rules. It ignores any that it lacks."""
        return self

    def for_input(self, counts: NDArray[np.int64]) -> tuple["Domain", list[str]]:
        """The domain that suits an input with `counts[state_id]` throws in each recurring state, and notes on them.

        `read_states` may give ids that only the returned domain has states for.
        """
        return self, []

    def for_unlocated(self) -> "Domain":
        """The domain that suits an input in which some rows have no position; see `Schema.takes_unlocated`."""
        return self

    def write_states(self, state_ids: NDArray[np.int64], states: States) -> dict[str, NDArray[Any]]:
        """The columns from which `read_states` would give these simulated states.

        A simulated game gives their ids. Other domains give the states themselves, from `draw_states`.
        """
        raise InputError(f"{self.name} has no write_states, which simulate needs")

    @abstractmethod
    def surface(self, noise: Noise, steepest: float = math.inf) -> Surface:
        """The targets' expected values for a player with this noise.

        It may use fewer, weighted targets in place of the lattice, if they serve for every λ up to `steepest`.
        """

    def draw_states(self, random: np.random.Generator, count: int) -> States:
        """Random states for a simulated player: by default, any of the recurring ones."""
        if not len(self.recurring_states):
            raise InputError(f"{self.name} has neither recurring_states nor draw_states")
        return self.recurring_states[random.integers(len(self.recurring_states), size=count)]

    def typical_states(self) -> States:
        """The recurring states over which λ% is averaged."""
        return self.recurring_states

    def fine_surface(self, noise: Noise) -> Surface:
        """A surface whose targets lie as close together as a player can tell apart."""
        return self.surface(noise)

    def target_names(self, state: States, positions: Positions) -> Sequence[str | None]:
        """What players call these targets in a single state."""
        return [None] * len(positions)

    def outline(self, state: States | None = None) -> Outline:
        """What a figure draws of the task: in a single state, or else in all."""
        return Outline()


class OneShotDomain(Domain):
    """Each throw pays a reward and leaves the next state alone."""

    @abstractmethod
    def rewards(self, states: States, positions: Positions) -> NDArray[np.float64]:
        """The reward of a throw at each position, in the state beside it."""


class SequentialDomain(Domain):
    """Each throw costs 1 and moves a game between recurring states."""

    objective = Objective(minimise=True)

    @abstractmethod
    def steps(self, before: NDArray[np.int64], state_ids: NDArray[np.int64], positions: Positions) -> Steps:
        """How these throws make up games. `before` is the state id of the player's previous throw."""

    @abstractmethod
    def play(
        self, targets: Targets, policy: Policy, state_id: int | None, uniforms: NDArray[np.float64], noise: Positions
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Play game after game, from `state_id` or a new game, with a policy over the recurring states.

        Returns the state ids before each throw and after the last, and each throw's target.
        """

    @abstractmethod
    def game_length(self, surface: Surface) -> float:
        """The expected throws in a game, with the best aim on one of this domain's surfaces."""
