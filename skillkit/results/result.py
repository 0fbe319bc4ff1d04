"""A result, read from its HDF5 file as it is asked for."""

import json
import os
import shutil
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import h5py
import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..files import atomic_write, check_destination
from .layout import FIELDS, FORMAT, FORMAT_VERSION, POSTERIOR, TRACE

Record = dict[str, Any]
Columns = dict[str, NDArray[Any]]

_ROWS_AT_ONCE = 8192


class Result:
    """Estimates for each group and method. Get one from `skillkit.estimate` or `skillkit.load`."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file, self._name, self._lock = file, name, threading.Lock()
        self._close = weakref.finalize(self, file.close)
        with self._open() as root:
            if root.attrs.get("format") != FORMAT:
                raise InputError(f"{name}: is not a skillkit result file")
            if root.attrs["format_version"] > FORMAT_VERSION:
                raise InputError(
                    f"{name}: has format version {root.attrs['format_version']}; upgrade skillkit to read it"
                )
            self.domain: str = root.attrs["domain"]
            self.unit: str = root.attrs["unit"]
            self.settings: dict[str, Any] = json.loads(root.attrs["settings"])
            self.inputs: list[str] = json.loads(root.attrs["inputs"])
            self.skipped: dict[str, int] = json.loads(root.attrs["skipped"])
            self.notes: list[str] = json.loads(root.attrs["notes"])
            self.by: list[str] = root["by"].asstr()[...].tolist()
            self.methods: list[str] = root["estimator"].asstr()[...].tolist()
            self.sigmas: NDArray[np.float64] = root["sigma_hypothesis"][...]
            self.lambdas: NDArray[np.float64] = root["lambda_hypothesis"][...]
            self._keys = root["key"].asstr()[...].reshape(len(root["group"]), len(self.by))
            self._traced = len(root["observation"]) if "observation" in root else 0

    def __repr__(self) -> str:
        return f"<skillkit.Result: {self.domain}, {len(self._keys):,} groups, {', '.join(self.methods)}>"

    def close(self) -> None:
        """Release the file now, rather than when the result is garbage collected."""
        self._close()

    def records(self, trace: bool = False) -> list[Record]:
        """One dictionary per group and method or, with `trace`, per throw and method. Absent values are None."""
        return list(self.iter_records(trace))

    def iter_records(self, trace: bool = False) -> Iterator[Record]:
        """The same records, without holding them all in memory."""
        return (record for columns in self._batches(trace) for record in _records(columns))

    def to_pandas(self, trace: bool = False) -> Any:
        """The records as a pandas data frame."""
        try:
            import pandas
        except ImportError:
            raise ImportError("to_pandas needs pandas: pip install pandas") from None
        return pandas.concat(map(pandas.DataFrame, self._batches(trace)), ignore_index=True)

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

    def save(self, path: str | os.PathLike[str], force: bool = False) -> None:
        """Write the result as HDF5. An existing file is replaced only with `force`."""
        path = Path(path).expanduser()
        check_destination(path, force)
        with self._lock, atomic_write(path) as copy:
            self._file.seek(0)
            shutil.copyfileobj(self._file, copy)

    def _batches(self, trace: bool) -> Iterator[Columns]:
        if trace and not self._traced:
            raise InputError(f"{self._name}: holds no trace; estimate again with --trace")
        firsts = range(0, self._traced if trace else len(self._keys), _ROWS_AT_ONCE)
        return (self._batch(slice(first, first + _ROWS_AT_ONCE), TRACE if trace else "") for first in firsts)

    def _batch(self, rows: slice, prefix: str) -> Columns:
        with self._open() as root:
            keys = self._keys[root[TRACE + "group"][rows] if prefix else rows]
            shape = len(keys), len(self.methods)
            return (
                dict(zip(self.by, keys.repeat(len(self.methods), axis=0).T, strict=True))
                | {"method": np.tile(np.array(self.methods, object), len(keys))}
                | {field: root[prefix + field][rows].reshape(shape).ravel() for field in FIELDS}
            )

    @contextmanager
    def _open(self) -> Iterator[h5py.File]:
        if self._file.closed:
            raise ValueError("the result is closed")
        try:
            with self._lock, h5py.File(self._file, "r") as root:
                yield root
        except InputError:
            raise
        except (OSError, LookupError, ValueError, TypeError, RuntimeError, OverflowError):
            raise InputError(f"{self._name}: is not a skillkit result file, or is damaged") from None


def _records(columns: Columns) -> Iterator[Record]:
    cells = (np.where(column == column, column, None).tolist() for column in columns.values())  # type: ignore[call-overload]
    return (dict(zip(columns, row, strict=True)) for row in zip(*cells, strict=True))


def load(path: str | os.PathLike[str]) -> Result:
    """Open a result file."""
    try:
        file = Path(path).expanduser().open("rb")
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    return Result(file, str(path))
