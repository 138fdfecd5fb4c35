"""The map of where the whales went."""

import numpy as np
import pandas as pd
import shapely
from matplotlib.figure import Figure

from cetalab import plotting
from cetalab.io import geography
from cetalab.plotting import COLOURS, maps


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
    is_near = np.hypot(x_km, y_km) < 300
    maps.draw_base_map(
        chart, *centre, half_width_km=max(45, 1.2 * np.abs([x_km, y_km])[:, is_near].max(initial=0))
    )
    for whale, colour in plotting.colours(placed["whale"].unique()).items():
        own = (drawn["whale"] == whale).to_numpy()
        chart.plot(x_km[own], y_km[own], color=colour, lw=0.8)
    for part in shapely.get_parts(zone) if zone is not None else []:
        chart.fill(
            *project(*shapely.get_coordinates(shapely.get_exterior_ring(part)).T),
            color=COLOURS[3],
            alpha=0.25,
        )
    close.plot(
        longest["free_east_m"] / 1000,
        longest["free_north_m"] / 1000,
        color="0.7",
        lw=0.8,
        label="dead reckoning",
    )
    close.plot(
        longest["east_m"] / 1000,
        longest["north_m"] / 1000,
        color=COLOURS[1],
        lw=0.8,
        label="through the fixes",
    )
    close.set(
        xlabel="East (km)",
        ylabel="North (km)",
        title=longest["whale"].iloc[0],
        aspect="equal",
        adjustable="datalim",
    )
    close.legend()
    return figure
