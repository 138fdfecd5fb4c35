"""An analyst's marks, and which of them a run can be scored against."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from cetalab.das.io.archives import Archive, records_in
from cetalab.das.io.pick_files import GivenPicks, load_picks
from cetalab.das.io.strain.records import Record, start_s
from cetalab.das.notes.accuracy import MATCHING, Matching
from cetalab.das.notes.songs import drawn_out
from cetalab.das.picking.detected import Detection
from cetalab.das.picking.kvp import MORLET, Kvp
from cetalab.das.picking.pick_table import times_and_distances
from cetalab.errors import InputError, listing
from cetalab.io.files import Problem, skipped
from cetalab.notebook.source import Source

REACH_M = 50  # beyond the last channel, for a mark that was set by eye
OUTSIDE = "outside the time or the channels that were picked"
DEAF = "where the strain was dead or the picker warming up"


class Annotations(NamedTuple):
    """Marked arrivals on the recording's clock, and the file that they came from."""

    points: pd.DataFrame
    file: str


class Coverage(NamedTuple):
    """A time and a length of cable that were picked."""

    first_s: float
    last_s: float
    near_m: float = -np.inf
    far_m: float = np.inf


def read_annotations(path: str | Path, start: pd.Timestamp) -> tuple[Annotations, list[Problem]]:
    """Marked arrivals, in seconds from ``start`` if both that and the table's clock are known."""
    marked = load_picks(path, with_notes=True)
    points = marked.on_clock(start).picks
    is_mixed = points["note"].isin(drawn_out(points))
    if is_mixed.any():
        names = points.get("note_name", points["note"])[is_mixed].unique()
        raise InputError(
            f"In {Path(path).name}, these notes go on for too long to be one note each: "
            f"{listing(names)}. Give every note a number of its own."
        )
    return Annotations(points, str(path)), marked.problems


def true_arrivals(
    source: Source[Archive],
    detection: Detection,
    *,
    kvp: Kvp = MORLET,
    matching: Matching = MATCHING,
) -> tuple[pd.DataFrame | None, list[Problem]]:
    """The planted or annotated arrivals to score against, and the annotations that are left out.

    A mark is no miss if nothing could have found it: outside the recording, in a warm-up, or with
    only dead channels near. With nothing planted or annotated, the arrivals are None.

    Parameters
    ----------
    source
        From `load_recordings`.
    detection
        What `detect` made of it.
    kvp
        The picker's settings, which give the length of its warm-up.
    matching
        How near a live channel must lie.
    """
    annotations = source.given["annotations"]
    if annotations is None:
        planted = source.truth.get("arrivals")
        return None if planted is None else planted[_in_period(planted, detection)], []
    points, file = annotations
    is_outside = _is_outside(points, _coverage(source.data, detection.problems), file)
    is_outside |= ~_in_period(points, detection)
    problems = _left_out(points[is_outside], OUTSIDE, file)
    points = points[~is_outside]
    if records := records_in(source.data):
        is_deaf = _is_deaf(points, records, detection.dead, kvp.warm_up_s, matching.near_m)
        problems += _left_out(points[is_deaf], DEAF, file)
        points = points[~is_deaf]
    return points, problems


def _in_period(points: pd.DataFrame, detection: Detection) -> np.ndarray:
    """Whether each point's note begins in it."""
    return detection.period.holds(points.groupby("note")["time_s"].transform("min")).to_numpy()


def _coverage(archive: Archive, problems: Sequence[Problem]) -> list[Coverage]:
    """In order of time."""
    if isinstance(archive, GivenPicks):
        return [Coverage(*span_s) for span_s in archive.spans_s or [(-np.inf, np.inf)]]
    records = records_in(archive)
    lost = skipped(problems)
    covered = []
    for number, record in enumerate(records):
        offset_s = start_s(records, number)
        ends_m = record.distance_m.min(), record.distance_m.max()
        for piece, first_s, last_s in record.spans_s():
            if str(piece.path) not in lost:
                covered.append(Coverage(offset_s + first_s, offset_s + last_s, *ends_m))
    return covered


def _is_outside(points: pd.DataFrame, covered: Sequence[Coverage], file: str) -> np.ndarray:
    if not covered:
        return np.ones(len(points), bool)
    first_s, last_s, near_m, far_m = np.transpose(covered)
    time_s, distance_m = times_and_distances(points)
    at = np.maximum(np.searchsorted(first_s, time_s, "right") - 1, 0)
    is_in_time = (time_s >= first_s[at]) & (time_s <= last_s[at])
    is_on_cable = (distance_m >= near_m[at] - REACH_M) & (distance_m <= far_m[at] + REACH_M)
    is_outside = ~(is_in_time & is_on_cable)
    if len(points) and is_outside.all():
        raise InputError(
            f"No point of {Path(file).name} lies in the recording. They run from "
            f"{time_s.min():g} to {time_s.max():g} s and from {distance_m.min():g} to "
            f"{distance_m.max():g} m, and the recording from 0 to {last_s.max():g} s. "
            "Give seconds from its start, or time_utc, and metres along the fibre."
        )
    return is_outside


def _is_deaf(
    points: pd.DataFrame,
    records: Sequence[Record],
    dead: pd.DataFrame,
    warm_up_s: float,
    near_m: float,
) -> np.ndarray:
    """Whether no channel near each recorded point could give a pick."""
    starts_s = np.array([start_s(records, number) for number in range(len(records))])
    time_s, distance_m = times_and_distances(points)
    record_of = np.digitize(time_s, starts_s) - 1
    is_deaf = time_s - starts_s[record_of] < warm_up_s
    if dead.empty:
        return is_deaf
    spans_s = {channel_m: np.array(spans) for channel_m, spans in dead["spans_s"].items()}

    def is_dead(channel_m: float, at_s: float) -> bool:
        spans = spans_s.get(channel_m, np.empty((0, 2)))
        return bool(((spans[:, 0] <= at_s) & (at_s <= spans[:, 1])).any())

    for point in np.flatnonzero(~is_deaf):
        channels_m = records[record_of[point]].distance_m
        channels_m = channels_m[np.abs(channels_m - distance_m[point]) <= near_m]
        is_deaf[point] = all(is_dead(channel_m, time_s[point]) for channel_m in channels_m)
    return is_deaf


def _left_out(points: pd.DataFrame, where: str, file: str) -> list[Problem]:
    if points.empty:
        return []
    first = points.iloc[0]
    what = (
        f"{len(points)} point(s) lie {where}, and are not scored (first: {first['time_s']:g} s, "
        f"{first['distance_m']:g} m)."
    )
    return [Problem(file, what, "used", 0)]
