"""Clicks from PAMGuard's binaries, which it has triggered on already. They are typed afresh."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from cetalab.clicks.detection.method import Findings, Method
from cetalab.clicks.io import pgdf
from cetalab.compute.batch import NOTES, Part, failed
from cetalab.compute.cache import Tables
from cetalab.errors import InputError
from cetalab.io.files import Problem, problem_table
from cetalab.io.inventory import Inventory
from cetalab.io.period import Period

CLICKS_AT_ONCE = 1000  # in a batch


class Binary(NamedTuple):
    path: Path
    rate_hz: float
    skip_s: float  # first seconds that an earlier file has covered
    period: Period  # outside which its clicks are dropped


def binaries_of(inventory: Inventory, period: Period) -> list[Part]:
    parts = []
    table = period.files_of(inventory).table
    ends = table["start"] + pd.to_timedelta(table["seconds"], "s")
    is_inside = period.holds(table["start"]) & period.holds(ends)
    for row in table.assign(is_inside=is_inside).itertuples():
        # A file that the period does not cut is found in the cache whatever the period.
        edges = Period() if row.is_inside else period
        binary = Binary(Path(row.path), float(row.rate_hz), float(row.skip_s), edges)
        parts.append(Part(binary, [binary.path], {"site": row.site}))
    return parts


def search_binary(binary: Binary, *, method: Method) -> Tables:
    """The tables of one file's `Findings`, with its ``effort``."""
    try:
        file = pgdf.read_click_file(binary.path, rate_hz=binary.rate_hz)
        pgdf.check_stated_rate(file.clicks, binary.rate_hz, binary.path.name)
    except (InputError, OSError) as error:
        return failed([binary.path], error)
    where = file.clicks.assign(file=str(binary.path))[["time", "file", "start_sample"]]
    counted_from = file.outline.start + pd.Timedelta(seconds=binary.skip_s)
    if binary.skip_s:
        where = where[where["time"] >= counted_from]
    where = where[binary.period.holds(where["time"])].sort_values("time", kind="stable")
    findings = Findings(method)
    for rows in np.array_split(where.index, 1 + len(where) // CLICKS_AT_ONCE):
        findings.add(where.loc[rows], [clips.take(rows) for clips in file.channels])

    tables = findings.tables() | {"effort": _effort(file.outline, counted_from)}
    if file.note:
        tables[NOTES] = problem_table([Problem(str(binary.path), file.note, "used")])
    return tables


def _effort(outline: pgdf.Outline, counted_from: pd.Timestamp) -> pd.DataFrame:
    heard = pd.DataFrame(outline.heard, columns=["start", "end"], dtype="M8[ns]")
    heard = heard.clip(lower=counted_from)
    effort = heard[["start"]].assign(seconds=(heard["end"] - heard["start"]).dt.total_seconds())
    return effort[effort["seconds"] > 0]
