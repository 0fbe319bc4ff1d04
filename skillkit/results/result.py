"""The result of `skillkit.estimate`. docs/results.md describes its file."""

import json
from collections.abc import Iterator
from typing import IO

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from .stored import Columns, Stored

FIELDS = (
    "n",
    "sigma",
    "sigma_low",
    "sigma_high",
    "lambda",
    "rationality",
    "sigma_map",
    "lambda_low",
    "lambda_high",
    "lambda_map",
    "rationality_map",
)
NAME = "name"
TRACE = "trace_"  # before a field's name
POSTERIOR = "_posterior"  # after `sigma`, `lambda` or `joint`
_ROWS_AT_ONCE = 8192


class Result(Stored):
    """Estimates for each group and method."""

    format = "skillkit-estimates"
    format_version = 1

    def __init__(self, file: IO[bytes], name: str) -> None:
        super().__init__(file, name)
        with self._open() as root:
            self.domain: str = root.attrs["domain"]
            self.unit: str = root.attrs["unit"]
            self.inputs: list[str] = json.loads(root.attrs["inputs"])
            self.skipped: dict[str, int] = json.loads(root.attrs["skipped"])
            self.notes: list[str] = json.loads(root.attrs["notes"])
            self.by: list[str] = root["by"].asstr()[...].tolist()
            self.sigmas: NDArray[np.float64] = root["sigma_hypothesis"][...]
            self.lambdas: NDArray[np.float64] = root["lambda_hypothesis"][...]
            self._keys = root["key"].asstr()[...].reshape(len(root["group"]), len(self.by))
            self._names = root[NAME].asstr()[...] if NAME in root else None
            self._fields: list[str] = json.loads(root.attrs["fields"])
            self._traced = len(root["observation"]) if "observation" in root else 0

    def __repr__(self) -> str:
        return f"<skillkit.Result: {self.domain}, {len(self._keys):,} groups, {', '.join(self.methods)}>"

    def posterior(self, over: str = "sigma", method: str | None = None) -> NDArray[np.float32]:
        """Probabilities over `sigma` or `lambda`, as [group, hypothesis], or the `joint` [group, σ, λ] of JEEDS."""
        if method is None and len(self.methods) > 1 and over != "joint":
            raise InputError(f"name one method of {', '.join(self.methods)}")
        method = method or ("jeeds" if over == "joint" else self.methods[0])
        with self._open() as root:
            if over + POSTERIOR in root and method in self.methods and (over != "joint" or method == "jeeds"):
                dataset = root[over + POSTERIOR]
                posterior = dataset[...] if over == "joint" else dataset[:, self.methods.index(method)]
                if not np.isnan(posterior).all():
                    return posterior
        raise InputError(f"{self._name}: holds no {over} posterior for {method}")

    def _batches(self, trace: bool) -> Iterator[Columns]:
        if trace and not self._traced:
            raise InputError(f"{self._name}: holds no trace; estimate again with --trace")
        firsts = range(0, self._traced if trace else len(self._keys), _ROWS_AT_ONCE)
        return (self._batch(slice(first, first + _ROWS_AT_ONCE), TRACE if trace else "") for first in firsts)

    def _batch(self, rows: slice, prefix: str) -> Columns:
        with self._open() as root:
            groups = root[TRACE + "group"][rows] if prefix else rows
            keys = dict(zip(self.by, self._keys[groups].T, strict=True))
            if self._names is not None:
                keys[NAME] = np.where(self._names[groups] == "", np.array(None), self._names[groups])
            shape = len(self._keys[groups]), len(self.methods)
            return (
                {name: column.repeat(len(self.methods)) for name, column in keys.items()}
                | {"method": np.tile(np.array(self.methods, object), shape[0])}
                | {field: root[prefix + field][rows].reshape(shape).ravel() for field in self._fields}
            )
