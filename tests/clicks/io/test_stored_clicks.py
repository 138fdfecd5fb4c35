"""Clicks on disk: the same however the work was cut, and read only where they are needed."""

import numpy as np
import pandas as pd
import pytest
import soundfile

from cetalab import audio, clicks
from cetalab.clicks.detection import sums
from cetalab.compute import cache

RATE = 96_000
HOURS = pd.to_datetime(["2019-10-01 00:00", "2019-10-01 01:00"])


@pytest.fixture(scope="module")
def inventory(tmp_path_factory):
    """Five seconds across 01:00, with 200 clicks a second but for a pause from 1 to 2 s."""
    t = np.arange(5 * RATE) / RATE
    pulses = np.exp(-(((t % 0.005 - 0.0025) / 60e-6) ** 2)) * np.cos(2 * np.pi * 35_000 * t)
    sound = 0.1 * pulses * ((t > 0.2) & (t < 1) | (t > 2))
    sound += 1e-3 * np.random.default_rng(0).standard_normal(len(t))
    folder = tmp_path_factory.mktemp("bay")
    soundfile.write(folder / "20191001_005957.wav", sound, RATE)
    return audio.take_inventory(folder)


@pytest.fixture(scope="module")
def whole(inventory):
    return clicks.detect_all(inventory)


@pytest.fixture(scope="module")
def in_pieces(inventory, tmp_path_factory):
    return clicks.detect_all(inventory, span_s=0.45, cache=tmp_path_factory.mktemp("cache"))


def test_no_result_depends_on_the_pieces(whole, in_pieces):
    assert len(whole.on_disk.stored) == 1 and len(in_pieces.on_disk.stored) > 8
    for name in ("clicks", "sums", "examples"):
        pd.testing.assert_frame_equal(getattr(in_pieces, name), getattr(whole, name))
    assert in_pieces.sums["n"].tolist() == [360, 360, 400, 400]
    assert in_pieces.examples["start"].value_counts().tolist() == [150, 150]


def test_an_interval_reaches_back_over_spans_without_a_click(in_pieces):
    expected_s = [np.nan, *[0.005] * 159, 1.005, *[0.005] * 599]
    assert in_pieces.clicks["ici_s"].tolist() == pytest.approx(expected_s, abs=1e-4, nan_ok=True)


def test_an_event_reads_only_the_pieces_that_hold_it(in_pieces, monkeypatch):
    paths = set()
    load = cache.load
    monkeypatch.setattr(cache, "load", lambda path, *more: paths.add(path) or load(path, *more))
    own = in_pieces.stored.of_event(in_pieces.sites[0], HOURS[1], ["snr_db"])
    assert len(own) == 400 and own["time"].min() >= HOURS[1]
    assert len(paths) == 5  # spans of five cells, or 0.427 s, from 2.99 s to the end


def test_the_draw_from_the_draws_of_parts_is_the_draw_from_the_whole():
    rng = np.random.default_rng(0)
    for _ in range(30):
        times = np.sort(rng.integers(10**12, size=rng.integers(1, 2000))).astype("M8[ns]")
        parts = np.split(times, np.sort(rng.integers(len(times), size=4)))
        shortlist = np.concatenate([part[sums.drawn(part)] for part in parts])
        assert shortlist[sums.drawn(shortlist)].tolist() == times[sums.drawn(times)].tolist()


def test_examples_are_spread_over_their_event():
    times = (5_000_000 * np.arange(100_000)).astype("M8[ns]")
    per_quarter = np.bincount(sums.drawn(times) // 25_000)
    assert per_quarter.tolist() == pytest.approx([37.5] * 4, abs=16)  # three standard deviations


def test_exports_in_pieces_hold_the_rows_of_the_whole(inventory, whole, in_pieces, monkeypatch):
    pieces = pd.concat(clicks.click_table_pieces(in_pieces, inventory), ignore_index=True)
    pd.testing.assert_frame_equal(pieces, clicks.click_table(whole, inventory))

    monkeypatch.setattr("cetalab.io.raven.MOST_SELECTIONS", 500)
    ((site, text),) = clicks.raven_tables(whole, inventory).items()
    files = dict(clicks.raven_files(in_pieces, inventory))
    assert list(files) == [f"{site}.Table.{number}.selections.txt" for number in (1, 2)]

    def boxes(text):
        return [line.split("\t")[1:] for line in text.splitlines()[1:]]

    assert [box for each in files.values() for box in boxes(each)] == boxes(text)


def test_no_click_gives_the_same_columns(whole, sound_file):
    nothing = clicks.detect_all(sound_file(clicks.simulate_audio([], seconds=0.5)[0]))
    assert nothing.clicks.empty and nothing.sums.empty and nothing.examples.empty
    assert nothing.clicks.dtypes.to_dict() == whole.clicks.dtypes.to_dict()
    assert nothing.on_disk.columns == whole.on_disk.columns
