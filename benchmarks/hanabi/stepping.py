"""Random two-player games with an observation and a mask at every step, here and in OpenSpiel."""

import random
from functools import partial

from ...hanabi import Rules, VectorEnv
from ...hanabi.extras import require
from ..timing import seconds

BATCHES = {"hanabi": 1024, "hanabi-large": 262_144}
_OUR_STEPS, _THEIR_STEPS = 1 << 21, 10_000


def seconds_per_step(games: int, threads: int) -> tuple[float, float, float]:
    """OpenSpiel's, ours on one thread, and ours on `threads`."""
    return _openspiel(), _ours(games, 1), _ours(games, threads)


def _ours(games: int, threads: int) -> float:
    env, calls = VectorEnv(games, seed=0, threads=threads), max(_OUR_STEPS // games, 1)

    def run() -> None:
        for _ in range(calls):
            env.step(env.random_actions())

    run()
    return seconds(run) / (calls * games)


def _openspiel() -> float:
    require("openspiel", "this benchmark")
    return seconds(partial(play_openspiel, _THEIR_STEPS)) / _THEIR_STEPS


def play_openspiel(steps: int) -> None:
    """Dealing from a shuffled list is far quicker than asking OpenSpiel for the chances of each card."""
    import pyspiel

    game, chance, cards = pyspiel.load_game("hanabi", {"players": 2}), random.Random(0), Rules().cards
    state, deck = None, []
    for _ in range(steps):
        if state is None or state.is_terminal():
            state, deck = game.new_initial_state(), chance.sample(cards, len(cards))
        while state.is_chance_node():
            state.apply_action(deck.pop())
        state.observation_tensor()
        state.apply_action(chance.choice(state.legal_actions()))
