from itertools import product

import numpy as np
import pandas as pd
import pytest

from cetalab import InputError, das
from cetalab.das.extras.curves import assignment, kernels
from cetalab.das.io import published


def note(number, apex_m, range_m, emitted_s, *, spacing_m=10, span_m=(0, 16_000)):
    rng = np.random.default_rng(number)
    d = np.arange(*span_m, spacing_m)
    d = d[rng.random(len(d)) < 0.7]
    t = emitted_s + np.hypot(d - apex_m, range_m) / 1500 + rng.normal(0, 0.05, len(d))
    return pd.DataFrame({"note": number, "time_s": t, "distance_m": d})


@pytest.mark.parametrize(
    ("spacing_m", "lag_s", "origin_s"),
    [
        *product([4, 10, 50], [-1, -0.5, 0, 0.5, 1], [0, 1.7e9]),
        (10, 0.15625, 0),  # in these two, the arm beyond the crossing is found before its apex
        (4, 0.8, 0),
    ],
)
def test_crossing_notes_are_parted_at_any_spacing_and_origin(spacing_m, lag_s, origin_s):
    truth = pd.concat(
        [
            note(0, 4000, 800, origin_s + 20, spacing_m=spacing_m),
            note(1, 12_000, 1500, origin_s + 20 + lag_s, spacing_m=spacing_m),
        ]
    )
    found = das.associate(truth.drop(columns="note"))["note"].to_numpy()
    assert set(found) - {-1} == {0, 1}
    assert max((found == truth["note"]).mean(), (found == 1 - truth["note"]).mean()) > 0.9


def test_a_note_with_one_arm_is_found_and_a_stripe_is_not():
    arm = note(0, -3000, 2000, 20, span_m=(0, 6000))
    stripe = pd.DataFrame({"note": -1, "time_s": 40.0, "distance_m": np.arange(0, 16_000, 10)})
    picks = pd.concat([arm, stripe])
    assert (das.associate(picks)["note"] == picks["note"]).all()


def test_a_lone_arm_does_not_take_the_tail_of_a_note_that_it_crosses():
    wide = note(0, 5000, 800, 20, spacing_m=20, span_m=(0, 29_000))
    beyond_m = (wide["distance_m"] - 19_000).clip(lower=0)
    wide["time_s"] -= 0.3 * beyond_m / 1500  # the cable bends, and nobody gave its route
    crossed_s = np.interp(21_000, wide["distance_m"], wide["time_s"])
    arm = note(1, 21_000, 0, crossed_s, spacing_m=20, span_m=(11_000, 21_000))
    truth = pd.concat([wide, arm], ignore_index=True)
    found = das.associate(truth.drop(columns="note"))
    assert (found["note"] == truth["note"]).mean() > 0.95
    cable = das.simulate_cable(length_m=29_000, bend_deg=0)
    assert das.locate(found, cable)["note"].tolist() == [0]


@pytest.mark.parametrize(("late_s", "n_notes"), [(0, 1), (5, 2)])
def test_arms_beside_a_deaf_stretch_are_one_note_if_one_place_explains_both(late_s, n_notes):
    far = note(0, 20_000, 6000, 20, spacing_m=20, span_m=(0, 40_000))
    far = far[(far["distance_m"] - 20_000).abs() > 6000]
    far.loc[far["distance_m"] > 20_000, "time_s"] += late_s
    assert das.in_notes(das.associate(far))["note"].nunique() == n_notes


def test_notes_across_the_searchs_steps_are_found_once():
    picks = pd.concat([note(k, 3000, 800, 11.8 * k) for k in range(24)])
    assert (das.associate(picks)["note"] == picks["note"]).mean() > 0.99


def test_the_cache_serves_only_the_same_picks_and_survives_damage(tmp_path, monkeypatch):
    picks = pd.concat([note(k, 3000, 800, 15 * k, span_m=(0, 6000)) for k in range(2)])
    first = das.associate(picks, cache=tmp_path)
    (entry,) = tmp_path.glob("*.zip")
    entry.write_bytes(b"damaged")
    assert das.associate(picks, cache=tmp_path).equals(first)
    assert das.associate(picks.assign(time_s=5.0), cache=tmp_path)["note"].max() == -1
    monkeypatch.setattr(assignment, "_search", None)
    assert das.associate(picks, cache=tmp_path).equals(first)


def test_an_impossible_span_is_refused():
    with pytest.raises(InputError, match="limit"):
        das.associate(pd.DataFrame({"time_s": 0.0, "distance_m": np.arange(9) * 1e6}))


def test_real_notes_are_found_and_shifted_channels_give_none(reference):
    scores = []
    rng = np.random.default_rng(0)
    for name in published.OOI_CABLES:
        picks, marked, cable = published.ooi_picks(reference / "das", name)
        scores.append(das.score(das.associate(picks, cable), marked))
        channel = pd.factorize(picks["distance_m"])[0]
        picks["time_s"] = (picks["time_s"] + rng.uniform(0, 70, channel.max() + 1)[channel]) % 70
        assert (das.associate(picks, cable)["note"] == -1).all()
    found, reported = (sum(each[name] for each in scores) for name in ("found", "reported"))
    assert found == 22 and found >= 0.7 * reported


def test_no_real_note_is_put_where_no_whale_sang(reference):
    picks, _, cable = published.ooi_picks(reference / "das", "south")
    marked = published.ooi_arrivals(reference / "das")["south"].picks
    singers = das.locate(marked, cable)[["x_m", "y_m"]].to_numpy()
    for route in (cable, None):
        places = das.locate(das.associate(picks, route), cable)[["x_m", "y_m"]].to_numpy()
        assert len(places) >= 10
        assert np.linalg.norm(places[:, None] - singers, axis=2).min(axis=1).max() < 3000


