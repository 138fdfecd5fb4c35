"""Tags that come as rows: a plain table, or one inside a MATLAB file."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import xarray as xr

from cetalab.errors import InputError, listing, refuse
from cetalab.feeding.io.formats import units
from cetalab.feeding.io.formats.clocks import even_rows
from cetalab.feeding.motion import filters
from cetalab.feeding.motion.orientation import Posture
from cetalab.feeding.tags import make_tag, noted, with_fixes
from cetalab.io import tables
from cetalab.io.files import identity
from cetalab.io.inventory import UNDATED

CLOCKS = {
    "time_utc": "time_utc",
    "time (UTC)": "time_utc",
    "time": "time",
    "datetime": "time",
    "time_s": "time_s",
    "time (s)": "time_s",
}
DATES = {"date": "date", "date (UTC)": "date"}  # where the time of day has a column of its own
NUMBER_OF_UNITS = r"[\d.,]{1,13}|\d+[.,][\d.eE+]+"  # and not 20190806140000
NAMES = {"deployment": "deployment", "deployid": "deployment", "depid": "deployment"}
COLUMNS = {
    "depth_m": ["depth_m", "depth", "depth (m)", "p"],
    "speed_m_s": ["speed_m_s", "speed", "speed (m/s)"],
    "heading": ["heading", "head"],
    "mouth_open": ["mouth_open", "MouthOpen"],
    "pitch": ["pitch"],
    "roll": ["roll"],
    "on_whale": ["on_whale", "tagon"],
    "latitude": ["latitude", "lat"],
    "longitude": ["longitude", "lon"],
} | {f"{s}_{a}": [f"{s}_{a}", f"{s[0]}{a}"] for s in ("acc", "gyro", "mag") for a in "xyz"}
SENSORS = {"acc": "acc_g", "gyro": "gyro_rad_s", "mag": "mag_ut"}
MISSING = ["NaN", "nan", "NA", "N/A", "n/a", "#N/A"]
FLAGGED = ["mouth_open", "on_whale"]
FLAGS = {"true": "1", "false": "0", "yes": "1", "no": "0"}


class SeveralDeployments(InputError):
    def __init__(self, message: str, names: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.names = names


def read_table(
    path: Path, utc_offset_h: float | None, time_format: str, deployment: str | None
) -> xr.Dataset:
    cells = _cells(path) if deployment is None else _shared_cells(identity(path))
    if any(name.startswith("Accelerometer X") for name in cells):
        raise InputError(
            f"{path.name} is a raw CATS file: uncalibrated, on axes that differ between tag "
            "models. Make a PRH file from it with the CATS toolbox, and give that."
        )
    cells, stated_units = _with_units_apart(cells)
    stated = {}
    if "deployment" in cells and "depth_m" in cells:
        cells, stated["deployment"] = _rows_of_deployment(cells, deployment)
    elif deployment is not None:
        raise InputError(f"{path.name} needs the columns deployment and depth_m.")
    clock = next((name for name in ("time_utc", "time_s", "time") if name in cells), "time_utc")
    has_clock = list(cells).count(clock) == 1 and clock != "time_s" and len(cells) > 0
    if has_clock and "date" in cells and _all_match(cells[clock], r"\d\d?:\d\d.*"):
        cells[clock] = cells["date"] + " " + cells[clock]
    if has_clock and time_format == "ISO8601" and _all_match(cells[clock], NUMBER_OF_UNITS):
        raise InputError(
            f"{path.name} has numbers in {clock!r}, such as {cells[clock].iloc[-1]}, which could "
            "be seconds, milliseconds or days. Call the column time_s if they are seconds, and "
            "otherwise write them as dates and times."
        )

    numbers = ["depth_m", *(name for name in COLUMNS if name in cells and name != "depth_m")]
    for name in {*numbers, clock}:
        if list(cells).count(name) == 1 and cells[name].dtype != float:
            cells[name] = _respelt(cells[name])
    if clock == "time_s":
        table = tables.typed(cells, numbers=[*numbers, clock], may_be_empty=numbers)
        times = pd.to_datetime(table[clock], unit="s")
        stated["clock"] = UNDATED
        utc_offset_h = None  # there is no time of day to shift
    else:
        table = tables.typed(
            cells, numbers=numbers, times=[clock], time_format=time_format, may_be_empty=numbers
        )
        times = table[clock] if clock == "time_utc" else _in_utc(table[clock], cells, utc_offset_h)
    for name, unit in stated_units.items():
        table[name] = units.converted(name, table[name].to_numpy(), unit)
    known = {*COLUMNS, clock, "deployment", "date", ""}
    unread = [name for name in cells if name not in known]
    del cells  # to make room for the tag
    pa.default_memory_pool().release_unused()
    tag = from_rows(table[numbers], pd.DatetimeIndex(times), path, utc_offset_h)
    tag = noted(tag, *(units.conversion_note(*each) for each in stated_units.items()))
    if unread:
        tag = noted(tag, f"Columns that are not used: {listing(unread)}.")
    return tag.assign_attrs(stated)


def from_rows(
    table: pd.DataFrame, times: pd.DatetimeIndex, path: Path, utc_offset_h: float | None
) -> xr.Dataset:
    """Put rows on an even clock; time with no row becomes NaN."""
    table = table.set_axis(times).sort_index(kind="stable").astype(float)
    n_rows = len(table)
    if table.index.has_duplicates:
        table = table[~table.reset_index().duplicated().to_numpy()]
    if len(table) < 2 or table.index.has_duplicates:
        refuse(
            path.name,
            ["It needs two rows or more, each with its own time. Were fractions of a second lost?"],
        )
    if "on_whale" in table and not table["on_whale"].dropna().isin([0, 1]).all():
        refuse(path.name, ["on_whale must be 1 or 0."])
    try:
        rate_hz, rows = even_rows(np.asarray((table.index - table.index[0]) / pd.Timedelta("1s")))
    except InputError as error:
        refuse(path.name, [str(error)])
    even = table.set_axis(rows).reindex(pd.RangeIndex(rows[-1] + 1))
    places = even.reindex(columns=["latitude", "longitude"]).dropna()
    even = even.drop(columns=list(places), errors="ignore")
    held = {name: even[name] for name in even if name[-2:] not in ("_x", "_y", "_z")}
    notes = []
    if n_rows > len(table):
        notes.append(f"{n_rows - len(table):,} row(s) repeat others, and are used once.")
    for sensor, name in SENSORS.items():
        names = [f"{sensor}_{axis}" for axis in "xyz"]
        absent = [column for column in names if column not in even]
        if not absent:
            held[name] = even[names]
        elif absent != names:
            notes.append(f"It has no {listing(absent)}, so the other axes are not used.")
    if "on_whale" in even:
        held["on_whale"] = even["on_whale"].ffill() == 1
    tag = make_tag(
        rate_hz=rate_hz, start=table.index[0], name=path.stem, utc_offset_h=utc_offset_h, **held
    )
    # A position that is written on every row is one fix until it changes.
    places = places[places.ne(places.shift()).any(axis=1)]
    return noted(with_fixes(tag, np.column_stack([places.index / rate_hz, places])), *notes)


def looks_like_whale_frame(tag: xr.Dataset) -> bool:
    """Whether gravity is mostly on z, and moves to x as a diving whale's does."""
    some = slice(None, None, max(1, round(tag.rate_hz)))
    acc = tag["acc_g"].to_numpy()[some]
    is_known = np.isfinite(acc).all(axis=1) & tag["on_whale"].to_numpy()[some]
    if is_known.sum() < 2:
        return True
    if np.median(acc[is_known, 2] / np.linalg.norm(acc[is_known], axis=1)) > -0.5:
        return False
    depth_m = filters.moving_mean(tag["depth_m"].to_numpy()[some], 4)
    sinking = np.gradient(depth_m) * tag.rate_hz / some.step
    down = is_known & (sinking > Posture.steep_m_s)
    up = is_known & (sinking < -Posture.steep_m_s)
    if not (down.any() and up.any()):
        return True
    forward, right, _ = acc[up].mean(axis=0) - acc[down].mean(axis=0)
    return bool(forward > abs(right) or np.hypot(forward, right) < 0.3)


