"""Running totals per group, for the estimators that only count and average."""

import numpy as np

from .jit import Double2, Flags1, Index1, kernel

OPEN, FINISHED, GAMES = range(3)  # a game tally: throws in the open game, throws in finished games, finished games


@kernel
def accumulate(steps: Double2, groups: Index1, totals: Double2) -> None:
    """Add each row of `steps` to its group's `totals`, and replace it by the totals so far."""
    for step in range(len(groups)):
        total = totals[groups[step]]
        for index in range(len(total)):
            total[index] += steps[step, index]
            steps[step, index] = total[index]


def count_games(
    begins: Flags1, follows: Flags1, ends: Flags1, lapses: Index1, groups: Index1, tallies: Double2
) -> Double2:
    """Advance each group's tally, and return it after every throw.

    A game counts only if it is seen from its beginning to its end. One that breaks off is dropped.
    """
    out = np.empty((len(groups), 3))
    _count_games(begins, follows, ends, lapses, groups, tallies, out)
    return out


@kernel
def _count_games(
    begins: Flags1, follows: Flags1, ends: Flags1, lapses: Index1, groups: Index1, tallies: Double2, out: Double2
) -> None:
    for step in range(len(groups)):
        tally = tallies[groups[step]]
        tally[OPEN] = (
            tally[OPEN] + 1 + lapses[step] if tally[OPEN] > 0 and follows[step] else 1.0 if begins[step] else 0.0
        )
        if tally[OPEN] > 0 and ends[step]:
            tally[FINISHED] += tally[OPEN]
            tally[GAMES] += 1
            tally[OPEN] = 0
        for index in range(3):
            out[step, index] = tally[index]
