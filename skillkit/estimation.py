"""`skillkit.estimate`: from input to result."""

import codecs
import logging
import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import IO, Any

import numpy as np

from .defaults import DEFAULT_BETA, DEFAULT_METHOD
from .domains import make_domain
from .engine import Engine, groups_at_once
from .errors import InputError
from .estimators import Method, find_method
from .files import check_destination
from .hypotheses import GridSpec
from .model import Model
from .progress import progress_bar
from .rationality import Rationality
from .reading.observations import Observations
from .reading.source import fold
from .results.layout import new_layout
from .results.result import FIELDS, Result
from .results.stored import store
from .results.writer import ResultWriter
from .wording import chosen, listed, some
from .workers import Workers

_log = logging.getLogger("skillkit")


def estimate(
    data: Any,
    domain: str | None = None,
    method: str | Sequence[str] = DEFAULT_METHOD,
    by: str | Sequence[str] | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    units: str | None = None,
    encoding: str | None = None,
    match_case: bool = False,
    rings: str | Sequence[float] | None = None,
    sigmas: GridSpec | None = None,
    lambdas: GridSpec | None = None,
    beta: float = DEFAULT_BETA,
    trace: bool = False,
    out: str | os.PathLike[str] | None = None,
    force: bool = False,
    threads: int | None = None,
    progress: bool = True,
) -> Result:
    """Estimate each player's execution noise σ and decision-making skill λ from where their throws landed.

    The methods are those of Archibald and Nieves-Rivera, JAIR 80 (2024).

    Args:
        data: A CSV file's path, a data frame, or a list of either.
        domain: Such as "darts-501". Needed unless the columns fit only one.
        method: One or more of tn, or, or-mid-game, axe, axe-rational, meeds and jeeds.
        by: The columns that tell groups apart; "player" by default.
        columns: Unusual column names, such as {"x": "Horizontal"}.
        units: The unit of the input's coordinates. Results are in the domain's own.
        encoding: The files' text encoding, if it should not be detected.
        match_case: Keep apart names that differ only in letter case.
        rings: "standard", "autodarts", or a dartboard's six ring radii in mm.
        sigmas: The σ hypotheses, as numbers or "FIRST:LAST:COUNT", evenly spaced.
        lambdas: The λ hypotheses likewise, evenly spaced on a log scale.
        beta: The share of throws that AXE takes as aimed at its focal targets.
        trace: Also keep the estimate after every throw.
        out: An HDF5 file to stream the result into.
        force: Replace `out` if it exists.
        threads: How many to use; all usable cores by default.
        progress: Show a progress bar during long work.

    Raises:
        InputError: The input or a setting cannot be used. Notes on skipped rows and the like go to the
            "skillkit" logger and to `Result.notes`.
    """
    methods = {name: find_method(name, beta) for name in chosen("--method", method)}
    _check_encoding(encoding)
    destination = None if out is None else Path(out).expanduser()
    with Workers(threads) as workers, closing(Observations(data, columns or {}, encoding)) as observations:
        if destination:
            if destination.exists() and any(
                path.exists() and destination.samefile(path) for path in observations.paths
            ):
                raise InputError(f"{destination}: is an input file; choose another --out")
            check_destination(destination, force)
        task = make_domain(domain or observations.only_fitting_domain(), rings)
        model = Model(task, task.hypotheses.replace(sigmas, lambdas, task.sigma_limits), workers)
        keys = _key_columns(task.default_by if by is None else by)
        with progress_bar("Reading", "rows", None, progress) as advance:
            observations.read(
                task,
                keys,
                units=units,
                with_aims="tn" in methods,
                match_case=match_case,
                shard_groups=groups_at_once(model.hypotheses),
                workers=workers,
                advance=advance,
            )
        for note in observations.notes:
            _log.warning("%s", note)

        settings = {"domain": task.name, **task.settings(), "methods": list(methods), "by": keys, "beta": beta}
        settings |= {"units": units, "columns": dict(columns or {}), "match_case": match_case, "trace": trace}
        attributes = {"domain": task.name, "unit": task.unit, "settings": settings}

        def write(file: IO[bytes]) -> None:
            with new_layout(
                file, Result, attributes | {"inputs": observations.names, "skipped": observations.skipped}
            ) as layout:
                writer = ResultWriter(layout, task.unit, list(methods))
                writer.start(keys, observations.keys, model.hypotheses, observations.size * trace)
                writer.write_notes(observations.notes + _run(model, methods, observations, writer, trace, progress))

        return Result(*store(write, destination, force))


def _run(
    model: Model,
    methods: Mapping[str, Method],
    observations: Observations,
    writer: ResultWriter,
    trace: bool,
    progress: bool,
) -> list[str]:
    """Estimate and write every shard. Returns notes on the groups that a method has no estimate for."""
    rationality = Rationality(model)
    unanswered: dict[str, list[str]] = {}
    with progress_bar("Estimating", "throws", observations.size, progress) as advance:
        for shard in observations.shards:
            engine = Engine(model, rationality, methods, shard.recurring_share, trace)
            for throws in observations.chunks(shard, engine.chunk_rows):
                if traces := engine.update(throws, advance):
                    writer.write_trace(shard.groups.start + throws.group, traces)
            outcomes = engine.finish()
            writer.write_groups(shard.groups, outcomes)
            for name, outcome in outcomes.items():
                for group in np.flatnonzero(np.isnan(outcome.estimates["sigma"])):
                    reason = f"{name} has no estimate where {engine.estimators[name].without_estimate}"
                    unanswered.setdefault(reason, []).append(" / ".join(observations.keys[shard.groups.start + group]))
            del engine, outcomes, outcome  # before the next shard allocates its own
    notes = [f"{reason}: {some(groups)}." for reason, groups in unanswered.items()]
    for note in notes:
        _log.warning("%s", note)
    return notes


def _key_columns(by: str | Sequence[str]) -> list[str]:
    names = list({fold(name): "player" if fold(name) == "player" else name for name in listed(by)}.values())
    for name in names:
        if name in ("method", *FIELDS):
            raise InputError(f"--by {name} clashes with a result field; use --column my_{name}={name} --by my_{name}")
    return names


def _check_encoding(encoding: str | None) -> None:
    try:
        codecs.decode(b"", encoding or "utf-8") + ""
    except (LookupError, TypeError, ValueError):
        raise InputError(f"--encoding: there is no text encoding {encoding!r}") from None
