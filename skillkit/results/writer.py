"""Streams estimates into HDF5."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from ..domains.base import Domain
from ..engine import Outcome
from ..estimators.base import Estimates
from ..hypotheses import Hypotheses
from ..kernels.tallies import accumulate
from ..robust.pooling import Posterior
from .layout import Layout
from .portraits import CURVE, HAND
from .result import FIELDS, NAME, POSTERIOR, TRACE

_POSTERIOR_AXES = {
    "sigma": ("group", "estimator", "sigma_hypothesis"),
    "lambda": ("group", "estimator", "lambda_hypothesis"),
    "joint": ("group", "sigma_hypothesis", "lambda_hypothesis"),
}
_ROWS_AT_ONCE = 1 << 16

Index = NDArray[np.int64]


class ResultWriter:
    def __init__(self, layout: Layout, domain: Domain, methods: Sequence[str]) -> None:
        self._layout, self._root, self._domain, self._methods = layout, layout.root, domain, list(methods)
        self._fields = [*FIELDS, *domain.describe(np.zeros(0))]
        self._root.attrs["fields"] = json.dumps(self._fields)
        self._traced = 0

    def start(
        self, by: Sequence[str], keys: Sequence[tuple[str, ...]], hypotheses: Hypotheses, shown: Index, traced: int
    ) -> None:
        """Lay out the file for these groups, so many throws shown of each and, if not 0, a trace of `traced` throws."""
        layout = self._layout
        layout.axis("group", [" / ".join(key) for key in keys])
        layout.axis("by", by)
        layout.axis("estimator", self._methods)  # not "method": xarray's `sel` has an argument of that name
        layout.axis("sigma_hypothesis", hypotheses.sigmas).attrs["units"] = self._domain.unit
        layout.axis("lambda_hypothesis", hypotheses.lambdas)
        layout.axis("coordinate", ["x", "y"])
        layout.variable("key", ("group", "by"), h5py.string_dtype())[...] = np.array(keys, object)
        self._lay_out_fields("", "group")
        self._throws_before = np.r_[0, shown.cumsum()]
        layout.axis("throw", np.arange(shown.sum()))
        layout.variable("shown_throws", ("group",), np.int64)[...] = shown
        if traced:
            axis = self._root.create_dataset("observation", (traced,), np.int64)
            axis.make_scale("observation")
            layout.variable(TRACE + "group", ("observation",), np.int64)
            self._lay_out_fields(TRACE, "observation")

    def write_names(self, names: Sequence[str]) -> None:
        self._layout.variable(NAME, ("group",), h5py.string_dtype())[...] = np.array(names, object)

    def write_hands(self, rows: slice, hands: Sequence[str]) -> None:
        self._variable(HAND, ("group",), h5py.string_dtype())[rows] = np.array(hands, object)

    def write_notes(self, notes: Sequence[str]) -> None:
        self._root.attrs["notes"] = json.dumps(notes)

    def write_records(self, rows: slice, method: str, outcome: Outcome) -> None:
        self._write_fields("", rows, method, outcome.estimates)
        for kind, posterior in outcome.posteriors.items():
            axes = _POSTERIOR_AXES[kind]
            at = (rows, self._methods.index(method)) if "estimator" in axes else rows
            self._variable(kind + POSTERIOR, axes)[at] = posterior

    def write_throws(self, rows: slice, positions: NDArray[np.float64]) -> None:
        span = slice(*self._throws_before[[rows.start, rows.stop]])
        self._variable("throws", ("throw", "coordinate"))[span] = positions.astype(np.float32)

    def write_aims(self, rows: slice, aims: NDArray[np.float32], best_aims: NDArray[np.float32]) -> None:
        if "aim" not in self._root:
            self._layout.axis("aim", np.arange(aims.shape[1]))
        for name, positions in (("aims", aims), ("best_aims", best_aims)):
            self._variable(name, ("group", "aim", "coordinate"))[rows] = positions

    def write_densities(self, posterior: Posterior) -> None:
        self._layout.axis("density_point", np.arange(posterior.weights.shape[1]))
        self._variable("density", ("group", "density_point"))[...] = posterior.weights
        for name, end in (("density_first", posterior.first), ("density_last", posterior.last)):
            self._variable(name, ("group",), np.float64)[...] = np.exp(end)

    def write_curves(self, labels: Sequence[str], groups: Index, periods: Index, estimates: Estimates) -> None:
        self._layout.axis("period", labels)
        self._layout.axis("point", np.arange(len(groups)))
        for name, values in (("group", groups), ("period", periods)):
            self._layout.variable(CURVE + name, ("point",), np.int64)[...] = values
        self._lay_out_fields(CURVE, "point")
        self._write_fields(CURVE, slice(None), self._methods[0], estimates)

    def write_trace(self, groups: Index, traces: Mapping[str, Estimates]) -> None:
        """The next throws."""
        rows = slice(self._traced, self._traced + len(groups))
        self._traced = rows.stop
        self._root["observation"][rows] = np.arange(rows.start, rows.stop)
        self._root[TRACE + "group"][rows] = groups
        for method, estimates in traces.items():
            self.write_traced(rows, method, estimates)

    def write_traced(self, rows: slice, method: str, estimates: Estimates) -> None:
        self._write_fields(TRACE, rows, method, estimates)

    def traced(self, groups: int) -> Iterator[tuple[slice, Index, Index]]:
        """The trace so far, some rows at a time: each throw's group, and that group's throws up to it."""
        totals = np.zeros((groups, 1))
        for first in range(0, self._traced, _ROWS_AT_ONCE):
            own = self._root[TRACE + "group"][rows := slice(first, first + _ROWS_AT_ONCE)]
            accumulate(counts := np.ones((len(own), 1)), own, totals)
            yield rows, own, counts[:, 0].astype(np.int64)

    def _variable(self, name: str, axes: Sequence[str], dtype: Any = np.float32) -> h5py.Dataset:
        return self._root[name] if name in self._root else self._layout.variable(name, axes, dtype)

    def _write_fields(self, prefix: str, rows: slice, method: str, estimates: Estimates) -> None:
        estimates = estimates | self._domain.describe(estimates["sigma"])
        for field in self._fields:
            if field in estimates:
                self._root[prefix + field][rows, self._methods.index(method)] = estimates[field]

    def _lay_out_fields(self, prefix: str, axis: str) -> None:
        for field in self._fields:
            dataset = self._layout.variable(
                prefix + field, (axis, "estimator"), np.int64 if field == "n" else np.float64
            )
            if field.startswith("sigma") or field.endswith("_loss"):
                dataset.attrs["units"] = self._domain.unit if field.startswith("sigma") else self._domain.value_unit
