"""Autodarts' match JSON: one match, or a list of them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ...domains.darts.board import RING_PRESETS, Rings, segment_names
from ...domains.darts.darts_01 import Darts501
from ...domains.darts.darts_2d import Darts2D
from ...domains.darts.game import LEG, MAX_START, Game
from ...domains.darts.notation import INNER_BULL, INVALID, OUTER_BULL, segment_code
from ...fields import Columns
from ...formats.base import Source
from ...formats.cells import Cells
from ...formats.frames import Frame
from ...kernels.dartboard import MISS
from ...kernels.turns import BUST, TURN
from ...support.errors import InputError
from ...support.hashing import hash_text
from ..base import Flags
from ..header import Header
from ..identity import UNKNOWN, identities
from .board import BoardImporter
from .legs import AFTER_BUST

_RINGS = RING_PRESETS["autodarts"]
_X01 = "X01"
_TYPED_IN = ("manual", "corrected", "fill")  # how an `entry` begins if a person made it
_SEGMENTS = segment_names()
_LEFT_OUT = "left out"  # the column that says why, if a dart is
_MATCH_KEY, _PLACE = "match key", "place in match"  # the columns that identify a dart, if its match has an id
_TEXT = ("player", "date", "match", "variant", "segment", "entry", "in_rule", "out_rule", "bull_mode")
_NUMBERS = ("set", "leg", "round", "dart", "remaining", "start", "x", "y", _PLACE)

Whole = Annotated[int, msgspec.Meta(ge=-MAX_START, le=1_000_000)]


class _Part(msgspec.Struct, rename="camel"):
    """An object of the file. Keys that are not declared are ignored."""


class _Segment(_Part):
    number: Whole
    multiplier: Whole


class _Coords(_Part):
    x: float = 0.0
    y: float = 0.0


class _Throw(_Part):
    segment: _Segment
    throw: Annotated[int, msgspec.Meta(ge=0, lt=TURN)] = 0
    entry: str | None = None
    coords: _Coords | None = None


class _Turn(_Part):
    player_id: str
    score: Whole | None = None  # after the turn
    points: Whole | None = None
    round: Whole = 0
    busted: bool = False
    throws: list[_Throw] | None = None


class _Settings(_Part):
    base_score: Whole = LEG
    in_mode: str = "Straight"
    out_mode: str = "Double"
    bull_mode: str = "25/50"


class _Leg(_Part):
    turns: list[_Turn] | None = None
    variant: str | None = None
    settings: _Settings | None = None
    set: Whole = 0
    leg: Whole = 0


class _Player(_Part):
    id: str
    name: str
    cpu_ppr: float | None = msgspec.field(name="cpuPPR", default=None)  # a bot's strength


class _Match(_Part):
    players: list[_Player]
    games: list[_Leg] | None
    variant: str
    id: str = ""
    created_at: str = ""
    settings: _Settings | None = None


class AutodartsImporter(BoardImporter):
    """Unfolds a match into a table of darts, which is then read like any other."""

    is_default = False
    known_columns = ()

    @classmethod
    def matches(cls, header: Header) -> bool:
        first = next(iter(_documents(header.source)), None)
        return isinstance(first, dict) and {"players", "games", "variant"} <= first.keys()

    @classmethod
    def fitting_domains(cls, header: Header) -> Sequence[str]:
        has_x01 = any(isinstance(match, dict) and match.get("variant") == _X01 for match in _documents(header.source))
        return (Darts501.name if has_x01 else Darts2D.name,)

    @classmethod
    def domain_despite_target(cls, header: Header) -> str | None:
        return Darts501.name if Darts501.name in cls.fitting_domains(header) else None

    @classmethod
    def table(cls, source: Source) -> Source:
        try:
            matches = msgspec.convert(_documents(source), list[_Match], strict=False)
            darts = [dart | {_PLACE: place} for match in matches for place, dart in enumerate(_darts(match))]
            kinds = dict.fromkeys((*_TEXT, _LEFT_OUT, _MATCH_KEY), pa.string()) | dict.fromkeys(_NUMBERS, pa.float64())
            table = Frame(pa.Table.from_pylist(darts, pa.schema(kinds)), source.name)
        except (msgspec.ValidationError, InputError, UnicodeError) as error:
            raise InputError(f"{source.name}: is not a match as Autodarts saves it: {error}") from None
        table.place = "dart"
        return table

    @property
    def rings(self) -> Rings:
        return super().rings if "rings" in self.spec.given else _RINGS

    def find_columns(self, available: Any, required: Any) -> dict[str, list[int]]:
        if self.spec.units is not None:
            raise InputError(f"{self.source.name}: Autodarts' unit is known; leave out --units")
        self._oddities: set[str] = set()
        further = {name: available[name] for name in ("variant", "bull_mode", _LEFT_OUT, _MATCH_KEY, _PLACE)}
        return super().find_columns(available, required) | further

    def survey(self, blocks: Iterator[Cells]) -> None:
        super().survey(blocks)
        self.unit_is_proven, self.stated["rings"] = True, list(self.rings)

    def leave_out(self, cells: Cells) -> dict[str, Flags]:
        reasons, index = cells.words(_LEFT_OUT)
        skips = {reason: index == number for number, reason in enumerate(reasons) if reason}
        if self.spec.domain.state_columns:
            skips["of games other than X01"] = cells.convert("variant", _X01.__ne__, bool)
        return skips | super().leave_out(cells)

    def check(self, cells: Cells) -> None:
        super().check(cells)
        for variant in set(cells.words("variant")[0]) - {_X01, "CountUp"}:
            self._oddities.add(f"the aims of {variant[:30]!r} are judged as if they were for the highest score")
        if "50/50" in cells.words("bull_mode")[0]:
            self._oddities.add("the outer bull scored 50, but the aims are judged as if it scored 25")

    def timing(self, cells: Cells, places: NDArray[np.int64]) -> tuple[Columns, None]:
        matches = cells.convert(_MATCH_KEY, lambda key: hash_text(key) if key else UNKNOWN, np.int64)
        return {"identity": np.where(matches == UNKNOWN, UNKNOWN, identities([matches, cells.numbers(_PLACE)]))}, None

    def finish(self) -> dict[str, str]:
        self.notes += [f"{Path(self.source.name).name}: {oddity}." for oddity in sorted(self._oddities)]
        return super().finish()


def _documents(source: Source) -> list[Any]:
    return source.document if isinstance(source.document, list) else [source.document]


def _darts(match: _Match) -> Iterator[dict[str, Any]]:
    """A row for each of a match's darts."""
    players = {player.id: player for player in match.players}
    for leg in match.games or ():
        variant, settings, game = leg.variant or match.variant, leg.settings or match.settings or _Settings(), None
        shared = {"match": match.id, "date": match.created_at[:10], "variant": variant, "set": leg.set, "leg": leg.leg}
        shared[_MATCH_KEY] = match.id and f"{match.id} {match.created_at}"
        if variant == _X01:
            game = Game.of(settings.base_score, settings.in_mode, settings.out_mode)
            shared |= vars(game) | {"bull_mode": settings.bull_mode}
        for turn in leg.turns or ():
            if (player := players.get(turn.player_id)) is None:
                raise InputError(f"a turn's playerId, {turn.player_id[:40]!r}, is that of no player")
            reason = "thrown by a bot" if player.cpu_ppr else None if variant == match.variant else "of bull-offs"
            for dart in _turn(turn, game, settings.bull_mode == "50/50"):
                yield shared | {"player": player.name, "round": turn.round, _LEFT_OUT: reason} | dart


