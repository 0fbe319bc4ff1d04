"""Darts as apps and spreadsheets keep them."""

import json

import numpy as np
import pandas as pd
import pytest
from matches import play, read

from skillkit import InputError
from skillkit.domains.darts.board import RING_PRESETS, segment_names
from skillkit.domains.darts.notation import DART_POINTS, segment_code
from skillkit.domains.darts.state_ids import numbers_of, scores_of
from skillkit.importers.darts.rows import MAX_COUNTED

DARTS = ["T20", "S20", "D5", "Miss", "25", "Bull", "S1", "T1", "S20"]
NUMBERS, TIMES = [20, 20, 5, 0, 25, 25, 1, 1, 20], [3, 1, 2, 1, 1, 2, 1, 3, 1]
POINTS = np.multiply(NUMBERS, TIMES)
MATCH = play()
STATE = ["player", "dart", "remaining"]


def segments(table, **options):
    return [segment_names()[code] for code in read(table, "darts-scores", target="T20", **options).state_id]


def in_turns(values, name):
    return {name.format(place + 1): values[place::3] for place in range(3)}


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("T20", "20T|20x3|20*3|3x20|triple 20|20 treble"),
        ("S20", "SI20|SO20|IS20|20S|20x1"),
        ("Miss", "X|No score|S0|D0|M5|outside"),
        ("Bull", "D25|25x2|DB|bullseye"),
    ],
)
def test_spellings(name, spellings):
    assert set(map(segment_code, spellings.split("|"))) == {segment_code(name)}


@pytest.mark.parametrize(
    "table",
    [
        {"segment": NUMBERS, "multiplier": TIMES},
        {"Number": NUMBERS, "Ring": np.array(["", "Single", "Double", "Triple"])[TIMES]},
        {"prefix": np.array(list(" SDT"))[TIMES], "score": NUMBERS, "value": POINTS},
        {"score": POINTS, "multiplier": TIMES},
        {"segment": NUMBERS, "points": POINTS},
        {"segment": DARTS, "multiplier": TIMES},
        {"segment": list(map("{}x{}".format, NUMBERS, TIMES))},
        {"segment": list(map("{}x{}".format, TIMES, NUMBERS))},
        {"segment": DARTS, "count": range(1, 10)},
        in_turns(DARTS, "Dart {}") | {"total": [90, 75, 24]},
        in_turns(NUMBERS, "d{}") | in_turns(TIMES, "d{}_multiplier"),
        dict(zip(("first_dart", "second_dart", "third_dart"), in_turns(DARTS, "{}").values(), strict=True)),
    ],
    ids=lambda table: ",".join(table),
)
def test_each_layout_gives_the_same_darts(table):
    assert segments(table) == DARTS


def test_the_columns_of_a_turn_can_be_named_and_may_hold_points():
    assert segments(in_turns(DARTS, "pijl_{}"), columns={"segment": ["pijl_1", "pijl_2", "pijl_3"]}) == DARTS
    assert read(in_turns(POINTS, "dart{}"), target="T20").state_id.tolist() == (DART_POINTS + POINTS).tolist()


def test_bounce_outs_are_skipped_and_counted():
    got = read({"segment": ["T20", "bounce out", "Bouncer", "BO", "X"]}, target="T20")
    assert (len(got.group), got.skipped) == (2, {"of bounce-outs": 3})


@pytest.mark.parametrize(
    "table", [{"segment": ["T20", "S1", "S5"], "count": [5, 0, 2]}, {"T20": [5], "S1": [None], "S5": [2], "T5": [0]}]
)
def test_counts(table):
    assert segments(table) == ["T20"] * 5 + ["S5"] * 2


@pytest.mark.parametrize("count", ["1,200", "1.200", "1 200"])
def test_a_count_may_have_a_thousands_separator(count):
    assert len(segments({"segment": ["T20", "S1"], "count": [count, "7"]})) == 1207


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"segment": ["T20", "S1"], "count": [5, 1.5]}, "row 1, column count: '1.5' is not a number of darts"),
        ({"segment": ["T20", "S1"], "count": [MAX_COUNTED, 1]}, "over 2,000,000 darts"),
        ({"segment": [20, 25], "multiplier": [3, 3]}, "row 1, column segment: '25' is no segment with the multiplier"),
        ({"segment": [20] * 3, "multiplier": [3, 1, 4]}, "row 2, column multiplier: '4' is not a multiplier"),
        (in_turns(["T20", "S1", "S5", "S5", "T21", "S1"], "dart{}"), "row 1, .*'T21'"),
    ],
)
def test_bad_darts_are_refused(table, message):
    with pytest.raises(InputError, match=message):
        segments(table)


