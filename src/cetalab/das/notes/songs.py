"""Notes in sequence: songs by the steadiness of their apex, and the intervals within them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cetalab.das.io.stored_picks import Picks
from cetalab.das.picking.pick_table import NONE, whole_notes
from cetalab.io.pieces.sizes import joined

SLOWEST_M_S = 1400  # of sound in the sea


@dataclass(frozen=True, kw_only=True)
class Songs:
    """What a song is like. The paper asks for a steady apex; the numbers are ours.

    Attributes
    ----------
    apex_step_m, remembered
        A note's apex must lie this near the median of the song's last so many.
    pause_s
        A longer silence ends a song.
    fewest_notes
        In a song.
    shortest_interval_s
        Notes that follow more quickly are parts of one.
    longest_note_s
        On one channel, with its echoes.
    """

    apex_step_m: float = 750.0
    remembered: int = 3
    pause_s: float = 120.0
    fewest_notes: int = 3
    shortest_interval_s: float = 3.0
    longest_note_s: float = 5.0


SONGS = Songs()


def link_songs(notes: pd.DataFrame, songs: Songs = SONGS) -> pd.Series:
    """Each note's song, or -1: a run of notes whose apex stays in place.

    A note joins the song whose last apexes have the nearest median. Songs are numbered by their
    start. Diego-Tortosa et al. (2026) locate only such notes.

    Parameters
    ----------
    notes
        From `describe_notes`.
    songs
        How far the apex may move, and how long a song may pause.
    """
    fitted = notes.dropna(subset="d0_m").sort_values("t0_s")
    t0_s = fitted["t0_s"].to_numpy()
    d0_m = fitted["d0_m"].to_numpy()
    begun: list[list[int]] = []  # the rows of each song
    going_on: list[list[int]] = []
    for i in range(len(fitted)):
        going_on = [rows for rows in going_on if t0_s[i] - t0_s[rows[-1]] <= songs.pause_s]
        steps_m = [abs(d0_m[i] - np.median(d0_m[rows[-songs.remembered :]])) for rows in going_on]
        if steps_m and min(steps_m) <= songs.apex_step_m:
            going_on[int(np.argmin(steps_m))].append(i)
        else:
            begun.append([i])
            going_on.append(begun[-1])
    song = pd.Series(NONE, notes.index, name="song")
    for number, rows in enumerate(rows for rows in begun if len(rows) >= songs.fewest_notes):
        song.loc[fitted.index[rows]] = number
    return song


def note_intervals(picks: Picks, notes: pd.DataFrame, songs: Songs = SONGS) -> pd.DataFrame:
    """The time from each note of a song to the next, with their ``pair`` of types.

    As in Diego-Tortosa et al. (2026), it comes from the channels that picked both, of which we take
    the median, or else from their apexes. A missed note makes one long interval out of two. There
    is no interval across a gap in the recording, where notes may have been sung unheard.

    Parameters
    ----------
    picks
        With a ``note``.
    notes
        From `describe_notes`, with a ``song`` from `link_songs`.
    songs
        Of notes within its ``shortest_interval_s``, only the one with most picks counts.
    """
    ordered = notes[notes["song"] != NONE].sort_values(["song", "t0_s"]).reset_index()
    is_part = ordered.groupby("song")["t0_s"].diff() < songs.shortest_interval_s
    ordered = ordered.loc[ordered.groupby((~is_part).cumsum())["picks"].idxmax()]
    following = ordered.groupby("song")[["note", "t0_s", "type"]].shift(-1).add_prefix("next_")
    pairs = ordered.join(following).dropna(subset="next_note").astype({"next_note": int})
    if "gaps_before" in picks:
        parts = whole_notes(picks, ["gaps_before"])
        gaps = pd.concat(some.groupby("note")["gaps_before"].min() for some in parts)
        pairs = pairs[pairs["note"].map(gaps) == pairs["next_note"].map(gaps)]

    on_channels = joined(_on_shared_channels(picks, pairs[["note", "next_note"]]), keep_index=True)
    between_apexes_s = pairs["next_t0_s"] - pairs["t0_s"]
    is_typed = (pairs["type"] != "") & (pairs["next_type"] != "")
    pair = pairs["type"] + pairs["next_type"]
    # An analyst's own classes are words, which must not run together.
    pair = pair.mask(pair.astype("str").str.len() > 2, pairs["type"] + " to " + pairs["next_type"])
    intervals = pairs.filter(["song", "note", "next_note", "first_s"]).assign(
        pair=pair.where(is_typed, "untyped"),
        interval_s=pairs["note"].map(on_channels["median"]).fillna(between_apexes_s),
        shared_channels=pairs["note"].map(on_channels["size"]).fillna(0).astype(int),
    )
    return intervals.reset_index(drop=True)


def _on_shared_channels(picks: Picks, pairs: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """By ``note``: the ``median`` time to its ``next_note``, and on how many channels."""
    waiting: list[pd.DataFrame] = []  # the arrivals of notes whose partner has yet to come
    for some in whole_notes(picks):
        new = some.groupby(["note", "distance_m"], as_index=False)["time_s"].min()
        arrivals = joined([*waiting, new])
        is_complete = pairs.isin(arrivals["note"].unique()).all(axis=1)
        next_arrivals = arrivals.rename(columns={"note": "next_note", "time_s": "next_s"})
        shared = pairs[is_complete].merge(arrivals).merge(next_arrivals)
        yield (shared["next_s"] - shared["time_s"]).groupby(shared["note"]).agg(["median", "size"])
        pairs = pairs[~is_complete]
        waiting = [arrivals[arrivals["note"].isin(pairs.to_numpy().ravel())]]


def interleaved(notes: pd.DataFrame) -> list[int]:
    """The two songs that overlap in time for longest, or none."""
    spans = notes[notes["song"] != NONE].groupby("song")["t0_s"].agg(["min", "max"])
    starts_s, ends_s = spans.to_numpy().T
    duet = []
    longest_s = 0.0
    for i in range(len(spans)):
        for j in range(i + 1, np.searchsorted(starts_s, ends_s[i])):
            overlap_s = min(ends_s[i], ends_s[j]) - starts_s[j]
            if overlap_s > longest_s:
                duet = [int(spans.index[i]), int(spans.index[j])]
                longest_s = overlap_s
    return duet


def drawn_out(picks: Picks, songs: Songs = SONGS) -> pd.Index:
    """The notes whose picks go on for longer than one sound takes to pass along them.

    Such a note is several that share a number. The few earliest and latest picks do not count.
    """
    found = []
    for some in whole_notes(picks):
        groups = some[["time_s", "distance_m"]].astype(float).groupby(some["note"].to_numpy())
        lasts_s = groups["time_s"].quantile(0.9) - groups["time_s"].quantile(0.1)
        length_m = groups["distance_m"].max() - groups["distance_m"].min()
        found += list(lasts_s.index[lasts_s > length_m / SLOWEST_M_S + songs.longest_note_s])
    return pd.Index(sorted(found), int)
