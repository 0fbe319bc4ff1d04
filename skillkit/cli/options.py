"""Options that several commands take."""

from typing import Annotated

import typer

from ..results.printing import Format


def option(metavar: str, text: str) -> object:
    return typer.Option(metavar=metavar, help=text, show_default=False)


DOMAIN_HELP = "darts-1d, darts-2d, darts-201 or darts-501."

ForceOption = Annotated[bool, typer.Option("--force", help="Replace an existing file.")]
FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print the records.")]
RingsOption = Annotated[str | None, option("R", "standard, autodarts, or six ring radii in mm with commas.")]
SeedOption = Annotated[int, typer.Option(metavar="K", help="The same seed gives the same result.")]
ThreadsOption = Annotated[int | None, option("N", "Threads to use.  [default: all usable cores]")]
