"""Progress bars on standard error, for work that outlasts a couple of seconds."""

import sys
from typing import Any

from tqdm import tqdm


def progress_bar(label: str, unit: str, total: int | None, shown: bool) -> Any:
    on_screen = sys.stderr is not None and sys.stderr.isatty()
    return tqdm(
        desc=label,
        unit=f" {unit}",
        unit_scale=True,
        total=total,
        disable=not shown,
        delay=2,
        mininterval=0.2 if on_screen else 2,
        miniters=0,
        leave=not on_screen,
    )
