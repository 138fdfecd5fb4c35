"""Raven selection tables."""

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path, PureWindowsPath

import pandas as pd

from cetalab.errors import InputError, listing, refuse
from cetalab.io import tables
from cetalab.io.pieces import delimited, sizes

NAMES = {
    "selection": "Selection",
    "view": "View",
    "channel": "Channel",
    "begin_s": "Begin Time (s)",
    "end_s": "End Time (s)",
    "low_hz": "Low Freq (Hz)",
    "high_hz": "High Freq (Hz)",
    "path": "Begin Path",
    "offset_s": "File Offset (s)",
}
READ = NAMES | {"file": "Begin File"}
OTHER_SPELLINGS = {
    "File Offset": "File Offset (s)",
    "Low Frequency (Hz)": "Low Freq (Hz)",
    "High Frequency (Hz)": "High Freq (Hz)",
}
TIMES = ["begin_s", "end_s"]
BAND = ["low_hz", "high_hz"]
BOX = [*TIMES, *BAND]
COLUMNS = ["selection", "channel", "file", *BOX, "begin_path", "table"]  # of `read_selections`
OFFSET_ROUNDING_S = 0.002
MOST_SELECTIONS = 100_000  # in one table, all of which Raven holds in memory and draws


def selection_table(
    boxes: pd.DataFrame, seconds: pd.Series, *, channel: int = 1, notes: pd.DataFrame | None = None
) -> str:
    """The text of a table for Raven, which opens it beside the files in the order of ``seconds``.

    ``boxes`` has each selection's ``path``, its ``begin_s`` and ``end_s`` in that file, ``low_hz``
    and ``high_hz``, and its ``channel`` if that varies; its other columns follow those, and then
    any ``notes``. ``seconds`` is each file's length, by path.
    """
    before = boxes["path"].map(seconds.cumsum() - seconds).astype(float)
    table = boxes.assign(
        offset_s=boxes["begin_s"], begin_s=before + boxes["begin_s"], end_s=before + boxes["end_s"]
    )
    resolved = {path: str(Path(path).resolve()) for path in boxes["path"].unique()}
    table = table.sort_values("begin_s", kind="stable").assign(
        selection=range(1, len(table) + 1),
        view="Spectrogram 1",
        channel=lambda t: t.get("channel", channel),
        path=lambda t: t["path"].map(resolved),
    )
    table = table[[*NAMES, *(name for name in boxes if name not in NAMES)]].rename(columns=NAMES)
    if notes is not None:
        table = table.join(notes.set_axis(unlike(notes.columns, table.columns), axis=1))
    return (delimited.header(table, "\t") + delimited.lines(table, "\t", decimals=6)).decode()


def in_tables(name: str, pieces: Iterable[pd.DataFrame]) -> Iterator[tuple[str, pd.DataFrame]]:
    """Rows in order of time, as many at once as go into a `selection_table`, with its file's name.

    Examples
    --------
    >>> rows = pd.DataFrame({"begin_s": range(150_000)})
    >>> [(name, len(some)) for name, some in in_tables("bay", [rows])]
    [('bay.Table.1.selections.txt', 100000), ('bay.Table.2.selections.txt', 50000)]
    """
    for number, rows in enumerate(sizes.cut(pieces, MOST_SELECTIONS), 1):
        yield f"{name}.Table.{number}.selections.txt", rows


def read_selections(
    path: str | Path, *, channel: int | None = None, label_column: str | None = None
) -> pd.DataFrame:
    """A row for each selection: ``begin_s``, ``end_s``, ``low_hz``, ``high_hz`` and ``channel``.

    Times count from the start of its sound ``file``, which is "" if the table does not name it.
    ``table`` is the table's own name, and the analyst's columns follow as text; ``label_column``
    is also given as ``label``. Rows for several views are one selection. One on several channels
    is kept on ``channel``, or else on its first. A table with only a header holds nothing.
    """
    source = Path(path).name
    cells = tables.read_cells(
        path, expected=_spellings(), quoted=Path(path).suffix.lower() == ".csv"
    )
    missing = [NAMES[name] for name in BOX if NAMES[name] not in cells]
    label = tables.spelt_as(pd.Series([label_column or ""]), cells.columns)[0]
    if label_column and pd.isna(label):
        missing.append(label_column)
    if missing:
        refuse(source, [f"No column {listing(missing)}. It has: {listing(cells.columns)}."])

    rows = _ravens_columns(cells, channel or 1)
    own = cells.loc[:, ~cells.columns.isin(READ.values())]
    own = own.loc[:, (own.columns != "") | own.ne("").any()]
    taken = [*COLUMNS, *rows, *(["label"] if label_column else [])]
    own.columns = unlike([name or "unnamed" for name in own], taken)
    if label_column:
        own.insert(0, "label", cells.loc[:, cells.columns == label].iloc[:, 0])
    own = own.replace(f"^'({tables.FORMULA})", r"\1", regex=True)

    # Numbered for now, so that no name of hers can be one that the merging uses.
    numbered = own.mask(own == "").set_axis(range(own.shape[1]), axis=1)
    table = _one_row_each(rows.join(numbered), channel).rename(columns=dict(enumerate(own)))
    if (is_blank := table[BOX].isna().any(axis=1)).any():
        numbers = listing(table["selection"][is_blank])
        refuse(source, [f"Selection {numbers} lacks a time or a frequency."])
    table[TIMES] = table[TIMES].sub(_seconds_before_file(table, source), axis=0)
    table[own.columns] = table[own.columns].fillna("").astype("str")
    return table.assign(table=source)[[*COLUMNS, *own]].reset_index(drop=True)


