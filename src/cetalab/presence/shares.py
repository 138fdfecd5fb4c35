"""Presence by day and by hour of day."""

import numpy as np
import pandas as pd

from cetalab.io import inventory
from cetalab.presence.effort import cut
from cetalab.presence.sun import SUNSET_DEG, elevation_deg

HOUR = pd.Timedelta(hours=1)
LONGEST_DAYS = 3660  # from a site's first recording to its last


def tally(
    effort: pd.DataFrame, heard: pd.DataFrame, sites: pd.DataFrame, *, minutes: int
) -> pd.DataFrame | None:
    """For each site, class and clock hour: the seconds recorded, and those with that class.

    Time is counted in periods, and all the recorded time of a period in which a class was heard
    counts as present. Every hour from a site's first day to its last has a row, recorded or not.

    Parameters
    ----------
    effort
        The ``site``, ``start`` and ``seconds`` of each stretch that was listened to.
    heard
        The ``site``, ``time`` and ``class`` of each detection. A class that was sought and never
        heard gets its rows too, if it is among the column's categories.
    sites
        From an inventory's ``site_table()``. A site's hours are those of its ``utc_offset_h``, and
        with a position they get the share that was ``night``. An undated site is left out.
    minutes
        The length of a period.

    Returns
    -------
    hours
        ``site``, ``class``, ``hour``, the name of its ``zone``, ``recorded_s``, ``present_s`` and
        ``night``. None if no site has a date.
    """
    length = pd.Timedelta(minutes=minutes)
    classes = heard["class"].astype("category").cat.categories
    periods = heard.assign(period=heard["time"].dt.floor(length))[["site", "period", "class"]]
    parts = []
    for name, stretches in effort.groupby("site"):
        site = sites.loc[name]
        if site["clock"] != inventory.UNDATED:
            pieces = cut(stretches[["start", "seconds"]], length)
            own = periods[periods["site"] == name].drop_duplicates()
            parts.append(_hours_of(site, pieces, own, classes).assign(site=name))
    if not parts:
        return None
    columns = ["site", "class", "hour", "zone", "recorded_s", "present_s", "night"]
    return pd.concat(parts, ignore_index=True)[columns]


def by_day(hours: pd.DataFrame | None) -> pd.DataFrame | None:
    """For each site, class and ``day``: the ``share`` of recorded time with that class.

    The share is NaN on a day that was not recorded. ``night`` is the share of the whole day with
    the sun below the horizon: 1 in the polar night, and 0 under the midnight sun.

    Parameters
    ----------
    hours
        From `tally`.
    """
    if hours is None:
        return None
    return _shares(hours, hours["hour"].dt.normalize().rename("day"))


def by_hour(hours: pd.DataFrame | None) -> pd.DataFrame | None:
    """For each site, class and ``hour`` of the day: the ``share`` of recorded time with that class.

    The share is NaN for an hour that was never recorded. ``night`` is the share of that hour which
    was dark, on the days that have any recording.

    Parameters
    ----------
    hours
        From `tally`.
    """
    if hours is None:
        return None
    on_its_day = hours.groupby(["site", hours["hour"].dt.normalize()])["recorded_s"].transform(
        "sum"
    )
    hours = hours[on_its_day > 0]
    return _shares(hours, hours["hour"].dt.hour)


def night_share(hours_utc: pd.DatetimeIndex, latitude: float, longitude: float) -> np.ndarray:
    """The share of each of those hours with the sun below the horizon."""
    edges = hours_utc.union(hours_utc + HOUR)
    above_deg = pd.Series(elevation_deg(edges, latitude, longitude), edges) - SUNSET_DEG
    at_start = above_deg[hours_utc].to_numpy()
    at_end = above_deg[hours_utc + HOUR].to_numpy()
    # Within an hour, the sun's path is nearly straight.
    change = np.abs(at_end - at_start).clip(min=1e-9)
    return np.clip(-np.minimum(at_start, at_end) / change, 0, 1)


def _hours_of(
    site: pd.Series, pieces: pd.DataFrame, heard: pd.DataFrame, classes: pd.Index
) -> pd.DataFrame:
    is_utc = site["clock"] == inventory.UTC
    offset_h = site["utc_offset_h"] if is_utc and pd.notna(site["utc_offset_h"]) else 0
    offset = pd.Timedelta(hours=offset_h)
    local = pieces.assign(start=pieces["start"] + offset, counted_in=pieces["period"])
    local = cut(local, HOUR)
    hours = _every_hour(local["period"])

    def seconds_by_hour(some: pd.DataFrame) -> pd.Series:
        return some.groupby("period")["seconds"].sum().reindex(hours, fill_value=0.0)

    table = seconds_by_hour(local).to_frame("recorded_s")
    table["zone"] = _zone(offset_h) if is_utc else "the recorder's clock"
    table["night"] = np.nan
    if is_utc and pd.notna(site["latitude"]):
        table["night"] = night_share(hours - offset, site["latitude"], site["longitude"])
    by_class = {}
    for name in classes:
        is_present = local["counted_in"].isin(heard.loc[heard["class"] == name, "period"])
        by_class[name] = table.assign(present_s=seconds_by_hour(local[is_present]))
    return pd.concat(
        by_class or {"any": table.assign(present_s=0.0)}, names=["class"]
    ).reset_index()


def _every_hour(recorded: pd.Series) -> pd.DatetimeIndex:
    """Those of whole days. Years between two recordings, as after a clock's reset, are skipped."""
    days = recorded.dt.normalize()
    if (days.max() - days.min()).days <= LONGEST_DAYS:
        days = pd.Series(pd.date_range(days.min(), days.max()))
    starts = np.unique(days.to_numpy("M8[ns]"))
    return pd.DatetimeIndex(
        (starts[:, None] + np.arange(24) * HOUR.to_numpy()).ravel(), name="hour"
    )


def _zone(offset_h: float) -> str:
    return f"UTC{offset_h:+g}" if offset_h else "UTC"


def _shares(hours: pd.DataFrame, when: pd.Series) -> pd.DataFrame:
    totals = {"zone": "first", "recorded_s": "sum", "present_s": "sum", "night": "mean"}
    table = hours.groupby(["site", "class", when]).agg(totals)
    table["share"] = table["present_s"] / table["recorded_s"].where(table["recorded_s"] > 0)
    return table.reset_index()
