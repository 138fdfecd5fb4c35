"""The loader of ``detect_notes``: strain, or picks that were made elsewhere."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cetalab.das.calls import FIN_20HZ, Call
from cetalab.das.io import published
from cetalab.das.io.annotations import read_annotations
from cetalab.das.io.archives import Archive, inventory_of, period_of, start_of
from cetalab.das.io.cable import check_layout_is_used, read_cable
from cetalab.das.io.note_labels import read_note_labels
from cetalab.das.io.pick_files import GivenPicks, is_das4whales_picks, load_picks
from cetalab.das.io.pick_tables import PARQUET
from cetalab.das.io.strain import formats
from cetalab.das.io.strain.folders import find_records, quantity_notes
from cetalab.das.simulate.songs import six_songs
from cetalab.das.simulate.sounds import chirp_notes
from cetalab.errors import InputError, listing
from cetalab.io.files import Problem, find_files, stop_if_machine_failed
from cetalab.io.period import Moment, Period
from cetalab.io.tables import TABLE_SUFFIXES
from cetalab.notebook import origins
from cetalab.notebook.origins import Origin
from cetalab.notebook.source import Source

NOT_STRAIN = "It is not a file of picks, as the others are, and cannot be read as strain."
OWN_NOTES = (
    "These picks are gathered into notes afresh, whatever notes the table gives them. To locate "
    "its own notes, give it to locate_singers."
)


def load_recordings(
    data: str | Path = "auto",
    *,
    start: Moment = None,
    end: Moment = None,
    cable: str | Path | None = None,
    annotations: str | Path | None = None,
    labels: str | Path | None = None,
    first_distance_m: float | None = None,
    quantity: str | None = None,
    columns: Sequence[str] = (),
    channel_spacing_m: float | None = None,
    call: Call = FIN_20HZ,
    minutes: float = 12,
    seed: int = 0,
) -> Source[Archive]:
    """Find the strain to pick, or read picks that were made elsewhere.

    Parameters
    ----------
    data
        "auto", "published", "simulated", or the path of strain or of picks. The published files
        hold no strain, so beside them it is simulated, with their five real notes planted.
    start, end
        As for `detect`. The inventory lists only the files of that period.
    cable, columns, channel_spacing_m
        The path of the cable's route, and the options of `read_cable`.
    annotations
        The path of a table of true arrivals.
    labels
        The path of the decisions that the review page saved.
    first_distance_m, quantity
        As for `find_records`.
    call, minutes, seed
        What the simulator plants, the length of its longest song, and its seed. The published
        files are of the 20 Hz note only.

    Returns
    -------
    data
        The records or the picks, which `detect` takes.
    given
        The ``cable``, the ``annotations`` and the ``labels``, or None for each; the ``start`` in
        UTC from which seconds count, or NaT; the ``waves`` of 20 Hz notes for a simulator to plant;
        and from the published files, the five ``real_notes`` and the picks off ``oregon``, which
        are otherwise empty.
    truth
        The planted ``arrivals`` and ``notes``.
    """
    of_strain: dict[str, Any] = {"first_distance_m": first_distance_m, "quantity": quantity}
    layout: dict[str, Any] = {"columns": columns, "channel_spacing_m": channel_spacing_m}
    data = published.data_for(call, data)
    origin = origins.locate("das", data, cable=cable, annotations=annotations, **of_strain)
    origin = origin.if_published(
        "Simulated strain with five real notes planted, and real picks off Oregon. "
        "We hold none of the authors' recordings, so the paper's numbers are not checked.",
        is_simulated=True,
        is_from_elsewhere=True,
    )
    check_layout_is_used(layout, cable)
    if origin.settings:
        raise InputError(f"{data} is a folder of results. Give strain, or a table of picks.")
    given = _nothing_given()
    if labels:
        given["labels"] = read_note_labels(labels)
    if origin.kind != "own" or origin.path is None:
        return _in_period(_simulated(origin, given, call, minutes, seed), start, end)

    route = read_cable(cable, **layout) if cable else None
    if picks := _given_picks(origin.path):
        source = _of_picks(origin, picks, of_strain)
    else:
        records, problems = find_records(origin.path, **of_strain)
        origin = origin.noting(quantity_notes(records))
        source = Source(origin=origin, data=records, inventory=inventory_of(records, problems))
    given |= {"cable": route, "start": start_of(source.data)}
    left_out: list[Problem] = []
    if annotations:
        given["annotations"], left_out = read_annotations(annotations, given["start"])
    source = replace(source, given=given, problems=[*source.problems, *left_out])
    return _in_period(source, start, end)


def _in_period(source: Source[Archive], start: Moment, end: Moment) -> Source[Archive]:
    period_of(source.data, start, end)  # so that a dry run refuses an empty period too
    if source.inventory is None:
        return source
    return replace(source, inventory=Period.of(start, end).files_of(source.inventory))


def _nothing_given() -> dict[str, Any]:
    return {
        "cable": None,
        "annotations": None,
        "labels": None,
        "waves": chirp_notes(),
        "real_notes": [],
        "oregon": {},
    }


def _simulated(
    origin: Origin, given: dict[str, Any], call: Call, minutes: float, seed: int
) -> Source[Archive]:
    if folder := origin.published_folder:
        given["waves"] = published.real_waves(folder)
        given["real_notes"] = published.real_notes(folder)
        given["oregon"] = {name: published.ooi_picks(folder, name) for name in published.OOI_CABLES}
    waves = given["waves"] if call.is_20_hz_note else None
    songs = six_songs(call=call, minutes=minutes, waves=waves, seed=seed)
    return Source(
        origin=origin,
        data=songs.records,
        inventory=inventory_of(songs.records, []),
        given=given | {"cable": songs.cable, "start": start_of(songs.records)},
        truth={"arrivals": songs.arrivals, "notes": songs.notes},
    )


def _of_picks(origin: Origin, picks: GivenPicks, of_strain: dict[str, Any]) -> Source[Archive]:
    if unused := [name for name, value in of_strain.items() if value is not None]:
        raise InputError(f"{listing(unused)} can only go with strain, and these are picks.")
    notes = []
    if picks.has_notes:
        notes.append(OWN_NOTES)
    if picks.problems:
        notes.append(f"tables/problems.csv lists {len(picks.problems)} problem(s) with the picks.")
    origin = replace(origin, files=tuple(picks.files)).noting(notes)
    return Source(origin=origin, data=picks, problems=picks.problems)


def _given_picks(path: Path) -> GivenPicks | None:
    """The picks in a table, or in a file or folder that holds DAS4Whales' picks and no strain."""
    if path.is_file() and path.suffix.lower() in {*TABLE_SUFFIXES, PARQUET}:
        return load_picks(path)
    others = []
    files = find_files(path, formats.SUFFIXES)
    for file in files:
        if not is_das4whales_picks(file):
            if _is_strain(file):
                return None
            others.append(file)
    if len(others) == len(files):
        return None
    given = load_picks(path)
    listed = {problem.file for problem in given.problems}
    unread = [Problem(str(f), NOT_STRAIN, "skipped") for f in others if str(f) not in listed]
    return given._replace(problems=given.problems + unread)


def _is_strain(path: Path) -> bool:
    try:
        formats.scan(path)
    except Exception as error:  # whichever reader is chosen goes on to list the file
        stop_if_machine_failed(path, error)
        return False
    return True