def _turn(turn: _Turn, game: Game | None, has_one_bull: bool) -> Iterator[dict[str, Any]]:
    score = (turn.score or 0) + (0 if turn.busted else turn.points or 0)
    for throw in sorted(turn.throws or (), key=lambda throw: throw.throw):
        segment, entry = throw.segment, (throw.entry or "").lower()
        outcome = segment_code(f"{segment.multiplier}x{segment.number}") if segment.multiplier else MISS
        if outcome == INVALID and (outcome := segment_code(str(segment.number))) != INNER_BULL:
            raise InputError(f"no segment has the number {segment.number} and the multiplier {segment.multiplier}")
        has_bounced = "bounce" in entry
        dart = {"dart": throw.throw + 1, "entry": entry, "segment": "bouncer" if has_bounced else _SEGMENTS[outcome]}
        if throw.coords and not has_bounced and not entry.startswith(_TYPED_IN):
            dart |= {"x": throw.coords.x * _RINGS.double, "y": throw.coords.y * _RINGS.double}
        if game:
            dart["remaining"] = score
            if score < game.lowest:
                dart[_LEFT_OUT] = "after a bust"
            elif score > game.start:
                raise InputError(f"a turn begins on {score}, in a game from {game.start}")
            else:
                left = int(game.successors[score, INNER_BULL if has_one_bull and outcome == OUTER_BULL else outcome])
                score = AFTER_BUST if left == BUST else left
        yield dart
