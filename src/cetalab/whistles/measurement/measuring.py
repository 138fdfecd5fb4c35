"""From contours to a table with a row for each whistle."""

from functools import partial

import numpy as np
import pandas as pd

from cetalab.io import raven
from cetalab.notebook.source import Source
from cetalab.whistles.io.periods import seconds_in_period
from cetalab.whistles.measurement.contours import Contours, by_whistle
from cetalab.whistles.measurement.rocca import in_whole_ms, measure_many
from cetalab.whistles.measurement.spectrograms import PAPERS_RESOLUTION, Resolution

CLEAR_DB = 5  # over the noise, for a point to lie on a clear ridge
SAME_HOP = 0.05  # relative; a contour's times are rounded to a millisecond
ADDED_LATER = ["time_utc", "sampled", "data_origin"]  # columns that the saved table gains


def measure_contours(contours: Contours) -> pd.DataFrame:
    """ROCCA's 50 variables for each contour of a table, as `measure` defines them.

    Times are first rounded to whole milliseconds, as ROCCA keeps them.

    Parameters
    ----------
    contours
        A row for each point, with ``time_s`` and ``frequency_hz``, and its ``whistle`` if there
        are several.
    """
    return by_whistle(_variables_of, contours)


def _variables_of(contours: pd.DataFrame) -> pd.DataFrame:
    whistle = contours.get("whistle", pd.Series(0, contours.index))
    rows_of = whistle.groupby(whistle).indices
    names = pd.Index(whistle.unique(), name="whistle")
    time_ms = in_whole_ms(contours["time_s"])
    frequency_hz = contours["frequency_hz"].to_numpy()
    each = ((time_ms[rows_of[name]], frequency_hz[rows_of[name]]) for name in names)
    return measure_many(each).set_axis(names)


def boxes_of(
    contours: Contours, *, margin_hz: float = 250, resolution: Resolution = PAPERS_RESOLUTION
) -> pd.DataFrame:
    """A row for each whistle: a box round it, its median ``snr_db``, and its ``quality``.

    The quality is the share of its points that lie more than 5 dB over the noise. A point without
    a level, as in a corrected contour, counts as clear. Found whistles also keep their ``score``.

    Parameters
    ----------
    contours
        As from `trace_all`, or from `find_whistles`.
    margin_hz
        Above and below the contour.
    resolution
        The box reaches half a hop beyond the contour, so that tracing in it gives the same frames.
    """
    return by_whistle(partial(_boxes, margin_hz=margin_hz, resolution=resolution), contours)


def _boxes(contours: pd.DataFrame, *, margin_hz: float, resolution: Resolution) -> pd.DataFrame:
    is_clear = ~(contours["snr_db"] <= CLEAR_DB)
    points = contours.groupby("whistle", sort=False)
    half_hop_s = resolution.hop_s / 2
    columns = {
        "begin_s": (points["time_s"].min() - half_hop_s).clip(lower=0),
        "end_s": points["time_s"].max() + half_hop_s,
        "low_hz": (points["frequency_hz"].min() - margin_hz).clip(lower=0),
        "high_hz": points["frequency_hz"].max() + margin_hz,
        "snr_db": points["snr_db"].median(),
        "quality": is_clear.groupby(contours["whistle"], sort=False).mean(),
    }
    if "score" in contours:
        columns["score"] = points["score"].first()
    if "path" in contours:
        columns = {"path": points["path"].first()} | columns
    return pd.DataFrame(columns)


def measure_all(
    contours: Contours, source: Source[pd.DataFrame], *, resolution: Resolution
) -> pd.DataFrame:
    """The table of whistles: `boxes_of` and `measure_contours`, with each whistle's labels.

    Those are its ``population``, its ``EncounterID``, its time within that encounter's recordings
    (``encounter_s``), its ``bin_hz``, ``hop_ms`` and ``channel``, and the analyst's own columns if
    it came from a selection.

    Parameters
    ----------
    contours, source
        What `trace_all` gave, and what it was given.
    resolution
        At which the contours were traced. The table records it, and a model checks it.
    """
    table = by_whistle(partial(_measured, source=source, resolution=resolution), contours)
    return _with_selections(table, source)


def _measured(
    contours: pd.DataFrame, *, source: Source[pd.DataFrame], resolution: Resolution
) -> pd.DataFrame:
    files = source.data
    boxes = boxes_of(contours, resolution=resolution)
    variables = measure_contours(contours)
    encounter = boxes["path"].map(files["encounter"]).astype("str")
    seconds = seconds_in_period(files)
    earlier_files_s = (
        seconds.groupby(files["encounter"]).cumsum() - seconds - files.get("from_s", 0)
    )
    n_hops = contours["whistle"].value_counts().reindex(boxes.index) - 1
    hop_ms = 1000 * variables["DURATION"] / n_hops
    # A corrected contour may have come back on other frames, and then keeps its own hop.
    is_on_our_frames = np.isclose(hop_ms, resolution.hop_ms, rtol=SAME_HOP)
    table = boxes.assign(
        population=encounter.map(source.given["populations"]).astype("str").fillna(""),
        EncounterID=encounter,
        encounter_s=boxes["path"].map(earlier_files_s).astype(float) + boxes["begin_s"],
        bin_hz=resolution.bin_hz,
        hop_ms=hop_ms.mask(is_on_our_frames, resolution.hop_ms).round(2),
    )
    return table.join(variables)


def _with_selections(table: pd.DataFrame, source: Source[pd.DataFrame]) -> pd.DataFrame:
    """Add each whistle's channel, the selection that it came from, and what was noted there."""
    usual_channel = table["path"].map(source.data["channel"]).astype(int)
    selections = source.given["selections"]
    if selections is None:
        return table.assign(channel=usual_channel)
    origins = selections[["channel", "table", "selection"]].astype({"selection": "Int64"})
    annotations = source.given["annotations"]
    ours = [*table, "whistle", *origins, *ADDED_LATER]
    # A table is read without regard to letter case, so Duration would hide DURATION.
    folded = {name.casefold() for name in ours}
    clashing = [name for name in annotations if name.casefold() in folded]
    names = raven.unlike(annotations.columns, [*ours, *clashing])
    table = table.join(origins).join(annotations.set_axis(names, axis=1))
    return table.assign(channel=table["channel"].fillna(usual_channel).astype(int))
