"""What the memory setting allows."""

import math
import re
from dataclasses import replace
from pathlib import Path

from ..domains.base import Domain
from ..errors import InputError
from ..reading.observations import Grouping
from ..wording import counted

LEAST = 600e6
_UNITS = {"m": 2, "g": 3, "t": 4}
_SIZE = re.compile(r"(?i)\s*(\d+\.?\d*|\.\d+)\s*([mgt])(i?)b?\s*")

# Measured, with some to spare.
_START_BYTES = 350e6  # Python, the libraries and the kernels
_SHARD_BYTES = 130e6  # a shard of `estimate`'s size, for each unit of the domain's `table_cost`
_SHARD_SHARE = 0.6  # of the rest, at most
_GROUP_BYTES, _FILE_BYTES = 1500, 3000
_ROW_COPIES = 8  # of a shard's rows, while they are compared with those of the last run


class Budget:
    """Shards shrink to fit. Only the lists of groups and of files grow with the archive, and they are checked."""

    def __init__(self, memory: str | int, domain: Domain) -> None:
        self._total = _parse(memory)
        if self._total < LEAST:
            raise InputError(f"--memory must be at least {LEAST / 1e6:.0f}MB")
        usual = _SHARD_BYTES * domain.table_cost
        self._shard_bytes = min(usual, _SHARD_SHARE * (self._total - _START_BYTES))
        self.scale = self._shard_bytes / usual
        self.held_bytes = int(_SHARD_SHARE * (self._total - _START_BYTES) / _ROW_COPIES)  # of rows at one time

    def grouping(self, usual: Grouping, folder: Path) -> Grouping:
        groups, rows = (math.ceil(self.scale * count) for count in (usual.shard_groups, usual.shard_rows))
        return replace(usual, shard_groups=groups, shard_rows=rows, folder=folder)

    def check(self, groups: int, files: int) -> None:
        lists = groups * _GROUP_BYTES + files * _FILE_BYTES
        if _START_BYTES + self._shard_bytes + lists > self._total:
            enough = math.ceil((_START_BYTES + lists / (1 - _SHARD_SHARE)) / 1e8) / 10
            raise InputError(
                f"{counted(groups, 'group')} in {counted(files, 'file')} need more memory; pass --memory {enough:g}GB"
            )


def _parse(memory: str | int) -> float:
    if not isinstance(memory, str):
        return memory
    if not (size := _SIZE.fullmatch(memory)):
        raise InputError(f"--memory takes a size such as 800MB or 4GB, not {memory!r}")
    return float(size[1]) * (1024 if size[3] else 1000) ** _UNITS[size[2].lower()]
