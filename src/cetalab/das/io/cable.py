"""Where the fibre lies: a table of ``distance_m``, ``x_m`` (east), ``y_m`` (north), ``depth_m``."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pyproj import Proj

from cetalab.errors import InputError, listing, refuse
from cetalab.io import tables
from cetalab.io.geography import local_projection


def _with_unit(name: str, unit: str) -> list[str]:
    return [f"{name}[{unit}]", f"{name} [{unit}]", f"{name}({unit})", f"{name} ({unit})"]


POSITION = ["x_m", "y_m", "depth_m"]
MIRROR = "mirror_"
SIDES = "", MIRROR  # prefixes of the columns of a place, and of its image across the cable
ALIASES = {
    alias: names[0]
    for names in [
        ["distance_m", "distance", "dist", "chan_m", *_with_unit("distance", "m")],
        ["distance_km", *_with_unit("distance", "km")],
        ["channel", "chan_idx", "chan"],
        ["latitude", "lat"],
        ["longitude", "lon", "long"],
        ["x_m", *_with_unit("x", "m")],
        ["y_m", *_with_unit("y", "m")],
        ["depth_m", "depth", "z_m", "z", *_with_unit("depth", "m"), *_with_unit("z", "m")],
    ]
    for alias in names
}
LONGER_THAN_FIBRE = 1.15  # slack and survey error stay within this
STRAY_M = 500  # further from the row before than the fibre allows, which no survey is


def read_cable(
    path: str | Path, *, columns: Sequence[str] = (), channel_spacing_m: float | None = None
) -> pd.DataFrame:
    """Read a cable's route, and project latitude and longitude to metres from its midpoint.

    Parameters
    ----------
    path
        A table of ``distance_m`` along the fibre (or ``channel``), ``latitude`` and ``longitude``
        (or ``x_m`` and ``y_m``), and ``depth_m``, which is made positive down.
    columns
        The names of a headerless file's columns. They are needed unless a value beyond 90 shows
        which of channel, two angles and depth is longitude.
    channel_spacing_m
        The metres between two channels, if the table counts channels.
    """
    cells = tables.read_cells(path, expected=ALIASES)
    source = cells.attrs["source"]
    if columns or cells.columns[0] == "1":
        cells.columns = _named_columns(cells, columns)
    along = next((n for n in ("distance_m", "distance_km", "channel") if n in cells), "distance_m")
    is_in_metres = "x_m" in cells and "latitude" not in cells
    place = ["x_m", "y_m"] if is_in_metres else ["latitude", "longitude"]
    cable = tables.typed(cells, numbers=[along, *place, "depth_m"])
    if along == "channel":
        if not channel_spacing_m or channel_spacing_m < 0:
            refuse(source, ["It counts channels. Set channel_spacing_m to the metres between two."])
        cable.insert(0, "distance_m", cable.pop("channel") * channel_spacing_m)
    elif along == "distance_km":
        cable.insert(0, "distance_m", (1000 * cable.pop("distance_km")).round(6))
    cable = cable.drop_duplicates().sort_values("distance_m")
    if cable["depth_m"].median() < 0:
        cable["depth_m"] *= -1
    if "latitude" in cable:
        if cable["latitude"].abs().max() > 90 or cable["longitude"].abs().max() > 360:
            refuse(source, ["latitude and longitude must be decimal degrees. Are they swapped?"])
        cable["x_m"], cable["y_m"] = projection(cable)(cable["longitude"], cable["latitude"])
    _check_steps(cable, source)
    check_cable(cable, source)
    return cable.reset_index(drop=True)


def check_layout_is_used(layout: Mapping[str, Any], *routes: str | Path | None) -> None:
    """Refuse the options of `read_cable` where there is no route for them to describe."""
    if not any(routes) and any(layout.values()):
        raise InputError(
            "cable_columns and channel_spacing_m describe a route. Give its table as cable."
        )


def projection(cable: pd.DataFrame) -> Proj:
    """From longitude and latitude to the ``x_m`` and ``y_m`` of `read_cable`."""
    if "latitude" not in cable:
        raise InputError("This needs a cable with latitude and longitude.")
    halfway_m = cable["distance_m"].agg(["min", "max"]).mean()
    middle = cable.iloc[int(np.argmin(np.abs(cable["distance_m"] - halfway_m)))]
    return local_projection(middle["latitude"], middle["longitude"], units="m")


def in_metres_of(cable: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """The ``other`` cable, with its ``x_m`` and ``y_m`` counted as those of the first are."""
    if ("latitude" in other) != ("latitude" in cable):
        raise InputError("Both cables need latitude and longitude, or both the same x_m and y_m.")
    if "latitude" not in other:
        return other
    x_m, y_m = projection(cable)(other["longitude"], other["latitude"])
    return other.assign(x_m=x_m, y_m=y_m)


def with_degrees(places: pd.DataFrame, cable: pd.DataFrame) -> pd.DataFrame:
    """Add the latitude and longitude of both mirror places, if the cable has them."""
    if "latitude" not in cable:
        return places
    for side in SIDES:
        x_m, y_m = places[[f"{side}x_m", f"{side}y_m"]].to_numpy(float).T
        longitude, latitude = projection(cable)(x_m, y_m, inverse=True)
        places = places.assign(**{f"{side}latitude": latitude, f"{side}longitude": longitude})
    return places


def check_cable(cable: pd.DataFrame, source: str = "The cable") -> None:
    if missing := [name for name in ["distance_m", *POSITION] if name not in cable]:
        refuse(source, [f"No column {listing(missing)}. It has: {listing(cable.columns)}."])
    route = cable[["distance_m", *POSITION]].drop_duplicates().sort_values("distance_m")
    if len(route) < 2 or not np.isfinite(route).all(axis=None):
        refuse(source, ["It needs two rows or more, and a finite number in every cell."])
    problems = []
    if (twice := route["distance_m"].duplicated()).any():
        problems.append(f"{route['distance_m'][twice].iloc[0]:g} m is in two different places.")
    if route["depth_m"].median() < 0:
        problems.append("depth_m must be positive down.")
    # Over long steps, rounding of the positions cannot add up to a longer route.
    ends = route["distance_m"].iloc[[0, -1]]
    steps = np.diff(route_at(route, np.linspace(ends.min(), ends.max(), 50))[:, :2], axis=0)
    map_m = np.hypot(*steps.T).sum()
    fibre_m = np.ptp(ends)
    if not 0.01 * fibre_m < map_m < LONGER_THAN_FIBRE * fibre_m:
        problems.append(
            f"It is {map_m:,.0f} m long on the map but {fibre_m:,.0f} m along the fibre. Check "
            "the units, channel_spacing_m, and the order of latitude and longitude."
        )
    refuse(source, problems)


class Route(NamedTuple):
    """A cable's table as arrays in order of distance, for those that ask about it often."""

    distance_m: np.ndarray
    position: np.ndarray  # rows of x, y and depth

    @classmethod
    def of(cls, cable: pd.DataFrame) -> Route:
        distance_m = cable["distance_m"].to_numpy(float)
        order = np.argsort(distance_m, kind="stable")
        position = np.array([cable[name].to_numpy(float)[order] for name in POSITION])
        return cls(distance_m[order], position)

    def at(self, distance_m: ArrayLike) -> np.ndarray:
        at = np.asarray(distance_m, float)
        axes = [np.interp(at, self.distance_m, axis, np.nan, np.nan) for axis in self.position]
        return np.stack(axes, -1)


