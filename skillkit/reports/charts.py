"""A figure as plain data."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

BLUE, ORANGE, GREEN, GREY = "#2f6fd0", "#e06c00", "#1a9160", "#9aa3b2"

# Many faint points, points with sizes (filled or open), thick and thin lines, faint and solid areas, and words.
Kind = Literal["cloud", "dots", "rings", "line", "hair", "band", "bar", "text"]
Ticks = tuple[tuple[float, str], ...] | None  # None leaves them to whoever draws
View = tuple[float, float, float, float]  # left, right, bottom, top


class Layer(NamedTuple):
    """NaN breaks a line."""

    kind: Kind
    colour: str
    x: ArrayLike
    y: ArrayLike
    label: str = ""  # in the key
    sizes: ArrayLike = ()  # areas, up to 1
    texts: Sequence[str] = ()


class Chart(NamedTuple):
    """Without layers, the caption says why there is nothing to show."""

    title: str
    caption: str
    layers: Sequence[Layer] = ()
    view: View = (0, 1, 0, 1)
    x_label: str = ""
    y_label: str = ""
    to_scale: bool = False
    x_ticks: Ticks = None
    y_ticks: Ticks = None


def joined(lines: Sequence[NDArray[np.float64]]) -> NDArray[np.float64]:
    """[x or y, point] for several lines of [point, x or y]."""
    gap = np.full((1, 2), np.nan)
    return np.concatenate([np.zeros((0, 2)), *(part for line in lines for part in (line, gap))]).T


def span(values: ArrayLike, margin: float = 0.06) -> tuple[float, float]:
    """A range that holds the values with room to spare."""
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    room = margin * (high - low) or 0.05 * abs(high) or 1
    return low - room, high + room
