"""The experiments of Cui and others, "Off-Team Learning" (NeurIPS 2022), on a small budget.

    python -m skillkit.benchmarks.hanabi.paper FOLDER --human-games GAMES.jsonl.gz

trains into FOLDER, prints Tables 1 to 4 as Markdown, and draws Figure 3. Run again, it resumes.
"""

import json
import multiprocessing
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import h5py
import numpy as np
import typer
from matplotlib.figure import Figure

from ... import hanabi
from ...files import atomic_write
from ...hanabi.policies import level_file

LEVELS = (1, 2, 3)

# Presets, with the paper's name for each and its cross-play (gap) at those levels.
TABLE_1 = {
    "two-life-obl": ("OBL", "20.17 (0.84)", "22.92 (2.18)", "23.05 (3.27)"),
    "two-life-ot-bl": ("OT-BL", "21.05 (0.05)", "23.41 (0.56)", "23.76 (0.46)"),
    "two-life-obl-penalty": ("OBL, penalty", "16.71 (1.56)", "21.24 (4.28)", "22.53 (4.43)"),
    "two-life-ot-bl-penalty": ("OT-BL, penalty", "21.15 (0.09)", "23.48 (0.38)", "23.83 (0.33)"),
}
TABLE_2 = {
    "obl-together": ("OBL", "21.50 (0.42)", "23.75 (0.46)", "24.10 (0.41)"),
    "ot-obl": ("OT-OBL", "21.31 (0.19)", "23.72 (0.17)", "24.10 (0.17)"),
    "ot-obl-robust": ("OT-OBL, robust belief", "21.61 (0.32)", "23.78 (0.21)", "24.22 (0.17)"),
}
# Its cross-play (gap), and scores with the rank bot, the clone and vanilla OBL.
TABLE_3 = {
    "obl": ("OBL", "23.66 (1.42)", "14.47", "16.19", "-"),
    "ad-hoc": ("OT-OBL with the rank agent", "23.59 (1.38)", "15.66", "16.36", "23.67"),
    "human-ai": ("OT-OBL with the clone", "23.54 (1.13)", "14.33", "16.64", "23.64"),
}
# Its bomb-outs in 25,000 games, and the share that the learner caused.
TABLE_4 = {
    ("obl", "rank-agent"): (6891, 23.49),
    ("ad-hoc", "rank-agent"): (6048, 19.97),
    ("obl", "clone"): (6144, 10.79),
    ("human-ai", "clone"): (5239, 8.28),
}
_PARTNERS = {"ad-hoc": "rank-agent", "human-ai": "clone"}


class Study(NamedTuple):
    folder: Path
    human_games: Path
    samples: int  # per level
    width: int
    seeds: int
    games: int

    def runs(self, preset: str) -> list[Path]:
        return [
            self.folder / f"{preset}-{seed}" for seed in range(1, 2 if preset in _PARTNERS.values() else self.seeds + 1)
        ]

    def train(self, preset: str, seed: int) -> float:
        """Returns the core-minutes used."""
        settings: dict[str, Any] = {"samples": self.samples}
        if preset in TABLE_1 or preset in TABLE_2:
            settings = {"samples": self.samples * len(LEVELS), "levels": len(LEVELS)}
        elif preset in TABLE_3:
            settings |= {"levels": len(LEVELS) + 1, "start": self.runs("ot-obl-robust")[seed - 1]}
            settings["partner"] = self.runs(_PARTNERS[preset])[0] if preset in _PARTNERS else None
        elif preset == "clone":
            settings = {"records": self.human_games}
        else:
            settings["samples"] *= 2
        run = self.runs(preset)[seed - 1]
        return hanabi.train(
            run,
            preset,
            seed=seed,
            width=self.width,
            batch=512,
            rate=0.002,
            device="cpu",
            threads=1,
            progress=False,
            **settings,
        )[-1]["core_minutes"]

    def evaluate(self, name: str, policies: Sequence[Path], partners: Sequence[Path] = ()) -> list[dict[str, Any]]:
        path = self.folder / f"{name}.json"
        if not path.exists():
            records = hanabi.evaluate(policies, partners, self.games, threads=1, progress=False)
            with atomic_write(path) as file:
                file.write(json.dumps(records).encode())
        return json.loads(path.read_bytes())

    def measure(self, preset: str) -> list[dict[str, Any]]:
        """A summary for each level, or else one for the runs and one for each partner."""
        runs = self.runs(preset)
        if preset in TABLE_1 or preset in TABLE_2:
            return [self.evaluate(f"{preset}-level-{n}", [level_file(run, n) for run in runs])[0] for n in LEVELS]
        partners = [self.runs(name)[0] for name in _PARTNERS.values()] if preset in TABLE_3 else []
        summaries = [record for record in self.evaluate(preset, runs, partners) if record["kind"].endswith("summary")]
        if preset in _PARTNERS:  # with vanilla OBL of the next seed, which shares no lower level
            pairs = zip(runs, np.roll(np.array(self.runs("obl")), 1), strict=True)
            scores = [self.evaluate(f"{run.name}-with-obl", [run, other])[0]["cross_play"] for run, other in pairs]
            summaries.append({"score": np.mean(scores), "score_se": np.std(scores, ddof=1) / len(scores) ** 0.5})
        return summaries


