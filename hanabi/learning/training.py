"""The training loop: budgets, curves, and checkpoints that a killed run resumes from."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from ...support.errors import InputError
from ...support.progress import progress_bar
from ...support.wording import tell
from ...support.workers import Workers
from ..batches import scores_of
from .checkpoints import RUN_FORMAT, Tensors, read_tensors, save_agent, write_tensors
from .curves import MEASURES, Point, plot_curves, write_curves
from .devices import choose_device, current_gpu, device_name, torch_threads
from .files import CHECKPOINT, CURVES, FIGURE, level_file, levels_in
from .graphs import GraphedLearner
from .hierarchy import Hierarchy, Partner, Phase
from .settings import Settings
from .states import States

_POINTS = 12  # the fewest points on a curve per phase
_LONGEST_GAP, _SHORTEST_SAVE_GAP = 20.0, 3.0  # most seconds between points, and fewest between checkpoints
_CURVE_GAMES, _FINAL_GAMES = 128, 1024
_TURNS_AT_ONCE = 8  # of those games, since each look at them waits for the GPU

MetricHistory = dict[int, dict[str, list[float | torch.Tensor]]]  # by level and measure


@dataclass
class TrainState:
    """The progress of a run. A checkpoint stores these fields by name, under "standing"."""

    phase: int = 0
    done: float = 0.0  # the fraction of that phase
    samples: int = 0
    seconds: float = 0.0
    core_seconds: float = 0.0
    points: list[Point] = field(default_factory=list)

    def spent(self) -> Point:
        return {"samples": self.samples, "seconds": self.seconds, "core_seconds": self.core_seconds}


class Stored(NamedTuple):
    """The tensors of a checkpoint. One that was migrated lacks the parts that its format did not have."""

    tensors: Tensors
    migrated: bool = False


def run_training(
    run: Path,
    wanted: Settings | None,
    load_partner: Callable[[Settings], Partner | None],
    device: str | None,
    threads: int | None,
    force: bool,
    progress: bool,
) -> list[dict[str, Any]]:
    """Start or resume the run in a folder, and return a record per level. `wanted` holds the settings, if any."""
    if run.exists() and not run.is_dir():
        raise InputError(f"{run}: is not a folder")
    files = [path for path in (run / CHECKPOINT, run / CURVES, run / FIGURE, *levels_in(run).values()) if path.exists()]
    if files and not force:
        settings, state, stored = _load_checkpoint(run, wanted)
    else:
        settings, state, stored = wanted or Settings(), TrainState(), Stored({})
    if settings.start and Path(settings.start).expanduser().resolve() == run.resolve():
        raise InputError("--start and --out name the same run")
    rng, chosen = np.random.default_rng([settings.seed, state.samples]), choose_device(device)
    with Workers(threads) as workers, torch_threads(workers.threads), current_gpu(chosen, rng):
        hierarchy = Hierarchy(settings, chosen, rng, load_partner(settings))
        trainer = Trainer(run, settings, state, hierarchy, stored)
        run.mkdir(parents=True, exist_ok=True)
        for path in [*(files if force else ()), *run.glob(".*.part")]:
            path.unlink()
        with progress_bar("Training", "%", 100, progress) as advance_bar:
            trainer.train(advance_bar)
    plot_curves(run / FIGURE, state.points)
    return _summary(state.points)


def _load_checkpoint(run: Path, wanted: Settings | None) -> tuple[Settings, TrainState, Stored]:
    if not (run / CHECKPOINT).exists():
        raise InputError(f"{run}: holds results but no checkpoint to resume; pass --force to replace them")
    with read_tensors(run / CHECKPOINT, RUN_FORMAT) as (stored, details):
        settings, state = Settings(**details["settings"]), TrainState(**details["standing"])
    for name, value in asdict(wanted or settings).items():
        if value != (stored_value := getattr(settings, name)):
            raise InputError(
                f"{run}: holds a run with {name} {stored_value}, not {value}; "
                "give no settings to resume it, or pass --force to replace it"
            )
    tell([f"Resuming {run} after {state.samples:,} samples."])
    return settings, state, Stored(stored, migrated=details.get("migrated", False))


class Trainer:
    def __init__(self, run: Path, settings: Settings, state: TrainState, hierarchy: Hierarchy, stored: Stored) -> None:
        self._run, self._settings, self._state, self._stored = run, settings, state, stored
        self._hierarchy = hierarchy
        self._modules = torch.nn.ModuleDict({"networks": self._hierarchy.networks})
        self._saved_at = 0.0
        self._restore("networks")

    def train(self, advance_bar: Callable[[float], None]) -> None:
        phases, state = self._hierarchy.phases(), self._state
        total = sum(phase.share for phase in phases)
        shares = [phase.share / total for phase in phases]
        advance_bar(100 * sum(shares[: state.phase]))
        for phase, share in list(zip(phases, shares, strict=True))[state.phase :]:
            self._train_phase(phase, share, advance_bar)
            last = state.phase == len(phases) - 1
            trained = {spec.level for spec in phase.learners if spec.is_policy or last}
            for level in range(1, max(trained, default=0) + 1):
                if level in trained or not level_file(self._run, level).exists():  # or it came from `start`
                    self._save_level(level)
            state.phase, state.done = state.phase + 1, 0.0
            del self._modules["optimisers"]
            self._save()

    def _train_phase(self, phase: Phase, share: float, advance_bar: Callable[[float], None]) -> None:
        settings, state = self._settings, self._state
        if not state.done:
            self._hierarchy.warm_start(phase)
        learners = [spec.build() for spec in phase.learners]
        if self._hierarchy.games_device.type == "cuda" and settings.method != "clone":  # whose games stay on the CPU
            learners = [GraphedLearner(learner) for learner in learners]
        self._modules["optimisers"] = torch.nn.ModuleList(learner.optimiser for learner in learners)
        if state.done:
            self._restore("optimisers")
            advance_bar(100 * share * state.done)
        history: MetricHistory = defaultdict(lambda: defaultdict(list))
        step, logged_done, logged_at = 0, state.done, state.seconds
        while state.done < 1:
            started, core_started, samples = time.perf_counter(), time.process_time(), 0
            for spec, learner in zip(phase.learners, learners, strict=True):
                if step % spec.period == 0:
                    samples += learner.samples
                    metrics = learner.step(settings.rate * phase.rate * (1 - state.done), state.done)
                    if spec.is_policy and settings.belief != "grounded":
                        metrics["valid_share"] = self._hierarchy.beliefs[spec.level - 1].valid_share.clone()
                    for name, value in metrics.items():
                        history[spec.level][name].append(value)
            seconds, core_seconds = time.perf_counter() - started, time.process_time() - core_started
            if step == 0:  # it may have compiled kernels, which does not count
                seconds = core_seconds = 0.0
            used = samples / settings.samples if settings.samples else seconds / (60 * (settings.minutes or 1))
            state.done += used / share
            state.samples += samples
            state.seconds += seconds
            state.core_seconds += core_seconds
            step += 1
            advance_bar(100 * used)
            if state.done >= min(logged_done + 1 / _POINTS, 1) or state.seconds > logged_at + _LONGEST_GAP:
                self._log(phase, history)
                logged_done, logged_at = state.done, state.seconds
                if time.monotonic() > self._saved_at + _SHORTEST_SAVE_GAP:
                    self._save()

    def _log(self, phase: Phase, history: MetricHistory) -> None:
        """Add a point with the mean of the metrics to each level's curves, and clear them."""
        state = self._state
        for level, metrics in history.items():
            means = {name: float(sum(values)) / len(values) for name, values in metrics.items()}
            point = {"level": level, **state.spent(), **means}
            if not np.isfinite(list(point.values())).all():
                raise InputError("training has diverged; try again with a lower --rate")
            if any(spec.is_policy for spec in phase.learners):
                point["score"] = self._self_play(level, _CURVE_GAMES if state.done < 1 else _FINAL_GAMES)
            state.points.append(point)
        history.clear()

    def _self_play(self, level: int, count: int) -> float:
        hierarchy, rng = self._hierarchy, np.random.default_rng([self._settings.seed, 0, 1])
        agent = hierarchy.policies[level]
        states = States.deal(hierarchy.rules, count, rng, [agent.filter], hierarchy.games_device)
        while not states.field("finished").all():
            for _ in range(_TURNS_AT_ONCE):
                states.move(agent.moves(states))
        return float(scores_of(states.array()).mean())

    def _save_level(self, level: int) -> None:
        policy = self._hierarchy.policies[level]
        machine = {"device": device_name(policy.env.device), "threads": torch.get_num_threads()}
        provenance = {"level": level, "settings": asdict(self._settings), **self._state.spent(), **machine}
        save_agent(level_file(self._run, level), policy, self._settings.game, provenance)

    def _save(self) -> None:
        settings, state = asdict(self._settings), self._state
        details = {"settings": settings, "standing": asdict(state)}
        write_tensors(self._run / CHECKPOINT, RUN_FORMAT, self._modules.state_dict(), details)
        write_curves(self._run / CURVES, state.points, settings)
        self._saved_at = time.monotonic()

    def _restore(self, part: str) -> None:
        stored, migrated = self._stored
        if stored:
            tensors = {name.removeprefix(f"{part}."): stored[name] for name in stored if name.startswith(part)}
            try:
                self._modules[part].load_state_dict(tensors, strict=not migrated)
            except RuntimeError:
                raise InputError(f"{self._run / CHECKPOINT}: is damaged; pass --force to start again") from None


def _summary(points: list[Point]) -> list[dict[str, Any]]:
    """A record per level with its last metrics. Samples and minutes count from the start of the run."""
    last: dict[float, Point] = defaultdict(dict)
    for point in points:
        last[point["level"]].update(point)
    measures = [name for name in MEASURES if any(name in point for point in last.values())]
    return [
        {"level": level, "samples": point["samples"], "minutes": point["seconds"] / 60}
        | {"core_minutes": point["core_seconds"] / 60}
        | {name: point.get(name) for name in measures}
        for level, point in last.items()
    ]
