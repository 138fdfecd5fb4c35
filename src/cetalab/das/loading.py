"""One call for each notebook that gives its data in one shape, whichever kind it is."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr
from scipy.signal import resample_poly

from cetalab import datasets, tables
from cetalab.das import published, water
from cetalab.das.cable import in_metres_of, read_cable
from cetalab.das.examples import Example
from cetalab.das.notes import associate, is_das4whales_picks, read_picks
from cetalab.das.picking import Detection, detect
from cetalab.das.records import Record, find_records, inventory_of
from cetalab.das.simulate import Scene, Waves, chirp_notes, example_scenes
from cetalab.das.water import Water
from cetalab.errors import InputError
from cetalab.files import Problem
from cetalab.inventory import Inventory
from cetalab.resources import TABLE_SUFFIXES

PLACES = ["emitted_s", "x_m", "y_m"]


@dataclass(frozen=True, kw_only=True)
class Recordings:
    """Strain, or picks made elsewhere, with whatever is known about them."""

    origin: datasets.Origin
    kind: str  # of the strain, which is simulated even beside the published files
    records: Sequence[Record] = ()
    picks: pd.DataFrame | None = None
    problems: Sequence[Problem] = ()
    cable: pd.DataFrame | None = None
    truth: pd.DataFrame | None = None  # annotated or planted arrivals
    planted: pd.DataFrame | None = None
    real_notes: Sequence[Example] = ()
    waves: Waves = field(default_factory=chirp_notes)  # notes to plant
    real_picks: dict[str, tuple[pd.DataFrame, pd.DataFrame]] = field(default_factory=dict)
    real_cables: dict[str, pd.DataFrame] = field(default_factory=dict)

    @property
    def inventory(self) -> Inventory | None:
        return inventory_of(self.records, self.problems) if self.records else None

    def detect(self, *, scheduler: str | None = None, **options: Any) -> Detection:
        """`detect` on the strain, or the picks as they were given."""
        if self.picks is not None:
            return Detection(self.picks, pd.DataFrame(), [])
        found = detect(self.records, scheduler=scheduler if self.kind == "own" else None, **options)
        return found._replace(problems=[*self.problems, *found.problems])


@dataclass(frozen=True, kw_only=True)
class Survey:
    """The picks of notes on one cable."""

    kind: str
    picks: pd.DataFrame
    cable: pd.DataFrame
    known: pd.DataFrame | None = None  # planted or published places, with ``emitted_s``
    depth_m: xr.DataArray | None = None
    water: Water | None = None
    speed_m_s: float | None = None  # of sound, where it is known
    second: tuple[pd.DataFrame, pd.DataFrame] | None = None  # picks and route of another cable

    @property
    def cables(self) -> list[pd.DataFrame]:
        return [self.cable, *([in_metres_of(self.cable, self.second[1])] if self.second else [])]


def load_recordings(
    data: str | Path = "auto",
    *,
    cable: str | None = None,
    annotations: str | None = None,
    first_distance_m: float | None = None,
    minutes: float = 12,
    seed: int = 0,
    **cable_layout: Any,
) -> Recordings:
    """Load ``data``: "auto", "published", "simulated", strain files, or a file of picks."""
    origin = datasets.locate(
        "das", data, cable=cable, annotations=annotations, first_distance_m=first_distance_m
    )
    if origin.kind != "own" or origin.path is None:
        return _simulated(origin, minutes, seed)
    known: dict[str, Any] = {
        "cable": read_cable(cable, **cable_layout) if cable else None,
        "truth": read_picks(annotations, with_notes=True) if annotations else None,
    }
    is_table = origin.path.is_file() and origin.path.suffix.lower() in TABLE_SUFFIXES
    if is_table or is_das4whales_picks(origin.path):
        return Recordings(origin=origin, kind="own", picks=read_picks(origin.path), **known)
    records, problems = find_records(origin.path, first_distance_m=first_distance_m)
    return Recordings(origin=origin, kind="own", records=records, problems=problems, **known)


def load_surveys(
    data: str | Path = "auto",
    *,
    cable: str | None = None,
    bathymetry: str | None = None,
    water_polygon: str | None = None,
    second: str | None = None,
    second_cable: str | None = None,
    minutes: float = 12,
    seed: int = 0,
    **cable_layout: Any,
) -> tuple[datasets.Origin, Survey, dict[str, Survey]]:
    """Load notes to locate, and any real ones beside them.

    ``data`` is "auto", "published", "simulated", a table of picks with their ``note``, or the
    results folder of ``detect_notes``. ``second`` is the same for another cable.
    """
    origin = datasets.locate(
        "das", data, cable=cable, bathymetry=bathymetry, water_polygon=water_polygon, second=second
    )
    if origin.path is None or origin.kind == "published":
        made = _simulated(origin, minutes, seed)
        picks = associate(made.detect().picks, made.cable)
        survey = Survey(kind="simulated", picks=picks, cable=made.cable, known=made.planted)
        return origin, survey, _ooi_surveys(origin.path) if origin.path else {}

    path = origin.path
    picks, route = _notes_and_route(path, cable, "cable", cable_layout)
    known = None
    if (planted := path / "planted_notes.csv").is_file():
        known = tables.typed(tables.read_cells(planted, expected=PLACES), numbers=PLACES)
    depth_m = water.read_bathymetry(bathymetry, route) if bathymetry else None
    sea = water.water_in(depth_m) if depth_m is not None else None
    if water_polygon:
        if bathymetry:
            raise InputError("Give bathymetry or water_polygon, not both.")
        sea = water.read_water_polygon(water_polygon, route)
    if origin.kind == "own" and sea is None:
        origin = origin.noting(["Land is not ruled out: there is no bathymetry or water_polygon."])
    other = None
    if second:
        other_path = datasets.locate("das", second).path or Path(second)
        heard, other_route = _notes_and_route(
            other_path, second_cable, "second_cable", cable_layout
        )
        late = _start(other_path) - _start(path)
        heard["time_s"] += 0 if pd.isna(late) else late.total_seconds()
        other = heard, other_route
    elif second_cable:
        raise InputError("second_cable needs that cable's notes too. Give them as second.")
    survey = Survey(
        kind=origin.kind,
        picks=picks,
        cable=route,
        known=known,
        depth_m=depth_m,
        water=sea,
        second=other,
    )
    return origin, survey, {}


def _notes_and_route(
    path: Path, cable: str | None, parameter: str, layout: dict[str, Any]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    if path.is_dir() and not (path / "note_picks.csv").is_file():
        raise InputError(f"{path} holds no notes. Run detect_notes first, or `cetalab run das`.")
    if not cable and not (path / "cable.csv").is_file():
        raise InputError(
            f"Locating needs the cable's route. Give its table as the parameter {parameter}."
        )
    route = read_cable(cable, **layout) if cable else read_cable(path / "cable.csv")
    return read_picks(path / "note_picks.csv" if path.is_dir() else path, with_notes=True), route


def _start(path: Path) -> pd.Timestamp:
    """From when a results folder counts its seconds; NaT for picks that were made elsewhere."""
    if not (records := path / "records.csv").is_file():
        return pd.NaT
    cells = tables.read_cells(records, expected=["start_utc"])
    return tables.typed(cells, times=["start_utc"])["start_utc"].min() if len(cells) else pd.NaT


def _simulated(origin: datasets.Origin, minutes: float, seed: int) -> Recordings:
    if not 1 <= minutes <= 600:
        raise InputError(f"minutes must be from 1 to 600, not {minutes}.")
    folder = origin.path if origin.kind == "published" else None
    waves = published.real_notes(folder) if folder else chirp_notes()
    scenes = example_scenes(minutes=minutes, waves=waves, seed=seed)
    truth, planted = _joined_truth(scenes)
    real: dict[str, Any] = {}
    if folder:
        song = resample_poly(published.read_song(folder), 100, published.SONG_RATE_HZ)
        real["real_notes"] = [
            Example(song, 100, onset_s, "published") for onset_s in published.ONSETS_S
        ]
        real["real_picks"] = {
            name: published.ooi_picks(folder, name) for name in published.OOI_CABLES
        }
        real["real_cables"] = {
            name: published.ooi_cable(folder, name) for name in published.OOI_CABLES
        }
    return Recordings(
        origin=origin,
        kind="simulated",
        records=[scene.record() for scene in scenes.values()],
        cable=next(iter(scenes.values())).cable,
        truth=truth,
        planted=planted,
        waves=waves,
        **real,
    )


def _joined_truth(scenes: dict[str, Scene]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """All scenes' arrivals and notes, on the first scene's clock."""
    arrivals, notes, n_notes = [], [], 0
    for song, scene in scenes.items():
        offset_s = (pd.Timestamp(scene.start) - next(iter(scenes.values())).start).total_seconds()
        points, sung = scene.arrivals(), scene.notes.reset_index()
        for table, time in [(points, "time_s"), (sung, "emitted_s")]:
            table[time] += offset_s
            table["note"] += n_notes
        arrivals.append(points.assign(song=song))
        notes.append(sung.assign(song=song))
        n_notes += len(sung)
    return pd.concat(arrivals, ignore_index=True), pd.concat(notes, ignore_index=True)


def _ooi_surveys(folder: Path) -> dict[str, Survey]:
    surveys = {}
    for name in published.OOI_CABLES:
        cable = published.ooi_cable(folder, name)
        depth_m = water.read_bathymetry(folder / published.OOI_BATHYMETRY, cable)
        surveys[name] = Survey(
            kind="published",
            picks=published.ooi_arrivals(folder, name),
            cable=cable,
            known=published.das4whales_positions(folder, cable),
            depth_m=depth_m,
            water=water.water_in(depth_m),
            speed_m_s=published.OOI_SPEED_M_S,
        )
    return {
        name: replace(survey, second=(other.picks, other.cable))
        for (name, survey), other in zip(surveys.items(), reversed(surveys.values()), strict=True)
    }
