import json

import pandas as pd

from cetalab import feeding
from cetalab.feeding.io.published import AUDITED
from cetalab.feeding.motion import filters
from cetalab.feeding.motion.preparation import preparation_from


def dives_s(tag):
    """When the whale sinks through 10 m."""
    return filters.runs(tag["depth_m"].values > 10)[:, 0] / 10


def test_own_tables_with_a_boris_export_run_to_filtration_rates(cetalab, tmp_path):
    folder = tmp_path / "tags"
    events = []
    videos = []
    folder.mkdir()
    (folder / "broken.mat").write_bytes(b"not MATLAB")
    for name, seed in [("007", 3), ("=b", 4), ("c", 5)]:
        tag = feeding.simulate_tag(hours=0.7, filmed=False, seed=seed)
        table = pd.DataFrame(tag["acc_g"].values, columns=["ax", "ay", "az"])
        table.assign(time_utc=tag["time"], depth=tag["depth_m"], speed=tag["speed_m_s"]).to_csv(
            folder / f"{name}.csv", index=False
        )
        if name != "c":
            events += [
                (f"audit {name}", "MouthOpen", *bout)
                for bout in filters.runs(tag["true_mouth_open"].values == 1) / 10
            ]
            events += [(f"audit {name}", "Dive", at, at) for at in dives_s(tag)]
            videos.append((name, tag.indexes["time"][0], 2400))
    pd.DataFrame(events, columns=["Observation id", "Behavior", "Start (s)", "Stop (s)"]).to_csv(
        folder / "audit.csv"
    )
    pd.DataFrame(videos, columns=["deployment", "start_utc", "duration_s"]).to_csv(
        tmp_path / "videos.csv"
    )
    (tmp_path / "ages.csv").write_text("deployment;age\n007;4\nC;40\n")
    code, output = cetalab(
        "run", "feeding", "--quick", "--data", folder, "--out", tmp_path / "out",
        "-p", "labels", folder / "audit.csv", "-p", "videos", tmp_path / "videos.csv",
        "-p", "ages", tmp_path / "ages.csv", "-p", "utc_offset_h", "-3",
        "-p", "models", "[medium SVM]", "-p", "behaviour", "[MouthOpen, Dive]",
    )  # fmt: skip
    assert code == 0, output
    assert "3 used, 1 skipped" in output and "No age, and so no volume, for =b" in output
    whales = pd.read_csv(
        tmp_path / "out/classify_feeding/tables/table1_whales.csv", index_col="whale"
    )
    assert whales["rate_m3_h"].notna().to_dict() == {"007": True, "'=b": False, "c": True}
    assert abs(whales.loc["c", "share"] - tag["true_mouth_open"].mean()) < 0.2

    code, output = cetalab(
        "run", "feeding", "--data", folder / "c.csv", "--out", tmp_path / "later",
        "-p", "model", tmp_path / "out/classify_feeding/tables/model.npz",
        "-p", "utc_offset_h", "-3",
    )  # fmt: skip
    assert code == 0, output
    later = pd.read_csv(tmp_path / "later/prepare_tags/tables/filtration.csv")
    assert later["share"].item() == whales.loc["c", "share"]
    found = pd.read_csv(tmp_path / "later/prepare_tags/tables/events.csv", parse_dates=["time_utc"])
    found_s = (found["time_utc"] - tag.indexes["time"][0]).dt.total_seconds()
    assert set(found["deployment"]) == {"c"} and set(found["behaviour"]) == {"Dive"}
    assert len(feeding.match_events(dives_s(tag), found_s)) >= len(found) / 2


def test_labels_without_feeding_end_the_second_notebook_with_a_model(cetalab, lunging, tmp_path):
    (tmp_path / "tags").mkdir()
    for name, tag in lunging.items():
        tag.to_netcdf(tmp_path / f"tags/{name}.nc", engine="h5netcdf")
    code, output = cetalab(
        "run", "classify_feeding", "--data", tmp_path / "tags", "--out", tmp_path / "out"
    )
    assert code == 0, output
    assert "Score for lunge on 3 whale(s), by whale held out: 24 of 24 events" in output
    tables = tmp_path / "out/classify_feeding/tables"
    assert feeding.load_model(tables / "model.npz").classes == ["lunge", "rest"]
    assert set(pd.read_csv(tables / "bouts.csv")["behaviour"]) == {"rest"}
    record = json.loads((tables.parent / "run.json").read_text(encoding="utf-8"))
    assert "24 events of lunge" in record["conclusion"] and not record["beyond"]


def test_tags_that_pass_for_the_authors_are_judged_under_paper(cetalab, tmp_path):
    """They are short, so that the paper's number of rows is all of them."""
    (tmp_path / "tags").mkdir()
    as_paper = preparation_from(feeding.PAPERS_PREPARATION)
    for seed, name in enumerate(sorted(AUDITED)):
        tag = feeding.prepare(feeding.simulate_tag(hours=0.15, seed=seed), as_paper)
        tag.to_netcdf(tmp_path / f"tags/{name}.nc", engine="h5netcdf")
    code, output = cetalab(
        "run", "classify_feeding", "--paper", "--data", tmp_path / "tags",
        "--out", tmp_path / "out", "-p", "models", "[medium SVM]",
    )  # fmt: skip
    assert code == 0, output
    card = pd.read_csv(tmp_path / "out/classify_feeding/scorecard.csv").dropna(subset="ours")
    assert card["claim"].str.startswith("Accuracy of the support vector machine").any()
    assert "not checked" not in card["verdict"].tolist()
