import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import SMALL

import skillkit


def records(data):
    return skillkit.estimate(data, **SMALL).records()


@pytest.fixture(scope="module")
def table():
    return skillkit.simulate("darts-2d", "flip", 30, 20)


@pytest.mark.parametrize(
    "convert",
    [
        lambda table: table,
        lambda table: table.to_pydict(),
        lambda table: table.to_pandas().astype({"player": "category"}).assign(other=object()),
        lambda table: table.to_pandas().astype(str).rename(columns=str.upper),
        lambda table: table.to_pandas().set_index("player"),
        lambda table: table.to_pandas().assign(
            board=lambda frame: [list(map(int, cell.split())) for cell in frame["board"]]
        ),
        lambda table: table.to_pydict() | {"board": np.loadtxt(table["board"].to_pylist())},
        lambda table: pl.from_arrow(table),
        lambda table: pl.from_arrow(table).cast({"player": pl.Categorical}),
    ],
)
def test_frames_equal_the_file(table, convert, tmp_path):
    table.to_pandas().to_csv(tmp_path / "throws.csv")
    assert records(convert(table)) == records(tmp_path / "throws.csv")


def test_missing_and_malformed_cells():
    frame = pd.DataFrame({"player": [7, 7, 7], "x": [1.0, None, "far"], "y": [100, 100, 100]})
    with pytest.raises(skillkit.InputError, match="data frame, row 2, column x: 'far' is not a number"):
        records(frame)
    assert [(record["player"], record["n"]) for record in records(frame[:2])] == [("7", 1)]
