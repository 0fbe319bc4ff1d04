"""Fits the robust model's prior to a league, by maximising the evidence of its pitchers' pitches."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ..domains.baseball import Baseball
from ..kernels.softmax_aims import softmax_draws
from ..kernels.styles import (
    EVIDENCE,
    GROUP,
    LOG_SIGMA,
    OFFSET,
    SCALE,
    STRETCH,
    TILT,
    Fits,
)
from ..reading.observations import Observations
from ..robust.batch import Batch, Index, Setting
from ..robust.fits import Workspace, blocks, habitual, join, take
from ..robust.pooling import fit_spreads
from ..robust.priors import BELIEVED, Priors
from ..robust.rungs import Ladder
from ..robust.study import modes_of
from ..throws import Throws, run_starts
from ..workers import Workers
from .contexts import ALL_STATES, CONTEXTS, FAMILY, HEIGHTS, LEFT, THROWS
from .habits import KNOWN, MIRROR, Habits
from .utility import UtilityModel

_FEWEST_PITCHES, _FEWEST_PITCHERS = 100, 20  # of a pitch type, and with such a one
_MOST_PITCHES = 400_000
_BATCH_PITCHES = 10_000
_LAMBDAS = np.geomspace(100, 3200, 6)
_COUNT_FACTORS, _COUNT_SPREAD = np.linspace(-1.5, 2.5, 9), 0.7  # logs of a count's λ over its family's, and their prior
_PRIOR_PITCHES = 30  # that a context is taken to share with the other counts
_PRIOR_GROUPS = 3  # that a family is taken to share with the others
_STUDENT = 0.8  # the scale of a Student prior, per standard deviation of what it is to cover


Array = NDArray[np.float64]
Outcome = TypeVar("Outcome")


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
        centres = np.tile([self._log_spread, 0, 0, self._log_spread], (CONTEXTS[FAMILY], 1))
        spreads = {"players": 0.1, "groups": 0.1, "shape": 0.2, "offset": 0.3}
        blank = Habits(centres, np.zeros(CONTEXTS[: FAMILY + 1]), np.zeros((*CONTEXTS, 2)), self._following, spreads)
        habits = self._with_shapes(self._with_shifts(self._with_lambda(blank), by_count=True))
        habits = self._with_lambdas_by_count(habits)
        fits = self._fit(habits, leaning=True)
        habits.centres[:, SCALE] = self._by_family(fits.summary[:, [LOG_SIGMA]])[:, 0]
        players, groups = fit_spreads(modes_of(fits), habits.centres[self._families, SCALE], self._players)
        return habits._replace(spreads=habits.spreads | {"players": players, "groups": groups})

    def _with_lambda(self, habits: Habits) -> Habits:
        """The league's one λ, from how locations answer to the count. Shifts by count would hide that."""

        def evidence(log_lambda: float) -> float:
            habits.log_lambdas[:] = log_lambda
            return float(self._fit(self._with_shifts(habits, by_count=False)).summary[:, EVIDENCE].sum())

        logs = np.log(_LAMBDAS)
        heights = np.array([evidence(log) for log in logs])
        near = np.argsort(np.abs(logs - logs[heights.argmax()]))[:3]
        fine = np.linspace(logs[near].min(), logs[near].max())
        habits.log_lambdas[:] = fine[np.polyval(np.polyfit(logs[near], heights[near], 2), fine).argmax()]
        return habits

    def _with_lambdas_by_count(self, habits: Habits) -> Habits:
        """Noise is the same in every count, so where locations scatter more, aims do."""
        fits = self._fit(habits)

        def densities(batch: Batch, groups: slice) -> Array:
            own = take(fits, np.arange(groups.start, groups.stop))
            own.style[:, GROUP] -= groups.start
            workspace = Workspace(batch, own)
            _, _, columns = workspace.throws_of(np.arange(len(batch)))
            cells = np.ravel_multi_index(tuple(ALL_STATES[batch.throws.code, : FAMILY + 1].T), habits.log_lambdas.shape)
            return np.bincount(cells, workspace.evaluate(own.point)[columns], habits.log_lambdas.size)

        trials = (habits._replace(log_lambdas=habits.log_lambdas + factor) for factor in _COUNT_FACTORS)
        logs = np.array([sum(self._each_batch(self._with_shifts(trial, by_count=True), densities)) for trial in trials])
        logs -= 0.5 * (_COUNT_FACTORS[:, None] / _COUNT_SPREAD) ** 2
        chances = np.exp(logs - logs.max(axis=0))
        factors = (_COUNT_FACTORS @ chances / chances.sum(axis=0)).reshape(CONTEXTS[: FAMILY + 1])
        usage = self._model.usage.sum(axis=(-2, -1))
        # The aims' variance goes as 1 / λ. Each family's mean of that is kept.
        log_lambdas = habits.log_lambdas + factors + np.log(np.average(np.exp(-factors), (0, 1), usage))
        return self._with_shifts(habits._replace(log_lambdas=log_lambdas), by_count=True)

    def _with_shifts(self, habits: Habits, by_count: bool) -> Habits:
        """In each context, the league's mean location less the softmax's mean aim."""
        states = np.column_stack([KNOWN, np.full(len(KNOWN), len(HEIGHTS) // 2)]).astype(np.float32)
        centres, ladder, aims = habits.centres[KNOWN[:, FAMILY]], self._setting.ladder, np.empty((len(KNOWN), 2))
        for index in np.unique(rungs := ladder.nearest(centres[:, BELIEVED])):
            rung, rows = ladder.rungs[index], np.flatnonzero(rungs == index)
            lambdas, phases = habits.lambdas[rows], np.full(len(rows), 0.5)
            aims[rows] = softmax_draws(rung.targets, rung.gaps(states), rows, lambdas, phases, 1024).mean(axis=1)
        shifts = self._throws.as_read - habits.following * self._throws.origin - aims[self._contexts]
        counts, *sums = (
            np.bincount(self._contexts, column, len(KNOWN)).reshape(12, -1) for column in (None, *shifts.T)
        )
        means = []
        for total in sums:
            usual = total.sum(axis=0) / (counts.sum(axis=0) + 1)
            means.append((by_count * total + _PRIOR_PITCHES * usual) / (by_count * counts + _PRIOR_PITCHES))
        return habits._replace(shifts=np.stack(means, axis=-1).reshape(*CONTEXTS, 2))

    def _with_shapes(self, habits: Habits) -> Habits:
        fits, shape = self._fit(habits), slice(STRETCH, TILT + 1)
        shapes = fits.point[:, shape] * self._mirrors[:, shape]
        habits.centres[:, shape] = self._by_family(shapes)
        # What is left once the scatter that sampling alone would give is taken out.
        squares = np.mean(((shapes - habits.centres[self._families, shape]) / [1, 2]) ** 2, axis=1) - 0.25 / self._sizes
        offsets = blocks(fits.point)[:, :2, OFFSET : OFFSET + 2] / np.exp(fits.summary[:, LOG_SIGMA, None, None])
        variances = {"shape": squares.mean(), "offset": np.mean(offsets**2)}
        return habits._replace(
            spreads=habits.spreads | {name: _STUDENT * max(value, 1e-3) ** 0.5 for name, value in variances.items()}
        )

    def _fit(self, habits: Habits, leaning: bool = False) -> Fits:
        """Each group in the habitual style."""

        def run(batch: Batch, groups: slice) -> Fits:
            fits = habitual(batch, Priors(batch, np.ones((len(batch), len(batch.ladder.logs)))))
            Workspace(batch, fits).optimise(np.arange(len(batch)), np.full(len(batch), -np.inf))
            fits.style[:, GROUP] += groups.start
            return fits

        return join(self._each_batch(habits, run, leaning))

    def _each_batch(
        self, habits: Habits, work: Callable[[Batch, slice], Outcome], leaning: bool = False
    ) -> list[Outcome]:
        """Unless they are held still, pitchers' own leans take up what the league's habits miss."""
        league = habits.by_state(self._model.usage)
        self._domain.league = league._replace(leads=league.leads * leaning)

        def run(groups: slice) -> Outcome:
            throws = self._throws.take((self._throws.group >= groups.start) & (self._throws.group < groups.stop))
            return work(Batch(self._setting, throws._replace(group=throws.group - groups.start)), groups)

        starts = run_starts(self._sizes.cumsum() // _BATCH_PITCHES)
        return self._workers.map(run, [slice(*ends) for ends in pairwise(starts)])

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
