"""One file of each released format. Never remake them: every later version must open these very bytes."""

import json
from pathlib import Path

import numpy as np
import pytest

import skillkit

FOLDER = Path(__file__).parent / "stored"


@pytest.mark.parametrize("name", ["estimates-1-traced", "estimates-1-over", "estimates-1-batch", "experiment-1"])
def test_a_stored_result_opens_whole(name, tmp_path):
    result, expected = skillkit.load(FOLDER / f"{name}.h5"), json.loads((FOLDER / "records.json").read_text())[name]
    for trace, (count, last) in enumerate(expected):
        records = result.records(trace=bool(trace))
        assert len(records) == count
        assert last.items() <= records[-1].items()
    skillkit.report(result, tmp_path / "report.html")
    if isinstance(result, skillkit.Result):
        np.testing.assert_allclose(result.posterior("sigma", "robust").sum(axis=1), 1, rtol=1e-4)
        assert all(len(portrait.throws) and len(portrait.aims) for portrait in result.portraits())
