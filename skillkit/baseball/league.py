"""Fits the robust model's prior to a league, by maximising the evidence of its pitchers' pitches."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..domains.baseball import Baseball
from ..kernels.softmax_aims import softmax_draws
from ..kernels.styles import (
    EVIDENCE,
    GROUP,
    LOG_LAMBDA,
    LOG_SIGMA,
    OFFSET,
    SCALE,
    STRETCH,
    TILT,
    Fits,
)
from ..reading.observations import Observations
from ..robust.batch import Batch, Index, Setting
from ..robust.fits import Workspace, blocks, habitual, join
from ..robust.pooling import fit_spreads
from ..robust.priors import BELIEVED, Priors
from ..robust.rungs import Ladder
from ..robust.search import Search
from ..robust.study import modes_of
from ..throws import Throws
from ..workers import Workers
from .contexts import ALL_STATES, CONTEXTS, FAMILY, HEIGHTS, LEFT, THROWS
from .habits import MIRROR, Habits
from .utility import UtilityModel

_FEWEST_PITCHES, _FEWEST_PITCHERS = 100, 20  # of a pitch type, and with such a one
_MOST_PITCHES = 400_000
_BATCH_PITCHES = 10_000
_LAMBDAS = np.geomspace(100, 3200, 6)
_PRIOR_PITCHES = 30  # that a context is taken to share with the other counts
_PRIOR_GROUPS = 3  # that a family is taken to share with the others
_STUDENT = 0.8  # the scale of a Student prior, per standard deviation of what it is to cover
_WITHIN_SLACK = 0.998  # the share of the league's groups for which the habitual style is to be good enough
_KNOWN = np.indices(CONTEXTS).reshape(len(CONTEXTS), -1).T

Array = NDArray[np.float64]


def choose_pitches(observations: Observations) -> tuple[Throws, Index] | None:
    """The well-used pitch types of some pitchers, and each type's pitcher. None if they are too few for a league."""
    _, pitchers = np.unique([key[0] for key in observations.keys], return_inverse=True)
    enough = observations.rows >= _FEWEST_PITCHES
    wanted = enough & (pitchers * 0.618034 % 1 < _MOST_PITCHES / max(observations.rows[enough].sum(), 1))
    parts = []
    for shard in observations.shards:
        for chunk in observations.chunks(shard, _MOST_PITCHES):
            groups = shard.groups.start + chunk.group
            known = np.all(ALL_STATES[chunk.code, : len(CONTEXTS)] < CONTEXTS, axis=1)
            parts.append(chunk._replace(group=groups).take(wanted[groups] & known))
    throws = Throws.join(parts)
    throws = throws.take(np.bincount(throws.group, minlength=1)[throws.group] >= _FEWEST_PITCHES)
    groups, numbers = np.unique(throws.group, return_inverse=True)
    kept, players = np.unique(pitchers[groups], return_inverse=True)
    return (throws._replace(group=numbers), players) if len(kept) >= _FEWEST_PITCHERS else None


