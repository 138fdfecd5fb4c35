"""How far each position lies from a place that is known."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from cetalab.das.extras.fit.regions import REGION, covariances, squared_sds
from cetalab.das.io.cable import SIDES, route_at
from cetalab.das.io.stored_picks import Picks
from cetalab.das.notes.accuracy import MATCHING, Matching
from cetalab.das.picking.pick_table import each_note, times_and_distances

SPEED_M_S = 1500  # of sound, which need only be near enough to tell one note from the next
LONGEST_TRAVEL_S = 30  # from the whale to the nearest channel that hears it
SURE = 0.99  # a side with a higher probability counts as stated
TIE = 1e-3  # within which the two sides are equally good


def position_errors(
    located: pd.DataFrame,
    picks: Picks,
    cable: pd.DataFrame,
    known: pd.DataFrame | None,
    matching: Matching = MATCHING,
) -> pd.DataFrame:
    """Add the known place that explains each note's arrivals, and its distance.

    Parameters
    ----------
    located
        From `locate`, by either method.
    picks, cable
        Those that were located.
    known
        Places with ``emitted_s``, ``x_m`` and ``y_m``. With None, nothing is added.
    matching
        A note's arrivals must lie within twice its ``near_s`` of the known place's, on average.

    Returns
    -------
    known_x_m, known_y_m
        NaN, as the other new columns are, if no known place explains the note.
    error_m
        To the nearer of the two mirror positions, since one cable seldom tells them apart.
    right_side
        1 if that was the likelier one, 0 if it was not, and 0.5 for a tie.
    in_region
        Whether either side's 95% region holds the known place. The grid search has no regions.
    """
    if known is None:
        return located
    matched = _known_places(located["note"], picks, cable, known, 2 * matching.near_s)
    offsets = [matched - located[[f"{side}x_m", f"{side}y_m"]].to_numpy() for side in SIDES]
    best_m = np.hypot(*offsets[0].T)
    mirror_m = np.hypot(*offsets[1].T)
    is_unknown = np.isnan(best_m)
    if "probability" in located:
        is_tie = np.isclose(located["probability"], 0.5, atol=TIE)
        squared = [
            squared_sds(offset, covariances(located, side))
            for offset, side in zip(offsets, SIDES, strict=True)
        ]
        is_inside = np.fmin(*squared) <= REGION**2
        located = located.assign(in_region=np.where(is_unknown, np.nan, is_inside))
    else:
        is_tie = np.isclose(located["mirror_score"] / located["score"], 1, atol=TIE)
    is_mirror_nearer = mirror_m < best_m
    return located.assign(
        known_x_m=matched[:, 0],
        known_y_m=matched[:, 1],
        error_m=np.fmin(best_m, mirror_m),
        right_side=np.select([is_unknown, is_tie], [np.nan, 0.5], ~is_mirror_nearer),
    )


def error_summary(methods: Mapping[str, pd.DataFrame]) -> pd.DataFrame | None:
    """A row for each table of `position_errors`, or None if none was given known places.

    It has the ``notes`` whose place is known, their ``median_error_m``, and the means of
    ``in_region`` and ``right_side``. So that a vague fit cannot look good, there follow the
    ``median_uncertainty_m``, the ``sure_sides`` with a probability above 0.99, and the
    ``sure_but_wrong`` among them.
    """
    rows = {}
    for name, located in methods.items():
        if "error_m" in located:
            error_m = located["error_m"]
            shares = located.filter(["in_region", "right_side"]).mean().to_dict()
            rows[name] = {"notes": error_m.count(), "median_error_m": error_m.median(), **shares}
            if "uncertainty_m" in located:
                rows[name] |= _claims(located[error_m.notna()])
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("method") if rows else None


def _claims(located: pd.DataFrame) -> dict[str, float]:
    is_sure = located["probability"] > SURE
    return {
        "median_uncertainty_m": located["uncertainty_m"].median(),
        "sure_sides": is_sure.sum(),
        "sure_but_wrong": (located["right_side"][is_sure] == 0).sum(),
    }


def _known_places(
    notes: pd.Series,
    picks: Picks,
    cable: pd.DataFrame,
    known: pd.DataFrame,
    most_misfit_s: float,
) -> np.ndarray:
    known = known.sort_values("emitted_s")
    emitted_s = known["emitted_s"].to_numpy()
    places = known[["x_m", "y_m"]].to_numpy()
    matched = np.full((len(notes), 2), np.nan)
    rows_of = notes.groupby(notes.to_numpy()).indices
    for note, own in each_note(picks, notes):
        t, d = times_and_distances(own)
        some = slice(*np.searchsorted(emitted_s, [t.min() - LONGEST_TRAVEL_S, t.min() + 1]))
        range_m = np.linalg.norm(places[some, None] - route_at(cable, d)[:, :2], axis=2)
        misfit_s = np.nanmean(np.abs(t - emitted_s[some, None] - range_m / SPEED_M_S), axis=1)
        if len(misfit_s) and misfit_s.min() < most_misfit_s:
            matched[rows_of[note]] = places[some][misfit_s.argmin()]
    return matched
