"""The rules of play, as the Hanabi Learning Environment has them."""

import numpy as np

from ...kernels.jit import F32_1D, I64_1D, Bool1D, helper, kernel
from .bits import count, first, pick, splitmix64
from .cards import CARDS, EVERY_CARD, ONE_COLOUR, ONE_RANK, SIDE, among, colour_of, full_pile, rank_of, without
from .moves import BY_RANK, COLOUR_HINT, DISCARD, FRESH, NEWEST, NEWEST_FRESH, NO_MOVE, PLAY, RANK_HINT
from .state import I8_2D, Game, Games, Sizes, cards_left, held_with, score, seat_after, sizes_of


@helper
def hint_move(game: Game, offset: int, by_rank: bool, value: int) -> int:
    """The move number of a hint. Discards come first, then plays, colour hints and rank hints."""
    if by_rank:
        return 2 * game.hand_size + (game.players - 1) * game.colours + (offset - 1) * game.ranks + value
    return 2 * game.hand_size + (offset - 1) * game.colours + value


@helper
def hint_of(game: Game, move: int) -> tuple[int, bool, int]:
    """A hint's seat offset, whether it names a rank, and its value. This is the inverse of `hint_move`."""
    by_rank = move >= hint_move(game, 1, True, 0)
    number, values = move - hint_move(game, 1, by_rank, 0), game.ranks if by_rank else game.colours
    offset = 1
    while number >= values:
        offset, number = offset + 1, number - values
    return offset, by_rank, number


@helper
def legal_moves(game: Game) -> int:
    """The moves open to the player whose turn it is, as bits."""
    return legal_moves_with(game, sizes_of(game))


@helper
def legal_moves_with(game: Game, sizes: Sizes) -> int:
    """`legal_moves`, for a game with these sizes."""
    slots = first(sizes.hand_size)
    moves = slots * (game.hints < sizes.max_hints) | slots << sizes.hand_size
    for offset in range(1, sizes.players):
        seat = seat_after(sizes, game.seat, offset)
        colours = ranks = 0
        for slot in range(sizes.hand_size):
            card, is_held = held_with(game, sizes, seat, slot).card, slot < game.held_count[seat]
            colours |= is_held << colour_of(card)
            ranks |= is_held << rank_of(card)
        hints = colours << hint_move(sizes, offset, False, 0) | ranks << hint_move(sizes, offset, True, 0)
        moves |= hints * (game.hints > 0)
    return 0 if game.finished else moves


@helper
def touched_by(game: Game, sizes: Sizes, seat: int, by_rank: bool, value: int) -> int:
    """The slots that a hint would touch, as bits."""
    cards, slots = ONE_RANK << value * SIDE if by_rank else ONE_COLOUR << value, 0
    for slot in range(sizes.hand_size):
        slots |= (cards >> held_with(game, sizes, seat, slot).card & 1) << slot
    return slots & first(game.held_count[np.uint64(seat)])


@helper
def untouched(game: Game, sizes: Sizes, seat: int) -> int:
    """The slots that no hint has touched, as bits."""
    slots = 0
    for slot in range(sizes.hand_size):
        slots |= (held_with(game, sizes, seat, slot).touch_size == 0) << slot
    return slots & first(game.held_count[np.uint64(seat)])


@helper
def _take_card(game: Game) -> int:
    """The next card of the deck. An unstacked deck is shuffled as it is drawn, so swapping hidden cards is free."""
    if not game.stacked:
        game.deck[game.drawn] = pick(game.undrawn, splitmix64(game.shuffle, game.drawn)) % CARDS
    card = game.deck[game.drawn]
    game.undrawn = without(game.undrawn, card)
    game.drawn += 1
    return card


@helper
def _draw(game: Game, sizes: Sizes, seat: int, slot: int) -> None:
    held = held_with(game, sizes, seat, slot)
    game.held_count[np.uint64(seat)] = slot + 1
    held.position, held.drawn_at = game.drawn, game.turn
    held.card = _take_card(game)
    held.colours, held.ranks = first(sizes.colours), first(sizes.ranks)
    held.told_colour = held.told_rank = False
    held.touched_at = held.touch = held.touch_size = held.missed = held.passed = 0
    held.playable_at_touch = held.playable_at_pass = 0


