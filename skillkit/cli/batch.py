"""`skillkit batch`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import skillkit

from ..defaults import DEFAULT_BETA, DEFAULT_MEMORY, DEFAULT_METHOD
from ..results.printing import Format
from ..wording import counted, some
from . import options
from .options import FormatOption, ThreadsOption, option
from .output import print_result

FILES_LEFT_OUT = 3  # the exit status


def batch(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH...", readable=False, help="Folders, globs, zip or tar archives, and CSV or Parquet files."
        ),
    ],
    out: Annotated[Path, option("RESULTS.h5", "The result to make or update. Its work is kept in RESULTS.h5.work.")],
    domain: options.DomainOption = None,
    method: options.MethodOption = None,
    by: options.ByOption = None,
    scheduler: Annotated[str | None, option("ADDRESS", "Estimate on this Dask cluster.")] = None,
    memory: Annotated[str, typer.Option(metavar="SIZE", help="The most memory to use.")] = DEFAULT_MEMORY,
    force: Annotated[bool, typer.Option("--force", help="Replace a result that was made otherwise.")] = False,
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
    """Estimate from an archive of any size. Run it again to resume, or to take in what changed.

    Bad files are named and left out, and the exit status is then 3.
    """
    result = skillkit.batch(
        paths,
        out,
        domain,
        ",".join(method or [DEFAULT_METHOD]),
        by,
        scheduler=scheduler,
        memory=memory,
        force=force,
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
        columns=options.renames(column),
        units=units,
        encoding=encoding,
        date_order=date_order,
        match_case=match_case,
        sigmas=sigmas,
        lambdas=lambdas,
        beta=beta,
        threads=threads,
    )
    print_result(result, style)
    if left_out := list(result.left_out):
        sys.stdout.flush()
        print(f"The result lacks {counted(len(left_out), 'file')}: {some(left_out)}.", file=sys.stderr)
        raise typer.Exit(FILES_LEFT_OUT)
