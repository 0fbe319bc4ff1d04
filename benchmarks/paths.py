"""Every way from a file to a result, on small and large inputs of several shapes, as medians, on Linux or macOS.

python -m skillkit.benchmarks.paths [SEED] [TASK]...
"""

import logging
import sys
import tempfile
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv

import skillkit

from .command import RUNS, median_measure
from .people import show
from .scores import simulate_scores
from .workloads import pitches

_SMALL, _LARGE = 300, 30_000
_METHODS = ("robust", "jeeds", "meeds", "axe", "or")


class Task(NamedTuple):
    domain: str
    throws: Callable[[int, int], Any]  # from a count and a seed
    methods: tuple[str, ...] = _METHODS
    large: int = _LARGE


def _without_aims(domain: str, sigma: float, count: int, seed: int) -> Any:
    table = skillkit.simulate(domain, "flip", sigma, count, seed, progress=False)
    return table.select([name for name in table.column_names if not name.startswith("aim_")])


def _simulated(domain: str, sigma: float, change: Callable[[Any], Any] = lambda table: table) -> Task:
    return Task(domain, lambda count, seed: change(_without_aims(domain, sigma, count, seed)))


def _scores(count: int, seed: int) -> Any:
    misses = np.random.default_rng(seed).normal(0, 25, (1, count, 2))
    return pa.table(simulate_scores("segment", "T20", misses) | {"target": np.full(count, "T20")})


TASKS = {
    "darts-1d": _simulated("darts-1d", 4),
    "darts-2d": _simulated("darts-2d", 30, lambda table: table.drop_columns("board")),
    "shuffled": _simulated("darts-2d", 30),
    "darts-201": _simulated("darts-201", 30),
    "turns": _simulated("darts-501", 30, lambda table: table.append_column("dart", [np.ones(len(table), np.int64)])),
    "baseball": Task("baseball", pitches),
    "toml": _simulated("target-and-penalty.toml", 16),
    "toml-varied": _simulated(
        "target-and-penalty.toml",
        16,
        lambda table: table.drop_columns("distance").append_column("distance", [np.linspace(30, 60, len(table))]),
    )._replace(large=_LARGE // 10),
    "scores": Task("darts-scores", _scores, ("robust",)),
}


def _median_seconds(work: Callable[[], object]) -> float:
    return float(np.median(timeit.repeat(work, "gc.enable()", repeat=RUNS, number=1)))


def write_players(table: Any, players: int, throws: int, path: Path) -> None:
    """Write the first rows of a task's table, shared out among some players."""
    key = "pitcher" if "pitcher" in table.column_names else "player"
    table = table.drop_columns([key] * (key in table.column_names))
    csv.write_csv(table[: players * throws].append_column(key, [np.arange(players * throws) // throws]), path)


def estimates(name: str, seed: int, path: Path) -> Iterator[dict[str, Any]]:
    """The command with its default method, and then each method from Python."""
    task = TASKS[name]
    table = task.throws(_LARGE, seed)
    for players, throws in ((1, _SMALL), (1, task.large), (task.large // _SMALL, _SMALL), (task.large // 10, 10)):
        write_players(table, players, throws, path)
        seconds, peak = median_measure("estimate", path, "--domain", task.domain)
        record = {"task": name, "players": players, "throws": throws, "command": seconds, "peak_mb": peak}
        for method in _METHODS:
            estimate = partial(skillkit.estimate, path, task.domain, method, progress=False)
            record[method] = _median_seconds(estimate) if method in task.methods else None
        yield record


def others(seed: int, folder: Path) -> Iterator[dict[str, Any]]:
    """The other commands, each beside its function."""
    for scale in (1, 100):
        throws, result, model = folder / "throws.csv", folder / "result.h5", folder / "model.h5"
        table = _without_aims("darts-501", 25, _SMALL * scale, seed)
        csv.write_csv(table.set_column(0, "player", [np.arange(len(table)) // 30]), throws)
        skillkit.estimate(throws, "darts-501", out=result, force=True, progress=False)
        played = pitches(3000 * scale, seed)
        csv.write_csv(played.append_column("description", [np.resize(["ball", "foul"], len(played))]), folder / "p.csv")
        count, players = {"n": 10 * _SMALL * scale}, {"players": 2 * scale, "observations": 50}
        jobs: list[tuple[str, list[Any], dict[str, Any]]] = [
            *(
                (
                    "simulate",
                    [],
                    {"domain": domain, "agent": "softmax", "sigma": sigma, "out": folder / "s.csv"} | count,
                )
                for domain, sigma in (("darts-1d", 4), ("darts-501", 25), ("baseball", 0.7))
            ),
            ("experiment", [], {"domain": "darts-201", "out": folder / "errors.h5"} | players),
            ("plot", [folder / "errors.h5"], {"out": folder / "figures"}),
            ("report", [result], {"out": folder / "report.html"}),
            ("fit-utility", [folder / "p.csv"], {"out": model}),
        ]
        for name, files, options in jobs:
            flags = [f"--{key}={value}" if key != "n" else f"-n{value}" for key, value in options.items()]
            seconds, peak = median_measure(name, *files, *flags, "--force")
            function = partial(getattr(skillkit, name.replace("-", "_")), *files, **options, force=True)
            record = {
                "name": name,
                "domain": options.get("domain"),
                "scale": scale,
                "command": seconds,
                "peak_mb": peak,
            }
            yield record | {"python": _median_seconds(function)}


def main(seed: str = "0", *names: str) -> None:
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as temporary:
        for name in names or (*TASKS, "others"):
            folder = Path(temporary)
            rows = others(int(seed), folder) if name == "others" else estimates(name, int(seed), folder / "throws.csv")
            show(f"Seconds: {name}", rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
