"""Figures of the paper's grid search: one note's matching scores, and a song's contours."""

from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from cetalab import plotting
from cetalab.das.io.cable import route_at
from cetalab.das.io.stored_picks import Picks
from cetalab.das.plots import keys, maps
from cetalab.das.plots.notes import plot_songs
from cetalab.das.positions.grid_search import PERCENTILE
from cetalab.das.positions.movement import SongMaps
from cetalab.plotting import COLOURS, PAGE_WIDTH
from cetalab.plotting.maps import LAND

BEST = f"best {100 - PERCENTILE}% of places"
MOST_KNOWN = 8  # true places in one map; more would merge into a line
TIME_COLOURS = "viridis"
WHITE_DOT: dict[str, Any] = {"mfc": "w", "mec": "k", "mew": 0.4}  # which shows on any colour


def plot_score_map(
    scores: xr.DataArray, picks: pd.DataFrame, cable: pd.DataFrame, *, ax: Axes | None = None
) -> Axes | None:
    """One note's matching score, its 99th percentile, and the channels that picked it."""
    if not scores.count():
        return None
    ax = plotting.axes_or_new(ax, size=(4.8, 4.1))
    x_km = scores["x_m"] / 1000
    y_km = scores["y_m"] / 1000
    mesh = ax.pcolormesh(x_km, y_km, scores / scores.max(), rasterized=True)
    _draw_contour(ax, scores, COLOURS[5])
    maps.draw_cable(ax, cable, "0.6")
    channels_km = route_at(cable, picks["distance_m"])[:, :2] / 1000
    ax.plot(*channels_km.T, ".", color="w", ms=3)
    ax.set(xlim=x_km[[0, -1]], ylim=y_km[[0, -1]], facecolor=LAND)
    maps.colour_bar(ax, mesh, "Matching score (of the best)")
    key: dict[str, Any] = {
        BEST: keys.line(COLOURS[5]),
        "cable": keys.line("0.6"),
        "channel with a pick": keys.mark("w", **WHITE_DOT),
    }
    if scores.isnull().any():
        key["land"] = Patch(color=LAND)
    keys.above_panel(ax, key, columns=3 if len(key) == 3 else 2)
    plotting.explain(
        ax,
        "Colour shows how well a whale at each place would explain the times of the picks, as a "
        f"share of the best score. The blue line encloses the {BEST}. The grey line is the cable, "
        "and white dots are the channels that picked the note.",
    )
    return ax


def plot_song(
    picks: Picks, notes: pd.DataFrame, song: SongMaps, cable: pd.DataFrame
) -> Figure | None:
    """Figure 6: a song's notes along the fibre, and the contours of its `song_maps`."""
    if not song.scores:
        return None
    figure, (top, bottom) = plt.subplots(2, figsize=(PAGE_WIDTH, 6.6), height_ratios=[1, 1.9])
    plotting.explain(figure, "(a)")
    plot_songs(picks, notes, [song.located["song"].iloc[0]], ax=top)
    top.set_title("Notes")
    _draw_song(bottom, song, cable)
    bottom.set_title("Contours")
    figure.legend(handles=_key_to_contours(song), loc="outside lower left", ncols=3)
    plotting.explain(figure, f"(b) {_on_contours(song)}")
    return figure


def plot_side_by_side(songs: Mapping[str, SongMaps], cable: pd.DataFrame) -> Figure | None:
    """Figure 8: the contours of each song's `song_maps`, under its title."""
    if not songs:
        return None
    figure, axes = plotting.panels(len(songs), columns=2, height=3.3)
    figure.set_layout_engine("constrained", wspace=0.1)  # for the first colour bar's label
    for ax, (title, song) in zip(axes, songs.items(), strict=True):
        _draw_song(ax, song, cable)
        ax.set_title(title)
    figure.legend(handles=_key_to_contours(song), loc="outside upper center", ncols=3)
    plotting.explain(figure, f"Each panel is one song. {_on_contours(song)}")
    return figure


def _key_to_contours(song: SongMaps) -> list[Line2D]:
    key = [
        keys.line(plt.get_cmap(TIME_COLOURS)(0.5), label=f"a note's {BEST}"),
        keys.line("k", label="cable"),
    ]
    if "known_x_m" in song.located:
        key.append(keys.mark("w", label="true place", **WHITE_DOT))
    return key


def _on_contours(song: SongMaps) -> str:
    text = (
        f"Each coloured line encloses the {BEST} for one note, and its colour gives the note's "
        "time. Only notes that pass the paper's checks of quality are drawn. The black line is the "
        "cable."
    )
    if "known_x_m" in song.located:
        text += " White dots are some of the whale's true places."
    return text


def _draw_song(ax: Axes, song: SongMaps, cable: pd.DataFrame) -> None:
    """The contour of each note, coloured by time, and any known places."""
    start_s = min(song.scores)
    minutes = (max(song.scores) - start_s) / 60
    colours = ScalarMappable(Normalize(0, minutes or 1), TIME_COLOURS)
    for t0_s, scores in song.scores.items():
        _draw_contour(ax, scores, colours.to_rgba(np.array((t0_s - start_s) / 60)))
    maps.draw_cable(ax, cable, "k")
    if "known_x_m" in song.located:
        some = song.located.iloc[:: 1 + len(song.located) // MOST_KNOWN]
        maps.draw_places(ax, some, "known_", "o", ms=3, **WHITE_DOT)
    low_m, high_m = np.nanquantile(maps.on_both_sides(song.located), [0.02, 0.98], axis=0)
    maps.frame_square(ax, low_m, high_m, margin_km=1)
    maps.colour_bar(ax, colours, "Time into the song (min)")


def _draw_contour(ax: Axes, scores: xr.DataArray, colour: object) -> None:
    level = np.nanpercentile(scores, PERCENTILE)
    x_km = scores["x_m"] / 1000
    y_km = scores["y_m"] / 1000
    ax.contour(x_km, y_km, scores, [level], colors=[colour], linewidths=0.6)
