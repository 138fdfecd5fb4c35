"""The part of an archive that ``start`` and ``end`` choose."""

from dataclasses import dataclass, replace
from datetime import date

import pandas as pd

from cetalab.errors import InputError
from cetalab.io import dates
from cetalab.io.inventory import UNDATED, Inventory

__all__ = ["Period"]

YEARS = range(1920, 2200)  # any two times among these can be subtracted to the nanosecond
SECOND = pd.Timedelta(seconds=1)

Moment = str | date | None


@dataclass(frozen=True)
class Period:
    """From ``start`` up to, but not including, ``end``. None leaves that side open.

    Times are on the inventory's clock: UTC where the zone is known, and else the recorder's.

    Examples
    --------
    >>> august = Period.of("2019-08-01", "2019-09-01")
    >>> print(august)
    from 2019-08-01 00:00:00 up to 2019-09-01 00:00:00
    >>> august.holds(pd.Series(pd.to_datetime(["2019-08-01", "2019-09-01"]))).tolist()
    [True, False]
    """

    start: pd.Timestamp | None = None
    end: pd.Timestamp | None = None

    @classmethod
    def of(cls, start: Moment = None, end: Moment = None) -> Period:
        """Read two parameters. A date alone is its midnight, and a time with a zone becomes UTC."""
        period = cls(_moment(start, "start"), _moment(end, "end"))
        if period.start is not None and period.end is not None and period.end <= period.start:
            raise InputError(
                f"end ({period.end}) must come after start ({period.start}). The period stops "
                "short of end, so for one day give the next day as end."
            )
        return period

    def __bool__(self) -> bool:
        return self.start is not None or self.end is not None

    def __str__(self) -> str:
        sides = {"from": self.start, "up to": self.end}
        words = [f"{word} {time}" for word, time in sides.items() if time is not None]
        return " ".join(words) or "at any time"

    @property
    def span(self) -> slice:
        """For the ``where`` of a `DiskTable`."""
        return slice(self.start, self.end)

    def holds(self, times: pd.Series) -> pd.Series:
        """Which of the times lie in the period."""
        return self._is_early_enough(times) & (self.start is None or times >= self.start)

    def overlaps(self, starts: pd.Series, seconds: pd.Series) -> pd.Series:
        """Which of the stretches lie in the period, wholly or in part."""
        ends = starts + pd.to_timedelta(seconds, "s")
        return self._is_early_enough(starts) & (self.start is None or ends > self.start)

    def cut(self, stretches: pd.DataFrame) -> pd.DataFrame:
        """The stretches, each with a ``start`` and ``seconds``, shortened to the period."""
        inside = stretches[self.overlaps(stretches["start"], stretches["seconds"])]
        start = inside["start"].clip(lower=self.start)
        seconds = inside["seconds"] - (start - inside["start"]) / SECOND
        if self.end is not None:
            seconds = seconds.clip(upper=(self.end - start) / SECOND)
        return inside.assign(start=start, seconds=seconds)

    def nothing_recorded(self, first: pd.Timestamp, last: pd.Timestamp) -> InputError:
        """The error for a period that misses all of the recordings between those times."""
        return InputError(
            f"Nothing was recorded {self}. The recordings run from {first:%Y-%m-%d %H:%M:%S} to "
            f"{last:%Y-%m-%d %H:%M:%S}. Change start and end."
        )

    def files_of(self, inventory: Inventory) -> Inventory:
        """The inventory of the files that reach into the period. It is an error if none does.

        A file that crosses an edge is listed whole: what lies outside is the caller's to drop.
        """
        if not self:
            return inventory
        table = inventory.table
        if (is_undated := table["clock"] == UNDATED).any():
            raise InputError(
                f"start and end need the time of every file, and {is_undated.sum()} have none, "
                f"such as {table['path'][is_undated].iloc[0]}. Leave them out, or set time_pattern."
            )
        unbroken = table if inventory.pieces is None else inventory.pieces
        is_inside = table["path"].isin(self.cut(unbroken)["path"])
        if not is_inside.any():
            stretches = inventory.stretches()
            raise self.nothing_recorded(stretches["start"].min(), stretches["end"].max())
        outside = set(table["path"][~is_inside])
        pieces = inventory.pieces
        return replace(
            inventory,
            table=table[is_inside].reset_index(drop=True),
            problems=[problem for problem in inventory.problems if problem.file not in outside],
            pieces=None if pieces is None else pieces[~pieces["path"].isin(outside)],
        )

    def _is_early_enough(self, times: pd.Series) -> pd.Series:
        return pd.Series(True, times.index) if self.end is None else times < self.end


def _moment(given: Moment, name: str) -> pd.Timestamp | None:
    if given is None or given == "":
        return None
    times = [each[0] for each in dates.readings(pd.Series([str(given).strip()])).values()]
    if len(times) > 1 or pd.isna(times[0]):
        fault = "could be either of two days" if len(times) > 1 else "is not a time"
        raise InputError(f"{name} is {given!r}, which {fault}. Write it like 2019-08-06 14:00.")
    if times[0].year not in YEARS:
        raise InputError(f"{name} must lie from {YEARS[0]} to {YEARS[-1]}. Or leave it out.")
    return times[0]
