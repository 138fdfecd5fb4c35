"""How near our contours come to true ones, by the rule of silbido (Roch et al. 2011)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cetalab.whistles.measurement.contours import Contours, points_of
from cetalab.whistles.measurement.spectrograms import PAPERS_RESOLUTION, Resolution, Sound, as_audio
from cetalab.whistles.measurement.tracing import trace

N_SHIFTS = 31  # tried between our clock and an analyst's: one a millisecond
N_DELAYS = 9  # tried for each point, within the time that a `Matching` allows
BEYOND_ENDS = 0.75  # of that time, by which a point may lie past the end of a contour


@dataclass(frozen=True, kw_only=True)
class Matching:
    """When a contour counts as right. The defaults are silbido's.

    Attributes
    ----------
    within_hz
        How far it may lie from a true contour, on average over the time that they share.
    shortest_s
        Shorter true contours, and matches to them, count neither way.
    within_s
        By which a point may be early or late. On a steep whistle, a little is many Hz.
    least_overlap_s
        The time that two contours must share.
    whole
        The share of a true contour that one found contour must lie on, and the other way about, for
        the whistle to be found whole.
    """

    within_hz: float = 350
    shortest_s: float = 0.15
    within_s: float = 0
    least_overlap_s: float = 0
    whole: float = 0.8


SILBIDO = Matching()
# Contours that were drawn on a spectrogram are only as punctual as its frames.
FOR_DRAWN = Matching(within_s=0.008, least_overlap_s=0.03)


def score_contours(
    found: Contours, truth: pd.DataFrame | None, matching: Matching = SILBIDO
) -> pd.DataFrame | None:
    """One row that says how well whistles were found, by the rule of Roch et al. (2011).

    ``precision`` is the share of found contours that are right, and ``recall`` the share of the
    true ``whistles`` that are found. ``coverage`` is how much of a found whistle is traced, and
    ``fragmentation`` the number of pieces that it comes in. ``whole``, which is our addition, is
    the share of true whistles that are found in one piece of about the right length.

    Parameters
    ----------
    found, truth
        Tables like that of `find_whistles`; both with a ``path``, if they are of several files.
        A true contour whose ``clear`` is False counts neither way; a whistle may run on into it.
        Without a truth there is no score, and the result is None.
    """
    if truth is None:
        return None
    found = points_of(found)
    if "path" in truth:
        paths = sorted({*truth["path"].unique(), *found["path"].unique()})
        files = [(found[found["path"] == path], truth[truth["path"] == path]) for path in paths]
    else:
        files = [(found, truth)]
    total = pd.DataFrame([_counts(*file, matching) for file in files], dtype=float).sum()
    scores = {
        "whistles": total["true"],
        "precision": _share(total["right"], total["right"] + total["false"]),
        "recall": _share(total["found"], total["true"]),
        "coverage": _share(total["covered"], total["found"]),
        "fragmentation": _share(total["pieces"], total["found"]),
        "whole": _share(total["whole"], total["true"]),
    }
    return pd.DataFrame([scores])


def score_traces(
    analysts: Mapping[Sound, pd.DataFrame | None],
    *,
    margin_hz: float = 500,
    most_shift_s: float = 0.015,
    resolution: Resolution = PAPERS_RESOLUTION,
    matching: Matching = SILBIDO,
) -> pd.DataFrame | None:
    """For each clip that an analyst has traced: how far from hers our `trace` of its box lies.

    The result is None if there is no such clip.

    Parameters
    ----------
    analysts
        Her contour in each sound file, or None, as `real_clips` gives them.
    margin_hz
        By which the box round her contour is widened.
    most_shift_s
        ROCCA dates a frame by its start and we by its centre, so the best single shift in time up
        to this is allowed for.
    """
    rows = {}
    for path, hers in analysts.items():
        if hers is None:
            continue
        file = as_audio(path)
        ours = trace(
            file,
            begin_s=hers["time_s"].min(),
            end_s=hers["time_s"].max(),
            low_hz=hers["frequency_hz"].min() - margin_hz,
            high_hz=hers["frequency_hz"].max() + margin_hz,
            resolution=resolution,
        )
        rows[file.path.name] = _errors(ours, hers, most_shift_s, matching)
    if not rows:
        return None
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("clip")


def share_on(points: np.ndarray, contours: Sequence[np.ndarray], matching: Matching) -> float:
    """The share of some points that lie on any of those contours. Each is (times, frequencies)."""
    is_on = np.zeros(points.shape[1], bool)
    for contour in contours:
        is_on |= _distances_hz(points, contour, matching) <= matching.within_hz
    return float(is_on.mean())


def _share(part: float, whole: float) -> float:
    return part / whole if whole else np.nan


def as_arrays(contours: pd.DataFrame) -> list[np.ndarray]:
    """Each contour's times and frequencies."""
    points = contours[["time_s", "frequency_hz"]].to_numpy()
    rows_of = contours.groupby("whistle").indices
    return [points[rows_of[name]].T for name in sorted(rows_of)]


