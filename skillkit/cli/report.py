"""`skillkit report`."""

from pathlib import Path
from typing import Annotated

import typer

import skillkit

from .options import ForceOption, PlayerOption, option


def report(
    file: Annotated[Path, typer.Argument(metavar="RESULTS.h5", help="A file that --out wrote.")],
    out: Annotated[Path | None, option("REPORT.html", "Where to write the page.")] = None,
    plot: Annotated[Path | None, option("FIGURES.png", "Save the same figures as PNG, SVG or PDF.")] = None,
    player: PlayerOption = None,
    method: Annotated[str | None, option("M", "Show only this method.")] = None,
    force: ForceOption = False,
) -> None:
    """Write a result as one HTML page, with a leaderboard and each player's figures."""
    skillkit.report(file, out, plot=plot, player=player, method=method, force=force)
