"""The loader of ``locate_singers``: the picks of notes, and where the cable lies."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from cetalab.das.calls import FIN_20HZ, Call, call_named
from cetalab.das.io import published, water
from cetalab.das.io.cable import check_layout_is_used, read_cable
from cetalab.das.io.periods import Span, notes_in_period
from cetalab.das.io.pick_files import GivenPicks, load_pick_table, load_picks
from cetalab.das.io.stored_picks import Picks, as_stored
from cetalab.das.notes.description import NO_TYPES, NOTE_TYPES
from cetalab.das.picking.pick_table import note_spans
from cetalab.das.positions.reach import beyond_route
from cetalab.das.simulate.songs import six_songs
from cetalab.errors import InputError, listing
from cetalab.io import tables
from cetalab.io.files import Problem
from cetalab.io.period import Moment, Period
from cetalab.notebook import origins, results_folder
from cetalab.notebook.origins import Origin
from cetalab.notebook.source import Source

PLACES = ["emitted_s", "x_m", "y_m"]
NOTE_PICKS = "note_picks"
A_PIECE = re.compile(rf"{NOTE_PICKS}_\d{{3}}\.csv")
NOTHING_GIVEN: dict[str, Any] = {"depth_m": None, "water": None, "second": None, "oregon": {}}
NOTHING_GIVEN["oregon_start"] = published.OOI_BATCHES[published.HELD_OUT].start


def load_measurements(
    data: str | Path = "auto",
    *,
    start: Moment = None,
    end: Moment = None,
    on_disk: bool = False,
    cable: str | Path | None = None,
    bathymetry: str | Path | None = None,
    water_polygon: str | Path | None = None,
    second: str | Path | None = None,
    second_cable: str | Path | None = None,
    call: str | None = None,
    band_hz: Sequence[float] = (),
    duration_s: float | None = None,
    split_hz: float | None = None,
    sweep_hz_s: float | None = None,
    columns: Sequence[str] = (),
    channel_spacing_m: float | None = None,
    minutes: float = 12,
    seed: int = 0,
) -> Source[Picks]:
    """Read the notes to locate, or simulate them.

    Parameters
    ----------
    data
        "auto", "published", "simulated", a table of picks with their ``note``, or the results
        folder of ``detect_notes``.
    start, end
        Keep the notes that begin in this period, in UTC. It stops short of ``end``.
    on_disk
        Give the picks as `StoredPicks`, for more than fit in memory.
    cable, columns, channel_spacing_m
        The path of the cable's route, and the options of `read_cable`.
    bathymetry, water_polygon
        The path of either, to rule out land.
    second, second_cable
        As ``data`` and ``cable``, for another cable.
    call, band_hz, duration_s
        As for `call_named`. The results of ``detect_notes`` bring their own, and no other will do.
    split_hz, sweep_hz_s
        The frequency or the slope that parts the types of note, if not as in ``detect_notes``.
    minutes, seed
        The length of the longest simulated song, and the simulator's seed.

    Returns
    -------
    data
        The picks, with their ``note``.
    given
        The ``cable``; the ``call``; the ``types`` for `describe_notes`; the ``start`` in UTC from
        which seconds count, or NaT; ``depth_m``, ``water`` and ``second``, or None for each; and
        from the published files, the arrivals off ``oregon``, which count from ``oregon_start``.
    truth
        The planted ``notes``, with their places.
    """
    layout: dict[str, Any] = {"columns": columns, "channel_spacing_m": channel_spacing_m}
    period = Period.of(start, end)
    check_layout_is_used(layout, cable, second_cable)
    if second_cable and not second:
        raise InputError("second_cable needs that cable's notes too. Give them as second.")
    own_only = {"bathymetry": bathymetry, "water_polygon": water_polygon, "second": second}
    asked = None
    if call is not None or len(band_hz) or duration_s is not None:
        asked = call_named(call or "fin_20hz", band_hz=band_hz, duration_s=duration_s)
        data = published.data_for(asked, data)
    origin = _origin(data, cable=cable, **own_only)
    sought = _call_of(origin, asked)
    if asked is None and sought != FIN_20HZ:
        origin = origin.noting([f"As in detect_notes, the notes are of {sought}."])
    rule = _rule_in({"split_hz": split_hz, "sweep_hz_s": sweep_hz_s})
    if split_hz is None and sweep_hz_s is None and sought.types != NO_TYPES:
        rule = _rule_in(origin.settings)
        origin = origin.noting([f"As in detect_notes, {k} is {v:g}." for k, v in rule.items()])
    given = NOTHING_GIVEN | {"call": sought, "types": sought.types_with(**rule)}
    if origin.path is None or origin.kind == "published":
        return _as_asked(_simulated(origin, given, minutes, seed), period, on_disk)

    first, route = _notes_and_route(origin.path, cable, "cable", layout)
    truth = _planted(origin.path)
    problems = list(first.problems)
    origin = replace(origin, files=tuple(dict.fromkeys([*origin.files, *first.files])))
    if second:
        other = _origin(second)
        _call_of(other, sought)
        path = other.path or Path(second)
        heard, other_route = _notes_and_route(path, second_cable, "second_cable", layout)
        given["second"] = heard.on_clock(first.start).stored, other_route
        problems += heard.problems
        origin = replace(origin, files=(*origin.files, *heard.files))
    given |= {"cable": route, "start": first.start} | _sea(route, bathymetry, water_polygon)
    notes = [f"{Path(problem.file).name}: {problem.what}" for problem in problems]
    if origin.kind == "own" and given["water"] is None:
        notes.append("Land is not ruled out: there is no bathymetry or water_polygon.")
    source = Source(
        origin=origin.noting(notes), data=first.stored, given=given, truth=truth, problems=problems
    )
    return _as_asked(_with_published(source), period, on_disk)


def _as_asked(source: Source[Picks], period: Period, on_disk: bool) -> Source[Picks]:
    given = dict(source.given)
    picks = notes_in_period(source.data, Span.of(period, given["start"]), renumber=False)
    origin = source.origin
    if period and note_spans(picks).empty:
        origin = origin.noting([f"No note begins {period}."])
    if not on_disk:
        picks = as_stored(picks).read().reset_index(drop=True)
        if given["second"]:
            other, route = given["second"]
            given["second"] = other.read(), route
    return replace(source, origin=origin, data=picks, given=given)


def _rule_in(settings: Mapping[str, Any]) -> dict[str, float]:
    """Those of the settings for the types of note that are not the default."""
    defaults = {"split_hz": NOTE_TYPES.split_hz, "sweep_hz_s": None}
    return {
        name: float(settings[name])
        for name, default in defaults.items()
        if settings.get(name) not in (None, default)
    }


def _origin(data: str | Path, **own_only: object) -> Origin:
    """A results folder's settings hold for its ``tables`` too, and for the picks in those."""
    path = Path(data).expanduser()
    is_ours = path.name in (f"{NOTE_PICKS}.csv", f"{NOTE_PICKS}.parquet") and path.is_file()
    folder = path.parent if is_ours else path
    is_results = folder.resolve().name == "tables" and results_folder.read_run(folder / "..")
    where = folder.resolve().parent if is_results else data
    origin = origins.locate("das", where, measured_by="detect_notes", **own_only)
    return origin.if_published(
        "Simulated songs, and real arrivals off Oregon. "
        "We hold none of the authors' recordings, so the paper's numbers are not checked.",
        is_simulated=True,
        is_from_elsewhere=True,
    )


