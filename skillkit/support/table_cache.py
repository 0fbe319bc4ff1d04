"""Precomputed tables, kept on disk between runs."""

import zipfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ..kernels.cache import cache_root, fingerprint
from ..kernels.jit import code_version
from .files import atomic_write

Number = TypeVar("Number", bound=np.generic)


def cached_table(build: Callable[[], NDArray[Number]], *key: object) -> NDArray[Number]:
    """The result of `build`, which must depend on nothing but the package's code and the `repr` of `key`."""
    root = cache_root()
    if root is None:
        return build()
    path = root / f"tables-{package_version()}" / f"{fingerprint([], *key)}.npz"
    # An archive has a checksum, so a damaged table is built again.
    with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile), path.open("rb") as stored:
        return np.asarray(np.load(stored, allow_pickle=False)["table"])
    table = build()
    with suppress(OSError):
        path.parent.mkdir(exist_ok=True)
        with atomic_write(path) as file:
            np.savez(file, table=table)
    return table


@cache
def package_version() -> str:
    """Changes with any edit to the package, released or not."""
    package = Path(__file__).parent.parent
    return fingerprint((path for depth in range(3) for path in package.glob("*/" * depth + "*.py")), code_version())
