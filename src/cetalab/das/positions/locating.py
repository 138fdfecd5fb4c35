"""From the picks of notes to a table of their places."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cetalab.compute.progress import with_progress
from cetalab.compute.threads import thread_map
from cetalab.das.calls import FIN_20HZ, Call
from cetalab.das.extras.fit import position
from cetalab.das.extras.fit.arrivals import OF_SWEEP, Arrivals
from cetalab.das.extras.fit.priors import Priors
from cetalab.das.io.cable import Route, check_cable, in_metres_of, with_degrees
from cetalab.das.io.stored_picks import Picks
from cetalab.das.io.water import Water
from cetalab.das.notes.description import describe_notes
from cetalab.das.notes.songs import Songs, drawn_out, link_songs
from cetalab.das.picking.pick_table import (
    NONE,
    check_picks,
    each_note,
    note_spans,
    of_notes,
    whole_notes,
)
from cetalab.das.positions import reasons
from cetalab.das.positions.grid_search import BEST_CELLS, GRID, Grid, best_cells, score_map
from cetalab.das.positions.reach import beyond_route, on_route, reach_of
from cetalab.errors import InputError

FARTHEST_S = 60  # between a note's arrivals on two cables
USED_COLUMNS = ["note", "time_s", "distance_m", "n_bands", "time_T_s", "time_T_dur_s"]
USED_COLUMNS += OF_SWEEP

type Heard = tuple[int, pd.DataFrame, list[Arrivals]]  # a note, its picks, and others' arrivals
type Reasons = dict[int, str]  # why a note has no place


def locate(
    picks: Picks,
    cable: pd.DataFrame,
    *,
    call: Call = FIN_20HZ,
    method: str = "fit",
    grid: Grid = GRID,
    water: Water | None = None,
    second: tuple[Picks, pd.DataFrame] | None = None,
    priors: Priors | None = None,
    songs: Songs | None = None,
) -> pd.DataFrame:
    """A row for each ``note`` with enough picks on each arm: its place, and that across the cable.

    ``attrs["notes"]`` counts the picks and notes that were left out; `locate_all` names the notes.

    Parameters
    ----------
    picks
        With ``note``, ``time_s`` and ``distance_m``: a DataFrame, or `StoredPicks` of any length.
    cable
        The route, as from `read_cable`.
    call
        That of the notes. It gives ``priors`` and ``songs``, unless you do.
    method
        "fit" is ours: t = emitted_s + range / speed + the delay of echoes, with errors that
        neighbouring channels share. It gives each side its covariance, the ``probability`` of the
        first, and the long half-axis of its 95% region as ``uncertainty_m``.
        "paper" is that of Diego-Tortosa et al. (2026): the `best_cells` of each
        `score_map`. A note ``passes`` their gate if it is in a ``song`` of steady apex, and its
        best cells are compact and not ``on_edge``.
    grid
        The places that the paper's method tries. Both take the speed of sound and the depth here.
    water
        A function that says which places are sea, as from `water_in` or `read_water_polygon`.
    second
        The picks of notes on another cable, on the same clock, and its route. A note that both
        heard is fitted to both, which settles its side.
    priors
        How far off the fit allows the depth, the speed and the route to be, and its echoes.
    songs
        What counts as a song, and as one note.
    """
    located, unlocated = locate_all(
        picks,
        cable,
        call=call,
        method=method,
        grid=grid,
        water=water,
        second=second,
        priors=priors,
        songs=songs,
    )
    located.attrs["notes"] = [*beyond_route(picks, cable), *why_unlocated(unlocated)]
    return located


def locate_all(
    picks: Picks,
    cable: pd.DataFrame,
    *,
    call: Call = FIN_20HZ,
    method: str = "fit",
    grid: Grid = GRID,
    water: Water | None = None,
    second: tuple[Picks, pd.DataFrame] | None = None,
    priors: Priors | None = None,
    songs: Songs | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """What `locate` gives, and for each other note the ``reason`` why it has no place."""
    if method not in ("fit", "paper") or (method == "paper" and second):
        raise InputError(f"method must be 'fit' or, with one cable, 'paper'; not {method!r}.")
    priors = priors or call.priors
    songs = songs or call.songs
    usable, cable = _on_route(picks, cable)
    counts = note_spans(picks)[["picks", "first_s"]]
    n_usable = note_spans(usable)["picks"].reindex(counts.index, fill_value=0)
    counts["picks_beyond_route"] = counts["picks"] - n_usable
    several = drawn_out(usable, songs)
    fewest = 2 * grid.picks_on_each_arm
    if method == "paper":
        usable = usable.pipe(lambda some: some[~some["note"].isin(several)])
        located, why_not = _searched(usable, cable, grid, water, songs)
    else:
        large = counts.index[n_usable >= fewest].difference(several)
        heard = _with_others(usable, large, second, cable, priors)
        notes = with_progress(heard, len(large), label="    notes")
        located, why_not = _fitted(notes, cable, grid, water, priors)

    reason = np.array([why_not.get(note) for note in counts.index], object)
    reason[n_usable.to_numpy() < fewest] = reasons.TOO_FEW.format(fewest)
    is_cut_short = counts["picks_beyond_route"].to_numpy() > 0
    reason[is_cut_short & (reason != reasons.ON_LAND)] = reasons.OFF_ROUTE
    reason[counts.index.isin(several)] = reasons.DRAWN_OUT
    counts["reason"] = pd.array(reason, dtype="str")
    unlocated = counts.drop(located["note"]).reset_index()
    located = with_degrees(located.sort_values("note", ignore_index=True), cable)
    if "note_name" in picks:
        parts = whole_notes(picks, ["note_name"])
        names = pd.concat(some.groupby("note")["note_name"].first() for some in parts)
        for table in (located, unlocated):
            table.insert(1, "note_name", table["note"].map(names))
    return located, unlocated


def why_nothing_to_locate(notes: pd.DataFrame, cable: pd.DataFrame | None) -> str:
    """Why these notes cannot go on to be located, or nothing if they can.

    With a route even no notes go on, so that the positions of an earlier run are replaced.
    """
    if cable is not None:
        return ""
    return "No notes." if notes.empty else "To locate the singers, give the route as cable."


def why_unlocated(unlocated: pd.DataFrame) -> list[str]:
    """A sentence for each reason in the second table of `locate_all`."""
    counts = unlocated["reason"].value_counts()
    return [f"No position for {n} note(s): {reason}" for reason, n in counts.items()]


def remarks_on_positions(
    located: pd.DataFrame, unlocated: pd.DataFrame, *, has_second_cable: bool = False
) -> list[str]:
    """Sentences on the two tables that `locate_all` gives: how many notes, and why not more."""
    remarks = [f"{len(located)} of {len(located) + len(unlocated)} notes are located."]
    remarks += why_unlocated(unlocated)
    if "on_edge" in located:
        remarks.append(f"{located['passes'].sum()} of the located notes pass the gate.")
        if n_on_edge := located["on_edge"].sum():
            remarks.append(f"{n_on_edge} lie on the edge of the grid, which may be too small.")
    if has_second_cable:
        n_twice = (located["cables"] == 2).sum()
        remarks.append(f"{n_twice} of the located notes were heard on the second cable too.")
    return remarks


def _on_route(picks: Picks, cable: pd.DataFrame) -> tuple[Picks, pd.DataFrame]:
    """The notes' picks that the route reaches, and the route in order."""
    check_picks(picks, "note")
    check_cable(cable)
    cable = cable.sort_values("distance_m")
    first_m, last_m = cable["distance_m"].iloc[[0, -1]]
    reach = reach_of(picks, cable)
    if reach.n_picks and reach.n_beyond == reach.n_picks:
        raise InputError(
            f"The notes lie from {reach.near_m:g} to {reach.far_m:g} m along the fibre, but the "
            f"cable's table covers {first_m:g} to {last_m:g} m."
        )
    return on_route(picks.pipe(lambda some: some.filter(USED_COLUMNS)), cable), cable


