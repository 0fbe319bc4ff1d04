"""The networks' numbering of actions, in which a hint is "the colour of this card" or "the rank of this card".

Action `2 * slot` discards and `2 * slot + 1` plays. Each other player, in turn order, then has ten actions, which hint
a slot by colour and by rank. A hint is legal on the newest slot that it touches.
"""

from ...kernels.jit import I64_1D, helper, kernel
from .bits import lowest
from .cards import colour_of, rank_of
from .engine import hint_move, hint_of, touched_by
from .state import Game, Games, held_by, seat_after, sizes_of

SLOTS = 5  # the most cards in a hand that a network can play with
HAND_ACTIONS = 2 * SLOTS


@helper
def open_actions(game: Game) -> int:
    """The legal actions of the player whose turn it is, as bits."""
    actions = 0
    for slot in range(game.hand_size):
        actions |= (2 | (game.hints < game.max_hints)) << 2 * slot
    for offset in range(1, game.players if game.hints else 0):
        seat, colours, ranks = seat_after(game, game.seat, offset), 0, 0  # those of the newer cards, as bits
        for slot in range(game.held_count[seat] - 1, -1, -1):
            card = held_by(game, seat, slot).card
            colour, rank = colour_of(card), rank_of(card)
            actions |= (~colours >> colour & 1 | (~ranks >> rank & 1) << 1) << HAND_ACTIONS * offset + 2 * slot
            colours, ranks = colours | 1 << colour, ranks | 1 << rank
    return actions


@kernel
def legal_actions(games: Games, action_bits: I64_1D) -> None:
    for index in range(len(games)):
        action_bits[index] = 0 if games[index].finished else open_actions(games[index])


@kernel
def moves_of(games: Games, actions: I64_1D, moves: I64_1D) -> None:
    """Convert the networks' actions to moves in the standard numbering."""
    for index in range(len(games)):
        game, offset, second = games[index], actions[index] // HAND_ACTIONS, actions[index] & 1
        slot = (actions[index] >> 1) - SLOTS * offset
        if offset == 0:
            moves[index] = slot + second * game.hand_size
        else:
            card = held_by(game, seat_after(game, game.seat, offset), slot).card
            moves[index] = hint_move(game, offset, second == 1, rank_of(card) if second else colour_of(card))


@kernel
def actions_of(games: Games, moves: I64_1D, actions: I64_1D) -> None:
    """The inverse of `moves_of`."""
    for index in range(len(games)):
        game, move = games[index], moves[index]
        if move < 2 * game.hand_size:
            actions[index] = 2 * (move % game.hand_size) + move // game.hand_size
        else:
            offset, by_rank, value = hint_of(game, move)
            slots = touched_by(game, sizes_of(game), seat_after(game, game.seat, offset), by_rank, value)
            while slots & slots - 1:
                slots &= slots - 1
            actions[index] = HAND_ACTIONS * offset + 2 * lowest(slots) + by_rank
