"""Rule-based players. They read only what the current player may know.

All but `RANDOM` share one list of priorities: play, get a card played, save a last copy, discard. `CAUTIOUS`
plays only cards that are certain to score. The other two keep a convention: a hint promises that the newest
card it touches is playable, unless that is impossible or the hint names the top rank.
"""

from ...kernels.jit import I64_1D, helper, kernel
from .bits import count, first, lowest, pick, splitmix64
from .cards import EVERY_CARD, ONE_COLOUR, ONE_RANK, SIDE, among, distinct
from .engine import hint_move, hint_of, legal_moves, make_move, touched_by, untouched
from .moves import BY_RANK, NEWEST
from .state import Game, Games, Held, allowed, cards_left, critical, held_by, seat_after, sizes_of, unseen_by

RANDOM, CAUTIOUS, RANKS, CONVENTIONAL = range(4)

# The value of a hint's effects: it gets a card played, saves a last copy, narrows a card down, or causes a misplay.
_PLAY, _SAVE, _PROGRESS, _MISPLAY = 1000, 300, 100, -100_000


@helper
def _follows_convention(game: Game, bot: int) -> bool:
    return bot != CAUTIOUS and (game.lives > 1 or game.max_lives == 1)


@helper
def _will_play(game: Game, options: int, promised: int, bot: int) -> bool:
    """Whether a bot plays a card that may be any of `options`, and was promised to be in the set `promised`."""
    if _follows_convention(game, bot) and options & promised:
        options &= promised
    return not options & ~game.playable


@helper
def _promise(game: Game, held: Held) -> int:
    """The set of cards that the convention says this card is in, or 0 if its last hint promised nothing."""
    top_rank = held.touch & BY_RANK and held.ranks >> game.ranks - 1
    return held.playable_at_touch if held.touch & NEWEST and not top_rank else 0


@helper
def _about_to_be_played(game: Game, bot: int) -> int:
    """The set of cards that the other players already mean to play."""
    cards = 0
    for offset in range(1, game.players):
        seat = seat_after(game, game.seat, offset)
        for slot in range(game.held_count[seat]):
            held = held_by(game, seat, slot)
            cards |= _will_play(game, distinct(game.unspent) & allowed(held), _promise(game, held), bot) << held.card
    return cards


@helper
def _hint_value(game: Game, move: int, pending: int, bot: int) -> int:
    offset, by_rank, value = hint_of(game, move)
    seat = seat_after(game, game.seat, offset)
    slots, fresh = touched_by(game, sizes_of(game), seat, by_rank, value), untouched(game, sizes_of(game), seat)
    named = ONE_RANK << SIDE * value if by_rank else ONE_COLOUR << value
    promise = 0 if by_rank and value == game.ranks - 1 else game.playable
    gain, idle = -offset, pending == 0 and offset == 1
    for slot in range(game.held_count[seat]):
        held, touched = held_by(game, seat, slot), slots >> slot & 1
        before = distinct(game.unspent) & allowed(held)
        after = before & (named if touched else ~named)
        promised = promise * (slots >> slot == 1) if touched else _promise(game, held)
        wanted = (game.playable & ~pending) >> held.card & 1
        if _will_play(game, after, promised, bot):
            gain += _PLAY * wanted if game.playable >> held.card & 1 else _MISPLAY
            pending |= 1 << held.card
        elif after != before and touched:
            gain += _PROGRESS * (wanted and bot == CAUTIOUS) + (-4 if game.dead >> held.card & 1 else 4)
            gain += _SAVE * (idle and slot == lowest(fresh) and critical(game) >> held.card & 1)
    return gain


@helper
def _best_hint(game: Game, moves: int, bot: int) -> tuple[int, int]:
    pending = _about_to_be_played(game, bot)
    hints = moves & ~first(hint_move(game, 1, bot == RANKS, 0))
    best, best_gain = -1, 100 * _MISPLAY
    while hints:
        move = lowest(hints)
        hints &= hints - 1
        gain = _hint_value(game, move, pending, bot)
        if gain > best_gain:
            best, best_gain = move, gain
    return best, best_gain


@helper
def _choose(game: Game, bot: int) -> int:
    moves = legal_moves(game)
    if bot == RANDOM:
        return pick(moves, splitmix64(game.shuffle, -game.turn - 1))
    unseen = unseen_by(game, game.seat)
    discard = gamble = 0
    least_loss, best_p = 9.0, 0.0
    for slot in range(game.hand_size):
        held = held_by(game, game.seat, slot)
        options = among(unseen, allowed(held))
        if _will_play(game, distinct(options), _promise(game, held), bot):
            return game.hand_size + slot
        p_playable = count(among(options, game.playable)) / count(options)
        loss = 0.0 if held.touch_size == 0 else 1 + count(among(options, critical(game))) / count(options)
        loss = loss if options & EVERY_CARD & ~game.dead else -1.0
        if loss < least_loss:
            discard, least_loss = slot, loss
        if p_playable >= best_p:
            gamble, best_p = slot, p_playable
    hint, gain = _best_hint(game, moves, bot)
    if gain > _PROGRESS // 2:
        return hint
    if bot != CAUTIOUS and game.lives > 1 and cards_left(game) == 0 and best_p > 0:
        return game.hand_size + gamble
    if game.hints < game.max_hints and not (gain > _MISPLAY // 2 and cards_left(game) < 4 and game.hints > 1):
        return discard
    return hint if hint >= 0 else game.hand_size + gamble


@kernel
def choose_moves(games: Games, moves: I64_1D, bot: int) -> None:
    for index in range(len(games)):
        moves[index] = 0 if games[index].finished else _choose(games[index], bot)


@kernel
def play_games(games: Games, team: int) -> None:
    """Play to the end. `team` holds each seat's bot in two bits."""
    for index in range(len(games)):
        game = games[index]
        while not game.finished:
            make_move(game, sizes_of(game), _choose(game, team >> 2 * game.seat & 3))
