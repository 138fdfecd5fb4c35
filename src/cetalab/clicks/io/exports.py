"""What people take away: every click, calibrated levels, and Raven tables."""

from collections.abc import Iterator
from itertools import batched

import numpy as np
import pandas as pd
import xarray as xr

from cetalab.clicks.detection.archive import Detection
from cetalab.clicks.detection.measures import HANN_WIDTH
from cetalab.clicks.events import NOISE_BIN_DB, event_length, event_names
from cetalab.clicks.io.hour_labels import IN_RAVEN
from cetalab.clicks.io.pgdf_inventory import has_sound
from cetalab.io import raven
from cetalab.io.inventory import Inventory
from cetalab.io.pieces import sizes

EVENTS_AT_ONCE = 200  # whose spectra are turned into rows
IN_A_BOX = [
    *["site", "time", "file", "start_sample", "n_samples"],
    *["centre_khz", "bandwidth_khz", "click_type"],
]


def click_table(
    found: Detection, inventory: Inventory, *, sensitivity_db: float | None = None
) -> pd.DataFrame:
    """Every kept click, with the unit of its level in that column's name.

    ``time`` is as the inventory has it, and ``time_utc`` is empty where the zone is unknown.

    Parameters
    ----------
    found, inventory
        From `detect_all`, and what it was given.
    sensitivity_db
        The level re 1 µPa that gives full scale, for sites whose own the inventory lacks. Without
        any, levels are re full scale.
    """
    return _for_export(found.clicks, inventory, sensitivity_db)


def click_table_pieces(
    found: Detection, inventory: Inventory, *, sensitivity_db: float | None = None
) -> Iterator[pd.DataFrame]:
    """The rows of `click_table` a piece at a time, for ``run.detections`` or ``DiskTable.write``.

    Parameters
    ----------
    found, inventory, sensitivity_db
        As for `click_table`.
    """
    for clicks in sizes.gathered(found.on_disk.pieces()):
        yield _for_export(clicks, inventory, sensitivity_db)


def with_time_utc(table: pd.DataFrame, inventory: Inventory, column: str = "start") -> pd.DataFrame:
    """A table of clicks or events with ``time_utc``, which is empty where the zone is unknown."""
    flat = table.reset_index()
    return table.assign(time_utc=inventory.in_utc(flat[column], flat["site"]).to_numpy())


def spectrum_levels(events: xr.Dataset, inventory: Inventory) -> pd.DataFrame | None:
    """Each event's clicks and background in dB re 1 µPa²/Hz.

    What short clips lose by filling only part of the window is given back.

    Parameters
    ----------
    events
        From `hourly_events`. Without any that has a ``sensitivity_db``, the result is None.
    inventory
        That of the recordings. A site's own sensitivity there wins over the events'.
    """
    pieces = spectrum_level_pieces(events, inventory)
    return None if pieces is None else pd.concat(pieces).set_index(["event", "frequency"])


def spectrum_level_pieces(
    events: xr.Dataset, inventory: Inventory
) -> Iterator[pd.DataFrame] | None:
    """The rows of `spectrum_levels` a piece at a time, since a season has millions.

    Parameters
    ----------
    events, inventory
        As for `spectrum_levels`.
    """
    by_site = _sensitivities_db(inventory, events.clip_level_db).dropna()
    calibrated = np.flatnonzero(events["site"].isin(by_site.index.to_numpy(object)))
    if not len(calibrated):
        return None
    groups = batched(calibrated, EVENTS_AT_ONCE, strict=False)
    return (_levels(events.isel(event=list(numbers)), by_site) for numbers in groups)


def raven_tables(
    found: Detection, inventory: Inventory, hours: pd.DataFrame | None = None, *, channel: int = 1
) -> dict[str, str]:
    """For each site, the text of a Raven selection table over all of its files in order.

    Parameters
    ----------
    found
        From `detect_all`.
    inventory, channel
        As were given to that. PAMGuard's binaries have no sound for Raven to open, and get none.
    hours
        From `hourly_presence`. Each click then carries its event's ``Species``. Change that, or
        write anything under ``Checked``, and the table can come back as labels.
    """
    tables = {}
    for site, files in _files_by_site(inventory).items():
        clicks = found.on_disk.read(IN_A_BOX, where={"site": site})
        tables[site] = _raven_text(clicks, files, found, hours, channel)
    return tables


