import pytest

from skillkit.hanabi.learning import training
from skillkit.hanabi.learning.devices import torch_threads


@pytest.fixture(autouse=True, scope="package")
def one_torch_thread():
    """These networks are tiny, and on a busy machine torch's threads mostly wait for each other."""
    with torch_threads(1):
        yield


@pytest.fixture
def no_figure(monkeypatch):
    monkeypatch.setattr(training, "plot_curves", lambda *arguments: None)
    monkeypatch.setattr(training, "_POINTS", 2)
    monkeypatch.setattr(training, "_CURVE_GAMES", 16)
    monkeypatch.setattr(training, "_FINAL_GAMES", 16)
