"""From contours to a table of whistles, and each encounter's sample."""

from pathlib import Path

import numpy as np
import pandas as pd

from cetalab.errors import InputError
from cetalab.files import find_files
from cetalab.whistles import contours, tracing
from cetalab.whistles.rocca import measure, measure_many
from cetalab.whistles.spectrogram import BIN_HZ, HOP_S

BOX_MARGIN_HZ = 250
INCREMENTS = 2 / 3  # of the sample: the paper cuts an encounter into 100 to take 150


def boxes_of(points: pd.DataFrame) -> pd.DataFrame:
    """A row for each whistle: its ``path``, a box round it, ``snr_db`` and ``quality``."""
    groups = points.groupby("whistle", sort=False)
    boxes = groups.agg(
        path=("path", "first"),
        begin_s=("time_s", "min"),
        end_s=("time_s", "max"),
        low_hz=("frequency_hz", "min"),
        high_hz=("frequency_hz", "max"),
        snr_db=("snr_db", "median"),
    )
    # Half a hop either side, so that tracing in the box gives the same frames.
    boxes[["begin_s", "end_s"]] = (
        boxes[["begin_s", "end_s"]] + np.array([-HOP_S, HOP_S]) / 2
    ).clip(lower=0)
    boxes[["low_hz", "high_hz"]] = (
        boxes[["low_hz", "high_hz"]] + np.array([-BOX_MARGIN_HZ, BOX_MARGIN_HZ])
    ).clip(lower=0)
    return boxes.assign(
        quality=tracing.is_clear(points["snr_db"]).groupby(points["whistle"]).mean()
    )


def with_corrections(points: pd.DataFrame, path: str | Path) -> pd.DataFrame:
    """Put each corrected contour in place of the one in its sound file that it covers best.

    Numbers in names change from run to run, so they count for nothing. A corrected contour is
    wholly clear.
    """
    boxes, parts = boxes_of(points), []
    sound_of = boxes.index.str.rpartition("_").get_level_values(0)
    for file in find_files(path, {".csv"}):
        contour = contours.read_contour(file).query("frequency_hz != -1")
        try:
            measure(contour["time_ms"], contour["frequency_hz"])
        except InputError as error:
            raise InputError(f"{file.name} cannot be used: {error}") from error
        contour = contour.assign(
            whistle="", path="", time_s=contour["time_ms"] / 1000, snr_db=np.nan
        )
        own = boxes[sound_of == file.stem.removesuffix(contours.SUFFIX).rpartition("_")[0]]
        box = boxes_of(contour).iloc[0]
        in_time, in_pitch = (
            _shared(own, box, "begin_s", "end_s"),
            _shared(own, box, "low_hz", "high_hz"),
        )
        if not (in_time > 0.2).any():
            raise InputError(
                f"{file.name} covers no whistle of this run. Keep the names from contours.zip, and "
                "the settings that made it."
            )
        name = (in_time * (0.2 + in_pitch)).idxmax()
        parts.append(contour.assign(whistle=name, path=own.at[name, "path"])[points.columns])
        boxes, sound_of = boxes.drop(name), sound_of[boxes.index != name]
    corrected = pd.concat(parts)
    return pd.concat(
        [points[~points["whistle"].isin(corrected["whistle"])], corrected], ignore_index=True
    )


def _shared(boxes: pd.DataFrame, box: pd.Series, low: str, high: str) -> pd.Series:
    """Along one axis: the overlap of each with the box, over their joint extent."""
    inside = boxes[high].clip(upper=box[high]) - boxes[low].clip(lower=box[low])
    return inside.clip(lower=0) / (
        boxes[high].clip(lower=box[high]) - boxes[low].clip(upper=box[low])
    )


def measure_all(points: pd.DataFrame, files: pd.DataFrame, populations: pd.Series) -> pd.DataFrame:
    """ROCCA's 50 variables for each whistle, with where it is and the settings behind it."""
    table, groups = boxes_of(points), points.groupby("whistle", sort=False)
    time_ms, frequency_hz = (
        contours.in_whole_ms(points["time_s"]),
        points["frequency_hz"].to_numpy(),
    )
    variables = measure_many(
        (time_ms[rows], frequency_hz[rows]) for rows in map(groups.indices.get, table.index)
    )
    encounter = table["path"].map(files["encounter"])
    before_s = files.groupby("encounter")["seconds"].cumsum() - files["seconds"]
    hop_ms = 1000 * variables["DURATION"].to_numpy() / (groups.size() - 1)
    labels = {
        "population": encounter.map(populations).fillna(""),
        "EncounterID": encounter,
        "encounter_s": table["path"].map(before_s) + table["begin_s"],
        "bin_hz": BIN_HZ,
        # A contour that came back on other frames no longer has our settings.
        "hop_ms": hop_ms.mask(np.isclose(hop_ms, 1000 * HOP_S, rtol=0.05), 1000 * HOP_S).round(2),
    }
    return table.assign(**labels).join(variables.set_axis(table.index))


def sample_evenly(
    table: pd.DataFrame, seconds: pd.Series, *, n: int = 150, seed: int = 0
) -> pd.Series:
    """Which whistles the paper's rule takes, up to ``n`` from each encounter of those ``seconds``.

    It cuts an encounter into equal increments, two thirds as many as ``n``, and takes the first
    whistle of each. The rest are the next whistles of increments drawn at random.
    """
    if n < 1:
        raise InputError(f"whistles_per_encounter must be 1 or more, not {n}.")
    rng, ordered = np.random.default_rng(seed), table.sort_values("encounter_s")
    encounter, n_increments = ordered["EncounterID"], max(1, round(INCREMENTS * n))
    increments = ordered.groupby(
        [encounter, n_increments * ordered["encounter_s"] // encounter.map(seconds)]
    )
    # Each increment gives up its later whistles at random moments, all at one rate.
    waits = pd.Series(rng.exponential(size=len(ordered)), ordered.index).where(
        increments.cumcount() > 0, 0
    )
    turn = waits.groupby(increments.ngroup()).cumsum()
    return (turn.groupby(encounter).rank(method="first") <= n).reindex(table.index)
