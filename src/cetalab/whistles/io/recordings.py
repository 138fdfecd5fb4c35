"""The first loader: sound files by encounter, with what analysts know of them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from cetalab import audio
from cetalab.audio.inventory import (
    check_clock,
    in_sites_zones,
    pieces_of,
    survey_sound,
    with_what_is_known,
)
from cetalab.audio.sites import site_folder
from cetalab.audio.times import Timing, soundtrap_log, timing_of
from cetalab.errors import InputError, listing
from cetalab.io.files import Problem, absolute
from cetalab.io.inventory import UNDATED, Inventory
from cetalab.io.period import Moment, Period
from cetalab.io.table_cells import folded
from cetalab.io.tables import merge_spellings
from cetalab.notebook import origins
from cetalab.notebook.source import Source, scratch_folder
from cetalab.whistles.io.periods import within
from cetalab.whistles.io.populations import IN_RAVEN, populations_in, read_populations
from cetalab.whistles.io.selections import place_selections
from cetalab.whistles.simulate.sound import write_encounters

FEWEST_SIMULATED = 5  # whistles in an encounter, so that a forest has some to learn from
MOST_SIMULATED = 2000  # whose sound takes 3 GB of disk


def load_recordings(
    data: str | Path = "auto",
    *,
    selections: str | Path | None = None,
    labels: str | Path | None = None,
    sites: str | Path | None = None,
    time_pattern: str | None = None,
    utc_offset_h: float | None = None,
    channel: int = 1,
    start: Moment = None,
    end: Moment = None,
    n_simulated: int = 30,
    seed: int = 0,
) -> Source[pd.DataFrame]:
    """Find sound files and their side tables. No sound is searched.

    An encounter is a subfolder or, for a file that is in none, that file.

    Parameters
    ----------
    data
        The path of your sound files. "auto", "published" and "simulated" all simulate fourteen
        encounters, two of them unlabelled, since the paper's audio is not public.
    selections
        A Raven selection table, or a folder of them.
    labels
        A table of ``encounter`` and ``population``, or Raven tables from `raven_tables`. Labels in
        such tables also count when those are the ``selections``.
    sites, time_pattern, utc_offset_h
        The path of a table for ``audio.read_sites``, and as for ``audio.take_inventory``. A site is
        a subfolder, or else the folder itself. A file without a time is used all the same.
    channel
        Counted from 1. A selection may name another.
    start, end
        Keep only the whistles that begin in this `Period`, on the inventory's clock.
    n_simulated
        Whistles in each simulated encounter.

    Returns
    -------
    source.data
        A row for each file, by its path: ``audio``, ``encounter``, ``seconds``, ``channel`` and a
        unique ``name``. With a period, ``from_s`` and ``to_s`` bound its part of the file.
    source.given
        ``populations``, of the labelled encounters. ``selections``, by whistle, with the ``path``,
        ``channel`` and box of each, and ``annotations``, the analyst's own columns; both are None
        without Raven tables. ``sites`` has what is known of each site, or is None. ``period`` is
        that of ``start`` and ``end``, and ``elsewhen`` has the names of the files outside it.
    source.truth
        The planted ``contours`` and ``populations``, if the sound is simulated.
    """
    clock: dict[str, Any] = {"time_pattern": time_pattern, "utc_offset_h": utc_offset_h}
    origin = origins.locate(
        "whistles",
        data,
        selections=selections,
        labels=labels,
        sites=sites,
        start=start,
        end=end,
        **clock,
    )
    origin = origin.if_published(
        "Simulated recordings, and then real clips. The paper's own audio is not public.",
        is_simulated=True,
        is_from_elsewhere=True,
    )
    if origin.kind != "own" or origin.path is None:
        return _simulated(origin, n_simulated, seed)

    period = Period.of(start, end)
    site_table = audio.read_sites(sites) if sites else None
    inventory = _survey(origin.path, channel, site_table, **clock)
    files = _files_in(inventory, channel)
    by_site = with_what_is_known(Inventory(files, inventory.problems), site_table, utc_offset_h)
    problems = list(by_site.problems)
    given = _given(pd.Series(dtype="str")) | {"sites": by_site.sites}
    if labels:
        given["populations"] = read_populations(labels, files["encounter"].unique(), problems)
    if selections:
        given |= place_selections(selections, files, channel, problems)._asdict()
        given |= _labels_taken_from_selections(given, selections, files, problems)
    inventory = replace(inventory, problems=problems)
    source = Source(origin=origin, data=files, inventory=inventory, given=given)
    return within(period, source) if period else source


def recording_table(source: Source[pd.DataFrame]) -> pd.DataFrame:
    """A row for each encounter of `load_recordings`: its files, minutes, rates and population."""
    assert source.inventory is not None
    table = source.inventory.summary()
    population = source.given["populations"].reindex(table.index).fillna("")
    table = table.assign(minutes=60 * table["hours"], population=population)
    return table[["files", "minutes", "rate_hz", "population"]]


def _simulated(
    origin: origins.Origin, n_whistles: int, seed: int, unlabelled: Sequence[str] = ("P5", "N5")
) -> Source[pd.DataFrame]:
    if not FEWEST_SIMULATED <= n_whistles <= MOST_SIMULATED:
        raise InputError(
            f"n_simulated must be from {FEWEST_SIMULATED} to {MOST_SIMULATED:,}, not {n_whistles}."
        )
    folder = scratch_folder()
    populations, contours = write_encounters(folder, n_whistles=n_whistles, seed=seed)
    inventory = _survey(folder, channel=1)
    return Source(
        origin=origin,
        data=_files_in(inventory, channel=1),
        inventory=inventory,
        given=_given(populations.drop(list(unlabelled))),
        truth={"contours": contours, "populations": populations},
    )


def _labels_taken_from_selections(
    given: dict[str, Any], path: str | Path, files: pd.DataFrame, problems: list[Problem]
) -> dict[str, Any]:
    """Our own Raven tables carry populations, which are no notes of the analyst's."""
    annotations = given["annotations"]
    if not set(IN_RAVEN.names) <= set(annotations):
        return {}
    populations = given["populations"]
    rows = IN_RAVEN.labels_in(annotations, Path(path).name)
    if len(rows):
        hers = populations_in(rows, path, files["encounter"].unique(), problems)
        both = hers.index.intersection(populations.index)
        disputed = both[hers[both].map(folded) != populations[both].map(folded)]
        if len(disputed):
            raise InputError(
                f"The selections and the labels give different populations to {listing(disputed)}. "
                "Correct one of them."
            )
        populations, _ = merge_spellings(populations.combine_first(hers))
    return {"populations": populations, "annotations": annotations.drop(columns=IN_RAVEN.names)}


