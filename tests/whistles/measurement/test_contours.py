"""Contours on disk give the results of those in memory, and a period takes its own whistles."""

import zipfile

import numpy as np
import pandas as pd
import pytest

from cetalab import InputError, presence, whistles
from cetalab.io.pieces import sizes
from cetalab.whistles.review.decisions import places_of

NOON = "2019-08-06 12:00"


@pytest.fixture
def folder(record, sweep):
    """Whistles begin 1, 4, 61 and 64 s after noon."""
    for seed, name in enumerate(["bay/20190806_120000.wav", "bay/20190806_120100.wav"]):
        path = record(name, np.concatenate([sweep(seed=seed), sweep(8000, seed=seed + 2)]))
    return path.parents[1]


def measured(contours, source):
    table = whistles.measure_all(contours, source, resolution=whistles.Resolution())
    return whistles.with_times(table, source)


def test_every_step_gives_the_same_from_disk_a_file_at_a_time(folder, write, monkeypatch):
    source = whistles.load_recordings(folder)
    in_memory, _ = whistles.trace_all(source)
    on_disk, _ = whistles.trace_all(source, on_disk=True)
    monkeypatch.setattr(sizes.gathered, "__defaults__", (1,))
    points = "".join(f"{ms},1234\n" for ms in range(4000, 4600, 10))
    mended = write(
        "Time [ms],Peak Frequency [Hz]\n" + points, "mended/sel_bay 20190806_120100_2_ROCCA.csv"
    )
    place = places_of(in_memory, source).iloc[0]
    decisions = write(f'place,class,model_call,sample\n"{place}",noise,,\n')
    results = []
    for contours in (in_memory, on_disk):
        corrected, _ = whistles.with_corrections(contours, mended.parent, files=source.data)
        checked = whistles.with_decisions(corrected, decisions, source)
        items = whistles.whistles_to_review(corrected, source, checked).items
        results.append((measured(checked.contours, source), items))
    for expected, found in zip(*results, strict=True):
        pd.testing.assert_frame_equal(found, expected)
    assert results[1][0]["FREQMEAN"].tolist() == pytest.approx([8500, 6500, 1234], abs=50)


def test_long_exports_come_in_pieces_that_hold_every_whistle_once(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("cetalab.whistles.io.contour_files.MOST_IN_A_ZIP", 3)
    monkeypatch.setattr("cetalab.io.raven.MOST_SELECTIONS", 3)
    source = whistles.load_recordings(folder)
    contours, _ = whistles.trace_all(source, on_disk=True)
    whistles.write_contour_zips(contours, tmp_path.joinpath)
    for name, n_files in {"contours.zip": 3, "contours_002.zip": 1}.items():
        with zipfile.ZipFile(tmp_path / name) as archive:
            assert len(archive.namelist()) == n_files
    (tables := tmp_path / "tables").mkdir()
    for name, text in whistles.raven_files(measured(contours, source), source):
        (tables / name).write_text(text)
    assert (tables / "bay.Table.2.selections.txt").read_text().count("\n") == 2
    boxes = whistles.load_recordings(folder, selections=tables).given["selections"]
    assert boxes["begin_s"].tolist() == pytest.approx([1, 4, 1, 4], abs=0.03)
    late = whistles.load_recordings(folder, selections=tables, start=f"{NOON}:03")
    assert late.given["selections"].index.equals(boxes.index[1:])


def test_a_period_has_the_whistles_that_begin_in_it_and_only_its_own_effort(folder):
    period = {"start": f"{NOON}:01.3", "end": "2019-08-06 12:01:01.3", "utc_offset_h": 0}
    source = whistles.load_recordings(folder, **period)
    contours, problems = whistles.trace_all(source)
    table = measured(contours, source)
    after_noon_s = (table["time_utc"] - pd.Timestamp(NOON)).dt.total_seconds()
    assert after_noon_s.tolist() == pytest.approx([4, 61], abs=0.03)
    assert table["encounter_s"].tolist() == pytest.approx([2.7, 5.7], abs=0.03)
    assert table["DURATION"].min() > 0.55  # the one that outlasts the period is whole
    days = presence.by_day(whistles.tally_presence(table, source, problems))
    assert days["share"].item() == 1
    assert whistles.tally_presence(table, source, [])["recorded_s"].sum() == pytest.approx(6)
    assert len(whistles.load_recordings(folder, start=f"{NOON}:06").data) == 1
    with pytest.raises(InputError, match="Nothing was recorded"):
        whistles.load_recordings(folder, start=f"{NOON}:06", end="2019-08-06 12:01")


@pytest.mark.parametrize("start", [f"{NOON}:01.2", f"{NOON}:03", "2019-08-06 12:01"])
def test_corrections_and_decisions_of_another_period_are_passed_over(folder, write, start):
    """The first period begins after the whistle does, but before its middle."""
    points = "".join(f"{ms},1234\n" for ms in range(1000, 1600, 10))
    mended = write(
        "Time [ms],Peak Frequency [Hz]\n" + points, "mended/sel_bay 20190806_120000_1_ROCCA.csv"
    )
    place = "bay 20190806_120000 at 1.300 s, 7500 Hz"
    decisions = write(f'place,class,model_call,sample\n"{place}",noise,,\n')
    source = whistles.load_recordings(folder, start=start)
    traced, _ = whistles.trace_all(source)
    corrected, problems = whistles.with_corrections(
        traced, mended.parent, files=source.data, elsewhen=source.given["elsewhen"]
    )
    checked = whistles.with_decisions(corrected, decisions, source)
    assert problems == checked.problems == []
    pd.testing.assert_frame_equal(checked.contours, traced)


@pytest.mark.parametrize(
    "place",
    ["bay 20190806_120100 at 2.500 s, 7500 Hz", "sea at 2.500 s, 7500 Hz", "by the buoy"],
)
def test_a_decision_on_no_contour_is_reported_within_a_period_too(folder, write, place):
    decisions = write(f'place,class,model_call,sample\n"{place}",noise,,\n')
    source = whistles.load_recordings(folder, start=f"{NOON}:03")
    (problem,) = whistles.with_decisions(whistles.trace_all(source)[0], decisions, source).problems
    assert problem.what == f"Line 2: there is no contour in {place}."
