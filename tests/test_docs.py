"""Runs each page's `sh` and `python` blocks in order, in a folder with the files that it speaks of."""

import contextlib
import importlib
import io
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pitching
import pytest
from support import EXAMPLE, ROOT

from skillkit.cli import app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
BUDGETS = {
    r"--players \d{2,}": "--players 2 --observations 20",
    r"--minutes \S+": "--samples 4000",
    r"--games \d+": "--games 50",
}
# Installing is the job of .ci/run, and test_failures.py starts a cluster.
ELSEWHERE = ("pip ", "pytest", "dask ", "--scheduler", "SLURMCluster")


def lay_out_files():
    shutil.copytree(ROOT / "data", "data", ignore=shutil.ignore_patterns("baseball", "hanabi"))
    darts = pd.read_csv(EXAMPLE).assign(
        leg=np.arange(600) // 30, date=np.datetime64("2025-01-01") + np.arange(600) // 100
    )
    for name in ("match.csv", "season.csv"):
        darts.to_csv(name, index=False)
    pitches = pitching.statcast(48).assign(description=np.resize(["ball", "foul", "called_strike"], 48))
    pitches[pitches["pitcher"] == pitches["pitcher"][0]].to_csv("savant_data.csv", index=False)
    for folder in map(Path, ("2024", "games", "statcast")):
        folder.mkdir()
        pitches.assign(game_date=pitches["game_date"].str.replace("-04-", "-08-")).to_csv(folder / "a.csv", index=False)
    shutil.make_archive("old-seasons", "gztar", "games")
    Path("names.csv").write_text("pitcher,name\n111111,Ann Ace\n")


def run_command(line):
    for pattern, budget in BUDGETS.items():
        line = re.sub(pattern, budget, line)
    program, *words = shlex.split(line.split(" > ")[0], comments=True)
    if program == "python":  # a study of minutes, on data that is not here
        importlib.import_module(words[1])
    else:
        words = [str(path) for word in words for path in (sorted(Path().glob(word)) if "*" in word else [word])]
        assert not app(words, program, standalone_mode=False), line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_runs_as_written(page, tmp_path, monkeypatch):
    blocks = BLOCK.findall(page.read_text("utf-8"))
    if "hanabi" in str(blocks):
        pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin", io.StringIO("quit\n"))
    lay_out_files()
    names = {}
    with contextlib.redirect_stdout(io.StringIO()):
        for kind, text in blocks:
            for part in [text] if kind == "python" else re.split(r"\n| && ", text.replace("\\\n", "")):
                if part.strip() and not part.startswith("#") and not any(word in part for word in ELSEWHERE):
                    exec(part, names) if kind == "python" else run_command(part)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