def also_in_words(aliases: dict[str, str]) -> dict[str, str]:
    """A column called depth_m may be headed "Depth M" too."""
    return aliases | {alias.replace("_", " "): name for alias, name in aliases.items()}


def _cells(path: Path) -> pd.DataFrame:
    aliases = {alias: name for name, aliases in COLUMNS.items() for alias in aliases}
    numbers = {*COLUMNS, "time_s"} - set(FLAGGED)
    for name, word in units.WORDS.items():
        aliases |= units.headers(name)
        numbers.update(units.headers(name).values())
        aliases |= dict.fromkeys([f"{word}_unit", f"{word}_units"], f"{word}_unit")
    return tables.read_cells(
        path,
        expected=also_in_words(aliases | CLOCKS | NAMES | DATES),
        numbers=numbers,
        missing=MISSING,
    )


def _respelt(cells: pd.Series) -> pd.Series:
    """With "" for a missing value, and a flag as 1 or 0."""
    if cells.name not in FLAGGED:
        return cells.mask(is_missing, "") if (is_missing := cells.isin(MISSING)).any() else cells
    codes, words = cells.factorize()
    words = words.where(~words.isin(MISSING), "").str.lower()
    return pd.Series(words.map(lambda word: FLAGS.get(word, word))[codes], cells.index)


