"""The GPU's way of running the kernels. The first tests need no GPU."""

import os
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace
from unittest.mock import patch

import numba
import numpy as np
import pytest
import torch

from skillkit import hanabi
from skillkit.hanabi.learning import cuda, hierarchy, launch, settings
from skillkit.hanabi.learning.graphs import GraphedLearner
from skillkit.hanabi.learning.optimiser import SOAP
from skillkit.kernels.jit import F32_2D, I64_1D, kernel
from skillkit.support.extras import has

needs_gpu = pytest.mark.skipif(not (torch.cuda.is_available() and has("cuda")), reason="needs a GPU and the cuda extra")
on_cpu = launch._RUNNERS["cpu"]
RUNS = (("softmax-self-play", {"players": 3}), ("ot-obl-robust", {"levels": 2}), ("two-life-ot-bl", {"levels": 1}))


def trained(runner, preset, changes, batch=18):
    """The weights after a step of each of a run's first and last learners, with their kernels given to `runner`."""
    wanted = settings.requested(preset, {"width": 16, "belief_width": 16, "filter_width": 16, "batch": batch} | changes)
    run = hierarchy.Hierarchy(wanted, torch.device("cpu"), np.random.default_rng(0), None)
    learners = [spec.build() for spec in run.phases()[-1].learners + run.phases()[0].learners]
    with patch.dict(launch._RUNNERS, cpu=runner):
        for learner in learners:
            learner.step(0.01, 0.5)
    return list(run.networks.state_dict().values())


def compare_with_the_simulator():
    """The simulator would run a device function as plain Python, so its threads call the CPU's build on their rows."""
    from numba.cuda import jit

    from skillkit.hanabi.learning import cuda_compiler

    def on_simulator(kernel, arguments):
        arrays, rows = list(map(launch.host_array, arguments)), len(arguments[0])

        def on_row(addresses, row):
            kernel(*(value[row : row + 1] if isinstance(value, np.ndarray) else value for value in arrays))

        with patch.object(cuda_compiler, "row_function", return_value=on_row):
            on_rows = jit(cuda_compiler.global_function(kernel, cuda.layout_of(arguments)))
        on_rows[rows // 8 + 1, 8](rows, tuple(cuda.addresses(arguments)))
        launched.add(kernel.__name__)

    torch.set_num_threads(1)
    launched = set()
    for run in RUNS[:2]:
        assert all(map(torch.equal, trained(on_simulator, *run), trained(on_cpu, *run)))
    assert {"make_moves", "encode", "update", "draw_hands", "sample_hands", "softmax_actions"} <= launched


def test_training_with_a_thread_for_each_game_equals_training_on_the_cpu():
    subprocess.run([sys.executable, __file__], check=True, env=os.environ | {"NUMBA_ENABLE_CUDASIM": "1"})


@kernel
def _mix(copied: F32_2D, in_place: F32_2D, numbers: I64_1D, factor: float, offset: int) -> None:
    for index in range(len(copied)):
        for column in range(copied.shape[1]):
            copied[index, column] += factor * in_place[index, column % in_place.shape[1]] + numbers[index]
        in_place[index, 0], numbers[index] = copied[index, 7], offset


def test_a_thread_changes_its_own_row_of_each_array_and_no_other():
    from skillkit.hanabi.learning.cuda_compiler import row_function

    tensors = [torch.arange(32.0).view(4, 8), torch.arange(12.0).view(4, 3), torch.arange(4)]
    expected = [tensor.numpy().copy() for tensor in tensors]
    _mix(*(array[2:3] for array in expected), 0.5, 9)
    on_row = row_function(_mix, cuda.layout_of([*tensors, 0.5, 9]))
    numba.njit(lambda arguments: on_row(arguments, 2))(tuple(cuda.addresses([*tensors, 0.5, 9])))
    assert [tensor.tolist() for tensor in tensors] == [array.tolist() for array in expected]


def test_graphs_take_each_step_once_and_follow_the_learning_rate(monkeypatch):
    taken, recording = [], []

    class Graph:
        def replay(self):
            taken.append(self.step)

    @contextmanager
    def record(graph, pool):
        recording.append(graph)
        yield
        recording.clear()

    def step(rate, done):
        work = rate, optimiser.accumulates(int(optimiser.steps.add_(1)))
        setattr(recording[0], "step", work) if recording else taken.append(work)
        return {}

    for name, stand_in in {"CUDAGraph": Graph, "graph": record, "graph_pool_handle": tuple}.items():
        monkeypatch.setattr(torch.cuda, name, stand_in)
    optimiser, progress = SOAP(), np.arange(1000) / 1000
    learner = GraphedLearner(SimpleNamespace(step=step, optimiser=optimiser, samples=1))
    for done in progress:
        learner.step(1 - done, done)
    rates, accumulated = zip(*taken, strict=True)
    assert list(accumulated) == [optimiser.accumulates(number) for number in range(1, 1001)]
    assert rates == pytest.approx(1 - progress, abs=0.02)
    assert len(set(rates)) < 300


@needs_gpu
@pytest.mark.parametrize("run", RUNS)
def test_each_kernel_of_training_gives_the_same_on_a_gpu(run):
    def on_both(kernel, arguments):
        copies = [value.cuda() if isinstance(value, torch.Tensor) else value for value in arguments]
        cuda.run_on_gpu(kernel, copies)
        on_cpu(kernel, arguments)
        for ours, theirs in zip(arguments, copies, strict=True):
            if isinstance(ours, torch.Tensor):  # a GPU fuses products and sums, so the last bit of a number may differ
                kind = torch.bfloat16 if ours.dtype == torch.int16 else ours.dtype
                tolerance = {torch.bfloat16: 1e-2, torch.float32: 1e-4}.get(kind, 0)
                ours, theirs = ours.view(kind), theirs.view(kind).cpu()
                torch.testing.assert_close(theirs, ours, rtol=tolerance, atol=tolerance / 10, equal_nan=True)

    trained(on_both, *run, batch=600)


@needs_gpu
def test_a_policy_learns_on_a_gpu(tmp_path):
    records = hanabi.train(tmp_path, levels=1, samples=2_000_000, batch=2048, device="cuda", progress=False)
    assert records[0]["score"] > 19


if __name__ == "__main__":
    compare_with_the_simulator()
