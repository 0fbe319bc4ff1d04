"""The state that advice is for, read as one row of input would be."""

from typing import Any

import numpy as np
import pyarrow as pa

from ..domains.base import Domain, States
from ..domains.darts_01 import Darts01
from ..errors import CellError, InputError, check_range
from ..kernels.turns import TURN
from ..reading.cells import Cells
from ..reading.source import fold

_LONGEST_SHOWN = 20  # characters of a value in a title


def read_situation(
    domain: Domain, state: dict[str, Any], remaining: int | None, darts: int | None
) -> tuple[States | None, list[str]]:
    """The state, and phrases that describe it. A count-down game may have none."""
    given = {fold(name): _text(value) for name, value in state.items()}
    if remaining is not None:
        given["remaining"] = str(remaining)
    words = [f"{name} {value}" for name, value in given.items() if len(value) <= _LONGEST_SHOWN]
    known = [*domain.state_columns, *domain.optional_columns, *domain.advice_columns]
    if darts is not None:
        check_range("--darts", darts, 1, TURN)
        if "dart" not in known:
            raise InputError(f"--darts does not apply to {domain.name}")
        given["dart"] = str(TURN + 1 - darts)
        words.append(f"{darts} in hand")
    for name in given:
        if name not in known:
            raise InputError(f"{name} is no part of a state in {domain.name}, which has {', '.join(known) or 'none'}")
    if isinstance(domain, Darts01) and not given:
        return None, [f"remaining {domain.start}"]
    try:
        return domain.read_state(Cells({name: pa.array([text]) for name, text in given.items()}, 1)), words
    except CellError as error:
        if error.column in given:
            raise InputError(f"{error.column}: {given[error.column]!r} {error.problem}") from None
        option = "--remaining N" if error.column == "remaining" else f"--state {error.column}=VALUE"
        raise InputError(f"{domain.name} needs {option}") from None


def _text(value: Any) -> str:
    return " ".join(map(str, np.ravel(value)))
