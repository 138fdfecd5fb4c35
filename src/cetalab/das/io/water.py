"""Where a whale can be: the sea, from a bathymetry grid or a polygon."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
import xarray as xr
from scipy.interpolate import RectBivariateSpline, RegularGridInterpolator
from shapely import affinity

from cetalab.das.io.cable import projection
from cetalab.errors import InputError
from cetalab.io import geography

AROUND_M = 12_000  # how far from the cable the local grid of depths reaches
STEP_M = 50  # between its cells
MOST_CELLS = 1500  # along each of its sides
KNOTS = 40  # along each side, which are projected; between them the error is under a millimetre
AROUND_DEG = 2  # of latitude, which is further than a note carries

type Water = Callable[[np.ndarray, np.ndarray], np.ndarray]  # from x_m and y_m, whether it is sea


def read_bathymetry(path: str | Path, cable: pd.DataFrame) -> xr.DataArray:
    """Depth (m, positive down) round a cable, over its ``y_m`` and ``x_m``; NaN where unknown.

    The file is a netCDF grid over latitude and longitude, as GMRT and GEBCO give it.
    """
    grid = {}
    for name in ("y_m", "x_m"):
        low = cable[name].min() - AROUND_M
        high = cable[name].max() + AROUND_M
        grid[name] = np.linspace(low, high, min(MOST_CELLS, round((high - low) / STEP_M)))
    longitude, latitude = _degrees_of_grid(grid["x_m"], grid["y_m"], cable)
    depth_m = xr.DataArray(
        geography.seafloor_depth(path, longitude, latitude), grid, name="depth_m"
    )
    along = {name: xr.DataArray(cable[name].to_numpy()) for name in grid}
    under_cable = depth_m.sel(along, method="nearest")
    if not under_cable.count():
        raise InputError(f"{Path(path).name} does not cover any of the cable.")
    if not (under_cable > 0).any():
        raise InputError(
            f"{Path(path).name} puts the whole cable on land. A variable called depth must be "
            "positive down, and any other positive up, unless its attribute 'positive' says so."
        )
    return depth_m


def _degrees_of_grid(
    x_m: np.ndarray, y_m: np.ndarray, cable: pd.DataFrame
) -> tuple[np.ndarray, np.ndarray]:
    """Longitude and latitude over (y, x), by splines: projecting every cell would take seconds."""
    knots_x = np.linspace(x_m[0], x_m[-1], KNOTS)
    knots_y = np.linspace(y_m[0], y_m[-1], KNOTS)
    at_x, at_y = np.meshgrid(knots_x, knots_y)
    east, north = np.radians(projection(cable)(at_x, at_y, inverse=True))
    # Unlike degrees, the direction from the Earth's centre is smooth at 180° and at a pole.
    direction = np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)
    u, v, w = (RectBivariateSpline(knots_y, knots_x, axis)(y_m, x_m) for axis in direction)
    return np.degrees(np.arctan2(v, u)), np.degrees(np.arctan2(w, np.sqrt(u * u + v * v)))


def water_in(depth_m: xr.DataArray) -> Water:
    """The sea of a `read_bathymetry` grid. Where depth is unknown, nothing is ruled out."""
    lookup = RegularGridInterpolator(
        (depth_m["y_m"].to_numpy(), depth_m["x_m"].to_numpy()),
        depth_m.to_numpy(),
        bounds_error=False,
    )
    return lambda x_m, y_m: ~(lookup((y_m, x_m)) <= 0)


def read_water_polygon(path: str | Path, cable: pd.DataFrame) -> Water:
    """The sea as the inside of an outline in degrees; see `geography.read_polygon`."""
    project = projection(cable)
    # Only what is near the cable is projected: the far side of the Earth has no place on its map.
    longitude = np.unwrap(cable["longitude"], period=360)
    south = cable["latitude"].min() - AROUND_DEG
    north = cable["latitude"].max() + AROUND_DEG
    reach = min(AROUND_DEG / np.cos(np.radians(cable["latitude"].abs().max())), 60)
    box = shapely.box(longitude.min() - reach, south, longitude.max() + reach, north)
    outline = geography.read_polygon(path)
    turns = [affinity.translate(outline, turn) & box for turn in range(-720, 721, 360)]
    near = shapely.segmentize(shapely.union_all(turns), 0.01)  # so that its edges bend
    sea = shapely.transform(near, project, interleaved=False)
    if not shapely.contains_xy(sea, cable["x_m"], cable["y_m"]).any():
        raise InputError(f"The cable lies wholly outside {Path(path).name}, which must be the sea.")
    shapely.prepare(sea)
    return lambda x_m, y_m: shapely.contains_xy(sea, x_m, y_m)
