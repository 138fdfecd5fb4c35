"""Raven selection tables."""

from pathlib import Path, PureWindowsPath

import pandas as pd

from cetalab import tables
from cetalab.errors import listing, refuse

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


def selection_table(boxes: pd.DataFrame, seconds: pd.Series, *, channel: int = 1) -> str:
    """The text of a table for Raven, which opens it beside the files in the order of ``seconds``.

    ``boxes`` has each selection's ``path``, its ``begin_s`` and ``end_s`` in that file, ``low_hz``
    and ``high_hz``; other columns follow those. ``seconds`` is each file's length, by path.
    """
    before = boxes["path"].map(seconds.cumsum() - seconds).astype(float)
    table = boxes.assign(
        offset_s=boxes["begin_s"], begin_s=before + boxes["begin_s"], end_s=before + boxes["end_s"]
    )
    table = table.sort_values("begin_s").assign(
        selection=range(1, len(table) + 1),
        view="Spectrogram 1",
        channel=channel,
        path=lambda t: t["path"].map({path: str(Path(path).resolve()) for path in seconds.index}),
    )
    table = table[[*NAMES, *(name for name in boxes if name not in NAMES)]].rename(columns=NAMES)
    return tables.defused(table).to_csv(
        sep="\t", index=False, float_format="%.6f", lineterminator="\n"
    )


def read_selections(
    path: str | Path, *, channel: int | None = None, label_column: str | None = None
) -> pd.DataFrame:
    """A row for each selection: ``begin_s``, ``end_s``, ``low_hz`` and ``high_hz``.

    Times count from the start of its sound ``file``, which is "" if the table does not name it.
    Rows for several views are one selection. One on several channels is kept on ``channel``, or
    else on its first. A table with only a header has been reviewed and holds nothing.
    """
    box = ["begin_s", "end_s", "low_hz", "high_hz"]
    aliases = {raven: ours for ours, raven in NAMES.items()} | {
        "File Offset": "offset_s",
        "Begin File": "file",
    }
    cells = tables.read_cells(
        path,
        expected=aliases | ({label_column: "label"} if label_column else {}),
        quoted=Path(path).suffix.lower() == ".csv",
    )
    if missing := [NAMES[name] for name in box if name not in cells] + [label_column] * (
        bool(label_column) and "label" not in cells
    ):
        refuse(
            Path(path).name, [f"No column {listing(missing)}. It has: {listing(cells.columns)}."]
        )
    columns = ["selection", "channel", "file", *box, *["label"] * bool(label_column)]
    if cells.empty:
        return pd.DataFrame(columns=columns).astype(dict.fromkeys(box, float))
    numbers = [name for name in ["selection", "channel", *box, "offset_s"] if name in cells]
    text = [name for name in ("file", "path", "label") if name in cells]
    table = tables.typed(
        cells, text=text, numbers=numbers, may_be_empty=[*text, *box, "offset_s"]
    ).replace("", None)
    table = table.assign(
        selection=table.get("selection", range(1, len(table) + 1)), channel=table.get("channel", 1)
    )
    table = (
        table.astype({"selection": int, "channel": int})
        .groupby(["selection", "channel"], as_index=False, sort=False)
        .first()
    )
    if (is_blank := table[box].isna().any(axis=1)).any():
        refuse(
            Path(path).name,
            [f"Selection {listing(table['selection'][is_blank])} lacks a time or a frequency."],
        )
    if channel is not None:
        table = table.sort_values("channel", key=lambda held: held != channel, kind="stable")
    table = table.drop_duplicates("selection").sort_index()
    names = table.get("file", table.get("path", pd.Series("", table.index)))
    table["file"] = names.fillna("").map(lambda name: PureWindowsPath(name).name)
    if "offset_s" in table:
        # Raven's times run on through a sequence of files. The offset is rounded, so it is used
        # only where they do.
        before = (table["begin_s"] - table["offset_s"]).where(
            lambda seconds: seconds.abs() > 0.002, 0
        )
        table[["begin_s", "end_s"]] = table[["begin_s", "end_s"]].sub(before, axis=0)
    elif table["file"].nunique() > 1:
        refuse(
            Path(path).name,
            [
                "It spans several sound files but has no File Offset (s). Add that measurement "
                "in Raven."
            ],
        )
    return table[columns].reset_index(drop=True)
