"""Presence is a share of recorded time, worked out here by hand."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cetalab import presence
from cetalab.plotting import captions
from cetalab.presence.shares import night_share

DAY = pd.Timestamp("2020-03-20")


def at(hours):
    return DAY + pd.to_timedelta(hours, "h")


def site(clock="UTC", **known):
    about = {"latitude": np.nan, "longitude": np.nan, "utc_offset_h": np.nan} | known
    return pd.DataFrame(about | {"clock": clock}, ["bay"])


def tallied(stretches, heard_h, sites, minutes=60, classes="whale"):
    starts_h, lengths_h = np.transpose(stretches)
    effort = pd.DataFrame({"site": "bay", "start": at(starts_h), "seconds": 3600.0 * lengths_h})
    heard = pd.DataFrame({"site": "bay", "time": at(heard_h), "class": classes})
    return presence.tally(effort, heard, sites, minutes=minutes)


def test_a_share_is_of_recorded_time_and_an_unrecorded_day_has_none():
    hours = tallied([(0, 4), (48, 0.5), (49, 1)], [1.2, 1.7, 48.1], site())
    np.testing.assert_allclose(presence.by_day(hours)["share"], [1 / 4, np.nan, 0.5 / 1.5])
    by_hour = presence.by_hour(hours).set_index("hour")["share"]
    assert by_hour.dropna().to_dict() == pytest.approx({0: 0.5 / 1.5, 1: 0.5, 2: 0, 3: 0})
    assert len(by_hour) == 24


def test_a_period_is_shared_between_the_local_hours_that_it_spans():
    hours = tallied([(18, 2)], [18.1], site(utc_offset_h=5.5)).query("recorded_s > 0")
    assert hours["hour"].tolist() == at([23, 24, 25]).tolist()
    assert hours["present_s"].tolist() == [1800, 1800, 0]
    assert set(hours["zone"]) == {"UTC+5.5"}


@given(
    st.lists(st.tuples(st.integers(1, 3000), st.integers(1, 500)), min_size=1, max_size=4),
    st.sampled_from([1, 10, 60, 360]),
    st.sampled_from([0, -3.5, 12.75]),
)
def test_no_second_is_lost_or_counted_twice(gaps_and_lengths, minutes, offset_h):
    gaps, lengths = np.transpose(gaps_and_lengths)
    starts = np.cumsum(gaps + lengths) - lengths
    recorded = np.concatenate(
        [np.arange(n) + start for start, n in zip(starts, lengths, strict=True)]
    )
    heard = recorded[::97]
    stretches = np.transpose([starts, lengths]) / 60
    hours = tallied(stretches, (heard + 0.5) / 60, site(utc_offset_h=offset_h), minutes)
    n_present = np.isin(recorded // minutes, heard // minutes).sum()
    for table in presence.by_day(hours), presence.by_hour(hours):
        assert table["recorded_s"].sum() == pytest.approx(60 * len(recorded))
        assert table["present_s"].sum() == pytest.approx(60 * n_present, abs=0.01)


@pytest.mark.parametrize(
    ("day", "latitude", "night_h"),
    [("2020-12-21", 76, 24), ("2020-06-21", 76, 0), ("2020-03-20", 0, 12 - 2 * 0.833 / 15)],
)
def test_the_polar_night_the_midnight_sun_and_an_equinox(day, latitude, night_h):
    hours = pd.date_range(day, periods=24, freq="h")
    assert night_share(hours, latitude, -60).sum() == pytest.approx(night_h, abs=0.02)


def test_night_falls_at_the_sites_own_hours():
    hours = tallied([(10, 24)], [], site(latitude=0, longitude=210, utc_offset_h=-10))
    night = presence.by_hour(hours).set_index("hour")["night"]
    assert (night[[0, 5, 19, 23]] == 1).all() and (night[7:18] == 0).all()


def test_an_unknown_zone_has_no_night_and_an_undated_site_no_presence():
    hours = tallied([(0, 1)], [0.5], site("recorder", latitude=0, longitude=0))
    assert hours["night"].isna().all() and set(hours["zone"]) == {"the recorder's clock"}
    assert tallied([(0, 1)], [0.5], site("undated")) is None
    assert presence.plot_presence(None) is None


def test_a_clock_that_was_reset_does_not_fill_decades():
    assert len(tallied([(-50 * 8760, 1), (0, 1)], [0.5], site())) == 48


def test_the_figure_stacks_classes_and_hatches_what_was_not_recorded():
    hours = tallied([(0, 4), (48, 1)], [0, 1, 2], site(), classes=["_a", "b", "b"])
    figure = presence.plot_presence(hours)
    hatched, both, first = (patch.get_data().values for patch in figure.axes[0].patches)
    assert (hatched > 0).tolist() == [False, True, False]
    assert both.tolist() == [0.75, 0, 0] and first.tolist() == [0.25, 0, 0]
    assert [text.get_text() for text in figure.legends[0].texts] == ["_a", "b", "not recorded"]
    plt.close(figure)


@pytest.mark.parametrize("place", [{}, {"latitude": 60, "longitude": 0}])
def test_the_key_and_the_caption_speak_of_night_only_where_it_is_drawn(place):
    figure = presence.plot_presence(tallied([(0, 24)], [0.5], site(**place)))
    key = " ".join(text.get_text() for text in figure.legends[0].texts)
    assert ("night" in key) == ("night" in captions.explanation(figure)) == bool(place)
    plt.close(figure)
