"""When each whistle was made, and presence over time."""

from collections.abc import Sequence

import pandas as pd

from cetalab import presence
from cetalab.io.files import Problem
from cetalab.io.inventory import UNDATED, UTC, Inventory
from cetalab.notebook.source import Source

UNHEARD = ["skipped", "not searched"]  # what a problem says of a file that was not listened to


def with_times(table: pd.DataFrame, source: Source[pd.DataFrame]) -> pd.DataFrame:
    """The table of `measure_all` with ``time_utc``, which is empty where the zone is unknown."""
    is_utc = table["path"].map(source.data["clock"]) == UTC
    return table.assign(time_utc=_times(table, source).where(is_utc))


def tally_presence(
    table: pd.DataFrame,
    source: Source[pd.DataFrame],
    problems: Sequence[Problem],
    *,
    minutes: int = 1,
) -> pd.DataFrame | None:
    """The recorded seconds with whistles, for ``presence.by_day``, ``by_hour`` and their plot.

    A site is a folder of recordings. Files without a date are left out, and so are those that lost
    any time, to damage or dead sound. With none left, the result is None.

    Parameters
    ----------
    table, source, problems
        From `measure_all`, `load_recordings` and `trace_all`.
    minutes
        The length of the periods, each of which counts whole if it has a whistle.
    """
    assert source.inventory is not None and source.inventory.pieces is not None
    unheard = [each.file for each in problems if each.action in UNHEARD or each.seconds_lost > 0]
    files = source.data[(source.data["clock"] != UNDATED) & ~source.data.index.isin(unheard)]
    if files.empty:
        return None
    pieces = source.given["period"].cut(source.inventory.pieces)
    usable = table.loc[table["path"].isin(files.index), ["path", "begin_s"]]
    heard = pd.DataFrame(
        {"site": usable["path"].map(files["site"]), "time": _times(usable, source)}
    )
    heard["class"] = pd.Categorical(["whistles"] * len(heard), ["whistles"])
    sites = Inventory(files, [], sites=source.given["sites"]).site_table()
    return presence.tally(pieces[pieces["path"].isin(files.index)], heard, sites, minutes=minutes)


def _times(table: pd.DataFrame, source: Source[pd.DataFrame]) -> pd.Series:
    """On each file's own clock, allowing for a recorder that paused within a file."""
    assert source.inventory is not None and source.inventory.pieces is not None
    pieces = source.inventory.pieces
    pieces = pieces.assign(from_s=pieces["first"] / pieces["rate_hz"]).astype({"path": "str"})
    asked = table[["path", "begin_s"]].astype({"path": "str", "begin_s": float})
    asked = asked.sort_values("begin_s")
    known = pieces[["path", "from_s", "start"]].sort_values("from_s")
    within = pd.merge_asof(asked, known, left_on="begin_s", right_on="from_s", by="path")
    times = within["start"] + pd.to_timedelta(within["begin_s"] - within["from_s"], "s")
    return times.dt.round("ms").dt.as_unit("ms").set_axis(asked.index).reindex(table.index)
