"""Events, the clicks of one hour: the one shape in which every stage holds them."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd
import xarray as xr

from cetalab.errors import InputError

EVENT_KEYS = ["site", "start"]  # which tell events apart
RECORDED_SITES = "recorded_sites"  # the attribute that lists them, with or without an event
NOISE_BIN_DB = 10 * np.log10(2)  # the background's bins are twice as wide, so this much louder
MINUTES_PER_DAY = 1440

# What an hour is called when it is not called a species.
NOISE = "noise"
REVIEW = "review"
NO_EVENT = "none"
# An analyst's words for an hour, from which no classifier should learn.
NOT_CLASSES = [NO_EVENT, "both", "mixed", "unknown", "unsure", "?"]


def make_events(
    table: pd.DataFrame,
    *,
    spectrum_db: np.ndarray | None = None,
    noise_db: np.ndarray | None = None,
    ratios: pd.DataFrame | None = None,
    sample_rate_hz: float = np.nan,
    fft_length: int | None = None,
    clip_level_db: float = np.nan,
) -> xr.Dataset:
    """Put events in the shape that the study uses, whatever is known about them.

    What is unknown is NaN, or has a dimension of length 0.

    Parameters
    ----------
    table
        A row for each event, named by its index: ``species``, ``site``, and optionally
        ``n_clicks`` and ``start``.
    spectrum_db, noise_db
        A row for each event, from 0 Hz up: its mean spectrum, and that of its background.
    ratios
        For events that come without spectra.
    sample_rate_hz, fft_length
        Behind the spectra. Without ``fft_length``, they stop one bin short of Nyquist.
    clip_level_db
        The level re 1 µPa that gives full scale.

    Returns
    -------
    events
        The columns of ``table`` along ``event``; ``spectrum_db`` over ``frequency``, ``noise_db``
        over ``noise_frequency``, and ``ratio_db`` over ``ratio``.
    """
    nothing = np.empty((len(table), 0))
    spectrum_db = nothing if spectrum_db is None else spectrum_db
    noise_db = nothing if noise_db is None else noise_db
    ratios = pd.DataFrame(nothing) if ratios is None else ratios
    optional = table.reindex(columns=["n_clicks", "start"])
    return xr.Dataset(
        {
            "species": ("event", table["species"].to_numpy(object)),
            "site": ("event", table["site"].to_numpy(object)),
            "n_clicks": ("event", optional["n_clicks"].to_numpy(float)),
            "start": ("event", pd.to_datetime(optional["start"]).to_numpy()),
            "spectrum_db": (("event", "frequency"), spectrum_db),
            "noise_db": (("event", "noise_frequency"), noise_db),
            "ratio_db": (("event", "ratio"), ratios.to_numpy()),
        },
        coords={
            "event": table.index.to_numpy(object),
            "frequency": _frequencies_hz(spectrum_db.shape[1], sample_rate_hz, fft_length),
            "noise_frequency": _frequencies_hz(noise_db.shape[1], sample_rate_hz),
            "ratio": ratios.columns.to_numpy(object),
        },
        attrs={"sample_rate_hz": sample_rate_hz, "clip_level_db": clip_level_db},
    )


def event_table(events: xr.Dataset) -> pd.DataFrame:
    """Each event's ``species``, ``site``, ``n_clicks`` and ``start``, as a table."""
    table = events[["species", "site", "n_clicks", "start"]].to_dataframe()
    return table.astype({"species": "category", "site": "category"})


def event_counts(events: xr.Dataset) -> pd.DataFrame:
    """The number of ``events`` and, if it is known, of ``clicks``, by site and species."""
    groups = event_table(events).groupby(["site", "species"])["n_clicks"]
    counts = pd.DataFrame({"events": groups.size(), "clicks": groups.sum(min_count=1).round()})
    return counts.astype("Int64").dropna(axis=1, how="all")


def example_events(events: xr.Dataset, *, preferred: Sequence[str] = ()) -> xr.Dataset:
    """One event of each species: one whose name is ``preferred``, or else that with most clicks."""
    table = event_table(events)
    table["is_preferred"] = table.index.isin(preferred)
    ranked = table.sort_values(["is_preferred", "n_clicks"], ascending=False)
    best = ranked.drop_duplicates("species").sort_values("species")
    return events.sel(event=best.index.to_numpy())


def examples_of_classes(events: xr.Dataset) -> xr.Dataset:
    """The events whose label names a class to learn, and is not blank, "both" or the like."""
    return events_where(events, ~events["species"].isin(["", *NOT_CLASSES]))


def events_where(
    events: xr.Dataset, is_wanted: xr.DataArray | pd.Series | np.ndarray
) -> xr.Dataset:
    return events.isel(event=np.asarray(is_wanted))


def has_spectra(events: xr.Dataset) -> bool:
    """Events from a table of ratios have none."""
    return events.sizes["frequency"] > 0


def event_length(minutes: int) -> pd.Timedelta:
    if not (minutes >= 1 and minutes % 1 == 0 and MINUTES_PER_DAY % minutes == 0):
        raise InputError(
            f"event_minutes must be whole minutes that divide a day, such as 10, 60 or 360, not "
            f"{minutes}."
        )
    return pd.Timedelta(minutes=minutes)


def event_names(table: pd.DataFrame, minutes: int) -> pd.Series:
    """For rows of ``site`` and ``start``, such as "North bay 2019-10-01 05h"."""
    pattern = " %Y-%m-%d %Hh%M" if minutes % 60 else " %Y-%m-%d %Hh"
    return (table["site"].astype("str") + table["start"].dt.strftime(pattern)).rename("event")


@cache
def bin_names(n_bins: int) -> pd.Index:
    """The columns of a spectrum in a table, as the authors name them: X1 holds 0 Hz."""
    return pd.Index([f"X{number}" for number in range(1, n_bins + 1)])


def _frequencies_hz(
    n_bins: int, sample_rate_hz: float, fft_length: int | None = None
) -> np.ndarray:
    if not n_bins:
        return np.empty(0)
    return np.arange(n_bins) * sample_rate_hz / (fft_length or 2 * n_bins)
