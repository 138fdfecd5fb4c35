"""A name for each note that outlasts the run: the time and the place of one of its picks.

A note's number changes when a file is added, and a spreadsheet rewrites a bare time.
"""

import pandas as pd

from cetalab.das.io.clock import in_utc
from cetalab.das.io.stored_picks import Picks
from cetalab.das.picking.pick_table import whole_notes
from cetalab.io.pieces.sizes import joined

NAME = "name"
PARTS = r"^(?:(?P<utc>\S+ \S+) UTC|(?P<seconds>\S+) s) at (?P<metres>\S+) m"


def name_notes(picks: Picks, start: pd.Timestamp) -> pd.Series:
    """By ``note``, after its middle pick in time, since the first and the last may be strays.

    Examples
    --------
    >>> picks = pd.DataFrame({"note": 0, "time_s": [5, 5.25, 6], "distance_m": [900, 500, 0]})
    >>> name_notes(picks, pd.Timestamp("2021-11-04")).item()
    '2021-11-04 00:00:05.250 UTC at 500 m'
    """
    middles = joined(map(_middle_picks, whole_notes(picks))).set_index("note").sort_index()
    if pd.isna(start):
        times = [f"{time_s:.3f} s" for time_s in middles["time_s"]]
    else:
        stamps = in_utc(middles["time_s"], start)
        times = [f"{stamp.isoformat(' ', 'milliseconds')} UTC" for stamp in stamps]
    places = zip(times, middles["distance_m"], strict=True)
    names = pd.Series([f"{time} at {m:.0f} m" for time, m in places], middles.index, "str")
    n_earlier = names.groupby(names).cumcount()
    return names.mask(n_earlier > 0, names + " #" + (n_earlier + 1).astype("str")).rename(NAME)


def _middle_picks(picks: pd.DataFrame) -> pd.DataFrame:
    ordered = picks.sort_values(["note", "time_s", "distance_m"])
    groups = ordered.groupby("note")
    return ordered[groups.cumcount() == groups["note"].transform("size") // 2]


def named_points(names: pd.Series, start: pd.Timestamp) -> pd.DataFrame:
    """The ``time_s`` and ``distance_m`` in each name, or NaN if it has none on this clock."""
    parts = names.str.extract(PARTS)
    time_s = pd.to_numeric(parts["seconds"], errors="coerce")
    if pd.notna(start):
        stamps = pd.to_datetime(parts["utc"], format="ISO8601", errors="coerce")
        time_s = time_s.fillna((stamps - start).dt.total_seconds())
    distance_m = pd.to_numeric(parts["metres"], errors="coerce")
    return pd.DataFrame({"time_s": time_s, "distance_m": distance_m})
