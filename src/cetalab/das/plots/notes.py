"""Figures of picks that have been gathered into notes and songs."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from cetalab import plotting, presence
from cetalab.das.io.stored_picks import BASICS, Picks, as_stored
from cetalab.das.notes.clustering import BOX
from cetalab.das.notes.description import NOTE_TYPES, UNTYPED, NoteTypes
from cetalab.das.notes.hyperbola import Hyperbola
from cetalab.das.picking.pick_table import NONE, in_notes, note_spans
from cetalab.das.plots.picking import DISTANCE
from cetalab.plotting import COLOURS, MARKERS, PAGE_WIDTH

OVERVIEW_S = 600  # of Figure 3's top panel
DETAIL_S = 50  # of its lower two
NUMBERED_S = 120  # in which the numbers of notes can still be read
FEW_PICKS = 5000  # which are drawn larger
LONGEST_SONG_S = 2400  # that is drawn, beyond which notes would run together


def plot_association(picks: Picks, boxes: pd.DataFrame, fits: pd.DataFrame) -> Figure | None:
    """Figure 3, for the busiest ten minutes of picks that have a ``cluster`` and a ``note``."""
    notes = note_spans(picks)
    if notes.empty:
        return None
    overview_s = _busiest(notes, OVERVIEW_S)
    detail_s = _busiest(notes[notes["first_s"].between(*overview_s)], DETAIL_S)
    figure, axes = plt.subplot_mosaic("aa;bc", figsize=(PAGE_WIDTH, 5.6))

    wide = as_stored(picks).between(*overview_s, [*BASICS, "in_stripe"])
    is_dropped = wide.get("in_stripe", pd.Series(False, wide.index))
    _draw_picks(axes["a"], wide[~is_dropped], COLOURS[1], "kept")
    _draw_picks(axes["a"], wide[is_dropped], COLOURS[4], "dropped by the stripe rule")
    axes["a"].axvspan(*detail_s, color="0.92", zorder=0, label="shown below")
    axes["a"].set(title="a  Picks", xlabel="Time (s)", ylabel=DISTANCE)
    _legend_above(axes["a"], ncols=3, markerscale=6)

    close = as_stored(picks).between(*detail_s, [*BASICS, "cluster"])
    _draw_groups(axes["b"], close, "cluster")
    for first_s, last_s, near_m, far_m in boxes[boxes["first_s"].between(*detail_s)][BOX].values:
        corner = first_s, near_m / 1000
        length_km = (far_m - near_m) / 1000
        axes["b"].add_patch(Rectangle(corner, last_s - first_s, length_km, fill=False, lw=0.6))
    axes["b"].set(title="b  Clusters and merged boxes", ylabel=DISTANCE)

    _draw_groups(axes["c"], close, "note")
    for note, own in in_notes(close).groupby("note"):
        distance_m = np.linspace(*own["distance_m"].agg(["min", "max"]))
        time_s = Hyperbola(*fits.loc[note]).time_s(distance_m)
        axes["c"].plot(time_s, distance_m / 1000, "k", lw=0.6)
    axes["c"].set(title="c  Fits and their inliers", ylim=axes["b"].get_ylim())
    for panel in "bc":
        axes[panel].set(xlim=detail_s, xlabel="Time (s)")
    return figure


def _busiest(notes: pd.DataFrame, seconds: float) -> tuple[float, float]:
    """The stretch of that length whose notes have the most picks, with room round them."""
    ordered = notes.sort_values("first_s")
    starts_s = ordered["first_s"].to_numpy()
    n_before = np.append(0, ordered["picks"].cumsum())
    n_within = n_before[np.searchsorted(starts_s, starts_s + seconds - 8)] - n_before[:-1]
    from_s = starts_s[n_within.argmax()] - 3
    return from_s, from_s + seconds


def plot_notes(picks: Picks, *, ax: Axes | None = None) -> Axes | None:
    """The busiest two minutes of picks, with each ``note`` in a colour and with its number."""
    notes = note_spans(picks)
    if notes.empty:
        return None
    ax = plotting.axes_or_new(ax, size=(PAGE_WIDTH, 3.6))
    shown = as_stored(picks).between(*_busiest(notes, NUMBERED_S), BASICS)
    _draw_groups(ax, shown, "note")
    if len(shown) < FEW_PICKS:
        plt.setp(ax.lines, markersize=3)
    for _, first in in_notes(shown).sort_values("time_s").drop_duplicates("note").iterrows():
        place = first["time_s"], first["distance_m"] / 1000
        label = f"{first['note']:.0f}"
        ax.annotate(label, place, (-3, 0), textcoords="offset points", ha="right", size=6.5)
    ax.set(xlabel="Time (s)", ylabel=DISTANCE)
    return ax


def plot_arrivals(
    picks: pd.DataFrame, fit: Hyperbola | None, *, ax: Axes | None = None
) -> Axes | None:
    """One note's picks along the fibre, with any hyperbola through them and its apex."""
    if picks.empty:
        return None
    ax = plotting.axes_or_new(ax, size=(4.6, 2.9))
    from_s = picks["time_s"].min()
    km = picks["distance_m"] / 1000
    ax.plot(km, picks["time_s"] - from_s, ".", color=COLOURS[2], ms=3, label="picks")
    if fit is not None:
        distance_m = np.linspace(picks["distance_m"].min(), picks["distance_m"].max(), 200)
        ax.plot(distance_m / 1000, fit.time_s(distance_m) - from_s, "k", lw=0.8, label="hyperbola")
        ax.plot(fit.d0_m / 1000, fit.t0_s - from_s, "o", color=COLOURS[4], label="apex")
    ax.set(xlabel=DISTANCE, ylabel="Time after the first pick (s)")
    _legend_above(ax, ncols=3)
    return ax