def test_a_target_gives_the_aim_where_it_names_a_segment():
    table = {"x": [1, 2, 3, 4], "y": [150, 20, 60, 99], "target": ["D20", None, "SI20", "somewhere"]}
    got = read(table, method="tn")
    assert got.aim[:, 1] == pytest.approx([166, np.nan, 57.45, np.nan], nan_ok=True)
    assert "in 1 row the target is no segment" in got.notes


def by_turn(column, which):
    return MATCH.groupby("turn")[column].transform(which)


def turn_on_a_row(remaining):
    darts = MATCH.pivot(index="turn", columns="dart", values="segment").add_prefix("dart")
    return darts.join(MATCH.assign(remaining=remaining).groupby("turn")[["player", "remaining"]].first())


@pytest.mark.parametrize(
    ("table", "said"),
    [
        (MATCH.assign(dart=MATCH.dart - 1)[[*STATE, "segment"]], ""),
        (MATCH.assign(remaining=MATCH.after)[[*STATE, "segment"]], "after the dart"),
        (MATCH.assign(remaining=MATCH.after)[[*STATE, "x", "y"]], "after the dart"),
        (MATCH.assign(remaining=by_turn("remaining", "first"))[[*STATE, "segment"]], "before the turn"),
        (MATCH.assign(remaining=by_turn("after", "last"))[[*STATE, "segment"]], "after the turn"),
        (turn_on_a_row(by_turn("remaining", "first")), ""),
        (turn_on_a_row(by_turn("after", "last")), "after the turn"),
        (MATCH[["player", "segment"]], "worked out"),
        (MATCH[["player", "leg", "segment"]].sort_values("player", kind="stable"), "worked out"),
    ],
)
def test_each_way_to_keep_the_score_gives_the_state_before_each_dart(table, said):
    got, match = read(table), MATCH.sort_values("player", kind="stable")
    assert scores_of(got.state_id).tolist() == match.remaining.tolist()
    assert numbers_of(got.state_id).tolist() == match.dart.tolist()
    assert said in got.notes


def test_a_whole_match_overrules_a_target_and_practice_does_not():
    assert read(MATCH[["player", "segment"]], target="T20").domain.name == "darts-501"
    practice = MATCH.loc[MATCH.aimed == "T20", ["segment"]]
    assert read(pd.concat([practice] * 3), target="T20").domain.name == "darts-scores"
    with pytest.raises(InputError, match="do not make whole legs"):
        read(practice[:20], "darts-501")


@pytest.mark.parametrize(
    "rules",
    [{}, {"start": 701}, {"start": 301}, {"out_rule": "straight"}, {"out_rule": "master"}, {"in_rule": "double"}],
)
def test_the_rows_prove_the_rules(rules):
    match = play(legs=8, sigma=9, **rules)
    for columns in ([*STATE, "x", "y"], ["player", "segment"]):
        assert read(match[columns], "darts-501").domain.game.settings() == rules


def test_columns_state_the_rules_and_options_overrule_them():
    table = MATCH[[*STATE, "segment"]].assign(**{"Start score": 701, "OutMode": "Master out", "double_in": True})
    assert read(table).domain.game.settings() == {"start": 701, "in_rule": "double", "out_rule": "master"}
    assert read(table, out_rule="double").domain.game.out_rule == "double"
    with pytest.raises(InputError, match="differ in their out rule"):
        read(table.assign(OutMode=np.where(MATCH.leg > 1, "Straight", "Double")))


