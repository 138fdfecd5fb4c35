"""The paper's last step from picks to notes: a hyperbola through each box."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from cetalab.das.io.stored_picks import Picks, StoredPicks, as_stored, column_for
from cetalab.das.notes.clustering import BOX, CLUSTERING, USED, Clustering, is_in_stripe
from cetalab.das.notes.hyperbola import FITTING, Fitting, Hyperbola, fit_hyperbola
from cetalab.das.picking.pick_table import NONE, renumbered, times_and_distances


def fit_boxes(
    picks: Picks,
    boxes: pd.DataFrame,
    settings: Clustering = CLUSTERING,
    fitting: Fitting = FITTING,
) -> tuple[Any, pd.DataFrame]:
    """Make a note of each box: `fit_hyperbola` to its picks, and take every pick on that curve.

    As in the code of Diego-Tortosa et al. (2026), a later box wins a pick that lies in two, and an
    earlier note wins one that lies on two curves.

    Parameters
    ----------
    boxes
        From `merge_boxes`.
    settings
        The smallest box, and how far beyond its box a note takes picks.
    fitting
        The weights of the fit, and how near a pick must lie to be on the curve.

    Returns
    -------
    note
        The number of each pick's note, or -1, as a column for ``picks.assign``.
    fits
        A row for each note, with its ``d0_m``, ``t0_s``, ``v_app_m_s``, ``rmse_s`` and ``r2``.
    """
    stored = as_stored(picks)
    extents = boxes[BOX].to_numpy(float)
    fits = dict(sorted(_hyperbolas(stored, extents, settings, fitting)))
    curves = list(fits.values())
    reaches = np.empty((len(curves), len(BOX)))
    for reach, (number, fit) in zip(reaches, fits.items(), strict=True):
        ends_m = extents[number, 2:] + [-settings.margin_m, settings.margin_m]
        last_s = fit.time_s(ends_m).max()
        reach[:] = fit.t0_s - fitting.tolerance_s, last_s + fitting.tolerance_s, *ends_m
    has_picks = np.zeros(len(curves), bool)

    def on_curves(piece: pd.DataFrame) -> np.ndarray:
        order = np.argsort(piece["time_s"].to_numpy(), kind="stable")
        t, d = np.ascontiguousarray(times_and_distances(piece)[:, order])
        curve = np.full(len(t), NONE)
        for number in _overlapping(reaches, t):
            near = _within(t, d, reaches[number])
            is_on_curve = np.abs(t[near] - curves[number].time_s(d[near])) <= fitting.tolerance_s
            taken = near[is_on_curve & (curve[near] == NONE)]
            curve[taken] = number
            has_picks[number] |= len(taken) > 0
        return curve[np.argsort(order)]

    found = stored.new_column("note", map(on_curves, stored.pieces(USED)))
    table = pd.DataFrame(curves, columns=Hyperbola._fields, dtype=float)[has_picks]
    note = renumbered(found, np.cumsum(has_picks) - 1)
    return column_for(picks, note), table.reset_index(drop=True).rename_axis("note")


def _hyperbolas(
    picks: StoredPicks, boxes: np.ndarray, settings: Clustering, fitting: Fitting
) -> Iterator[tuple[int, Hyperbola]]:
    """The number of each box that is large enough, with the fit to its picks if they have one."""
    first_s, last_s, near_m, far_m = boxes.T
    is_large = (last_s - first_s >= settings.shortest_s) & (far_m - near_m >= settings.narrowest_m)
    is_large |= not settings.size_rule
    piece_of = np.searchsorted(picks.spans_s[:, 1], first_s)
    for piece in np.unique(piece_of[is_large]):
        numbers = np.flatnonzero(is_large & (piece_of == piece))
        then = picks.between(first_s[numbers].min(), last_s[numbers].max(), USED)
        then = then[~is_in_stripe(then)].sort_values("time_s", kind="stable")
        t, d = times_and_distances(then)
        owner = np.full(len(t), NONE)
        for number in _overlapping(boxes, t):
            owner[_within(t, d, boxes[number])] = number
        for number in numbers.tolist():
            boxed = _within(t, d, boxes[number])
            boxed = boxed[owner[boxed] == number]
            if fit := fit_hyperbola(t[boxed], d[boxed], fitting):
                yield number, fit


def _overlapping(boxes: np.ndarray, t: np.ndarray) -> np.ndarray:
    """The numbers of the boxes that reach into these times."""
    from_s = t.min(initial=np.inf)
    to_s = t.max(initial=-np.inf)
    return np.flatnonzero((boxes[:, 0] <= to_s) & (boxes[:, 1] >= from_s))


def _within(t: np.ndarray, d: np.ndarray, box: np.ndarray) -> np.ndarray:
    """The rows that lie in a box, of picks in order of time."""
    first_s, last_s, near_m, far_m = box
    rows = np.arange(np.searchsorted(t, first_s), np.searchsorted(t, last_s, "right"))
    return rows[(d[rows] >= near_m) & (d[rows] <= far_m)]
