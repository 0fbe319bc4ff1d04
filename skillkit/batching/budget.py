"""What the memory setting allows."""

import math
import re
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..job import Job
from ..reading.observations import Grouping
from ..wording import counted
from ..workers import MOST_IN_FLIGHT

_UNITS = {"m": 2, "g": 3, "t": 4}
_SIZE = re.compile(r"(?i)\s*(\d+\.?\d*|\.\d+)\s*([mgt])(i?)b?\s*")

# Measured, with some to spare.
_START_BYTES = 400e6  # Python, the libraries, the kernels and a domain's model
_STUDY_BYTES, _RUNG_BYTES = 110e6, 55e6  # the tables of robust; the second for each unit of `table_cost`
_SHARD_BYTES = 130e6  # a shard of `estimate`'s size, likewise
_BATCH_BYTES = 60e6  # for each further thread of robust, beyond two
_LEAST_SPARE = 200e6
_SHARD_SHARE = 0.6  # of what is spare, at most
_GROUP_BYTES = _FILE_BYTES = 3000
_ROW_COPIES = 8  # of a shard's rows, while they are compared with those of the last run


class Budget:
    """Shards shrink to fit. Only the lists of groups and of files grow with the archive, and they are checked."""

    def __init__(self, memory: str | int, job: Job, threads: int) -> None:
        cost = job.layout.domain.table_cost
        batches = max(min(threads, MOST_IN_FLIGHT + 1) - 2, 0)
        self._fixed = _START_BYTES + job.robust * (_STUDY_BYTES + _RUNG_BYTES * cost + _BATCH_BYTES * batches)
        self._spare = _parse(memory) - self._fixed
        if not self._spare >= _LEAST_SPARE:
            raise InputError(
                f"--memory must be at least {self._enough(_LEAST_SPARE)} for this domain, method and --threads"
            )
        self._shard_bytes = min(_SHARD_BYTES * cost, _SHARD_SHARE * self._spare)
        self.scale = self._shard_bytes / (_SHARD_BYTES * cost)
        self.held_bytes = int(_SHARD_SHARE * self._spare / _ROW_COPIES)  # of rows at one time

    def grouping(self, usual: Grouping, folder: Path) -> Grouping:
        groups, rows = (math.ceil(self.scale * count) for count in (usual.shard_groups, usual.shard_rows))
        return replace(usual, shard_groups=groups, shard_rows=rows, folder=folder)

    def check(self, groups: int, files: int) -> None:
        lists = groups * _GROUP_BYTES + files * _FILE_BYTES
        if self._shard_bytes + lists > self._spare:
            what = f"{counted(groups, 'group')} in " * bool(groups) + counted(files, "file")
            raise InputError(f"{what} need more memory; pass --memory {self._enough(lists / (1 - _SHARD_SHARE))}")

    def _enough(self, spare: float) -> str:
        return f"{math.ceil((self._fixed + spare) / 1e8) / 10:g}GB"


def _parse(memory: str | int) -> float:
    if not isinstance(memory, str):
        return memory
    if not (size := _SIZE.fullmatch(memory)):
        raise InputError(f"--memory takes a size such as 800MB or 4GB, not {memory!r}")
    return float(size[1]) * (1024 if size[3] else 1000) ** _UNITS[size[2].lower()]
