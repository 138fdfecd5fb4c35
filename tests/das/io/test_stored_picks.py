"""No result depends on how the picks are cut into pieces."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.cluster import DBSCAN

from cetalab import das
from cetalab.das.io import stored_picks
from cetalab.das.io.pick_files import load_picks
from cetalab.das.io.stored_picks import in_stretches, store
from cetalab.das.notes import clustering
from cetalab.das.picking.pick_table import median_of_counts
from cetalab.das.picking.rules import apply_rules, apply_rules_in_turn
from cetalab.io.pieces import long_text

START = pd.Timestamp("2021-11-04 02:00")


def cut(picks, edges_s):
    return store(piece for _, piece in picks.groupby(np.digitize(picks["time_s"], edges_s)))


def scattered(rng, n, seconds, length_m):
    time_s = np.sort(rng.uniform(0, seconds, n)).round(2)
    return pd.DataFrame(
        {"time_s": time_s, "distance_m": 10.0 * rng.integers(length_m / 10, size=n)}
    )


@pytest.fixture(scope="module")
def both(picks):
    """Three records, the last on other channels: whole, and cut through the middle of notes."""
    last = picks.assign(time_s=picks["time_s"] + 300, distance_m=picks["distance_m"] + 7)
    records = [picks, picks.assign(time_s=picks["time_s"] + 100), last]
    whole = pd.concat([each.assign(gaps_before=n) for n, each in enumerate(records)])
    whole = whole.reset_index(drop=True)
    edges_s = np.sort(np.random.default_rng(0).choice(whole["time_s"], 5))
    return whole, cut(whole, np.sort([*edges_s, edges_s[0] + 0.1]))


@pytest.fixture(scope="module")
def with_notes(both, scene):
    return [das.associate(picks, scene.cable) for picks in both]


def test_both_methods_find_the_same_notes(both, with_notes):
    assert len(both[1].spans_s) == 7
    whole, stored = with_notes
    assert whole["note"].max() >= 15
    assert_frame_equal(stored.read(), whole)
    whole, stored = (das.associate(picks, method="paper") for picks in both)
    assert_frame_equal(stored.read(), whole)


def test_every_table_of_notes_is_the_same(with_notes, scene):
    def tables(picks):
        described = das.describe_notes(picks)
        names = das.apply_labels(picks, described, None, start=START).notes["name"]
        moved = names[4].replace(" m", ".5 m")
        labels = pd.DataFrame({"name": [names[2], moved], "label": ["noise", "orca"]})
        reviewed = das.apply_labels(picks, described, labels, start=START)
        notes = reviewed.notes.assign(song=das.link_songs(reviewed.notes))
        assert notes.at[4, "type"] == "orca" and 2 not in notes.index
        yield notes
        yield das.describe_notes(reviewed.picks)
        yield das.note_intervals(reviewed.picks, notes)
        yield das.agreement(picks)
        yield das.band_rule_losses(picks)
        yield das.score_songs(picks, scene.arrivals())
        yield das.fullest_note(picks).reset_index(drop=True)
        yield das.typical_note(picks, described, scene.cable).reset_index(drop=True)
        yield das.locate(picks, scene.cable, method="paper", grid=das.Grid(step_m=500))
        early = picks.pipe(lambda some: some[some["time_s"] < 60])
        yield das.locate(early, scene.cable, second=(picks, scene.cable))

    for whole, stored in zip(*map(tables, with_notes), strict=True):
        assert len(whole)
        assert_frame_equal(stored, whole)


@pytest.mark.parametrize("seed", range(3))
def test_clusters_are_those_of_one_dbscan_even_where_they_outlast_the_overlap(seed, monkeypatch):
    monkeypatch.setattr(clustering, "OVERLAP_S", 0)
    rng = np.random.default_rng(seed)
    picks = scattered(rng, 1100, 60, 1000)
    found = das.find_clusters(cut(picks, np.sort(rng.uniform(0, 60, 12)))).read()["cluster"]
    dbscan = DBSCAN(500, min_samples=5).fit(picks.to_numpy() * [1500, 1])
    cores = dbscan.core_sample_indices_
    assert picks["time_s"].groupby(dbscan.labels_).agg(np.ptp).drop(-1).max() > 5
    assert (found[cores] == dbscan.labels_[cores]).all()
    assert ((found == -1) == (dbscan.labels_ == -1)).all()


def test_picks_in_any_order_are_sorted_and_a_stripe_may_lie_on_an_edge(monkeypatch):
    monkeypatch.setattr(stored_picks, "PIECE_ROWS", 300)
    picks = scattered(np.random.default_rng(1), 1500, 10, 20_000)
    shuffled = picks.sample(frac=1, random_state=0)
    rows = store(shuffled[start::3] for start in range(3))
    assert len(list(in_stretches(rows))) == 5
    whole = apply_rules(picks, band_rule=False)
    assert 0.2 < whole["in_stripe"].mean() < 0.8
    assert_frame_equal(apply_rules_in_turn(rows, band_rule=False).read(), whole)


@pytest.mark.parametrize("clock", [["time_utc"], ["time_s", "time_utc"]])
def test_a_long_table_in_any_order_is_read_as_a_short_one(clock, scene, monkeypatch, tmp_path):
    marks = das.with_time_utc(scene.arrivals()[::8], START)[[*clock, "distance_m", "note"]]
    marks["note"] = "call " + marks["note"].astype(str)
    marks = marks.sample(frac=1, random_state=0)
    pd.concat([marks, marks[:3]]).to_csv(tmp_path / "marks.csv", index=False)
    whole = load_picks(tmp_path / "marks.csv", with_notes=True)
    monkeypatch.setattr(long_text, "PIECE_BYTES", 1500)
    monkeypatch.setattr(stored_picks, "PIECE_ROWS", 30)
    monkeypatch.setattr(stored_picks, "SAMPLES_PER_PIECE", 10)
    long = load_picks(tmp_path / "marks.csv", with_notes=True)
    assert len(long.rows.spans_s) > 1 and len(long.rows) == len(marks)
    assert (long.start, long.problems) == (whole.start, whole.problems)
    assert_frame_equal(long.picks, whole.picks)
    assert long.stored.read()["time_s"].is_monotonic_increasing


@pytest.mark.parametrize("n", [1, 2, 51, 400])
def test_the_median_of_counts_is_that_of_the_values(n):
    values = pd.Series(np.random.default_rng(n).integers(20, size=n))
    assert median_of_counts(values.value_counts()) == values.median()


@pytest.mark.parametrize("written", ["%d/%m/%Y %H:%M:%S.%f", "%m/%d/%Y %H:%M:%S.%f"])
def test_a_long_table_has_one_order_of_day_and_month(written, monkeypatch, tmp_path):
    """Only its last rows, of the 13th, show which it is."""
    times = pd.date_range("2021-11-12 23:58:00.25", periods=150, freq="s")
    table = pd.DataFrame({"time_utc": times.strftime(written), "distance_m": np.arange(150) * 10})
    table.to_csv(tmp_path / "picks.csv", index=False)
    monkeypatch.setattr(long_text, "PIECE_BYTES", 1500)
    given = load_picks(tmp_path / "picks.csv")
    assert given.start == pd.Timestamp("2021-11-12 23:58")
    np.testing.assert_allclose(given.picks["time_s"], np.arange(150) + 0.25)