def raven_files(
    found: Detection, inventory: Inventory, hours: pd.DataFrame | None = None, *, channel: int = 1
) -> Iterator[tuple[str, str]]:
    """The name and text of each file for Raven: `raven_tables`, cut to a size that Raven opens.

    Parameters
    ----------
    found, inventory, hours, channel
        As for `raven_tables`.
    """
    for site, files in _files_by_site(inventory).items():
        pieces = found.on_disk.pieces(IN_A_BOX, where={"site": site})
        for name, clicks in raven.in_tables(site, pieces):
            yield name, _raven_text(clicks, files, found, hours, channel)


def _for_export(
    clicks: pd.DataFrame, inventory: Inventory, sensitivity_db: float | None
) -> pd.DataFrame:
    table = with_time_utc(clicks.drop(columns="peak_to_peak_db"), inventory, "time")
    level_db = clicks["peak_to_peak_db"]
    by_site = _sensitivities_db(inventory, sensitivity_db)
    if by_site.isna().any():
        table["peak_to_peak_db_re_full_scale"] = level_db
    if by_site.notna().any():
        calibrated_db = level_db + table["site"].map(by_site).astype(level_db.dtype)
        table["peak_to_peak_db_re_1upa"] = calibrated_db
    return table


def _levels(events: xr.Dataset, by_site: pd.Series) -> pd.DataFrame:
    full_scale_db = xr.DataArray(by_site[events["site"].to_numpy()].to_numpy(), dims="event")
    bin_hz = events["frequency"][1].item()
    per_hz_db = full_scale_db - 10 * np.log10(HANN_WIDTH * bin_hz)
    correction_db = per_hz_db - 20 * np.log10(events["window_filled"])
    noise_db = events["noise_db"].rename(noise_frequency="frequency") - NOISE_BIN_DB
    levels = {
        "clicks_db": events["spectrum_db"],
        "noise_db": noise_db.reindex_like(events["spectrum_db"], method="ffill"),
    }
    return (xr.Dataset(levels) + correction_db).to_dataframe().round(2).reset_index()


def _files_by_site(inventory: Inventory) -> dict[str, pd.DataFrame]:
    if not has_sound(inventory):
        return {}
    return dict(list(inventory.table.set_index("path").groupby("site")))


def _raven_text(
    clicks: pd.DataFrame,
    files: pd.DataFrame,
    found: Detection,
    hours: pd.DataFrame | None,
    channel: int,
) -> str:
    file_of, paths = pd.factorize(clicks["file"])
    rate_hz = files.loc[paths, "rate_hz"].to_numpy()[file_of]
    boxes = {
        "path": clicks["file"],
        "begin_s": clicks["start_sample"] / rate_hz,
        "end_s": (clicks["start_sample"] + clicks["n_samples"]) / rate_hz,
        "low_hz": 1000 * (clicks["centre_khz"] - clicks["bandwidth_khz"] / 2),
        "high_hz": 1000 * (clicks["centre_khz"] + clicks["bandwidth_khz"] / 2),
        "Click Type": clicks["click_type"],
    }
    notes = None if hours is None else _verdicts_on(clicks, hours, found.method.event_minutes)
    return raven.selection_table(
        pd.DataFrame(boxes), files["seconds"], channel=channel, notes=notes
    )


def _sensitivities_db(inventory: Inventory, otherwise_db: float | None) -> pd.Series:
    by_site = inventory.site_table()["sensitivity_db"]
    return by_site if otherwise_db is None else by_site.fillna(otherwise_db)


def _verdicts_on(clicks: pd.DataFrame, hours: pd.DataFrame, event_minutes: int) -> pd.DataFrame:
    """For each click of one site, the columns about its event that an analyst can edit in Raven."""
    event_of, starts = pd.factorize(clicks["time"].dt.floor(event_length(event_minutes)))
    keys = pd.DataFrame({"site": next(iter(clicks["site"]), ""), "start": starts})
    own = hours.reindex(pd.MultiIndex.from_frame(keys)).set_axis(keys.index)
    hers = own["call"].where(own["decided_by"] == "analyst")
    verdicts = IN_RAVEN.filled(event_names(keys, event_minutes), hers, own["model_call"])
    return verdicts.take(event_of).set_axis(clicks.index)
