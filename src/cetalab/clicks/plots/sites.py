"""Where the recorders were."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from cetalab import plotting
from cetalab.io import geography
from cetalab.plotting import maps


def plot_sites(sites: pd.DataFrame) -> Figure | None:
    """Figure 1: the sites that have a ``latitude`` and ``longitude``, and where that is."""
    sites = sites.dropna(subset=["latitude", "longitude"])
    if sites.empty:
        return None
    latitude = sites["latitude"].mean()
    longitude = np.unwrap(sites["longitude"], period=360).mean()
    to_km = geography.local_projection(latitude, longitude)
    x_km, y_km = to_km(sites["longitude"].to_numpy(), sites["latitude"].to_numpy())
    near_km = float(np.clip(1.4 * np.abs([x_km, y_km]).max(), 110, 6000))

    figure, (region, near) = plotting.panels(2, columns=2, height=3.4)
    maps.draw_base_map(region, latitude, longitude, half_width_km=max(1100, 1.3 * near_km))
    maps.draw_base_map(near, latitude, longitude, half_width_km=near_km)
    box = Rectangle((-near_km, -near_km), 2 * near_km, 2 * near_km, fill=False, lw=0.9)
    region.add_patch(box).set_label("area of (b)")
    near.plot(x_km, y_km, "D", ms=6, color="#F0E442", mec="k", mew=0.7, label="recorder")
    for name, x, y in zip(sites.index, x_km, y_km, strict=True):
        near.annotate(name, (x, y), (-5, -7), textcoords="offset points", ha="right", va="top")
    plotting.legend_above(figure, region, near)
    plotting.explain(
        figure,
        "(a) The region, with a box around the area of (b). (b) The sites, each marked by a "
        "diamond.",
    )
    return figure
