"""`skillkit.estimate`: from input to result."""

import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from .assembly import write_result
from .defaults import DEFAULT_BETA, DEFAULT_METHOD
from .domains import Baseball, DartsScores, DomainChoice, make_domain
from .domains.base import Domain
from .errors import InputError
from .estimators import IN_ORDER, ROBUST, find_methods
from .hypotheses import GridSpec
from .job import Job, check_not_a_field, key_columns, solve, tell
from .progress import progress_bar
from .reading.inputs import Inputs, Opener
from .reading.observations import observe
from .reading.pitcher_names import read_names
from .reading.pitches import LEFT_OUT
from .reading.rows import Layout
from .reading.selection import Selection
from .reading.source import fold
from .results.result import Result
from .results.stored import store
from .wording import chosen, listed
from .workers import Workers

Names = str | Sequence[str]
File = str | os.PathLike[str]


def estimate(
    data: Any,
    domain: DomainChoice | None = None,
    method: Names = DEFAULT_METHOD,
    by: Names | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    units: str | None = None,
    encoding: str | None = None,
    match_case: bool = False,
    date_order: str | None = None,
    last: int | None = None,
    min_count: int = 1,
    since: str | date | None = None,
    until: str | date | None = None,
    pitch_types: Names = (),
    include: Names = (),
    names: File | Mapping[object, str] | None = None,
    utility: File | None = None,
    rings: str | Sequence[float] | None = None,
    target: str | None = None,
    sigmas: GridSpec | None = None,
    lambdas: GridSpec | None = None,
    beta: float = DEFAULT_BETA,
    trace: bool = False,
    over: str | None = None,
    out: File | None = None,
    force: bool = False,
    threads: int | None = None,
    progress: bool = True,
) -> Result:
    """Estimate each player's execution noise σ and decision-making skill λ from where their throws landed.

    The default method is our own. The others are those of Archibald and Nieves-Rivera, JAIR 80 (2024).

    Args:
        data: A CSV or Parquet file's path, a data frame, or a list of either.
        domain: Such as "darts-501", a TOML file, or a `Domain`. Needed unless the columns fit only one.
        method: One or more of robust, tn, or, or-mid-game, axe, axe-rational, meeds and jeeds.
        by: The columns that tell records apart: "player" by default, and "pitcher,pitch_type" in baseball.
        columns: Unusual column names, such as {"x": "Horizontal"}.
        units: The unit of the input's coordinates. Results are in the domain's own.
        encoding: The files' text encoding, if it should not be detected.
        match_case: Keep apart names that differ only in letter case.
        date_order: "mdy" or "dmy", for files whose dates read both ways.
        last: Use only each record's last so many throws.
        min_count: Leave out records with fewer throws.
        since, until: The first and last day whose pitches to use.
        pitch_types: Use only these, such as "FF,SI".
        include: Pitches to keep that are otherwise left out: "pitchouts", "intentional" or "spring".
        names: Pitchers' names by id, as a mapping or a CSV file.
        utility: A model from `fit_utility`, or a file of surfaces, in place of the 2024 model.
        rings: "standard", "autodarts", or a dartboard's six ring radii in mm.
        target: What the darts were aimed at, such as "T20", where the input holds only their scores.
        sigmas: The σ hypotheses, as numbers or "FIRST:LAST:COUNT", evenly spaced.
        lambdas: The λ hypotheses likewise, evenly spaced on a log scale.
        beta: The share of throws that AXE takes as aimed at its focal targets.
        trace: Also keep the estimate after every throw.
        over: A column, such as a date or a leg. The records then follow σ over its values.
        out: An HDF5 file to stream the result into.
        force: Replace `out` if it exists.
        threads: How many to use; all usable cores by default.
        progress: Show a progress bar during long work.

    Raises:
        InputError: The input or a setting cannot be used. Notes on skipped rows and the like go to the
            "skillkit" logger and to `Result.notes`.
    """
    destination, opener = None if out is None else Path(out).expanduser(), Opener(columns, encoding)
    with Workers(threads) as workers, closing(Inputs(data, opener)) as inputs:
        if destination:
            inputs.check_destination(destination, force)
        job = make_job(
            make_domain(
                domain or (DartsScores.name if target else opener.only_fitting_domain(inputs.first)),
                rings,
                utility,
                target,
            ),
            opener,
            method,
            by,
            units=units,
            match_case=match_case,
            date_order=date_order,
            last=last,
            min_count=min_count,
            since=since,
            until=until,
            pitch_types=pitch_types,
            include=include,
            names=names,
            sigmas=sigmas,
            lambdas=lambdas,
            beta=beta,
            trace=trace,
            over=over,
        )
        with closing(observe(inputs, job.layout, job.selection, job.grouping, workers, progress)) as observations:
            tell(observations.notes)
            with progress_bar("Estimating", "throws", observations.size, progress) as advance:
                work = solve(job, observations, workers, advance)
                return Result(*store(partial(write_result, job, observations, work, workers), destination, force))


def make_job(
    domain: Domain,
    opener: Opener,
    method: Names = DEFAULT_METHOD,
    by: Names | None = None,
    *,
    units: str | None = None,
    match_case: bool = False,
    date_order: str | None = None,
    last: int | None = None,
    min_count: int = 1,
    since: str | date | None = None,
    until: str | date | None = None,
    pitch_types: Names = (),
    include: Names = (),
    names: File | Mapping[object, str] | None = None,
    sigmas: GridSpec | None = None,
    lambdas: GridSpec | None = None,
    beta: float = DEFAULT_BETA,
    trace: bool = False,
    over: str | None = None,
) -> Job:
    """Check the settings that `estimate` describes."""
    method_names, methods = find_methods(domain, chosen("--method", method), beta)
    shown, keys = key_columns(domain, by)
    if trace and len(keys) > len(shown):
        raise InputError(f"--trace follows each {keys[-1]} on its own; add that column to --by")
    if trace and isinstance(domain, DartsScores):
        raise InputError(f"--trace does not apply to {domain.name}")
    if over is not None:
        check_not_a_field(domain, "--over", over)
        if method_names != [ROBUST] or trace or fold(over) in map(fold, keys):
            raise InputError(
                "--over needs coordinates and the method robust alone, no --trace, and a column not in --by"
            )
    types, kept = tuple(listed(pitch_types)), tuple(listed(include, str.lower))
    for_pitches = {"--since": since, "--until": until, "--pitch-type": types, "--include": kept, "--names": names}
    for option, given in for_pitches.items():
        if given and not isinstance(domain, Baseball):
            raise InputError(f"{option} does not apply to {domain.name}")
    if not set(kept) <= set(LEFT_OUT):
        raise InputError(f"--include takes {', '.join(LEFT_OUT)}")
    filters = {"last": last, "min_count": min_count, "since": since and str(since), "until": until and str(until)}
    settings = {
        "beta": beta,
        "units": units,
        "columns": opener.renames,
        "match_case": match_case,
        "trace": trace,
        "over": over,
    }
    in_order = trace or bool(IN_ORDER & methods.keys())
    any_order = not trace and over is None and last is None and methods.keys() <= {"jeeds"}
    return Job(
        Layout(domain, keys, opener.renames, units, "tn" in methods, over, types, kept),
        Selection(since, until, last, min_count, date_order, in_order, any_order),
        shown,
        method_names,
        methods,
        domain.hypotheses.replace(sigmas, lambdas, domain.sigma_limits),
        match_case,
        {} if names is None else read_names(names),
        trace,
        settings | filters | {"date_order": date_order, "pitch_types": types, "include": kept},
    )
