"""From the picks of notes to a table of their places."""

import numpy as np
import pandas as pd

from cetalab.das import positioning
from cetalab.das.cable import check_cable, in_metres_of, with_degrees
from cetalab.das.clustering import NONE
from cetalab.das.grid_search import GRID, Grid, best_cells
from cetalab.das.notes import check_picks, describe_notes
from cetalab.das.positioning import Arrivals
from cetalab.das.water import Water
from cetalab.errors import InputError
from cetalab.parallel import with_progress

FARTHEST_S = 60  # between a note's arrivals on two cables


def locate(
    picks: pd.DataFrame,
    cable: pd.DataFrame,
    *,
    method: str = "fit",
    grid: Grid = GRID,
    water: Water | None = None,
    second: tuple[pd.DataFrame, pd.DataFrame] | None = None,
) -> pd.DataFrame:
    """A row for each ``note`` with five picks on each arm: its place, and that across the cable.

    Parameters
    ----------
    method
        "fit" gives each side its covariance, the ``probability`` of the first, and the long
        half-axis of its 95% region as ``uncertainty_m``. Of ``grid`` it takes speed and depth.

        "paper" gives the best cells of `score_map`. ``passes`` is the paper's gate: the note is
        in a ``song`` of steady apex, and its best cells are compact (``spread_m``) and not
        ``on_edge``. ``bend_m`` is how far the picked channels stray from a straight line.
    second
        The picks of notes on another cable, on the same clock, and its route. A note that both
        heard is fitted to both, which settles its side.
    """
    if method not in ("fit", "paper") or (method == "paper" and second):
        raise InputError(f"method must be 'fit' or, with one cable, 'paper'; not {method!r}.")
    picks, cable = _on_route(picks, cable)
    if method == "paper":
        located = best_cells(picks, cable, describe_notes(picks), grid, water)
    else:
        located = _fitted(picks, cable, grid, water, _heard_on(*second, cable) if second else [])
    return with_degrees(located.reset_index(drop=True), cable)


def _on_route(picks: pd.DataFrame, cable: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    check_picks(picks, "note")
    check_cable(cable)
    cable, in_notes = cable.sort_values("distance_m"), picks[picks["note"] != NONE]
    picks = in_notes[in_notes["distance_m"].between(*cable["distance_m"].iloc[[0, -1]])]
    if len(in_notes) and picks.empty:
        raise InputError(
            f"The notes lie from {in_notes['distance_m'].min():g} to "
            f"{in_notes['distance_m'].max():g} m along the fibre, but the cable's table covers "
            f"{cable['distance_m'].min():g} to {cable['distance_m'].max():g} m."
        )
    return picks.filter(["note", "time_s", "distance_m", "n_bands", "time_T_s"]), cable


def _heard_on(picks: pd.DataFrame, other: pd.DataFrame, cable: pd.DataFrame) -> list[Arrivals]:
    """The other cable's notes in order of time, in the metres of ``cable``."""
    picks, other = _on_route(picks, in_metres_of(cable, other))
    notes = [Arrivals.of(own, other) for _, own in picks.groupby("note")]
    return sorted(notes, key=lambda note: note.time_s.min())


def _fitted(
    picks: pd.DataFrame,
    cable: pd.DataFrame,
    grid: Grid,
    water: Water | None,
    others: list[Arrivals],
) -> pd.DataFrame:
    groups, firsts_s = picks.groupby("note"), [note.time_s.min() for note in others]
    sizes = groups.size()

    def row(note: int) -> list[float] | None:
        own = groups.get_group(note)
        near = np.searchsorted(firsts_s, own["time_s"].min() + np.array([-1, 1]) * FARTHEST_S)
        values = positioning.position(
            own,
            cable,
            speed_m_s=grid.speed_m_s,
            depth_m=grid.source_depth_m,
            water=water,
            others=others[slice(*near)],
        )
        return values and [note, *values]

    large = list(sizes.index[sizes >= 2 * positioning.ON_EACH_ARM])
    rows = [
        values for values in map(row, with_progress(large, len(large), label="    notes")) if values
    ]
    located = pd.DataFrame(rows, columns=["note", *positioning.COLUMNS], dtype=float)
    return located.astype({"note": int, "cables": int})