def autodarts(match, **settings):
    """A match as Autodarts saves it."""

    def throw(dart):
        number = int(dart.segment[1:]) if dart.segment[1:].isdigit() and dart.segment != "25" else 25
        segment = {"name": dart.segment, "number": number, "multiplier": dart.points // number}
        coords = {"x": dart.x / 170, "y": dart.y / 170}
        return {"throw": dart.dart - 1, "segment": segment, "coords": coords, "entry": "detected"}

    def turn(darts):
        first, last = darts[0], darts[-1]
        is_bust = last.after == first.remaining and any(dart.points for dart in darts)
        scores = {"score": last.after, "points": first.remaining - last.after, "busted": is_bust}
        return {"playerId": first.player.upper(), "throws": list(map(throw, darts)), **scores}

    legs = [[turn(list(darts.itertuples())) for _, darts in leg.groupby("turn")] for _, leg in match.groupby("leg")]
    return {
        "variant": "X01",
        "createdAt": "2025-06-21T14:48:38Z",
        "settings": {"baseScore": 501, "inMode": "Straight", "outMode": "Double"} | settings,
        "players": [{"id": name.upper(), "name": name, "cpuPPR": None} for name in ("Ann", "Bo")],
        "games": [{"leg": number, "turns": turns} for number, turns in enumerate(legs)],
    }


def test_an_autodarts_match_brings_its_rings_and_rules(write):
    rings = RING_PRESETS["autodarts"]
    match = play(legs=3, start=301, in_rule="double", out_rule="master", rings=rings)
    saved = autodarts(match, baseScore=301, inMode="Double", outMode="Master")
    saved["games"][0]["turns"][0]["throws"][0]["entry"] = "manual_coords"
    miss = next(match[match.segment == "Miss"][1:].itertuples())
    turns = [turn for leg in saved["games"] for turn in leg["turns"]]
    turns[miss.turn]["throws"][miss.dart - 1]["entry"] = "corrected_bouncer"
    got, match = (
        read(write(json.dumps(saved), "match.json")),
        match.drop(miss.Index).sort_values("player", kind="stable"),
    )
    assert (got.domain.rings, *vars(got.domain.game).values()) == (rings, 301, "double", "master")
    assert scores_of(got.state_id).tolist() == match.remaining.tolist()
    assert got.observed[:, 0].tolist() == list(map(segment_code, match.segment))
    assert np.isnan(got.position[0]).all()
    assert got.position[1:] == pytest.approx(match[["x", "y"]].to_numpy()[1:])
    assert got.skipped == {"of bounce-outs": 1}


def test_a_list_of_autodarts_matches_leaves_out_bots_and_other_games(write):
    saved = autodarts(MATCH)
    saved["players"][1]["cpuPPR"] = 40
    got = read(write(json.dumps([saved, autodarts(MATCH) | {"variant": "Cricket"}]), "matches.json"))
    assert got.skipped == {"thrown by a bot": sum(MATCH.player == "Bo"), "of games other than X01": len(MATCH)}


def test_an_autodarts_match_that_is_saved_twice_counts_once(write):
    first, second = (autodarts(MATCH) | {"id": name} for name in "ab")
    other = MATCH[["player", "x", "y", "remaining"]].assign(player="Cy")
    files = [write(json.dumps(first), "a.json"), write(json.dumps([second, first, second]), "all.json")]
    got = read([*files, write(other.to_csv(index=False))], rings="autodarts")
    assert got.skipped == {"repeating another": 2 * len(MATCH)}
    assert len(got.position) == 3 * len(MATCH)


@pytest.mark.parametrize("seed", range(30))
def test_a_damaged_autodarts_match_is_read_or_refused(seed, write):
    random, saved = np.random.default_rng(seed), autodarts(MATCH[:12])
    for _ in range(2):
        holder, key = None, None
        value = saved
        while isinstance(value, dict | list) and value and (holder is None or random.random() < 0.93):
            holder, key = value, random.choice(list(value)) if isinstance(value, dict) else random.integers(len(value))
            value = holder[key]
        holder[key] = [None, -1, 1e308, 10**30, "", "x", [], {}, 0, 2, 700][random.integers(11)]
    try:
        got = read(write(json.dumps(saved), "match.json"))
    except InputError as error:
        assert "match.json" in str(error)
    else:
        assert 0 < len(got.group) <= 12
        assert not np.isinf(got.position).any()
