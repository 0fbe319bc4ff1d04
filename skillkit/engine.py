"""Runs estimators side by side over the throws of a set of groups."""

from collections.abc import Mapping
from functools import reduce
from itertools import chain, pairwise
from operator import or_
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .estimators import Method
from .estimators.base import Estimates, Weights
from .evidence import Evidence, bytes_per_throw, gather
from .hypotheses import Hypotheses
from .kernels.tallies import accumulate
from .model import Model
from .progress import Advance
from .rationality import Rationality
from .throws import Throws, run_starts

_BELIEF_BYTES = 32 << 20
_EVIDENCE_BYTES = 88 << 20
_UPDATE_ROWS = 2048


class Outcome(NamedTuple):
    """What one method says in the end, with a row per group."""

    estimates: Estimates
    posteriors: dict[str, Weights]
    without_estimate: str = ""  # why a group may have none


def groups_at_once(hypotheses: Hypotheses, table_cost: int) -> int:
    """How many groups' beliefs to hold in memory."""
    return min(table_cost * _BELIEF_BYTES // (8 * len(hypotheses.sigmas) * len(hypotheses.lambdas)), 4096 * table_cost)


class Engine:
    """`recurring_share` has one entry per group: the share of its throws in recurring states."""

    def __init__(
        self,
        model: Model,
        rationality: Rationality,
        methods: Mapping[str, Method],
        recurring_share: NDArray[np.float64],
        trace: bool,
    ) -> None:
        self._model, self._rationality, self._recurring_share, self._trace = model, rationality, recurring_share, trace
        self.estimators = {name: method(model, len(recurring_share), trace) for name, method in methods.items()}
        self._need = reduce(or_, (estimator.need for estimator in self.estimators.values()))
        if any(estimator.gives_lambda for estimator in self.estimators.values()):
            rationality.prepare(recurring_share)
        self._counts = np.zeros((len(recurring_share), 1))

    @property
    def chunk_rows(self) -> int:
        """The most throws to pass to `update`."""
        traced = 100 * len(self.estimators) * self._trace
        budget = _EVIDENCE_BYTES * self._model.domain.table_cost
        return budget // (bytes_per_throw(self._model.hypotheses, self._need) + traced + 1)

    def update(self, throws: Throws, advance: Advance) -> dict[str, Estimates]:
        """Take the next throws, sorted by group. When tracing, return each method's estimates after each."""
        sinks = [estimator.sink for estimator in self.estimators.values() if estimator.sink]
        evidence = gather(self._model, throws, self._need, sinks, advance)
        # Threads take whole groups, since each group's throws must go in order.
        starts = run_starts(throws.group)
        cuts = np.unique(np.r_[starts[np.searchsorted(starts, np.arange(0, throws.size, _UPDATE_ROWS))], throws.size])
        parts = self._model.workers.map(self._update, (evidence.take(slice(*span)) for span in pairwise(cuts)))
        pieces = list(chain.from_iterable(parts))
        return {
            name: {field: np.concatenate([piece[name][field] for piece in pieces]) for field in fields}
            for name, fields in pieces[0].items()
        }

    def count(self, rows: NDArray[np.int64]) -> None:
        """Count each group's `rows` as taken, for a caller that sets the estimators' state itself."""
        self._counts[:, 0] += rows

    def finish(self) -> dict[str, Outcome]:
        """Each method's final word on every group."""
        outcomes = {}
        for name, estimator in self.estimators.items():
            posteriors = estimator.posteriors()
            estimates = self._complete(estimator.estimates(posteriors), self._counts, np.arange(len(self._counts)))
            outcomes[name] = Outcome(estimates, posteriors, estimator.without_estimate)
        return outcomes

    def _update(self, evidence: Evidence) -> list[dict[str, Estimates]]:
        pieces = []
        for first in range(0, evidence.throws.size, _UPDATE_ROWS):
            piece = evidence.take(slice(first, first + _UPDATE_ROWS))
            groups, counts = piece.throws.group, np.ones((piece.throws.size, 1))
            accumulate(counts, groups, self._counts)
            traces = {name: estimator.update(piece) for name, estimator in self.estimators.items()}
            pieces.append({name: self._complete(traces[name], counts, groups) for name in traces if self._trace})
        return pieces

    def _complete(self, estimates: Estimates, counts: NDArray[np.float64], groups: NDArray[np.int64]) -> Estimates:
        """Add the fields that are the same for every method: `n` and λ%."""
        estimates.setdefault("n", counts[:, 0].astype(np.int64))
        if "lambda" in estimates:
            for kind in ("", "_map"):
                estimates["rationality" + kind] = self._rationality.convert(
                    estimates["sigma" + kind], estimates["lambda" + kind], self._recurring_share[groups]
                )
        return estimates
