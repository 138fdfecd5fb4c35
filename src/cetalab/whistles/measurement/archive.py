"""The contours of every file: traced in boxes where there are any, and otherwise searched for."""

import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from cetalab import audio
from cetalab.compute.batch import FAILURES, NOTES, ROWS, Part, failed, for_each
from cetalab.compute.cache import Tables
from cetalab.errors import InputError, listing
from cetalab.io import raven
from cetalab.io.files import Problem, problem_table, stop_if_machine_failed
from cetalab.io.pieces.disk_table import DiskTable
from cetalab.notebook.source import Source
from cetalab.whistles.extras.finder import Finder, search_file
from cetalab.whistles.extras.ridges import USUAL_SEARCH, Search, find_paths
from cetalab.whistles.measurement.contours import Contours
from cetalab.whistles.measurement.measuring import boxes_of
from cetalab.whistles.measurement.spectrograms import PAPERS_RESOLUTION, Resolution
from cetalab.whistles.measurement.tracing import Tracer, best_path, stacked, trace

POINTS = {"whistle": "str", "path": "str", "time_s": float, "frequency_hz": float, "snr_db": float}
SCORE = {"score": float}  # of whistles that were searched for
FEW_FILES = 4  # fewer are searched in turn, each on all cores, so that a long one is not left alone


def trace_all(
    source: Source[pd.DataFrame],
    *,
    boxes: pd.DataFrame | None = None,
    resolution: Resolution = PAPERS_RESOLUTION,
    search: Search = USUAL_SEARCH,
    tracer: Tracer = best_path,
    finder: Finder = find_paths,
    cache: str | Path | None = None,
    scheduler: str | None = None,
    on_disk: bool = False,
) -> tuple[Contours, list[Problem]]:
    """`trace` each selection of every file or, if there are no selections, `find_whistles`.

    Parameters
    ----------
    source
        From `load_recordings`.
    boxes
        To trace in, in place of the source's selections: a table like that of `boxes_of`.
    search
        What is taken for a whistle, where there are no boxes.
    tracer, finder
        Functions of your own in place of `best_path` and `find_paths`. See `trace` and
        `find_whistles` for what they take and give.
    cache
        A folder in which each file's contours are kept. A rerun does only the files whose sound,
        boxes, settings or functions have changed.
    scheduler
        The address of a Dask scheduler, to work on a cluster.
    on_disk
        Give a `DiskTable`, so that no archive is too long for memory. The later steps take either.

    Returns
    -------
    contours, problems
        A row for each point, with its ``whistle``, ``path``, ``time_s``, ``frequency_hz`` and
        ``snr_db``, and its whistle's ``score`` if that was searched for; and every file or box
        that could not be used whole.
    """
    files = source.data
    if boxes is None:
        boxes = source.given.get("selections")
    _refuse_idle(tracer, finder, has_boxes=boxes is not None)
    step: Callable[..., Tables]
    if boxes is None:
        step = partial(_search_one, search=search, resolution=resolution, finder=finder)
        inputs = {
            row.Index: (row.audio, row.channel, row.name, _span_s(row))
            for row in files.itertuples()
        }
        n_jobs = 1 if len(files) < FEW_FILES else -1
    else:
        step = partial(_trace_one, resolution=resolution, tracer=tracer)
        inputs = _with_their_boxes(files, boxes)
        n_jobs = -1
    # Simulated files are temporary, so that nothing of them is worth keeping.
    is_own = source.kind == "own"
    parts = [
        Part(given, [Path(path)] if is_own else [], {"path": path})
        for path, given in inputs.items()
    ]
    results = for_each(step, parts, cache=cache, scheduler=scheduler, n_jobs=n_jobs)
    columns = POINTS | SCORE if boxes is None else POINTS
    contours = results.on_disk()
    if not len(contours):
        contours = DiskTable.write([pd.DataFrame(columns=list(columns)).astype(columns)])
    known = source.inventory.problems if source.inventory else []
    problems = [*known, *results.problems]
    return (contours if on_disk else contours.read(list(columns))), problems


