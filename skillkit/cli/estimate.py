"""`skillkit estimate` and `skillkit show`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import skillkit

from ..defaults import DEFAULT_BETA, DEFAULT_METHOD
from ..results.printing import Format
from .options import DOMAIN_HELP, ForceOption, FormatOption, RingsOption, ThreadsOption, option
from .output import print_result


def estimate(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="CSV files, compressed or not.")],
    domain: Annotated[str | None, option("D", DOMAIN_HELP)] = None,
    method: Annotated[
        list[str] | None,
        option(
            "M", f"tn, or, or-mid-game, axe, axe-rational, meeds or jeeds; repeatable.  [default: {DEFAULT_METHOD}]"
        ),
    ] = None,
    by: Annotated[str | None, option("COL,COL", "The columns that tell groups apart.  [default: player]")] = None,
    out: Annotated[Path | None, option("RESULTS.h5", "Also save the whole result, posteriors included.")] = None,
    force: ForceOption = False,
    trace: Annotated[
        bool, typer.Option("--trace", help="Give the estimate after every throw: saved with --out, else printed.")
    ] = False,
    column: Annotated[list[str] | None, option("NAME=YOURS", "Map an unusual column name; repeatable.")] = None,
    units: Annotated[str | None, option("U", "The coordinates' unit: mm, cm, m, in, or board (radius 1).")] = None,
    rings: RingsOption = None,
    sigmas: Annotated[str | None, option("GRID", "Sigma hypotheses: FIRST:LAST:COUNT, or A,B,C.")] = None,
    lambdas: Annotated[
        str | None, option("GRID", "Lambda hypotheses: FIRST:LAST:COUNT (log-spaced), or A,B,C.")
    ] = None,
    beta: Annotated[float, typer.Option(metavar="B", help="AXE's share of throws at focal targets.")] = DEFAULT_BETA,
    encoding: Annotated[str | None, option("NAME", "The files' text encoding.  [default: detected]")] = None,
    match_case: Annotated[
        bool, typer.Option("--match-case", help="Keep apart names that differ only in case.")
    ] = False,
    threads: ThreadsOption = None,
    style: FormatOption = Format.TABLE,
) -> None:
    """Estimate each player's skill from CSV files of throws."""
    renames = [pair.partition("=") for pair in column or ()]
    if not all(all(parts) for parts in renames):
        raise skillkit.InputError("--column takes NAME=YOURS, such as x=Horizontal")
    result = skillkit.estimate(
        files,
        domain,
        ",".join(method or [DEFAULT_METHOD]),
        by,
        columns={name: theirs for name, _, theirs in renames},
        units=units,
        encoding=encoding,
        match_case=match_case,
        rings=rings,
        sigmas=sigmas,
        lambdas=lambdas,
        beta=beta,
        trace=trace,
        out=out,
        force=force,
        threads=threads,
    )
    print_result(result, style, trace and out is None)


def show(
    file: Annotated[Path, typer.Argument(metavar="RESULTS.h5", help="A file that --out wrote.")],
    trace: Annotated[bool, typer.Option("--trace", help="Print the estimate after every throw.")] = False,
    style: FormatOption = Format.TABLE,
) -> None:
    """Print a saved result."""
    result = skillkit.load(file)
    if isinstance(result, skillkit.Result):
        sys.stderr.writelines(f"{note}\n" for note in result.notes)
    print_result(result, style, trace)
