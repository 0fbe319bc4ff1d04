"""The policies' input features.

No feature names a colour, and neither does an action. A policy therefore cannot tell colours apart, which removes the
easiest way for independent runs to disagree. The history reaches it in two ways: each card carries the circumstances
of the hints that touched or missed it, and `public_beliefs` says what all the moves so far suggest that it is.

A row holds the board, the current player's five slots, and then five for each other player in turn order. It never
reveals the player's cards. The board and each slot start with what is proven, and end with what is believed.
"""

from typing import Any, NamedTuple

import numpy as np

from ...kernels.jit import F32_1D, F32_2D, F32_3D, I64_1D, helper, kernel
from .actions import SLOTS, open_actions
from .bits import count, first, lowest
from .cards import EVERY_CARD, ONE_COLOUR, ONE_RANK, SIDE, among, colour_of, distinct, rank_of, without
from .engine import touched_by, untouched
from .knowledge import BF16_2D, inverse, options_of, probability, put, recency, remove_known, shown_cards
from .moves import BY_RANK, DISCARD, FRESH, NEWEST, NEWEST_FRESH, NO_MOVE
from .state import Game, Games, Held, cards_left, critical, held_by, seat_after, sizes_of, unseen_by
from .vectors import LANES, SETS, posterior, put_sums, sum_where

# The parts of a row, in their order within the board or a slot.
_BOARD, _OUTLOOK = 64, 40
_KNOWLEDGE, _TRUTH, _HINT, _BELIEF, _LINKS = 32, 12, 10, SETS, 8
_PARTNERS_BELIEF = _KNOWLEDGE + _TRUTH + 2 * _HINT

OWN_WIDTH, PARTNER_WIDTH = _KNOWLEDGE + _BELIEF, _PARTNERS_BELIEF + _BELIEF + _LINKS
OWN_START = _BOARD + _OUTLOOK
PARTNER_START = OWN_START + SLOTS * OWN_WIDTH


def width_for(players: int) -> int:
    return PARTNER_START + (players - 1) * SLOTS * PARTNER_WIDTH


class _Hand(NamedTuple):
    """The facts about a partner's hand that the features of its slots need."""

    options: tuple[int, ...]  # the pile that each card may be from
    unhinted: int  # these four are slots, as bits
    playable: int
    dead: int
    critical: int
    playable_cards: int  # these two are sets
    dead_cards: int
    elsewhere: int  # the set of cards that the partner knows to be in other hands


@helper
def _write_board(game: Game, row: Any) -> None:
    left, needed, last = cards_left(game), count(EVERY_CARD & ~game.dead), game.last
    slack = left + game.turns_left - needed  # discards that the team can afford
    for step in range(8):
        put(row, step, game.hints > step)
        put(row, 8 + step, left > (0, 1, 2, 3, 4, 6, 9, 14)[step])
        put(row, 16 + step, slack > (-2, -1, 0, 1, 2, 3, 5, 8)[step])
    for rank in range(SIDE):
        cards = ONE_RANK << SIDE * rank
        put(row, 24 + rank, count(game.playable & ~game.dead & cards) * 0.4)
        put(row, 29 + rank, count(critical(game) & cards) * 0.4)
    put(row, 34, game.lives > 1)
    put(row, 35, game.lives > 2)
    put(row, 36, game.hints == game.max_hints)
    put(row, 37, left * 0.05)
    put(row, 38, slack * 0.1)
    put(row, 39, game.points * 0.08)
    put(row, 40, (game.colours * game.ranks - game.points - needed) * 0.3)
    put(row, 41, game.turns_left == 1)
    put(row, 42, count(among(game.unspent, game.dead)) * 0.1)
    put(row, 43, count(among(game.unspent, game.playable)) * 0.1)
    put(row, 44 + last.kind, 1)
    put(row, 49 + last.kind_before, 1)
    put(row, 54, last.scored)
    if last.kind <= DISCARD:
        put(row, 55 + lowest(last.slots), 1)
        put(row, 60, rank_of(last.value) * 0.25)
        put(row, 61, game.dead >> last.value & 1)
    put(row, 62, game.hints * 0.25)
    put(row, 63, 1)


