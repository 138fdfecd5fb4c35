"""When the cable was listening, and in how much of that time it heard notes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cetalab import presence
from cetalab.das.io.archives import Archive, records_in
from cetalab.das.io.clock import in_utc
from cetalab.das.io.pick_files import GivenPicks
from cetalab.das.io.strain.records import start_s
from cetalab.das.notes.description import UNTYPED
from cetalab.das.picking import outages
from cetalab.das.picking.cleaning import PREFILTER, Prefilter
from cetalab.das.picking.detected import Detection
from cetalab.das.picking.kvp import MORLET, Kvp
from cetalab.das.picking.windows import Steps, why_unusable
from cetalab.errors import InputError
from cetalab.io.inventory import ABOUT_A_SITE, UTC

SITE = "cable"
ANY = "any note"
DAY_MINUTES = 1440
ASSUMED = (
    "A table of picks does not say when the cable was listening. For presence, that is taken to be "
    "from its first pick to its last, apart from any gaps that a column gaps_before marks."
)


def listening_times(
    records: Archive, detection: Detection, *, kvp: Kvp = MORLET, prefilter: Prefilter = PREFILTER
) -> pd.DataFrame:
    """The ``from_s`` and ``to_s`` of each stretch in which some channel could have given a pick.

    That leaves out gaps, warm-ups, and times when every channel was dead or its file unreadable,
    and all that lies outside any period. For a table of picks it has to be assumed, and
    ``attrs["notes"]`` says so.

    Parameters
    ----------
    records, detection
        What `detect` was given, and what it gave.
    kvp, prefilter
        Its settings, which give the warm-up and say which records it could not pick.
    """
    notes = []
    if not isinstance(records, GivenPicks):
        spans_s = list(_live_spans(records, detection.dead, Steps(prefilter=prefilter, kvp=kvp)))
    else:
        spans_s = records.times_covered_s()
        if not records.spans_s and pd.notna(records.start):
            notes.append(ASSUMED)
    table = pd.DataFrame(spans_s, columns=["from_s", "to_s"], dtype=float).clip(*detection.period)
    table = table[table["to_s"] > table["from_s"]].reset_index(drop=True)
    table.attrs["notes"] = notes
    return table


def tally_presence(
    notes: pd.DataFrame,
    listening: pd.DataFrame,
    cable: pd.DataFrame | None = None,
    *,
    start: pd.Timestamp,
    minutes: int = 1,
) -> pd.DataFrame | None:
    """For each clock hour: the seconds listened to, and those in a period with a note.

    Give it to ``presence.by_day`` or ``by_hour``. Its classes are "any note" and each type.
    One period can hold several types, so their shares do not add up. Without a clock it is None.

    Parameters
    ----------
    notes
        From `describe_notes` or `apply_labels`. A note counts at its first pick.
    listening
        From `listening_times`.
    cable
        If the route has latitude and longitude, the night is that at its middle row.
    start
        The time in UTC from which seconds count.
    minutes
        The length of a period, which must divide a day.
    """
    if minutes < 1 or minutes % 1 or DAY_MINUTES % minutes:
        raise InputError(f"presence_minutes must divide a day, as 1, 10 and 60 do, not {minutes}.")
    if pd.isna(start) or listening.empty:
        return None
    begins = in_utc(listening["from_s"], start)
    seconds = (in_utc(listening["to_s"], start) - begins).dt.total_seconds()
    effort = pd.DataFrame({"start": begins, "seconds": seconds})
    heard = pd.DataFrame({"time": in_utc(notes["first_s"], start), "class": notes["type"]})
    classes = [ANY, *sorted(set(notes["type"]) - {UNTYPED, ANY})]
    heard = pd.concat([heard.assign(**{"class": ANY}), heard[heard["class"].isin(classes)]])
    heard["class"] = pd.Categorical(heard["class"], classes)
    site = pd.DataFrame(np.nan, [SITE], ABOUT_A_SITE).assign(clock=UTC)
    if cable is not None and "latitude" in cable:
        for angle in ("latitude", "longitude"):
            site[angle] = cable[angle].iloc[len(cable) // 2]
    return presence.tally(effort.assign(site=SITE), heard.assign(site=SITE), site, minutes=minutes)


def _live_spans(
    archive: Archive, dead: pd.DataFrame, steps: Steps
) -> Iterator[tuple[float, float]]:
    records = records_in(archive)
    deaf = np.reshape([(0, *span) for spans in dead["spans_s"] for span in spans], (-1, 3))
    for number, record in enumerate(records):
        if not why_unusable(record, steps):
            from_s = start_s(records, number) + steps.kvp.warm_up_s
            to_s = start_s(records, number) + record.seconds
            silent = outages.find(deaf, len(record.distance_m), from_s, to_s)
            yield from zip([from_s, *silent["stop"]], [*silent["start"], to_s], strict=True)
