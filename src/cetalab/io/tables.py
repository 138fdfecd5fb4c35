"""Read tables as people save them, and write tables that spreadsheets open safely.

Reading has two steps, because which columns are wanted can depend on the header: `read_cells`
gives every cell as text, and `typed` checks and converts the columns asked for.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from cetalab.errors import InputError, listing, nearest, refuse
from cetalab.io import dates
from cetalab.io.pieces import delimited
from cetalab.io.pieces.delimited import FORMULA
from cetalab.io.table_cells import MOST_BYTES, NUMBER, folded, read_cells

__all__ = [
    "MOST_BYTES",
    "left_out_as_repeats",
    "merge_spellings",
    "read_cells",
    "spelt_as",
    "states_zone",
    "typed",
    "write_csv",
]

TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx", ".xlsm"}


def typed(
    cells: pd.DataFrame,
    *,
    text: Sequence[str] = (),
    numbers: Sequence[str] = (),
    times: Sequence[str] = (),
    time_format: str = "ISO8601",
    may_be_empty: Collection[str] = (),
    parameters: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Return the named columns of `read_cells`, converted, or one error with every fault.

    Numbers must be finite, and may use a decimal comma throughout. Times with an offset become
    UTC, and dates that are not ISO are read where only one order of day and month fits them all.
    ``parameters`` gives, for a column, the parameter through which a user can rename it.
    """
    source = cells.attrs["source"]
    problems = []
    wanted = list(dict.fromkeys([*text, *numbers, *times]))
    header = list(cells.columns)
    if cells.empty:
        problems.append("It has a header but no rows.")
    for name in wanted:
        if name not in header:
            others = [other for other in header if other and other not in wanted]
            problems.append(_missing(name, others, (parameters or {}).get(name)))
        elif header.count(name) > 1:
            problems.append(f"{header.count(name)} columns are called {name!r}. Keep one.")
        elif name not in may_be_empty and (empty := cells[name] == "").any():
            problems.append(f"{name!r} is empty in {_rows(empty)}. Fill in or remove them.")
    usable = [name for name in wanted if header.count(name) == 1]
    columns = {
        name: cells[name]
        .str.replace(f"^'({FORMULA})", r"\1", regex=True)
        .str.replace("\xa0", " ")
        .str.normalize("NFC")
        for name in text
        if name in usable
    }
    columns |= _numbers(cells[[name for name in usable if name in numbers]], problems)
    for name in (name for name in usable if name in times):
        columns[name] = _times(cells[name], time_format, problems)
    if len(problems) > 12:
        problems[12:] = [f"{len(problems) - 12} more like these."]
    refuse(source, problems)
    return pd.DataFrame(columns)


def states_zone(times: pd.Series) -> pd.Series:
    """Which of these cells end in Z, UTC, GMT or an offset. The others are on an unknown clock.

    Examples
    --------
    >>> states_zone(pd.Series(["2019-08-06 14:00-03:00", "2019-08-06", "6/8/2019 14:00"])).tolist()
    [True, False, False]
    """
    return times.str.contains(dates.ZONE)


def merge_spellings(labels: pd.Series) -> tuple[pd.Series, list[str]]:
    """Give labels that differ only in case, spacing or a full stop their commonest spelling.

    Examples
    --------
    >>> merged, notes = merge_spellings(pd.Series(["MHI", "mhi", "MHI", "NWHI"]))
    >>> merged.tolist(), notes
    (['MHI', 'MHI', 'MHI', 'NWHI'], ["Read 'mhi' as 'MHI'."])
    """
    commonest: dict[str, str] = {}
    counts = labels.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    renamed = {label: commonest.setdefault(folded(label), label) for label in counts.index}
    notes = [f"Read {old!r} as {new!r}." for old, new in renamed.items() if old != new]
    return labels.map(renamed), notes


def spelt_as(typed_names: pd.Series, known: Iterable[str]) -> pd.Series:
    """Each name as it is spelt among the ``known``, by the rule of `merge_spellings`; else NaN."""
    exact = set(known := list(known))
    spelling = {folded(name): name for name in known}
    return typed_names.map(lambda name: name if name in exact else spelling.get(folded(name)))