@helper
def deal(game: Game, sizes: Sizes, stacked: bool) -> None:
    """Start the next game, with the cards in `game.deck` if `stacked`."""
    game.seed = splitmix64(game.seed, 1)
    game.shuffle, game.stacked = splitmix64(game.seed, 2), stacked
    game.undrawn = game.unspent = full_pile(sizes.colours, sizes.ranks)
    game.deck_size = count(game.undrawn)
    game.playable, game.dead = first(sizes.colours), EVERY_CARD & ~game.undrawn
    game.hints, game.lives, game.turns_left = sizes.max_hints, sizes.max_lives, sizes.players
    game.discards = game.seat = game.turn = game.points = game.drawn = 0
    game.finished = game.last.scored = game.last.earned_hint = False
    game.last.kind = game.last.kind_before = NO_MOVE
    for index in range(SIDE):
        game.fireworks[index] = game.held_count[index] = game.misplays[index] = 0
    for seat in range(sizes.players):
        for slot in range(sizes.hand_size):
            _draw(game, sizes, seat, slot)


@helper
def _hint(game: Game, sizes: Sizes, move: int) -> None:
    offset, by_rank, value = hint_of(sizes, move)
    seat = seat_after(sizes, game.seat, offset)
    slots = touched_by(game, sizes, seat, by_rank, value)
    fresh = slots & untouched(game, sizes, seat)
    turn, playable = game.turn, game.playable
    for slot in range(sizes.hand_size):
        held, touched = held_with(game, sizes, seat, slot), slots >> slot & 1
        kept = 1 << value ^ touched - 1
        held.ranks &= kept if by_rank else -1
        held.colours &= -1 if by_rank else kept
        held.missed += 1 - touched
        # Masks stand in for a branch on `touched`, which the processor could not predict.
        held.told_rank |= by_rank & touched
        held.told_colour |= (not by_rank) & touched
        touch = BY_RANK * by_rank | FRESH * (fresh >> slot & 1)
        touch |= NEWEST * (slots >> slot == 1) | NEWEST_FRESH * (fresh >> slot == 1)
        held.touch ^= (held.touch ^ touch) & -touched
        held.touched_at ^= (held.touched_at ^ turn) & -touched
        held.touch_size ^= (held.touch_size ^ count(slots)) & -touched
        held.playable_at_touch ^= (held.playable_at_touch ^ playable) & -touched
    game.hints -= 1
    game.last.kind = RANK_HINT if by_rank else COLOUR_HINT
    game.last.target, game.last.value, game.last.slots = seat, value, slots


@helper
def _score_card(game: Game, sizes: Sizes, card: int) -> None:
    complete = rank_of(card) == sizes.ranks - 1
    game.fireworks[colour_of(card)] += 1
    game.points += 1
    game.dead |= 1 << card
    game.playable ^= 1 << card | (not complete) << card + SIDE
    game.last.scored, game.last.earned_hint = True, complete and game.hints < sizes.max_hints
    game.hints += game.last.earned_hint


@helper
def _lose_card(game: Game, sizes: Sizes, card: int) -> None:
    rank = rank_of(card)
    start = colour_of(card) * max(2 * sizes.ranks, 3) + (2 * rank + 1) * (rank > 0)
    places = first(count(among(full_pile(sizes.colours, sizes.ranks), 1 << card))) << start
    game.discards |= ((game.discards & places) << 1 | 1 << start) & places
    if not (game.unspent | game.dead) >> card & 1:
        game.dead |= ONE_COLOUR << card & EVERY_CARD


@helper
def _record_pass(game: Game, sizes: Sizes) -> None:
    for offset in range(1, sizes.players):
        seat = seat_after(sizes, game.seat, offset)
        for slot in range(game.held_count[seat]):
            held = held_with(game, sizes, seat, slot)
            held.passed += 1
            held.playable_at_pass |= game.playable


