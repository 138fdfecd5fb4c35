import json

import pandas as pd

from cetalab import das


def store_positions(folder, *, data):
    """As little of an earlier run of the second notebook as counts for one."""
    (folder / "tables").mkdir(parents=True, exist_ok=True)
    (folder / "tables/positions.csv").write_text("note\n0\n")
    run = {"format_version": 1, "notebook": folder.name, "data": {"kind": "own"}}
    run |= {"parameters": {"data": data}, "figures": [], "tables": ["tables/positions.csv"]}
    (folder / "run.json").write_text(json.dumps(run))


def test_own_strain_runs_through_both_notebooks(cetalab, scene, strain, export, tmp_path):
    folder = export(strain, [(0, 5000), (5000, 10_000)])
    out = tmp_path / "out"
    (folder / "empty.h5").touch()
    before = sorted(folder.iterdir())
    scene.cable.to_csv(tmp_path / "route.csv", index=False)
    scene.arrivals().query("audible").to_csv(tmp_path / "marked.csv", index=False)
    code, output = cetalab(
        "run", "das", "--data", folder, "--out", out,
        "-p", "cable", tmp_path / "route.csv", "-p", "annotations", tmp_path / "marked.csv",
        "-p", "sweep_hz_s", "-9", "-p", "start", "2024-01-13 08:00:22",
    )  # fmt: skip
    assert code == 0 and "2 used, 1 skipped" in output, output
    days = pd.read_csv(out / "detect_notes/tables/presence_by_day.csv")
    assert days["recorded_s"].iloc[0] == 100 - 22
    picks = pd.read_parquet(out / "detect_notes/tables/picks.parquet")
    assert picks["time_s"].min() >= 22 and picks["note"].max() + 2 == len(scene.notes)
    assert pd.read_csv(out / "detect_notes/tables/scores_by_song.csv")["note_recall"].item() == 1
    located = pd.read_csv(out / "locate_singers/tables/positions.csv")
    assert abs(located["x_m"].median() - 3050) < 100 and set(located["data_origin"]) == {"own"}
    assert sorted(folder.iterdir()) == before
    assert set(located["type"]) == {"A"}  # by the default slope, every other note is a B
    for stored in ["", "tables", "tables/note_picks.csv"]:
        source = das.load_measurements(out / "detect_notes" / stored)
        assert source.given["types"].sweep_hz_s == -9 and "gaps_before" in source.data

    written = out / "detect_notes/tables/note_picks.csv"
    pd.read_csv(written).query("note != 0").to_csv(written, index=False)
    assert das.load_measurements(out / "detect_notes").data["note"].min() == 1
    sheet = written.with_suffix(".xlsx")
    pd.read_csv(written).query("note != 1").to_excel(sheet, index=False)
    assert das.load_measurements(sheet, cable=tmp_path / "route.csv").data["note"].min() == 2


def test_no_notes_and_no_route_leave_no_earlier_positions(cetalab, write, tmp_path):
    located = tmp_path / "out/locate_singers"
    store_positions(located, data="detect_notes")
    (located / "mine.txt").touch()
    code, output = cetalab(
        "run", "das", "--data", write("time,dist\n1,2\n3,4\n"), "--out", tmp_path / "out"
    )
    assert code == 0 and "08_locate_singers is left out. No notes." in output, output
    assert not (located / "tables/positions.csv").exists() and not (located / "run.json").exists()
    (moved,) = located.glob("set-aside/*/tables/positions.csv")
    assert moved.read_text() == "note\n0\n" and (located / "mine.txt").exists()


def test_positions_stay_if_they_are_of_other_notes_or_will_be_replaced(scene, tmp_path):
    for data, cable in [("marked.csv", None), ("detect_notes", scene.cable)]:
        store_positions(tmp_path / "locate_singers", data=data)
        assert not das.set_aside_positions(tmp_path / "detect_notes", cable)
        assert (tmp_path / "locate_singers/tables/positions.csv").exists()


def test_with_a_route_no_notes_give_empty_positions(cetalab, scene, write, tmp_path):
    """So those of an earlier run go when every note is rejected."""
    assert not das.why_nothing_to_locate(pd.DataFrame(), scene.cable)
    scene.cable.to_csv(tmp_path / "route.csv", index=False)
    code, output = cetalab(
        "run", "locate_singers", "--data", write("note,time_s,distance_m\n"),
        "--out", tmp_path / "out", "-p", "cable", tmp_path / "route.csv",
    )  # fmt: skip
    assert code == 0, output
    assert pd.read_csv(tmp_path / "out/locate_singers/tables/positions.csv").empty


def test_notes_beyond_a_short_route_are_accounted_for(cetalab, scene, tmp_path):
    scene.arrivals().to_csv(tmp_path / "notes.csv", index=False)
    scene.cable.query("distance_m <= 2500").to_csv(tmp_path / "route.csv", index=False)
    code, output = cetalab(
        "run", "locate_singers", "--quick", "--data", tmp_path / "notes.csv",
        "--out", tmp_path / "out", "-p", "cable", tmp_path / "route.csv",
    )  # fmt: skip
    assert code == 0 and "beyond the cable's route" in output, output
    unlocated = pd.read_csv(tmp_path / "out/locate_singers/tables/unlocated.csv")
    assert unlocated["note"].tolist() == scene.notes.index.tolist()
