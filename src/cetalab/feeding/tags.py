"""The one shape that every tag record takes.

A Dataset along ``time`` (UTC), evenly sampled. ``depth_m`` is positive down. Vectors have an
``axis`` of forward, right and down, so that a level whale at rest has ``acc_g`` = (0, 0, -1);
there are also ``gyro_rad_s`` and ``mag_ut``. ``pitch`` is positive nose up, ``roll`` to the right
and ``heading`` clockwise from north, in radians. ``mouth_open`` is 1, 0, or NaN where nobody saw.
Only ``depth_m`` and ``on_whale`` are always there.

``attrs`` has the ``name``, ``rate_hz``, ``utc_offset_h`` of local time, ``latitude`` and
``longitude`` (NaN if unknown), and the vectors' ``frame``: "whale", "tag" or "unknown". Slips,
videos and position fixes are small tables, in seconds from the first sample.
"""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from cetalab.errors import refuse

GRAVITY = 9.81
FLIP_Z = np.array([1, 1, -1])
VECTORS = ["acc_g", "gyro_rad_s", "mag_ut", "tag_acc_g"]
SERIES = ["pitch", "roll", "heading", "speed_m_s", "mouth_open"]
TABLES = {
    "slip": ["start_s", "stop_s"],
    "video": ["start_s", "duration_s", "name"],
    "fix": ["time_s", "latitude", "longitude"],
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
    attrs: dict[str, Any] = {
        key: float(held.pop(key, default)) for key, default in DEFAULTS.items()
    }
    variables: dict[str, Any] = {"depth_m": ("time", depth), "on_whale": ("time", on_whale)}
    for key, values in held.items():
        array = np.asarray(values, float)
        variables[key] = (("time", "axis"), array) if key in VECTORS else ("time", array.ravel())
    attrs |= {"name": name, "rate_hz": float(rate_hz), "frame": frame}
    return xr.Dataset(variables, {"time": pd.Timestamp(start).to_datetime64() + steps}, attrs)


def with_table(tag: xr.Dataset, kind: str, rows: Any) -> xr.Dataset:
    """The tag with its table of that kind replaced."""
    table = pd.DataFrame(rows, columns=TABLES[kind])
    columns = {
        f"{kind}_{name}": (kind, table[name].to_numpy(object if name == "name" else float))
        for name in table
    }
    return tag.drop_dims(kind, errors="ignore").assign(columns if len(table) else {})


def table_of(tag: xr.Dataset, kind: str) -> pd.DataFrame:
    return pd.DataFrame({n: np.asarray(tag.get(f"{kind}_{n}", [])) for n in TABLES[kind]})


def seconds(tag: xr.Dataset) -> np.ndarray:
    """Of each sample, from the first."""
    return np.arange(tag.sizes["time"]) / tag.rate_hz


def seconds_at(tag: xr.Dataset, times: Any) -> np.ndarray:
    return np.asarray((pd.DatetimeIndex(times) - tag["time"].values[0]).total_seconds())


def from_fru(tag: xr.Dataset) -> xr.Dataset:
    """z turns over and roll changes sign. A mirror reverses rotation about the other two axes."""
    signs: dict[str, Any] = {"acc_g": FLIP_Z, "mag_ut": FLIP_Z, "gyro_rad_s": -FLIP_Z, "roll": -1}
    return tag.assign({name: tag[name] * sign for name, sign in signs.items() if name in tag})


def check_tag(tag: xr.Dataset, source: str) -> xr.Dataset:
    """Refuse values that cannot be in the units that the file claims."""
    on = tag["on_whale"].to_numpy()
    depth, problems = tag["depth_m"].to_numpy()[on], []
    if not np.isfinite(depth).any():
        refuse(source, ["It has no depths from time on the whale."])
    shallowest, deepest = np.nanpercentile(depth, [0.1, 99.9])
    is_long = len(depth) / tag.rate_hz > 3 * 3600  # for any whale to have breathed
    if shallowest < -3 or (is_long and shallowest > 3) or deepest > 4000:
        problems.append(
            f"Depth runs from {shallowest:.1f} to {deepest:.1f}. It must be in metres, positive "
            "down, and near 0 at the surface."
        )
    if (
        "acc_g" in tag
        and np.isfinite(norm := np.linalg.norm(tag["acc_g"].values[on], axis=1)).any()
    ):
        typical = np.nanmedian(norm)
        problems += [f"Acceleration is typically {typical:.3g} g; it must be in g or m/s2."] * (
            not 0.7 < typical < 1.4
        )
    limits = {"pitch": np.pi / 2, "roll": 2 * np.pi, "heading": 2 * np.pi}
    for name in (name for name in limits if name in tag):
        if (np.abs(tag[name].to_numpy()) > limits[name] + 0.01).any():
            problems.append(
                f"{name} must be in radians; it reaches {float(abs(tag[name]).max()):.0f}."
            )
    if "mouth_open" in tag and not tag["mouth_open"].fillna(0).isin([0, 1]).all():
        problems.append("mouth_open must be 1, 0, or empty where it was not seen.")
    refuse(source, problems)
    return tag
