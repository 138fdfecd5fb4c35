"""The loader of ``detect_clicks``: sound files or PAMGuard's binaries, your own or simulated."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from cetalab import audio
from cetalab.audio.site_table import with_site_table
from cetalab.clicks.classification.model import STUDY, check_fits_spectra
from cetalab.clicks.detection.archive import TEMPORARY
from cetalab.clicks.detection.click_types import CLICK_TYPES, ClickTypes
from cetalab.clicks.detection.measures import check_rate
from cetalab.clicks.detection.settings import Settings, with_models_own
from cetalab.clicks.events import event_length
from cetalab.clicks.io import pgdf_inventory
from cetalab.clicks.io.hour_labels import read_hour_labels
from cetalab.clicks.io.saved_model import load_model
from cetalab.clicks.simulate.deployment import SPECIES, write_deployment
from cetalab.errors import InputError
from cetalab.io.files import Problem, find_files
from cetalab.io.inventory import Inventory
from cetalab.io.period import Moment, Period
from cetalab.notebook import origins
from cetalab.notebook.source import Source, scratch_folder

ONE_KIND = "A run reads sound or, given sample_rate_hz, PAMGuard's binaries, but not both."
PLACE = {"latitude": 75.5, "longitude": -60.0}  # of the simulated bays: off north-west Greenland
SHORTEST_S = 2  # of a simulated hour, which then holds enough clicks for an event
LONGEST_S = 120  # at which its 60 files take 2 GB


def load_recordings(
    data: str | Path = "auto",
    *,
    labels: str | Path | None = None,
    model: str | Path | None = None,
    sites: str | Path | None = None,
    time_format: str = "ISO8601",
    types: ClickTypes = CLICK_TYPES,
    event_minutes: int = 60,
    start: Moment = None,
    end: Moment = None,
    sample_rate_hz: float | None = None,
    time_pattern: str | None = None,
    utc_offset_h: float | None = None,
    skip_start_s: float | None = None,
    channel: int = 1,
    species: Sequence[str] = SPECIES,
    seconds: float = 4,
    seed: int = 0,
) -> Source[Inventory]:
    """List the recordings, and read what comes with them. The paper's own audio is not public.

    Parameters
    ----------
    data
        The path of your sound or ``.pgdf`` files. "auto", "published" and "simulated" all simulate.
    labels, time_format
        The path of your table of ``start``, ``species`` and ``site``, and how it writes times.
    model
        The path of a model for `load_model`. Its settings stand in for the next two.
    sites
        The path of a table for ``audio.read_sites``. The inventory then knows what it says.
    types, event_minutes
        As for `detect_all`. With the paper's bands, files too slow for its ratios are listed and
        skipped. A label is for the event in which its ``start`` falls.
    start, end
        Only the files that reach into this period are listed. Give both to `detect_all` too, which
        cuts the files at its edges.
    sample_rate_hz
        That of ``.pgdf`` files, which do not hold it.
    time_pattern, utc_offset_h, skip_start_s, channel
        As for ``audio.take_inventory``.
    species, seconds, seed
        For ``simulate.write_deployment``, which records so many seconds of each event.

    Returns
    -------
    source
        Its ``data`` is the inventory. It is ``given`` the ``labels`` and the ``model``, either of
        which may be None, and the ``whole_archive``, whatever the period. In that, `detect_all` can
        listen to the sound just before ``start``, and finds the clicks that a search of all would.
        A simulation's ``truth`` has the species of its ``hours``.
    """
    period = Period.of(start, end)
    timing: dict[str, Any] = {
        "time_pattern": time_pattern,
        "utc_offset_h": utc_offset_h,
        "skip_start_s": skip_start_s,
    }
    origin = origins.locate(
        STUDY, data, labels=labels, sites=sites, sample_rate_hz=sample_rate_hz, **timing
    )
    origin = origin.if_published(
        "Simulated recordings, and then real clips. The paper's own audio is not public.",
        is_simulated=True,
        is_from_elsewhere=True,
    )
    own_path = origin.path if origin.kind == "own" else None
    given: dict[str, Any] = {"labels": None, "model": None}
    if model:
        given["model"] = load_model(model, for_kind="own" if own_path else "simulated")
        check_fits_spectra(given["model"])
    event_length(event_minutes)
    used = with_models_own(Settings(types=types, event_minutes=event_minutes), given["model"])
    if own_path is None:
        plan = {"species": species, "event_minutes": used.event_minutes, "seed": seed}
        return _within(period, _simulated(origin, given, seconds, **plan))

    site_table = audio.read_sites(sites) if sites else None
    inventory = _inventory_of(own_path, sample_rate_hz, channel, timing, used.types, site_table)
    if labels:
        read = read_hour_labels(labels, time_format=time_format, event_minutes=used.event_minutes)
        given["labels"] = read
        origin = origin.noting(read.attrs["notes"])
    return _within(period, Source(origin=origin, data=inventory, given=given))


def _within(period: Period, source: Source[Inventory]) -> Source[Inventory]:
    chosen = period.files_of(source.data)
    given = {**source.given, "whole_archive": source.data}
    return replace(source, data=chosen, inventory=chosen, given=given)


def _inventory_of(
    path: Path,
    sample_rate_hz: float | None,
    channel: int,
    timing: dict[str, Any],
    types: ClickTypes,
    sites: pd.DataFrame | None,
) -> Inventory:
    files = find_files(path, {pgdf_inventory.SUFFIX, *audio.SUFFIXES})
    binaries = [file for file in files if file.suffix.lower() == pgdf_inventory.SUFFIX]
    sound = [file for file in files if file.suffix.lower() != pgdf_inventory.SUFFIX]
    if not sound or (binaries and sample_rate_hz):
        inventory = pgdf_inventory.take_inventory(
            path, sample_rate_hz=sample_rate_hz, for_papers_bands=types.has_papers_bands
        )
        if channel != 1 or any(value is not None for value in timing.values()):
            raise InputError(pgdf_inventory.ALREADY_TRIGGERED)
        inventory = with_site_table(inventory, sites)
        unread = sound
    elif sample_rate_hz:
        raise InputError("sample_rate_hz is for .pgdf files. Sound files state their own rate.")
    else:
        check = partial(_check_rate, types=types)
        inventory = audio.take_inventory(path, check=check, channel=channel, sites=sites, **timing)
        unread = binaries
    skipped = [Problem(str(file), ONE_KIND, "skipped") for file in unread]
    return replace(inventory, problems=[*inventory.problems, *skipped])


def _check_rate(file: audio.AudioFile, *, types: ClickTypes) -> None:
    """What other bands need depends on the fastest file, so `detect_all` sees to that."""
    if types.has_papers_bands:
        check_rate(file.rate_hz, file.path.name)


def _simulated(
    origin: origins.Origin, given: dict[str, Any], seconds: float, **plan: Any
) -> Source[Inventory]:
    if not SHORTEST_S <= seconds <= LONGEST_S:
        raise InputError(f"seconds must be from {SHORTEST_S} to {LONGEST_S}, not {seconds}.")
    folder = scratch_folder()
    hours = write_deployment(folder, seconds=seconds, **plan)
    inventory = audio.take_inventory(folder, utc_offset_h=0)
    inventory = replace(inventory, sites=inventory.site_table().assign(**PLACE))
    inventory.table[TEMPORARY] = True
    truth = {"hours": hours}
    return Source(origin=origin, data=inventory, given=given, truth=truth)
