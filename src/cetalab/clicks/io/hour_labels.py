"""An analyst's species for each hour: her table, and how it meets the recordings."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from cetalab.clicks.events import EVENT_KEYS, RECORDED_SITES, REVIEW, event_length
from cetalab.errors import InputError, listing
from cetalab.io import dates, tables
from cetalab.io.files import Problem
from cetalab.io.period import Period
from cetalab.review.raven_labels import VerdictColumns, is_raven
from cetalab.review.sampling import MODEL_CALL, SAMPLE

NOT_LABELS = ["", REVIEW, "unconfirmed"]
EVENT_NAME = r"^(.*) (\d{4}-\d\d-\d\d \d\d)h(\d\d)?$"  # as `hourly_events` names them
TO_THE_MINUTE = "%Y-%m-%d %H:%M"
IN_RAVEN = VerdictColumns(label="Species", group="Event")
OUR_COLUMNS = {"call", "likely", "data_origin"}  # by which we know an events.csv of our own


def read_hour_labels(
    path: str | Path, *, time_format: str = dates.ISO, event_minutes: int = 60
) -> pd.DataFrame:
    """An analyst's ``species`` for each ``start`` hour, and ``site`` if there are several.

    The path may also be the table that the review page saved, whose ``model_call`` and ``sample``
    are kept, or this notebook's Raven tables or their folder. Rows that are blank or say review are
    no labels. The index is each row's line, and ``attrs["notes"]`` says what was passed over.
    """
    name = Path(path).name
    cells = _cells_of(Path(path).expanduser(), time_format)
    labels = _typed(cells, time_format)
    is_ours = set(cells) >= OUR_COLUMNS
    if is_ours:
        _check_blanks_survived(labels["species"], name)
    _check_no_call_was_edited(cells, name)
    labels["species"] = _folded(labels["species"])
    labels["start"] = labels["start"].dt.floor(event_length(event_minutes))
    labels = labels[~labels["species"].isin(NOT_LABELS)]

    notes = []
    if is_ours and "decided_by" not in cells:
        is_filled_in = labels["species"] == cells["call"].loc[labels.index]
        labels = labels[~is_filled_in]
        if is_filled_in.any():
            notes.append(
                f"{is_filled_in.sum()} row(s) of {name} repeat the model's call, which cetalab "
                "0.2.0 filled in, and are not taken as labels. If you checked them, delete the "
                "column call."
            )
    if labels.empty:
        notes.append(f"{name} holds no labels. Fill in its column species.")
    labels.attrs = {"source": str(path), "notes": notes}
    return _once_each(labels)


def labels_of_hours(
    labels: pd.DataFrame | None, effort: pd.Series
) -> tuple[pd.DataFrame | None, list[Problem]]:
    """The labels that fall in a recorded hour, each with its site, and a problem for any other.

    Those before a search's ``start`` or after its ``end`` are no problem. They are kept, so that
    the review page saves them again.

    Parameters
    ----------
    labels
        What `load_recordings` was ``given``, or None.
    effort
        From `hourly_effort`.
    """
    if labels is None or labels.empty:
        return None, []
    sites = effort.attrs.get(RECORDED_SITES, effort.index.unique("site"))
    placed = _at_sites(labels, sites)
    is_recorded = pd.MultiIndex.from_frame(placed[EVENT_KEYS]).isin(effort.index)
    is_usable = is_recorded | _is_of_another_period(placed, effort)
    if len(effort) and not is_usable.any():
        hours = effort.index.get_level_values("start")
        raise InputError(
            f"No label falls in a recorded hour. Labels run from {labels['start'].min()} to "
            f"{labels['start'].max()} at {listing(set(labels.get('site', sites)))}, and "
            f"recordings from {hours.min()} to {hours.max()} at {listing(sites)}."
        )
    problems = []
    for line, label in placed[~is_usable].iterrows():
        if effort.empty:
            why = "nothing was recorded"
        elif pd.isna(label["site"]):
            why = f"there is no site {labels.at[line, 'site']!r}"
        else:
            why = f"{label['site']} did not record at {label['start']}"
        problems.append(Problem(labels.attrs["source"], f"Line {line}: {why}.", "label left out"))
    return _once_each(placed[is_usable]), problems


def with_labels(events: xr.Dataset, labels: pd.DataFrame | None) -> xr.Dataset:
    """The events, with the ``species`` that the labels give each, or "" for none.

    Parameters
    ----------
    events
        From `hourly_events`.
    labels
        A table of ``start``, ``species`` and, with several sites, ``site``. None changes nothing.
    """
    if labels is None or not events.sizes["event"]:
        return events
    hours = events[EVENT_KEYS].to_dataframe()
    sites = hours["site"].unique()
    recorded = events.attrs.get(RECORDED_SITES, sites)
    if "site" in labels and len(labels) and _at_sites(labels, recorded)["site"].isna().all():
        raise InputError(
            f"The labels are for {listing(set(labels['site']))}, but the recordings are from "
            f"{listing(recorded)}. Rename the labels' site, or leave that column out."
        )
    labels = _at_sites(labels, sites)
    species = hours.merge(labels, how="left")["species"]
    return events.assign(species=("event", species.fillna("").to_numpy(object)))


def _is_of_another_period(labels: pd.DataFrame, effort: pd.Series) -> np.ndarray:
    period = effort.attrs.get("period", Period())
    seconds = pd.Series(60 * effort.attrs.get("event_minutes", 60), labels.index)
    return (~period.overlaps(labels["start"], seconds) & labels["site"].notna()).to_numpy()


def _cells_of(path: Path, time_format: str) -> pd.DataFrame:
    if is_raven(path):
        cells = IN_RAVEN.read(path)
        return _as_named(cells.assign(site="", start=""), time_format)
    cells = tables.read_cells(path, expected=[*EVENT_KEYS, "species", "event", MODEL_CALL, SAMPLE])
    if _is_from_the_page(cells):
        return _as_named(cells, time_format)
    return _with_dates_restored(cells, time_format)


def _is_from_the_page(cells: pd.DataFrame) -> bool:
    return set(cells) >= {*EVENT_KEYS, "event", MODEL_CALL, SAMPLE} and cells.columns.is_unique


def _as_named(cells: pd.DataFrame, time_format: str) -> pd.DataFrame:
    """A spreadsheet rewrites dates, and a site such as 007, but leaves an event's name alone."""
    site, named = _in_names(cells["event"])
    written = TO_THE_MINUTE if time_format == dates.ISO else time_format
    return cells.assign(
        site=site.where(named.notna(), cells["site"]),
        start=named.dt.strftime(written).where(named.notna(), cells["start"]),
    )


