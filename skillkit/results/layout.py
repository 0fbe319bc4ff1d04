"""The names in a result file. docs/results.md describes them for users."""

from pathlib import Path

from ..errors import InputError

FORMAT = "skillkit-estimates"
FORMAT_VERSION = 1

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
TRACE = "trace_"  # before a field's name
POSTERIOR = "_posterior"  # after `sigma`, `lambda` or `joint`


def check_destination(path: Path, force: bool) -> None:
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: is not a file that a result can replace")
    if path.exists() and not force:
        raise InputError(f"{path}: already exists; pass --force to replace it")
    if not path.parent.is_dir():
        raise InputError(f"{path}: its folder does not exist")