def _span_s(file: Any) -> tuple[float, float] | None:
    """The part of a file that lies in the period, or None if all of it does."""
    span_s = getattr(file, "from_s", 0), getattr(file, "to_s", file.seconds)
    return None if span_s == (0, file.seconds) else span_s


def _typed(contours: pd.DataFrame, columns: dict[str, Any]) -> pd.DataFrame:
    """Every file's alike, whoever traced them. The batch adds the path."""
    own = {name: kind for name, kind in columns.items() if name != "path"}
    return contours.reindex(columns=list(own)).astype(own).reset_index(drop=True)


def _refuse_idle(tracer: Tracer, finder: Finder, *, has_boxes: bool) -> None:
    """A function of the user's that would never be called."""
    if tracer is not best_path and not has_boxes:
        raise InputError(
            "A tracer works in boxes, and there are none. Give selections, or the boxes of the "
            "whistles that were found: boxes=whistles.boxes_of(contours)."
        )
    if finder is not find_paths and has_boxes:
        raise InputError("Nothing is searched for where there are boxes, so give no finder.")


def _with_their_boxes(files: pd.DataFrame, boxes: pd.DataFrame) -> dict[str, Any]:
    missing = [name for name in ["path", *raven.BOX] if name not in boxes]
    if missing:
        raise InputError(f"The boxes need {listing(missing)}. They have: {listing(boxes)}.")
    strays = boxes["path"][~boxes["path"].isin(files.index)].unique()
    if len(strays):
        raise InputError(f"These boxes' files are not among the recordings: {listing(strays)}.")
    if "channel" not in boxes:
        boxes = boxes.assign(channel=boxes["path"].map(files["channel"]))
    return {
        path: (files.at[path, "audio"], own[["channel", *raven.BOX]])
        for path, own in boxes.groupby("path")
    }


def _trace_one(
    given: tuple[audio.AudioFile, pd.DataFrame], *, resolution: Resolution, tracer: Tracer
) -> Tables:
    file, boxes = given
    path = str(file.path)
    contours = []
    names = []
    failures = []
    notes = []
    for name, box in zip(boxes.index, boxes.to_dict("records"), strict=True):
        try:
            contours.append(trace(file, **box, resolution=resolution, tracer=tracer))
        except (InputError, OSError) as error:
            stop_if_machine_failed(file.path, error)
            failures.append(Problem(path, f"{name}: {error}", "selection left out"))
            continue
        names.append(name)
        if box["end_s"] > file.seconds + resolution.hop_s:
            what = f"{name} runs past the end of the file, and is traced as far as that."
            notes.append(Problem(path, what, "used in part", box["end_s"] - file.seconds))
    if not contours:
        return _problem_tables(failures, notes)
    return {ROWS: _typed(stacked(contours, names), POINTS)} | _problem_tables(failures, notes)


def _search_one(
    given: tuple[audio.AudioFile, int, str, tuple[float, float] | None],
    *,
    search: Search,
    resolution: Resolution,
    finder: Finder,
) -> Tables:
    file, channel, name, span_s = given
    # Not a setting, which would be part of the cache's key, and change with the number of files.
    has_every_core = threading.current_thread() is threading.main_thread()
    n_jobs = -1 if has_every_core else 1
    try:
        found = search_file(file, channel, search, resolution, finder, n_jobs=n_jobs)
    except (InputError, OSError) as error:
        return failed([file.path], error, file.seconds)
    numbers = (found.contours["whistle"] + 1).astype(str)
    contours = found.contours.assign(whistle=f"sel_{name}_" + numbers)
    if span_s:
        begin_s = boxes_of(contours, resolution=resolution)["begin_s"]
        is_inside = begin_s.between(*span_s, inclusive="left")
        contours = contours[contours["whistle"].isin(begin_s.index[is_inside])]
    return {ROWS: _typed(contours, POINTS | SCORE)} | _problem_tables(found.failures, found.notes)


def _problem_tables(failures: list[Problem], notes: list[Problem]) -> Tables:
    by_name = {FAILURES: failures, NOTES: notes}
    return {name: problem_table(problems) for name, problems in by_name.items() if problems}
