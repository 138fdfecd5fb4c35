"""A period of an archive has the clicks of the whole that fall in it, and just its own effort."""

import numpy as np
import pandas as pd
import pytest
import soundfile

from cetalab import InputError, audio, clicks

RATE = 96_000
FIRST = pd.Timestamp("2019-10-01 00:59:56")


def after(seconds):
    return FIRST + pd.Timedelta(seconds=seconds)


def write_clicks(folder, starts_s):
    """Files of three seconds, with a click every 50 ms from 25 ms on."""
    t = np.arange(3 * RATE) / RATE
    pulses = 0.1 * np.exp(-(((t % 0.05 - 0.025) / 60e-6) ** 2)) * np.cos(2 * np.pi * 35_000 * t)
    for start_s in starts_s:
        noise = 1e-3 * np.random.default_rng(start_s).standard_normal(len(t))
        soundfile.write(folder / f"{after(start_s):%Y%m%d_%H%M%S}.wav", pulses + noise, RATE)
    return audio.take_inventory(folder)


@pytest.fixture(scope="module")
def inventory(tmp_path_factory):
    """Nine seconds without a break across 01:00, and three more an hour later."""
    return write_clicks(tmp_path_factory.mktemp("period"), [0, 3, 6, 7200])


@pytest.fixture(scope="module")
def whole(inventory):
    return clicks.detect_all(inventory)


@pytest.mark.parametrize(
    ("start_s", "end_s", "recorded_s"),
    [(1.5, 7, [2.5, 3]), (3, 4, [1]), (4, 7201, [5, 1]), (3.000001, 3.999999, [0.99999])],
)
def test_effort_and_clicks_stop_at_the_edges(inventory, whole, start_s, end_s, recorded_s):
    found = clicks.detect_all(inventory, start=after(start_s), end=str(after(end_s)))
    # To within a sample.
    assert clicks.hourly_effort(found).tolist() == pytest.approx(recorded_s, abs=1 / RATE)
    is_inside = whole.clicks["time"].between(after(start_s), after(end_s), inclusive="left")
    expected = whole.clicks[is_inside].reset_index(drop=True)
    expected.loc[0, "ici_s"] = np.nan
    pd.testing.assert_frame_equal(found.clicks, expected)


def test_a_click_on_an_edge_belongs_to_the_later_period(inventory, whole):
    edge = whole.clicks["time"][70]
    assert clicks.detect_all(inventory, end=edge).n_clicks == 70
    assert clicks.detect_all(inventory, start=edge).n_clicks == whole.n_clicks - 70


def test_a_file_that_begins_before_the_last_has_ended_is_cut_by_its_own_clock(tmp_path):
    found = clicks.detect_all(write_clicks(tmp_path, [0, 2]), start=after(2.5))
    assert found.effort["seconds"].tolist() == [0.5, 2.5] and found.n_clicks == 10 + 50


def test_a_period_is_found_in_the_cache_of_the_whole(inventory, tmp_path):
    clicks.detect_all(inventory, cache=tmp_path)
    entries = set(tmp_path.glob("*.zip"))
    assert clicks.detect_all(inventory, start=after(60), cache=tmp_path).n_clicks > 0
    assert set(tmp_path.glob("*.zip")) == entries


def test_a_period_without_recordings_is_refused(inventory):
    with pytest.raises(InputError, match="Nothing was recorded from"):
        clicks.detect_all(inventory, start=after(9), end=after(7200))


def test_labels_of_another_period_are_kept_for_the_page_and_decide_nothing(inventory):
    found = clicks.detect_all(inventory, start=after(4))
    effort = clicks.hourly_effort(found)
    starts = pd.to_datetime(["2019-10-01 00:00", "2019-10-01 07:00"])
    labels = pd.DataFrame({"start": starts, "species": "orca"})
    labels.attrs = {"source": "hers.csv"}
    kept, (problem,) = clicks.labels_of_hours(labels, effort)
    assert kept["start"].tolist() == [starts[0]] and "did not record at" in problem.what
    events = clicks.with_labels(clicks.hourly_events(found), kept)
    assert events["species"].to_numpy().tolist() == ["", ""]
