"""Prepare every tag of a study, keeping in memory only what is small."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from cetalab.compute import batch
from cetalab.errors import InputError
from cetalab.feeding.budgets.species import species_of
from cetalab.feeding.budgets.timeline import rows_of
from cetalab.feeding.io.deployment import Deployment, Deployments
from cetalab.feeding.io.folders import as_problems
from cetalab.feeding.io.formats.any_format import read_tag
from cetalab.feeding.marks import audit_summary
from cetalab.feeding.motion import dives, filters
from cetalab.feeding.motion.fluking import pitch_spectrum
from cetalab.feeding.motion.preparation import Preparation, prepare
from cetalab.feeding.motion.track import Reckoning, can_be_tracked, pseudotrack
from cetalab.feeding.tags import Readers, is_prepared, noted, notes_of, with_time_utc
from cetalab.io.files import Problem, problem_table
from cetalab.io.netcdf import as_bytes
from cetalab.io.pieces.disk_table import DiskTable
from cetalab.notebook.source import Source

type Step = Callable[[xr.Dataset, Preparation], xr.Dataset]


@dataclass(frozen=True, kw_only=True)
class PreparedTags:
    """What `prepare_all` made. Each table has a ``whale``.

    Attributes
    ----------
    summary
        A row for each tag.
    audits
        A row for each behaviour that each tag was audited for.
    dives
        Of `find_dives`.
    stored_tracks, stored_rows
        Of `pseudotrack` and `rows_of`. With a row a second they stay on disk, a piece for each tag.
    spectra
        Of each whale's pitch.
    readers
        For each whale, a function that opens its prepared tag.
    """

    summary: pd.DataFrame = field(repr=False)
    audits: pd.DataFrame = field(repr=False)
    dives: pd.DataFrame = field(repr=False)
    stored_tracks: DiskTable = field(repr=False)
    stored_rows: DiskTable = field(repr=False)
    spectra: Mapping[str, pd.Series] = field(repr=False)
    readers: Readers
    problems: list[Problem]

    @cached_property
    def tracks(self) -> pd.DataFrame:
        """All of ``stored_tracks``, in memory."""
        return self.stored_tracks.read()

    @cached_property
    def rows(self) -> pd.DataFrame:
        """All of ``stored_rows``, in memory."""
        return self.stored_rows.read()

    def audited_rows(self) -> pd.DataFrame:
        """The depth, daylight and ``mouth_open`` in the rows of the tags audited for feeding."""
        is_audited = self.summary["hours_open"] + self.summary["hours_closed"] > 0
        columns = ["whale", "time_s", "seconds", "depth_m", "daylight", "mouth_open"]
        return self.stored_rows.read(columns, where={"whale": self.summary.index[is_audited]})


def prepare_all(
    source: Source[Deployments],
    settings: Preparation | None = None,
    *,
    place: Callable[[str], Path],
    step: Step = prepare,
    reckoning: Reckoning | None = None,
    cache: Path | None = None,
    scheduler: str | None = None,
) -> PreparedTags:
    """`prepare` each tag and save it as netCDF. One that cannot be read or prepared is reported.

    Parameters
    ----------
    source
        From `load_recordings`.
    place
        Gives the path for a file's name, as ``run.place`` does.
    step
        A function of your own to call in place of `prepare`, with a tag and the settings.
    reckoning
        A `Reckoning`, for the tracks.
    cache, scheduler
        A folder that keeps each finished tag, and the address of a Dask scheduler.
    """
    if scheduler and source.inventory is None:
        raise InputError("scheduler can only go with your own data. Give its path as data.")
    paths = {name: place(f"{name}.nc") for name in source.data}
    results = batch.for_each(
        _prepare_one,
        [batch.Part(each, each.files, {"whale": name}) for name, each in source.data.items()],
        cache=cache,
        scheduler=scheduler,
        problems=source.inventory.problems if source.inventory else (),
        passes_over=(),
        method=step,
        settings=settings or Preparation(),
        reckoning=reckoning or Reckoning(),
        kind=source.kind,
        # With no cache to wait in, the tags would all stay in memory.
        paths=None if cache or scheduler else paths,
    )
    for part, contents in results.pieces("tag.nc"):
        paths[part.given.name].write_bytes(contents)
    summary = results.table("summary").set_index("whale")
    return PreparedTags(
        summary=summary,
        audits=results.table("audits").set_index("whale"),
        dives=results.table("dives"),
        stored_tracks=results.on_disk("track"),
        stored_rows=results.on_disk("rows"),
        spectra={part.given.name: table["power"] for part, table in results.pieces("spectrum")},
        readers={name: partial(read_tag, paths[name]) for name in summary.index},
        problems=results.problems,
    )


def _prepare_one(
    deployment: Deployment,
    *,
    method: Step,
    settings: Preparation,
    reckoning: Reckoning,
    kind: str,
    paths: Mapping[str, Path] | None,
) -> batch.Tables:
    name = deployment.name
    try:
        tag = deployment.reader()
    except Exception as error:  # each format's library has its own errors for a damaged file
        return _failed(deployment, error)
    if is_prepared(tag):
        tag = tag.assign_attrs(notes="")
    # A fault in the user's tables is not the file's, and stops the run.
    described = deployment.described(tag)
    try:
        tag = method(described, settings)
    except InputError as error:
        return _failed(deployment, error)
    tag = noted(tag, *notes_of(described)).assign_attrs(data_origin=kind, deployment=name)
    if can_be_tracked(tag) and "speed_m_s" not in tag:
        tag = noted(tag, f"It has no speed, so its track assumes {reckoning.assumed_m_s} m/s.")
    tables: batch.Tables = {
        "summary": pd.DataFrame([_summary(tag)]),
        "audits": audit_summary(tag),
        "dives": with_time_utc(dives.find_dives(tag, settings.dives).reset_index(), tag, "start_s"),
        "track": with_time_utc(pseudotrack(tag, reckoning), tag, "time_s"),
        "rows": rows_of(tag),
        batch.NOTES: problem_table(as_problems(notes_of(tag), deployment.path, name)),
    }
    if "fluking_signal" in tag:
        tables["spectrum"] = pitch_spectrum(tag, settings.fluking).to_frame("power")
    if paths:
        paths[name].write_bytes(as_bytes(tag))
    else:
        tables["tag.nc"] = as_bytes(tag)
    return tables


def _failed(deployment: Deployment, error: Exception) -> batch.Tables:
    if not deployment.files:
        raise error
    return batch.failed(deployment.files, error)


def _summary(tag: xr.Dataset) -> dict[str, Any]:
    label = tag["mouth_open"].to_numpy() if "mouth_open" in tag else np.array([])
    hours = 1 / tag.rate_hz / 3600
    return {
        "species": species_of(tag),
        "start_utc": tag.indexes["time"][0].floor("s"),
        "hours": hours * int(tag["depth_m"].count()),
        "rate_hz": tag.rate_hz,
        "dives": 1 + int(tag["dive"].max()),
        "cut_dives": len(filters.runs(tag["phase"].to_numpy() == dives.PHASES.index(dives.CUT))),
        "deepest_m": float(tag["depth_m"].max()),
        "slips": tag.sizes.get("slip", 0),
        "fluking_low_hz": tag.attrs.get("fluking_low_hz", np.nan),
        "fluking_high_hz": tag.attrs.get("fluking_high_hz", np.nan),
        "hours_open": hours * (label == 1).sum(),
        "hours_closed": hours * (label == 0).sum(),
    }
