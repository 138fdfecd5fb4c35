"""What all the maps are drawn with, in kilometres east and north."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable

from cetalab import plotting
from cetalab.das.io.cable import SIDES
from cetalab.plotting import PAGE_WIDTH
from cetalab.plotting.maps import LAND

BEYOND_FRAME_M = 200  # of sea that is drawn, so that no strip along the frame passes for land
KNOWN: dict[str, Any] = {"color": "k", "ms": 3, "mew": 0.5}  # the look of a true place's cross


def chart(
    ax: Axes | None,
    cables: Sequence[pd.DataFrame],
    depth_m: xr.DataArray | None,
    places_m: np.ndarray,
) -> Axes:
    """Cables on any bathymetry, framed round these places, or else round the first cable."""
    if not len(places_m):
        places_m = cables[0][["x_m", "y_m"]].to_numpy()
    limits_km = np.nanquantile(places_m, [0.005, 0.995], axis=0).T / 1000
    limits_km += np.array([-1, 1]) * max(1.2, 0.08 * np.ptp(limits_km, axis=1).max())
    width, height = np.ptp(limits_km, axis=1)
    ax = plotting.axes_or_new(ax, size=(PAGE_WIDTH, min(0.9 + 6 * height / width, 6)))
    east_km, north_km = limits_km
    if depth_m is not None:
        east_m, north_m = 1000 * limits_km + [-BEYOND_FRAME_M, BEYOND_FRAME_M]
        _draw_sea(ax, depth_m.sel(x_m=slice(*east_m), y_m=slice(*north_m)))
    for cable in cables:
        draw_cable(ax, cable, "k")
    ax.set(xlim=east_km, ylim=north_km)
    return ax


def _draw_sea(ax: Axes, depth_m: xr.DataArray) -> None:
    sea = depth_m.where(depth_m > 0)
    if not sea.count():
        return
    deepest_m = float(sea.max())
    edges_km = (edges_of(sea[name].to_numpy() / 1000) for name in ("x_m", "y_m"))
    # Only the paler blues are used, so that tracks show on them.
    mesh = ax.pcolorfast(*edges_km, sea.to_numpy(), cmap="Blues", vmin=0, vmax=1.8 * deepest_m)
    colour_bar(ax, mesh, "Depth (m)", width=0.015).set_ylim(deepest_m, 0)
    ax.set_facecolor(LAND)
    plotting.explain(
        ax, "Blue shades give the depth of the sea, and any beige is land or uncharted."
    )


def edges_of(centres: np.ndarray) -> np.ndarray:
    """For ``pcolorfast``, which draws many cells several times as fast as ``pcolormesh``."""
    return np.concatenate([centres[:1], (centres[1:] + centres[:-1]) / 2, centres[-1:]])


def draw_cable(ax: Axes, cable: pd.DataFrame, colour: str) -> None:
    draw_places(ax, cable, "", "-", color=colour, lw=1)
    ax.set(aspect="equal", xlabel="East (km)", ylabel="North (km)")


def draw_places(ax: Axes, places: pd.DataFrame, prefix: str, style: str, **look: Any) -> None:
    ax.plot(places[f"{prefix}x_m"] / 1000, places[f"{prefix}y_m"] / 1000, style, **look)


def frame_square(ax: Axes, low_m: np.ndarray, high_m: np.ndarray, *, margin_km: float) -> None:
    """Show the square that holds the box between those two corners."""
    x_km, y_km = (low_m + high_m) / 2000
    reach_km = (high_m - low_m).max() / 2000 + margin_km
    ax.set(xlim=(x_km - reach_km, x_km + reach_km), ylim=(y_km - reach_km, y_km + reach_km))


def colour_bar(ax: Axes, colours: ScalarMappable, label: str, *, width: float = 0.04) -> Axes:
    """As tall as the map, whatever its aspect makes that."""
    return ax.figure.colorbar(colours, ax.inset_axes((1 + width, 0, width, 1)), label=label).ax


def on_both_sides(located: pd.DataFrame) -> np.ndarray:
    """Rows of x and y: every place, and then every mirror image."""
    return np.concatenate([located[[f"{side}x_m", f"{side}y_m"]] for side in SIDES])