def test_two_songs_stay_apart_where_two_notes_lie_along_one_curve():
    near = [note(k, 5000, 500, 20 + 12 * k, span_m=(2800, 7200)) for k in range(7)]
    far = [note(7 + k, 8000, 1000, 25.8 + 15 * k, span_m=(5800, 10_500)) for k in range(5)]
    truth = pd.concat(near + far)
    scores = das.score(das.associate(truth), truth)
    assert scores["found"] == scores["reported"] == 12


def test_the_real_estepona_note_is_one_note(reference):
    found = das.associate(pd.read_csv(reference / "das/estepona/note_picks.csv"))["note"]
    assert found.max() == 0 and (found == 0).mean() > 0.9


GRID_M = np.arange(0, 6000, 10.0)
UNEVEN_M = np.random.default_rng(0).uniform(0, 6000, 600)
OFF_ANY_GRID = {
    "to the millimetre": lambda rng, number: GRID_M + rng.normal(0, 0.001, 600),
    "marked by eye": lambda rng, number: rng.uniform(0, 6000, 40),
    "uneven channels": lambda rng, number: rng.choice(UNEVEN_M, 300, replace=False),
    "two grids": lambda rng, number: GRID_M + 0.3 * (number % 2),
}


def song_at(distances_of):
    rng = np.random.default_rng(0)
    notes = []
    for number in range(6):
        distance_m = distances_of(rng, number)
        time_s = 20 + 12 * number + np.hypot(distance_m - 3000, 800) / 1500
        time_s += rng.normal(0, 0.05, len(time_s))
        notes.append(pd.DataFrame({"note": number, "time_s": time_s, "distance_m": distance_m}))
    return pd.concat(notes, ignore_index=True)


@pytest.mark.parametrize("kind", OFF_ANY_GRID)
def test_picks_on_no_regular_grid_give_their_notes(kind):
    truth = song_at(OFF_ANY_GRID[kind])
    found = das.associate(truth.drop(columns="note"))
    assert (found["note"] == truth["note"]).mean() > 0.95
    assert "notes" not in found.attrs


def test_scattered_picks_on_no_grid_give_no_note_and_a_reason():
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.uniform(0, [100, 6000], (3000, 2)), columns=["time_s", "distance_m"])
    found = das.associate(noise)
    assert (found["note"] == -1).all()
    assert "No arrival curve" in found.attrs["notes"][0]


def test_picks_too_sparse_for_their_grid_say_what_to_do_and_that_works():
    truth = song_at(lambda rng, number: rng.uniform(0, 6000, 200).round())
    (why,) = das.associate(truth).attrs["notes"]
    assert "1 m apart" in why and "round the distances" in why
    assert das.associate(truth.round({"distance_m": -1}))["note"].max() == 5
    assert "3 channel(s)" in das.associate(truth[:3]).attrs["notes"][0]


@pytest.mark.parametrize(("shift_m", "stride"), [(0.3, 1), (0, 4)])
def test_a_change_of_channels_between_records_costs_no_note(picks, shift_m, stride):
    later = picks[picks["distance_m"] % (20 * stride) == 0].assign(gaps_before=1)
    later = later.assign(time_s=later["time_s"] + 500, distance_m=later["distance_m"] + shift_m)
    n_apart = [das.associate(each)["note"].max() + 1 for each in (picks, later)]
    both = das.associate(pd.concat([picks, later], ignore_index=True)).query("note >= 0")
    assert min(n_apart) > 3
    assert both.groupby("gaps_before")["note"].nunique().tolist() == n_apart
    assert both["note"].unique().tolist() == list(range(sum(n_apart)))


@pytest.mark.parametrize("seed", range(8))
def test_the_scan_gives_the_best_unbroken_sum_along_each_curve(seed):
    """Against every part of every curve, on images with silent stretches and of any length."""
    rng = np.random.default_rng(seed)
    n = rng.integers(2, 25)
    n_ticks = rng.integers(5, 200)
    image = rng.integers(0, 30, (n, n_ticks), np.int16) * (rng.random((n, n_ticks)) < 0.2)
    image[rng.random(n) < 0.5] = 0
    miss = rng.uniform(0.1, 0.7, n)
    route = np.array([300.0 * np.arange(n), np.zeros(n), np.zeros(n), np.ones(n), np.zeros(n)])
    places = rng.uniform(-3000, 9000, (3, 4, 2))

    expected = np.empty((3, 4, n_ticks))
    for place in np.ndindex(3, 4):
        x_m, y_m = places[place]
        range_m = np.sqrt((route[0] - x_m) ** 2 + y_m**2 + 1)
        delays = np.round((range_m - range_m.min()) / 1500 / kernels.TICK_S).astype(int)
        exposure = np.clip(2.5 * (((route[0] - x_m) / range_m) ** 2 - 0.3), 0.1, 1)
        padded = np.pad(image, [(0, 0), (0, delays.max())])
        gains = np.take_along_axis(padded, delays[:, None] + np.arange(n_ticks), axis=1)
        net = gains - np.round(kernels.UNITS * miss * exposure)[:, None]
        sums = np.vstack([np.zeros(n_ticks), net.cumsum(axis=0)])
        expected[place] = (sums - np.minimum.accumulate(sums)).max(axis=0) / kernels.UNITS

    score, which = kernels.scan(image, route, miss, places)
    np.testing.assert_array_equal(score, expected.max(axis=1))
    np.testing.assert_array_equal(which, expected.argmax(axis=1))
