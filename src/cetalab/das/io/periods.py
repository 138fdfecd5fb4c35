"""The period that ``start`` and ``end`` choose, in the seconds that every step counts in."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from cetalab.das.io.stored_picks import Picks, StoredPicks
from cetalab.das.picking.pick_table import NONE, note_spans, with_only_notes
from cetalab.errors import InputError
from cetalab.io.period import Period


class Span(NamedTuple):
    """From one second up to, but not including, another."""

    from_s: float = -np.inf
    to_s: float = np.inf

    @classmethod
    def of(cls, period: Period, clock_start: pd.Timestamp) -> Span:
        if period and pd.isna(clock_start):
            raise InputError("start and end need picks with dates, and these have only seconds.")
        from_s = -np.inf if period.start is None else (period.start - clock_start).total_seconds()
        to_s = np.inf if period.end is None else (period.end - clock_start).total_seconds()
        return cls(from_s, to_s)

    def holds(self, time_s: pd.Series) -> pd.Series:
        return (time_s >= self.from_s) & (time_s < self.to_s)

    def overlaps(self, from_s: float, to_s: float) -> bool:
        return from_s < self.to_s and to_s > self.from_s

    def widened(self, seconds: float) -> Span:
        return Span(self.from_s - seconds, self.to_s + seconds)


ALWAYS = Span()


def picks_in_period(picks: Picks, period: Span) -> Picks:
    """Only the picks whose own time lies in the period, as `detect` gives it."""
    if isinstance(picks, StoredPicks):
        return picks.during(period.from_s, np.nextafter(period.to_s, -np.inf))
    return picks[period.holds(picks["time_s"])]


def notes_in_period(picks: Picks, period: Span, *, renumber: bool = True) -> Picks:
    """The whole of each note that begins in the period, and the period's other picks in no note.

    So a note that crosses an edge counts once, in the period of its first pick.

    Parameters
    ----------
    picks
        With a ``note``, and reaching beyond the period, as those of a `Detection`'s ``with_edges``.
    period
        As `detect` gives it.
    renumber
        Count the notes that stay from 0.
    """
    if period == ALWAYS:
        return picks
    spans = note_spans(picks)
    kept = spans.index[period.holds(spans["first_s"])]

    def trimmed(some: pd.DataFrame) -> pd.DataFrame:
        is_kept = some["note"].isin(kept)
        some = some.assign(note=some["note"].where(is_kept, NONE))
        return some[is_kept | period.holds(some["time_s"])]

    inside = picks.pipe(trimmed)
    return with_only_notes(inside, kept.to_numpy()) if renumber else inside
