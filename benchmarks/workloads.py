"""Simulated files to time things on."""

from pathlib import Path

import numpy as np

from ..domains import make_domain
from ..domains.darts_01 import Darts01
from ..domains.darts_2d import Darts2D
from ..kernels.noise import Noise
from ..simulation.simulate import simulate
from . import baselines
from .timing import seconds

PLAYERS = 8
_BASELINE_THROWS = 16


THROWS = {"darts-1d": 160_000, "darts-2d": 12_000, "darts-201": 400_000}  # about two seconds' worth


def write_throws(path: Path, domain: str, throws: int) -> None:
    """Players whose σ spans the paper's range, and who aim best half of the time and anywhere otherwise."""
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


def baseline_seconds(name: str) -> float:
    """What the NumPy JEEDS update takes per throw."""
    domain, random = make_domain(name), np.random.default_rng(0)
    hypotheses = domain.hypotheses
    positions = random.normal(0, np.mean(domain.simulated_sigmas), (_BASELINE_THROWS, 2))
    if isinstance(domain, Darts01):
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
    return seconds(lambda: sum(map(log_likelihood, states, positions))) / _BASELINE_THROWS