def plot_against_annotations(
    panels: Mapping[str, tuple[pd.DataFrame, pd.DataFrame]],
) -> Figure | None:
    """For each (picks, annotations): notes in colours, and annotated arrivals as lines."""
    if not panels:
        return None
    figure, axes = plotting.panels(len(panels), columns=2, height=2.9)
    for ax, (title, (picks, annotations)) in zip(axes, panels.items(), strict=True):
        _draw_groups(ax, picks, "note")
        for _, note in annotations.sort_values("distance_m").groupby("note"):
            ax.plot(note["time_s"], note["distance_m"] / 1000, "k", lw=0.4)
        ax.set_title(title)
    figure.supxlabel("Time (s)")
    figure.supylabel(DISTANCE)
    return figure


def plot_types_and_intervals(
    notes: pd.DataFrame, intervals: pd.DataFrame, types: NoteTypes = NOTE_TYPES
) -> Figure | None:
    """Notes by frequency and slope with any rule that types them, and the intervals by pair."""
    if "typing_frequency_hz" not in notes or notes["frequency_F_hz"].isna().all():
        return None
    figure, (left, right) = plotting.panels(2, columns=2, height=2.9)
    names = dict.fromkeys([types.flat, types.swept, *notes["type"]])  # with an analyst's own
    names.pop(UNTYPED, None)
    for name, colour, marker in zip(names, COLOURS, MARKERS, strict=False):
        own = notes[notes["type"] == name]
        if len(own):
            measures = own["typing_frequency_hz"], own["typing_slope_hz_s"]
            left.plot(*measures, marker, c=colour, alpha=0.7, label=f"type {name}")
    has_type = types.apply_to(notes)
    others = notes[~has_type & (notes["type"] == UNTYPED)].dropna(subset="frequency_F_hz")
    if len(others):
        slope_hz_s = others["frequency_S_hz_s"]
        left.plot(others["frequency_F_hz"], slope_hz_s, ".", c="0.25", label="calls without a type")
    if has_type.any():
        line: dict[str, Any] = {"color": "0.4", "lw": 0.7, "ls": "--", "label": "the rule"}
        if types.sweep_hz_s is None:
            left.axvline(types.split_hz, **line)
        else:
            left.axhline(types.sweep_hz_s, **line)
    left.set(xlabel="Centre frequency (Hz)", ylabel="Slope of the ridge (Hz/s)")

    pairs = intervals.groupby("pair")["interval_s"]
    for row, (_, seconds) in enumerate(pairs):
        spread_out = row + np.linspace(-0.25, 0.25, len(seconds))
        right.plot(seconds, spread_out, ".", color="0.25", alpha=0.6)
    right.set_yticks(range(len(pairs)), [f"{name} ({len(seconds)})" for name, seconds in pairs])
    right.set(xlabel="Interval between notes (s)", ylabel="Pair of types (count)")
    plotting.legend_above(figure, left)
    return figure


def plot_songs(
    picks: Picks, notes: pd.DataFrame, songs: Sequence[int], *, ax: Axes | None = None
) -> Axes | None:
    """Figures 6a and 7: the picks of some songs, each in a colour, with their apexes."""
    if not songs:
        return None
    ax = plotting.axes_or_new(ax, size=(PAGE_WIDTH, 3))
    chosen = notes[notes["song"].isin(songs)]
    spans_s = chosen.groupby("song")["t0_s"].agg(["min", "max"])
    from_s = spans_s["min"].max() - 20
    to_s = min(spans_s["max"].min() + 20, from_s + LONGEST_SONG_S)
    around = as_stored(picks).between(from_s, to_s, BASICS)
    _draw_picks(ax, around[~around["note"].isin(chosen.index)], "0.8")
    shown = chosen[chosen.index.isin(around["note"])]
    for (song, own), colour in zip(shown.groupby("song"), COLOURS, strict=False):
        _draw_picks(ax, around[around["note"].isin(own.index)], colour)
        label = f"apexes of song {song}"
        km = own["d0_m"] / 1000
        ax.plot(own["t0_s"], km, "o", mfc=colour, mec="k", mew=0.5, ms=3.5, label=label)
    ax.set(xlabel="Time (s)", ylabel=DISTANCE)
    _legend_above(ax, ncols=2)
    return ax


def plot_presence(hours: pd.DataFrame | None) -> Figure | None:
    """From `tally_presence`: each class by day and by hour of day, with the night shaded.

    Each has its own row, since types share their periods and so cannot be stacked.
    """
    if hours is None:
        return None
    in_order = pd.Categorical(hours["class"], hours["class"].unique())
    return presence.plot_presence(hours.assign(site=in_order))


def _draw_groups(ax: Axes, picks: pd.DataFrame, column: str) -> None:
    """Picks in grey, and in a cycle of colours where ``column`` puts them in a group."""
    _draw_picks(ax, picks[picks[column] == NONE], "0.8")
    grouped = picks[picks[column] != NONE]
    colours = COLOURS[:6]
    for number, colour in enumerate(colours):
        _draw_picks(ax, grouped[grouped[column] % len(colours) == number], colour)


def _draw_picks(ax: Axes, picks: pd.DataFrame, colour: str, label: str | None = None) -> None:
    km = picks["distance_m"] / 1000
    ax.plot(picks["time_s"], km, ".", color=colour, ms=1.6, mew=0, label=label, rasterized=True)


def _legend_above(ax: Axes, *, ncols: int, markerscale: float = 1) -> None:
    ax.legend(
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=ncols,
        markerscale=markerscale,
        borderaxespad=0,
    )
