"""An analyst's species for each hour."""

from pathlib import Path

import pandas as pd
import xarray as xr

from cetalab import tables
from cetalab.clicks.hourly import KEYS
from cetalab.errors import InputError, listing

NOT_LABELS = ["", "review", "unconfirmed"]


def read_labels(path: str | Path, *, time_format: str = "ISO8601") -> pd.DataFrame:
    """An analyst's ``species`` for each ``start`` hour, and ``site`` if there are several.

    Rows that are blank or still say review or unconfirmed are no labels.
    """
    cells = tables.read_cells(path, expected=[*KEYS, "species"])
    text = ["species", *["site"] * ("site" in cells)]
    labels = tables.typed(
        cells, text=text, times=["start"], time_format=time_format, may_be_empty=["species"]
    )
    labels = labels.assign(
        species=labels["species"].str.casefold().str.removesuffix("."),
        start=labels["start"].dt.floor("h"),
    )
    labels = labels[~labels["species"].isin(NOT_LABELS)].drop_duplicates()
    if (twice := labels.duplicated([key for key in KEYS if key in labels])).any():
        raise InputError(
            f"{Path(path).name}, line {twice.idxmax()}, gives an hour a second, different label."
        )
    return labels


def with_labels(events: xr.Dataset, labels: pd.DataFrame | None) -> xr.Dataset:
    if labels is None or labels.empty or not events.sizes["event"]:
        return events
    hours = events[KEYS].to_dataframe()
    if "site" not in labels and hours["site"].nunique() > 1:
        raise InputError(
            f"The labels need a column site, to tell apart: {listing(hours['site'].unique())}."
        )
    if "site" in labels:
        labels = labels.assign(site=tables.spelt_as(labels["site"], hours["site"].unique()))
        labels = labels.astype({"site": "str"}).drop_duplicates(KEYS)
    species = hours.merge(labels, how="left")["species"]
    if species.isna().all():
        raise InputError(
            f"No label falls on an event. Labels run from {labels['start'].min()} to "
            f"{labels['start'].max()}, "
            f"and events from {hours['start'].min()} to {hours['start'].max()}, at "
            f"{listing(hours['site'].unique())}."
        )
    return events.assign(species=("event", species.fillna("").to_numpy(object)))


def unused_labels(events: xr.Dataset, labels: pd.DataFrame | None) -> list[str]:
    """A note, if some labels fall on none of the events that `with_labels` gave."""
    n_unused = 0 if labels is None else len(labels) - int((events["species"] != "").sum())
    return [f"{n_unused} label(s) fall on no event. Check their site and hour."] * (n_unused > 0)
