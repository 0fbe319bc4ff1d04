import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("SKILLKIT_DATA")
    if not folder:
        pytest.skip("SKILLKIT_DATA does not name the folder of real and reference data")
    return Path(folder)


@pytest.fixture
def write(tmp_path):
    def write(content, name="throws.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def no_figure(monkeypatch):
    """Hanabi's training, with few games for its curves and no plot of them."""
    pytest.importorskip("torch")
    from skillkit.hanabi.learning import training

    monkeypatch.setattr(training, "plot_curves", lambda *arguments: None)
    monkeypatch.setattr(training, "_POINTS", 2)
    monkeypatch.setattr(training, "_CURVE_GAMES", 16)
    monkeypatch.setattr(training, "_FINAL_GAMES", 16)
