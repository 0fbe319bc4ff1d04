"""Whether an existing result is this command's own, which it may update without being forced."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from ..errors import InputError
from ..job import Job
from ..results.stored import open_hdf5
from .work import name_of

# These say how to read a file, not what to estimate. One may well be added to rescue a file that was left out.
_READING = ("columns", "units", "date_order")


class Mark(NamedTuple):
    """What `batch` leaves in a result, mostly as hashes."""

    domain: str
    settings: Mapping[str, int]
    paths: Sequence[int]
    state: int  # of everything that the result depends on


class Earlier(NamedTuple):
    mark: Mark
    inputs: list[str]


def settings_of(job: Job) -> dict[str, int]:
    domain = job.layout.domain
    settings: dict[str, Any] = {
        "domain": [domain.name, domain.settings()],
        "method": sorted(job.method_names),
        "by": job.by,
        "sigmas": job.hypotheses.sigmas.tolist(),
        "lambdas": job.hypotheses.lambdas.tolist(),
        **job.settings,
    }
    return {name: name_of(value) for name, value in settings.items() if name not in _READING}


def earlier_result(path: Path) -> Earlier | None:
    with suppress(OSError, InputError), path.open("rb") as file, open_hdf5(file, str(path)) as root:
        return Earlier(Mark(**json.loads(root.attrs["batch"])), json.loads(root.attrs["inputs"]))
    return None


def check_settings(path: Path, earlier: Earlier, settings: Mapping[str, int]) -> None:
    if others := [name for name, value in settings.items() if earlier.mark.settings.get(name, value) != value]:
        options = ", ".join("--" + name.replace("_", "-").replace("types", "type") for name in others)
        raise InputError(
            f"{path}: was made with another {options}; pass --force to replace it, or choose another --out"
        )


def check_inputs(path: Path, earlier: Earlier, paths: Sequence[int], names: Sequence[str]) -> None:
    if not {*paths} & {*earlier.mark.paths} and not {PurePath(name).name for name in names} & {*earlier.inputs}:
        raise InputError(f"{path}: was made from wholly other files; name those too, or pass --force to replace it")
