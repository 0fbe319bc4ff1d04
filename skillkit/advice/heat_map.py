"""The figure of an aim map."""

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from ..domains.base import Domain, Outline, SequentialDomain
from ..results.stored import Record
from .maps import AimMap

_MARK = "#ff3b30"


def heat_map(domain: Domain, aim_map: AimMap, outline: Outline, best: Sequence[Record], title: str) -> Figure:
    on_line = len(domain.axes) == 1
    figure = Figure((7, 3.6 if on_line else 6), layout="constrained")
    axes = figure.add_subplot()
    worth = f"expected {domain.value_unit}"
    unit = f" ({domain.unit})" if domain.unit else ""
    if on_line:
        axes.plot(aim_map.x, aim_map.values[0])
    else:
        colours = "viridis_r" if isinstance(domain, SequentialDomain) else "viridis"
        mesh = axes.pcolormesh(*aim_map, cmap=colours, rasterized=True)
        figure.colorbar(mesh, shrink=0.8, label=worth)
        axes.set_aspect("equal")
        axes.margins(0.03)
    # Shapes may reach far beyond the targets; only their labels may widen the view.
    axes.update_datalim([(x, y) for x, y, _ in outline.labels])
    for line in outline.lines:
        style: dict[str, Any] = {"color": "0.6"} if on_line else {"color": "white", "alpha": 0.6, "lw": 0.6}
        axes.plot(*line.T, scalex=on_line, scaley=on_line, **style)
    for x, y, text in outline.labels:
        axes.text(x, y, text, ha="center", va="center", fontsize=9, color="0.25")
    for rank, record in enumerate(best, 1):
        place = record["x"], record["value" if on_line else "y"]
        name = f"{rank}  {record['target'] or ''}".strip()
        axes.scatter(*place, s=60 if rank == 1 else 22, color=_MARK, edgecolor="white", zorder=3)
        halo = [withStroke(linewidth=2.5, foreground="white")]
        axes.annotate(name, place, (6, 6), textcoords="offset points", fontsize=9, path_effects=halo)
    figure.suptitle(title, fontsize=11, wrap=True)
    axes.set(xlabel=f"x{unit}", ylabel=worth if on_line else f"y{unit}")
    axes.spines[:].set_visible(False)
    return figure
