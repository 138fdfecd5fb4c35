"""Read tables as people save them, and write tables that spreadsheets open safely.

Reading has two steps, because which columns are wanted can depend on the header: `read_cells`
gives every cell as text, and `typed` checks and converts the columns asked for.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd
import pyarrow as pa

from cetalab.errors import InputError, listing, nearest, refuse
from cetalab.io import dates
from cetalab.io.pieces import delimited
from cetalab.io.pieces.delimited import FORMULA
from cetalab.io.reading.numbers import as_numbers
from cetalab.io.table_cells import MOST_BYTES, folded, read_cells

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
    # Without its attrs, which pandas would copy for every column and every step.
    by_name = dict(pd.DataFrame(cells).items())
    for name in wanted:
        if name not in header:
            others = [other for other in header if other and other not in wanted]
            problems.append(_missing(name, others, (parameters or {}).get(name)))
        elif header.count(name) > 1:
            problems.append(f"{header.count(name)} columns are called {name!r}. Keep one.")
        elif name not in may_be_empty and (empty := _is_empty(by_name[name])).any():
            rows = _rows(pd.Series(empty, cells.index))
            problems.append(f"{name!r} is empty in {rows}. Fill in or remove them.")
    usable = [name for name in wanted if header.count(name) == 1]
    for name in usable:
        if name in numbers and name in may_be_empty:
            by_name[name] = by_name[name].replace("NA", "")  # as R writes a missing number
    columns = {
        name: by_name[name]
        .str.replace(f"^'({FORMULA})", r"\1", regex=True)
        .str.replace("\xa0", " ")
        .str.normalize("NFC")
        for name in text
        if name in usable
    }
    if len(cells):
        columns |= _numbers({name: by_name[name] for name in usable if name in numbers}, problems)
    for name in (name for name in usable if name in times):
        columns[name] = _times(by_name[name], time_format, problems)
    if len(problems) > 12:
        problems[12:] = [f"{len(problems) - 12} more like these."]
    refuse(source, problems)
    return pd.DataFrame(columns, copy=False)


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


def _is_empty(cells: pd.Series) -> np.ndarray:
    return np.asarray(np.isnan(cells) if cells.dtype == float else cells.array == "")


def _as_arrow(cells: pd.Series) -> pa.Array:
    return pa.table([cells.array], ["text"])["text"].combine_chunks().cast(pa.large_string())


def _numbers(cells: dict[str, pd.Series], problems: list[str]) -> dict[str, pd.Series]:
    """`read_cells` may have converted some already."""
    text = {name: column for name, column in cells.items() if column.dtype != float}
    if not text:
        return cells

    def first(mark: str) -> str:
        name, column = next(each for each in text.items() if each[1].str.contains(mark).any())
        line = column.str.contains(mark).idxmax()
        return f"{column[line]!r} in {name!r}, line {line}"

    found = as_numbers([_as_arrow(column) for column in text.values()])
    if len(found.marks) > 1:
        problems.append(
            f"Numbers are written with both commas ({first(',')}) and points "
            f"({first(r'\.')}). Use one decimal mark and no thousands separator."
        )
        return {}
    if found.may_be_thousands:
        problems.append(
            f"The comma could mark decimals or thousands ({first(',')}). "
            "Use a decimal point and no thousands separator."
        )
    converted = {}
    for (name, column), values, is_bad in zip(text.items(), *found[:2], strict=True):
        if is_bad.any():
            rows = _rows(pd.Series(is_bad, column.index), column)
            problems.append(f"{name!r} is not a finite number in {rows}.")
        converted[name] = pd.Series(values, column.index)
    return cells | converted


def _times(cells: pd.Series, time_format: str, problems: list[str]) -> pd.Series:
    # Arrow is quick, and reads only ISO times of which all state a zone, or none does.
    for zone in (None, "UTC") if time_format == dates.ISO and len(cells) else ():
        with suppress(pa.ArrowInvalid):
            text = pa.array(cells.array, pa.large_string())
            text[:1].cast(kind := pa.timestamp("us", zone))  # since a failure is slow to count
            return pd.Series(np.array(text.cast(kind)), cells.index, name=cells.name)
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
