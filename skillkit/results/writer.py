"""Streams estimates into HDF5."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from ..engine import Outcome
from ..estimators.base import Estimates
from ..hypotheses import Hypotheses
from .layout import Layout
from .result import FIELDS, POSTERIOR, TRACE

_POSTERIOR_AXES = {
    "sigma": ("group", "estimator", "sigma_hypothesis"),
    "lambda": ("group", "estimator", "lambda_hypothesis"),
    "joint": ("group", "sigma_hypothesis", "lambda_hypothesis"),
}


class ResultWriter:
    def __init__(self, layout: Layout, unit: str, methods: Sequence[str]) -> None:
        self._layout, self._root, self._unit, self._methods = layout, layout.root, unit, list(methods)
        self._traced = 0

    def start(self, by: Sequence[str], keys: Sequence[tuple[str, ...]], hypotheses: Hypotheses, traced: int) -> None:
        """Lay out the file for these groups and, if `traced` is not 0, a trace of that many throws."""
        self._layout.axis("group", [" / ".join(key) for key in keys])
        self._layout.axis("by", by)
        self._layout.axis("estimator", self._methods)  # not "method": xarray's `sel` has an argument of that name
        self._layout.axis("sigma_hypothesis", hypotheses.sigmas).attrs["units"] = self._unit
        self._layout.axis("lambda_hypothesis", hypotheses.lambdas)
        self._layout.variable("key", ("group", "by"), h5py.string_dtype())[...] = np.array(keys, object)
        self._fields("", "group")
        if traced:
            axis = self._root.create_dataset("observation", (traced,), np.int64)
            axis.make_scale("observation")
            self._layout.variable(TRACE + "group", ("observation",), np.int64)
            self._fields(TRACE, "observation")

    def write_trace(self, groups: NDArray[np.int64], traces: Mapping[str, Estimates]) -> None:
        rows = slice(self._traced, self._traced + len(groups))
        self._traced = rows.stop
        self._root["observation"][rows] = np.arange(rows.start, rows.stop)
        self._root[TRACE + "group"][rows] = groups
        self._write_fields(TRACE, rows, traces)

    def write_groups(self, rows: slice, outcomes: Mapping[str, Outcome]) -> None:
        self._write_fields("", rows, {method: outcome.estimates for method, outcome in outcomes.items()})
        for kind, axes in _POSTERIOR_AXES.items():
            given = {
                method: outcome.posteriors[kind] for method, outcome in outcomes.items() if kind in outcome.posteriors
            }
            if given:
                name = kind + POSTERIOR
                dataset = self._root[name] if name in self._root else self._layout.variable(name, axes, np.float32)
                dataset[rows] = self._by_method(given) if "estimator" in axes else next(iter(given.values()))

    def write_notes(self, notes: Sequence[str]) -> None:
        self._root.attrs["notes"] = json.dumps(notes)

    def _write_fields(self, prefix: str, rows: slice, estimates: Mapping[str, Estimates]) -> None:
        for field in FIELDS:
            given = {method: fields[field] for method, fields in estimates.items() if field in fields}
            if given:
                self._root[prefix + field][rows] = self._by_method(given)

    def _by_method(self, given: Mapping[str, NDArray[Any]]) -> NDArray[Any]:
        like = next(iter(given.values()))
        return np.stack(
            [given[name] if name in given else np.full_like(like, np.nan) for name in self._methods], axis=1
        )

    def _fields(self, prefix: str, axis: str) -> None:
        for field in FIELDS:
            dataset = self._layout.variable(
                prefix + field, (axis, "estimator"), np.int64 if field == "n" else np.float64
            )
            if field.startswith("sigma"):
                dataset.attrs["units"] = self._unit
