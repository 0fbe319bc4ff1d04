"""Options that several commands take."""

from typing import Annotated

import typer

from ..results.printing import Format

FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print the records.")]
ThreadsOption = Annotated[int | None, typer.Option(metavar="N", help="Threads to use.  [default: all usable cores]")]