@helper
def _write_knowledge(game: Game, held: Held, options: int, elsewhere: int, row: Any, at: int) -> None:
    """Write what a card's holder can tell of it. `elsewhere` is the set of cards known to be in other hands."""
    playable, touched = game.playable, held.touch_size > 0
    put(row, at, 1)
    put(row, at + 1, probability(options, playable))
    put(row, at + 2, probability(options, game.dead))
    put(row, at + 3, probability(options, critical(game)))
    put(row, at + 4, probability(options, playable << SIDE & EVERY_CARD & ~game.dead))
    put(row, at + 5, among(options, playable) == options)
    put(row, at + 6, among(options, game.dead) == options)
    put(row, at + 7, among(options, playable) != 0)
    for rank in range(SIDE):
        put(row, at + 8 + rank, probability(options, ONE_RANK << SIDE * rank))
    put(row, at + 13, probability(options, elsewhere & ~game.dead))
    put(row, at + 14, probability(options, (elsewhere & playable) << SIDE & EVERY_CARD))
    put(row, at + 15, inverse(count(distinct(options))))
    put(row, at + 16, held.told_colour)
    put(row, at + 17, held.told_rank)
    put(row, at + 18, recency((game.turn - held.drawn_at) >> 1))
    put(row, at + 19, 1 - recency(held.missed))
    put(row, at + 20, 1 - recency(held.passed))
    put(row, at + 21, probability(options, playable & ~held.playable_at_pass))
    if touched:
        was_playable = among(options, held.playable_at_touch)
        put(row, at + 22, game.turn - held.touched_at < 2)
        put(row, at + 23, recency((game.turn - held.touched_at) >> 1))
        put(row, at + 24, held.touch & BY_RANK != 0)
        put(row, at + 25, held.touch & FRESH != 0)
        put(row, at + 26, held.touch & NEWEST != 0)
        put(row, at + 27, held.touch & NEWEST_FRESH != 0)
        put(row, at + 28, inverse(held.touch_size))
        put(row, at + 29, probability(options, held.playable_at_touch))
        put(row, at + 30, probability(was_playable, playable))
        put(row, at + 31, probability(among(options, held.playable_at_touch << SIDE & EVERY_CARD), playable))


@helper
def _write_truth(game: Game, card: int, twice: int, shown: int, mine: int, row: Any, at: int) -> None:
    """Write what the player sees of a partner's card. `mine` is the set of cards that the player is known to hold."""
    alive, last_copy = ~game.dead >> card & 1, critical(game) >> card & 1
    distance = rank_of(card) - game.fireworks[colour_of(card)]
    put(row, at, game.playable >> card & 1)
    put(row, at + 1, 1 - alive)
    put(row, at + 2, last_copy)
    put(row, at + 3, alive * (distance == 1))
    put(row, at + 4, alive * (distance == 2))
    put(row, at + 5, alive * rank_of(card) * 0.25)
    put(row, at + 6, rank_of(card) == game.ranks - 1)
    put(row, at + 7, last_copy * count(ONE_COLOUR << card & EVERY_CARD & ~game.dead) * 0.5)
    put(row, at + 8, alive & twice >> card)
    put(row, at + 9, alive & mine >> card)
    put(row, at + 10, alive & shown << SIDE >> card)
    put(row, at + 11, alive & mine << SIDE >> card)


@helper
def _write_hint(slots: int, cards: int, hand: _Hand, row: Any, at: int) -> None:
    """Write the effects of a hint that names the set `cards` and touches `slots`."""
    newest = gained = risked = cleared = np.float32(0)
    named, fresh = among(-1, cards), slots & hand.unhinted
    for slot in range(SLOTS):
        touched, playable, dead = slots >> slot & 1, hand.playable >> slot & 1, hand.dead >> slot & 1
        before, truth = hand.options[slot], hand.dead_cards if dead else hand.playable_cards
        after = before & (named ^ touched - 1)
        p_playable, learned = (
            probability(after, hand.playable_cards),
            probability(after, truth) - probability(before, truth),
        )
        gained += np.float32(playable) * learned
        cleared += np.float32(dead) * learned
        risked = max(risked, np.float32(1 - playable) * p_playable)
        newest = p_playable if touched else newest
    put(row, at, newest)
    put(row, at + 1, 1)
    put(row, at + 2, gained)
    put(row, at + 3, risked)
    put(row, at + 4, cleared)
    put(row, at + 5, count(slots & hand.playable))
    put(row, at + 6, count(slots & ~hand.playable) * 0.5)
    put(row, at + 7, count(fresh) * 0.5)
    put(row, at + 8, fresh & hand.playable > fresh & ~hand.playable)  # the newest fresh card is playable
    put(row, at + 9, count(fresh & hand.critical))


@helper
def _belief_sets(game: Game, elsewhere: int) -> tuple[Any, ...]:
    """The sets of cards whose believed probabilities are features. `elsewhere` is as in `_write_knowledge`."""
    playable, dead, last_copies = np.int64(game.playable), np.int64(game.dead), critical(game)
    alive, low_ranks, top_rank = EVERY_CARD & ~dead, first(3 * SIDE), ONE_RANK << 4 * SIDE
    spare = alive & ~last_copies & ~elsewhere  # needed, and its other copy may lie deep in the deck
    return (
        playable,
        0,  # `_write_belief` puts its own feature here
        dead,
        last_copies,
        playable << SIDE & alive,
        alive & top_rank,
        last_copies & low_ranks,
        spare & first(2 * SIDE),
        spare & ONE_RANK << 2 * SIDE,
        spare & ONE_RANK << 3 * SIDE,
        playable & last_copies,
        playable & elsewhere >> SIDE,
        alive & elsewhere,
        (playable & elsewhere) << SIDE & alive,
        playable & low_ranks,
        playable & top_rank,
    )


