"""The settings that ``--paper`` changes, and the paper's two tables of settings."""

import json

import numpy as np
import pandas as pd

from cetalab import das

APART = das.Prefilter(median_filter="all", separate_cleaning=True)


def test_cleaned_separately_the_picker_gets_no_common_mode_and_the_features_no_median(
    strain, picks
):
    flagged = das.flag_noise(strain)
    unflagged = das.flag_noise(strain, das.Prefilter(common_mode=False))
    median_only = das.band_pass(unflagged, das.Prefilter(median_filter="all"))
    np.testing.assert_array_equal(das.band_pass(flagged, APART), median_only)
    assert not das.band_pass(flagged, das.Prefilter(median_filter="all")).equals(median_only)

    def snr_db(prefilter):
        some = picks[["time_s", "distance_m"]].head(5)
        return das.measure_picks(flagged, some, prefilter=prefilter)["SNR_db"].tolist()

    assert snr_db(APART) == snr_db(das.Prefilter(median_filter="none"))
    assert snr_db(APART) != snr_db(das.Prefilter(median_filter="all"))


def test_without_the_stripe_rule_no_pick_is_in_a_stripe(tmp_path):
    stripe = pd.DataFrame({"time_s": 5.0, "distance_m": 400.0 * np.arange(40), "n_bands": 2})
    stripe.assign(lowest_band_hz=19, highest_band_hz=21).to_csv(tmp_path / "p.csv", index=False)
    given = das.load_recordings(tmp_path / "p.csv").data
    assert das.detect(given).picks["in_stripe"].all()
    assert not das.detect(given, stripe_rule=False).picks["in_stripe"].any()


def test_without_the_size_rule_a_small_box_is_a_note():
    distance_m = np.arange(0, 800, 20.0)
    time_s = np.hypot(10, (distance_m - 400) / 300)
    small = pd.DataFrame({"time_s": time_s, "distance_m": distance_m})
    for size_rule, note in [(True, -1), (False, 0)]:
        found = das.associate(small, method="paper", settings=das.Clustering(size_rule=size_rule))
        assert set(found["note"]) == {note}


def test_every_speed_gives_one_that_has_no_interval():
    places = {"x_m": [0.0, 10, 20], "y_m": 500.0, "mirror_x_m": [0.0, 10, 20], "mirror_y_m": -500.0}
    located = pd.DataFrame({"t0_s": [0.0, 10, 20], **places})
    located = located.assign(passes=True, song=0, score=1.0, mirror_score=0.5, bend_m=0.0)
    assert das.movements(located)["speed_km_h"].isna().all()
    assert das.movements(located, every_speed=True)["speed_km_h"].tolist() == [3.6]


def test_the_tables_of_settings_follow_the_rate(strain):
    # 85% of 32 and 64 samples is 27 and 54, which leaves steps of 5 and 10 at 100 Hz.
    assert das.spectrogram_table(strain).to_numpy().tolist() == [
        [32, 85, 50, 3.125, 6.25],
        [64, 85, 100, 1.5625, 3.125],
    ]
    assert das.picker_table(strain).loc["Centre of the lowest band (Hz)", "value"] == "13.4"


def test_paper_runs_on_picks_made_elsewhere_and_reports_the_grid(cetalab, scene, picks, tmp_path):
    picks.iloc[:, :5].to_csv(tmp_path / "picks.csv", index=False)
    scene.cable.to_csv(tmp_path / "route.csv", index=False)
    code, output = cetalab(
        "run", "das", "--paper", "--quick", "--data", tmp_path / "picks.csv",
        "--out", tmp_path / "out", "-p", "cable", tmp_path / "route.csv",
    )  # fmt: skip
    assert code == 0, output
    kept = pd.read_csv(tmp_path / "out/detect_notes/tables/picks.csv")
    assert kept["n_bands"].max() == 4 < picks["n_bands"].max()
    assert "passes" in pd.read_csv(tmp_path / "out/locate_singers/tables/positions.csv")
    record = json.loads((tmp_path / "out/locate_singers/run.json").read_text(encoding="utf-8"))
    assert record["conclusion"].startswith("The paper's grid search located")
    assert not record["beyond"]
