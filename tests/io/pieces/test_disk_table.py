"""A table on disk gives what pandas gives for the same table in memory, however it is cut."""

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from cetalab import InputError
from cetalab.io.pieces import sizes
from cetalab.io.pieces.disk_table import DiskTable

N_ROWS = 100_000


@pytest.fixture(scope="module")
def clicks():
    rng = np.random.default_rng(0)
    time = pd.Timestamp("2019-08-06") + pd.to_timedelta(np.arange(N_ROWS) * 1_000_000_007, "ns")
    site = np.repeat(["bay", "fjord"], N_ROWS // 2)
    return pd.DataFrame({"time": time, "site": site, "level_db": rng.normal(size=N_ROWS)})


@pytest.mark.parametrize("n_rows", [7_000, 40_000, N_ROWS])
def test_rows_columns_and_periods_are_those_of_pandas(clicks, n_rows, tmp_path):
    path = tmp_path / "clicks.parquet"
    table = DiskTable.write(sizes.cut([clicks[:0], clicks], n_rows), path)
    assert len(table) == N_ROWS and table.columns == list(clicks)
    pd.testing.assert_frame_equal(pd.read_parquet(path), clicks)
    pd.testing.assert_frame_equal(table.read(), clicks)
    assert table.read(rows=[99_999, 3]).equals(clicks.loc[[3, 99_999]])
    assert table.read(["site"], rows=slice(34_000, -9)).equals(clicks[34_000:-9][["site"]])
    span = slice(*clicks["time"][[34_999, 80_000]])
    found = table.read(["level_db"], where={"time": span, "site": ["fjord", "sound"]})
    assert found.equals(clicks[50_000:80_000][["level_db"]])
    assert table.read(where={"site": "cove"}).dtypes.equals(clicks.dtypes)


def test_only_the_pieces_that_can_hold_a_period_are_read(clicks, monkeypatch):
    table = DiskTable.write(sizes.cut([clicks], 40_000))
    assert table.columns
    read = pq.ParquetFile.read_row_groups
    groups = []

    def noted(file, numbers, *others, **options):
        groups.extend(numbers)
        return read(file, numbers, *others, **options)

    monkeypatch.setattr(pq.ParquetFile, "read_row_groups", noted)
    assert len(table.read(where={"time": slice(*clicks["time"][[40_000, 40_010]])})) == 10
    assert groups == [1]


def test_an_empty_table_keeps_its_columns(clicks):
    table = DiskTable.write([clicks[:0]])
    assert len(table) == 0 and table.read().dtypes.equals(clicks.dtypes)
    assert DiskTable.write([]).read().empty


def test_damage_a_later_file_and_a_wrong_name_are_input_errors(clicks, tmp_path):
    path = tmp_path / "clicks.parquet"
    table = DiskTable.write([clicks], path)
    with pytest.raises(InputError, match=r"No column level\. There are: time, site, level_db"):
        table.read(["level"])
    damaged = bytearray(path.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    path.write_bytes(damaged + b" ")
    with pytest.raises(InputError, match="has changed"):
        table.read()
    with pytest.raises(InputError, match="cannot be read"):
        DiskTable.open(path)
    path.write_bytes(damaged)
    with pytest.raises(InputError, match="cannot be read"):
        DiskTable.open(path).read()
