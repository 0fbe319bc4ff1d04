"""How many times longer an estimate takes when it has ten times the throws, for each task of `paths`.

python -m skillkit.benchmarks.growth [SEED] [TASK]...

The throws are those of one player, or of ten times as many players. The time is processor time, on one thread.
"""

import logging
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import skillkit

from .paths import TASKS, write_players
from .people import show

_METHODS = ("robust", "jeeds")
_THROWS_EACH = 250


def growth(name: str, seed: int, path: Path) -> Iterator[dict[str, Any]]:
    task = TASKS[name]
    table = task.throws(10 * (small := task.large // 3), seed)

    def seconds(method: str, count: int, is_shared: bool) -> float:
        players = max(count // _THROWS_EACH, 1) if is_shared else 1
        write_players(table, players, count // players, path)
        start = time.process_time()
        skillkit.estimate(path, task.domain, method, threads=1, progress=False)
        return time.process_time() - start

    for method in filter(task.methods.__contains__, _METHODS):
        seconds(method, _THROWS_EACH, False)  # compiles, and fills the caches
        one, many = (seconds(method, 10 * small, shared) / seconds(method, small, shared) for shared in (False, True))
        yield {"task": name, "method": method, "throws": small, "one_player": one, "many_players": many}


def main(seed: str = "0", *names: str) -> None:
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as temporary:
        path = Path(temporary) / "throws.csv"
        show("Ten times the throws", (row for name in names or TASKS for row in growth(name, int(seed), path)))


if __name__ == "__main__":
    main(*sys.argv[1:])
