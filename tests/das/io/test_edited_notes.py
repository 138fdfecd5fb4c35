"""The user's edits of a results folder's notes are read, whole."""

import numpy as np
import pandas as pd
import pytest

from cetalab import InputError, das
from cetalab.io import files
from cetalab.notebook.results_folder import Ledger

PICKS = pd.DataFrame(
    {"time_s": 0.37 * np.arange(40), "distance_m": 100.0 * np.tile(range(10), 4)}
).assign(note=np.repeat(range(4), 10))


@pytest.fixture
def tables(tmp_path):
    """With its CSV in two pieces, of which she has halved the first."""
    (tables := tmp_path / "tables").mkdir()
    PICKS.to_parquet(tables / "note_picks.parquet")
    PICKS[:20].to_csv(tables / "note_picks_001.csv", index=False)
    PICKS[20:].to_csv(tables / "note_picks_002.csv", index=False)
    (tables / "cable.csv").write_text("distance_m,x_m,y_m,depth_m\n0,0,0,50\n1000,1000,0,50\n")
    Ledger({f"tables/{path.name}": files.checksum(path) for path in tables.iterdir()}).write(
        tmp_path
    )
    PICKS[:10].to_csv(tables / "note_picks_001.csv", index=False)
    return tables


def test_a_backup_beside_the_pieces_is_not_one_of_them(tables):
    PICKS[:20].to_csv(tables / "note_picks_001 - Copy.csv", index=False)
    source = das.load_measurements(tables)
    assert sorted(set(source.data["note"])) == [0, 2, 3]
    assert tables / "note_picks_001.csv" in source.origin.files


def test_edited_pieces_are_refused_if_one_is_gone(tables):
    (tables / "note_picks_002.csv").unlink()
    with pytest.raises(InputError, match=r"lacks note_picks_002\.csv"):
        das.load_measurements(tables)
