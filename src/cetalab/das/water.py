"""Where a whale can be: the sea, from a bathymetry grid or a polygon."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
import xarray as xr
from scipy.interpolate import RegularGridInterpolator

from cetalab import maps
from cetalab.das.cable import projection
from cetalab.errors import InputError, listing

Water = Callable[[np.ndarray, np.ndarray], np.ndarray]  # from x_m and y_m, whether it is sea
AROUND_M, STEP_M, MOST_CELLS = 12_000, 50, 1500  # the local grid; cells along each side


def read_bathymetry(path: str | Path, cable: pd.DataFrame) -> xr.DataArray:
    """Depth (m, positive down) round a cable, over its ``y_m`` and ``x_m``; NaN where unknown.

    The file is a netCDF grid over latitude and longitude, as GMRT and GEBCO give it.
    """
    path, grid = Path(path).expanduser(), {}
    for name in ("y_m", "x_m"):
        low, high = cable[name].min() - AROUND_M, cable[name].max() + AROUND_M
        grid[name] = np.linspace(low, high, min(MOST_CELLS, round((high - low) / STEP_M)))
    longitude, latitude = projection(cable)(*np.meshgrid(grid["x_m"], grid["y_m"]), inverse=True)
    try:
        with xr.open_dataset(path) as file:
            depth = _depth_grid(file).sortby("lat").sortby("lon")
            longitude = (longitude - float(depth["lon"][0])) % 360 + float(depth["lon"][0])
            around = {"lat": latitude, "lon": longitude}
            near = depth.sel({k: slice(v.min() - 0.1, v.max() + 0.1) for k, v in around.items()})
            sign, near = 1 if depth.name == "depth" else -1, near.transpose("lat", "lon").load()
    except (KeyError, ValueError, OSError) as error:
        raise InputError(
            f"{path.name} is not a netCDF grid of depth or elevation: {error}"
        ) from error
    if min(near.shape) < 2:
        raise InputError(f"{path.name} does not cover the cable.")
    lookup = RegularGridInterpolator(
        (near["lat"].to_numpy(), near["lon"].to_numpy()),
        sign * near.to_numpy().astype(float),
        bounds_error=False,
    )
    return xr.DataArray(lookup((latitude, longitude)), grid, name="depth_m")


def water_in(depth_m: xr.DataArray) -> Water:
    """The sea of a `read_bathymetry` grid. Where depth is unknown, nothing is ruled out."""
    lookup = RegularGridInterpolator(
        (depth_m["y_m"].to_numpy(), depth_m["x_m"].to_numpy()),
        depth_m.to_numpy(),
        bounds_error=False,
    )
    return lambda x_m, y_m: ~(lookup((y_m, x_m)) <= 0)


def read_water_polygon(path: str | Path, cable: pd.DataFrame) -> Water:
    """The sea as the inside of a polygon in longitude and latitude; see `maps.read_polygon`."""
    project = projection(cable)
    sea = shapely.transform(maps.read_polygon(path), project, interleaved=False)
    if not shapely.contains_xy(sea, cable["x_m"], cable["y_m"]).any():
        raise InputError(f"The cable lies wholly outside {Path(path).name}, which must be the sea.")
    shapely.prepare(sea)
    return lambda x_m, y_m: shapely.contains_xy(sea, x_m, y_m)


def _depth_grid(file: xr.Dataset) -> xr.DataArray:
    if "x_range" in file:  # GMT's classic layout: one long row, from the north-west corner
        width, height = file["dimension"].to_numpy()
        (south, north), (west, east) = file["y_range"].to_numpy(), file["x_range"].to_numpy()
        coords = {"lat": np.linspace(north, south, height), "lon": np.linspace(west, east, width)}
        return xr.DataArray(file["z"].to_numpy().reshape(height, width), coords, name="z")
    names = [name for name in ("elevation", "z", "altitude", "Band1", "depth") if name in file]
    if not names:
        raise KeyError(f"it has only {listing(file)}")
    short = {"latitude": "lat", "y": "lat", "longitude": "lon", "x": "lon"}
    return file[names[0]].rename({old: new for old, new in short.items() if old in file.dims})
