import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from cetalab import InputError, das
from cetalab.das.picking.pick_table import note_spans


def at(scene, seconds):
    return str(pd.Timestamp(scene.start) + pd.Timedelta(seconds=seconds))


def test_a_note_across_an_edge_counts_once_and_listening_stops_at_it(scene, strain, picks, export):
    records = das.find_records(export(strain, [(0, 5000), (5000, 10_000)]))
    everything = note_spans(das.associate(picks))
    edge_s = round(everything.loc[2, ["first_s", "last_s"]].mean(), 2)
    before = das.detect(records, end=at(scene, edge_s), measure=False)
    after = das.detect(records, start=at(scene, edge_s), end=at(scene, 90), measure=False)
    assert len(before.picks) == (picks["time_s"] < edge_s).sum()
    assert len(after.picks) == picks["time_s"].between(edge_s, 90, "left").sum()

    early, late = (
        note_spans(das.notes_in_period(das.associate(each.with_edges), each.period))
        for each in (before, after)
    )
    assert_frame_equal(early, everything[:3])
    assert late.values.tolist() == everything[3:].query("first_s < 90").values.tolist()
    assert das.listening_times(records, before)["to_s"].tolist() == [edge_s]
    assert das.listening_times(records, after).values.tolist() == [[edge_s, 90]]


def test_strain_far_from_the_period_is_neither_read_nor_reported(scene, strain, export, tmp_path):
    folder = export(strain[:40], [(0, 3000)])
    dead = strain[:40].assign_coords(time=strain["time"] + pd.Timedelta(hours=1)) * 0
    (export(dead, [(0, 3000)], "later") / "9.H5").rename(folder / "later.h5")
    source = das.load_recordings(folder, end=at(scene, 1800))
    detection = das.detect(source.data, end=at(scene, 1800), cache=tmp_path / "cache")
    assert len(source.inventory.table) == len(list(tmp_path.glob("cache/*.zip"))) == 1
    assert detection.dead.empty and not detection.problems
    later = das.detect(source.data, start=at(scene, 3610), end=at(scene, 3615))
    assert (later.dead["seconds"] == 5).all() and later.problems[0].seconds_lost == 5
    with pytest.raises(InputError, match="Nothing was recorded from 2024-01-13 08:10"):
        das.load_recordings(folder, start=at(scene, 600), end=at(scene, 1800))


def test_a_table_needs_dates_and_its_notes_are_kept_whole(scene, write, tmp_path):
    with pytest.raises(InputError, match="need picks with dates"):
        das.load_recordings(write("time,dist\n1,2\n3,4\n"), start="2024-01-13")
    marks = scene.arrivals()[["note", "time_s", "distance_m"]]
    das.with_time_utc(marks, pd.Timestamp(scene.start)).to_parquet(tmp_path / "notes.parquet")
    scene.cable.to_csv(tmp_path / "route.csv", index=False)
    start, end = (at(scene, note_spans(marks).at[note, "first_s"] + 0.5) for note in (1, 3))
    source = das.load_measurements(
        tmp_path / "notes.parquet", cable=tmp_path / "route.csv", start=start, end=end
    )
    assert_frame_equal(note_spans(das.in_notes(source.data)), note_spans(marks).loc[[2, 3]])
