"""The runs behind `paper`: what each one trains, and in which order."""

import multiprocessing
from collections.abc import Container, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from pathlib import Path
from typing import Any

from ... import hanabi

RAW_PRESETS = ("two-life-ot-bl", "two-life-ot-bl-penalty", "two-life-obl", "two-life-obl-penalty")
TOGETHER_PRESETS = ("obl-together", "ot-obl-robust", "ot-obl")
PARTNERS = {"ad-hoc": "rank-agent", "human-ai": "clone"}  # by the preset that learns from each

# The settings of each table's runs. Tables 2 to 4 build on the shipped levels of the same seed.
_TABLE_1 = {"samples": 12_000_000, "width": 192, "rate": 0.003}
_TABLE_2 = {"start": "level-5", "samples": 10_000_000, "rate": 0.0005, "temperature": 0.015}
_TABLE_3 = {"start": "level-3", "levels": 4, "samples": 800_000, "rate": 0.0005, "temperature": 0.015}


def _schedule(
    folder: Path, human_games: Path | None, levels: int, seeds: int
) -> Iterator[tuple[str, int, dict[str, Any]]]:
    """Yields each run's preset, seed and settings. A run comes after those that it builds on."""
    numbers = range(1, seeds + 1)
    yield "clone", 1, {"records": human_games, "samples": 250_000, "width": 256}
    yield "rank-agent", 1, {"samples": 1_000_000, "width": 256}
    for presets, settings in (
        (RAW_PRESETS, _TABLE_1 | {"levels": levels}),
        (TOGETHER_PRESETS, _TABLE_2),
        (("obl",), _TABLE_3),
    ):
        yield from ((preset, seed, settings) for preset in presets for seed in numbers)
    for preset, partner in PARTNERS.items():
        yield from ((preset, seed, _TABLE_3 | {"partner": folder / partner / "seed-1"}) for seed in numbers)


def train_all(
    folder: Path,
    human_games: Path | None,
    only: Container[str],
    scale: float,
    levels: int,
    seeds: int,
    jobs: int,
    **shared: Any,
) -> None:
    """Train every run or those of the presets in `only`, `jobs` at a time and each on one thread.

    `scale` multiplies their samples, and `levels` is how many Table 1 has. Runs that were stopped resume.
    """
    started: dict[Path, Future[Any]] = {}
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool:
        for preset, seed, settings in _schedule(folder, human_games, levels, seeds):
            if only and preset not in only:
                continue
            for needed in started.keys() & settings.values():
                started[needed].result()
            run, samples = folder / preset / f"seed-{seed}", round(scale * settings["samples"])
            options = {"seed": seed, "threads": 1, "progress": False, **shared, **settings, "samples": samples}
            started[run] = pool.submit(hanabi.train, run, preset, **options)
        for future in started.values():
            future.result()
