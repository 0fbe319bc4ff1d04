"""Charts as a Matplotlib figure."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from .charts import Chart, Layer

_COLUMNS = 3
_CAPTION_WIDTH = 62  # characters


def sheet(title: str, charts: Sequence[Chart]) -> Figure:
    shown = [chart for chart in charts if chart.layers]
    columns = min(len(shown), 2 if len(shown) == 4 else _COLUMNS) or 1
    rows = math.ceil(len(shown) / columns) or 1
    figure = Figure((4.3 * columns, 4.5 * rows), layout="constrained")
    figure.suptitle(title, fontweight="bold", wrap=True)
    for place, chart in enumerate(shown, 1):
        axes = figure.add_subplot(rows, columns, place)
        for layer in chart.layers:
            _draw(axes, layer)
        caption = textwrap.fill(chart.caption, _CAPTION_WIDTH)
        axes.set_title(chart.title, loc="left", fontsize=11, pad=8 + 10 * len(caption.splitlines()))
        axes.annotate(caption, (0, 1), (0, 5), "axes fraction", "offset points", fontsize=8, color="0.35", va="bottom")
        axes.set(xlim=chart.view[:2], ylim=chart.view[2:], xlabel=chart.x_label, ylabel=chart.y_label)
        axes.set_aspect("equal" if chart.to_scale else "auto", anchor="N")
        axes.tick_params(labelsize=8)
        for axis, ticks in ((axes.xaxis, chart.x_ticks), (axes.yaxis, chart.y_ticks)):
            if ticks is not None:
                axis.set_ticks([value for value, _ in ticks], [text for _, text in ticks])
        if any(layer.label for layer in chart.layers):
            axes.legend(loc="lower right", fontsize=8)
    return figure


def _draw(axes: Any, layer: Layer) -> None:
    x, y, colour, label = np.asarray(layer.x), np.asarray(layer.y), layer.colour, layer.label or None
    match layer.kind:
        case "cloud":
            axes.scatter(x, y, 9, colour, alpha=0.45, linewidths=0, label=label)
        case "dots" | "rings":
            face = colour if layer.kind == "dots" else "none"
            sizes = 130 * np.maximum(layer.sizes, 0.1)
            axes.scatter(x, y, sizes, facecolors=face, edgecolors=colour, lw=1.6, alpha=0.85, label=label, zorder=3)
        case "line" | "hair":
            axes.plot(x, y, color=colour, lw=1.6 if layer.kind == "line" else 0.6, label=label)
        case "band" | "bar":
            axes.fill(x, y, color=colour, alpha=0.25 if layer.kind == "band" else 1, lw=0, label=label)
        case "text":
            for words in zip(x, y, layer.texts, strict=True):
                axes.text(*words, ha="center", va="center", fontsize=8, color="0.35", clip_on=True)
