"""Streams estimates into HDF5."""

import json
from collections.abc import Mapping, Sequence

import h5py
import numpy as np
from numpy.typing import NDArray

from ..domains.base import Domain
from ..engine import Outcome
from ..estimators.base import Estimates
from ..hypotheses import Hypotheses
from .layout import Layout
from .result import FIELDS, NAME, POSTERIOR, TRACE

_POSTERIOR_AXES = {
    "sigma": ("group", "estimator", "sigma_hypothesis"),
    "lambda": ("group", "estimator", "lambda_hypothesis"),
    "joint": ("group", "sigma_hypothesis", "lambda_hypothesis"),
}


class ResultWriter:
    def __init__(self, layout: Layout, domain: Domain, methods: Sequence[str]) -> None:
        self._layout, self._root, self._domain, self._methods = layout, layout.root, domain, list(methods)
        self._fields = [*FIELDS, *domain.describe(np.zeros(0))]
        self._root.attrs["fields"] = json.dumps(self._fields)
        self._traced = 0

    def start(self, by: Sequence[str], keys: Sequence[tuple[str, ...]], hypotheses: Hypotheses, traced: int) -> None:
        """Lay out the file for these groups and, if `traced` is not 0, a trace of that many throws."""
        self._layout.axis("group", [" / ".join(key) for key in keys])
        self._layout.axis("by", by)
        self._layout.axis("estimator", self._methods)  # not "method": xarray's `sel` has an argument of that name
        self._layout.axis("sigma_hypothesis", hypotheses.sigmas).attrs["units"] = self._domain.unit
        self._layout.axis("lambda_hypothesis", hypotheses.lambdas)
        self._layout.variable("key", ("group", "by"), h5py.string_dtype())[...] = np.array(keys, object)
        self._lay_out_fields("", "group")
        if traced:
            axis = self._root.create_dataset("observation", (traced,), np.int64)
            axis.make_scale("observation")
            self._layout.variable(TRACE + "group", ("observation",), np.int64)
            self._lay_out_fields(TRACE, "observation")

    def write_trace(self, groups: NDArray[np.int64], traces: Mapping[str, Estimates]) -> None:
        rows = slice(self._traced, self._traced + len(groups))
        self._traced = rows.stop
        self._root["observation"][rows] = np.arange(rows.start, rows.stop)
        self._root[TRACE + "group"][rows] = groups
        for method, estimates in traces.items():
            self._write_fields(TRACE, rows, method, estimates)

    def write_names(self, names: Sequence[str]) -> None:
        self._layout.variable(NAME, ("group",), h5py.string_dtype())[...] = np.array(names, object)

    def write_records(self, rows: slice, method: str, outcome: Outcome) -> None:
        self._write_fields("", rows, method, outcome.estimates)
        for kind, posterior in outcome.posteriors.items():
            name, axes = kind + POSTERIOR, _POSTERIOR_AXES[kind]
            dataset = self._root[name] if name in self._root else self._layout.variable(name, axes, np.float32)
            dataset[(rows, self._methods.index(method)) if "estimator" in axes else rows] = posterior

    def write_notes(self, notes: Sequence[str]) -> None:
        self._root.attrs["notes"] = json.dumps(notes)

    def _write_fields(self, prefix: str, rows: slice, method: str, estimates: Estimates) -> None:
        estimates = estimates | self._domain.describe(estimates["sigma"])
        for field in estimates.keys() & self._fields:
            self._root[prefix + field][rows, self._methods.index(method)] = estimates[field]

    def _lay_out_fields(self, prefix: str, axis: str) -> None:
        for field in self._fields:
            dataset = self._layout.variable(
                prefix + field, (axis, "estimator"), np.int64 if field == "n" else np.float64
            )
            if field.startswith("sigma"):
                dataset.attrs["units"] = self._domain.unit
