import pytest

from skillkit.hanabi.learning.devices import torch_threads


@pytest.fixture(autouse=True, scope="package")
def one_torch_thread():
    """These networks are tiny, and on a busy machine torch's threads mostly wait for each other."""
    with torch_threads(1):
        yield
