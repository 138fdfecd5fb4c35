"""How a singer moved, by the paper's method: its notes' contours, and a straight course."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from scipy.stats import theilslopes

from cetalab.compute.threads import thread_map
from cetalab.das.io.stored_picks import Picks
from cetalab.das.io.water import Water
from cetalab.das.picking.pick_table import each_note
from cetalab.das.positions.grid_search import GRID, Grid, score_map

MOVEMENT = ["notes", "first_s", "duration_s", "from_x_m", "from_y_m", "to_x_m", "to_y_m"]
MOVEMENT += ["displacement_m", "speed_km_h", "speed_low", "speed_high", "bend_m"]
FEWEST_FOR_COURSE = 3  # notes
FEWEST_FOR_INTERVAL = 5  # notes; the slopes between fewer cannot hold the truth 95% of the time
WIDEST_FACTOR = 3  # each way from a speed; if its interval reaches further, the speed is not given
MOST_FITTED = 500  # notes, since the fit compares every pair


class SongMaps(NamedTuple):
    """The notes of one song that pass the gate, and their score maps by the time of their apex."""

    located: pd.DataFrame
    scores: dict[float, xr.DataArray]


def movements(located: pd.DataFrame, *, every_speed: bool = False) -> pd.DataFrame:
    """For each song, the straight and steady course through its notes that pass the gate.

    Positions are first put on one side of the cable, that which scores better for most notes. The
    velocity is the median of the slopes between all pairs of notes (Theil-Sen), which a stray
    cannot sway. Diego-Tortosa et al. (2026) give such a displacement and speed for two songs.

    ``speed_low`` and ``speed_high`` come from the 95% intervals of those slopes, which need five
    notes. The speed and the displacement are NaN unless that is within a factor of three.

    Parameters
    ----------
    located
        From `locate`, with the method "paper".
    every_speed
        Give the speed and the displacement however wide that interval is, as the paper does.
    """
    rows = {}
    for song, notes in located[located["passes"]].groupby("song"):
        if notes["t0_s"].nunique() < FEWEST_FOR_COURSE:
            continue
        places = _on_one_side(notes)
        time_s = (notes["t0_s"] - notes["t0_s"].min()).to_numpy()
        duration_s = time_s.max()
        some = slice(None, None, 1 + len(time_s) // MOST_FITTED)
        east = theilslopes(places[some, 0], time_s[some], method="joint")
        north = theilslopes(places[some, 1], time_s[some], method="joint")
        low_m_s = high_m_s = np.nan
        if len(notes) >= FEWEST_FOR_INTERVAL:
            lows = np.array([east.low_slope, north.low_slope])
            highs = np.array([east.high_slope, north.high_slope])
            low_m_s = np.hypot(*np.clip(0, lows, highs))
            high_m_s = np.hypot(*np.maximum(-lows, highs))
        speed_m_s = np.hypot(east.slope, north.slope)
        if not every_speed:
            speed_m_s = if_supported(speed_m_s, low_m_s, high_m_s)
        rows[song] = {
            "notes": len(notes),
            "first_s": notes["t0_s"].min(),
            "duration_s": duration_s,
            "from_x_m": east.intercept,
            "from_y_m": north.intercept,
            "to_x_m": east.intercept + east.slope * duration_s,
            "to_y_m": north.intercept + north.slope * duration_s,
            "displacement_m": speed_m_s * duration_s,
            "speed_km_h": 3.6 * speed_m_s,
            "speed_low": 3.6 * low_m_s,
            "speed_high": 3.6 * high_m_s,
            "bend_m": notes["bend_m"].median(),
        }
    return pd.DataFrame.from_dict(rows, orient="index", columns=MOVEMENT).rename_axis("song")


def if_supported(speed: float, lowest: float, highest: float) -> float:
    """The speed, or NaN if its interval says that it may be mostly the scatter of the places."""
    return speed if highest / WIDEST_FACTOR < speed < lowest * WIDEST_FACTOR else np.nan


def _on_one_side(notes: pd.DataFrame) -> np.ndarray:
    best = notes[["x_m", "y_m"]].to_numpy()
    mirror = notes[["mirror_x_m", "mirror_y_m"]].to_numpy()
    across = np.nan_to_num(best - mirror)
    widest = across[np.hypot(*across.T).argmax()]
    is_on_usual_side = across @ widest >= 0
    if is_on_usual_side.mean() < 0.5:
        is_on_usual_side = ~is_on_usual_side
    return np.where(is_on_usual_side[:, None] | np.isnan(mirror), best, mirror)


def longest_song(songs: pd.DataFrame) -> int | None:
    """The song of `movements` that has the most notes, if there is any."""
    return int(songs["notes"].idxmax()) if len(songs) else None


def straight_and_bent(located: pd.DataFrame, *, least_bend_m: float = 50) -> dict[str, int]:
    """The songs beside the straightest and the most bent cable, under those titles.

    Parameters
    ----------
    located
        From `locate`, with the method "paper". Only the notes that pass the gate count.
    least_bend_m
        By how much the songs' median ``bend_m`` must differ. Otherwise there is nothing to
        compare, and the result is empty.
    """
    songs = located[located["passes"]].groupby("song")["bend_m"].agg(notes="size", bend_m="median")
    if songs.empty or np.ptp(songs["bend_m"]) < least_bend_m:
        return {}
    # Of songs that are about equally straight, the longest is shown.
    ranked = songs.round({"bend_m": -1}).sort_values(["bend_m", "notes"], ascending=[True, False])
    return {"Straightest": int(ranked.index[0]), "Most bent": int(songs["bend_m"].idxmax())}


def song_maps(
    picks: Picks,
    cable: pd.DataFrame,
    located: pd.DataFrame,
    song: int | None,
    *,
    grid: Grid = GRID,
    water: Water | None = None,
    most: int = 80,
) -> SongMaps:
    """The `score_map` of each note of a song that passes the gate.

    Parameters
    ----------
    located
        From `locate`, with the method "paper".
    song
        Its number. None gives no maps.
    most
        A song of more notes gives this many maps at most, evenly spread.
    """
    own = located[located["passes"] & (located["song"] == song)]
    some = own.iloc[:: max(1, math.ceil(len(own) / most))]
    picks_of = dict(each_note(picks, some["note"]))
    notes = [picks_of[note] for note in some["note"]]
    scores = thread_map(lambda note: score_map(note, cable, grid=grid, water=water), notes)
    return SongMaps(own, dict(zip(some["t0_s"], scores, strict=True)))
