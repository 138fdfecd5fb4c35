"""Raven selection tables."""

from pathlib import Path

import pandas as pd

from cetalab import tables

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
