"""`skillkit estimate` and `skillkit show`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import skillkit

from ..defaults import DEFAULT_BETA, DEFAULT_METHOD
from ..results.printing import Format, print_records
from . import options
from .options import ForceOption, FormatOption, ThreadsOption, option
from .output import print_result

Files = Annotated[list[Path], typer.Argument(metavar="FILE...", help="CSV files, compressed or not.")]


def estimate(
    files: Files,
    domain: options.DomainOption = None,
    method: options.MethodOption = None,
    by: options.ByOption = None,
    out: Annotated[Path | None, option("RESULTS.h5", "Also save the whole result, posteriors included.")] = None,
    force: ForceOption = False,
    trace: Annotated[
        bool, typer.Option("--trace", help="Give the estimate after every throw: saved with --out, else printed.")
    ] = False,
    over: Annotated[str | None, option("COLUMN", "Follow sigma over a column's values, such as dates or legs.")] = None,
    last: options.LastOption = None,
    min_count: options.MinCountOption = 1,
    since: options.SinceOption = None,
    until: options.UntilOption = None,
    pitch_type: options.PitchTypeOption = None,
    include: options.IncludeOption = None,
    names: options.NamesOption = None,
    utility: options.UtilityOption = None,
    rings: options.RingsOption = None,
    target: options.TargetOption = None,
    column: options.ColumnOption = None,
    units: options.UnitsOption = None,
    encoding: options.EncodingOption = None,
    date_order: options.DateOrderOption = None,
    match_case: options.MatchCaseOption = False,
    sigmas: options.SigmasOption = None,
    lambdas: options.LambdasOption = None,
    beta: options.BetaOption = DEFAULT_BETA,
    threads: ThreadsOption = None,
    style: FormatOption = Format.TABLE,
) -> None:
    """Estimate each player's skill from CSV files of throws or pitches."""
    result = skillkit.estimate(
        files,
        domain,
        ",".join(method or [DEFAULT_METHOD]),
        by,
        columns=options.renames(column),
        units=units,
        encoding=encoding,
        match_case=match_case,
        date_order=date_order,
        last=last,
        min_count=min_count,
        since=since,
        until=until,
        pitch_types=",".join(pitch_type or ()),
        include=",".join(include or ()),
        names=names,
        utility=utility,
        rings=rings,
        target=target,
        sigmas=sigmas,
        lambdas=lambdas,
        beta=beta,
        trace=trace,
        over=over,
        out=out,
        force=force,
        threads=threads,
    )
    print_result(result, style, trace and out is None)


def fit_utility(
    files: Files,
    out: Annotated[Path, option("MODEL.h5", "Where to save the model, for estimate --utility.")],
    force: ForceOption = False,
    column: options.ColumnOption = None,
    units: options.UnitsOption = None,
    encoding: options.EncodingOption = None,
    threads: ThreadsOption = None,
    style: FormatOption = Format.TABLE,
) -> None:
    """Fit baseball's run values to your own pitches."""
    counts = skillkit.fit_utility(
        files, out, columns=options.renames(column), units=units, encoding=encoding, force=force, threads=threads
    )
    print_records(counts, style, sys.stdout)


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