def _given(populations: pd.Series) -> dict[str, Any]:
    return {
        "populations": populations,
        "selections": None,
        "annotations": None,
        "sites": None,
        "period": Period(),
        "elsewhen": set(),
    }


def _files_in(inventory: Inventory, channel: int) -> pd.DataFrame:
    return inventory.table.set_index("path").assign(channel=channel)


def _survey(
    path: Path,
    channel: int,
    sites: pd.DataFrame | None = None,
    *,
    time_pattern: str | None = None,
    utc_offset_h: float | None = None,
) -> Inventory:
    """Whistles need no times, so a file without one is used too."""
    root = absolute(path)
    check_clock(time_pattern, utc_offset_h, sites)
    expects_times = time_pattern or utc_offset_h is not None or sites is not None

    def describe(file: audio.AudioFile, notes: list[str]) -> dict[str, Any]:
        log = soundtrap_log(file.path)
        try:
            timing = timing_of(file, log, notes, pattern=time_pattern, utc_offset_h=utc_offset_h)
        except InputError as error:
            timing = Timing(pd.Timestamp(0), UNDATED)
            if expects_times:
                notes.append(f"Its whistles get no time. {error}")
        return {
            "start": timing.start,
            "clock": timing.clock,
            "stem": file.path.stem,
            "dated": site_folder(file.path, root, with_dates=True),
        }

    table, problems = survey_sound(root, describe, channel=channel)
    table["site"] = table["folder"].where(table["folder"] != "", root.resolve().stem)
    if sites is not None:
        table = in_sites_zones(table, sites)
    table["folder"] = table["folder"].where(table["folder"] != "", table["dated"])
    table["encounter"] = table["folder"].where(table["folder"] != "", table["stem"])
    table["name"] = (table["folder"] + " " + table["stem"]).str.strip()
    namesakes = table[table["name"].duplicated(keep=False)].sort_values("name")
    if len(namesakes):
        first, second = namesakes["path"].iloc[:2]
        raise InputError(
            f"{first} and {second} are different recordings with one name. Rename one."
        )
    return Inventory(table, problems, "encounter", pieces_of(table))
