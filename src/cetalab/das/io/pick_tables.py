"""Tables of picks as people save them, of any length and in any order."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from cetalab.das.io.stored_picks import StoredPicks, in_stretches, store
from cetalab.das.io.strain.pieces import why_not_metres
from cetalab.das.notes.features import FEATURE_COLUMNS
from cetalab.das.picking.pick_table import ANALYST_LABEL, NONE, median_of_counts
from cetalab.errors import InputError, listing, refuse
from cetalab.io import dates, tables
from cetalab.io.pieces.disk_table import DiskTable
from cetalab.io.pieces.long_text import cells_in_pieces

OPTIONAL = ["n_bands", "lowest_band_hz", "highest_band_hz", "sustain", "duration_s", "equivalent_s"]
OPTIONAL += FEATURE_COLUMNS
# Our name first, then those of DAS4Whales' annotations and of the paper's authors.
SPELLINGS = [
    ["time_s", "time", "time_rel", "time (s)", "time [s]"],
    ["time_utc", "utc_time"],
    ["unix_time"],
    ["distance_m", "distance", "dist", "distance (m)", "distance [m]"],
    ["distance_km", "distance (km)", "distance [km]"],
    ["note", "call_id", "cluster_id"],
    ["note_name"],
    ["song"],
    [ANALYST_LABEL],
    ["gaps_before", "record"],
    ["n_bands", "number_bands"],
    ["lowest_band_hz", "lowest_band"],
    ["highest_band_hz", "highest_band"],
]
ALIASES = {name: name for name in OPTIONAL}
ALIASES |= {alias: names[0] for names in SPELLINGS for alias in names}
LINE = "line"  # the column that keeps each pick's place in its file
PARQUET = ".parquet"
NOTE_NUMBER = r"(-1|0|[1-9]\d{0,8})(\.0+)?"
ONE_CLOCK_S = 1.5  # within which a table's two columns of times must agree; one may be rounded
SURE_OF_ROUNDING = 20  # rows, all on a whole second
YEAR_FIRST = r"\d{4}"
DATE_LETTERS = 10  # at the start of a time, which hold its day and month
UNIX_EPOCH = pd.Timestamp(0)

type Report = Callable[[str], None]


class PickTable(NamedTuple):
    picks: StoredPicks  # in order of time, each with its ``line``
    start: pd.Timestamp
    remarks: list[str]
    has_notes: bool


class _Cells(NamedTuple):
    """Some rows as text, and the optional columns where the file holds those as numbers."""

    text: pd.DataFrame
    numbers: pd.DataFrame


def read_pick_table(paths: Sequence[Path], *, with_notes: bool) -> PickTable:
    """From one file, or from several that are parts of one table."""
    source = paths[0].name
    reader = _Reader(with_notes, _time_format(paths))
    rows = store(reader.rows_of(cells) for path in paths for cells in _cells_in(path))
    has_notes = "note" in reader.header
    if not len(rows):  # nothing found is a result
        return PickTable(rows, pd.NaT, [], has_notes)

    remarks: list[str] = []
    rows, start = _on_one_clock(rows, reader, source, remarks.append)
    channels_m = np.empty(0)
    for piece in rows.pieces(["distance_m"]):
        channels_m = np.union1d(channels_m, piece["distance_m"])
    if why := why_not_metres(channels_m):
        refuse(source, [f"{why} If they are in km, call the column distance_km."])
    if "gaps_before" in rows:
        gaps = pd.Index(_distinct(rows, ["gaps_before"])["gaps_before"])
        rows = rows.pipe(
            lambda some: some.assign(gaps_before=gaps.get_indexer(some["gaps_before"])),
            "gaps_before",
        )
    if with_notes:
        rows = _with_numbered_notes(rows, source, remarks.append)
    picks, repeated = _in_order_of_time(rows)
    if repeated:
        remarks.insert(0, tables.left_out_as_repeats(pd.Series(True, sorted(repeated))))
    if with_notes:
        remarks += _on_loose_rows(picks)
    return PickTable(picks, start, remarks, has_notes)


def _cells_in(path: Path) -> Iterator[_Cells]:
    if path.suffix.lower() != PARQUET:
        for text in cells_in_pieces(path, expected=ALIASES):
            yield _Cells(text, text[[]])
        return
    for piece in DiskTable.open(path).pieces():
        piece = piece.set_axis(piece.index + 1).filter(dict.fromkeys(ALIASES.values()))
        numbers = piece.filter(OPTIONAL).select_dtypes("number").astype(float)
        text = piece.drop(columns=numbers.columns).astype("str").fillna("")
        text.attrs["source"] = path.name
        yield _Cells(text, numbers)


def _time_format(paths: Sequence[Path]) -> str:
    """That of the whole table, since one piece of it may leave the order of day and month open."""
    samples = []
    for path in paths:
        for text, _ in _cells_in(path):
            if "time_utc" not in text:
                return dates.ISO
            times = text["time_utc"]
            samples.append(times[~times.str[:DATE_LETTERS].duplicated()])
            if samples[-1].str.match(YEAR_FIRST).any():
                return dates.ISO
    formats = list(dates.readings(pd.concat(samples))) if samples else []
    return formats[0] if len(formats) == 1 else dates.ISO


class _Reader:
    """Checks and converts a table's rows as they come.

    Attributes
    ----------
    header, time
        The table's columns, and that from which the seconds come.
    zero
        Where that is a date, the one from which the seconds count so far.
    has_dates
        Whether any row has a date beside its seconds. Those that can be read are in ``unix_s``.
    """

    def __init__(self, with_notes: bool, time_format: str) -> None:
        self.with_notes = with_notes
        self.time_format = time_format
        self.header: list[str] = []
        self.time = "time_s"
        self.zero = pd.NaT
        self.has_dates = False

    def rows_of(self, cells: _Cells) -> pd.DataFrame:
        text, numbers = cells
        self.header = [*text, *numbers]
        self.time = time = _first_of(text, "time_s", "unix_time", "time_utc")
        distance = _first_of(text, "distance_m", "distance_km")
        optional = [name for name in OPTIONAL if name in self.header]
        labels = ["gaps_before", *(["song", "note_name", ANALYST_LABEL] if self.with_notes else [])]
        labels = [name for name in labels if name in text] + (["note"] if self.with_notes else [])
        if text.empty and {time, distance, *labels} <= set(text):
            empty = pd.DataFrame(columns=["time_s", "distance_m", *optional], dtype=float)
            return empty.assign(note=NONE) if self.with_notes else empty
        written = [distance, *(name for name in optional if name in text)]
        table = tables.typed(
            text,
            text=labels,
            numbers=written if time == "time_utc" else [time, *written],
            times=[time] if time == "time_utc" else [],
            time_format=self.time_format,
            may_be_empty=[*optional, *labels],
        ).join(numbers)
        distance_m = table[distance]
        if distance == "distance_km":
            distance_m = (1000 * distance_m).round(6)
        rows = pd.DataFrame({"time_s": self._seconds(table[time], text), "distance_m": distance_m})
        rows = rows.join(table[[*optional, *labels]])
        rows[LINE] = text.index
        rows["hash"] = pd.util.hash_pandas_object(pd.concat(cells, axis=1), index=False)
        if time == "time_s":
            self.has_dates |= (text.filter(["unix_time", "time_utc"]) != "").any(axis=None)
            rows["unix_s"] = _unix_seconds(text, self.time_format)
        return rows

    def _seconds(self, time: pd.Series, cells: pd.DataFrame) -> pd.Series:
        if time.name == "time_s":
            return time
        if time.name == "time_utc":
            self.zero = time.min().floor("s") if pd.isna(self.zero) else self.zero
            return (time - self.zero).dt.total_seconds()
        if pd.isna(self.zero):
            self.zero = _from_unix(np.floor(time.min()), cells.attrs["source"])
        return time - (self.zero - UNIX_EPOCH).total_seconds()


def _first_of(cells: pd.DataFrame, *names: str) -> str:
    return next((name for name in names if name in cells), names[0])


def _unix_seconds(cells: pd.DataFrame, time_format: str) -> pd.Series | float:
    """NaN unless every row has a date that can be read."""
    try:
        if "unix_time" in cells:
            return tables.typed(cells, numbers=["unix_time"])["unix_time"]
        times = tables.typed(cells, times=["time_utc"], time_format=time_format)["time_utc"]
        return (times - UNIX_EPOCH).dt.total_seconds()
    except InputError:
        return np.nan


def _from_unix(seconds: float, source: str) -> pd.Timestamp:
    if not 0 <= seconds < 4e9:  # the year 2096
        raise InputError(f"In {source}, unix_time must be seconds since 1970, not {seconds:g}.")
    return pd.Timestamp(round(1e6 * seconds), unit="us")


def _on_one_clock(
    rows: StoredPicks, reader: _Reader, source: str, report: Report
) -> tuple[StoredPicks, pd.Timestamp]:
    """The rows with their final seconds, and the time in UTC from which they count, if known."""

    def are_all(name: str, test: Callable[[pd.Series], pd.Series]) -> bool:
        return all(test(piece[name]).all() for piece in rows.pieces([name]))

    if reader.time != "time_s":
        if len(rows) >= SURE_OF_ROUNDING and are_all("time_s", lambda time_s: time_s % 1 == 0):
            why = "has lost its fractions of a second, which give a note its shape."
            refuse(source, [f"{reader.time} {why} Save it with them."])
        first_s = np.floor(rows.spans_s.min())
        return rows.later_by(-first_s), reader.zero + pd.Timedelta(seconds=first_s)
    if not reader.has_dates:
        return rows, pd.NaT
    is_cut_by_excel = len(rows) > 1 and are_all("unix_s", lambda unix_s: unix_s % 60 == 0)
    if is_cut_by_excel or not are_all("unix_s", pd.notna):
        report("Its times in UTC cannot be read to the second, so only its seconds are used.")
        return rows, pd.NaT
    is_rounded = are_all("unix_s", lambda unix_s: unix_s % 1 == 0)  # as DAS4Whales leaves them
    starts_s = pd.Series([], dtype=float)
    for piece in rows.pieces(["time_s", "unix_s"]):
        own_s = piece["unix_s"] - (np.floor(piece["time_s"]) if is_rounded else piece["time_s"])
        starts_s = starts_s.add(own_s.value_counts(), fill_value=0)
    if (apart_s := np.ptp(starts_s.index)) > ONE_CLOCK_S:
        raise InputError(
            f"In {source}, the seconds and the times in UTC disagree by up to {apart_s:.0f} s, as "
            "when several files are joined. Keep the column that is right throughout, and remove "
            "the other."
        )
    return rows, _from_unix(median_of_counts(starts_s), source)


def _distinct(rows: StoredPicks, names: list[str]) -> pd.DataFrame:
    """Each combination of those columns, indexed by the line on which it is first met."""
    found = pd.concat(piece.drop_duplicates(names) for piece in rows.pieces([*names, LINE]))
    return found.drop_duplicates(names).set_index(LINE)


def _with_numbered_notes(rows: StoredPicks, source: str, report: Report) -> StoredPicks:
    """With each ``note`` as a number, and its ``note_name`` wherever that is not the number."""
    keys = [name for name in ("song", "note") if name in rows]
    written = _distinct(rows, keys)
    notes = pd.DataFrame(index=written.index)
    if "song" in written and (written["song"] != "").any():
        written.attrs["source"] = source
        notes["song"], merges = tables.merge_spellings(tables.typed(written, text=["song"])["song"])
        for merge in merges:
            report(merge)
    names = written["note"].replace("", str(NONE))
    names = names.str.replace(f"^{NOTE_NUMBER}$", r"\1", regex=True)
    is_loose = names == str(NONE)
    if "song" in notes and (notes["song"].groupby(names.mask(is_loose)).nunique() > 1).any():
        songs = listing(notes["song"].unique())
        report(f"Some notes of different songs share a number, and are kept apart. Songs: {songs}.")
        names = notes["song"] + " " + names
    if names.str.fullmatch(NOTE_NUMBER).all():
        notes["note"] = names.astype(int)
    else:
        notes["note"] = pd.factorize(names.mask(is_loose))[0]
        notes["note_name"] = names.mask(is_loose, "")
    as_written = pd.MultiIndex.from_frame(written[keys])

    def numbered(some: pd.DataFrame) -> pd.DataFrame:
        own = notes.iloc[as_written.get_indexer(pd.MultiIndex.from_frame(some[keys]))]
        return some.drop(columns=keys).assign(**own.set_axis(some.index))

    return rows.pipe(numbered, *keys)


def _in_order_of_time(rows: StoredPicks) -> tuple[StoredPicks, list[int]]:
    """With each row once, and the lines of those that repeat another."""
    repeated: list[int] = []

    def stretch(from_s: float, to_s: float) -> pd.DataFrame:
        some = rows.between(from_s, to_s).sort_values("time_s", kind="stable")
        is_repeat = some["hash"].duplicated()
        repeated.extend(some.loc[is_repeat, LINE])
        return some[~is_repeat].drop(columns=["hash", "unix_s"], errors="ignore")

    return store(stretch(*span_s) for span_s in in_stretches(rows)), repeated


def _on_loose_rows(picks: StoredPicks) -> list[str]:
    n_loose = 0
    first = np.inf
    for piece in picks.pieces(["note", LINE]):
        lines = piece.loc[piece["note"] == NONE, LINE]
        n_loose += len(lines)
        first = np.fmin(first, lines.min())
    return [f"{n_loose} row(s) are in no note (first: line {first:.0f})."] if n_loose else []
