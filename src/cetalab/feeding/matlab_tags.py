"""Tags in MATLAB files: CATS PRH, and the authors' tables."""

import threading
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from cetalab.errors import InputError, listing, refuse
from cetalab.feeding.table_tags import COLUMNS, from_rows
from cetalab.feeding.tags import make_tag, seconds_at, with_table
from cetalab.files import why_unreadable

MATLAB_EPOCH_DAY = 719_529
AUTHORS_UTC_OFFSET_H = -3  # their tables are in Atlantic Daylight Time
_QUIETLY = threading.Lock()


def load_matlab(path: Path, names: Sequence[str] | None = None) -> dict[str, Any]:
    # It warns of display formats that it passes over. Filters are shared by threads, hence the
    # lock.
    with _QUIETLY, warnings.catch_warnings(action="ignore"):
        import matio  # slow to import

        try:
            return matio.load_from_mat(path, variable_names=names and list(names))
        except Exception as error:  # whichever its parsers meet first
            why = why_unreadable(path, error)
            raise InputError(f"{path.name} cannot be used. {why}") from error


def from_day_numbers(days: Any, utc_offset_h: float = 0) -> pd.DatetimeIndex:
    seconds = (np.ravel(days) - MATLAB_EPOCH_DAY) * 86_400 - 3600 * utc_offset_h
    return pd.to_datetime(np.round(seconds, 3), unit="s").round("ms")


def read_matlab(path: Path, utc_offset_h: float | None, only: Sequence[str] | None) -> xr.Dataset:
    file = load_matlab(path, only)
    if isinstance(table := file.get("whale_data"), pd.DataFrame):
        return _authors_table(
            table, path, AUTHORS_UTC_OFFSET_H if utc_offset_h is None else utc_offset_h
        )
    if missing := [name for name in ("p", "fs", "DN") if name not in file]:
        refuse(
            path.name,
            [
                f"It has no whale_data table, nor {listing(missing)} of a CATS PRH file. It "
                f"holds: {listing(load_matlab(path))}."
            ],
        )
    info = (
        {name: file["INFO"][name].item() for name in file["INFO"].dtype.names}
        if "INFO" in file
        else {}
    )
    if np.size(stated := info.get("UTC", [])):
        utc_offset_h = float(np.ravel(stated)[0])
    if utc_offset_h is None:
        raise InputError(f"{path.name} is in local time and has no INFO.UTC. Set utc_offset_h.")
    speed, rate_hz = file.get("speed"), float(np.ravel(file["fs"])[0])
    if isinstance(speed, pd.DataFrame):
        speed = next(
            (speed[name] for name in ("JJ", "FN") if name in speed and speed[name].notna().any()),
            None,
        )
    places = np.reshape(file.get("GPS", np.empty((0, 2))), (-1, 2))
    fixed = np.flatnonzero(np.isfinite(places).all(axis=1))
    tag = make_tag(
        file["p"],
        rate_hz=rate_hz,
        start=from_day_numbers(file["DN"][:1], utc_offset_h)[0],
        name=str(np.ravel(info.get("whaleName", [path.stem]))[0]),
        utc_offset_h=utc_offset_h,
        latitude=places[fixed[0], 0] if len(fixed) else None,
        longitude=places[fixed[0], 1] if len(fixed) else None,
        declination=np.ravel(info["magfield"]["dec"].item())[0] if "magfield" in info else None,
        on_whale=file.get("tagon"),
        acc_g=file.get("Aw"),
        tag_acc_g=file.get("At"),
        gyro_rad_s=file.get("Gw"),
        mag_ut=file.get("Mw"),
        pitch=file.get("pitch"),
        roll=file.get("roll"),
        heading=file.get("head"),
        speed_m_s=speed,
    )
    starts, lengths = (np.ravel(file.get(name, [])) for name in ("vidDN", "vidDurs"))
    names = ["".join(np.ravel(name).astype(str)) for name in np.ravel(file.get("vidNam", []))]
    filmed = np.flatnonzero(np.isfinite(starts[: len(lengths)] + lengths[: len(starts)]))
    video_s = seconds_at(tag, from_day_numbers(starts[filmed], utc_offset_h))
    videos = [
        (s, lengths[i], names[i] if i < len(names) else "")
        for s, i in zip(video_s, filmed, strict=True)
    ]
    # The first and last "slips" are the tag going on and off; rows count from 1.
    slips = (np.reshape(info.get("tagslip", []), (-1, 2))[1:-1] - 1) / rate_hz
    tag = with_table(with_table(tag, "video", videos), "slip", slips)
    tag = with_table(tag, "orientation", np.reshape(info.get("tagprh", []), (-1, 3)))
    return with_table(tag, "fix", np.column_stack([fixed / rate_hz, places[fixed]]))


def _authors_table(table: pd.DataFrame, path: Path, utc_offset_h: float) -> xr.Dataset:
    spelling = {alias.casefold(): name for name, aliases in COLUMNS.items() for alias in aliases}
    table = table.rename(columns=lambda name: spelling.get(name.casefold(), name))
    clock = table.get("Datenum", table.get("Date"))
    if clock is None or "depth_m" not in table:
        refuse(
            path.name, [f"whale_data needs Datenum and Depth. It has: {listing(table, most=30)}."]
        )
    is_days = clock.dtype.kind == "f"
    times = (
        from_day_numbers(clock, utc_offset_h)
        if is_days
        else pd.DatetimeIndex(clock) - pd.Timedelta(hours=utc_offset_h)
    )
    return from_rows(table[[name for name in COLUMNS if name in table]], times, path, utc_offset_h)
