"""Reading one source: its throws go to the caller, and all else that it holds into a summary."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..fields import Columns
from ..formats.base import Source
from ..formats.types import TEXT
from ..importers.base import Importer, ReadSpec
from ..importers.blocks import read_blocks
from ..importers.identity import UNKNOWN
from ..importers.registry import make_importer
from ..support.errors import InputError
from ..support.hashing import digest, hash_rows
from ..support.text import fold
from ..support.wording import counted, some
from ..support.workers import Workers
from ..throws import Throws
from .groups import Numbering

_SAMPLE_ROWS = 4096  # for the check on units
_EXAMPLES = 6
_TELLING_ROWS = 30


@dataclass
class SourceSummary:
    """What a source holds besides its throws, as JSON values. Their `group`, `period` and `day` index these lists."""

    name: str
    place: str  # what the examples count
    keys: Sequence[Sequence[str]] = ()
    rows: Sequence[int] = ()  # per key
    periods: Sequence[str] = ()
    dates: Sequence[str] = ()
    is_timed: bool = False  # its throws have a `sequence`
    is_identified: bool = False  # its throws have an `identity`
    names: dict[str, str] = field(default_factory=dict)
    skipped: dict[str, int] = field(default_factory=dict)  # by reason
    examples: dict[str, list[int]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    stated: dict[str, Any] = field(default_factory=dict)  # options of the domain
    key_types: Sequence[str | None] = ()  # see `Source.type_name`
    fingerprint: int | None = None  # shared with a copy; None if its throws have identities that tell as much
    sightings: Sequence[Any] = ()  # each a `Sighting`
    is_provisional: bool = False  # see `Importer` for these three
    game: str = ""
    withdrawn: Any = ()


def read_source(source: Source, spec: ReadSpec, workers: Workers, keep: Callable[[Throws], object]) -> SourceSummary:
    """Pass each block of a source's throws to `keep`, and return its summary."""
    importer = make_importer(source, spec)
    summary = SourceSummary(source.name, importer.source.place)
    groups = Numbering(f"--by {','.join(spec.by)}")
    labels = {"period": Numbering(f"--over {spec.over}"), "day": Numbering("the date")}
    sample, stride, first_row, checksum, withdrawn = None, 1, 0, _Checksum(), []
    for rows in read_blocks(importer, workers):
        for reason, places in rows.skipped.items():
            if len(places):
                summary.skipped[reason] = summary.skipped.get(reason, 0) + len(places)
                examples = summary.examples.setdefault(reason, [])
                examples += places[: _EXAMPLES - len(examples)].tolist()
        if rows.throws.size:
            sample = Throws.join([*([sample] if sample else []), rows.throws.take(slice(None, None, stride))])
            while sample.size > _SAMPLE_ROWS:
                sample, stride = sample.take(slice(None, None, 2)), 2 * stride
            summary.is_timed, summary.is_identified = len(rows.throws.sequence) > 0, len(rows.throws.identity) > 0
            numbered: Columns = {column: labels[column].number(texts) for column, texts in rows.labels.items()}
            throws = rows.throws._replace(group=groups.number(rows.keys), row=first_row + rows.throws.row, **numbered)
            checksum.add(throws)
            keep(throws)
        withdrawn += rows.withdrawn.tolist()
        first_row += rows.size
    domain = spec.domain
    sample = sample and sample.take(~np.isnan(sample.position[:, 0]))
    if (
        sample
        and sample.size
        and spec.units is None
        and not importer.unit_is_proven
        and domain.schema.in_another_unit(sample.as_read, sample.state_id)
    ):
        median = np.median(np.hypot(*sample.as_read.T))
        raise InputError(
            f"{source.name}: the coordinates do not look like {domain.unit}: half lie within {median:.3g} of "
            f"(0, 0). Name their unit with --units ({', '.join(domain.schema.scales)})."
        )
    summary.keys, summary.rows = groups.keys, groups.rows
    summary.names = importer.finish()
    summary.notes = [*source.notes, *importer.notes]
    summary.stated = importer.stated
    summary.periods, summary.dates = ([text for (text,) in labels[tag].keys] for tag in ("period", "day"))
    summary.sightings, summary.withdrawn = importer.sightings, withdrawn
    summary.is_provisional, summary.game = importer.is_provisional, importer.game
    summary.key_types = [_key_type(importer, fold(column)) for column in spec.by]
    if checksum.rows:
        # A few throws may agree by chance, so a small file is a copy only if all its text is.
        text = source.first_text if checksum.rows < _TELLING_ROWS else ""
        summary.fingerprint = digest(checksum.total, summary.keys, summary.periods, summary.dates, text)
    return summary


def _key_type(importer: Importer, column: str) -> str | None:
    if column not in importer.positions or column in importer.derived_columns:
        return TEXT
    return importer.source.type_name(importer.positions[column][0])


class _Checksum:
    """A sum over the throws that have no identity. It depends on their order, and not on how they come in blocks."""

    def __init__(self) -> None:
        self.rows = self.total = 0

    def add(self, throws: Throws) -> None:
        if throws.identity.size and (throws.identity != UNKNOWN).all():
            return
        weights = hash_rows([self.rows + 1 + np.arange(throws.size)]) | 1
        self.rows += throws.size
        wide = (
            np.nansum(column, axis=1, dtype=np.float64) for column in (throws.state, throws.observed) if column.size
        )
        columns = [*throws.position.T, throws.state_id, throws.group, throws.period, throws.day, *wide]
        for number, column in enumerate(column for column in columns if column.size):
            bits = column.view(np.int64)
            self.total = (self.total + (2 * number + 1) * int(weights @ (bits ^ bits >> 32))) % 2**64


def stated_options(sources: Sequence[SourceSummary], given: Collection[str]) -> dict[str, Any]:
    """The domain's options that the sources state and the user did not give. The sources must agree on them."""
    firsts: dict[str, SourceSummary] = {}
    for source in sources:
        for option in source.stated.keys() - given:
            first = firsts.setdefault(option, source)
            if option == "start":  # a game from the higher score includes the other
                firsts[option] = max(first, source, key=lambda each: each.stated["start"])
            elif first.stated[option] != source.stated[option]:
                raise InputError(
                    f"{first.name} and {source.name} differ in their {option.replace('_', ' ')} "
                    f"({first.stated[option]} and {source.stated[option]}); estimate from each kind on its own"
                )
    return {option: source.stated[option] for option, source in firsts.items()}


def skip_notes(sources: Sequence[SourceSummary]) -> list[str]:
    """One note for each reason, with the first places in the first source that has it."""
    notes = []
    for reason in dict.fromkeys(reason for source in sources for reason in source.skipped):
        first, *others = having = [source for source in sources if reason in source.skipped]
        rows = f"{counted(sum(source.skipped[reason] for source in having), 'row')} {reason}"
        name, places = Path(first.name).name, first.examples[reason]
        where = f"{first.place}s {some(places)}" if len(places) > 1 else f"{first.place} {places[0]}"
        notes.append(
            f"Skipped {rows} in {len(having):,} files (first in {name}, {where})."
            if others
            else f"{name}: skipped {rows} ({where})."
        )
    return notes