def _all_match(cells: pd.Series, pattern: str) -> bool:
    """The first cell nearly always settles it."""
    return all(some.str.fullmatch(pattern).all() for some in (cells.iloc[:1], cells))


def _with_units_apart(cells: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str]]:
    """Depth and speed under our names, and the unit that a header or a column gives for each."""
    stated = {}
    for name, word in units.WORDS.items():
        headed = [unit for unit in units.UNITS[name] if f"{word} ({unit})" in cells]
        if name not in cells and headed:
            stated[name] = headed[0]
            cells = cells.rename(columns={f"{word} ({headed[0]})": name})
        elif name in cells and (column := f"{word}_unit") in cells:
            found = set(np.ravel(cells[column])) - {"", *MISSING}
            if len(found) > 1:
                refuse(cells.attrs["source"], [f"{column} has several: {listing(sorted(found))}."])
            stated[name] = "".join(found)
            cells = cells.drop(columns=column)
    return cells, stated


@lru_cache(1)
def _shared_cells(file: tuple[str, int, int]) -> pd.DataFrame:
    """A table of several deployments is asked for once for each."""
    return _cells(Path(file[0]))


def _rows_of_deployment(cells: pd.DataFrame, deployment: str | None) -> tuple[pd.DataFrame, str]:
    source = cells.attrs["source"]
    names, _ = tables.merge_spellings(tables.typed(cells, text=["deployment"])["deployment"])
    found = tuple(names.unique())
    if deployment is None and len(found) == 1:
        return cells, found[0]
    if deployment is None or deployment not in found:
        raise SeveralDeployments(
            f"{source} holds the deployments {listing(found)}. Set deployment to one.", found
        )
    return cells[names == deployment].copy(), deployment


def _in_utc(times: pd.Series, cells: pd.DataFrame, utc_offset_h: float | None) -> pd.Series:
    """Times that state their zone are in UTC already, and others are local."""
    if tables.states_zone(cells["time"].iloc[:1]).all():  # `typed` has seen that they are alike
        return times
    if utc_offset_h is None:
        raise InputError(
            f"{cells.attrs['source']} does not say which zone its times are in. Set utc_offset_h "
            "to local time less UTC, or call the column time_utc if they are in UTC."
        )
    return times - pd.Timedelta(hours=utc_offset_h)
