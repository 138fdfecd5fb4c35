"""The loader of ``classify_clicks``: labelled events, published, simulated or your own."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from cetalab.clicks.classification.model import STUDY
from cetalab.clicks.classification.presence import every_hour
from cetalab.clicks.classification.splits import (
    FEWEST_OF_A_CLASS,
    check_counts,
    notes_on_small_sites,
)
from cetalab.clicks.detection.settings import MEASURED_WITH, papers_without_trigger, settings_of
from cetalab.clicks.events import NOISE, event_table, events_where
from cetalab.clicks.io import earlier_run, published
from cetalab.clicks.io.event_tables import read_events
from cetalab.clicks.io.sea_ice import read_sea_ice
from cetalab.clicks.simulate.spectra import simulate_study
from cetalab.errors import InputError, listing
from cetalab.notebook import origins
from cetalab.notebook.origins import Origin
from cetalab.notebook.source import Source

OTHER_RECORDER = "Another recorder"
ICE = "Ice and other noise"
KONG_SIX_HOURS = "Kong Oscar, six-hour events"


def load_measurements(
    data: str | Path = "auto",
    *,
    sea_ice: str | Path | None = None,
    time_format: str = "ISO8601",
    seed: int = 0,
    **columns: Any,
) -> Source[xr.Dataset]:
    """Load labelled events, in the shape of `make_events`.

    Parameters
    ----------
    data
        "auto", "published", "simulated", the path of your table, or that of the results of
        ``detect_clicks``.
    sea_ice
        The path of ERA5 netCDF with ``siconc``, or of a table of ``date``, ``ice_percent`` and
        optionally ``site``.
    time_format
        How times are written in your tables.
    seed
        For the simulator.
    columns
        How to read your table: the options of `read_events`.

    Returns
    -------
    source
        Its ``data`` is the events. It is ``given`` their ``sites``; the ``recorded`` hours, or None
        if effort is unknown; the ``sea_ice``, or None; ``unseen``, sets of events from outside the
        study by name; ``screening``, a list of events of whales and noise for a screen to learn
        from; and ``screening_tests``, others by name to try it on. A simulation's ``truth`` has
        what was planted in its ``events``. The ``settings`` are those that the events were measured
        with, or the paper's if that is not known.
    """
    origin = origins.locate(STUDY, data, measured_by="detect_clicks")
    if origin.path is None:
        source = _simulated(origin, seed)
    elif origin.kind == "published":
        source = _published(origin, origin.path)
    elif (origin.path / earlier_run.LABELLED_EVENTS).is_file():
        has_pairs = bool(columns.get("pairs_khz"))
        source = _of_detect_clicks(origin, origin.path, time_format, has_pairs=has_pairs)
    elif origin.path.is_dir():
        raise InputError(f"{origin.path} is not a table. For recordings, run `cetalab run clicks`.")
    else:
        source = _of_a_table(origin, origin.path, time_format=time_format, **columns)
    source = replace(source, given={**source.given, "settings": settings_of(source.data)})
    if not sea_ice:
        return source
    ice = read_sea_ice(sea_ice, source.given["sites"], time_format=time_format)
    return replace(source, given={**source.given, "sea_ice": ice})


def _given(sites: pd.DataFrame, **known: Any) -> dict[str, Any]:
    absent: dict[str, Any] = {
        "recorded": None,
        "sea_ice": None,
        "unseen": {},
        "screening": [],
        "screening_tests": {},
    }
    return {"sites": sites} | absent | known


def _measured_with(events: xr.Dataset, described: dict[str, Any]) -> xr.Dataset:
    return events.assign_attrs({MEASURED_WITH: json.dumps(described)})


def _simulated(origin: Origin, seed: int) -> Source[xr.Dataset]:
    made = simulate_study(seed)
    given = _given(
        made.sites,
        recorded=every_hour(made.sites),
        unseen={OTHER_RECORDER: made.other_recorder, ICE: made.ice},
        screening=[made.events, made.ice],
    )
    events = _measured_with(made.events, papers_without_trigger())
    return Source(origin=origin, data=events, given=given, truth={"events": made.truth})


def _published(origin: Origin, folder: Path) -> Source[xr.Dataset]:
    read = published.read_published(folder)
    ice = events_where(read.fisher_hours, read.fisher_hours["species"] == NOISE)
    given = _given(
        read.sites,
        recorded=every_hour(read.sites),
        unseen={OTHER_RECORDER: read.other_recorder, ICE: ice},
        screening=[read.fisher_hours],
        screening_tests={
            KONG_SIX_HOURS: read.kong_six_hours,
            OTHER_RECORDER: read.other_recorder,
        },
    )
    events = _measured_with(read.events, papers_without_trigger())
    return Source(origin=origin, data=events, given=given)


def _of_a_table(origin: Origin, path: Path, **options: Any) -> Source[xr.Dataset]:
    events, sites, notes = read_events(path, **options)
    if events["start"].notnull().any():
        notes.append("Effort is unknown, so a week without events is left blank, not counted as 0.")
    notes += _checked(events)
    return Source(origin=origin.noting(notes), data=events, given=_given(sites))


def _of_detect_clicks(
    origin: Origin, folder: Path, time_format: str, *, has_pairs: bool
) -> Source[xr.Dataset]:
    hours = earlier_run.read_presence(folder, time_format=time_format)
    earlier_run.check_labels_were_used(folder, hours, time_format=time_format)
    path = folder / earlier_run.LABELLED_EVENTS
    labelled, places, notes = read_events(path, time_format=time_format)
    described = earlier_run.read_settings(folder, is_listed="peak_bands_khz" in origin.settings)
    labelled = _measured_with(labelled, described)
    recorded = earlier_run.recorded_hours(hours, event_table(labelled))
    periods = recorded.groupby("site")["start"].agg(first_hour="min", last_hour="max")
    sites = periods.join(places[["latitude", "longitude"]])[places.columns]

    species = labelled["species"].to_pandas()
    is_noise = earlier_run.is_for_the_screen(labelled)
    is_rare = (species.map(species.value_counts()) < FEWEST_OF_A_CLASS) & ~is_noise
    if is_rare.any():
        notes.append(f"Left out, with one event each: {listing(species[is_rare])}.")
    events = events_where(labelled, ~is_noise & ~is_rare)
    notes += _checked(events)
    if has_pairs and not settings_of(events).types.has_papers_bands:
        notes.append(
            "These clicks were kept by other bands than the paper's. Its two ratios were chosen "
            "for belugas and narwhals; band_pairs_khz = [] learns from all bands."
        )
    given = _given(sites, recorded=recorded)
    if is_noise.any():
        given["unseen"] = {ICE: events_where(labelled, is_noise)}
        given["screening"] = [labelled]
    return Source(origin=origin.noting(notes), data=events, given=given)


def _checked(events: xr.Dataset) -> list[str]:
    """Refuse events that cannot fill a forest, and name the sites that cannot fill their own."""
    table = event_table(events)
    check_counts(table["species"])
    return notes_on_small_sites(table)
