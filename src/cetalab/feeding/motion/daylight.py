"""Day, twilight or night for each sample: by the sun, or by the paper's fixed hours."""

import re

import numpy as np
import xarray as xr

from cetalab.errors import InputError
from cetalab.feeding.tags import has_position, is_dated, noted, with_series
from cetalab.presence.sun import SUNSET_DEG, elevation_deg

DAYLIGHT = ["day", "twilight", "night", "unknown"]
UNKNOWN = -1  # which is the last of those
AUTHORS_DEPLOYMENT = r"(?i)rw2[34]07\d\dP?\d\d"
# The paper's daylight in each local hour: night, twilight, day, twilight and night again.
CLOCK = np.repeat([2, 1, 0, 1, 2], [4, 1, 16, 1, 2]).astype(np.int8)
DUSK_DEG = -6  # the end of civil twilight
SUN_EVERY_S = 300  # between which its elevation is a straight line


def add_daylight(tag: xr.Dataset, *, by: str = "sun") -> xr.Dataset:
    """Add the local ``hour``, and ``daylight``: 0 by day, 1 in twilight, 2 by night, -1 if unknown.

    Parameters
    ----------
    by
        "sun", which needs a position: twilight is from 0.833° to 6° below the horizon. Or "clock",
        which needs a local time: as in Kirkham et al. (2026), day is from 05:00, and twilight the
        hours from 04:00 and 21:00.
    """
    light = daylight(tag, by=by)
    needs_hour = "hour" not in tag and np.isfinite(tag.utc_offset_h)
    hour = {"hour": local_hour(tag)} if needs_hour else {}
    tag = with_series(tag, **hour, daylight=light).assign_attrs(daylight_by=by)
    if not is_dated(tag):
        return noted(tag, "It has no date or time of day, so hour and daylight are unknown.")
    if np.isnan(tag.utc_offset_h):
        tag = noted(tag, "Its local time is unknown: set utc_offset_h.")
    if by == "sun" and light[0] == UNKNOWN:
        return noted(
            tag,
            "It has no position, so daylight is unknown. Give one in fixes, or set daylight to "
            "clock for the paper's hours of July.",
        )
    return tag


def local_hour(tag: xr.Dataset) -> np.ndarray:
    """0 to 23, or NaN if the offset from UTC is unknown."""
    hours = (tag["time"].to_numpy() - np.datetime64("1970")) / np.timedelta64(1, "h")
    return np.floor(hours + tag.utc_offset_h) % 24


def daylight(tag: xr.Dataset, *, by: str = "sun") -> np.ndarray:
    """Places in `DAYLIGHT`, or -1. The sun needs a position, and the clock a local time.

    The clock has day from 05:00, twilight in the hours from 04:00 and 21:00, and night between.
    That is July in the Gulf of St Lawrence, so it stands in for the sun on the paper's own tags.
    """
    if by not in ("sun", "clock"):
        raise InputError(f"daylight must be 'sun' or 'clock', not {by!r}.")
    if by == "sun" and has_position(tag) and is_dated(tag):
        n = tag.sizes["time"]
        rows = np.linspace(0, n - 1, 2 + int(n / tag.rate_hz / SUN_EVERY_S)).astype(int)
        known = elevation_deg(tag.indexes["time"][rows], tag.latitude, tag.longitude)
        elevation = np.interp(np.arange(n), rows, known)
        return np.digitize(elevation, [SUNSET_DEG, DUSK_DEG]).astype(np.int8)
    is_papers = re.fullmatch(AUTHORS_DEPLOYMENT, tag.name.removesuffix("processed"))
    if np.isnan(tag.utc_offset_h) or (by == "sun" and not is_papers):
        return np.full(tag.sizes["time"], UNKNOWN, np.int8)
    return CLOCK[local_hour(tag).astype(int)]
