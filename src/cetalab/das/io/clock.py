"""From the seconds that every step counts in to times in UTC."""

import pandas as pd

from cetalab.das.io.stored_picks import Picks, StoredPicks
from cetalab.errors import InputError, listing

SECONDS = ["time_s", "emitted_s", "first_s", "t0_s"]  # the first that a table has is its rows' time


def in_utc(seconds: pd.Series, start: pd.Timestamp) -> pd.Series:
    """To the millisecond, or NaT if ``start`` is."""
    if pd.isna(start):
        return pd.Series(pd.NaT, seconds.index, "M8[ms]")
    # Whole microseconds come first, so that a float's last digit cannot tip the rounding.
    exact = (start + pd.to_timedelta(seconds.astype(float), "s")).dt.round("us")
    return exact.dt.round("ms").astype("M8[ms]")


def with_time_utc(table: Picks | None, start: pd.Timestamp) -> Picks | None:
    """The table with a column ``time_utc``, which is empty if the clock is not known.

    Parameters
    ----------
    table
        Of picks, notes, positions or tracks. ``time_utc`` is that of its ``time_s``, or else of its
        ``emitted_s``, ``first_s`` or ``t0_s``, and stands before that column. None gives None.
    start
        The time from which the seconds count, which both loaders give as ``given["start"]``.

    Examples
    --------
    >>> picks = pd.DataFrame({"time_s": [61.5]})
    >>> with_time_utc(picks, pd.Timestamp("2021-11-04 02:00"))
                     time_utc  time_s
    0 2021-11-04 02:01:01.500    61.5
    """
    if table is None:
        return None
    if isinstance(table, StoredPicks):
        return table.pipe(lambda piece: with_time_utc(piece, start))
    column = next((name for name in SECONDS if name in table), None)
    if column is None:
        raise InputError(f"The table needs one of these columns: {listing(SECONDS)}.")
    timed = table.drop(columns="time_utc", errors="ignore")
    timed.insert(list(timed).index(column), "time_utc", in_utc(table[column], start))
    return timed