def _searched(
    picks: Picks, cable: pd.DataFrame, grid: Grid, water: Water | None, songs: Songs
) -> tuple[pd.DataFrame, Reasons]:
    """The paper's position of each note that has two arms, and whether it passes the gate."""
    notes = describe_notes(picks)
    notes["song"] = link_songs(notes, songs)
    on_shorter_arm = notes[["picks_before", "picks_beyond"]].min(axis=1)
    two_armed = notes.index[on_shorter_arm >= grid.picks_on_each_arm]

    def search(numbered: tuple[int, pd.DataFrame]) -> dict[str, float]:
        note, own = numbered
        scores = score_map(own, cable, grid=grid, water=water)
        return {"note": note, **best_cells(scores, own, cable)}

    searches = thread_map(search, each_note(picks, two_armed))
    rows = list(with_progress(searches, len(two_armed), label="    notes"))
    located = pd.DataFrame(rows, columns=["note", *BEST_CELLS], dtype=float).dropna(subset="x_m")
    located = located.astype({"note": int, "on_edge": bool})
    located = located.join(notes[["t0_s", "d0_m", "song"]], on="note")
    is_sharp = (located["spread_m"] <= grid.compact_m) & ~located["on_edge"]
    located["passes"] = is_sharp & (located["song"] != NONE)

    one_arm = reasons.ONE_ARM.format(grid.picks_on_each_arm)
    why_not = dict.fromkeys(notes.index.difference(two_armed), one_arm)
    why_not |= dict.fromkeys(notes.index[notes["d0_m"].isna()], reasons.NO_HYPERBOLA)
    why_not |= dict.fromkeys(two_armed.difference(located["note"]), reasons.ON_LAND)
    return located, why_not