def left_out_as_repeats(is_repeat: pd.Series) -> str:
    """The note for rows, indexed by line, that a reader drops because it has met them before."""
    return f"Left out as repeats of earlier rows: {_rows(is_repeat)}."


def write_csv(table: pd.DataFrame, path: Path | TextIO) -> None:
    """Write a table without its index, so that no text in it can run as a formula."""
    table = delimited.with_short_times(table)
    if isinstance(path, str | Path):
        delimited.write_pieces([table], Path(path))
    else:
        path.write((delimited.header(table) + delimited.lines(table)).decode())


def _numbers(cells: pd.DataFrame, problems: list[str]) -> dict[str, pd.Series]:
    """Convert columns together, since one table has one decimal mark."""
    if cells.empty:
        return {}
    text = pd.concat([cells[name] for name in cells], ignore_index=True)
    text = text.str.replace("−", "-", regex=False)

    def first(found: pd.Series) -> str:
        column, row = divmod(int(found.idxmax()), len(cells))
        return f"{cells.iat[row, column]!r} in {cells.columns[column]!r}, line {cells.index[row]}"

    if (commas := text.str.contains(",", regex=False)).any():
        if (points := text.str.contains(".", regex=False)).any():
            problems.append(
                f"Numbers are written with both commas ({first(commas)}) and points "
                f"({first(points)}). Use one decimal mark and no thousands separator."
            )
            return {}
        if text[commas].str.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}").all():
            problems.append(
                f"The comma could mark decimals or thousands ({first(commas)}). "
                "Use a decimal point and no thousands separator."
            )
        text = text.str.replace(",", ".", regex=False)
    readable = text.where(text.str.fullmatch(NUMBER)).astype("float64[pyarrow]")
    values = readable.to_numpy(float, na_value=np.nan).reshape(cells.shape[1], -1)
    bad = ~np.isfinite(values) & (text != "").to_numpy().reshape(values.shape)
    for column in np.flatnonzero(bad.any(axis=1)):
        rows = _rows(pd.Series(bad[column], cells.index), cells.iloc[:, column])
        problems.append(f"{cells.columns[column]!r} is not a finite number in {rows}.")
    return {name: pd.Series(row, cells.index) for name, row in zip(cells, values, strict=True)}


def _times(cells: pd.Series, time_format: str, problems: list[str]) -> pd.Series:
    try:
        found = dates.readings(cells, time_format)
    except (ValueError, re.error) as error:
        raise InputError(f"time_format {time_format!r} is not a format: {error}") from error
    used_format, times = next(iter(found.items()))
    is_filled = cells != ""
    has_zone = states_zone(cells)
    if (is_unread := is_filled & times.isna()).any():
        problems.append(
            f"{cells.name!r} is not a time in the format {used_format} in "
            f"{_rows(is_unread, cells)}. Write it like 2019-08-06 14:00."
        )
    elif len(found) > 1:
        first, second, *_ = found.values()
        line = (is_filled & (first != second)).idxmax()
        choices = [f"{name!r} for {each[line]:%d %B %Y}" for name, each in found.items()]
        problems.append(
            f"The dates in {cells.name!r} can be read in {len(found)} ways (line {line}, "
            f"{cells[line]!r}). Write them like 2019-08-06, or set time_format to "
            f"{' or to '.join(choices)}."
        )
    elif has_zone.any() and (lacks_zone := is_filled & ~has_zone).any():
        problems.append(
            f"{cells.name!r} states a time zone in some rows, but not in "
            f"{_rows(lacks_zone, cells)}. Write them all alike."
        )
    return times


def _rows(found: pd.Series, cells: pd.Series | None = None) -> str:
    line = found.idxmax()
    count = int(found.sum())
    shown = "" if cells is None else f", {cells[line]!r}"
    return f"{count} {'row' if count == 1 else 'rows'} (first: line {line}{shown})"


def _missing(name: str, others: Sequence[str], parameter: str | None) -> str:
    if close := nearest(name, others, cutoff=0.6):
        fix = f"set {parameter} to {close!r}" if parameter else "rename it"
        return f"No column {name!r}. Found {close!r}; if that is it, {fix}."
    fix = f" Set {parameter} to the right one." if parameter else ""
    return f"No column {name!r}. The other columns are: {listing(others) or 'none'}.{fix}"