def route_at(cable: pd.DataFrame, distance_m: ArrayLike) -> np.ndarray:
    """Rows of x, y and depth at distances along the fibre; NaN beyond the table's ends."""
    return Route.of(cable).at(distance_m)


def _check_steps(cable: pd.DataFrame, source: str) -> None:
    """Refuse a mistyped row, or one that holds a code for "unknown" such as 0, 0 or -9999."""
    steps = cable[["distance_m", *POSITION]].diff().iloc[1:]
    fibre_m = steps["distance_m"]
    apart_m = (steps[POSITION] ** 2).sum(axis=1) ** 0.5
    is_stray = apart_m > LONGER_THAN_FIBRE * fibre_m + STRAY_M
    # `check_cable` has better words for wrong units, and for a distance that is given twice.
    if is_stray.any() and not is_stray.all() and (fibre_m > 0).all():
        line = is_stray.idxmax()
        problem = (
            f"Line {line} lies {apart_m[line]:,.0f} m from the place before it, with only "
            f"{fibre_m[line]:,.0f} m of fibre between them. Correct or remove the wrong row."
        )
        refuse(source, [problem])


def _named_columns(cells: pd.DataFrame, columns: Sequence[str]) -> list[str]:
    source = cells.attrs["source"]
    if columns:
        if len(columns) != cells.shape[1]:
            refuse(source, [f"It has {cells.shape[1]} columns, not the {len(columns)} named."])
        return [ALIASES.get(name.casefold(), name) for name in columns]
    if cells.shape[1] == 4:
        is_longitude = (tables.typed(cells, numbers=["2", "3"]).abs().max() > 90).tolist()
        if sum(is_longitude) == 1:
            return [
                "channel",
                *("longitude" if is_it else "latitude" for is_it in is_longitude),
                "depth_m",
            ]
    raise InputError(
        f"{source} has no header, and the order of its columns cannot be told. Name them in "
        "cable_columns, such as [channel, latitude, longitude, depth]."
    )
