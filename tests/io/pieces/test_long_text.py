import numpy as np
import pandas as pd
import pytest

from cetalab import InputError
from cetalab.io.pieces import long_text
from cetalab.io.tables import read_cells


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(long_text, "PIECE_BYTES", 90)


@pytest.mark.parametrize(("seed", "encoding"), [(0, "utf-8-sig"), (1, "cp1252"), (2, "utf-16")])
def test_the_pieces_are_the_whole_table(seed, encoding, tmp_path):
    rows = ["1;2;née", "", '3;4;"two\r\nlines"', '5;6;"a ""b"""', "7;8;"]
    chosen = np.random.default_rng(seed).choice(rows, 40)
    path = tmp_path / "long.csv"
    path.write_bytes("\r\n".join(["made by hand", "a;b;c", *chosen, ""]).encode(encoding))
    pieces = list(long_text.cells_in_pieces(path, expected=["a", "b"]))
    assert (len(pieces) > 3) == (encoding != "utf-16")
    pd.testing.assert_frame_equal(pd.concat(pieces), read_cells(path, expected=["a", "b"]))
    assert pieces[-1].attrs["source"] == "long.csv"


def test_a_fault_is_reported_at_its_line_in_the_file(write):
    path = write("a,b\n" + "1,2\n" * 70 + "1,2,3\n")
    with pytest.raises(InputError, match="line 72, has more cells"):
        list(long_text.cells_in_pieces(path, expected=["a", "b"]))
