"""Replaying a learner's steps as CUDA graphs.

A step is hundreds of small kernels, and Python launches them more slowly than a GPU runs them. A graph launches them
all at once. It also freezes every number that Python passed to them, such as the learning rate, so it is recorded anew
as training goes on. A step that is recorded must keep its state in place, and never wait for the GPU.
"""

from typing import NamedTuple

import torch

from .hierarchy import Learner
from .q_learning import Metrics

_LONGEST_SHARE = 1 / 64  # of a phase, for which a graph is used
_LONGEST_GROWTH = 9 / 8  # in the number of steps taken, for the schedules that follow that number


class _Recording(NamedTuple):
    graph: "torch.cuda.CUDAGraph"
    metrics: Metrics  # which each replay overwrites
    done: float
    step: int


class GraphedLearner:
    """A `Learner` that takes the steps of another, whose networks and games are on the current GPU."""

    def __init__(self, learner: Learner) -> None:
        self._learner, self.optimiser, self.samples = learner, learner.optimiser, learner.samples
        self._recordings: dict[bool, _Recording] = {}  # by whether the optimiser updates its covariances
        self._pool = torch.cuda.graph_pool_handle()

    def step(self, learning_rate: float, done: float) -> Metrics:
        optimiser, step = self.optimiser, int(self.optimiser.steps) + 1
        if not optimiser.is_routine(step):
            return self._learner.step(learning_rate, done)
        kind = optimiser.accumulates(step)
        last = self._recordings.get(kind)
        if last is None or done > last.done + _LONGEST_SHARE or step > last.step * _LONGEST_GROWTH:
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, self._pool):
                metrics = self._learner.step(learning_rate, done)
            last = self._recordings[kind] = _Recording(graph, metrics, done, step)
        last.graph.replay()
        optimiser.steps.fill_(step)
        return {name: torch.as_tensor(value).clone() for name, value in last.metrics.items()}