def _call_of(origin: Origin, asked: Call | None) -> Call:
    """That for which any results were made, which must be the one that is asked for."""
    settings = origin.settings
    if not settings:
        return asked or FIN_20HZ
    stored = FIN_20HZ  # the only one that results without a call can be of
    if "call" in settings:
        stored = call_named(
            settings["call"], band_hz=settings["band_hz"], duration_s=settings["duration_s"]
        )
    if asked in (None, stored) or (asked and asked.is_20_hz_note and stored.is_20_hz_note):
        return stored
    raise InputError(
        f"The notes in {origin.path} are of {stored}, not of {asked}. Run detect_notes on every "
        "cable with the same call, band_hz and duration_s, and leave them out here."
    )


def _simulated(origin: Origin, given: dict[str, Any], minutes: float, seed: int) -> Source[Picks]:
    folder = origin.published_folder
    waves = published.real_waves(folder) if folder else None
    songs = six_songs(call=given["call"], minutes=minutes, waves=waves, seed=seed)
    given = given | {"cable": songs.cable, "start": songs.records[0].start}
    if folder:
        given["oregon"] = published.ooi_arrivals(folder, published.HELD_OUT)
    return Source(origin=origin, data=songs.note_picks(), given=given, truth={"notes": songs.notes})


def _with_published(source: Source[Picks]) -> Source[Picks]:
    """After a run of ``detect_notes`` on the published files, go on to their real arrivals."""
    origin = source.origin
    run = results_folder.read_run(origin.path.parent) if origin.settings and origin.path else None
    if not run or run["data"]["kind"] != "published":
        return source
    real = _origin("auto")
    if real.path is None:  # they are not on this machine
        return source
    both = replace(real, files=(*real.files, *origin.files), notes=origin.notes)
    given = {**source.given, "oregon": published.ooi_arrivals(real.path, published.HELD_OUT)}
    return replace(source, origin=both, given=given)


