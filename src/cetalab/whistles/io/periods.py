"""Keep the recordings and selections that ``start`` and ``end`` choose."""

from dataclasses import replace

import pandas as pd

from cetalab.io.period import Period
from cetalab.notebook.source import Source
from cetalab.whistles.measurement.tracing import LONGEST_BOX_S


def within(period: Period, source: Source[pd.DataFrame]) -> Source[pd.DataFrame]:
    """The source's files that reach into the period, each with the part that lies in it.

    That part runs from ``from_s`` to ``to_s`` in the file.
    """
    assert source.inventory is not None
    inventory = period.files_of(source.inventory)
    assert inventory.pieces is not None
    pieces = period.cut(inventory.pieces)
    cut_off = pieces["start"] - inventory.pieces.loc[pieces.index, "start"]
    from_s = pieces["first"] / pieces["rate_hz"] + cut_off / pd.Timedelta(seconds=1)
    files = source.data.loc[inventory.table["path"]].assign(
        from_s=from_s.groupby(pieces["path"]).min(),
        to_s=(from_s + pieces["seconds"]).groupby(pieces["path"]).max(),
    )
    elsewhen = source.data["name"].drop(files.index)
    given = {**source.given, "period": period, "elsewhen": set(elsewhen)}
    if (selections := given["selections"]) is not None:
        is_inside = begins_inside(selections, files)
        given["selections"] = selections[is_inside]
        given["annotations"] = given["annotations"][is_inside]
    return replace(source, data=files, inventory=inventory, given=given)


def seconds_in_period(files: pd.DataFrame) -> pd.Series:
    """Of each file; all of them if there is no period."""
    return files.get("to_s", files["seconds"]) - files.get("from_s", 0)


def begins_inside(boxes: pd.DataFrame, files: pd.DataFrame) -> pd.Series:
    """A whistle belongs to the period that it begins in, so that no two periods share one."""
    from_s = boxes["path"].map(files["from_s"])
    to_s = boxes["path"].map(files["to_s"])
    return boxes["begin_s"].clip(lower=0).between(from_s, to_s, inclusive="left")


def may_begin_outside(middles: pd.DataFrame, source: Source[pd.DataFrame]) -> pd.Series:
    """Whether `begins_inside` may fail for a whistle of which only the middle is known.

    ``middles`` has the ``name`` of each one's file, and its ``time_s`` there.
    """
    files = source.data
    is_elsewhen = middles["name"].isin(source.given["elsewhen"])
    if "from_s" not in files:
        return is_elsewhen
    paths = middles["name"].map(pd.Series(files.index, files["name"]))
    latest = pd.DataFrame({"path": paths, "begin_s": middles["time_s"]})
    earliest = latest.assign(begin_s=latest["begin_s"] - LONGEST_BOX_S / 2)
    is_surely_inside = begins_inside(earliest, files) & begins_inside(latest, files)
    return is_elsewhen | (paths.notna() & ~is_surely_inside)
