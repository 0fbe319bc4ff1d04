"""Made-up pitches, in the layouts that Statcast and TrackMan export."""

import numpy as np
import pandas as pd

import skillkit

# A grid that keeps tests of other things quick.
SMALL = {"sigmas": "0.5:1.1:4", "lambdas": "10:1000:3"}
NAMES = {111111: "Ace, Ann", 222222: "Núñez, Bo"}
TYPE_NAMES = {"FF": "4-Seam Fastball", "SL": "Slider"}


def statcast(count=120, seed=0):
    """Oldest first: two pitchers, who each face four batters a day with three pitches."""
    random, row = np.random.default_rng(seed), np.arange(count)
    day, at_bat = np.divmod(row // 3, 8)
    pitcher, types = np.array(list(NAMES))[at_bat // 4], random.choice(list(TYPE_NAMES), count)
    return pd.DataFrame(
        {
            "pitch_type": types,
            "game_date": (np.datetime64("2024-04-11") + day).astype(str),
            "release_speed": random.normal(90, 4, count).round(1),
            "player_name": [NAMES[number] for number in pitcher],
            "batter": 600 + at_bat,
            "pitcher": pitcher,
            "description": "ball",
            "game_type": "R",
            "stand": np.where(at_bat % 2, "L", "R"),
            "p_throws": np.where(at_bat // 4, "L", "R"),
            "balls": row % 3 // 2,
            "strikes": np.minimum(row % 3, 1),
            "plate_x": random.normal(0, 0.8, count).round(2),
            "plate_z": random.normal(2.3, 0.9, count).round(2),
            "sz_top": 3.4 + 0.1 * (at_bat % 3),
            "sz_bot": 1.6,
            "game_pk": 745000 - day,
            "at_bat_number": at_bat + 1,
            "pitch_number": row % 3 + 1,
            "pitch_name": [TYPE_NAMES[code] for code in types],
        }
    )


def trackman(pitches):
    """The same pitches, less their zones."""
    hands, row = {"R": "Right", "L": "Left"}, np.arange(len(pitches))
    return pd.DataFrame(
        {
            "PitchNo": row + 1,
            "Date": pitches["game_date"],
            "Time": [f"18:{number // 60:02}:{number % 60:02}.25" for number in row],
            "Pitcher": pitches["player_name"],
            "PitcherId": pitches["pitcher"],
            "PitcherThrows": pitches["p_throws"].map(hands),
            "BatterSide": pitches["stand"].map(hands),
            "Balls": pitches["balls"],
            "Strikes": pitches["strikes"],
            "TaggedPitchType": "Undefined",
            "AutoPitchType": pitches["pitch_type"].map({"FF": "Four-Seam", "SL": "Slider"}),
            "PitchCall": "BallCalled",
            "RelSpeed": pitches["release_speed"],
            "PlateLocHeight": pitches["plate_z"],
            "PlateLocSide": -pitches["plate_x"],
            "PitchUID": [f"a1b2-{number}" for number in row],
        }
    )


def estimate(data, method="meeds", **options):
    """By default with a method that depends on the order of the pitches."""
    return skillkit.estimate(data, method=method, threads=1, **SMALL | options)


def figures(data, **options):
    """Of each record, whatever its pitcher is called."""
    return [(row.get("pitch_type"), row["n"], row["sigma"]) for row in estimate(data, **options).records()]
