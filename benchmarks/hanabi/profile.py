"""Where training spends its time.

    python -m skillkit.benchmarks.hanabi.profile

trains two levels briefly on one core at the default sizes, and prints the share of matrix products in each phase.
"""

import sys
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from ...hanabi.learning.devices import torch_threads
from ...hanabi.learning.hierarchy import Hierarchy
from ...hanabi.learning.settings import Settings
from ...results.printing import Format, print_records

_WARM_UP, _STEPS = 128, 128  # the second is one period of the optimiser's eigenbases
_PRODUCTS = ("aten::mm", "aten::bmm")


def profile(settings: Settings) -> Iterator[dict[str, Any]]:
    """The profiler slows what is between the products, so the whole is timed in a run without it."""
    hierarchy = Hierarchy(settings, torch.device("cpu"), np.random.default_rng(0))
    for phase in hierarchy.phases():
        hierarchy.inherit(phase)
        (job,) = phase.jobs
        learner = job.learner()

        def seconds(steps: int) -> float:
            start = time.perf_counter()
            for _ in range(steps):
                learner.step(settings.rate)  # noqa: B023
            return time.perf_counter() - start

        seconds(_WARM_UP)
        whole = seconds(_STEPS)
        with torch.profiler.profile() as profiler:
            seconds(_STEPS)
        products = sum(event.cpu_time_total for event in profiler.key_averages() if event.key in _PRODUCTS) / 1e6
        yield {
            "level": job.level,
            "network": "policy" if job.is_policy else "belief",
            "samples_per_second": _STEPS * learner.samples / whole,
            "in_products": products / whole,
        }


if __name__ == "__main__":
    with torch_threads(1):
        print_records(profile(Settings(levels=2)), Format.TABLE, sys.stdout)