@helper
def _write_belief(masses: F32_1D, sets: tuple[int, ...], row: Any, at: int) -> tuple[np.float32, np.float32]:
    """Write what a card's holder believes of it. Returns the probabilities that it is playable and that it is dead."""
    put_sums(row, at, masses, sets)
    playable = sum_where(masses, sets[0])
    put(row, at + 1, playable**8)  # tells near certainty from likelihood
    return playable, sum_where(masses, sets[2])


@helper
def _write_links(game: Game, card: int, twice: int, shown: int, expected: F32_1D, row: Any, at: int) -> None:
    """Write where the cards of a needed card's colour are. `expected` is the player's expected copies of each card."""
    alive = EVERY_CARD & ~game.dead
    if alive >> card & 1:
        put(row, at, expected[card])
        put(row, at + 1, expected[max(card - SIDE, 0)] * (alive << SIDE >> card & 1))
        put(row, at + 2, expected[card + SIDE] * (alive >> SIDE >> card & 1))
        put(row, at + 3, shown >> SIDE >> card & 1)
        put(row, at + 4, count(ONE_COLOUR << colour_of(card) & first(card) & alive & ~shown) * 0.5)
        only_one = (1 - (twice >> card & 1)) * max(1 - expected[card], 0)
        put(row, at + 5, only_one * count(ONE_COLOUR << card & alive) * 0.4)


@helper
def _write_outlook(game: Game, shown: int, unseen: int, expected: F32_1D, row: Any) -> None:
    """Write where the cards that are still needed are, which decides how to play the end of a game."""
    alive, left, at = EVERY_CARD & ~game.dead, cards_left(game), _BOARD
    hidden, playable = alive & ~shown, game.playable & alive
    for rank in range(SIDE):
        put(row, at + rank, count(hidden & ONE_RANK << SIDE * rank) * 0.4)
        put(row, at + 5 + rank, count(hidden & critical(game) & ONE_RANK << SIDE * rank) * 0.5)
    in_hand = sum_where(expected, hidden)
    in_deck = max(count(hidden) - in_hand, 0)
    put(row, at + 10, sum_where(expected, game.playable))
    put(row, at + 11, sum_where(expected, game.dead) * 0.5)
    put(row, at + 12, count(playable & shown))
    put(row, at + 13, count(alive & shown) * 0.4)
    put(row, at + 14, in_hand * 0.4)
    put(row, at + 15, min(in_deck, 1))
    put(row, at + 16, min(in_deck, 3) * 0.5)
    put(row, at + 17, min(in_deck / (left + 0.5), 2))
    put(row, at + 18, count(among(unseen, playable & hidden)) * 4 * inverse(left + 5))
    put(row, at + 19, count(playable & hidden) * 0.4)
    in_sequence = playable & shown
    for _ in range(SIDE - 1):
        in_sequence |= in_sequence << SIDE & shown & alive
    put(row, at + 20, count(in_sequence) * 0.5)
    put(row, at + 21, count(playable << SIDE & alive) * 0.4)
    put(row, at + 22, count(playable << 2 * SIDE & alive) * 0.4)
    put(row, at + 23, count(hidden << SIDE & alive) * 0.2)
    put(row, at + 24, count(hidden << 2 * SIDE & alive) * 0.2)
    put(row, at + 25, game.hints > left)
    put(row, at + 26, left == 0 and game.turns_left == 2)
    put(row, at + 27, left == 0 and game.turns_left == 3)
    put(row, at + 28, DISCARD < game.last.kind < NO_MOVE and game.last.target == game.seat)
    put(row, at + 29, left * inverse(game.hints + 1) * 0.1)


@helper
def _write_own_hand(game: Game, likelihoods: F32_2D, scratch: F32_2D, shown: int, row: Any) -> int:
    """Write the player's slots and the outlook. Returns the set of cards known to be held.

    `scratch[1]` gets the expected number of copies of each card in the hand.
    """
    seat, masses, expected = game.seat, scratch[0], scratch[1]
    unseen, sets = unseen_by(game, seat), _belief_sets(game, shown)
    rest, known = remove_known(game, seat, unseen)
    for card in range(LANES):
        expected[card] = 0
    best_play = best_discard = np.float32(0)
    for slot in range(game.hand_size):
        held, at = held_by(game, seat, slot), OWN_START + slot * OWN_WIDTH
        options = options_of(held, unseen, rest)
        _write_knowledge(game, held, options, shown, row, at)
        posterior(masses, likelihoods[seat * game.hand_size + slot], options)
        playable, dead = _write_belief(masses, sets, row, at + _KNOWLEDGE)
        best_play, best_discard = max(best_play, playable), max(best_discard, dead)
        for card in range(LANES):
            expected[card] += masses[card]
    _write_outlook(game, shown, unseen, expected, row)
    put(row, _BOARD + 30, best_play)
    put(row, _BOARD + 31, best_discard)
    return known


