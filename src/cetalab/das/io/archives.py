"""What the first notebook is given: records of strain, or picks that were made elsewhere."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cetalab.das.io.periods import Span
from cetalab.das.io.pick_files import GivenPicks
from cetalab.das.io.strain.folders import FoundRecords
from cetalab.das.io.strain.pieces import Piece
from cetalab.das.io.strain.records import Record, start_s
from cetalab.errors import InputError
from cetalab.io.files import Problem
from cetalab.io.inventory import UTC, Inventory
from cetalab.io.period import Moment, Period

RECORD_COLUMNS = ["start_utc", "seconds", "files", "rate_hz", "channels", "first_m", "last_m"]
RECORD_COLUMNS += ["quantity", "recorded_as"]

type Archive = Sequence[Record] | FoundRecords | GivenPicks


def records_in(archive: Archive) -> Sequence[Record]:
    """Its records of strain, of which picks that were made elsewhere have none."""
    if isinstance(archive, GivenPicks):
        return []
    if isinstance(archive, FoundRecords):
        return archive.records
    given: object = archive
    if not isinstance(given, Sequence) or not all(isinstance(each, Record) for each in given):
        raise InputError(
            f"This needs records of strain, not a {type(archive).__name__}. das.find_records(path) "
            "gives those of a folder, and das.pick takes an array."
        )
    return given


def start_of(archive: Archive) -> pd.Timestamp:
    """The time in UTC from which all seconds count; NaT if it is not known."""
    return archive.start if isinstance(archive, GivenPicks) else records_in(archive)[0].start


def period_of(archive: Archive, start: Moment, end: Moment) -> Span:
    """The seconds from ``start`` to ``end``, in which something must have been recorded."""
    period = Period.of(start, end)
    clock_start = start_of(archive)
    span = Span.of(period, clock_start)
    if not period:
        return span
    if isinstance(archive, GivenPicks):
        recorded_s = archive.times_covered_s()
    else:
        records = records_in(archive)
        starts_s = [start_s(records, number) for number in range(len(records))]
        recorded_s = [
            (at_s, at_s + one.seconds) for at_s, one in zip(starts_s, records, strict=True)
        ]
    if not any(span.overlaps(*each) for each in recorded_s):
        first, last = clock_start + pd.to_timedelta([np.min(recorded_s), np.max(recorded_s)], "s")
        raise period.nothing_recorded(first, last)
    return span


def record_table(archive: Archive) -> pd.DataFrame:
    """A row for each record: when it begins, how long it is, its channels and what they measure.

    For picks that were made elsewhere on a known clock, it has the times that they cover.
    """
    if isinstance(archive, GivenPicks) and not pd.isna(archive.start):
        return _times_covered(archive)
    rows = [
        {
            "start_utc": record.start,
            "seconds": record.seconds,
            "files": len({piece.path for piece in record.pieces} - {None}),
            "rate_hz": record.rate_hz,
            "channels": len(record.distance_m),
            "first_m": record.distance_m[0],
            "last_m": record.distance_m[-1],
            "quantity": record.quantity,
            "recorded_as": record.pieces[0].description,
        }
        for record in records_in(archive)
    ]
    return pd.DataFrame(rows, columns=RECORD_COLUMNS).rename_axis("record")


def _times_covered(given: GivenPicks) -> pd.DataFrame:
    spans_s = given.spans_s or [(0, np.max(given.times_covered_s()))]
    rows = [
        {"start_utc": given.start + pd.Timedelta(seconds=first_s), "seconds": last_s - first_s}
        for first_s, last_s in spans_s
    ]
    return pd.DataFrame(rows).rename_axis("record")


def inventory_of(records: Sequence[Record], problems: Sequence[Problem]) -> Inventory:
    rows = [
        {
            "layout": _layout(piece),
            "path": str(piece.path or f"simulated {number}"),
            "start": piece.start,
            "seconds": piece.seconds,
            "clock": UTC,
            "rate_hz": piece.rate_hz,
            "skip_s": skip / piece.rate_hz,
            "chain": number,
            "quantity": piece.quantity,
        }
        for number, record in enumerate(records)
        for piece, skip in zip(record.pieces, record.skips, strict=True)
    ]
    return Inventory.of(rows, problems, "layout")


def _layout(piece: Piece) -> str:
    channels = f"{len(piece.distance_m)} channels from {piece.distance_m[0]:.0f} m"
    return f"{channels} ({piece.description})" if piece.path else channels
