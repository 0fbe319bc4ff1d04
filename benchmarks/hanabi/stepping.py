"""Random two-player games with an observation and a mask at every step, here and in OpenSpiel."""

import random
from functools import partial
from timeit import timeit

import numpy as np

from ...hanabi import Rules, VectorEnv
from ...support.extras import require
from ..timing import Times

BATCHES = {"hanabi": 1024, "hanabi-large": 262_144}
_OUR_STEPS, _THEIR_STEPS, _ROUNDS = 1 << 19, 5000, 40


def seconds_per_step(games: int, threads: int) -> tuple[Times, Times, Times]:
    """Each round's seconds per step of OpenSpiel, of `VectorEnv` on one thread, and of it on `threads`.

    The three take turns, so that a machine whose speed drifts treats them alike.
    """
    require("openspiel", "this benchmark")
    calls = max(_OUR_STEPS // games, 1)
    works = [partial(play_openspiel, _THEIR_STEPS)]
    works += [partial(_play, VectorEnv(games, seed=0, threads=count), calls) for count in (1, threads)]
    theirs, alone, shared = np.array([[timeit(work, number=1) for work in works] for _ in range(_ROUNDS)]).T
    return theirs / _THEIR_STEPS, alone / (calls * games), shared / (calls * games)


def _play(env: VectorEnv, calls: int) -> None:
    for _ in range(calls):
        env.step(env.random_actions())


def play_openspiel(steps: int) -> None:
    """Make random moves in OpenSpiel. Cards come from a shuffled list, which is far quicker than its chance nodes."""
    import pyspiel

    game, rng, cards = pyspiel.load_game("hanabi", {"players": 2}), random.Random(0), Rules().cards
    state, deck = None, []
    for _ in range(steps):
        if state is None or state.is_terminal():
            state, deck = game.new_initial_state(), rng.sample(cards, len(cards))
        while state.is_chance_node():
            state.apply_action(deck.pop())
        state.observation_tensor()
        state.apply_action(rng.choice(state.legal_actions()))
