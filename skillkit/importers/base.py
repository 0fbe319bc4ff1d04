"""What an importer provides: it recognises one kind of file by its header, and gives a domain's columns."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..domains.base import Domain
from ..domains.region import Positions
from ..domains.schema import Variants
from ..fields import Columns
from ..formats.base import Source
from ..formats.cells import Cells
from ..support.errors import InputError
from ..support.text import fold, tidy
from ..throws import EMPTY
from .conditions import Condition
from .header import Header, Renames
from .keys import BlockKeys

DATE = "\0date"  # the column that `--since` and `--until` select by, whatever its heading
AS_WRITTEN = "\0\0"  # before the name of a column that `--where` tests as the file has it
_DATE_COLUMNS = ("game_date", "date", "match_date", "session_date", "datetime", "timestamp", "played_at", "day")

Flags = NDArray[np.bool_]


class Sighting(NamedTuple):
    """A player as one source shows them, which helps to tell namesakes apart."""

    key: str  # their name and id
    hand: str
    team: str
    days: Sequence[int]  # the first and the last, if known


def split_over(over: str) -> tuple[str, str]:
    """The column that `--over` names, and "week" or "month" if its dates are to be grouped."""
    column, _, span = over.rpartition(":")
    return (column, fold(span)) if column and fold(span) in ("week", "month") else (over, "")


@dataclass(frozen=True)
class ReadSpec:
    """What to read from every source."""

    domain: Domain
    by: tuple[str, ...]
    renames: Renames = field(default_factory=dict)  # our folded name to the user's
    units: str | None = None
    with_aims: bool = False  # read each throw's aim, where the input has it
    needs_aims: bool = False  # and refuse input that does not
    with_dates: bool = False  # for `--since` and `--until`
    over: str | None = None
    where: tuple[Condition, ...] = ()
    aliases: Mapping[str, str] = field(default_factory=dict)  # the name that each folded spelling stands for
    date_order: str | None = None  # for the dates of `where`
    options: Mapping[str, Any] = field(default_factory=dict)  # those that only some importers take
    given: Mapping[str, Any] = field(default_factory=dict)  # the domain's options that the user gave
    keeps_unlocated: bool = False  # keep the rows that `Importer.needs_no_position` flags, with NaN for a position
    with_rows: bool = False  # give each throw its `source` and `row`

    def __post_init__(self) -> None:
        if self.units is not None and not self.domain.schema.scales:
            raise InputError(f"--units does not apply to {self.domain.name}")
        if self.units is not None and self.units.lower() not in self.domain.schema.scales:
            raise InputError(f"--units takes one of {', '.join(self.domain.schema.scales)}")

    @property
    def scale(self) -> float:
        """The factor from the input's unit to the domain's."""
        return 1.0 if self.units is None else self.domain.schema.scales[self.units.lower()]

    @property
    def over_column(self) -> str:
        """The folded name of the column that `over` names, if any."""
        return fold(split_over(self.over or "")[0])

    @property
    def variants(self) -> Variants | None:
        """The domain's variants of a player, if rows are grouped by player and not yet by those."""
        variants, player = self.domain.schema.variants, self.domain.schema.default_by[0]
        return variants if variants and player in self.by and variants.column not in map(fold, self.by) else None

    @property
    def aim_columns(self) -> tuple[str, ...]:
        return tuple(f"aim_{axis}" for axis in self.domain.axes) if self.with_aims else ()


