"""Time and peak memory of the everyday commands on real data, as medians, on Linux or macOS.

python -m skillkit.benchmarks.everyday SEASON MATCH PROFESSIONALS [RUNS]

SEASON is a folder of a season's Statcast files, and MATCH a file of darts-501 with coordinates. PROFESSIONALS is a
file of whole legs by segment, with the columns match, leg, player, dart, remaining and segment.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from .command import median_measure
from .people import show


def write_positions(legs: str, path: Path) -> tuple[str, str]:
    """Write the position at the start of every turn of the legs. Returns the first two players."""
    turns = pd.read_csv(legs).query("dart == 1")
    following = turns.groupby(["match", "leg"])[["player", "remaining"]].shift(-1)
    positions = turns[["player", "remaining"]].assign(
        opponent=following["player"], opponent_remaining=following["remaining"]
    )
    positions = positions.dropna().query("player != opponent").astype({"opponent_remaining": int})
    positions.to_csv(path, index=False)
    return positions["player"].iloc[0], positions["opponent"].iloc[0]


def records(season: str, match: str, professionals: str, runs: int, folder: Path) -> Iterator[dict[str, Any]]:
    players = write_positions(professionals, positions := folder / "positions.csv")
    pitchers, darts, estimate_match = (
        folder / "season.h5",
        folder / "pros.h5",
        ("estimate", match, "--domain=darts-501"),
    )
    commands: dict[str, tuple[object, ...]] = {
        "--help": ("--help",),
        "the match": estimate_match,
        "the season": ("estimate", season, "--force", "--out", pitchers),
        "the season, --per-throw": ("estimate", season, "--per-throw", "--force", "--out", folder / "throws.parquet"),
        "the season's report": ("report", pitchers, "--force", "--out", folder / "season.html"),
        "the professionals": ("estimate", professionals, "--force", "--out", darts),
        "odds for a pair": ("odds", darts, *players),
        "odds for every turn": ("odds", darts, "--positions", positions),
        "a checkout table": ("aim", darts, "--player", players[0]),
    }
    for name, command in commands.items():
        seconds, peak = median_measure(*command, runs=runs)
        yield {"command": name, "seconds": seconds, "peak_mb": peak}


def main(season: str, match: str, professionals: str, runs: str = "3") -> None:
    with tempfile.TemporaryDirectory() as temporary:
        show(f"Medians of {runs} runs", records(season, match, professionals, int(runs), Path(temporary)))


if __name__ == "__main__":
    main(*sys.argv[1:])