class LeagueFit:
    def __init__(self, model: UtilityModel, throws: Throws, players: Index, workers: Workers) -> None:
        self._model, self._throws, self._players, self._workers = model, throws, players, workers
        self._domain = Baseball(replace(model, habits=None))
        self._setting = Setting(Ladder(self._domain, workers))
        states = ALL_STATES[throws.code]
        self._contexts = np.ravel_multi_index(tuple(states[:, : len(CONTEXTS)].T), CONTEXTS)
        firsts = np.unique(throws.group, return_index=True)[1]
        self._families, self._sizes = states[firsts, FAMILY], np.bincount(throws.group)
        self._mirrors = np.where(states[firsts, THROWS, None] == LEFT, MIRROR, 1)
        misses = self._less_means(self._less_means(throws.as_read, self._contexts), throws.group)
        lifts = self._less_means(throws.origin, throws.group)[:, 1]
        self._following = float(np.clip(misses[:, 1] @ lifts / (lifts @ lifts + 1), 0, 1))
        self._log_spread = float(np.log(misses.std()))

    def habits(self) -> Habits:
        centres = np.tile([self._log_spread, 0, 0, 0, self._log_spread], (CONTEXTS[FAMILY], 1))
        spreads = {"players": 0.1, "groups": 0.1, "shape": 0.2, "offset": 0.3}
        habits = self._with_lambdas(Habits(centres, np.zeros((*CONTEXTS, 2)), self._following, 0, spreads))
        habits = self._with_shapes(self._with_shifts(habits, by_count=True))
        fits = self._fit(habits, _habitual)
        habits.centres[:, SCALE] = self._by_family(fits.summary[:, [LOG_SIGMA]])[:, 0]
        players, groups = fit_spreads(modes_of(fits), habits.centres[self._families, SCALE], self._players)
        rivals, best = self._fit(habits, lambda batch: Search(batch).run()), np.full(len(self._sizes), -np.inf)
        np.maximum.at(best, rivals.style[:, GROUP], rivals.summary[:, EVIDENCE])
        slack = np.quantile((best - fits.summary[:, EVIDENCE]) / self._sizes, _WITHIN_SLACK)
        return habits._replace(slack=float(slack), spreads=habits.spreads | {"players": players, "groups": groups})

    def _with_lambdas(self, habits: Habits) -> Habits:
        """Each family's λ, from how its locations answer to the count. Shifts by count would hide that."""
        families = np.arange(CONTEXTS[FAMILY])
        evidence = np.empty((len(families), len(_LAMBDAS)))
        for column, steepness in enumerate(_LAMBDAS):
            habits.centres[:, LOG_LAMBDA] = np.log(steepness)
            fits = self._fit(self._with_shifts(habits, by_count=False), _habitual)
            evidence[:, column] = np.bincount(self._families, fits.summary[:, EVIDENCE], len(families))
        evidence += evidence.sum(axis=0) * _PRIOR_GROUPS / len(self._sizes)
        best = evidence.argmax(axis=1)
        middle = best.clip(1, len(_LAMBDAS) - 2)
        below, here, above = (evidence[families, middle + shift] for shift in (-1, 0, 1))
        peak = middle + (above - below) / np.maximum(4 * here - 2 * (above + below), 1e-9)
        places = np.where(best == middle, peak, best)
        habits.centres[:, LOG_LAMBDA] = np.interp(places, np.arange(len(_LAMBDAS)), np.log(_LAMBDAS))
        return habits

    def _with_shifts(self, habits: Habits, by_count: bool) -> Habits:
        """In each context, the league's mean location less the softmax's mean aim."""
        states = np.column_stack([_KNOWN, np.full(len(_KNOWN), len(HEIGHTS) // 2)]).astype(np.float32)
        centres, ladder, aims = habits.centres[_KNOWN[:, FAMILY]], self._setting.ladder, np.empty((len(_KNOWN), 2))
        for index in np.unique(rungs := ladder.nearest(centres[:, BELIEVED])):
            rung, rows = ladder.rungs[index], np.flatnonzero(rungs == index)
            lambdas, phases = np.exp(centres[rows, LOG_LAMBDA]), np.full(len(rows), 0.5)
            aims[rows] = softmax_draws(rung.targets, rung.gaps(states), rows, lambdas, phases, 1024).mean(axis=1)
        shifts = self._throws.as_read - habits.following * self._throws.origin - aims[self._contexts]
        counts, *sums = (
            np.bincount(self._contexts, column, len(_KNOWN)).reshape(12, -1) for column in (None, *shifts.T)
        )
        means = []
        for total in sums:
            usual = total.sum(axis=0) / (counts.sum(axis=0) + 1)
            means.append((by_count * total + _PRIOR_PITCHES * usual) / (by_count * counts + _PRIOR_PITCHES))
        return habits._replace(shifts=np.stack(means, axis=-1).reshape(*CONTEXTS, 2))

    def _with_shapes(self, habits: Habits) -> Habits:
        fits, shape = self._fit(habits, _habitual), slice(STRETCH, TILT + 1)
        shapes = fits.point[:, shape] * self._mirrors[:, shape]
        habits.centres[:, shape] = self._by_family(shapes)
        # What is left once the scatter that sampling alone would give is taken out.
        squares = np.mean(((shapes - habits.centres[self._families, shape]) / [1, 2]) ** 2, axis=1) - 0.25 / self._sizes
        offsets = blocks(fits.point)[:, :2, OFFSET : OFFSET + 2] / np.exp(fits.summary[:, LOG_SIGMA, None, None])
        variances = {"shape": squares.mean(), "offset": np.mean(offsets**2)}
        return habits._replace(
            spreads=habits.spreads | {name: _STUDENT * max(value, 1e-3) ** 0.5 for name, value in variances.items()}
        )

    def _fit(self, habits: Habits, fit: Callable[[Batch], Fits]) -> Fits:
        self._domain.league = habits.by_state(self._model.usage)
        batch_of = (self._sizes.cumsum() // _BATCH_PITCHES)[self._throws.group]

        def run(number: int) -> Fits:
            throws = self._throws.take(batch_of == number)
            fits = fit(Batch(self._setting, throws._replace(group=throws.group - throws.group.min())))
            fits.style[:, GROUP] += throws.group.min()
            return fits

        return join(self._workers.map(run, np.unique(batch_of)))

    def _by_family(self, values: Array) -> Array:
        """The mean of each column over a family's groups."""
        sums = np.column_stack([np.bincount(self._families, column, CONTEXTS[FAMILY]) for column in values.T])
        counts = np.bincount(self._families, minlength=CONTEXTS[FAMILY])[:, None]
        return np.asarray((sums + _PRIOR_GROUPS * values.mean(axis=0)) / (counts + _PRIOR_GROUPS))

    @staticmethod
    def _less_means(values: Array, labels: Index) -> Array:
        means = (
            np.column_stack([np.bincount(labels, column) for column in values.T])
            / np.maximum(np.bincount(labels), 1)[:, None]
        )
        return np.asarray(values - means[labels])


def _habitual(batch: Batch) -> Fits:
    fits = habitual(batch, Priors(batch, np.ones((len(batch), len(batch.ladder.logs)))))
    Workspace(batch, fits).optimise(np.arange(len(batch)), np.full(len(batch), -np.inf))
    return fits
