"""What the default method costs beside JEEDS, on inputs of many shapes.

python -m skillkit.benchmarks.people.cost [FOLDER OF A SEASON]
"""

import logging
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ...estimation import estimate
from ...simulation.simulate import simulate
from ..timing import seconds
from . import show

_SIGMAS = {"darts-1d": 1.5, "darts-2d": 30, "darts-501": 30, "baseball": 0.7}
_SHAPES = ((1, 300), (1, 30_000), (100, 300), (3000, 10))  # players, and throws each


def compared(name: str, files: list[Path], domain: str) -> dict[str, Any]:
    robust, jeeds = (
        seconds(partial(estimate, files, domain, method, progress=False)) for method in ("robust", "jeeds")
    )
    return {"domain": domain, "input": name, "robust_s": robust, "jeeds_s": jeeds, "ratio": robust / jeeds}


def records(path: Path) -> Iterator[dict[str, Any]]:
    for domain, sigma in _SIGMAS.items():
        for players, throws in _SHAPES:
            table = simulate(domain, "softmax", sigma, players * throws, progress=False)
            names = pa.array(np.arange(len(table)) // throws)
            pyarrow.csv.write_csv(table.set_column(0, table.column_names[0], names), path)
            yield compared(f"{players:,} × {throws:,}", [path], domain)


def main(season: str | None = None) -> None:
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as temporary:
        rows = list(records(Path(temporary) / "throws.csv"))
    if season:
        rows.append(compared("the season", sorted(Path(season).glob("*.csv*")), "baseball"))
    show("Seconds through the Python API, on all cores", rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
