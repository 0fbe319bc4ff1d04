"""`skillkit bench`: each kernel and its baseline, timed in the same run."""

import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..domains.coarse import grid_surface
from ..domains.custom.tiles import Tiles
from ..domains.darts.board import LATTICE, outcome_probabilities
from ..domains.darts.checkouts import SUCCESSORS, Turns
from ..domains.darts.darts_01 import Darts201
from ..domains.darts.darts_2d import Darts2D
from ..domains.grids import Grids
from ..kernels.beliefs import jeeds_updates, meeds_updates
from ..kernels.lanes import VECTOR_BITS
from ..kernels.noise import Noise
from ..kernels.targets import lattice_targets
from ..pipeline.estimate import estimate
from ..support.errors import InputError
from ..support.extras import has
from ..support.progress import progress_bar
from ..support.workers import Workers
from . import baselines
from .hanabi import stepping
from .timing import Times, repeated, spread
from .workloads import PLAYERS, SEASON, THROWS, baseline_seconds, jax_seconds, write_throws


class Timing(NamedTuple):
    """Seconds per `unit`."""

    unit: str
    baseline: Times
    one_thread: Times
    all_threads: Times | None = None  # None for a kernel whose callers share out the work
    jax: Times | None = None


def run(names: Sequence[str], threads: int | None, full: bool) -> list[dict[str, Any]]:
    """One record per benchmark. `ratio` compares one thread with one thread."""
    throws = THROWS | ({"baseball": SEASON} if full else {})
    with Workers(threads) as workers:
        benchmarks: dict[str, Callable[[], Timing]] = {
            **{domain: partial(_estimate, domain, count, workers.threads) for domain, count in throws.items()},
            "value-iteration": partial(_value_iteration, workers, full),
            "turns": _turns,
            "aim-map": _aim_map,
            "jeeds-update": partial(_update, joint=True),
            "meeds-update": partial(_update, joint=False),
            "convolution": partial(_convolution, 100, Noise.round(8)),
            "convolution-large": partial(_convolution, 500, Noise.round(75)),
            "convolution-narrow": partial(_convolution, 500, Noise.round(2)),
            "convolution-fftw": partial(_convolution, 500, Noise(20, 30, 0.5)),
        }
        if names or has("openspiel"):
            benchmarks |= {name: partial(_hanabi, games, workers.threads) for name, games in stepping.BATCHES.items()}
        if unknown := set(names) - set(benchmarks):
            raise InputError(f"there is no benchmark {unknown.pop()!r}; choose from {', '.join(benchmarks)}")
        records = []
        with progress_bar("Timing", "benchmarks", len(names or benchmarks), True) as advance:
            for name in names or benchmarks:
                records.append(_record(name, benchmarks[name](), workers.threads))
                advance(1)
    return records


def _record(name: str, timing: Timing, threads: int) -> dict[str, Any]:
    alone = float(np.median(timing.one_thread))
    return {
        "name": name,
        "per": timing.unit,
        "baseline_us": float(np.median(timing.baseline)) * 1e6,
        "skillkit_us": alone * 1e6,
        "ratio": float(np.median(timing.baseline)) / alone,
        "threads": 1 if timing.all_threads is None else threads,
        "thread_gain": None if timing.all_threads is None else alone / float(np.median(timing.all_threads)),
        "baseline_spread": spread(timing.baseline),
        "skillkit_spread": spread(timing.one_thread),
        "jax_ratio": None if timing.jax is None else float(np.median(timing.jax)) / alone,
        "vector_bits": VECTOR_BITS,
    }


def _estimate(domain: str, throws: int, threads: int) -> Timing:
    """All of `skillkit.estimate` with JEEDS, from the CSV file on, against the baseline's updates alone."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "throws.csv"
        work = partial(estimate, path, domain, "jeeds", progress=False)
        write_throws(path, domain, PLAYERS)
        work(threads=threads)  # compiles, and fills the caches
        write_throws(path, domain, throws)
        alone, shared = (repeated(partial(work, threads=count)) / throws for count in (1, threads))
    return Timing("throw", baseline_seconds(domain), alone, shared, jax_seconds(domain) if has("jax") else None)


def _value_iteration(workers: Workers, full: bool) -> Timing:
    """Ours starts from the ring radii. The baseline is handed the probabilities."""
    domain = Darts201()
    sigmas = domain.hypotheses.sigmas if full else domain.hypotheses.sigmas[2:17:7]
    noises = list(map(Noise.round, sigmas))
    tables = [outcome_probabilities(domain.rings, noise)[:, : len(LATTICE.cell)] for noise in noises]
    baseline = repeated(lambda: [baselines.value_iteration(table, domain.successors) for table in tables])
    one = repeated(lambda: list(map(domain.surface, noises)))
    shared = repeated(lambda: workers.map(domain.surface, noises)) if full else None
    return Timing(f"{len(sigmas)} value functions", baseline, one, shared)


def _hanabi(games: int, threads: int) -> Timing:
    return Timing(f"step, {games:,} games", *stepping.seconds_per_step(games, threads))


def _turns() -> Timing:
    """501 in turns of three darts, given the probabilities."""
    table = Darts201().probabilities(Noise.round(25))
    Turns.solve(table)
    return Timing(
        "value function", repeated(lambda: baselines.turns(table, SUCCESSORS)), repeated(lambda: Turns.solve(table))
    )


def _aim_map() -> Timing:
    domain = Darts2D()

    def ours() -> object:
        return domain.fine_surface(Noise.round(25)).values(domain.recurring_states)

    ours()
    return Timing("1 mm map", repeated(lambda: baselines.aim_map(domain.rings, 25)), repeated(ours))


def _update(joint: bool) -> Timing:
    """A belief update with its marginals, given the likelihoods."""
    throws, side = 2000, 33
    relative = -np.random.default_rng(0).random((side, throws, side), np.float32)
    by_throw = relative.swapaxes(0, 1).astype(np.float64, order="C")
    given = relative, np.zeros((side, throws)), np.arange(throws), np.zeros(throws, np.int64)
    if joint:
        theirs: Callable[..., object] = partial(baselines.jeeds_update, np.zeros((side, side)))
        ours = partial(jeeds_updates, *given, np.zeros((side, 1, side)), np.zeros((side, 1)))
    else:
        theirs = partial(baselines.meeds_update, np.zeros(side), np.zeros(side))
        ours = partial(meeds_updates, *given, np.zeros((1, side)), np.zeros((1, side)))
    ours()
    return Timing("throw", repeated(lambda: list(map(theirs, by_throw))) / throws, repeated(ours) / throws)


def _convolution(side: int, noise: Noise) -> Timing:
    """The expected values of a reward that is given on a grid, as in a TOML file, at each of its cells."""
    grid, edges = np.random.default_rng(0).random((side, side), np.float32), np.arange(-0.5, side, dtype=float)
    rewards, targets = Grids(grid[None], np.zeros(1, np.float32)), lattice_targets(np.ones_like(grid, bool), (0, 0), 1)
    surface = grid_surface(Tiles((edges, edges)), grid.size, lambda _: rewards, *targets, noise)
    ours = partial(surface.values, np.zeros((1, 0), np.float32))
    ours()
    return Timing(f"{side} x {side} grid", repeated(partial(baselines.blur(noise, side), grid)), repeated(ours))
