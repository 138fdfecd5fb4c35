import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cetalab import InputError, das
from cetalab.das import published


def note(number, apex_m, range_m, emitted_s, *, spacing_m=10, span_m=(0, 16_000)):
    rng, d = np.random.default_rng(number), np.arange(*span_m, spacing_m)
    d = d[rng.random(len(d)) < 0.7]
    t = emitted_s + np.hypot(d - apex_m, range_m) / 1500 + rng.normal(0, 0.05, len(d))
    return pd.DataFrame({"note": number, "time_s": t, "distance_m": d})


@settings(max_examples=10)
@given(st.sampled_from([4, 10, 50]), st.floats(-1, 1), st.sampled_from([0, 1.7e9]))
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


def test_notes_across_the_searchs_steps_are_found_once():
    picks = pd.concat([note(k, 3000, 800, 11.8 * k) for k in range(24)])
    assert (das.associate(picks)["note"] == picks["note"]).mean() > 0.99


def test_an_impossible_span_is_refused():
    with pytest.raises(InputError, match="limit"):
        das.associate(pd.DataFrame({"time_s": 0.0, "distance_m": np.arange(9) * 1e6}))


def test_real_notes_are_found_and_shifted_channels_give_none(reference):
    scores, rng = [], np.random.default_rng(0)
    for name in published.OOI_CABLES:
        picks, marked = published.ooi_picks(reference / "das", name)
        cable = published.ooi_cable(reference / "das", name)
        scores.append(das.score(das.associate(picks, cable), marked))
        channel = pd.factorize(picks["distance_m"])[0]
        picks["time_s"] = (picks["time_s"] + rng.uniform(0, 70, channel.max() + 1)[channel]) % 70
        assert (das.associate(picks, cable)["note"] == -1).all()
    found, reported = (sum(each[name] for each in scores) for name in ("found", "reported"))
    assert found >= 20 and found >= 0.6 * reported


def test_two_songs_stay_apart_where_two_notes_lie_along_one_curve():
    near = [note(k, 5000, 500, 20 + 12 * k, span_m=(2800, 7200)) for k in range(7)]
    far = [note(7 + k, 8000, 1000, 25.8 + 15 * k, span_m=(5800, 10_500)) for k in range(5)]
    truth = pd.concat(near + far)
    scores = das.score(das.associate(truth), truth)
    assert scores["found"] == scores["reported"] == 12


def test_the_real_estepona_note_is_one_note(reference):
    found = das.associate(pd.read_csv(reference / "das/estepona/note_picks.csv"))["note"]
    assert found.max() == 0 and (found == 0).mean() > 0.9
