"""start and end are read once, and choose the same files in every study."""

from datetime import date

import pandas as pd
import pytest

from cetalab import InputError
from cetalab.io.files import Problem
from cetalab.io.inventory import Inventory
from cetalab.io.period import Period


def hours(clock="UTC"):
    each = {"site": "bay", "seconds": 3600, "clock": clock, "rate_hz": 1}
    rows = [each | {"path": f"{hour}.wav", "start": f"2019-08-06 {hour}:00"} for hour in (1, 2, 3)]
    return Inventory.of(rows, [Problem("1.wav", "It is cut short.", "used in part")], "site")


def test_a_file_that_only_touches_the_period_is_left_out_with_its_problems():
    chosen = Period.of("2019-08-06 04:00+02:00", "2019-08-06 03:00").files_of(hours())
    assert chosen.table["path"].tolist() == ["2.wav"] and not chosen.problems
    chosen = Period.of(date(2019, 8, 6), "2019-08-06 02:00:01").files_of(hours())
    assert chosen.table["path"].tolist() == ["1.wav", "2.wav"] and chosen.problems
    assert Period.of().holds(pd.Series([pd.NaT])).all() and not Period.of()


@pytest.mark.parametrize(
    ("start", "end", "clock", "message"),
    [
        ("August", None, "UTC", "start is 'August', which is not a time"),
        (None, "9999-01-01", "UTC", "end must lie from 1920 to 2199"),
        (None, "6/8/2019", "UTC", "either of two days"),
        ("2019-08-06", "2019-08-06", "UTC", "must come after"),
        ("2019-08-06 04:00", None, "UTC", "run from 2019-08-06 01:00:00 to 2019-08-06 04:00:00"),
        ("2019-08-06", None, "undated", "3 have none"),
    ],
)
def test_a_period_that_cannot_be_used_says_why(start, end, clock, message):
    with pytest.raises(InputError, match=message):
        Period.of(start, end).files_of(hours(clock))


def test_effort_is_cut_at_both_edges():
    effort = Period.of("2019-08-06 01:45", "2019-08-06 02:10").cut(hours().table)
    assert effort["seconds"].tolist() == [900, 600]
    assert effort["start"].dt.strftime("%H:%M").tolist() == ["01:45", "02:00"]
    assert Period.of().cut(hours().table).equals(hours().table)