@helper
def _play_or_discard(game: Game, sizes: Sizes, slot: int, playing: bool) -> None:
    card = held_with(game, sizes, game.seat, slot).card
    start = game.seat * sizes.hand_size
    for place in range(sizes.hand_size - 1):  # all of them, so that the processor can predict the loop
        game.held[np.uint64(start + place)] = game.held[np.uint64(start + place + (place >= slot))]
    game.held_count[game.seat] -= 1
    game.unspent = without(game.unspent, card)
    game.last.kind, game.last.value, game.last.slots = PLAY if playing else DISCARD, card, 1 << slot
    if playing and game.playable >> card & 1:
        _score_card(game, sizes, card)
        return
    _lose_card(game, sizes, card)
    if playing:
        game.lives -= 1
        game.misplays[game.seat] += 1
    else:
        if game.hints:
            _record_pass(game, sizes)
        game.hints += 1


@helper
def make_move(game: Game, sizes: Sizes, move: int) -> int:
    """Apply a legal move, and return the change in score."""
    before = score(game)
    game.moves[np.uint8(game.turn)] = move
    game.turn += 1
    game.turns_left -= cards_left(game) == 0
    game.last.kind_before, game.last.seat = game.last.kind, game.seat
    game.last.scored = game.last.earned_hint = False
    hinting = move >= 2 * sizes.hand_size
    if hinting:
        _hint(game, sizes, move)
    else:
        playing = move >= sizes.hand_size
        _play_or_discard(game, sizes, move - sizes.hand_size * playing, playing)
    game.finished = game.lives == 0 or game.turns_left == 0 or game.points == sizes.colours * sizes.ranks
    if not hinting and not game.finished and cards_left(game):
        _draw(game, sizes, game.seat, sizes.hand_size - 1)
    game.seat = seat_after(sizes, game.seat, 1)
    return score(game) - before


@kernel
def deal_games(games: Games, stacked: bool) -> None:
    for game in games:
        deal(game, sizes_of(game), stacked)


@kernel
def make_moves(games: Games, moves: I64_1D, rewards: I64_1D, auto_reset: bool) -> None:
    """Make a move in each unfinished game. With `auto_reset`, a game that ends is dealt anew."""
    for index in range(len(games)):
        game = games[index]
        rewards[index] = 0 if game.finished else make_move(game, sizes_of(game), moves[index])
        if auto_reset and game.finished:
            deal(game, sizes_of(game), False)


@kernel
def catch_up(copies: Games, games: Games, changed: Bool1D) -> None:
    """Take each copy one step towards its game: by the next move or, if it is not an earlier state of it, to the deal.

    A copy that has reached its game is left as it is.
    """
    for index in range(len(games)):
        copy, game = copies[index], games[index]
        earlier = copy.stacked and copy.turn <= game.turn and copy.drawn <= game.drawn
        for position in range(game.drawn):
            earlier &= position >= copy.drawn or copy.deck[position] == game.deck[position]
            copy.deck[position] = game.deck[position]
        for turn in range(copy.turn):
            earlier &= copy.moves[turn] == game.moves[turn]
        changed[index] = not earlier or copy.turn < game.turn
        if not earlier:
            deal(copy, sizes_of(copy), True)
        elif changed[index]:
            make_move(copy, sizes_of(copy), game.moves[copy.turn])


@kernel
def count_needed(games: Games, needed: F32_1D) -> None:
    """Write how many more cards could still score in each game."""
    for index in range(len(games)):
        needed[index] = 0 if games[index].finished else count(EVERY_CARD & ~games[index].dead)


@kernel
def reveal_decks(games: Games, decks: I8_2D) -> None:
    """The whole deck of each game, in the kernels' numbering, with the cards that are yet to be drawn."""
    for index in range(len(games)):
        game = games[index]
        drawn, undrawn = game.drawn, game.undrawn
        for position in range(game.deck_size):
            decks[index, position] = game.deck[position] if position < drawn else _take_card(game)
        game.drawn, game.undrawn = drawn, undrawn
