"""HDF5 files with a dimension scale on every axis, so that xarray opens them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import IO, Any

import h5py
import numpy as np
from numpy.typing import NDArray

from .. import __version__
from .stored import Stored


class Layout:
    def __init__(self, root: h5py.File) -> None:
        self.root = root

    def axis(self, name: str, values: NDArray[Any] | Sequence[str]) -> h5py.Dataset:
        data = values if isinstance(values, np.ndarray) else np.array(values, h5py.string_dtype())
        axis = self.root.create_dataset(name, data=data, track_order=True)
        axis.make_scale(name)
        return axis

    def variable(self, name: str, axes: Sequence[str], dtype: Any) -> h5py.Dataset:
        """Floats read as NaN until they are written."""
        shape = tuple(len(self.root[axis]) for axis in axes)
        fill = np.nan if np.issubdtype(dtype, np.floating) else None
        dataset = self.root.create_dataset(name, shape, dtype, fillvalue=fill, track_order=True)
        for dimension, axis in zip(dataset.dims, axes, strict=True):
            dimension.attach_scale(self.root[axis])
        return dataset


@contextmanager
def new_layout(file: IO[bytes], kind: type[Stored], attributes: Mapping[str, Any]) -> Iterator[Layout]:
    """Attributes other than text are stored as JSON."""
    with h5py.File(file, "w", track_order=True) as root:
        root.attrs.update(format=kind.format, format_version=kind.format_version, skillkit_version=__version__)
        root.attrs.update(
            {name: value if isinstance(value, str) else json.dumps(value) for name, value in attributes.items()}
        )
        yield Layout(root)