class Importer(ABC):
    """Reads one source of one kind. Add each subclass to `IMPORTERS` in registry.py.

    Only `matches` must be written. By default, a file has the domain's own columns under their own names.
    blocks.py calls the methods from `translate` to `timing` on each block of rows, in that order, from any thread.
    """

    domains: ClassVar[tuple[str, ...]] = ()  # the names of those that it serves
    is_default: ClassVar[bool] = False  # it also reads these domains' files that no importer matches
    known_columns: ClassVar[Collection[str]] = ()  # folded names, by which the header is found under a title
    options: ClassVar[Mapping[str, Sequence[str]]] = {}  # those that it takes, with the values allowed or () for any
    derived_columns: ClassVar[Collection[str]] = ()  # those that `translate` gives whatever the file has
    needs: ClassVar[str] = ""  # the columns that its files must have, in words
    hint: ClassVar[str] = ""  # what to tell a user who gives one of its files with another domain

    unit_is_proven = False  # set by one that has checked the source's unit, which is then not judged by its look
    in_order = False  # set by one that must translate the blocks one at a time, in the file's order
    is_provisional = False  # a final source's record of the same throw overrules this one's
    game = ""  # names the game, if the source is a whole one: a final source then overrules all of a provisional one

    @classmethod
    @abstractmethod
    def matches(cls, header: Header) -> bool:
        """Whether a source with this header is of this importer's kind."""

    @classmethod
    def fitting_domains(cls, header: Header) -> Sequence[str]:
        """The domains that a matching source may be of. `header.source` is there for a file that states its own."""
        return cls.domains

    @classmethod
    def domain_despite_target(cls, header: Header) -> str | None:
        """The domain of a matching source whose rows show their targets better than `--target` does."""
        return None

    @classmethod
    def other_content(cls, header: Header) -> str | None:
        """What a source holds, if it is one of this vendor's files without throws. It reads on from "has"."""
        return None

    @classmethod
    def table(cls, source: Source) -> Source:
        """The rows of a matching source. A nested one gives a `Frame` that is made from `source.document`."""
        return source

    def __init__(self, header: Header, spec: ReadSpec) -> None:
        self.header, self.spec, self.source = header, spec, header.source
        self.notes: list[str] = []  # for the user, once all rows are read
        self.stated: dict[str, Any] = {}  # the domain's options that the source states or proves, as JSON values
        self.sightings: list[Sighting] = []  # of players who have both a name and an id
        player = spec.domain.schema.default_by[0]
        required = {fold(name): "--by names" for name in spec.by if fold(name) not in ("player", player)}
        if spec.over:
            required[spec.over_column] = "--over names"
        if spec.needs_aims:
            required |= dict.fromkeys(spec.aim_columns, "method tn needs")
        required |= dict.fromkeys((*spec.domain.axes, *spec.domain.state_columns), f"{spec.domain.name} needs")
        available = dict(header.positions)
        if date := header.first_of(_DATE_COLUMNS):
            available.setdefault("date", header.find(date))
        self.positions = self.find_columns(available, required)
        for column in (fold(condition.column) for condition in spec.where):
            if found := available.get(column) or header.find(column):
                self.positions[AS_WRITTEN + column] = found
            elif column not in (*self.positions, *self.derived_columns):
                raise header.missing(column, "--where names")

    def find_columns(self, available: Mapping[str, list[int]], required: Mapping[str, str]) -> dict[str, list[int]]:
        """The header positions of each column to read, by our name. `required` says what needs each column."""
        for name, wanted_by in required.items():
            if name not in available:
                raise self.header.missing(name, wanted_by)
        wanted = (
            *required,
            *map(fold, self.spec.by),
            *self.spec.aim_columns,
            *self.spec.domain.schema.optional_columns,
        )
        positions = {name: available[name] for name in wanted if name in available}
        if self.spec.with_dates and (date := self.header.first_of(_DATE_COLUMNS)):
            positions[DATE] = self.header.find(date)
        return positions

    def survey(self, blocks: Iterator[Cells]) -> None:  # noqa: B027
        """Look at the source's first blocks, as they are written, to settle how all its rows are to be read.

        This is where to check a file against itself. It is called once, before `translate`. The blocks cover a quarter
        of a million rows, or all that there are. Those that it takes are parsed only once.
        """

    def translate(self, cells: Cells) -> Cells:
        """The domain's columns, with a row for each throw. `Cells.take` can turn one row of the file into several."""
        return cells

    def needs_no_position(self, cells: Cells) -> Flags:
        """The rows that say something of their throw even without a position, such as the segment that it hit."""
        return cells.convert(self.spec.domain.schema.takes_unlocated, bool, bool)

    def leave_out(self, cells: Cells) -> dict[str, Flags]:
        """The rows to skip, by reason."""
        return {}

    def check(self, cells: Cells) -> None:  # noqa: B027
        """Call `reject` on any of the remaining rows that cannot be right."""

    def points(self, axes: Sequence[NDArray[np.float64]], rows: int) -> Positions:
        """Columns of coordinates as [row, x or y], in the domain's unit and directions."""
        points = np.zeros((rows, 2 if axes else 0))
        for axis, values in enumerate(axes):
            points[:, axis] = values * self.spec.scale
        return points

    def timing(self, cells: Cells, places: NDArray[np.int64]) -> tuple[Columns, BlockKeys | None]:
        """The columns `sequence`, `identity` and `fuzzy_key` of `Throws`, and the rows' dates.

        Without `sequence`, throws are taken in the order of the file. Without `identity`, none is taken for a repeat.
        """
        return {}, None

    def withdrawn(self, cells: Cells) -> NDArray[np.int64]:
        """The identities of these skipped rows, if their copies in a provisional source are to be skipped too."""
        return EMPTY

    def finish(self) -> dict[str, str]:
        """The players' names by their key, once all rows are read. This is where to refuse a source as a whole."""
        return {}

    @property
    def file_name(self) -> str:
        """What notes call the source."""
        return PurePath(self.source.name).name

    def heading(self, column: str) -> str:
        """What the source calls one of our columns."""
        return tidy(self.source.header[self.positions[column][0]]) if column in self.positions else column
