"""How fast the simulator and the learners run on a GPU.

    python -m skillkit.benchmarks.hanabi.gpu

It needs the `cuda` extra. Each figure is the median of several rounds, and a round ends when the GPU is idle.
"""

import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch

from ...hanabi.kernels.bots import RANDOM
from ...hanabi.learning.agents import BotPlayer, HanabiEnv, standard_observations
from ...hanabi.learning.devices import choose_device
from ...hanabi.learning.graphs import GraphedLearner
from ...hanabi.learning.hierarchy import Hierarchy
from ...hanabi.learning.settings import PRESETS, Settings
from ...hanabi.learning.states import States
from ...hanabi.rules import Rules
from ...support.extras import require
from ...support.printing import Format, print_records

_GAMES, _BATCHES = 262_144, (1024, 8192, 65_536)
_ROUNDS, _STEPS = 3, 128  # a round holds one refresh of the optimiser's eigenvectors


def simulator(device: torch.device) -> Iterator[dict[str, Any]]:
    """Yields the steps per second of random games, with each kind of observation at every step."""
    states = States.deal(Rules.preset("full", 2), _GAMES, np.random.default_rng(0), (), device)

    def step(observe: Callable[[States], object]) -> None:
        observe(states)
        states.move(BotPlayer(RANDOM).moves(states), auto_reset=True)

    for name, observe in {
        "standard observation": standard_observations,
        "features": HanabiEnv(2, device).observe,
    }.items():
        yield {"work": f"steps, {name}", "games": _GAMES, "per_second": _GAMES / _step_seconds(partial(step, observe))}


def training(device: torch.device) -> Iterator[dict[str, Any]]:
    """Yields the samples per second of softmax self-play, for each size of batch."""
    for batch in _BATCHES:
        settings = Settings(**PRESETS["softmax-self-play"], batch=batch)
        (spec,) = Hierarchy(settings, device, np.random.default_rng(0), partner=None).phases()[0].learners
        step = partial(GraphedLearner(spec.build()).step, settings.rate, 0)
        yield {"work": "training samples", "games": batch, "per_second": batch / _step_seconds(step)}


def _step_seconds(step: Callable[[], object]) -> float:
    marks = []
    for _ in range(_ROUNDS + 1):  # the first round warms up
        for _ in range(_STEPS):
            step()
        torch.cuda.synchronize()
        marks.append(time.perf_counter())
    return float(statistics.median(np.diff(marks))) / _STEPS


if __name__ == "__main__":
    require("cuda", "this benchmark")
    gpu = choose_device("cuda")
    print_records([*simulator(gpu), *training(gpu)], Format.TABLE, sys.stdout)