def _counts(found: pd.DataFrame, truth: pd.DataFrame, matching: Matching) -> dict[str, float]:
    """Of one recording."""
    detections = as_arrays(found)
    contours = as_arrays(truth)
    is_clear = truth.assign(clear=truth.get("clear", True)).groupby("whistle")["clear"].all()
    faint = [true for true, clear in zip(contours, is_clear, strict=True) if not clear]
    right = set()
    excused = set()
    counts = dict.fromkeys(["true", "found", "pieces", "covered", "whole"], 0.0)
    for true, clear in zip(contours, is_clear, strict=True):
        matches = [n for n, each in enumerate(detections) if _is_a_match(each, true, matching)]
        if not clear or np.ptp(true[0]) < matching.shortest_s:
            excused.update(matches)
            continue
        right.update(matches)
        pieces = [detections[number] for number in matches]
        counts["true"] += 1
        counts["found"] += bool(pieces)
        counts["pieces"] += len(pieces)
        counts["covered"] += share_on(true, pieces, matching)
        counts["whole"] += any(
            share_on(true, [piece], matching) >= matching.whole
            and share_on(piece, [true, *faint], matching) >= matching.whole
            for piece in pieces
        )
    return counts | {"right": len(right), "false": len(detections) - len(right | excused)}


def _distances_hz(points: np.ndarray, contour: np.ndarray, matching: Matching) -> np.ndarray:
    """From each point to a contour; infinite for those before or after it."""
    time_s, frequency_hz = points
    beyond_s = BEYOND_ENDS * matching.within_s
    is_shared = (time_s >= contour[0, 0] - beyond_s) & (time_s <= contour[0, -1] + beyond_s)
    distances_hz = np.full(len(time_s), np.inf)
    if is_shared.any():
        delays_s = np.linspace(-matching.within_s, matching.within_s, N_DELAYS)[:, None]
        theirs_hz = np.interp(time_s[is_shared] + delays_s, contour[0], contour[1])
        distances_hz[is_shared] = np.abs(theirs_hz - frequency_hz[is_shared]).min(axis=0)
    return distances_hz


def _is_a_match(detection: np.ndarray, true: np.ndarray, matching: Matching) -> bool:
    distances_hz = _distances_hz(detection, true, matching)
    is_shared = np.isfinite(distances_hz)
    if not is_shared.any() or np.ptp(detection[0, is_shared]) < matching.least_overlap_s:
        return False
    return distances_hz[is_shared].mean() <= matching.within_hz


def _errors(
    ours: pd.DataFrame, hers: pd.DataFrame, most_shift_s: float, matching: Matching
) -> dict[str, float]:
    shifts_s = np.linspace(-most_shift_s, most_shift_s, N_SHIFTS)
    shifted_s = hers["time_s"].to_numpy() + shifts_s[:, None]
    ours_hz = np.interp(shifted_s, ours["time_s"], ours["frequency_hz"])
    errors_hz = np.abs(ours_hz - hers["frequency_hz"].to_numpy())
    best = errors_hz.mean(axis=1).argmin()
    return {
        "mean_error_hz": errors_hz[best].mean(),
        f"within_{matching.within_hz:g}_hz": (errors_hz[best] <= matching.within_hz).mean(),
        "shift_ms": 1000 * shifts_s[best],
    }
