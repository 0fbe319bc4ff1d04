"""Slow, obvious versions of Hanabi's hidden-hand kernels. They read only the standard observation of a full game."""

import math
from collections import Counter
from itertools import product

import numpy as np

from skillkit.hanabi import VectorEnv


def midgame(count, turns, seed=0, **settings):
    """Games after some turns of mostly sensible play."""
    env, random = VectorEnv(count, seed=seed, **settings), np.random.default_rng(seed)
    for _ in range(turns):
        env.step(np.where(random.random(count) < 0.1, env.random_actions(), env.policy_actions("conventional")))
    return env


def own_view(env, row, seat=None):
    """The copies of each card that a player cannot see, and the cards that fit the hints on each of their slots."""
    rules, observation = env.rules, env.observe(seat)[row].tolist()
    cards = sorted(set(rules.cards))

    def take(length):
        return [observation.pop(0) for _ in range(length)]

    def marked(names):
        return [name for name, bit in zip(names, take(len(names)), strict=True) if bit]

    unseen = Counter(rules.cards)
    unseen.subtract(marked(cards * rules.hand_size * (rules.players - 1)))
    short = take(rules.players)[0]
    take(rules.deck_size - rules.players * rules.hand_size)
    unseen.subtract(card for top in marked(cards) for card in range(top - top % 5, top + 1))
    take(rules.hints + rules.lives)
    unseen.subtract(marked(rules.cards))
    per_slot = len(cards) + rules.colours + rules.ranks
    del observation[: -per_slot * rules.players * rules.hand_size]
    slots = [(marked(cards), take(rules.colours + rules.ranks))[0] for _ in range(rules.hand_size - short)]
    return unseen, slots


def count_belief(unseen, slots):
    chances = np.array([[unseen[card] * (card in slot) for card in range(25)] for slot in slots], float)
    return chances / chances.sum(axis=1, keepdims=True)


def hand_chances(unseen, slots):
    """Every hand that fits, in proportion to the ways of dealing it."""
    ways = {
        hand: math.prod(math.perm(unseen[card], copies) for card, copies in Counter(hand).items())
        for hand in product(*slots)
    }
    total = sum(ways.values())
    return {hand: number / total for hand, number in ways.items() if number}


def agrees(hands, chances):
    """Whether some hands could be draws from a distribution, by a chi-squared test at five standard deviations."""
    seen = Counter(map(tuple, hands.tolist()))
    statistic = sum((seen[hand] - len(hands) * p) ** 2 / (len(hands) * p) for hand, p in chances.items())
    return seen.keys() <= chances.keys() and statistic < len(chances) + 5 * math.sqrt(2 * len(chances)) + 5
