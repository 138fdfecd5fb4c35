"""An analyst's decisions on single whistles, and the contours that they are about."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from cetalab.errors import InputError
from cetalab.io import tables
from cetalab.io.files import Problem
from cetalab.io.table_cells import folded
from cetalab.notebook.source import Source
from cetalab.review.sampling import MODEL_CALL, SAMPLE
from cetalab.whistles.extras.contour_accuracy import SILBIDO
from cetalab.whistles.io.periods import may_begin_outside
from cetalab.whistles.measurement.contours import Contours, by_whistle, edited, points_of

WHISTLE = "whistle"
NOISE = "noise"
PLACE = "place"
CLASS = "class"
IN_PLACE = r"^(?P<name>.*) at (?P<time_s>\d+\.\d+) s, (?P<frequency_hz>\d+) Hz$"


class Reviewed(NamedTuple):
    """What `with_decisions` gives.

    Attributes
    ----------
    contours
        Those that she has not rejected or put in another class.
    decisions
        By place: her ``class``, the ``model_call`` and ``sample``, and the ``whistle`` there.
    left_out
        The rows of ``decisions`` whose contours were taken away.
    problems
        One for each decision that is about no contour.
    """

    contours: Contours
    decisions: pd.DataFrame
    left_out: pd.DataFrame
    problems: list[Problem]


def places_of(contours: Contours, source: Source[pd.DataFrame]) -> pd.Series:
    """By whistle, the middle of its contour in words. Unlike its number, no search changes that."""
    return by_whistle(lambda piece: _places(piece, source), contours)


def _places(contours: pd.DataFrame, source: Source[pd.DataFrame]) -> pd.Series:
    points = contours.groupby("whistle", sort=False)
    middle = contours[points.cumcount() == points["time_s"].transform("size") // 2]
    names = middle["path"].map(source.data["name"])
    each = zip(names, middle["time_s"], middle["frequency_hz"], strict=True)
    places = [f"{name} at {time_s:.3f} s, {hz:.0f} Hz" for name, time_s, hz in each]
    return pd.Series(places, pd.Index(middle["whistle"]), dtype="str", name=PLACE)


def with_decisions(
    contours: Contours, path: str | Path | None, source: Source[pd.DataFrame]
) -> Reviewed:
    """Take away the contours that the analyst has called anything but a whistle.

    A decision is about the contour that passes nearest to its place, so it holds after another
    search too.

    Parameters
    ----------
    contours, source
        What `trace_all` gave, and what it was given.
    path
        The table that the review page saved, or None.
    """
    if path is None:
        none = pd.DataFrame(columns=[CLASS, MODEL_CALL, SAMPLE, WHISTLE]).rename_axis(PLACE)
        return Reviewed(contours, none, none, [])
    rows = _read(Path(path))
    places = _parsed(rows[PLACE])
    rows[WHISTLE] = _contours_at(places, contours, source)
    is_lost = rows[WHISTLE].isna() & ~may_begin_outside(places, source)
    problems = [
        Problem(str(path), f"Line {line}: there is no contour in {place}.", "decision left out")
        for line, place in rows.loc[is_lost, PLACE].items()
    ]
    # The page knows each whistle by its place today.
    rows[PLACE] = rows[WHISTLE].map(places_of(contours, source)).fillna(rows[PLACE])
    rows = rows.drop_duplicates([PLACE, CLASS])
    if (is_second := rows[PLACE].duplicated()).any():
        raise InputError(
            f"{Path(path).name}, line {is_second.idxmax()}, gives a second, different decision on "
            f"the contour in {rows.at[is_second.idxmax(), PLACE]}. Delete one of the two."
        )
    decisions = rows.set_index(PLACE)
    left_out = decisions[(decisions[CLASS] != WHISTLE) & decisions[WHISTLE].notna()]
    kept = edited(contours, without=set(left_out[WHISTLE]))
    return Reviewed(kept, decisions, left_out, problems)


def _read(path: Path) -> pd.DataFrame:
    columns = [PLACE, CLASS, MODEL_CALL, SAMPLE]
    cells = tables.read_cells(path, expected=columns)
    if cells.empty and set(columns) <= set(cells):
        return cells[columns].astype({SAMPLE: float})
    rows = tables.typed(cells, text=columns[:-1], numbers=[SAMPLE], may_be_empty=columns[1:])
    rows[CLASS] = rows[CLASS].map(folded)
    return rows[rows[CLASS] != ""]


def _parsed(places: pd.Series) -> pd.DataFrame:
    """The ``name``, ``time_s`` and ``frequency_hz`` of each; NaN if it is not worded as a place."""
    parts = places.astype("str").str.extract(IN_PLACE)
    return parts.astype({"time_s": float, "frequency_hz": float})


def _contours_at(
    places: pd.DataFrame, contours: Contours, source: Source[pd.DataFrame]
) -> pd.Series:
    whistle = pd.Series(None, places.index, dtype="str")
    for name, own in places.groupby("name"):
        in_file = points_of(contours, path=source.data.index[source.data["name"] == name])
        spans = in_file.groupby("whistle")["time_s"].agg(["min", "max"])
        points = in_file.groupby("whistle")
        for line, _, time_s, hz in own.itertuples():
            apart_hz = {}
            for candidate in spans.index[(spans["min"] <= time_s) & (time_s <= spans["max"])]:
                contour = points.get_group(candidate)
                there_hz = np.interp(time_s, contour["time_s"], contour["frequency_hz"])
                apart_hz[candidate] = abs(there_hz - hz)
            if apart_hz and min(apart_hz.values()) <= SILBIDO.within_hz:
                whistle[line] = min(apart_hz, key=apart_hz.__getitem__)
    return whistle
