"""`skillkit simulate` and `skillkit experiment`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import skillkit

from .options import DOMAIN_HELP, ForceOption, RingsOption, SeedOption, ThreadsOption, option

_AGENTS = "rational, softmax, flip or deceptive"


def simulate(
    domain: Annotated[str, option("D", DOMAIN_HELP)],
    agent: Annotated[str, option("A", f"{_AGENTS}.")],
    sigma: Annotated[float, option("S", "The player's execution noise, in the domain's unit.")],
    n: Annotated[int, typer.Option("-n", metavar="N", help="How many throws.")] = 1000,
    seed: SeedOption = 0,
    agent_lambda: Annotated[
        float | None, typer.Option("--lambda", metavar="L", help="The agent's lambda.  [default: half rational]")
    ] = None,
    player: Annotated[str | None, option("NAME", "The name in the player column.  [default: the agent's]")] = None,
    rings: RingsOption = None,
    out: Annotated[Path | None, option("THROWS.csv", "Where to write.  [default: standard output]")] = None,
    force: ForceOption = False,
    threads: ThreadsOption = None,
) -> None:
    """Write a simulated player's throws as CSV."""
    skillkit.simulate(
        domain,
        agent,
        sigma,
        n,
        seed,
        agent_lambda=agent_lambda,
        rings=rings,
        player=player,
        out=out or sys.stdout.buffer,
        force=force,
        threads=threads,
    )
