"""Time and peak memory of the whole `skillkit estimate` command, start-up included, on Linux or macOS.

python -m skillkit.benchmarks.command
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..support.printing import Format, print_records
from ..support.workers import usable_cores
from .workloads import baseline_seconds, write_throws

_LARGEST = {"darts-1d": 1_000_000, "darts-2d": 200_000, "darts-201": 4_000_000}
RUNS = 3
# A child's peak memory starts from its parent's, so a small process stands between.
_LAUNCHER = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def measure(*arguments: object) -> tuple[float, float]:
    """A command's seconds and peak megabytes."""
    command = [sys.executable, "-m", "skillkit", *map(str, arguments)]
    start = time.perf_counter()
    peak = subprocess.check_output([sys.executable, "-S", "-c", _LAUNCHER, *command])
    return time.perf_counter() - start, int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6


def median_measure(*arguments: object, runs: int = RUNS) -> tuple[float, float]:
    """The medians of a command's seconds and peak megabytes."""
    seconds, peak = np.median([measure(*arguments) for _ in range(runs)], axis=0).tolist()
    return seconds, peak


def records(folder: Path) -> Iterator[dict[str, Any]]:
    path = folder / "throws.csv"
    for domain, largest in _LARGEST.items():
        for throws in (largest // 10, largest):
            write_throws(path, domain, throws)
            command = "estimate", path, f"--domain={domain}", "--method=jeeds", "--threads"
            runs = [[measure(*command, threads) for threads in (1, usable_cores())] for _ in range(RUNS)]
            (one, one_peak), (every, every_peak) = np.median(runs, axis=0).tolist()
            yield {
                "domain": domain,
                "throws": throws,
                "seconds": one,
                "ratio": np.median(baseline_seconds(domain)) * throws / one,
                "thread_gain": one / every,
                "peak_mb": max(one_peak, every_peak),
            }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        print_records(records(Path(temporary)), Format.TABLE, sys.stdout)
