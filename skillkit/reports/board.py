"""What a report holds, whichever kind of result it is made from."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from .charts import Chart


class Column(NamedTuple):
    title: str
    kind: Literal["text", "count", "number", "percent", "interval"]
    cells: list[Any]  # None where there is no value
    meaning: str = ""


class Board(NamedTuple):
    """A table with a `count` column, and charts for each of its rows."""

    title: str
    summary: str
    notes: Sequence[str]
    names: Sequence[str]  # of the rows
    columns: Sequence[Column]
    sorted_by: str  # a column's title
    charts: Callable[[int], list[Chart]]
