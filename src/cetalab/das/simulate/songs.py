"""The songs that both notebooks use where there is no strain of the user's own."""

import math
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from cetalab.das.calls import FIN_20HZ, Call
from cetalab.das.io.stored_picks import StoredPicks, as_stored
from cetalab.das.io.strain.records import Record
from cetalab.das.notes.association import associate
from cetalab.das.picking.detection import detect
from cetalab.das.simulate.scenes import START, Scene, Singer, simulate_cable
from cetalab.das.simulate.sounds import Waves
from cetalab.errors import InputError

SHORTEST_S = 75  # of a scene, which leaves a few notes after the picker's warm-up
# Each song's length, as a share of the first one's, and its singers.
SONGS = {
    "passing": (1, [Singer(x_m=6500, y_m=-1000, heading_deg=65)]),
    "at the bend": (
        0.45,
        [Singer(x_m=13_300, y_m=-800, heading_deg=40, speed_km_h=6.5, pattern="B", interval_s=13)],
    ),
    "duet": (
        0.3,
        [
            Singer(x_m=5500, y_m=700),
            Singer(x_m=9500, y_m=-800, pattern="A", interval_s=25, first_s=21),
        ],
    ),
    "close": (0.2, [Singer(x_m=8000, y_m=350)]),
    "far": (0.2, [Singer(x_m=8500, y_m=1700, pattern="ABB")]),
    "inshore": (0.2, [Singer(x_m=3500, y_m=-700)]),
}


class SimulatedSongs(NamedTuple):
    """A record for each song, and what was planted in them, on the first record's clock."""

    records: list[Record]
    cable: pd.DataFrame
    arrivals: pd.DataFrame
    notes: pd.DataFrame
    call: Call

    def note_picks(self) -> StoredPicks:
        """The picks and notes that ``detect_notes`` gives for this call."""
        picks = detect(self.records, call=self.call).stored
        return as_stored(associate(picks, self.cable, call=self.call))


def six_songs(
    *, call: Call = FIN_20HZ, minutes: float = 12, waves: Waves | None = None, seed: int = 0
) -> SimulatedSongs:
    """Six songs on one cable, an hour apart; the first lasts ``minutes`` and the others less.

    Songs of a long call are slower, and each lasts long enough to hold a few calls.
    """
    if not 1 <= minutes <= 600:
        raise InputError(f"minutes must be from 1 to 600, not {minutes}.")
    cable = simulate_cable()
    apart = pd.Timedelta(hours=1 + minutes // 60)
    slower = _times_slower(call)
    records = []
    arrivals = []
    notes = []
    n_notes = 0
    for number, (song, (share, singers)) in enumerate(SONGS.items()):
        scene = Scene(
            cable=cable,
            singers=[_slowed(singer, slower) for singer in singers],
            seconds=round(max(60 * minutes * share, SHORTEST_S * slower)),
            start=pd.Timestamp(START) + number * apart,
            rate_hz=float(math.ceil(call.prefilter.rate_hz)),
            call=call,
            waves=waves,
            seed=len(SONGS) * seed + number,
        )
        offset_s = number * apart.total_seconds()
        points = scene.arrivals()
        points["time_s"] += offset_s
        points["note"] += n_notes
        sung = scene.notes.reset_index()
        sung["emitted_s"] += offset_s
        sung["note"] += n_notes
        records.append(scene.record())
        arrivals.append(points.assign(song=song))
        notes.append(sung.assign(song=song))
        n_notes += len(sung)
    return SimulatedSongs(
        records,
        cable,
        pd.concat(arrivals, ignore_index=True),
        pd.concat(notes, ignore_index=True),
        call,
    )


def _times_slower(call: Call) -> float:
    """So that each call has left the picker's window before the next one comes."""
    if call.is_20_hz_note:
        return 1
    return max(1, (2 * call.duration_s + call.kvp.warm_up_s) / Singer.interval_s)


def _slowed(singer: Singer, slower: float) -> Singer:
    return replace(singer, interval_s=singer.interval_s * slower, first_s=singer.first_s * slower)
