"""Tags in netCDF: tagtools', CATS' and our own."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from cetalab.errors import InputError, listing, refuse
from cetalab.feeding import filters
from cetalab.feeding.matlab_tags import from_day_numbers
from cetalab.feeding.tags import from_fru, make_tag, with_table
from cetalab.files import why_unreadable
from cetalab.netcdf import open_netcdf


def read_netcdf(path: Path, utc_offset_h: float | None) -> xr.Dataset:
    try:
        with open_netcdf(path, decode_timedelta=False) as opened:
            file = opened.load()
    except (OSError, ValueError) as error:
        raise InputError(f"{path.name} cannot be used. {why_unreadable(path, error)}") from error
    if "cetalab_format" in file.attrs:
        return file
    if "P" not in file:
        refuse(path.name, [f"It has no depth, P. It holds: {listing(file)}."])
    acc = next((name for name in ("Aw", "Aa", "A", "At") if name in file), "P")
    rate_hz = float(f"{float(file[acc].attrs['sampling_rate']):.5g}")
    offset_s = float(file[acc].attrs.get("start_offset", 0))
    time_s = offset_s + np.arange(max(file[acc].shape)) / rate_hz

    def sensor(name: str, *, is_angle: bool = False) -> np.ndarray | None:
        if name not in file:
            return None
        values, attrs = file[name].to_numpy().astype(float), file[name].attrs
        own_rate = float(f"{float(attrs.get('sampling_rate', rate_hz)):.5g}")
        values = values.T if len(values) < values.shape[-1] else values
        from_s = float(attrs.get("start_offset", 0))
        return filters.resample(values, own_rate, time_s - from_s, is_angle=is_angle)

    vectors: dict[str, Any] = {}
    if acc != "P":
        vectors = {
            "acc_g": sensor(acc),
            "mag_ut": sensor(f"M{acc[1:]}"),
            "gyro_rad_s": sensor(f"G{acc[1:]}"),
        }
    start, local_h = _netcdf_clock(file, path)
    frame = (
        "whale"
        if acc in ("Aw", "P") or file[acc].attrs.get("frame") in ("animal", "whale")
        else "tag"
    )
    letters = str(file[acc].attrs.get("axes", ""))[:3]
    fixes = np.atleast_2d(file["POS"].to_numpy().T) if "POS" in file else np.empty((0, 3))
    if fixes.shape[1] == 2:  # CATS writes a row for each sample
        fixes = np.column_stack([np.arange(len(fixes)) / rate_hz, fixes])
    fixes = fixes[np.isfinite(fixes).all(axis=1)] - [offset_s, 0, 0]
    stated = [
        pd.to_numeric(file.attrs.get(f"dephist_deploy_location_{n}"), errors="coerce")
        for n in ("lat", "lon")
    ]
    latitude, longitude = fixes[0, 1:] if len(fixes) else stated
    tag = make_tag(
        sensor("P"),  # type: ignore[arg-type]
        rate_hz=rate_hz,
        start=start + pd.Timedelta(seconds=offset_s),
        name=str(file.attrs.get("depid", path.stem)),
        frame=frame if letters in ("FRD", "FRU") or acc == "P" else "unknown",
        utc_offset_h=utc_offset_h if np.isnan(local_h) else local_h,
        latitude=latitude,
        longitude=longitude,
        pitch=sensor("pitch"),
        roll=sensor("roll", is_angle=True),
        heading=sensor("head", is_angle=True),
        speed_m_s=sensor("speedJJ"),
        **vectors,
    )
    if acc == "Aw":  # CATS leaves the whale's frame empty off the whale
        on = np.flatnonzero(np.isfinite(tag["acc_g"][:, 0]))
        tag["on_whale"][: on[0]] = tag["on_whale"][on[-1] + 1 :] = False
    return with_table(from_fru(tag) if letters == "FRU" else tag, "fix", fixes)


def _netcdf_clock(file: xr.Dataset, path: Path) -> tuple[pd.Timestamp, float]:
    """The first sample in UTC, and local time less UTC if the file says."""
    local_h = float(pd.to_numeric(file.attrs.get("dephist_utc2loc", np.nan), errors="coerce"))
    if "DN" in file:
        return from_day_numbers(file["DN"].to_numpy().ravel()[:1])[0], local_h
    text = str(file.attrs.get("dephist_device_datetime_start", "")).strip()
    zone = str(file.attrs.get("dephist_device_tzone", "")).upper().removeprefix("UTC") or "0"
    zone_h = (
        float(pd.to_numeric(zone, errors="coerce"))
        if "dephist_device_tzone" in file.attrs
        else np.nan
    )
    for layout in ("%Y/%m/%d %H:%M:%S", "ISO8601", "%d-%b-%Y %H:%M:%S"):
        if pd.notna(start := pd.to_datetime(text, format=layout, errors="coerce")) and np.isfinite(
            zone_h
        ):
            return start.tz_localize(None) - pd.Timedelta(
                hours=zone_h
            ), zone_h if zone_h and np.isnan(local_h) else local_h
    raise InputError(
        f"{path.name} needs dephist_device_datetime_start with the year first or the month named, "
        f"and dephist_device_tzone in hours. They are {text!r} and {zone!r}."
    )
