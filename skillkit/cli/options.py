"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

from ..defaults import DEFAULT_METHOD
from ..errors import InputError
from ..results.printing import Format


def option(metavar: str, text: str) -> object:
    return typer.Option(metavar=metavar, help=text, show_default=False)


DOMAIN_HELP = "darts-1d, darts-2d, darts-201, darts-501, darts-scores, baseball or FILE.toml."

ForceOption = Annotated[bool, typer.Option("--force", help="Replace an existing file.")]
FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print the records.")]
PlayerOption = Annotated[str | None, option("NAME", "A player in the result; join several keys with ' / '.")]
RingsOption = Annotated[str | None, option("R", "standard, autodarts, or six ring radii in mm with commas.")]
SeedOption = Annotated[int, typer.Option(metavar="K", help="The same seed gives the same result.")]
ThreadsOption = Annotated[int | None, option("N", "Threads to use.  [default: all usable cores]")]

# What to read and estimate.
DomainOption = Annotated[str | None, option("D", DOMAIN_HELP)]
MethodOption = Annotated[
    list[str] | None,
    option(
        "M", f"robust, tn, or, or-mid-game, axe, axe-rational, meeds or jeeds; repeatable.  [default: {DEFAULT_METHOD}]"
    ),
]
ByOption = Annotated[
    str | None, option("COL,COL", "The columns that tell records apart.  [default: player, or pitcher,pitch_type]")
]
ColumnOption = Annotated[list[str] | None, option("NAME=YOURS", "Map an unusual column name; repeatable.")]
UnitsOption = Annotated[str | None, option("U", "The coordinates' unit: mm, cm, m, in, ft, or board (radius 1).")]
EncodingOption = Annotated[str | None, option("NAME", "The files' text encoding.  [default: detected]")]
MatchCaseOption = Annotated[bool, typer.Option("--match-case", help="Keep apart names that differ only in case.")]
DateOrderOption = Annotated[str | None, option("ORDER", "mdy or dmy, where dates such as 4/5/2024 read both ways.")]
LastOption = Annotated[int | None, option("N", "Use only each record's last N throws.")]
MinCountOption = Annotated[int, option("N", "Leave out records with fewer than N throws.")]
SinceOption = Annotated[str | None, option("DATE", "Baseball: the first day to use.")]
UntilOption = Annotated[str | None, option("DATE", "Baseball: the last day to use.")]
PitchTypeOption = Annotated[list[str] | None, option("T,T", "Baseball: use only these pitch types, such as FF,SI.")]
IncludeOption = Annotated[
    list[str] | None, option("KIND", "Baseball: keep pitchouts, intentional (balls) or spring (games).")
]
NamesOption = Annotated[Path | None, option("NAMES.csv", "Baseball: pitchers' ids and names.")]
UtilityOption = Annotated[
    Path | None, option("MODEL.h5", "Baseball: a fitted model or your own surfaces.  [default: MLB 2024]")
]
TargetOption = Annotated[
    str | None, option("T", "Scores without coordinates: what the darts were aimed at, such as T20.")
]
SigmasOption = Annotated[str | None, option("GRID", "Sigma hypotheses: FIRST:LAST:COUNT, or A,B,C.")]
LambdasOption = Annotated[str | None, option("GRID", "Lambda hypotheses: FIRST:LAST:COUNT (log-spaced), or A,B,C.")]
BetaOption = Annotated[float, typer.Option(metavar="B", help="AXE's share of throws at focal targets.")]


def renames(pairs: list[str] | None) -> dict[str, str]:
    """From the values of `--column`."""
    split = [pair.partition("=") for pair in pairs or ()]
    if not all(all(parts) for parts in split):
        raise InputError("--column takes NAME=YOURS, such as x=Horizontal")
    return {name: theirs for name, _, theirs in split}