def _with_others(
    picks: Picks,
    notes: pd.Index,
    second: tuple[Picks, pd.DataFrame] | None,
    cable: pd.DataFrame,
    priors: Priors,
) -> Iterator[Heard]:
    """Each of those notes, with what any second cable heard at about that time."""
    if second is None:
        yield from ((note, own, []) for note, own in each_note(picks, notes, USED_COLUMNS))
        return
    theirs, their_cable = _on_route(second[0], in_metres_of(cable, second[1]))
    route = Route.of(their_cable)
    spans = note_spans(theirs)
    for some in whole_notes(picks, USED_COLUMNS):
        from_s = some["time_s"].min() - 2 * FARTHEST_S
        to_s = some["time_s"].max() + 2 * FARTHEST_S
        then = of_notes(theirs, spans[spans["first_s"].between(from_s, to_s)])
        others = [Arrivals.of(own, route, priors) for _, own in then.groupby("note")]
        others.sort(key=lambda other: other.time_s.min())
        firsts_s = [other.time_s.min() for other in others]
        for note, own in some[some["note"].isin(notes)].groupby("note"):
            first_s = own["time_s"].min()
            near = slice(*np.searchsorted(firsts_s, [first_s - FARTHEST_S, first_s + FARTHEST_S]))
            yield note, own, others[near]


def _fitted(
    notes: Iterator[Heard], cable: pd.DataFrame, grid: Grid, water: Water | None, priors: Priors
) -> tuple[pd.DataFrame, Reasons]:
    """The notes' places, or the reason for each that has none."""
    rows = []
    why_not = {}
    route = Route.of(cable)
    for note, own, others in notes:
        outcome = position.fit_position(
            own, route, grid=grid, priors=priors, water=water, others=others
        )
        if isinstance(outcome, str):
            why_not[note] = outcome
        else:
            rows.append([note, *outcome])
    located = pd.DataFrame(rows, columns=["note", *position.COLUMNS], dtype=float)
    for name in ("note", "cables"):
        located[name] = located[name].astype(int)
    return located, why_not
