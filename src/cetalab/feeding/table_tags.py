"""Tags that come as rows: a plain table, or one inside a MATLAB file."""

from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from cetalab import tables
from cetalab.errors import InputError, refuse
from cetalab.feeding.tags import from_fru, make_tag

TIME_ALIASES = {"time_utc": "time_utc", "time": "time", "datetime": "time", "time_s": "time_s"}
COLUMNS = {
    "depth_m": ["depth_m", "depth", "p"],
    "speed_m_s": ["speed_m_s", "speed"],
    "heading": ["heading", "head"],
    "mouth_open": ["mouth_open", "MouthOpen"],
    "pitch": ["pitch"],
    "roll": ["roll"],
    "on_whale": ["on_whale", "tagon"],
} | {f"{s}_{a}": [f"{s}_{a}", f"{s[0]}{a}"] for s in ("acc", "gyro", "mag") for a in "xyz"}
SENSORS = {"acc": "acc_g", "gyro": "gyro_rad_s", "mag": "mag_ut"}


def read_table(
    path: Path, utc_offset_h: float | None, axes: str | None, time_format: str
) -> xr.Dataset:
    aliases = {alias: name for name, aliases in COLUMNS.items() for alias in aliases}
    cells = tables.read_cells(path, expected=aliases | TIME_ALIASES)
    if any(name.startswith("Accelerometer X") for name in cells):
        raise InputError(
            f"{path.name} is a raw CATS file: uncalibrated, on axes that differ between tag "
            "models. "
            "Make a PRH file from it with the CATS toolbox, and give that."
        )
    clock = next((name for name in ("time_utc", "time_s", "time") if name in cells), "time_utc")
    is_seconds = clock == "time_s" or bool(
        clock == "time" and cells[clock].str.fullmatch(r"[\d.,]{1,13}").all()
    )
    numbers = ["depth_m", *(name for name in COLUMNS if name in cells and name != "depth_m")]
    cells[cells.isin(["NaN", "nan", "NA"])] = ""
    table = tables.typed(
        cells,
        numbers=[*numbers, *[clock] * is_seconds],
        times=[clock] * (not is_seconds),
        time_format=time_format,
        may_be_empty=numbers,
    )
    times = pd.DatetimeIndex(pd.to_datetime(table[clock], unit="s") if is_seconds else table[clock])
    if is_seconds:
        utc_offset_h = None  # there is no time of day to shift
    elif (
        clock == "time"
        and not cells[clock].str.contains(r"(?:Z|:\d\d(?:\.\d+)? ?[+-]\d\d:?\d*)$").all()
    ):
        times -= pd.Timedelta(hours=utc_offset_h or 0)
    tag = from_rows(table[numbers], times, path, utc_offset_h)
    if "acc_g" not in tag:
        return tag
    if axes is None:
        return tag.assign_attrs(
            frame="whale"
            if (tag["acc_g"][:, 2] / np.linalg.norm(tag["acc_g"], axis=1)).median() < -0.5
            else "unknown"
        )
    if (letters := axes.upper().removeprefix("TAG ")) not in ("FRD", "FRU"):
        raise InputError(f"axes must be FRD, FRU, 'tag FRD' or 'tag FRU', not {axes!r}.")
    tag.attrs["frame"] = "whale" if letters == axes.upper() else "tag"
    return from_fru(tag) if letters == "FRU" else tag


def from_rows(
    table: pd.DataFrame, times: pd.DatetimeIndex, path: Path, utc_offset_h: float | None
) -> xr.Dataset:
    """Put rows on an even clock; time with no row becomes NaN."""
    table = table.set_axis(times).sort_index(kind="stable").astype(float)
    table = table[~table.reset_index().duplicated().to_numpy()]
    if len(table) < 2 or table.index.has_duplicates:
        refuse(
            path.name,
            ["It needs two rows or more, each with its own time. Were fractions of a second lost?"],
        )
    seconds = (table.index - table.index[0]).total_seconds().to_numpy()
    steps = np.diff(seconds)
    rate_hz = float(f"{1 / steps[steps < 1.5 * np.median(steps)].mean():.4g}")
    row = np.round(seconds * rate_hz).astype(int)
    if (np.diff(row) == 0).any() or row[-1] > 20 * len(row) + 10**6:
        refuse(path.name, [f"Its times are not evenly spaced at {rate_hz:g} Hz, gaps apart."])
    even = table.set_axis(row).reindex(np.arange(row[-1] + 1))
    held = {name: even[name] for name in even if name[-2:] not in ("_x", "_y", "_z")}
    for sensor, name in SENSORS.items():
        if set(names := [f"{sensor}_{axis}" for axis in "xyz"]) <= set(even):
            held[name] = even[names]
    held["on_whale"] = even["on_whale"] == 1 if "on_whale" in even else None
    return make_tag(
        rate_hz=rate_hz, start=table.index[0], name=path.stem, utc_offset_h=utc_offset_h, **held
    )
