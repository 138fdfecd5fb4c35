import json

import matplotlib.pyplot as plt
import pandas as pd
import pytest
import soundfile

from cetalab import clicks
from cetalab.runner.sweeps import plot_sweep


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["detect_clicks", "threshold_db"], "NAME KEY VALUE"),
        (["detect_clicks", "treshold_db", "10"], "nearest is 'threshold_db'"),
        (["detect_clicks", "threshold_db", "10", "loud"], "needs a number"),
        (["detect_clicks", "threshold_db", "10", "10.0"], "are the same value"),
        (["detect_clicks", "seed", "1", "2", "-p", "seed", "3"], "is being swept"),
        (["detect_clicks", "out", "a", "b"], "cannot be swept"),
    ],
)
def test_a_mistake_is_refused_before_any_value_runs(cetalab, tmp_path, arguments, message):
    code, output = cetalab("sweep", *arguments, "--out", tmp_path / "out")
    assert code == 2 and message in output
    assert not (tmp_path / "out").exists()


def test_each_value_gets_a_row_and_the_sound_is_searched_once(cetalab, tmp_path):
    sound = tmp_path / "20200101_000000.wav"
    soundfile.write(sound, clicks.simulate_audio(["narwhal"], seconds=5)[0], 144_000)
    out = tmp_path / "out"
    values = ["10", "-1", "5000"]
    code, output = cetalab(
        "sweep", "detect_clicks", "min_clicks", *values, "--data", sound, "--out", out
    )
    table = pd.read_csv(out / "sweep.csv", index_col="min_clicks")
    assert code == 1, output
    assert table["error"].notna().tolist() == [False, True, False]
    assert table["events"].dropna().to_dict() == {10: 1, 5000: 0}
    assert table.loc[10, "clicks"] == table.loc[5000, "clicks"] > 10
    record = json.loads((out / table.loc[5000, "folder"] / "detect_clicks/run.json").read_bytes())
    assert record["parameters"]["min_clicks"] == 5000
    # One entry each for the search, the test at 96 kHz and the review page's sound.
    assert len(list(out.rglob("cache/*.zip"))) == 3
    assert (out / "sweep.png").is_file()


def test_a_panel_shows_each_numeric_result_in_the_order_of_the_values():
    table = pd.DataFrame({"n_trees": [1000, 10], "kappa": [0.3, 0.1], "best": ["a", "b"]})
    figure = plot_sweep(table.assign(error="", folder="", data_origin="own"))
    (ax,) = [ax for ax in figure.axes if ax.lines]
    assert ax.lines[0].get_xydata().tolist() == [[10, 0.1], [1000, 0.3]]
    assert ax.get_xscale() == "log"
    plt.close(figure)
