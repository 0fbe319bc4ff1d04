"""Small pieces of messages."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some(items: Sequence[object], most: int = 5) -> str:
    """The first few items, and a sign that there are more."""
    return ", ".join(map(str, items[:most])) + (", ..." if len(items) > most else "")
