"""Fits each group on its own throws, a batch at a time and on all cores.

A group's posterior of log σ is a mixture with a component for each model in Occam's window:

    p(log σ | throws) = Σ_m P(m | throws) N(log σ; log_sigma_m, log_sigma_variance_m).
"""

from collections.abc import Iterable
from contextlib import closing

import numpy as np
from numpy.typing import NDArray

from ...domains.base import Domain
from ...domains.population import LOG_SCALE
from ...fields import Columns, concatenate
from ...kernels.mixture.laplace import compile_newton_ahead
from ...kernels.mixture.model_spec import OUTLIER, Fits
from ...kernels.noise import TAIL_SCALE
from ...kernels.noise_fits.tails import variance_factor
from ...support.arrays import Index, run_starts, spans
from ...support.progress import Advance
from ...support.workers import Workers
from ...throws import Throws
from ..merging import Z90
from ..per_throw import Keep
from .batch import Batch
from .curves import MAX_STEPS, SHIFTS, History, Smoothed, smooth
from .drills import Drills
from .fits import MAX_FITS, Array, Workspace, model_probabilities, shifted
from .likeliest_aims import likeliest_aims, shown_misses
from .model_search import ModelSearch
from .models import Models, fit_models, with_many_targets
from .pieces import PIECE_ROWS, Pieces, join_pieces
from .policy_evaluation import PolicyEvaluator
from .pooling import MEAN, VARIANCE, WEIGHT, Pool, moments
from .predictive_check import Check, check_fits
from .repeats import Measurements, without_repeats
from .sigma_grid import SigmaGrid

SAMPLES = {"aims": "aim", "best_aims": "aim", "misses": "miss"}  # the points kept for drawing, and their axes
_PLAUSIBLE = 0.1  # the probability from which the interval must cover a model
_DISCRETISATION_SD = 0.01  # the error in log σ from the lattices and the σ grid, however many throws there are
_OUTLIER_WEIGHT = 0.003  # beside heavy tails, along a curve
_EVEN_SHARE = 0.01  # of a group's aim loss is spread evenly, in case its likeliest aims have no regret
_PASSES = 2  # of fitting the aims and then the curve


