"""Figures of where the singers were, in kilometres east and north."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from cetalab import maps, plotting
from cetalab.das.cable import positions
from cetalab.das.locating import PERCENTILE
from cetalab.das.plots import plot_songs
from cetalab.plotting import COLOURS, PAGE_WIDTH

Maps = Mapping[float, xr.DataArray]  # a score map for each apex time


def plot_score_map(
    scores: xr.DataArray, picks: pd.DataFrame, cable: pd.DataFrame, *, ax: Axes | None = None
) -> Axes:
    """One note's matching score, its 99th percentile, and the channels that picked it."""
    ax = plotting.axes_or_new(ax, size=(4.6, 3.9))
    x_km, y_km = scores["x_m"] / 1000, scores["y_m"] / 1000
    mesh = ax.pcolormesh(x_km, y_km, scores / scores.max(), rasterized=True)
    _contour(ax, scores, COLOURS[5])
    _draw_cable(ax, cable, "w")
    ax.plot(*positions(cable, picks["distance_m"])[:, :2].T / 1000, ".", color=COLOURS[2], ms=3)
    ax.set(xlim=x_km[[0, -1]], ylim=y_km[[0, -1]], facecolor=maps.LAND)
    _colour_bar(ax, mesh, "Matching score (of the best)")
    return ax


def plot_contours(
    scores: Maps, cable: pd.DataFrame, located: pd.DataFrame, *, ax: Axes | None = None
) -> Axes:
    """The 99th percentile of each note's map, coloured by time, and any known positions."""
    ax = plotting.axes_or_new(ax, size=(4.6, 3.9))
    start = min(scores)
    colours = ScalarMappable(Normalize(0, (max(scores) - start) / 60 or 1), "viridis")
    for t0_s, each in scores.items():
        _contour(ax, each, colours.to_rgba(np.array((t0_s - start) / 60)))
    _draw_cable(ax, cable, "k")
    if "known_x_m" in located:
        ax.plot(
            located["known_x_m"] / 1000, located["known_y_m"] / 1000, ".", color="#C1272D", ms=2.5
        )
    both = [located[[f"{side}x_m", f"{side}y_m"]].to_numpy() / 1000 for side in ("", "mirror_")]
    low, high = np.nanquantile(np.concatenate(both), [0.02, 0.98], axis=0)
    middle, reach = (low + high) / 2, (high - low).max() / 2 + 1
    ax.set(xlim=(middle[0] - reach, middle[0] + reach), ylim=(middle[1] - reach, middle[1] + reach))
    _colour_bar(ax, colours, "Time into the song (min)")
    return ax


def plot_song(
    picks: pd.DataFrame,
    notes: pd.DataFrame,
    scores: Maps,
    cable: pd.DataFrame,
    located: pd.DataFrame,
) -> Figure:
    """Figure 6: a song's notes along the fibre, and their contours on the map."""
    figure, (top, bottom) = plt.subplots(2, figsize=(PAGE_WIDTH, 6.6), height_ratios=[1, 1.9])
    plot_songs(picks, notes, [located["song"].iloc[0]], ax=top).set_title("a  Notes")
    plot_contours(scores, cable, located, ax=bottom).set_title("b  Contours")
    return figure


def plot_side_by_side(songs: Mapping[str, tuple[Maps, pd.DataFrame, pd.DataFrame]]) -> Figure:
    """Figure 8: `plot_contours` for each title."""
    figure, axes = plotting.panels(len(songs), columns=2, height=3.1)
    for ax, (title, arguments) in zip(axes, songs.items(), strict=True):
        plot_contours(*arguments, ax=ax).set_title(title)
    return figure


def plot_positions(
    located: pd.DataFrame,
    cable: pd.DataFrame,
    *,
    depth_m: xr.DataArray | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Both mirror positions of every note, on the whole cable and any bathymetry."""
    limits = cable[["x_m", "y_m"]].agg(["min", "max"]).to_numpy().T / 1000 + [-4, 4]
    width, height = np.ptp(limits, axis=1)
    ax = plotting.axes_or_new(ax, size=(PAGE_WIDTH, min(0.8 + 6 * height / width, 7)))
    if depth_m is not None:
        sea = depth_m.where(depth_m > 0)
        mesh = ax.pcolormesh(
            sea["x_m"] / 1000,
            sea["y_m"] / 1000,
            sea,
            cmap="Blues",
            vmin=0,
            vmax=1.5 * float(sea.max()),
            rasterized=True,
        )
        _colour_bar(ax, mesh, "Depth (m)", width=0.015).set_ylim(float(sea.max()), 0)
        ax.set_facecolor(maps.LAND)
    _draw_cable(ax, cable, "k")
    good, poor = located[located["passes"]], located[~located["passes"]]
    ax.plot(
        poor["x_m"] / 1000,
        poor["y_m"] / 1000,
        "x",
        color="0.45",
        ms=3,
        mew=0.6,
        label="fails the gate",
    )
    ax.plot(
        good["mirror_x_m"] / 1000,
        good["mirror_y_m"] / 1000,
        "o",
        mfc="none",
        mec=COLOURS[0],
        mew=0.6,
        label="mirror",
    )
    ax.plot(
        good["x_m"] / 1000, good["y_m"] / 1000, "o", color=COLOURS[0], ms=3.5, label="best cell"
    )
    if "known_x_m" in located:
        ax.plot(
            located["known_x_m"] / 1000,
            located["known_y_m"] / 1000,
            ".",
            color="#C1272D",
            ms=2.5,
            label="known",
        )
    ax.set(xlim=limits[0], ylim=limits[1])
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, borderaxespad=0.2)
    return ax


def _colour_bar(ax: Axes, colours: ScalarMappable, label: str, *, width: float = 0.04) -> Axes:
    """As tall as the map, whatever its aspect makes that."""
    return ax.figure.colorbar(colours, ax.inset_axes((1 + width, 0, width, 1)), label=label).ax


def _contour(ax: Axes, scores: xr.DataArray, colour: object) -> None:
    level = np.nanpercentile(scores, PERCENTILE)
    ax.contour(
        scores["x_m"] / 1000, scores["y_m"] / 1000, scores, [level], colors=[colour], linewidths=0.6
    )


def _draw_cable(ax: Axes, cable: pd.DataFrame, colour: str) -> None:
    ax.plot(cable["x_m"] / 1000, cable["y_m"] / 1000, color=colour, lw=1)
    ax.set(aspect="equal", xlabel="East (km)", ylabel="North (km)")