def _in_names(events: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The site and the start in each event's name. One that is not of ours has NaT."""
    site, hour, minute = (part for _, part in events.astype("str").str.extract(EVENT_NAME).items())
    return site, pd.to_datetime(hour + ":" + minute.fillna("00"), format=dates.ISO, errors="coerce")


def _typed(cells: pd.DataFrame, time_format: str) -> pd.DataFrame:
    text = ["species", "site"] if "site" in cells else ["species"]
    if cells.empty and {"species", "start"} <= set(cells):
        return cells[[*text, "start"]].astype({"start": "M8[ns]"})
    numbers = []
    if _is_from_the_page(cells):
        text.append(MODEL_CALL)
        numbers.append(SAMPLE)
    return tables.typed(
        cells,
        text=text,
        numbers=numbers,
        times=["start"],
        time_format=time_format,
        may_be_empty=["species", MODEL_CALL, SAMPLE],
    )


def _check_no_call_was_edited(cells: pd.DataFrame, source: str) -> None:
    if not {"call", "model_call", "decided_by"} <= set(cells):
        return
    is_edited = (cells["decided_by"] == "model") & (cells["call"] != cells["model_call"])
    is_lost = is_edited & (cells["species"] == "")
    if is_lost.any():
        raise InputError(
            f"{source}, line {is_lost.idxmax()}, has a corrected call, but only the column species "
            "is read. Write your labels there."
        )


def _check_blanks_survived(species: pd.Series, source: str) -> None:
    """NA may be short for narwhal, but it is also what R makes of every empty cell."""
    if (species == "NA").any() and (species != "").all():
        raise InputError(
            f"{source} has the species NA, and none that is empty. If R wrote that for empty "
            'cells, save the table with na = "". If it is a label, spell it out.'
        )


def _with_dates_restored(cells: pd.DataFrame, time_format: str) -> pd.DataFrame:
    """A spreadsheet rewrites 2019-10-01 as 10/1/2019, but leaves it alone in the event's name."""
    if list(cells).count("event") != 1 or list(cells).count("start") != 1:
        return cells
    _, named = _in_names(cells["event"])
    if time_format != dates.ISO or named.isna().any():
        return cells
    agrees = any((times == named).all() for times in dates.readings(cells["start"]).values())
    return cells.assign(start=named.dt.strftime(TO_THE_MINUTE)) if agrees else cells


def _folded(species: pd.Series) -> pd.Series:
    return species.str.replace(r"\s+", " ", regex=True).str.casefold().str.removesuffix(".")


def _once_each(labels: pd.DataFrame) -> pd.DataFrame:
    labels = labels.drop_duplicates([key for key in [*EVENT_KEYS, "species"] if key in labels])
    is_second = labels.duplicated([key for key in EVENT_KEYS if key in labels])
    if is_second.any():
        name = Path(labels.attrs.get("source", "The labels")).name
        raise InputError(
            f"{name}, line {is_second.idxmax()}, gives an hour a second, different label."
        )
    return labels


def _at_sites(labels: pd.DataFrame, sites: Sequence[str]) -> pd.DataFrame:
    """With each ``site`` spelt as the recordings have it, or NaN if they have none like it."""
    if "site" in labels:
        return labels.assign(site=tables.spelt_as(labels["site"], sites).astype("str"))
    if len(sites) > 1:
        raise InputError(f"The labels need a column site, to tell apart: {listing(sites)}.")
    return labels.assign(site=next(iter(sites), None))
