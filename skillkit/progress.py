"""Progress bars on standard error, for work that outlasts a couple of seconds."""

import math
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

Advance = Callable[[float], None]


@contextmanager
def progress_bar(label: str, unit: str, total: int | None, shown: bool) -> Iterator[Advance]:
    """A function that any thread may call with the amount just done."""
    on_screen = sys.stderr is not None and sys.stderr.isatty()
    lock = threading.Lock()
    with tqdm(
        desc=label,
        unit=f" {unit}",
        unit_scale=True,
        total=total,
        disable=not shown,
        delay=2,
        mininterval=0.2 if on_screen else 2,
        miniters=0,
        leave=not on_screen,
    ) as bar:

        def advance(amount: float) -> None:
            with lock:
                bar.update(min(amount, (total or math.inf) - bar.n))

        yield advance
