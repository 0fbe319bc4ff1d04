"""The commands and programs in the manual, as they are written but for their budgets."""

import re
import shlex

import pytest
from support import ROOT
from typer.testing import CliRunner

from skillkit.cli import app

# Of two values for an option, the later one counts.
BRIEF = {
    "train": "--samples 100 --width 16 --belief-width 16 --batch 32 --device cpu --threads 1",
    "evaluate": "--games 2 --threads 1",
    "simulate": "--games 10",
}


@pytest.mark.parametrize("page", sorted((ROOT / "docs").glob("hanabi*.md")), ids=lambda page: page.name)
def test_a_page_runs(page, tmp_path, monkeypatch, no_figure):
    monkeypatch.chdir(tmp_path)
    text = page.read_text(encoding="utf-8")
    commands = re.findall(r"^skillkit hanabi (\w+)(.*)", text, re.MULTILINE)
    assert commands
    for verb, rest in commands:
        options = re.sub(r"--minutes \S+", "", rest) + " " + BRIEF.get(verb, "")
        done = CliRunner().invoke(app, ["hanabi", verb, *shlex.split(options)], "p 1\n" * 3, catch_exceptions=False)
        assert done.exit_code == 0 and done.stdout, (verb, rest, done.output)
    for program in re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        exec(program, {})