def _notes_and_route(
    path: Path, cable: str | Path | None, parameter: str, layout: dict[str, Any]
) -> tuple[GivenPicks, pd.DataFrame]:
    """From a table of notes, or from the ``tables`` of a results folder."""
    stored = _note_picks_in(path)
    if path.is_dir() and not stored:
        raise InputError(f"{path} holds no notes. Run detect_notes first, or `cetalab run das`.")
    if not cable and not (path / "cable.csv").is_file():
        raise InputError(
            f"Locating needs the cable's route. Give its table as the parameter {parameter}."
        )
    route_file = Path(cable).expanduser() if cable else path / "cable.csv"
    route = read_cable(route_file, **layout) if cable else read_cable(route_file)
    given = (
        load_pick_table(stored, with_notes=True) if stored else load_picks(path, with_notes=True)
    )
    files = [*given.files, route_file]
    start = given.start
    if (records := path / "records.csv").is_file():
        cells = tables.read_cells(records, expected=["start_utc"])
        if len(cells):
            start = tables.typed(cells, times=["start_utc"])["start_utc"].min()
            files.append(records)
    beyond = [Problem(str(files[0]), what, "used") for what in beyond_route(given.rows, route)]
    return given._replace(start=start, problems=given.problems + beyond, files=files), route


def _note_picks_in(folder: Path) -> list[Path]:
    """The Parquet file, unless there is none or the user may have edited the same table's CSV."""
    parquet = folder / f"{NOTE_PICKS}.parquet"
    ledger = results_folder.Ledger.of(folder.parent)
    known = [folder.parent / name for name in ledger.checksums]
    named = {path.name for path in [*known, *folder.glob("*.csv")]}
    whole = f"{NOTE_PICKS}.csv"
    names = [whole] if whole in named else sorted(filter(A_PIECE.fullmatch, named))
    present = [name for name in names if (folder / name).is_file()]
    are_ours = (ledger.is_untouched(folder.parent, f"tables/{name}") for name in present)
    if parquet.is_file() and all(are_ours):
        return [parquet]
    if present and (missing := sorted({*names} - {*present})):
        raise InputError(
            f"{folder} lacks {listing(missing)}, without which its edited notes are not whole. Put "
            "that back, or run detect_notes again."
        )
    return [folder / name for name in present]


def _planted(folder: Path) -> dict[str, pd.DataFrame]:
    path = folder / "planted_notes.csv"
    if not path.is_file():
        return {}
    return {"notes": tables.typed(tables.read_cells(path, expected=PLACES), numbers=PLACES)}


def _sea(
    route: pd.DataFrame, bathymetry: str | Path | None, water_polygon: str | Path | None
) -> dict[str, Any]:
    if bathymetry and water_polygon:
        raise InputError("Give bathymetry or water_polygon, not both.")
    if bathymetry:
        depth_m = water.read_bathymetry(bathymetry, route)
        return {"depth_m": depth_m, "water": water.water_in(depth_m)}
    if water_polygon:
        return {"water": water.read_water_polygon(water_polygon, route)}
    return {}