def unlike(names: Iterable[str], taken: Collection[str]) -> list[str]:
    """An analyst's column names, each with a number if it is taken.

    Examples
    --------
    >>> unlike(["Notes", "quality", "Notes"], ["quality"])
    ['Notes', 'quality (2)', 'Notes (2)']
    """
    chosen: list[str] = []
    for name in names:
        free = name
        number = 1
        while free in taken or free in chosen:
            number += 1
            free = f"{name} ({number})"
        chosen.append(free)
    return chosen


def _spellings() -> dict[str, str]:
    """Raven's headers, and what R's read.table and janitor make of them."""
    known = {name: name for name in READ.values()} | OTHER_SPELLINGS
    dotted = {re.sub(r"\W", ".", alias): name for alias, name in known.items()}
    joined = {re.sub(r"\W+", "_", alias).strip("_"): name for alias, name in known.items()}
    return known | dotted | joined


def _ravens_columns(cells: pd.DataFrame, channel: int) -> pd.DataFrame:
    """Those that Raven itself fills, converted, under our names. One that is absent is empty."""
    held = {name: ours for ours, name in READ.items() if name in cells}
    text = ["view", "path", "file"]
    numbers = [ours for ours in READ if ours not in text]
    rows = pd.DataFrame()
    if len(cells):
        rows = tables.typed(
            cells.replace("NA", ""),  # as R writes an empty cell
            text=[name for name, ours in held.items() if ours in text],
            numbers=[name for name, ours in held.items() if ours in numbers],
            may_be_empty=held,
        ).rename(columns=held)
    rows = rows.reindex(columns=list(READ)).astype(dict.fromkeys(numbers, float))
    rows[text] = rows[text].astype("str").fillna("")
    named = rows["file"].mask(rows["file"] == "", rows["path"])
    return rows.rename(columns={"path": "begin_path"}).assign(
        channel=rows["channel"].fillna(channel).astype(int),
        file=named.map(lambda name: PureWindowsPath(name).name).astype("str"),
    )


def _one_row_each(rows: pd.DataFrame, channel: int | None) -> pd.DataFrame:
    """Merge a selection's views and channels.

    Numbers start again where tables were joined, so rows are of one selection only if their file
    and times agree too, and their bands overlap. A cell may be filled in only one of its views.
    """
    rows = rows.assign(line=rows.index, selection=rows["selection"].fillna(0).astype(int))
    rows[["file", "begin_path"]] = rows[["file", "begin_path"]].mask(lambda names: names == "")
    shared = [*TIMES, "file", "begin_path"]
    numbered = rows.groupby("selection")[shared]
    has_one_value = numbered.transform("nunique") == 1
    is_twinned = rows.groupby("selection")["view"].transform("nunique") > 1
    filler = numbered.transform("first").where(has_one_value).where(is_twinned, axis=0)
    rows[shared] = rows[shared].fillna(filler).fillna({"file": "", "begin_path": ""})

    rows = rows[~rows.drop(columns="line").duplicated()]
    same = ["selection", *shared]
    rows["repeat"] = rows.groupby([*same, "channel", "view"], dropna=False).cumcount()
    # A waveform has no frequencies of its own, so other views come first.
    order = pd.DataFrame(
        {
            "is_other_channel": rows["channel"] != channel,
            "is_waveform": rows["view"].str.startswith("Waveform"),
        }
    )
    rows = rows.loc[order.sort_values(list(order), kind="stable").index]
    first = rows.groupby([*same, "repeat"], dropna=False)[["channel", *BAND]].transform("first")
    is_apart = (rows["low_hz"] >= first["high_hz"]) | (rows["high_hz"] <= first["low_hz"])
    rows["box_channel"] = rows["channel"].where(is_apart, first["channel"])
    groups = rows.groupby([*same, "repeat", "box_channel"], dropna=False, sort=False)
    table = groups.first().assign(line=groups["line"].min()).reset_index().sort_values("line")
    by_position = pd.Series(range(1, len(table) + 1), table.index)
    table["selection"] = table["selection"].mask(table["selection"] == 0, by_position)
    return table.drop(columns=["line", "repeat", "box_channel"])


def _seconds_before_file(table: pd.DataFrame, source: str) -> pd.Series:
    """Raven's times run on through a sequence of files."""
    before_s = table["begin_s"] - table["offset_s"]
    has_no_offset = before_s.isna()
    # The offset is rounded, so it is used only where times do run on.
    before_s = before_s.where(before_s.abs() > OFFSET_ROUNDING_S, 0)
    is_sequence = table["file"].nunique() > 1 or before_s.any()
    if is_sequence and has_no_offset.any():
        lacking = NAMES["offset_s"]
    elif is_sequence and (table["file"] == "").any():
        lacking = READ["file"]
    else:
        return before_s
    raise InputError(
        f"{source} spans several sound files but has no {lacking} for some selections. Add that "
        "measurement in Raven."
    )
