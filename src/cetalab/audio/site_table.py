"""The user's table of sites: where each recorder was, its clock's zone, and its sensitivity."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from cetalab.errors import InputError, listing, refuse
from cetalab.io import tables
from cetalab.io.files import Problem
from cetalab.io.inventory import Inventory

# With the range that each can have.
NUMBERS = {
    "latitude": (-90, 90),
    "longitude": (-180, 360),
    "utc_offset_h": (-12, 14),
    "sensitivity_db": (100, 300),
}
SPELLINGS = {
    "site": ["site", "name", "encounter"],
    "latitude": ["latitude", "lat"],
    "longitude": ["longitude", "lon", "long"],
    "utc_offset_h": ["utc_offset_h", "utc_offset", "utc offset"],
    "sensitivity_db": ["sensitivity_db", "sensitivity"],
}


def read_sites(path: str | Path) -> pd.DataFrame:
    """A row for each ``site``, with NaN for what the table does not give.

    Returns
    -------
    sites
        ``latitude`` and ``longitude`` in degrees north and east; ``utc_offset_h``, the clock in the
        file names less UTC; and ``sensitivity_db``, the level re 1 µPa that gives full scale.
    """
    expected = {alias: name for name, aliases in SPELLINGS.items() for alias in aliases}
    cells = tables.read_cells(path, expected=expected)
    source = cells.attrs["source"]
    held = [name for name in NUMBERS if name in cells]
    if not held:
        refuse(source, [f"It needs one of {listing(NUMBERS)}. It has: {listing(cells.columns)}."])
    table = tables.typed(cells, text=["site"], numbers=held, may_be_empty=held).drop_duplicates()
    table = table.reindex(columns=["site", *NUMBERS])
    refuse(source, list(_faults(table)))
    sites = table.set_index("site")
    sites.attrs = {"source": str(path)}
    return sites


def with_site_table(inventory: Inventory, sites: pd.DataFrame | None) -> Inventory:
    """The inventory, knowing what that table says of its sites. No time is changed."""
    if sites is None:
        return inventory
    rows, lacking = rows_for(sites, inventory.table[inventory.group])
    return replace(inventory, sites=rows, problems=[*inventory.problems, *lacking])


def rows_for(sites: pd.DataFrame, recorded: pd.Series) -> tuple[pd.DataFrame, list[Problem]]:
    """The table's row for each of those sites, and a problem for any that it lacks."""
    names = pd.Index(recorded, name="site").unique()
    source = sites.attrs.get("source", "The table of sites")
    spelt = tables.spelt_as(names.to_series(), sites.index)
    if spelt.isna().all():
        raise InputError(
            f"{Path(source).name} is about {listing(sites.index)}, but the recordings are from "
            f"{listing(names)}. Use those names."
        )
    lacking = [
        Problem(source, f"It has no row for {name}.", "used") for name in names[spelt.isna()]
    ]
    return sites.reindex(spelt).set_axis(names), lacking


def _faults(table: pd.DataFrame) -> Iterable[str]:
    is_repeated = tables.merge_spellings(table["site"])[0].duplicated()
    if is_repeated.any():
        yield f"Line {is_repeated.idxmax()} gives a site a second, different row."
    is_half_placed = table["latitude"].isna() != table["longitude"].isna()
    if is_half_placed.any():
        yield f"Line {is_half_placed.idxmax()} needs both latitude and longitude, or neither."
    for name, (low, high) in NUMBERS.items():
        is_outside = (table[name] < low) | (table[name] > high)
        if is_outside.any():
            line = is_outside.idxmax()
            found = table.at[line, name]
            yield f"{name} must be from {low} to {high}, but line {line} has {found:g}."
    if (table["sensitivity_db"] < 0).any():
        yield (
            "sensitivity_db is the level re 1 µPa that gives full scale, such as 176, and not the "
            "hydrophone's in dB re 1 V/µPa."
        )
