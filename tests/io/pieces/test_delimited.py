"""Python's own csv module and formats are the oracle for the text that Arrow makes."""

import csv
import io
import re

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from cetalab.io import tables
from cetalab.io.pieces import delimited

TEXTS = st.text('ab =+-@,"\t\r\né', max_size=4)
ROWS = st.lists(st.tuples(TEXTS, st.floats(), st.integers(-(2**63), 2**63 - 1)), min_size=1)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(ROWS)
def test_every_value_comes_back_and_no_text_is_a_formula(rows):
    written = delimited.lines(pd.DataFrame(rows)).decode()
    read = csv.reader(io.StringIO(written, newline=""))
    for (text, real, whole), cells in zip(rows, read, strict=True):
        assert cells[0] == ("'" + text if re.match("[-=+@\t\r]", text) else text)
        assert repr(float(cells[1] or "nan")) == repr(real) and not cells[1].isdigit()
        assert cells[2] == str(whole)


def test_usual_tables_have_the_bytes_that_pandas_writes(tmp_path):
    table = pd.DataFrame(
        {
            "day": pd.to_datetime(["2019-08-06", None]),
            "time": pd.to_datetime(["2019-08-06 14:00:00.25", "2019-08-06 14:00:01.00"]),
            "zoned": pd.to_datetime(["2019-08-06 14:00", None], utc=True),
            "gap": pd.to_timedelta([-1, None], "s"),
            "level": np.array([0.1, -3], "f4"),
            "n": pd.array([1, None], "Int64"),
            "is_whale": [True, False],
            "maybe": pd.array([True, None], "boolean"),
            "kind": pd.Categorical(["a,b", None]),
            "any, thing": [[1, 2], None],
            "nothing": [None, None],
        }
    )
    for some in (table, table[:0], table[["n"]]):
        tables.write_csv(some, tmp_path / "table.csv")
        assert (tmp_path / "table.csv").read_text() == some.to_csv(index=False)


def test_fixed_decimals_are_those_of_printf():
    values = [0, 1e-6, 1e-9, -2.5, np.inf, *10 ** np.random.default_rng(0).uniform(-6, 8, 500)]
    written = delimited.lines(pd.DataFrame({"s": values}), "\t", decimals=6)
    assert written.decode().split() == [f"{value:.6f}" for value in values]


def test_the_file_does_not_depend_on_its_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "CELLS_AT_ONCE", 7)
    table = pd.DataFrame({"n": range(20), "site": "bay"})
    delimited.write_pieces([table[:0], table[:9], table[9:]], tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_text() == table.to_csv(index=False)