@helper
def _partners_hand(game: Game, seat: int) -> _Hand:
    """A partner's hand, judged from the cards that both the partner and the current player see."""
    pile, last_copies = game.unspent, critical(game)
    _, elsewhere = remove_known(game, game.seat, pile)
    for other in range(game.players):
        for slot in range(0 if other == seat or other == game.seat else game.held_count[other]):
            card = held_by(game, other, slot).card
            pile, elsewhere = without(pile, card), elsewhere | 1 << card
    rest, _ = remove_known(game, seat, pile)
    playable = dead = needed = 0
    for slot in range(game.held_count[seat]):
        card = held_by(game, seat, slot).card
        playable |= (game.playable >> card & 1) << slot
        dead |= (game.dead >> card & 1) << slot
        needed |= (last_copies >> card & 1) << slot
    options = (
        options_of(held_by(game, seat, 0), pile, rest) * (game.held_count[seat] > 0),
        options_of(held_by(game, seat, 1), pile, rest) * (game.held_count[seat] > 1),
        options_of(held_by(game, seat, 2), pile, rest) * (game.held_count[seat] > 2),
        options_of(held_by(game, seat, 3), pile, rest) * (game.held_count[seat] > 3),
        options_of(held_by(game, seat, 4), pile, rest) * (game.held_count[seat] > 4),
    )
    return _Hand(
        options, untouched(game, sizes_of(game), seat), playable, dead, needed, game.playable, game.dead, elsewhere
    )


@helper
def _write_hints(game: Game, seat: int, slot: int, hand: _Hand, row: Any, at: int) -> None:
    """Write the hints whose newest card is in a slot."""
    card = held_by(game, seat, slot).card
    for by_rank in range(2):
        value = rank_of(card) if by_rank else colour_of(card)
        slots = touched_by(game, sizes_of(game), seat, by_rank == 1, value)
        if slots >> slot == 1:
            cards = ONE_RANK << SIDE * value if by_rank else ONE_COLOUR << value
            _write_hint(slots, cards, hand, row, at + by_rank * _HINT)


@helper
def _write_row(game: Game, likelihoods: F32_2D, scratch: F32_2D, row: Any) -> None:
    _write_board(game, row)
    shown, twice = shown_cards(game)
    mine = _write_own_hand(game, likelihoods, scratch, shown, row)
    masses, expected = scratch[0], scratch[1]
    for offset in range(1, game.players):
        seat = seat_after(game, game.seat, offset)
        hand = _partners_hand(game, seat)
        sets = _belief_sets(game, hand.elsewhere)
        best_play = best_discard = ready = misled = np.float32(0)
        for slot in range(game.held_count[seat]):
            held, at = held_by(game, seat, slot), PARTNER_START + ((offset - 1) * SLOTS + slot) * PARTNER_WIDTH
            _write_knowledge(game, held, hand.options[slot], hand.elsewhere, row, at)
            _write_truth(game, held.card, twice, shown, mine, row, at + _KNOWLEDGE)
            _write_hints(game, seat, slot, hand, row, at + _KNOWLEDGE + _TRUTH)
            posterior(masses, likelihoods[seat * game.hand_size + slot], hand.options[slot])
            playable, dead = _write_belief(masses, sets, row, at + _PARTNERS_BELIEF)
            rightly = playable * np.float32(hand.playable >> slot & 1)
            at += _PARTNERS_BELIEF + _BELIEF
            put(row, at, masses[held.card])
            put(row, at + 1, rightly)
            _write_links(game, held.card, twice, shown, expected, row, at + 2)
            best_play, best_discard = max(best_play, playable), max(best_discard, dead)
            ready, misled = ready + rightly**4, max(misled, playable - rightly)
        if offset <= 2:  # the board sums up the next two players' hands
            for place, value in enumerate((best_play, best_discard, ready, misled)):
                put(row, _BOARD + 28 + 4 * offset + place, value)


@kernel
def encode(games: Games, likelihoods: F32_3D, scratch: F32_3D, features: BF16_2D, action_bits: I64_1D) -> None:
    """Write each current player's features and legal actions. A finished game gets zeros."""
    for index in range(len(games)):
        game, row = games[index], features[index]
        for column in range(len(row)):
            row[column] = 0
        action_bits[index] = 0 if game.finished else open_actions(game)
        if not game.finished:
            _write_row(game, likelihoods[index], scratch[index], row)
