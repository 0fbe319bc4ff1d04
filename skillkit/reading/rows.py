"""One source's rows as throws: which column is which, what is skipped, and what is refused."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..domains import required_columns
from ..domains.base import Domain
from ..errors import CellError, InputError
from ..throws import Throws
from ..wording import some
from ..workers import Workers
from .cells import Cells, reject_malformed
from .groups import BlockKeys, block_keys
from .source import Block, Source, fold, tidy

_FIRST = "\0first"  # the leftmost column, which no header can name
_TOTALS = r"^(Total|Totals|TOTAL|Grand [Tt]otal|Subtotal)\b:?\s*$"


@dataclass(frozen=True)
class Layout:
    """What to read from every source."""

    domain: Domain
    by: tuple[str, ...]
    renames: Mapping[str, str]  # our folded name to the user's
    scale: float  # from the input's unit to the domain's
    with_aims: bool

    @property
    def aim_columns(self) -> tuple[str, ...]:
        return tuple(f"aim_{axis}" for axis in self.domain.axes) if self.with_aims else ()


class Rows(NamedTuple):
    throws: Throws  # `group` indexes `keys`
    keys: BlockKeys
    skipped: dict[str, NDArray[np.int64]]  # places, by reason


def available_columns(source: Source, renames: Mapping[str, str]) -> dict[str, list[int]]:
    """The header positions that answer to each of our folded names."""
    positions: dict[str, list[int]] = {}
    for position, name in enumerate(source.header):
        positions.setdefault(fold(name), []).append(position)
    for name, theirs in renames.items():
        if fold(theirs) not in positions:
            raise missing_column(source, theirs, f"--column {name}={theirs} names")
    return positions | {name: positions[fold(theirs)] for name, theirs in renames.items()}


def missing_column(source: Source, name: str, wanted_by: str) -> InputError:
    found = some([tidy(cell)[:30] for cell in source.header if tidy(cell)], 12)
    return InputError(
        f"{_header_place(source)}: there is no column {name!r}, which {wanted_by}. "
        f"The columns are: {found}. Use --column NAME=YOURS if it has another name."
    )


def _header_place(source: Source) -> str:
    return f"{source.name}, {source.place} {source.header_place}" if source.header_place else source.name


class RowReader:
    """`lone_player` names the player of a source that has no such column."""

    def __init__(self, source: Source, layout: Layout, lone_player: str) -> None:
        self._source, self._layout, self._lone_player = source, layout, lone_player
        domain = layout.domain
        self._by = [fold(name) for name in layout.by]
        required = (
            {name: "--by names" for name in self._by if name != "player"}
            | dict.fromkeys(layout.aim_columns, "method tn needs")
            | dict.fromkeys(required_columns(type(domain)), f"{domain.name} needs")
        )
        available = available_columns(source, layout.renames)
        self._positions = {_FIRST: 0}
        for name in (*required, *self._by, *domain.optional_columns):
            if len(available.get(name, ())) > 1:
                raise InputError(f"{_header_place(source)}: column {name!r} appears twice; remove or rename one")
            if name in available:
                self._positions[name] = available[name][0]
            elif name in required:
                raise missing_column(source, name, required[name])

    def read(self, workers: Workers) -> Iterator[Rows]:
        return workers.stream(self._interpret, self._source.blocks(sorted(set(self._positions.values()))))

    def _interpret(self, parse: Callable[[], Block]) -> Rows:
        block = parse()
        cells = Cells({name: block.columns[position] for name, position in self._positions.items()}, len(block.places))
        axes = self._layout.domain.axes
        parsed = [cells.try_numbers(axis) for axis in axes]
        skips = {
            "without coordinates": np.any([np.isnan(values) & ~malformed for values, malformed in parsed], axis=0),
            "of totals": self._totals(cells),
            "repeating the header": self._headers(cells, parsed[0][1]),
        }
        kept = np.ones(cells.rows, bool)
        skipped = {}
        for reason, rows in skips.items():
            skipped[reason] = block.places[rows & kept]
            kept &= ~rows
        cells = cells.keep(kept)
        try:
            if (overfull := block.overfull & kept).any():
                raise InputError(
                    f"{self._place(block.places[overfull][0])}: the row has more cells than the header; "
                    "a decimal comma or a comma in a name needs quotes around its cell"
                )
            for axis, (values, malformed) in zip(axes, parsed, strict=True):
                reject_malformed(values[kept], malformed[kept], axis)
            position = self._plane([values[kept] for values, _ in parsed], cells.rows)
            aim = self._plane([cells.numbers(column) for column in self._layout.aim_columns], cells.rows)
            code, state = self._layout.domain.read_states(cells)
        except CellError as error:
            raise self._locate(error, cells, block.places[kept]) from None
        keys = block_keys(
            [cells.text(name) if name in cells.columns else self._lone_player for name in self._by], cells.rows
        )
        return Rows(Throws(keys.of_row, position, code, state, aim), keys, skipped)

    def _plane(self, axes: list[NDArray[np.float64]], rows: int) -> NDArray[np.float64]:
        points = np.zeros((rows, 2 if axes else 0))
        for axis, values in enumerate(axes):
            points[:, axis] = values * self._layout.scale
        return points

    def _totals(self, cells: Cells) -> NDArray[np.bool_]:
        is_text = pa.types.is_string(cells.columns[_FIRST].type)
        return cells.matches(_FIRST, _TOTALS) if is_text else np.zeros(cells.rows, bool)

    def _headers(self, cells: Cells, malformed: NDArray[np.bool_]) -> NDArray[np.bool_]:
        if not malformed.any():
            return malformed
        axis = self._layout.domain.axes[0]
        name = re.escape(tidy(self._source.header[self._positions[axis]]))
        return cells.matches(axis, rf"(?i)^[\s\x{{feff}}]*{name}\s*$")

    def _place(self, place: int) -> str:
        return f"{self._source.name}, {self._source.place} {place}"

    def _locate(self, error: CellError, cells: Cells, places: NDArray[np.int64]) -> InputError:
        value = (cells.text(error.column)[error.row].as_py() or "").strip()
        shown = repr(value if len(value) <= 60 else value[:57] + "...") if value else "an empty cell"
        column = tidy(self._source.header[self._positions[error.column]])
        return InputError(f"{self._place(places[error.row])}, column {column}: {shown} {error.problem}")
