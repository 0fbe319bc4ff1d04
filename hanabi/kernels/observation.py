"""The standard observation vector, and the batched step that returns it.

The vector is put together as the bits of integers, and each 64 bits are unpacked by one vector store.
"""

from typing import Any, NamedTuple

import numpy as np

from ...kernels.jit import F32_1D, I64_1D, Bool1D, helper, kernel
from .bits import WORD, first, pick, splitmix64, unpack, unpack_word
from .cards import SPACED, colour_of, rank_of
from .engine import deal, legal_moves, legal_moves_with, make_move
from .moves import COLOUR_HINT, DISCARD, NO_MOVE, RANK_HINT
from .state import I8_2D, STANDARD, Bool2D, Game, Games, Sizes, cards_left, held_with, score, seat_after, sizes_of


class _Output(NamedTuple):
    """A row being written, from the flat index `start` on. `pending` holds its bits since the last whole word."""

    array: I8_2D
    start: int
    written: int  # bits
    pending: int


@helper
def _append(out: _Output, bits: int, width: int) -> _Output:
    used = out.written % WORD
    pending = out.pending | bits << used
    if used + width >= WORD:
        unpack_word(out.array, out.start + out.written - used, pending)
        pending = bits >> WORD - used
    return _Output(out.array, out.start, out.written + width, pending)


@helper
def _card_bit(card: int, ranks: int) -> int:
    return 1 << colour_of(card) * ranks + rank_of(card)


@helper
def _write_hands(game: Game, sizes: Sizes, seat: int, out: _Output) -> _Output:
    short = 1 * (game.held_count[np.uint64(seat)] < sizes.hand_size)
    for offset in range(1, sizes.players):
        other = seat_after(sizes, seat, offset)
        filled = game.held_count[np.uint64(other)]
        short |= (filled < sizes.hand_size) << offset
        for slot in range(sizes.hand_size):
            bits = _card_bit(held_with(game, sizes, other, slot).card, sizes.ranks)
            out = _append(out, bits * (slot < filled), sizes.colours * sizes.ranks)
    return _append(out, short, sizes.players)


@helper
def _write_board(game: Game, sizes: Sizes, out: _Output) -> _Output:
    out = _append(out, first(cards_left(game)), sizes.deck_size - sizes.players * sizes.hand_size)
    fireworks = 0
    for colour in range(sizes.colours):
        fireworks |= 1 << game.fireworks[colour] >> 1 << colour * sizes.ranks
    out = _append(out, fireworks, sizes.colours * sizes.ranks)
    out = _append(out, first(game.hints) | first(game.lives) << sizes.max_hints, sizes.max_hints + sizes.max_lives)
    return _append(out, game.discards, sizes.deck_size)


@helper
def _write_last_move(game: Game, sizes: Sizes, seat: int, out: _Output) -> _Output:
    last, players, cards = game.last, sizes.players, sizes.colours * sizes.ranks
    actor = 1 << seat_after(sizes, last.seat, players - seat) | 1 << players + last.kind
    hint = 1 << seat_after(sizes, last.target, players - seat)
    hint |= 1 << players + sizes.colours * (last.kind == RANK_HINT) + last.value
    hint |= last.slots << players + sizes.colours + sizes.ranks
    outcome = last.scored | last.earned_hint << 1
    spent = last.slots | (_card_bit(last.value, sizes.ranks) | outcome << cards) << sizes.hand_size
    hinted = (last.kind == COLOUR_HINT) | (last.kind == RANK_HINT)  # masks in place of branches, which would mispredict
    bits = actor * (last.kind != NO_MOVE) | hint * hinted << players + 4
    out = _append(out, bits, 2 * players + 4 + sizes.colours + sizes.ranks + sizes.hand_size)
    return _append(out, spent * (last.kind <= DISCARD), sizes.hand_size + cards + 2)


@helper
def _write_knowledge(game: Game, sizes: Sizes, seat: int, offset: int, out: _Output) -> _Output:
    colours, ranks, other = sizes.colours, sizes.ranks, seat_after(sizes, seat, offset)
    filled = game.held_count[np.uint64(other)]
    for slot in range(sizes.hand_size):
        held = held_with(game, sizes, other, slot)
        told = held.colours * held.told_colour | held.ranks * held.told_rank << colours
        bits = SPACED[np.uint8(ranks), np.uint8(held.colours)] * held.ranks | told << colours * ranks
        out = _append(out, bits * (slot < filled), colours * ranks + colours + ranks)
    return out


@helper
def _write_observation(game: Game, sizes: Sizes, seat: int, observations: I8_2D, row: int) -> None:
    out = _write_hands(game, sizes, seat, _Output(observations, row * observations.shape[1], 0, 0))
    out = _write_last_move(game, sizes, seat, _write_board(game, sizes, out))
    out = _write_knowledge(game, sizes, seat, 0, out)
    for offset in range(1, sizes.players):
        out = _write_knowledge(game, sizes, seat, offset, out)
    unpack(observations, out.start + out.written - out.written % WORD, out.pending, out.written % WORD)


@kernel
def observe(games: Games, seats: I64_1D, observations: I8_2D) -> None:
    for index in range(len(games)):
        _write_observation(games[index], sizes_of(games[index]), seats[index], observations, index)


@kernel
def list_moves(games: Games, move_bits: I64_1D, masks: Bool2D) -> None:
    """Write the legal moves, both as bits and as a mask."""
    for index in range(len(games)):
        move_bits[index] = legal_moves(games[index])
        unpack(masks, index * masks.shape[1], move_bits[index], masks.shape[1])


@kernel
def first_illegal(move_bits: I64_1D, moves: I64_1D) -> int:
    """The first game in play whose move is not legal, or -1."""
    for index in range(len(moves)):
        if move_bits[index] and not (0 <= moves[index] < 63 and move_bits[index] >> moves[index] & 1):
            return index
    return -1


@kernel
def random_moves(move_bits: I64_1D, seeds: I64_1D, moves: I64_1D, call: int) -> None:
    for index in range(len(moves)):
        moves[index] = pick(move_bits[index], splitmix64(seeds[index], call)) if move_bits[index] else 0


@kernel
def step(
    games: Games,
    moves: I64_1D,
    move_bits: I64_1D,
    observations: I8_2D,
    masks: Bool2D,
    rewards: F32_1D,
    done: Bool1D,
    final_scores: I64_1D,
    auto_reset: bool,
) -> None:
    """Move, reset and observe each game in one pass, while its state is in the processor's cache."""
    sizes = sizes_of(games[0])
    outputs = move_bits, observations, masks, rewards, done, final_scores
    if sizes == STANDARD:  # the same code, compiled with constant sizes
        _step(games, STANDARD, moves, outputs, auto_reset)
    else:
        _step(games, sizes, moves, outputs, auto_reset)


@helper
def _step(games: Games, sizes: Sizes, moves: I64_1D, outputs: Any, auto_reset: bool) -> None:
    move_bits, observations, masks, rewards, done, final_scores = outputs
    for index in range(len(games)):
        game = games[index]
        rewards[index] = 0 if game.finished else make_move(game, sizes, moves[index])
        done[index] = game.finished
        if game.finished:
            final_scores[index] = score(game)
            if auto_reset:
                deal(game, sizes, False)
        move_bits[index] = legal_moves_with(game, sizes)
        _write_observation(game, sizes, game.seat, observations, index)
        unpack(masks, index * masks.shape[1], move_bits[index], masks.shape[1])
