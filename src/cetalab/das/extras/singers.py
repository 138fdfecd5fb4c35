"""Who sang which note, by place, rhythm and type."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logit

from cetalab.das.extras.fit.regions import both_sides, squared_sds
from cetalab.das.io.stored_picks import Picks
from cetalab.das.notes.accuracy import QUARTILES
from cetalab.das.notes.songs import SONGS, Songs, note_intervals
from cetalab.das.picking.pick_table import NONE
from cetalab.errors import InputError

GATE = 4.0**2  # squared standard deviations from a singer's place
PLACES_REMEMBERED = 5  # of a singer's latest notes
BEATS_REMEMBERED = 12
OFF_BEAT = 0.05  # the least likelihood of a note's timing, against 1 on the beat
NEWCOMER_COST = 4  # so that a stray note cannot lure a song away from its singer
FROM_FIT = "das.locate with the method 'fit'"


@dataclass(frozen=True, kw_only=True)
class Tracking:
    """How a singer swims and keeps time. These are ours, for fin whales.

    Attributes
    ----------
    pause_s
        After this long a singer counts as another; whales surface for about two minutes.
    swimming_m_s
        How fast a singer may be expected to move.
    rhythm_sd_s
        How well it keeps its beat.
    quickest_s
        A note that comes sooner than this, and than the singer's habit, is another's.
    smoothing_s
        The standard deviation of the window that smooths a track.
    """

    pause_s: float = 300.0
    swimming_m_s: float = 2.0
    rhythm_sd_s: float = 0.5
    quickest_s: float = 7.0
    smoothing_s: float = 120.0


TRACKING = Tracking()


def link_singers(
    located: pd.DataFrame, tracking: Tracking = TRACKING, songs: Songs = SONGS
) -> pd.Series:
    """Each located note's singer, or -1 where too few notes belong together.

    A note joins a singer whose recent notes lie within both their errors, on any side of the cable
    that they allow. Of several, it takes the one that its place, timing and any ``type`` fit best.

    Parameters
    ----------
    located
        From `locate`, with the method "fit".
    tracking
        How a singer moves and keeps time.
    songs
        The fewest notes that make a singer, and the shortest interval between two.
    """
    check_has(located, "emitted_s", FROM_FIT)
    ordered = located.sort_values("emitted_s")
    t = ordered["emitted_s"].to_numpy()
    places, spreads = both_sides(ordered)
    # A side that a note's own arrivals rule out must not join it to a whale that is really there.
    side_costs = np.column_stack([np.zeros(len(t)), 2 * logit(ordered["probability"].to_numpy())])
    kind = np.asarray(ordered.get("type", np.full(len(t), "")), str)

    def squared_sds_from(i: int, rows: list[int]) -> float:
        moved = (tracking.swimming_m_s * (t[i] - t[rows])) ** 2
        spread = spreads[i, :, None, None] + spreads[rows] + moved[:, None, None, None] * np.eye(2)
        on_each_side = squared_sds(places[i, :, None, None] - places[rows], spread)
        on_each_side += side_costs[i, :, None, None] + side_costs[rows]
        return float(np.median(on_each_side.min(axis=(0, 2))))

    def cost(i: int, rows: list[int]) -> float:
        apart = squared_sds_from(i, rows[-PLACES_REMEMBERED:])
        recent = rows[-BEATS_REMEMBERED:]
        on_beat = _on_beat(t[i], t[recent], tracking, songs)
        if apart > GATE or not on_beat:
            return np.inf
        same_type = ((kind[recent] == kind[i]).sum() + 1) / (len(recent) + 2) if kind[i] else 1
        total = apart - 2 * np.log(on_beat * same_type)
        return total + NEWCOMER_COST if len(rows) < songs.fewest_notes else total

    begun: list[list[int]] = []  # the rows of each singer
    singing: list[list[int]] = []
    for i in range(len(t)):
        singing = [rows for rows in singing if t[i] - t[rows[-1]] <= tracking.pause_s]
        costs = [cost(i, rows) for rows in singing]
        if np.isfinite(costs).any():
            singing[int(np.argmin(costs))].append(i)
        else:
            begun.append([i])
            singing.append(begun[-1])
    singer = pd.Series(NONE, located.index, name="singer")
    for number, rows in enumerate(rows for rows in begun if len(rows) >= songs.fewest_notes):
        singer.loc[ordered.index[rows]] = number
    return singer


def _on_beat(time_s: float, sung_s: np.ndarray, tracking: Tracking, songs: Songs) -> float:
    """How well a note's time continues a singer's rhythm, from 0 if it comes too soon to 1."""
    interval_s = time_s - sung_s[-1]
    if len(sung_s) == 1:
        return float(np.sqrt(OFF_BEAT)) if interval_s >= songs.shortest_interval_s else 0.0
    # One or two notes may have been missed.
    habits_s = np.concatenate([sung_s[k:] - sung_s[:-k] for k in (1, 2, 3)])
    if interval_s < np.clip(0.6 * habits_s.min(), songs.shortest_interval_s, tracking.quickest_s):
        return 0.0
    likelihoods = np.exp(-0.5 * ((interval_s - habits_s) / tracking.rhythm_sd_s) ** 2)
    return max(likelihoods.max(), OFF_BEAT)


def singer_intervals(
    picks: Picks, notes: pd.DataFrame, located: pd.DataFrame, songs: Songs = SONGS
) -> pd.DataFrame:
    """The `note_intervals` of each ``singer``, by pair of types: their number and quartiles."""
    sung = notes.assign(song=located.set_index("note")["singer"]).dropna(subset="song")
    intervals = note_intervals(picks, sung.astype({"song": int}), songs)
    groups = intervals.rename(columns={"song": "singer"}).groupby(["singer", "pair"])["interval_s"]
    quartiles = {f"{name}_s": groups.quantile(share) for name, share in QUARTILES.items()}
    return pd.DataFrame({"intervals": groups.size(), **quartiles})


def check_has(table: pd.DataFrame, column: str, source: str) -> None:
    if column not in table:
        raise InputError(f"The table has no column {column!r}. It must come from {source}.")
