"""Tag files of each maker, brought to the convention of `tags`."""

import threading
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from cetalab import tables
from cetalab.errors import InputError, listing, refuse
from cetalab.feeding import filters
from cetalab.feeding.tags import GRAVITY, check_tag, make_tag, seconds_at, with_table
from cetalab.files import why_unreadable
from cetalab.netcdf import open_netcdf
from cetalab.resources import TABLE_SUFFIXES

SUFFIXES = {".mat", ".nc", *TABLE_SUFFIXES}
MATLAB_EPOCH_DAY = 719_529
AUTHORS_UTC_OFFSET_H = -3  # their tables are in Atlantic Daylight Time
_QUIETLY = threading.Lock()
BRIEF = ["p", "fs", "DN", "INFO", "tagon", "whale_data"]
FLIP_Z = np.array([1, 1, -1])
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


def read_tag(
    path: str | Path,
    *,
    utc_offset_h: float | None = None,
    axes: str | None = None,
    time_format: str = "ISO8601",
    brief: bool = False,
) -> xr.Dataset:
    """Read a CATS PRH file, tagtools netCDF, the authors' ``whale_data`` or a plain table.

    The result has ``depth_m`` and whatever else the file holds, along ``time`` in UTC, on axes
    forward, right and down; `cetalab.feeding.tags` has the whole convention.

    Parameters
    ----------
    utc_offset_h
        Local time less UTC, where the file does not say.
    axes
        For a plain table: "FRD" or "FRU" for the whale's frame, with "tag " before it for the
        tag's. Without it, vectors that do not look like the whale's FRD get no orientation.
    brief
        Read only depth and time, where the format makes that quicker.
    """
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(f"There is no file {str(path)!r}.")
    if path.suffix.lower() == ".mat":
        tag = _matlab(path, utc_offset_h, BRIEF if brief else None)
    elif path.suffix.lower() == ".nc":
        tag = _netcdf(path, utc_offset_h)
    else:
        tag = _plain_table(path, utc_offset_h, axes, time_format)
    # Gravity gives the unit away, and real files state it wrongly.
    if (
        "acc_g" in tag
        and xr.ufuncs.sqrt((tag["acc_g"] ** 2).sum("axis", skipna=False)).median() > GRAVITY / 2
    ):
        tag["acc_g"] = tag["acc_g"] / GRAVITY
    return check_tag(tag, path.name)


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


def _from_day_numbers(days: Any, utc_offset_h: float = 0) -> pd.DatetimeIndex:
    seconds = (np.ravel(days) - MATLAB_EPOCH_DAY) * 86_400 - 3600 * utc_offset_h
    return pd.to_datetime(np.round(seconds, 3), unit="s").round("ms")


def _matlab(path: Path, utc_offset_h: float | None, only: Sequence[str] | None) -> xr.Dataset:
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
        start=_from_day_numbers(file["DN"][:1], utc_offset_h)[0],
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
    video_s = seconds_at(tag, _from_day_numbers(starts[filmed], utc_offset_h))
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
        _from_day_numbers(clock, utc_offset_h)
        if is_days
        else pd.DatetimeIndex(clock) - pd.Timedelta(hours=utc_offset_h)
    )
    return _from_rows(table[[name for name in COLUMNS if name in table]], times, path, utc_offset_h)


def _plain_table(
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
    tag = _from_rows(table[numbers], times, path, utc_offset_h)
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
    return _from_fru(tag) if letters == "FRU" else tag


def _from_rows(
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


def _from_fru(tag: xr.Dataset) -> xr.Dataset:
    """z turns over and roll changes sign. A mirror reverses rotation about the other two axes."""
    signs: dict[str, Any] = {"acc_g": FLIP_Z, "mag_ut": FLIP_Z, "gyro_rad_s": -FLIP_Z, "roll": -1}
    return tag.assign({name: tag[name] * sign for name, sign in signs.items() if name in tag})


def _netcdf(path: Path, utc_offset_h: float | None) -> xr.Dataset:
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
    return with_table(_from_fru(tag) if letters == "FRU" else tag, "fix", fixes)


def _netcdf_clock(file: xr.Dataset, path: Path) -> tuple[pd.Timestamp, float]:
    """The first sample in UTC, and local time less UTC if the file says."""
    local_h = float(pd.to_numeric(file.attrs.get("dephist_utc2loc", np.nan), errors="coerce"))
    if "DN" in file:
        return _from_day_numbers(file["DN"].to_numpy().ravel()[:1])[0], local_h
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
