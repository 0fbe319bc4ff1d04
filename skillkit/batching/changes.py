"""Telling whether a group's throws have changed, and how."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ..reading.identity import digest
from ..throws import Throws, run_starts
from .work import Ids

_EXACT_BELOW = 2.0**31  # sums of multiples of 2⁻²⁰ are exact in float64 up to 2³³


def row_hashes(throws: Throws) -> Ids:
    """From all that any method sees of a throw. The padding of its state does not count."""
    columns = np.arange(throws.state.shape[1])
    states = np.where(np.isnan(throws.state), 0, digest([columns, throws.state])).sum(axis=1)
    return digest([*throws.position.T, throws.code, states, *throws.aim.T, *throws.origin.T])


def group_hashes(chunks: Iterable[Throws], groups: int, in_order: bool) -> Ids:
    """From chunks that are sorted by group."""
    sums, counts = np.zeros((2, groups), np.int64)
    for throws in chunks:
        hashes, starts = row_hashes(throws), run_starts(throws.group)
        present, sizes = throws.group[starts[:-1]], np.diff(starts)
        if in_order:
            hashes = digest([hashes, np.arange(throws.size) + (counts[present] - starts[:-1]).repeat(sizes)])
        sums[present] += np.add.reduceat(hashes, starts[:-1])
        counts[present] += sizes
    return digest([sums, counts])


def difference(old: Throws, new: Throws) -> tuple[Throws, Throws]:
    """The throws that were added to each group, and those that were removed. A throw may occur several times."""
    both = Throws.join([old, new])
    hashes = digest([row_hashes(both), both.group])
    order = np.argsort(hashes)
    starts = run_starts(hashes[order])[:-1]
    gains = np.add.reduceat(np.where(order < old.size, -1, 1), starts)
    return both.take(order[starts].repeat(gains.clip(0))), both.take(order[starts].repeat((-gains).clip(0)))


def sum_exactly(throws: Throws, groups: int, narrowest: float) -> NDArray[np.bool_]:
    """Whether each group's log likelihoods add up without rounding. One wild reading would swallow the others."""
    return np.bincount(throws.group, np.square(throws.position / narrowest).sum(axis=1), groups) < _EXACT_BELOW
