"""Which rows belong to the same player, or whatever else `--by` names."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..wording import counted
from .source import fold, tidy

MAX_GROUPS = 1_000_000

Key = tuple[str, ...]


class BlockKeys(NamedTuple):
    """A block's distinct keys, as written, and the index of each row's."""

    keys: list[Key]
    of_row: NDArray[np.int64]


class Groups(NamedTuple):
    keys: list[Key]  # in natural order: "leg 2" before "leg 10"
    of_spelling: NDArray[np.int64]
    rows: NDArray[np.float64]  # per group
    notes: list[str]


def block_keys(columns: Sequence[Any], rows: int) -> BlockKeys:
    """From one Arrow array of text, or one constant, per key column."""
    keys: list[Key] = [()] * min(rows, 1)
    index = np.zeros(rows, np.int64)
    for column in columns:
        if isinstance(column, str):
            keys = [(*key, column) for key in keys]
            continue
        encoded = column.dictionary_encode(null_encoding="encode")
        words = [word or "" for word in encoded.dictionary.to_pylist()]
        index = index * len(words) + encoded.indices.to_numpy()
        pairs: Any = range(len(words))
        if len(keys) > 1:
            pairs, index = np.unique(index, return_inverse=True)
        keys = [(*keys[pair // len(words)], words[pair % len(words)]) for pair in pairs]
    return BlockKeys(keys, index)


class Spellings:
    """Numbers each key as written, and counts its rows. Once all are in, merges those that differ only in spelling."""

    def __init__(self, by: Sequence[str]) -> None:
        self._by = by
        self._numbers: dict[Key, int] = {}
        self._rows = np.zeros(MAX_GROUPS, np.int64)  # by number; pages that are never touched cost nothing

    def number(self, block: BlockKeys) -> NDArray[np.int64]:
        numbers = [self._numbers.setdefault(key, len(self._numbers)) for key in block.keys]
        if len(self._numbers) > MAX_GROUPS:
            raise InputError(f"--by {','.join(self._by)} makes more than {MAX_GROUPS:,} groups, which is the limit")
        of_row = np.array(numbers, np.int64)[block.of_row]
        np.add.at(self._rows, of_row, 1)
        return of_row

    def merge(self, match_case: bool) -> Groups:
        """A group is shown in its commonest spelling."""
        rows = self._rows[: len(self._numbers)]
        notes: list[str] = []
        names = []
        for position, column in enumerate(self._by):
            counts: Counter[str] = Counter()
            for key, count in zip(self._numbers, rows.tolist(), strict=True):
                counts[key[position]] += count
            names.append(_shown_names(column, counts, match_case, notes))
        shown = [tuple(name[word] for name, word in zip(names, key, strict=True)) for key in self._numbers]
        keys = sorted(set(shown), key=_natural_order)
        rank = {key: position for position, key in enumerate(keys)}
        of_spelling = np.array([rank[key] for key in shown], np.int64)
        return Groups(keys, of_spelling, np.bincount(of_spelling, rows).astype(np.float64), notes)


def _shown_names(column: str, counts: Counter[str], match_case: bool, notes: list[str]) -> dict[str, str]:
    cleaned = {word: re.sub(r"^(\d+)\.0$", r"\1", tidy(word)) for word in counts}  # ids saved as floats
    rows: Counter[str] = Counter()
    for word, name in cleaned.items():
        rows[name] += counts[word]
    same: defaultdict[str, list[str]] = defaultdict(list)
    for name in sorted(rows, key=lambda name: (-rows[name], name)):
        same[name if match_case else fold(name).rstrip(".") or name].append(name)
    if merged := [names for names in same.values() if len(names) > 1]:
        others = f", and {len(merged) - 1:,} more likewise" if len(merged) > 1 else ""
        notes.append(
            f"Read {' and '.join(map(repr, merged[0]))} as one {column}{others}; --match-case keeps them apart."
        )
    if rows[""]:
        notes.append(f"No {column} is given in {counted(rows[''], 'row')}; they form a group with an empty name.")
    shown = {name: names[0] for names in same.values() for name in names}
    return {word: shown[name] for word, name in cleaned.items()}


def _natural_order(key: Key) -> str:
    padded = re.sub(r"\d+", lambda digits: digits[0].zfill(20), "\0".join(key).casefold())
    return "\0".join((padded, *key))