class GroupFitter:
    def __init__(self, domain: Domain, workers: Workers) -> None:
        self.domain, self._workers = domain, workers
        if workers.threads > 1:
            compile_newton_ahead()
            domain.compile_ahead()
        self._grid = SigmaGrid(domain, workers)
        self._evaluator = PolicyEvaluator(self._grid)
        self._drills = Drills(named, self._grid.middle) if (named := domain.aiming.named_targets) else None

    def fit(self, chunks: Iterable[Throws], rows: Index, advance: Advance, keep: Keep | None = None) -> Columns:
        """A row for each group, which has `rows[group]` throws. Their order and the other groups change nothing."""

        def fit_batch(throws: Throws, groups: Index) -> Columns:
            measured = without_repeats(throws, len(self.domain.axes))
            models, check = self._checked_models(batch := Batch(self._grid, measured.throws))
            corrected = models._replace(fits=measured.corrected(models.fits))
            evaluation = self._evaluator.evaluate(batch, corrected)
            if keep:
                by_throw = self._by_throw(batch, models, evaluation, measured)
                keep(throws._replace(group=groups[throws.group]), by_throw)
            advance(throws.size)
            return evaluation | {
                "group": groups,
                "n": np.bincount(throws.group),
                "repeated": measured.repeated,
                "mixtures": log_sigma_mixtures(corrected.fits),
                "misses": shown_misses(batch, models),
                "prior_mean": batch.prior_log_scales,
                "low_shift": _unfavoured_shift(models),
                "bias_x": models.bias[:, 0],
                "bias_y": models.bias[:, 1],
                "fit_p_value": check.p_value,
                "misfit_sd": check.log_sigma_sd,
            }

        with closing(Pieces(chunks, rows)) as pieces:
            by_group = join_pieces(concatenate(pieces.stream(fit_batch, self._workers)))
        doubt = by_group["misfit_sd"][:, None] ** 2
        has_fitted_aims = np.isnan(by_group["bias_x"])[:, None]
        by_group["mixtures"][..., VARIANCE] += _DISCRETISATION_SD**2 * has_fitted_aims + doubt
        by_group["mixtures"][..., MEAN] -= 1.5 * doubt  # keeps the mean of σ, given the skew that pooling assumes
        return by_group

    def _checked_models(self, batch: Batch) -> tuple[Models, Check]:
        """The batch's final models, and their predictive check."""
        check = check_fits(batch, models := fit_models(batch, self._drills))
        revised = with_many_targets(batch, models, check.p_value)
        return revised, check if revised is models else check_fits(batch, revised)

    def _by_throw(self, batch: Batch, models: Models, evaluation: Columns, measured: Measurements) -> Columns:
        """What `PerThrow` keeps. The regrets of the likeliest aims share out the group's aim loss among its throws."""
        aims, outlier = likeliest_aims(batch, models)
        best, regrets = self._evaluator.best_and_regret(batch, evaluation, aims)
        rows = np.argsort(batch.order)[measured.stand_ins]
        group, loss = batch.throws.group[rows], evaluation["aim_loss"]
        regrets += _EVEN_SHARE * loss[batch.throws.group] + 1e-300
        factors = loss * np.bincount(group) / batch.total(regrets * np.bincount(rows))
        outlier = np.where(measured.left_out, 1, outlier[rows])
        return {"aim": aims[rows], "best": best[rows], "outlier": outlier, "aim_loss": regrets[rows] * factors[group]}

    def fit_prefixes(self, throws: Throws, advance: Advance) -> tuple[Columns, Columns]:
        """The fits to each group's throws, and those to its first 1, 2, 4, ... and all throws, with their `group`."""
        order = np.argsort(throws.group, kind="stable")
        starts = run_starts(throws.group[order])
        sizes = np.diff(starts)
        groups, powers = np.nonzero(1 << np.arange(62) < 2 * sizes[:, None])
        lengths = np.minimum(1 << powers, sizes[groups])
        rows, prefix = spans(starts[groups], lengths)
        pieces = (slice(first, first + PIECE_ROWS) for first in range(0, len(rows), PIECE_ROWS))
        chunks = (throws.take(order[rows[span]])._replace(group=prefix[span]) for span in pieces)
        fits = self.fit(chunks, lengths, lambda done: advance(done * throws.size / len(rows)))
        whole = {name: values[lengths == sizes[groups]] for name, values in fits.items()}
        return whole, {name: values for name, values in fits.items() if name not in SAMPLES} | {"group": groups}

    def history(self, throws: Throws, record_of: Index) -> History:
        """log σ in each period of each record. A record's groups share one curve, and each has its own level."""
        periods = throws.period.max() + 1
        keys = record_of[throws.group] * periods + throws.period
        pairs, pair_of, counts = np.unique(keys, return_inverse=True, return_counts=True)
        records = pairs // periods
        starts = run_starts(records)
        rank, total = np.arange(len(pairs)) - starts[records], np.diff(starts)[records]
        keys = records * MAX_STEPS + rank * np.minimum(total, MAX_STEPS) // total
        steps, step_of = np.unique(keys, return_inverse=True)
        shifts = np.zeros(len(steps))

        def fit_batch(some: Throws, groups: Index) -> tuple[Index, NDArray[np.float32], Index, Array]:
            """Returns each throw's step and log densities, and the groups with size × (level, variance, 1)."""
            some = (measured := without_repeats(some, len(self.domain.axes))).throws
            models, _ = self._checked_models(Batch(self._grid, some, np.exp(shifts[some.period])))
            mixtures = log_sigma_mixtures(measured.corrected(models.fits))
            level = mixtures[:, 0, MEAN], moments(mixtures)[1] + _DISCRETISATION_SD**2
            batch = Batch(self._grid, some)
            densities = _shifted_log_densities(batch, models)
            return batch.throws.period, densities, groups, batch.sizes * np.array([*level, np.ones(len(batch))])

        stepped = throws._replace(period=step_of[pair_of])
        with closing(Pieces([stepped], np.bincount(throws.group))) as pieces:
            for _ in range(_PASSES):
                table, levels = np.zeros((len(steps), len(SHIFTS))), np.zeros((record_of[-1] + 1, 3))
                for at, densities, groups, sums in pieces.stream(fit_batch, self._workers):
                    np.add.at(table, at, densities)
                    np.add.at(levels, record_of[groups], sums.T)
                curves = smooth(table, steps // MAX_STEPS)
                # The fits have set each record's level, so its curve only says how the steps differ.
                centres = np.bincount(records, counts * curves.mean[step_of]) / np.bincount(records, counts)
                curves = Smoothed._make(curve - centres[steps // MAX_STEPS] for curve in curves)
                shifts = curves.mean
        rows = np.bincount(records, counts)
        level, variance = (levels[:, :2] / levels[:, 2:]).T[:, records]
        # Widen the interval by the posterior variance of log σ in excess of its value with known aims.
        with_known_aims = 1 / (2 * len(self.domain.axes) * rows[records] / np.bincount(record_of)[records])
        excess = Z90**2 * np.maximum(variance - with_known_aims, 0)
        mean, low, high = (curve[step_of] for curve in curves)
        ends = (level + mean + side * np.sqrt((end - mean) ** 2 + excess) for side, end in ((-1, low), (1, high)))
        return History(records, pairs % periods, counts, level + mean, *ends)

    def log_densities(self, train: Throws, test: Throws) -> Array:
        """The log predictive density of each `test` throw, given its group's throws in `train`."""
        search, batch = ModelSearch(Batch(self._grid, train)), Batch(self._grid, test)
        fits = search.run()
        mixtures = log_sigma_mixtures(fits)
        pool = Pool(mixtures, search.priors.means[:, LOG_SCALE], np.arange(len(mixtures)), self.domain.population)
        pooled = np.log(np.concatenate([part.summary()[0] for part in pool.posteriors(mixtures, None)]))
        fits["log_scale"] += (pooled - moments(mixtures)[0])[fits["group"]]
        workspace = Workspace(batch, fits)
        fit, throws, columns = workspace.throws_of(np.arange(len(fits)))
        densities = np.exp(workspace.log_densities(fits)[columns], dtype=np.float64) * model_probabilities(fits)[fit]
        return np.log(np.bincount(batch.order[throws], densities))


def log_sigma_mixtures(fits: Fits) -> Array:
    """Each group's posterior of log σ, as [group, model, WEIGHT or MEAN or VARIANCE], from fits in order of group."""
    groups = fits["group"]
    mixtures = np.zeros((groups[-1] + 1, MAX_FITS, 3))
    mixtures[..., VARIANCE] = 1
    rank = np.arange(len(groups)) - np.searchsorted(groups, groups)
    mixtures[groups, rank] = np.column_stack([model_probabilities(fits), fits["log_sigma"], fits["log_sigma_variance"]])
    return mixtures


def _unfavoured_shift(models: Models) -> Array:
    """How far below each group's mean log σ lies that of a model that only other priors would make plausible."""
    shifts, fits = np.zeros(len(models.bias)), models.unfavoured
    if fits is not models.fits:
        own, other = (log_sigma_mixtures(each) for each in (models.fits, fits))
        lowest = np.where(other[..., WEIGHT] > _PLAUSIBLE, other[..., MEAN], np.inf).min(axis=1)
        differs = np.any(own != other, axis=(1, 2))
        shifts[differs] = np.minimum(lowest - moments(own)[0], 0)[differs]
    return shifts


def _shifted_log_densities(batch: Batch, models: Models) -> NDArray[np.float32]:
    """The log densities as [throw, shift], under each group's best fit with its log σ shifted."""
    fits = models.best
    workspace = Workspace(batch, fits, models.aims)
    _, _, columns = workspace.throws_of(np.arange(len(fits)))
    tails = fits["tail_weight"]
    fits["log_scale"] -= np.log(variance_factor(tails)) / 2
    fits["strata"]["log_weights"][tails > 0, :, OUTLIER] = np.log(_OUTLIER_WEIGHT)

    def at(shifts: Array) -> NDArray[np.float32]:
        return np.column_stack([workspace.log_densities(shifted(fits, "log_scale", by))[columns] for by in shifts])

    densities, tail = at(SHIFTS), tails[batch.throws.group, None]
    if (rows := tail[:, 0] > 0).any():
        wide = at(SHIFTS + np.log(TAIL_SCALE))[rows] + np.log(tail[rows])
        densities[rows] = np.logaddexp(densities[rows] + np.log1p(-tail[rows]), wide)
    return densities
