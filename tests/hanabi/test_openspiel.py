"""The simulator against OpenSpiel's wrapper of the Hanabi Learning Environment, bit for bit.

SKILLKIT_HANABI_STATES sets how many states are compared for each preset and number of players.
"""

import os

import numpy as np
import pyspiel
import pytest
from open_spiel.python.observation import make_observation

from skillkit.hanabi import VectorEnv
from skillkit.hanabi.rules import PRESETS

STATES = int(os.environ.get("SKILLKIT_HANABI_STATES", "10000"))


class Reference:
    """An OpenSpiel game that is dealt a given deck."""

    def __init__(self, game, deck, ranks):
        self.state, self._cards = game.new_initial_state(), iter(deck // 5 * ranks + deck % 5)
        self._deal()

    def step(self, move):
        before = self.state.returns()[0]
        self.state.apply_action(move)
        self._deal()
        return self.state.returns()[0] - before

    def _deal(self):
        while self.state.is_chance_node():
            self.state.apply_action(next(self._cards))


def compare(states, **settings):
    """Returns how the games ended. A quarter of them are played at random, the rest mostly by a bot."""
    env = VectorEnv(60, seed=1, auto_reset=False, **settings)
    rules, random = env.rules, np.random.default_rng(2)
    game = pyspiel.load_game(
        "hanabi",
        {
            "players": rules.players,
            "colors": rules.colours,
            "ranks": rules.ranks,
            "hand_size": rules.hand_size,
            "max_information_tokens": rules.hints,
            "max_life_tokens": rules.lives,
        },
    )
    assert (game.observation_tensor_size(), game.num_distinct_actions()) == (rules.observation_size, rules.move_count)
    observer = make_observation(game)
    noise, endings = np.resize([1, 0.1, 0, 0], len(env)), set()
    while states > 0:
        observation, legal = env.reset()
        references = {row: Reference(game, deck.astype(int), rules.ranks) for row, deck in enumerate(env.decks)}
        while references:
            moves = np.where(random.random(len(env)) < noise, env.random_actions(), env.policy_actions("conventional"))
            observation, legal, reward, done = env.step(moves)
            seats = random.integers(rules.players, size=len(env))
            side_view, movers = env.observe(seats), env.seats
            for row, reference in list(references.items()):
                assert reference.step(moves[row]) == reward[row]
                assert reference.state.is_terminal() == done[row]
                assert reference.state.legal_actions() == legal[row].nonzero()[0].tolist()
                assert done[row] or reference.state.current_player() == movers[row]
                for seat, ours in ((movers[row], observation[row]), (seats[row], side_view[row])):
                    observer.set_from(reference.state, seat)
                    assert observer.tensor.astype(np.int8).tobytes() == ours.tobytes()
                states -= 1
                if done[row]:
                    del references[row]
                    perfect = env.scores[row] == rules.max_score
                    endings.add("lives" if env.lives[row] == 0 else "perfect" if perfect else "cards")
    return endings


@pytest.mark.parametrize("game", PRESETS)
@pytest.mark.parametrize("players", [2, 3, 4, 5])
def test_standard_games_match(game, players):
    assert compare(STATES, game=game, players=players) >= {"lives", "cards"}


@pytest.mark.parametrize(
    "settings",
    [
        {"colours": 3, "ranks": 5, "players": 3},
        {"colours": 5, "ranks": 3, "players": 4, "hints": 1},
        {"colours": 4, "ranks": 2, "hand_size": 1, "lives": 5},
        {"colours": 2, "ranks": 1, "hand_size": 3},
        {"colours": 1, "ranks": 4, "hand_size": 3},
        {"hand_size": 6, "players": 4, "hints": 20, "lives": 20},
        {"hand_size": 5, "players": 5},
    ],
    ids=str,
)
def test_unusual_rules_match(settings):
    assert compare(2000, **settings)
