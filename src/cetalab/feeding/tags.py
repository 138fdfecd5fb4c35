"""The one shape that every tag record takes.

A Dataset along ``time`` (UTC), evenly sampled. ``depth_m`` is positive down. Vectors have an
``axis`` of forward, right and down, so that a level whale at rest has ``acc_g`` = (0, 0, -1);
there are also ``gyro_rad_s`` and ``mag_ut``. ``pitch`` is positive nose up, ``roll`` to the right
and ``heading`` clockwise from north, in radians. ``mouth_open`` is 1, 0, or NaN where nobody saw.
Only ``depth_m`` and ``on_whale`` are always there.

``attrs`` has the ``name``, ``rate_hz``, ``utc_offset_h`` of local time, ``latitude`` and
``longitude`` (NaN if unknown), and the vectors' ``frame``: "whale", "tag" or "unknown". Slips,
videos, position fixes and the marks of other behaviours are small tables, in seconds from the first
sample. ``notes`` has a line for each thing that was changed, assumed or left out, and
``settings_...`` say which of a step's settings were not at their defaults.
"""

import json
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from cetalab.errors import InputError
from cetalab.io.inventory import UNDATED

type Tags = Mapping[str, xr.Dataset]
type Readers = Mapping[str, Callable[[], xr.Dataset]]  # since tags are too large to hold at once

FORMAT_VERSION = 1  # of a prepared tag's netCDF
LISTED_BAND = "listed_band_hz"  # the attribute for a band from the table of ages, until it is used
GRAVITY = 9.81
AXES = {"FRD": "FRD", "NED": "FRD", "FRU": "FRU", "NEU": "FRU"}  # forward or north, down or up
FLIP_Z = np.array([1, 1, -1])
VECTORS = ["acc_g", "gyro_rad_s", "mag_ut", "tag_acc_g"]
SERIES = ["pitch", "roll", "heading", "speed_m_s", "mouth_open"]
TABLES = {
    "slip": ["start_s", "stop_s"],
    "video": ["start_s", "duration_s", "name"],
    "fix": ["time_s", "latitude", "longitude"],
    "mark": ["start_s", "stop_s", "name"],  # see `marks`
    "watch": ["start_s", "stop_s"],
    "orientation": ["pitch", "roll", "yaw"],  # of the tag on the whale, between slips
}
DEFAULTS = {"utc_offset_h": np.nan, "latitude": np.nan, "longitude": np.nan, "declination": 0.0}


def make_tag(
    depth_m: ArrayLike,
    *,
    rate_hz: float,
    start: Any = "1970-01-01",
    name: str = "tag",
    frame: str = "whale",
    **held: Any,
) -> xr.Dataset:
    """Build a tag from arrays and values that are already in the convention, named as in it.

    Examples
    --------
    >>> make_tag(np.zeros(50), rate_hz=10, acc_g=np.tile([0, 0, -1], (50, 1)))["acc_g"].dims
    ('time', 'axis')
    """
    depth = np.asarray(depth_m, float).ravel()
    steps = np.round(np.arange(len(depth)) * (1e9 / rate_hz)).astype("timedelta64[ns]")
    held = {key: value for key, value in held.items() if value is not None}
    on_whale = np.asarray(held.pop("on_whale", np.ones(len(depth))), bool).ravel()
    attrs: dict[str, Any] = {key: float(held.pop(key, DEFAULTS[key])) for key in DEFAULTS}
    variables: dict[str, Any] = {"depth_m": ("time", depth), "on_whale": ("time", on_whale)}
    for key, values in held.items():
        array = np.asarray(values, float)
        variables[key] = (("time", "axis"), array) if key in VECTORS else ("time", array.ravel())
    attrs |= {"name": name, "rate_hz": float(rate_hz), "frame": frame, "notes": ""}
    return xr.Dataset(variables, {"time": pd.Timestamp(start).to_datetime64() + steps}, attrs)


def with_series(tag: xr.Dataset, **series: np.ndarray) -> xr.Dataset:
    return tag.assign({name: ("time", values) for name, values in series.items()})


def with_settings(tag: xr.Dataset, settings: Any) -> xr.Dataset:
    """The tag with a record of a step's settings, so that the step can be done again."""
    text = json.dumps(changes_in(settings), default=float)
    return tag.assign_attrs({_attribute_for(type(settings)): text})


def settings_of[Settings](tag: xr.Dataset, kind: type[Settings]) -> Settings:
    """Those that a step used on the tag. One that does not say had the defaults."""
    return from_changes(kind, json.loads(tag.attrs.get(_attribute_for(kind), "{}")))


def has_settings(tag: xr.Dataset, kind: type) -> bool:
    """Whether the tag has been through the step that takes that kind of settings."""
    return _attribute_for(kind) in tag.attrs


def changes_in(settings: Any) -> dict[str, Any]:
    """The values that are not the defaults."""
    defaults = vars(type(settings)())
    return {name: value for name, value in vars(settings).items() if value != defaults[name]}


