"""Maps of where the notes were sung, and of where each singer swam."""

from itertools import cycle
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cetalab.das.extras.fit.regions import REGION, covariances
from cetalab.das.io.cable import MIRROR, in_metres_of
from cetalab.das.io.published import OoiArrivals
from cetalab.das.io.stored_picks import Picks
from cetalab.das.plots import maps
from cetalab.plotting import COLOURS, PAGE_WIDTH

TRACK_COLOURS = [COLOURS[0], *COLOURS[2:6], "#882255", "#999933", "#332288"]
SURE = 0.95  # of a side
MOST_REGIONS = 25  # more would hide the notes
KEY = {".": "note", "-o": "track, and its end", ":": "on one side or the other"}


def plot_positions(
    located: pd.DataFrame,
    cable: pd.DataFrame,
    *,
    depth_m: xr.DataArray | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Both mirror positions of every note, with the 95% regions of a few if they have them."""
    ax = maps.chart(ax, [cable], depth_m, maps.on_both_sides(located))
    is_told = located.get("probability", pd.Series(0, located.index)) >= SURE
    told = located[is_told]
    doubtful = located[~is_told]
    dot: dict[str, Any] = {"color": COLOURS[0], "ms": 3, "mew": 0.5}
    maps.draw_places(ax, told, "", "o", label="likelier side", **dot)
    maps.draw_places(ax, told, MIRROR, "x", color="0.7", ms=2, mew=0.5, label="its mirror")
    maps.draw_places(ax, doubtful, "", "o", mfc="none", label="either side", **dot)
    maps.draw_places(ax, doubtful, MIRROR, "o", mfc="none", **dot)
    if "probability" in located:
        _draw_regions(ax, located.iloc[:: 1 + len(located) // MOST_REGIONS])
    if "known_x_m" in located:
        maps.draw_places(ax, located, "known_", ".", color=maps.KNOWN, ms=2, label="known")
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=5, borderaxespad=0.2)
    return ax


def _draw_regions(ax: Axes, located: pd.DataFrame) -> None:
    turn = np.linspace(0, 2 * np.pi, 60)
    edges_m = REGION * np.linalg.cholesky(covariances(located)) @ [np.cos(turn), np.sin(turn)]
    edges_m += located[["x_m", "y_m"]].to_numpy()[..., None]
    x_km, y_km = edges_m.transpose(1, 2, 0) / 1000
    lines = ax.plot(x_km, y_km, color=COLOURS[1], lw=0.5)
    plt.setp(lines[:1], label="95% region")


def plot_tracks(
    tracks: pd.DataFrame,
    cable: pd.DataFrame,
    *,
    second: tuple[Picks, pd.DataFrame] | None = None,
    depth_m: xr.DataArray | None = None,
    known: pd.DataFrame | None = None,
) -> Figure | None:
    """Every singer's track, and under them the longest three with their notes.

    Where the side is in doubt, both are drawn alike. ``second`` is as for `locate`.
    """
    if tracks.empty:
        return None
    cables = [cable] if second is None else [cable, in_metres_of(cable, second[1])]
    longest = tracks["singer"].value_counts().index[:3].sort_values()
    figure = plt.figure(figsize=(PAGE_WIDTH, 6.2))
    rows = figure.add_gridspec(2, height_ratios=[1.4, 1])
    top = figure.add_subfigure(rows[0])
    bottom = figure.add_subfigure(rows[1])

    overview = maps.chart(top.subplots(), cables, depth_m, _places_drawn(tracks))
    _draw_tracks(overview, tracks, known)
    for singer, end in tracks.groupby("singer")[["x_m", "y_m"]].last().iterrows():
        overview.annotate(str(singer), tuple(end / 1000), (4, 3), textcoords="offset points")
    for style, label in KEY.items():
        overview.plot([], [], style, color="0.3", ms=4, label=label)
    overview.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, borderaxespad=0.2)

    for ax, singer in zip(bottom.subplots(1, len(longest), squeeze=False)[0], longest, strict=True):
        own_m = _places_drawn(tracks[tracks["singer"] == singer])
        maps.frame_square(ax, own_m.min(axis=0), own_m.max(axis=0), margin_km=0.4)
        for each in cables:
            maps.draw_cable(ax, each, "k")
        _draw_tracks(ax, tracks, known)
        ax.locator_params(nbins=4)
        ax.set_title(f"Singer {singer}")
    return figure


def plot_oregon_tracks(tracks: pd.DataFrame | None, heard: OoiArrivals | None) -> Figure | None:
    """`plot_tracks` for those of `follow_off_oregon`, beside the positions of DAS4Whales."""
    if tracks is None or heard is None:
        return None
    return plot_tracks(
        tracks, heard.cable, second=heard.second, depth_m=heard.depth_m, known=heard.known
    )


def _places_drawn(tracks: pd.DataFrame) -> np.ndarray:
    doubtful = tracks[tracks["probability"] < SURE]
    return np.concatenate([tracks[["x_m", "y_m"]], doubtful[["mirror_x_m", "mirror_y_m"]]])


def _draw_tracks(ax: Axes, tracks: pd.DataFrame, known: pd.DataFrame | None) -> None:
    if known is not None:
        maps.draw_places(ax, known, "", "+", color="0.35", ms=2.5, mew=0.5, label="known")
    for (_, track), colour in zip(tracks.groupby("singer"), cycle(TRACK_COLOURS)):
        maps.draw_places(ax, track, "note_", ".", color=colour, ms=4, alpha=0.6, mew=0)
        line: dict[str, Any] = {"color": colour, "lw": 1.6, "ms": 4, "mec": "k", "markevery": [-1]}
        if track["probability"].iloc[0] >= SURE:
            maps.draw_places(ax, track, "", "-o", **line)
        else:
            maps.draw_places(ax, track, "", ":o", **line)
            maps.draw_places(ax, track, MIRROR, ":o", **line)
