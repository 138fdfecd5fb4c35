"""Take an analyst's corrected contours in place of our traces."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from cetalab.errors import InputError
from cetalab.io.files import Problem, find_files, why_unreadable
from cetalab.whistles.io.contour_files import SUFFIX, read_contour
from cetalab.whistles.io.periods import begins_inside
from cetalab.whistles.measurement.contours import Contours, edited, points_of
from cetalab.whistles.measurement.measuring import boxes_of
from cetalab.whistles.measurement.rocca import PADDING, in_whole_ms, measure

LEAST_SHARED = 0.2  # of their time, for a contour to be a correction of a trace
MOSTLY_SHARED = 0.7  # of their time and of their pitch, for two corrections to be of one whistle
ROUNDING_S = 0.001  # a contour file keeps whole milliseconds
ROUNDING_HZ = 0.51  # and a spreadsheet may have rounded its frequencies
LEFT_OUT = "correction left out"


def with_corrections(
    contours: Contours,
    path: str | Path | None,
    *,
    files: pd.DataFrame | None = None,
    elsewhen: Collection[str] = (),
) -> tuple[Contours, list[Problem]]:
    """Put each corrected contour in place of the trace in its sound file that it covers best.

    A corrected contour is wholly clear; one that comes back unchanged is still only our trace.

    Parameters
    ----------
    contours
        From `trace_all`.
    path
        A folder of edited files from `write_contours`. With None, nothing changes.
    files
        The recordings. A contour that covers no trace is a new whistle, if it is named after one.
    elsewhen
        The names of the recordings outside the period. Corrections outside it are passed over.

    Returns
    -------
    contours, problems
        The problems say what became of each file that did not simply replace its namesake. It is
        an error if no file can be used.
    """
    if not path:
        return contours, []
    boxes = boxes_of(contours)
    drawn, unused = _read_all(path, boxes, files, elsewhen)
    sounds = {contour["path"].iloc[0] for contour in drawn.values()}
    boxes = boxes[boxes["path"].isin(sounds)]
    traced = points_of(contours, path=sounds)
    rows_of = traced.groupby("whistle").indices

    # Unchanged files claim their traces first, so that a neighbour cannot take one.
    remarks = []
    for file, contour in list(drawn.items()):
        name = contour["whistle"].iloc[0]
        if name in rows_of and _is_same(contour, traced.iloc[rows_of[name]]):
            remarks.append(Problem(str(file), "It is our own trace, unchanged.", "trace kept"))
            boxes = boxes.drop(name, errors="ignore")
            del drawn[file]

    corrected: dict[str, pd.DataFrame] = {}
    claimed = boxes.iloc[:0]
    for file, contour in drawn.items():
        box = boxes_of(contour).iloc[0]
        twin = _mostly_covered(claimed, box)
        if twin is not None:
            what = f"Another correction is of the same whistle, {twin}. Keep one."
            unused.append(Problem(str(file), what, LEFT_OUT))
            continue
        name = _best_covered(boxes, box)
        if name is None:
            name = box.name
            while name in rows_of or name in corrected:
                name += "+"
            remarks.append(Problem(str(file), f"It covers no trace, so it is {name}.", "added"))
        elif name != box.name:
            remarks.append(Problem(str(file), f"It takes the place of {name}.", "used"))
        corrected[name] = contour.assign(whistle=name).reindex(columns=traced.columns)
        boxes = boxes.drop(name, errors="ignore")
        claimed = pd.concat([claimed, boxes_of(corrected[name])])
    return edited(contours, without=corrected, added=[*corrected.values()]), [*unused, *remarks]


def _read_all(
    path: str | Path, boxes: pd.DataFrame, files: pd.DataFrame | None, elsewhen: Collection[str]
) -> tuple[dict[Path, pd.DataFrame], list[Problem]]:
    sound_of = {_without_number(name): sound for name, sound in boxes["path"].items()}
    if files is not None:
        sound_of |= {f"sel_{name}": sound for sound, name in files["name"].items()}
    drawn = {}
    unused = []
    for file in find_files(path, {".csv"}):
        if _without_number(_whistle_of(file)).removeprefix("sel_") in elsewhen:
            continue
        try:
            contour = _read(file, sound_of, files)
        except (InputError, OSError) as error:
            unused.append(Problem(str(file), why_unreadable(file, error), LEFT_OUT))
            continue
        if files is None or "from_s" not in files or begins_inside(boxes_of(contour), files).all():
            drawn[file] = contour
    if unused and not drawn:
        raise InputError(f"No correction can be used. {unused[0].what}")
    return drawn, unused


def _whistle_of(file: Path) -> str:
    return file.stem.rpartition(SUFFIX)[0] or file.stem


def _without_number(whistle: str) -> str:
    return whistle.rpartition("_")[0]


def _read(file: Path, sound_of: dict[str, str], files: pd.DataFrame | None) -> pd.DataFrame:
    contour = read_contour(file)
    try:
        measure(contour["time_ms"], contour["frequency_hz"])
    except InputError as error:
        raise InputError(f"{file.name} cannot be used: {error}") from error
    contour = contour[contour["frequency_hz"] != PADDING]
    name = _whistle_of(file)
    sound = sound_of.get(_without_number(name))
    if sound is None:
        raise InputError(
            f"{file.name} covers no whistle of this run, since it is named after none of the "
            "sound files. Keep the names from contours.zip."
        )
    time_s = contour["time_ms"] / 1000
    if files is not None:
        seconds = files.at[sound, "seconds"]
        if not time_s.between(0, seconds + ROUNDING_S).all():
            raise InputError(
                f"{file.name} has times outside its sound, which lasts {seconds:g} s. Give them "
                "in milliseconds from the start of that file."
            )
    return contour.assign(whistle=name, path=sound, time_s=time_s, snr_db=np.nan)


def _is_same(drawn: pd.DataFrame, traced: pd.DataFrame) -> bool:
    if not np.array_equal(drawn["time_ms"], in_whole_ms(traced["time_s"])):
        return False
    return np.allclose(drawn["frequency_hz"], traced["frequency_hz"], rtol=0, atol=ROUNDING_HZ)


def _best_covered(boxes: pd.DataFrame, box: pd.Series) -> str | None:
    """Numbers in names change with the settings, so a name only decides among those covered."""
    in_time, in_pitch = _shares(boxes, box)
    score = (in_time * (LEAST_SHARED + in_pitch))[in_time > LEAST_SHARED]
    if score.empty:
        return None
    well_covered = score.index[score >= score.max() / 2]
    return box.name if box.name in well_covered else score.idxmax()


def _mostly_covered(boxes: pd.DataFrame, box: pd.Series) -> str | None:
    in_time, in_pitch = _shares(boxes, box)
    names = in_time.index[(in_time > MOSTLY_SHARED) & (in_pitch > MOSTLY_SHARED)]
    return names[0] if len(names) else None


def _shares(boxes: pd.DataFrame, box: pd.Series) -> list[pd.Series]:
    """In time and in pitch: the overlap with each box of its sound, over their joint extent."""
    boxes = boxes[boxes["path"] == box["path"]]
    shares = []
    for low, high in [("begin_s", "end_s"), ("low_hz", "high_hz")]:
        inside = boxes[high].clip(upper=box[high]) - boxes[low].clip(lower=box[low])
        extent = boxes[high].clip(lower=box[high]) - boxes[low].clip(upper=box[low])
        shares.append(inside.clip(lower=0) / extent)
    return shares
