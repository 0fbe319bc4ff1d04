"""The paper's check (section 10.4): does σ on fastballs tell those who walk few batters from those who walk many?

python -m skillkit.benchmarks.baseball.walks FOLDER [METHOD,METHOD]

table_1.csv holds the paper's Table 1, with each pitcher's MLB id added.
"""

import logging
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..people import show
from ..people.season import read_season, records, walk_rates

_FASTBALLS, _LAST, _FEWEST = ["FF", "FT", "SI", "FC"], 1000, 80
_FEWEST_BATTERS = 200  # about 50 innings; the paper names no minimum
_EXTREMES = 10


def fastball_skill(season: Any, methods: str) -> Any:
    """Each method's `sigma` and `rationality` by pitcher: the plain mean over their fastball types."""
    found = records(season, method=methods, pitch_types=_FASTBALLS, last=_LAST, min_count=_FEWEST)
    return found.groupby(["pitcher", "method"])[["sigma", "rationality"]].mean().astype(float).unstack()


def standard_deviations(season: Any) -> Any:
    """Of the same pitches' locations."""
    fastballs = season[season["pitch_type"].isin(_FASTBALLS)].dropna(subset=["plate_x", "plate_z"])
    in_order = fastballs.sort_values(["game_date", "game_pk", "at_bat_number", "pitch_number"])
    types = in_order.groupby(["pitcher", "pitch_type"]).tail(_LAST).groupby(["pitcher", "pitch_type"])
    spreads = np.sqrt(types[["plate_x", "plate_z"]].var().mean(axis=1))
    return spreads[types.size() >= _FEWEST].groupby("pitcher").mean()


def separation(sigmas: Any, rates: Any) -> Iterator[dict[str, Any]]:
    best, worst = rates.nsmallest(_EXTREMES).index, rates.nlargest(_EXTREMES).index
    for method, sigma in sigmas.items():
        yield {
            "method": method,
            "best_in_top_ten": int(sigma[best.union(worst)].nsmallest(_EXTREMES).index.isin(best).sum()),
            "pairs_in_order": int(np.less.outer(sigma[best].to_numpy(), sigma[worst].to_numpy()).sum()),
            "best_ft": sigma[best].mean(),
            "worst_ft": sigma[worst].mean(),
            "rank_correlation": sigma[rates.index].corr(rates, "spearman"),
        }


def beside_the_paper(skill: Any) -> Any:
    paper = pd.read_csv(Path(__file__).with_name("table_1.csv"), dtype={"pitcher": str}, index_col="pitcher")
    ours = skill["sigma"].assign(rationality=skill["rationality"].get("jeeds"))
    paper = paper.rename(columns={name: f"{name}_paper" for name in ("or", "axe", "jeeds", "rationality")})
    return paper.join(ours.dropna(axis=1, how="all"), how="inner").sort_values("walks_rank")


def main(folder: str, methods: str = "or,axe,meeds,jeeds,robust") -> None:
    logging.disable(logging.WARNING)
    season = read_season(folder)
    skill, walks = fastball_skill(season, methods), walk_rates(season)
    rates = walks["rate"][(walks["appearances"] >= _FEWEST_BATTERS) & walks.index.isin(skill.index)]
    best, worst = (f"{100 * ends(_EXTREMES).mean():.1f}%" for ends in (rates.nsmallest, rates.nlargest))
    sigmas = skill["sigma"].assign(**{"standard deviation": standard_deviations(season)})
    show(f"{len(rates)} pitchers; the ten best walk {best}, and the ten worst {worst}", separation(sigmas, rates))
    both = beside_the_paper(skill)
    show("Beside Table 1", both.to_dict("records"))
    shared = [name for name in both if f"{name}_paper" in both]
    show("Correlation with it", [{name: both[name].corr(both[f"{name}_paper"]) for name in shared}])


if __name__ == "__main__":
    main(*sys.argv[1:])
