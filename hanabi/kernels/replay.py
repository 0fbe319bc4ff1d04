"""Replaying the actions of hanab.live records, which name cards by their position in the deck."""

from ...kernels.jit import I64_1D, Bool1D, helper, kernel
from .cards import EVERY_CARD
from .engine import hint_move, legal_moves, make_move
from .moves import DISCARD, PLAY, RANK_HINT
from .state import I8_2D, Game, Games, cards_left, held_by, seat_after, sizes_of

# Why an action is impossible.
ENDED, NOT_HELD, BAD_TARGET, BAD_VALUE, NO_HINTS, ALL_HINTS, TOUCHES_NOTHING, FROM_DECK = range(-1, -9, -1)


@helper
def _move_of(game: Game, kind: int, target: int, value: int) -> int:
    """The standard number of an action, or the reason why it is impossible."""
    if game.finished:
        return ENDED
    if kind == DISCARD and game.hints == game.max_hints:
        return ALL_HINTS
    if kind <= DISCARD:
        for slot in range(game.hand_size):
            if held_by(game, game.seat, slot).position == target:
                return slot + game.hand_size * (kind == PLAY)
        return FROM_DECK if kind == PLAY and target == game.drawn == game.deck_size - 1 else NOT_HELD
    by_rank = kind == RANK_HINT
    if target >= game.players or target == game.seat:
        return BAD_TARGET
    if not 0 <= value - by_rank < (game.ranks if by_rank else game.colours):
        return BAD_VALUE
    if game.hints == 0:
        return NO_HINTS
    move = hint_move(game, (target - game.seat) % game.players, by_rank, value - by_rank)
    return move if legal_moves(game) >> move & 1 else TOUCHES_NOTHING


@helper
def _can_score(game: Game) -> bool:
    if cards_left(game):
        return game.dead != EVERY_CARD
    for offset in range(game.turns_left):
        for slot in range(game.hand_size):
            if game.playable >> held_by(game, seat_after(game, game.seat, offset), slot).card & 1:
                return True
    return False


@kernel
def follow_actions(games: Games, actions: I8_2D, counts: I64_1D, moves: I8_2D, faults: I64_1D, over: Bool1D) -> None:
    """Play each game's actions (a kind, a target and a value each) until they run out or one is impossible.

    A game is `over` also when nothing more can score, which is where the site stops it.
    """
    for index in range(len(games)):
        game, row = games[index], actions[index]
        faults[index] = 0
        for turn in range(counts[index]):
            move = _move_of(game, row[3 * turn], row[3 * turn + 1], row[3 * turn + 2])
            if move < 0:
                faults[index] = move
                break
            moves[index, turn] = move
            make_move(game, sizes_of(game), move)
        over[index] = game.finished or not _can_score(game)
