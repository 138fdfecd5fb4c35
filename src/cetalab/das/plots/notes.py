"""Figures of picks that have been gathered into notes and songs."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from cetalab import plotting, presence
from cetalab.das.io.stored_picks import BASICS, Picks, as_stored
from cetalab.das.notes.clustering import BOX
from cetalab.das.notes.description import NOTE_TYPES, UNTYPED, NoteTypes
from cetalab.das.notes.hyperbola import Hyperbola
from cetalab.das.picking.pick_table import NONE, in_notes, note_spans
from cetalab.das.plots import keys
from cetalab.das.plots.picking import DISTANCE
from cetalab.plotting import COLOURS, MARKERS, PAGE_WIDTH

OVERVIEW_S = 600  # of Figure 3's top panel
DETAIL_S = 50  # of its lower two
NUMBERED_S = 120  # in which the numbers of notes can still be read
FEW_PICKS = 5000  # which are drawn larger
LONGEST_SONG_S = 2400  # that is drawn, beyond which notes would run together
GROUP_COLOURS = [*COLOURS[:4], COLOURS[5]]  # without vermilion, which could lie beside green
UNGROUPED = "0.8"


def plot_association(picks: Picks, boxes: pd.DataFrame, fits: pd.DataFrame) -> Figure | None:
    """Figure 3, for the busiest ten minutes of picks that have a ``cluster`` and a ``note``."""
    notes = note_spans(picks)
    if notes.empty:
        return None
    overview_s = _busiest(notes, OVERVIEW_S)
    detail_s = _busiest(notes[notes["first_s"].between(*overview_s)], DETAIL_S)
    figure, axes = plt.subplot_mosaic("aa;bc", figsize=(PAGE_WIDTH, 5.9))

    wide = as_stored(picks).between(*overview_s, [*BASICS, "in_stripe"])
    is_dropped = wide.get("in_stripe", pd.Series(False, wide.index))
    _draw_picks(axes["a"], wide[~is_dropped], COLOURS[1])
    _draw_picks(axes["a"], wide[is_dropped], COLOURS[4])
    axes["a"].axvspan(*detail_s, color="0.92", zorder=0)
    axes["a"].set(title="Picks", xlabel="Time (s)", ylabel=DISTANCE)
    key = {"pick": keys.mark(COLOURS[1]), "enlarged below": Patch(color="0.92")}
    if is_dropped.any():
        key["pick dropped by the stripe rule"] = keys.mark(COLOURS[4])
    keys.above_panel(axes["a"], key)

    close = as_stored(picks).between(*detail_s, [*BASICS, "cluster"])
    _draw_groups(axes["b"], close, "cluster")
    for first_s, last_s, near_m, far_m in boxes[boxes["first_s"].between(*detail_s)][BOX].values:
        corner = first_s, near_m / 1000
        length_km = (far_m - near_m) / 1000
        axes["b"].add_patch(Rectangle(corner, last_s - first_s, length_km, fill=False, lw=0.6))
    axes["b"].set(title="Clusters and merged boxes", ylabel=DISTANCE)

    _draw_groups(axes["c"], close, "note")
    for note, own in in_notes(close).groupby("note"):
        distance_m = np.linspace(*own["distance_m"].agg(["min", "max"]))
        time_s = Hyperbola(*fits.loc[note]).time_s(distance_m)
        axes["c"].plot(time_s, distance_m / 1000, "k", lw=0.6)
    axes["c"].set(title="Notes and their hyperbolas", ylim=axes["b"].get_ylim())
    for panel in "bc":
        axes[panel].set(xlim=detail_s, xlabel="Time (s)")
    _explain_association(figure, has_stripes=bool(is_dropped.any()))
    return figure


def _explain_association(figure: Figure, *, has_stripes: bool) -> None:
    key = [
        keys.mark(UNGROUPED, label="pick in no cluster or note"),
        Patch(fill=False, lw=0.6, label="merged box"),
        keys.line("k", label="hyperbola"),
    ]
    figure.legend(handles=key, loc="outside lower left", ncols=len(key))
    plotting.explain(figure, "(a) The picks of the busiest ten minutes, or of all if fewer.")
    if has_stripes:
        plotting.explain(figure, "The stripe rule drops those that span kilometres at one instant.")
    plotting.explain(
        figure,
        "(b) In the shaded time, the picks of each dense cluster share a colour, and a box "
        "encloses the clusters that are merged. (c) The hyperbola fitted to each box, with the "
        "picks that it takes for one note in one colour. Colours repeat.",
    )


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
    keys.above_panel(ax, _key_to_notes())
    plotting.explain(
        ax,
        "Each dot is a pick, in the busiest two minutes. The picks of one note share a colour, and "
        "its number stands beside the first of them. Colours repeat. Grey picks are in no note.",
    )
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
    ax.plot(km, picks["time_s"] - from_s, ".", color=COLOURS[1], ms=3)
    key = {"pick": keys.mark(COLOURS[1], ".")}
    plotting.explain(ax, "Each dot is the pick on one channel.")
    if fit is not None:
        distance_m = np.linspace(picks["distance_m"].min(), picks["distance_m"].max(), 200)
        ax.plot(distance_m / 1000, fit.time_s(distance_m) - from_s, "k", lw=0.8)
        ax.plot(fit.d0_m / 1000, fit.t0_s - from_s, "D", color=COLOURS[0])
        key |= {"hyperbola": keys.line("k"), "apex": keys.mark(COLOURS[0], "D")}
        plotting.explain(ax, "The line is the fitted hyperbola, and the diamond its apex.")
    ax.set(xlabel=DISTANCE, ylabel="Time after the first pick (s)")
    keys.above_panel(ax, key)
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
        ax.set_title(title[:1].upper() + title[1:])
    figure.supxlabel("Time (s)")
    figure.supylabel(DISTANCE)
    keys.above_figure(figure, _key_to_notes() | {"arrival marked by analysts": keys.line("k")})
    plotting.explain(
        figure,
        "Each dot is a pick. The picks of one reported note share a colour, colours repeat, and "
        "grey picks are in no note. Thin black lines are the notes that analysts marked, so a line "
        "that keeps one colour was found whole.",
    )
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
        line: dict[str, Any] = {"color": "0.4", "lw": 0.7, "ls": "--", "label": "limit of types"}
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
    right.set(xlabel="Interval between notes (s)", ylabel="Types of the two notes (count)")
    plotting.legend_above(figure, left)
    plotting.explain(figure, "(a) Each mark is a note, by its centre frequency and its slope.")
    if has_type.any():
        plotting.explain(
            figure, f"The dashed line is the rule that parts types {types.flat} and {types.swept}."
        )
    plotting.explain(
        figure,
        "(b) Each dot is the time from one note of a song to the next, in a row for the types of "
        "the first and the second. The dots of a row are spread upwards only to part them.",
    )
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
    _draw_picks(ax, around[~around["note"].isin(chosen.index)], UNGROUPED)
    shown = chosen[chosen.index.isin(around["note"])]
    key = {}
    looks = zip(COLOURS, MARKERS, strict=False)
    for (song, own), (colour, marker) in zip(shown.groupby("song"), looks, strict=False):
        _draw_picks(ax, around[around["note"].isin(own.index)], colour)
        ax.plot(own["t0_s"], own["d0_m"] / 1000, marker, mfc=colour, mec="k", mew=0.5, ms=3.5)
        key[f"pick of song {song}"] = keys.mark(colour, ".")
        key[f"apex of song {song}"] = keys.mark(colour, marker, mec="k", mew=0.5)
    ax.set(xlabel="Time (s)", ylabel=DISTANCE)
    keys.above_panel(ax, key | {"other pick": keys.mark(UNGROUPED, ".")}, columns=3)
    plotting.explain(
        ax,
        "Small dots are picks, coloured by song and otherwise grey. Outlined marks are the notes' "
        "apexes, where the cable passes closest to the singer.",
    )
    return ax


def plot_presence(hours: pd.DataFrame | None) -> Figure | None:
    """From `tally_presence`: each class by day and by hour of day, with the night shaded.

    Each has its own row, since types share their periods and so cannot be stacked.
    """
    if hours is None:
        return None
    in_order = pd.Categorical(hours["class"], hours["class"].unique())
    figure = presence.plot_presence(hours.assign(site=in_order))
    if figure is not None:
        plotting.explain(figure, "The first row counts any note, and each further row one type.")
    return figure


def _key_to_notes() -> dict[str, Any]:
    return {
        "picks, coloured by note": keys.marks(GROUP_COLOURS),
        "in no note": keys.mark(UNGROUPED),
    }


def _draw_groups(ax: Axes, picks: pd.DataFrame, column: str) -> None:
    """Picks in grey, and in a cycle of colours where ``column`` puts them in a group."""
    _draw_picks(ax, picks[picks[column] == NONE], UNGROUPED)
    grouped = picks[picks[column] != NONE]
    for number, colour in enumerate(GROUP_COLOURS):
        _draw_picks(ax, grouped[grouped[column] % len(GROUP_COLOURS) == number], colour)


def _draw_picks(ax: Axes, picks: pd.DataFrame, colour: str) -> None:
    km = picks["distance_m"] / 1000
    ax.plot(picks["time_s"], km, ".", color=colour, ms=1.6, mew=0, rasterized=True)
