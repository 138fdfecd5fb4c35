import pandas as pd


def test_own_strain_runs_through_both_notebooks_or_stops_without_a_route(
    cetalab, scene, strain, export, tmp_path
):
    folder, out = export(strain, [(0, 5000), (5000, 10_000)]), tmp_path / "out"
    (folder / "empty.h5").touch()
    before = sorted(folder.iterdir())
    code, output = cetalab("run", "das", "--data", folder, "--out", out)
    assert code == 0, output
    assert "2 used, 1 skipped" in output and "08_locate_singers is left out" in output

    scene.cable.to_csv(tmp_path / "route.csv", index=False)
    scene.arrivals().query("audible").to_csv(tmp_path / "marked.csv", index=False)
    code, output = cetalab(
        "run", "das", "--data", folder, "--out", out,
        "-p", "cable", tmp_path / "route.csv", "-p", "annotations", tmp_path / "marked.csv",
    )  # fmt: skip
    assert code == 0, output
    assert pd.read_csv(out / "detect_notes/tables/scores_by_song.csv")["note_recall"].item() == 1
    located = pd.read_csv(out / "locate_singers/tables/positions.csv")
    assert abs(located["x_m"].median() - 3050) < 100 and set(located["data_origin"]) == {"own"}
    assert sorted(folder.iterdir()) == before


def test_a_table_of_picks_with_no_note_in_it_runs(cetalab, write, tmp_path):
    code, output = cetalab(
        "run", "das", "--data", write("time,dist\n1,2\n3,4\n"), "--out", tmp_path / "out"
    )
    assert code == 0 and "No notes." in output, output
