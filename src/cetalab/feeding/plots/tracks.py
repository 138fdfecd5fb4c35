"""The map of where the whales went."""

from typing import Any

import numpy as np
import pandas as pd
import shapely
from matplotlib.figure import Figure

from cetalab import plotting
from cetalab.io import geography
from cetalab.plotting import COLOURS, maps

NEAR_KM = 300  # to the longest track, for another to be on its map


def plot_tracks(tracks: pd.DataFrame, *, zone: shapely.Geometry | None = None) -> Figure | None:
    """Figure 1: the tracks near the longest, and that one before and after anchoring."""
    if "latitude" not in tracks:
        return None
    figure, (chart, close) = plotting.panels(2, columns=2, height=3.5)
    placed = tracks.dropna(subset="latitude")
    longest = placed[placed["whale"] == placed["whale"].mode()[0]]
    centre = longest["latitude"].mean(), np.unwrap(longest["longitude"], period=360).mean()
    project = geography.local_projection(*centre)
    drawn = placed.iloc[::10]
    x_km, y_km = project(drawn["longitude"], drawn["latitude"])
    is_near = np.hypot(x_km, y_km) < NEAR_KM
    maps.draw_base_map(
        chart, *centre, half_width_km=max(45, 1.2 * np.abs([x_km, y_km])[:, is_near].max(initial=0))
    )
    name = longest["whale"].iloc[0]
    for whale in placed["whale"].unique():
        own = (drawn["whale"] == whale).to_numpy() & is_near
        if not own.any():
            continue
        style: dict[str, Any] = {"color": "0.3", "label": "other tracks"}
        if whale == name:
            style = {"color": COLOURS[1], "zorder": 3}
        chart.plot(x_km[own], y_km[own], lw=0.8, **style)
        chart.plot(x_km[own][0], y_km[own][0], "o", color="k", ms=2.5, label="start")
    for part in shapely.get_parts(zone) if zone is not None else []:
        chart.fill(
            *project(*shapely.get_coordinates(shapely.get_exterior_ring(part)).T),
            color=COLOURS[3],
            alpha=0.25,
            label="zone",
        )
    close.plot(
        longest["free_east_m"] / 1000,
        longest["free_north_m"] / 1000,
        color="0.7",
        lw=0.8,
        label="from speed and heading alone",
    )
    close.plot(
        longest["east_m"] / 1000,
        longest["north_m"] / 1000,
        color=COLOURS[1],
        lw=0.8,
        label="pulled to known positions",
    )
    close.set(
        xlabel="East (km)",
        ylabel="North (km)",
        title=name,
        aspect="equal",
        adjustable="datalim",
    )
    close.plot(*longest[["east_m", "north_m"]].iloc[0] / 1000, "o", color="k", ms=2.5)
    plotting.legend_above(figure, close, chart)
    plotting.explain(
        figure,
        f"(a) The longest track (blue) and any others within {NEAR_KM} km (dark grey), each with a "
        "dot at its start. Any zone is pink. (b) The longest track as speed "
        "and heading alone give it (pale grey), and after it is pulled to the whale's known "
        "positions (blue). With only one position, the two coincide.",
    )
    return figure