def from_changes[Settings](kind: type[Settings], changes: Mapping[str, Any]) -> Settings:
    """The inverse of `changes_in`, after JSON has made lists of tuples."""
    pairs = {name: tuple(value) for name, value in changes.items() if isinstance(value, list)}
    return kind(**{**changes, **pairs})


def _attribute_for(kind: type) -> str:
    return f"settings_{kind.__name__}"


def with_table(tag: xr.Dataset, kind: str, rows: Any) -> xr.Dataset:
    """The tag with its table of that kind replaced."""
    table = pd.DataFrame(rows, columns=TABLES[kind])
    columns = {
        f"{kind}_{name}": (kind, table[name].to_numpy(object if name == "name" else float))
        for name in table
    }
    without = tag.drop_dims(kind, errors="ignore")
    return without.assign(columns) if len(table) else without


def with_fixes(tag: xr.Dataset, rows: np.ndarray) -> xr.Dataset:
    """The tag with those rows of seconds, latitude and longitude, and placed at the first."""
    rows = rows[np.isfinite(rows).all(axis=1)]
    latitude, longitude = np.abs(rows[:, 1:]).T
    # A receiver that has no fix writes zeros.
    is_place = (latitude <= 90) & (longitude <= 360) & (latitude + longitude > 0)
    if not is_place.all():
        tag = noted(tag, f"{(~is_place).sum():,} impossible position(s) are left out.")
    if not is_place.any():
        return tag
    _, first_latitude, first_longitude = rows[is_place][0].tolist()
    tag = with_table(tag, "fix", rows[is_place])
    return tag.assign_attrs(latitude=first_latitude, longitude=first_longitude)


def table_of(tag: xr.Dataset, kind: str) -> pd.DataFrame:
    return pd.DataFrame({n: np.asarray(tag.get(f"{kind}_{n}", [])) for n in TABLES[kind]})


def slip_rows(tag: xr.Dataset) -> np.ndarray:
    """The first and last row of each slip."""
    slips = table_of(tag, "slip").sort_values("start_s").to_numpy(float)
    rows = np.round(slips * tag.rate_hz).astype(int)
    if len(rows) and not (np.diff([0, *rows.ravel(), tag.sizes["time"]]) >= 0).all():
        raise InputError(
            f"The slips of {tag.name} overlap, or lie outside its "
            f"{tag.sizes['time'] / tag.rate_hz:.0f} s."
        )
    return rows


def slip_periods(tag: xr.Dataset) -> list[slice]:
    """The rows between slips."""
    edges = [0, *slip_rows(tag).ravel().tolist(), tag.sizes["time"]]
    return [slice(*pair) for pair in list(pairwise(edges))[::2]]


def seconds(tag: xr.Dataset) -> np.ndarray:
    """Of each sample, from the first."""
    return np.arange(tag.sizes["time"]) / tag.rate_hz


def seconds_at(tag: xr.Dataset, times: Any) -> np.ndarray:
    return np.asarray((pd.DatetimeIndex(times) - tag["time"].values[0]).total_seconds())


def with_time_utc(table: pd.DataFrame, tag: xr.Dataset, seconds_column: str) -> pd.DataFrame:
    """A table of seconds from the tag's start, with ``time_utc``. That is empty without a date."""
    since_start = pd.to_timedelta(table[seconds_column].astype(float), "s")
    times = (tag.indexes["time"][0] + since_start).dt.round("ms").astype("M8[ns]")
    return table.assign(time_utc=times.where(pd.Series(is_dated(tag), table.index)))


def from_fru(tag: xr.Dataset) -> xr.Dataset:
    """z turns over and roll changes sign. A mirror reverses rotation about the other two axes."""
    signs: dict[str, Any] = {"acc_g": FLIP_Z, "mag_ut": FLIP_Z, "gyro_rad_s": -FLIP_Z, "roll": -1}
    return tag.assign({name: tag[name] * sign for name, sign in signs.items() if name in tag})


def noted(tag: xr.Dataset, *notes: str) -> xr.Dataset:
    """The tag with those lines added to its notes, once each."""
    lines = dict.fromkeys([*notes_of(tag), *notes])
    return tag.assign_attrs(notes="\n".join(line for line in lines if line))


def notes_of(tag: xr.Dataset) -> list[str]:
    return tag.attrs.get("notes", "").splitlines()


def is_prepared(tag: xr.Dataset) -> bool:
    return "cetalab_format" in tag.attrs


def check_is_prepared(tag: xr.Dataset) -> None:
    if not is_prepared(tag):
        raise InputError(f"{tag.name} is not prepared. Pass it through feeding.prepare first.")


def is_dated(tag: xr.Dataset) -> bool:
    """Whether its times are real ones, and not only seconds from an unknown start."""
    return tag.attrs.get("clock") != UNDATED and tag.indexes["time"][0].year > 1970


def has_position(tag: xr.Dataset) -> bool:
    return bool(np.isfinite(tag.latitude + tag.longitude))
