"""Simulated files to time things on."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from ..domains.base import States
from ..domains.baseball.contexts import write_columns
from ..domains.baseball.domain import COLUMNS, ROWS, Baseball
from ..domains.darts.darts_01 import Darts01
from ..domains.darts.darts_2d import Darts2D
from ..domains.registry import make_domain
from ..kernels.noise import Noise
from ..simulation.simulate import simulate
from . import baselines, jax_baseline
from .timing import Times, repeated

PLAYERS = 8
_BASELINE_THROWS = 16


THROWS = {"darts-1d": 160_000, "darts-2d": 12_000, "darts-201": 400_000, "baseball": 60_000}  # a few seconds' worth
SEASON = 700_000  # pitches
_SHARING = {"darts-201": 2000, "baseball": 40}  # about how many of those throws have each state
_PITCHES_EACH = 820
_PITCH_MEAN, _PITCH_SPREAD = (0.0, 2.3), (0.84, 0.98)  # ft, as in MLB


def write_throws(path: Path, domain: str, throws: int) -> None:
    """Players whose σ spans the paper's range, and who aim best half of the time and anywhere otherwise."""
    if domain == Baseball.name:
        return csv.write_csv(pitches(throws), path)
    with path.open("wb") as file:
        for number, sigma in enumerate(np.linspace(*make_domain(domain).simulated_sigmas, PLAYERS)):
            part = path.with_suffix(".part")
            simulate(
                domain,
                "flip",
                sigma,
                throws // PLAYERS,
                number,
                player=f"p{number}",
                out=part,
                force=True,
                progress=False,
            )
            with part.open("rb") as lines:
                if number:
                    lines.readline()
                file.writelines(lines)


def pitches(count: int, seed: int = 0) -> Any:
    """As varied as a season's in their states, zones and locations, which is all that the time depends on."""
    random = np.random.default_rng(seed)
    columns = write_columns(Baseball().draw_states(random, count).astype(np.int64))
    columns["sz_bot"], columns["sz_top"] = random.normal((1.6, 3.41), (0.12, 0.19), (count, 2)).T.round(2)
    columns["plate_x"], columns["plate_z"] = random.normal(_PITCH_MEAN, _PITCH_SPREAD, (count, 2)).T.round(2)
    columns["p_throws"] = np.where(np.arange(count) // _PITCHES_EACH % 4 == 3, "L", "R")
    return pa.table(columns | {"pitcher": np.arange(count) // _PITCHES_EACH})


def plate_rewards(domain: Baseball, state: States) -> NDArray[np.float64]:
    """[z, x] on the half-inch lattice."""
    rows = np.zeros(len(baselines.PLATE), np.int64)
    return domain.plane.rewards(domain.grids(state[None]), rows, baselines.PLATE).reshape(ROWS, COLUMNS)


def baseline_seconds(name: str) -> Times:
    """What the NumPy JEEDS update takes per throw."""
    domain, random = make_domain(name), np.random.default_rng(0)
    hypotheses = domain.hypotheses
    positions = random.normal(0, np.mean(domain.simulated_sigmas), (_BASELINE_THROWS, 2))
    if isinstance(domain, Baseball):
        states, positions = domain.draw_states(random, 4), random.normal(_PITCH_MEAN, _PITCH_SPREAD, (4, 2))
        values = baselines.pitch_values(hypotheses, plate_rewards(domain, states[0]))
        log_likelihood = baselines.baseball(hypotheses, values)
    elif isinstance(domain, Darts01):
        states = domain.recurring_states[-_BASELINE_THROWS:]
        values = np.array([domain.surface(Noise.round(sigma)).values(states)[0] for sigma in hypotheses.sigmas])
        log_likelihood = baselines.ready_values(hypotheses, values)
    else:
        states = domain.draw_states(random, _BASELINE_THROWS)
        log_likelihood = (
            baselines.darts_2d(hypotheses, domain.rings)
            if isinstance(domain, Darts2D)
            else baselines.darts_1d(hypotheses)
        )
    return repeated(lambda: sum(map(log_likelihood, states, positions))) / len(states)


def jax_seconds(name: str) -> Times:
    """What JEEDS's likelihood takes per throw in JAX, on the same targets as in NumPy."""
    domain, random = make_domain(name), np.random.default_rng(0)
    targets = {"darts-1d": baselines.LINE[:, None], "baseball": baselines.PLATE}.get(name, baselines.BOARD)
    values = random.random((len(domain.hypotheses.sigmas), len(targets)), np.float32)  # any would take as long
    throws = random.choice(targets, _SHARING.get(name, 1)).astype(np.float32)
    work = partial(jax_baseline.log_likelihoods(domain.hypotheses, targets), values, throws)
    work()
    return repeated(work) / len(throws)
