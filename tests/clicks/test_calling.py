import numpy as np
import pandas as pd
import pytest
import soundfile

from cetalab import audio, clicks
from cetalab.clicks.simulate_audio import write_deployment
from cetalab.clicks.species import BUILT_IN


def test_the_built_in_rule_is_the_fit_to_the_papers_events_and_travels(reference):
    study = clicks.load_study("published")
    for name, fitted in vars(clicks.fit_rule([study.events])).items():
        if name != "classes":
            np.testing.assert_allclose(getattr(BUILT_IN, name), fitted, atol=2e-3)
    right = (
        clicks.rule_scores(study.events, study.unseen)["right"].groupby("test", sort=False).sum()
    )
    assert right.tolist() == [201, 84, 117, 80]


def test_the_screen_tells_whales_from_ice_in_other_weeks(reference):
    study = clicks.load_study("published")
    screen = clicks.fit_screen(study.screening)
    scores = clicks.screen_scores(screen, clicks.screen_tests(screen, study.screening_tests))
    assert scores["average_precision"].iloc[0] >= 0.95
    assert scores.loc["Another recorder", "whales_lost"] == 0


def test_without_the_published_events_hours_are_unconfirmed_but_flagged(
    no_published_files, tmp_path
):
    for hour, sources in enumerate([["beluga"], ["narwhal"], ["beluga", "narwhal"]]):
        soundfile.write(
            tmp_path / f"20191001_0{hour}0000.wav",
            clicks.simulate_audio(sources, seed=hour)[0],
            144_000,
        )
    found, caller = clicks.detect_all(audio.take_inventory(tmp_path)), clicks.make_caller()
    calls = caller.call(clicks.hourly_events(found), found.clicks)
    assert set(calls["call"]) == {"unconfirmed"} and "cetalab fetch" in caller.notes[0]
    assert calls["likely"][:2].tolist() == ["beluga", "narwhal"]
    assert calls["mixed"].tolist() == [False, False, True]


def test_an_event_unlike_any_in_training_is_flagged():
    events = clicks.simulate_events()[0]
    tilted = events.assign(spectrum_db=events["spectrum_db"] + 1e-3 * events["frequency"] * 2)
    assert (
        BUILT_IN.apply(events)["unusual"].mean()
        < 0.2
        < 0.8
        < BUILT_IN.apply(tilted)["unusual"].mean()
    )


def test_a_corrected_events_table_comes_back_as_labels(cetalab, tmp_path, no_published_files):
    folder, out = tmp_path / "sound", tmp_path / "out"
    planted = write_deployment(folder)
    (folder / "North bay").rename(folder / "=North <b>")
    code, output = cetalab("run", "clicks", "--quick", "--data", folder, "--out", out)
    assert code == 0 and "unconfirmed" in output and "02_classify_clicks is left out" in output, (
        output
    )
    tables = out / "detect_clicks/tables"
    assert "=North &lt;b&gt;" in (tables / "catalogue.html").read_text(encoding="utf-8")
    raven = pd.read_csv(tables / "South bay.Table.1.selections.txt", sep="\t")
    assert raven["Begin Time (s)"].max() > 60 > raven["File Offset (s)"].max()

    events = pd.read_csv(tables / "events.csv", parse_dates=["start"]).drop(columns="species")
    planted = planted.replace({"North bay": "'=North <b>", "both": "review"})
    events.merge(planted).to_excel(tmp_path / "corrected.xlsx", index=False)
    code, output = cetalab(
        "run",
        "clicks",
        "--quick",
        "--data",
        folder,
        "--out",
        out,
        "-p",
        "labels",
        tmp_path / "corrected.xlsx",
    )
    assert code == 0 and "species rule and screen for noise" in output, output
    scores = pd.read_csv(out / "classify_clicks/tables/table2_out_of_bag.csv")
    assert scores["accuracy"].iloc[2] == pytest.approx(100, abs=6)
