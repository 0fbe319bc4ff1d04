"""Whether `review` measures skill, and how long it takes.

    python -m skillkit.benchmarks.hanabi.review HUMAN_GAMES.jsonl.gz

The file holds two-player games whose second player is a person.
"""

import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import typer
from scipy.stats import spearmanr

from ... import hanabi
from ...hanabi.records import exporter, to_hanab_live
from ...hanabi.replaying import read_games
from ...support.printing import Format, print_records
from ..timing import repeated

_GAMES, _SLIPS = 200, 1 / 8
_OPENING = 12  # moves of both players


def write_slipping_games(path: Path, policy: str, bot: str, count: int) -> None:
    """Games of a policy with itself, in which the second seat sometimes makes a bot's move."""
    env, rng, turns = hanabi.VectorEnv(count, seed=0, auto_reset=False), np.random.default_rng(0), []
    decks = env.decks.tolist()
    while (running := env.legal().any(axis=1)).any():
        slips = (env.seats == 1) & (rng.random(count) < _SLIPS)
        moves = np.where(slips, env.policy_actions(bot), env.policy_actions(policy))
        turns.append(np.where(running, moves, -1))
        env.step(moves)
    with exporter(path, force=True) as export:
        for deck, row in zip(decks, np.array(turns).T, strict=True):
            export(to_hanab_live(env.rules, deck, row[row >= 0].tolist(), ["steady", "slipping"]))


def slips(path: Path) -> Iterator[dict[str, Any]]:
    """The loss of the seat that slips and of its partner, by the default judge and by one other seed alone."""
    for bot in ("random", "cautious", "ranks", "conventional"):
        write_slipping_games(path, "best/seed-1", bot, _GAMES)
        for judge in ("best", "best/seed-2"):
            steady, slipping = (record["loss"] for record in hanabi.review(path, judge, progress=False))
            yield {"bot": bot, "judge": judge, "slipping": slipping, "steady": steady, "ratio": slipping / steady}


def predictions(path: Path) -> Iterator[dict[str, Any]]:
    """Rank correlations of the score with the loss in other moves, and with the plain baseline of misplays there."""
    games, by_game = list(read_games(path)), defaultdict(list)
    for record in hanabi.review(path, moves=True, progress=False):
        by_game[record["id"]].append(record["loss"])
    losses, scores = [np.array(by_game[game.id]) for game in games], np.array([game.score for game in games])
    misplays = [_misplays(game.deck, game.moves) for game in games]

    # A team is a pair of names, since the file may not tell one person from another.
    teams = np.unique([str(game.players) for game in games], return_inverse=True)[1]
    first_half = np.arange(len(games)) % 2 == 0
    players = [(teams == team, seat) for team in np.unique(teams) for seat in range(2)]
    later = [scores[rows & ~first_half].mean() for rows, _ in players]
    long = np.flatnonzero([len(game.moves) > _OPENING for game in games])
    halves: dict[str, Any] = {"predicting": "a player's score in the other half of their games", "cases": len(players)}
    openings: dict[str, Any] = {"predicting": "a game's score from the person's first six moves", "cases": len(long)}
    for name, by_move in (("loss", losses), ("misplays", misplays)):
        means = [
            np.concatenate([by_move[row][seat::2] for row in np.flatnonzero(rows & first_half)]).mean()
            for rows, seat in players
        ]
        halves[name] = float(spearmanr(means, later).statistic)
        openings[name] = float(spearmanr([by_move[row][1:_OPENING:2].mean() for row in long], scores[long]).statistic)
    yield from (halves, openings)


def _misplays(deck: list[int], moves: np.ndarray) -> np.ndarray:
    env = hanabi.VectorEnv(1, auto_reset=False, threads=1)
    env.reset([deck])
    lives = [env.lives[0]]
    for move in moves:
        env.step([move])
        lives.append(env.lives[0])
    return -np.diff(lives)


def main(human_games: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "games.jsonl"
        print_records(slips(path), Format.TABLE, sys.stdout)
        print_records(predictions(human_games), Format.TABLE, sys.stdout)
        for count in (1, _GAMES):
            write_slipping_games(path, "best/seed-1", "cautious", count)
            print(f"{count} games: {np.median(repeated(partial(hanabi.review, path, progress=False))):.2f} s")


if __name__ == "__main__":
    typer.run(main)
