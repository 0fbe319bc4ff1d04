"""Fits the robust model's prior to a league, by maximising the evidence of its pitchers' pitches."""

from collections.abc import Callable
from dataclasses import replace
from itertools import product

import numpy as np
from numpy.typing import NDArray

from ..domains.base import CHANCES
from ..domains.baseball import Baseball
from ..kernels.softmax_aims import softmax_draws
from ..kernels.styles import (
    EVIDENCE,
    FAVOURITES,
    GROUP,
    LOG_LAMBDA,
    LOG_SIGMA,
    NO_PLAN,
    OFFSET,
    PLAN,
    RUNG,
    SOFTMAX,
    STRETCH,
    TILT,
    Fits,
)
from ..reading.observations import Observations
from ..robust.batch import Batch, Index, Setting
from ..robust.fits import Workspace, blocks, join, posterior, start
from ..robust.pooling import fit_spreads
from ..robust.priors import BELIEVED, PLAN_KINDS, Priors, plan_kinds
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
_LAMBDAS = np.geomspace(150, 4800, 6)
_LAMBDA_SPREADS = (0.05, 0.1, 0.2, 0.4)
_PRIOR_PITCHES = 30  # that a context is taken to share with the other counts
_PRIOR_GROUPS = 3  # that a family is taken to share with the others
_STUDENT = 0.8  # the scale of a Student prior, per standard deviation of what it is to cover
_ROUNDS = 3  # of EM on the chances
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
        centres = np.tile([self._log_spread, 0, 0, 0, 0], (CONTEXTS[FAMILY], 1))
        spreads = {"players": 0.1, "groups": 0.1, "shape": 0.2, "lambda": 0.01, "offset": 0.3}
        habits = self._with_softmax(Habits(centres, np.zeros((*CONTEXTS, 2)), self._following, spreads, CHANCES))
        habits = self._with_shapes(habits)
        trials = [habits._replace(spreads=habits.spreads | {"lambda": spread}) for spread in _LAMBDA_SPREADS]
        habits = max(trials, key=lambda trial: float(self._softmaxes(trial).summary[:, EVIDENCE].sum()))
        for _ in range(_ROUNDS):
            fits = self._fit(habits, lambda batch: Search(batch).run())
            habits = habits._replace(chances=_chances(fits))
        log_sigmas = np.bincount(fits.style[:, GROUP], posterior(fits) * fits.summary[:, LOG_SIGMA])
        habits.centres[:, 0] = self._by_family(log_sigmas[:, None])[:, 0]
        players, groups = fit_spreads(modes_of(fits), habits.centres[self._families, 0], self._players)
        return habits._replace(spreads=habits.spreads | {"players": players, "groups": groups})

    def _with_softmax(self, habits: Habits) -> Habits:
        """Each family's λ and believed σ. How the spread changes with the count is what tells them."""
        ladder, families = self._setting.ladder, CONTEXTS[FAMILY]
        rungs = (ladder.nearest(np.array(self._log_spread)) + np.arange(-1, 2)).clip(0, len(ladder.logs) - 1)
        evidence = np.empty((families, len(rungs), len(_LAMBDAS)))
        for (row, rung), (column, steepness) in product(enumerate(rungs), enumerate(_LAMBDAS)):
            habits.centres[:, LOG_LAMBDA], habits.centres[:, BELIEVED] = np.log(steepness), ladder.logs[rung]
            fits = self._softmaxes(self._with_shifts(habits))
            evidence[:, row, column] = np.bincount(self._families, fits.summary[:, EVIDENCE], families)
        evidence += evidence.sum(axis=0) * _PRIOR_GROUPS / len(self._sizes)
        rung, column = np.unravel_index(evidence.reshape(families, -1).argmax(axis=1), evidence.shape[1:])
        middle = column.clip(1, len(_LAMBDAS) - 2)
        below, here, above = (evidence[np.arange(families), rung, middle + shift] for shift in (-1, 0, 1))
        place = np.where(
            column == middle, middle + (above - below) / np.maximum(4 * here - 2 * (above + below), 1e-9), column
        )
        habits.centres[:, LOG_LAMBDA] = np.interp(place, np.arange(len(_LAMBDAS)), np.log(_LAMBDAS))
        habits.centres[:, BELIEVED] = ladder.logs[rungs[rung]]
        return self._with_shifts(habits)

    def _with_shifts(self, habits: Habits) -> Habits:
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
        means = [
            (total + _PRIOR_PITCHES * total.sum(axis=0) / (counts.sum(axis=0) + 1)) / (counts + _PRIOR_PITCHES)
            for total in sums
        ]
        return habits._replace(shifts=np.stack(means, axis=-1).reshape(*CONTEXTS, 2))

    def _with_shapes(self, habits: Habits) -> Habits:
        fits, shape = self._softmaxes(habits), slice(STRETCH, TILT + 1)
        shapes = fits.point[:, shape] * self._mirrors[:, shape]
        habits.centres[:, shape] = self._by_family(shapes)
        # What is left once the scatter that sampling alone would give is taken out.
        squares = np.mean(((shapes - habits.centres[self._families, shape]) / [1, 2]) ** 2, axis=1) - 0.25 / self._sizes
        offsets = blocks(fits.point)[:, :2, OFFSET : OFFSET + 2] / np.exp(fits.summary[:, LOG_SIGMA, None, None])
        variances = {"shape": squares.mean(), "offset": np.mean(offsets**2)}
        return habits._replace(
            spreads=habits.spreads | {name: _STUDENT * max(value, 1e-3) ** 0.5 for name, value in variances.items()}
        )

    def _softmaxes(self, habits: Habits) -> Fits:
        """Each group's lone softmax plan, on the league's rung."""

        def fit(batch: Batch) -> Fits:
            groups, priors = np.arange(len(batch)), Priors(batch, np.ones((len(batch), len(batch.ladder.logs))))
            rungs = priors.likeliest_rungs(groups, priors.centres[:, 0])
            fits = start(batch, priors, groups, priors.centres[:, 0], 1, {PLAN: SOFTMAX, RUNG: rungs})
            Workspace(batch, fits).optimise(groups, np.full(len(batch), -np.inf))
            return fits

        return self._fit(habits, fit)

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
            np.column_stack([np.bincount(labels, column) for column in values.T]) / np.bincount(labels).clip(1)[:, None]
        )
        return np.asarray(values - means[labels])


def _chances(fits: Fits) -> dict[str, float]:
    weights, style = posterior(fits), fits.style
    counts = np.bincount(plan_kinds(style), weights, len(PLAN_KINDS)) + 0.5
    planned = weights * (style[:, PLAN] != NO_PLAN)
    favourite = (planned @ (style[:, FAVOURITES] > 0) + 0.5) / (planned.sum() + 1)
    return dict(zip(PLAN_KINDS, (counts / counts.sum()).tolist(), strict=True)) | {"favourite": float(favourite)}
