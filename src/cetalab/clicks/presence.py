"""When each species was heard, and the sea ice at the time."""

from pathlib import Path

import numpy as np
import pandas as pd

from cetalab import tables
from cetalab.errors import InputError, listing
from cetalab.netcdf import open_netcdf

WEEK = pd.Timedelta(days=7)
FARTHEST_CELL_DEGREES = 1.0


def weekly_presence(labels: pd.DataFrame, sites: pd.DataFrame) -> pd.DataFrame:
    """Hours with each species, in weeks counted from each site's first day to its last."""
    rows = []
    for site, (first, last) in sites[["first_hour", "last_hour"]].dropna().iterrows():
        weeks = pd.date_range(first.normalize(), last, freq=WEEK)
        for species, events in labels[labels["site"] == site].groupby("species", observed=False):
            hours = events["start"].dropna().dt.floor("h").drop_duplicates()
            counts = np.bincount(((hours - weeks[0]) // WEEK).to_numpy(int), minlength=len(weeks))
            rows += [(site, species, week, n) for week, n in zip(weeks, counts, strict=True)]
    return pd.DataFrame(rows, columns=["site", "species", "week", "hours"])


def read_sea_ice(
    path: str | Path, sites: pd.DataFrame, *, time_format: str = "ISO8601"
) -> pd.DataFrame:
    """Daily mean sea ice cover at each site: ``site``, ``date``, ``ice_percent``.

    The file is ERA5 netCDF (``siconc``), or a table of ``date``, ``ice_percent`` and, unless
    one series serves all of them, ``site``.
    """
    path = Path(path).expanduser()
    ice = (
        _era5(path, sites) if path.suffix.lower() == ".nc" else _ice_table(path, sites, time_format)
    )
    return ice.groupby(["site", ice["date"].dt.normalize()])["ice_percent"].mean().reset_index()


def _ice_table(path: Path, sites: pd.DataFrame, time_format: str) -> pd.DataFrame:
    cells = tables.read_cells(path, expected=["site", "date", "ice_percent"])
    ice = tables.typed(
        cells,
        text=["site"] if "site" in cells else [],
        numbers=["ice_percent"],
        times=["date"],
        time_format=time_format,
        may_be_empty=["ice_percent"],
    )
    percent = ice["ice_percent"].dropna()
    if not percent.between(0, 100).all() or 0 < percent.max() <= 1:
        raise InputError(
            f"ice_percent in {path.name} runs from {percent.min():g} to {percent.max():g}. "
            "It must be a percentage, from 0 to 100, not a fraction."
        )
    if "site" not in ice:
        return ice.merge(sites.index.to_frame(index=False), how="cross")
    ice["site"] = (
        ice["site"]
        .str.casefold()
        .map(dict(zip(sites.index.str.casefold(), sites.index, strict=True)))
    )
    if ice["site"].isna().all():
        raise InputError(f"{path.name} has none of the sites: {listing(sites.index)}.")
    return ice


def _era5(path: Path, sites: pd.DataFrame) -> pd.DataFrame:
    try:
        with open_netcdf(path) as file:
            cover = file["siconc"].squeeze([d for d in ["number"] if d in file.dims])
            time = "valid_time" if "valid_time" in cover.dims else "time"
            cover = cover.transpose(time, "latitude", "longitude").load()
    except (KeyError, ValueError, OSError) as error:
        raise InputError(
            f"{path.name} is not ERA5 netCDF with siconc over time, latitude and longitude."
        ) from error
    parts = []
    for site, (latitude, longitude) in sites[["latitude", "longitude"]].iterrows():
        east = ((cover["longitude"] - longitude + 180) % 360 - 180) * np.cos(np.radians(latitude))
        # Moorings lie near the coast, where the nearest cell is often land and holds no value.
        distance = np.hypot(cover["latitude"] - latitude, east).where(cover.notnull().any(time))
        if not (distance <= FARTHEST_CELL_DEGREES).any():
            raise InputError(f"{path.name} has no sea near {site} ({latitude:g}, {longitude:g}).")
        series = cover.isel(distance.argmin(...))
        parts.append(
            pd.DataFrame({"site": site, "date": series[time], "ice_percent": 100 * series})
        )
    return pd.concat(parts, ignore_index=True)
