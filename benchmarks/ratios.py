"""The cost of some commands, as a ratio to the simpler job that each is held against, on Linux or macOS.

python -m skillkit.benchmarks.ratios SEASON MATCH [NAME]...

SEASON and MATCH are as in `everyday`, and a NAME is `season`, `methods` or `first-run`. The jobs take turns, so that a
machine whose speed drifts treats them alike.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pyarrow.csv

from .command import RUNS, measure
from .people import show


def _processor_time() -> float:
    """That of this process and its finished children."""
    return sum(os.times()[:4])


def _compared(jobs: Mapping[str, Callable[[], object]], clock: Callable[[], float]) -> Iterator[dict[str, Any]]:
    """Yields each job's median seconds, and the median of its ratio to the first job."""
    marks = [clock()]
    for job in [*jobs.values()] * RUNS:
        job()
        marks.append(clock())
    seconds = np.diff(marks).reshape(RUNS, -1).T
    for name, own in zip(jobs, seconds, strict=True):
        yield {"job": name, "seconds": float(np.median(own)), "ratio": float(np.median(own / seconds[0]))}


def _parse(season: str) -> None:
    for path in Path(season).glob("*.csv*"):
        pyarrow.csv.read_csv(path)


def _first_run(match: str) -> None:
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, SKILLKIT_CACHE_DIR=cache):
        measure("estimate", match, "--domain=darts-501")


def main(season: str, match: str, *names: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        estimate = partial(measure, "estimate", season, "--force", "--out", Path(folder) / "season.h5")
        methods = ("--method=jeeds", "--method=meeds", "--method=jeeds --trace")
        import_numba = partial(subprocess.run, [sys.executable, "-c", "import numba"], check=True)
        comparisons: dict[str, tuple[Mapping[str, Callable[[], object]], Callable[[], float]]] = {
            "season": ({"pyarrow": partial(_parse, season), "the default method": estimate}, _processor_time),
            "methods": ({flags: partial(estimate, *flags.split()) for flags in methods}, time.perf_counter),
            "first-run": ({"import numba": import_numba, "estimate": partial(_first_run, match)}, time.perf_counter),
        }
        for name in names or comparisons:
            show(name, _compared(*comparisons[name]))


if __name__ == "__main__":
    main(*sys.argv[1:])
