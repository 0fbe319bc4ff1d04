"""The state of one game: a plain record, so that a copy is a `memcpy`."""

from typing import Annotated, Any, NamedTuple, TypeAlias

import numba
import numpy as np
from numba import types
from numpy.typing import NDArray

from ...kernels.jit import helper
from .cards import SIDE, matching, single, without

MAX_CARDS = 50
MAX_HELD = 25  # in all hands together
MAX_TURNS = 127

# A card in a hand. All but `card` is public.
HELD = np.dtype(
    [
        ("card", np.int8),
        ("position", np.int8),  # in the deck
        ("colours", np.int8),  # those that the hints leave possible, as bits
        ("ranks", np.int8),
        ("told_colour", np.bool_),
        ("told_rank", np.bool_),
        ("drawn_at", np.int8),  # a turn
        ("touched_at", np.int8),  # the turn of the last hint that touched it
        ("touch", np.int8),  # flags about that hint; see `moves`
        ("touch_size", np.int8),  # how many cards that hint touched; 0 if there was none
        ("missed", np.int8),  # hints to this hand that did not touch the card
        ("passed", np.int8),  # discards by other players who could have hinted
        ("playable_at_touch", np.int32),  # the set of cards that were playable at that hint
        ("playable_at_pass", np.int32),  # and those that were playable at any of those discards
    ],
    align=True,
)

MOVE = np.dtype(
    [
        ("kind", np.int8),
        ("seat", np.int8),
        ("target", np.int8),  # the seat that got a hint
        ("value", np.int8),  # its colour or rank, or else the card that was played or discarded
        ("slots", np.int8),  # touched or emptied, as bits
        ("scored", np.bool_),
        ("earned_hint", np.bool_),
        ("kind_before", np.int8),  # of the move before
    ]
)

GAME = np.dtype(
    [
        ("seed", np.int64),  # of this deal
        ("shuffle", np.int64),  # the seed of the draws, unless the deck is stacked
        ("undrawn", np.int64),  # the pile of cards in the deck
        ("unspent", np.int64),  # the pile of cards neither played nor discarded
        ("discards", np.int64),  # as the bits of the standard observation
        ("playable", np.int32),  # the set of cards that would score now
        ("dead", np.int32),  # the set of cards that can never score
        ("last", MOVE),
        # The rules.
        ("players", np.int8),
        ("colours", np.int8),
        ("ranks", np.int8),
        ("hand_size", np.int8),
        ("max_hints", np.int8),
        ("max_lives", np.int8),
        ("deck_size", np.int8),
        # The board.
        ("seat", np.int8),  # to move
        ("turn", np.int8),
        ("turns_left", np.int8),  # counts down once the deck is empty
        ("hints", np.int8),
        ("lives", np.int8),
        ("points", np.int8),  # cards played; the score, unless the team bombed out
        ("finished", np.bool_),
        ("drawn", np.int8),
        ("stacked", np.bool_),  # `deck` already holds the cards to come
        ("fireworks", np.int8, SIDE),
        ("held_count", np.int8, SIDE),
        ("misplays", np.int8, SIDE),  # by seat
        ("moves", np.int8, MAX_TURNS),  # those so far; placed after `held`, it halves the speed of large batches
        ("deck", np.int8, MAX_CARDS),
        ("held", HELD, MAX_HELD),  # seat by seat, oldest first
    ],
    align=True,
)

Game: TypeAlias = Any
Held: TypeAlias = Any
Games = Annotated[NDArray[np.void], numba.from_dtype(GAME)[::1]]
I8_2D = Annotated[NDArray[np.int8], types.int8[:, ::1]]
Bool2D = Annotated[NDArray[np.bool_], types.boolean[:, ::1]]


class Sizes(NamedTuple):
    """The fields of a game that its rules fix. Helpers that read only these take either."""

    players: int
    colours: int
    ranks: int
    hand_size: int
    max_hints: int
    max_lives: int
    deck_size: int


STANDARD = Sizes(2, 5, 5, 5, 8, 3, 50)


@helper
def sizes_of(game: Game) -> Sizes:
    return Sizes(  # adding zero widens each byte to an integer
        game.players + 0,
        game.colours + 0,
        game.ranks + 0,
        game.hand_size + 0,
        game.max_hints + 0,
        game.max_lives + 0,
        game.deck_size + 0,
    )


@helper
def held_by(game: Game, seat: int, slot: int) -> Held:
    return held_with(game, game, seat, slot)


@helper
def held_with(game: Game, sizes: Sizes, seat: int, slot: int) -> Held:
    """`held_by`, for a game with these sizes."""
    return game.held[np.uint64(seat * sizes.hand_size + slot)]


@helper
def seat_after(game: Game, seat: int, offset: int) -> int:
    return seat + offset - game.players * (seat + offset >= game.players)


@helper
def cards_left(game: Game) -> int:
    return game.deck_size - game.drawn


@helper
def score(game: Game) -> int:
    return game.points if game.lives else 0


@helper
def allowed(held: Held) -> int:
    """The set of cards that fit the hints."""
    return matching(held.colours, held.ranks)


@helper
def critical(game: Game) -> int:
    """The set of cards that are still needed and have one copy left."""
    return single(game.unspent) & ~game.dead


@helper
def unseen_by(game: Game, seat: int) -> int:
    """The pile that is the deck and a player's own hand."""
    pile = game.unspent
    for offset in range(1, game.players):
        other = seat_after(game, seat, offset)
        for slot in range(game.held_count[other]):
            pile = without(pile, held_by(game, other, slot).card)
    return pile