def _table(*rows: Sequence[object]) -> str:
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def _score(record: dict[str, Any]) -> str:
    gap = f" ({record['gap']:.2f})" if record.get("gap") is not None else ""
    return f"{record['score']:.2f} ± {record['score_se']:.2f}{gap}"


def _tables(results: dict[str, list[dict[str, Any]]], minutes: dict[str, float]) -> Iterator[str]:
    for table in (TABLE_1, TABLE_2):
        rows = [
            (name, level, _score(ours), theirs)
            for preset, (name, *published) in table.items()
            for level, ours, theirs in zip(LEVELS, results[preset], published, strict=True)
        ]
        yield _table(("Method", "Level", "Ours", "Paper"), *rows)
    lines: list[Sequence[object]] = []
    for preset, (name, *published) in TABLE_3.items():
        lines += [(name, *[*map(_score, results[preset]), "-"][:4]), ("in the paper", *published)]
    yield _table(("Method", "Cross-play (gap)", "With the rank agent", "With the clone", "With OBL"), *lines)
    lines = []
    for (preset, partner), (bomb_outs, share) in TABLE_4.items():
        record = results[preset][1 + list(_PARTNERS.values()).index(partner)]
        caused, total = record["bomb_outs_by_first"], record["bomb_outs_by_first"] + record["bomb_outs_by_second"]
        ours = f"{record['bomb_out_rate']:.1%}", f"{caused:,} of {total:,} ({caused / max(total, 1):.1%})"
        lines.append((TABLE_3[preset][0], partner, *ours, f"{bomb_outs / 25_000:.1%}", f"{share:.1f}%"))
    yield _table(("Method", "Partner", "Bomb-outs", "Caused by the learner", "Paper: bomb-outs", "caused"), *lines)
    others = [
        (name, f"{results[name][0]['self_play']:.2f}", _score(results[name][0]))
        for name in ("self-play", *_PARTNERS.values())
    ]
    yield _table(("Preset", "Self-play", "Score"), *others)
    yield _table(("Preset", "Core-minutes a seed"), *((preset, f"{used:.2f}") for preset, used in minutes.items()))


def _figure_3(study: Study) -> Figure:
    figure = Figure((6.5, 3.6), layout="constrained")
    axes = figure.subplots()
    for preset, (name, *_) in TABLE_1.items():
        curves = []
        for run in study.runs(preset):
            with h5py.File(run / "curves.h5") as root:
                level, samples, share = (root[field][...] for field in ("level", "samples", "valid_share"))
            kept = (level == 1) & np.isfinite(share)
            curves.append(
                np.interp(
                    np.linspace(0, 1, 12), (samples[kept] - samples[kept][0]) / np.ptp(samples[kept]), 100 * share[kept]
                )
            )
        mean, error = np.mean(curves, axis=0), np.std(curves, axis=0, ddof=1) / len(curves) ** 0.5
        colour = "C0" if "ot-bl" in preset else "C2"
        axes.plot(np.linspace(0, 100, 12), mean, "--" if "penalty" in preset else "-", label=name, color=colour)
        axes.fill_between(np.linspace(0, 100, 12), mean - error, mean + error, alpha=0.2, color=colour)
    axes.set(xlabel="level 1's training (%)", ylabel="steps with a valid hand (%)")
    axes.legend()
    return figure


def main(
    folder: Path,
    human_games: Annotated[Path, typer.Option(help="hanab.live games for the clone.")],
    samples: Annotated[int, typer.Option(help="Per level.")] = 800_000,
    width: int = 128,
    seeds: Annotated[int, typer.Option(min=2)] = 3,
    games: Annotated[int, typer.Option(help="Per pair.")] = 5000,
    jobs: Annotated[int, typer.Option(min=1, help="Runs at a time, on one core each.")] = 1,
) -> None:
    study = Study(folder, human_games, samples, width, seeds, games)
    minutes: dict[str, float] = {}
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool:
        for presets in ([*TABLE_2, *TABLE_1, "self-play", *_PARTNERS.values()], list(TABLE_3)):
            started = {
                name: [pool.submit(study.train, name, n + 1) for n in range(len(study.runs(name)))] for name in presets
            }
            minutes |= {name: float(np.mean([run.result() for run in runs])) for name, runs in started.items()}
        results = dict(zip(minutes, pool.map(study.measure, minutes), strict=True))
    print(*_tables(results, minutes), sep="\n")
    _figure_3(study).savefig(folder / "figure-3.png", dpi=110)


if __name__ == "__main__":
    typer.run(main)
