"""Notes among crossing arrivals: search a record for curves, and join the parts of each note."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from cetalab.das.extras.curves.cells import CELL_SHARE, Cells, Census, in_order
from cetalab.das.extras.curves.kernels import SPEED_M_S
from cetalab.das.extras.curves.parts import Part, belongs_to, has_two_arms, unspliced
from cetalab.das.extras.curves.repeats import patterns, repeats
from cetalab.das.extras.curves.search import CURVES, MARGIN_M, Curve, Curves, Search
from cetalab.das.extras.curves.stretches import FEWEST_CHANNELS, STRETCH_M, Stretches, layouts
from cetalab.das.io.stored_picks import Picks, StoredPicks, as_stored, column_for
from cetalab.das.picking.pick_table import NONE

STRIPE_S = 0.25  # a curve whose cells all come within this time is a stripe
STEP_S = 120  # searched at once
CONTEXT_S = 10  # on each side of that
IN_STRIPE_S = 0.03  # within which a pick is part of a stripe's cell
SEARCHED = ["time_s", "distance_m", "gaps_before"]  # all that the search reads of the picks
AROUND_S = 2  # before and after a curve, within which its picks are sought

type Numbered = list[tuple[int, Part]]  # curves, each with its note


def notes_on_curves(
    picks: Picks, cable: pd.DataFrame | None = None, settings: Curves = CURVES
) -> Any:
    """Each pick's note or -1, as a column for ``picks.assign``. Notes count as they begin."""
    stored = as_stored(picks)
    layout_of = layouts(stored)
    n_layouts = max(layout_of.values(), default=0) + 1

    def layout_in(piece: pd.DataFrame) -> np.ndarray:
        if n_layouts == 1:
            return np.zeros(len(piece), int)
        return piece["gaps_before"].map(layout_of).fillna(0).to_numpy(int)

    def with_layout(layout: int) -> StoredPicks:
        return stored.pipe(lambda piece: piece[layout_in(piece) == layout], "gaps_before")

    def notes() -> Iterator[np.ndarray]:
        searches = [_notes_of_layout(with_layout(n), cable, settings) for n in range(n_layouts)]
        numbers = {NONE: NONE}
        for piece in stored.pieces(["time_s", "gaps_before"]):
            layout = layout_in(piece)
            note = np.full(len(piece), NONE)
            for n, search in enumerate(searches):
                own = next(search)
                note[layout == n] = np.where(own == NONE, NONE, own * n_layouts + n)
            order = np.argsort(piece["time_s"].to_numpy(), kind="stable")
            for met in pd.unique(note[order]).tolist():
                numbers.setdefault(met, len(numbers) - 1)
            distinct, which = np.unique(note, return_inverse=True)
            yield np.array([numbers[each] for each in distinct.tolist()], int)[which]

    return column_for(picks, stored.new_column("note", notes()))


def why_no_curves(picks: Picks) -> str:
    """What kept these picks, of which there are some, from giving any note."""
    stored = as_stored(picks)
    census = Census.of(stored)
    if (n_channels := len(census.channels_m)) < FEWEST_CHANNELS:
        return f"They lie on {n_channels} channel(s), and a curve needs {FEWEST_CHANNELS}."
    cells = Cells(stored, census, None)
    fewest = round(CELL_SHARE * cells.stretches.channels_each)
    sampled_s = census.sample[0]
    cells.read_to(sampled_s[-1])
    n_cells = (cells.time_s <= sampled_s[-1]).sum()
    if fewest <= 1 or n_cells > len(sampled_s) / (10 * fewest):
        return "No arrival curve of a short sound runs through them."
    return (
        f"Their channels seem to be {census.spacing_m:.3g} m apart, and few bursts have the "
        f"{fewest} picks in {STRETCH_M:g} m that a curve then needs. If only some channels were "
        "picked, round the distances to the spacing of those, or set method to paper."
    )


def _notes_of_layout(
    picks: StoredPicks, cable: pd.DataFrame | None, settings: Curves
) -> Iterator[np.ndarray]:
    """For each piece, its picks' notes. The search runs just far enough ahead of them."""
    census = Census.of(picks)
    if len(census.channels_m) < FEWEST_CHANNELS:
        yield from (np.full(len(piece), NONE) for piece in picks.pieces(["time_s"]))
        return
    cells = Cells(picks, census, cable)
    steps = _numbered_parts(cells, settings)
    lead_s = STEP_S + _across_s(cells.stretches)  # no curve begins so long before its step
    searched_to_s = -np.inf
    parts: Numbered = []
    for order, time_s, distance_m in in_order(picks):
        time_s = time_s - census.first_s
        note = np.full(len(order), NONE)
        if len(order):
            while searched_to_s < time_s[-1] + lead_s:
                searched_to_s, found = next(steps, (np.inf, []))
                parts += found
            note[order] = _nearest(time_s, distance_m, parts, cells, settings)
            passed_s = time_s[-1] - AROUND_S
            parts = [(n, part) for n, part in parts if part.time_s[part.heard].max() >= passed_s]
            cells.forget_before(passed_s)
        yield note


def _nearest(
    t: np.ndarray, d: np.ndarray, parts: Numbered, cells: Cells, settings: Curves
) -> np.ndarray:
    """For picks in order of time, the note of the nearest curve that is near enough."""
    stretches = cells.stretches
    note = np.full(len(t), NONE)
    misfit = np.full(len(t), settings.tolerance_s)
    stripes_s = cells.time_s[cells.is_stripe]
    before, after = np.searchsorted(stripes_s, [t - IN_STRIPE_S, t + IN_STRIPE_S])
    misfit[before < after] = 0  # no curve can be nearer, so these picks stay without a note
    for number, part in parts:
        heard_s = part.time_s[part.heard]
        near_m, far_m = _reach_m(part, stretches, settings)
        rows = np.arange(*np.searchsorted(t, [heard_s.min() - AROUND_S, heard_s.max() + AROUND_S]))
        rows = rows[(d[rows] >= near_m) & (d[rows] <= far_m)]
        off_s = np.abs(t[rows] - np.interp(d[rows], stretches.middle_m, part.time_s))
        is_nearer = off_s < misfit[rows]
        note[rows[is_nearer]] = number
        misfit[rows[is_nearer]] = off_s[is_nearer]
    return note


def _reach_m(part: Part, stretches: Stretches, settings: Curves) -> list[float]:
    """Between which distances it takes picks. Behind a lone arm they would make a false second."""
    is_long_arm = part.is_lone_arm and part.rise_s >= settings.lone_arm_s and not part.is_repeat
    reach_m = []
    for outward in (-1, 1):
        is_behind = is_long_arm and outward != part.outward
        margin_m = stretches.width_m / 2 if is_behind else MARGIN_M
        reach_m.append(stretches.middle_m[part.end(outward)] + outward * margin_m)
    return reach_m


def _across_s(stretches: Stretches) -> float:
    """Time enough for a note to pass along the whole cable."""
    return np.ptp(stretches.middle_m) / SPEED_M_S + CONTEXT_S


def _numbered_parts(cells: Cells, settings: Curves) -> Iterator[tuple[float, Numbered]]:
    """The end of each two minutes, and their curves. A part that belongs to a note joins it."""
    stretches = cells.stretches
    n_notes = 0
    recent: Numbered = []
    to_s = 0.0
    while (next_s := cells.next_s(to_s)) < np.inf:
        from_s = next_s // STEP_S * STEP_S
        to_s = from_s + STEP_S
        recent = [(n, part) for n, part in recent if part.time_s.max() > from_s - CONTEXT_S]
        found = list(_parts_between(cells, from_s, to_s, settings))
        others = [*(part for _, part in recent), *found]
        n_earlier = len(recent)
        for part in chain(*(unspliced(each, others, stretches, settings) for each in found)):
            parents = (n for n, other in recent if belongs_to(part, other, stretches, settings))
            number = next(parents, n_notes)
            if number == n_notes:
                is_scrap = part.is_lone_arm and part.rise_s < settings.lone_arm_s
                if is_scrap and not part.is_repeat:
                    continue
                n_notes += 1
            recent.append((number, part))
        yield to_s, recent[n_earlier:]


def _parts_between(cells: Cells, from_s: float, to_s: float, settings: Curves) -> Iterator[Part]:
    """The curves that begin by the end of that time, whose cells are then taken."""
    rows = cells.free_rows(from_s - CONTEXT_S, to_s + _across_s(cells.stretches))
    if not len(rows):
        return
    for curve in _search(cells.time_s[rows], cells.at[rows], cells.stretches, settings):
        if curve.time_s[curve.heard].min() >= to_s:  # the next step sees more of it
            continue
        cells.is_free[rows[curve.used]] = False
        own = rows[curve.cells]
        if len(own) and np.ptp(np.quantile(cells.time_s[own], [0.1, 0.9])) >= STRIPE_S:
            yield Part(curve.time_s, curve.heard, cells.time_s[own], cells.at[own], curve.is_repeat)


def _search(
    cell_s: np.ndarray, cell_at: np.ndarray, stretches: Stretches, settings: Curves
) -> Iterator[Curve]:
    """The notes of singers that repeat themselves, and then any other curves."""
    search = Search(cell_s, cell_at, stretches, settings)
    interval_s = settings.shortest_interval_s
    found = [(curve.time_s - search.start_s, curve.heard) for curve in search.best_first()]
    clear = [(time_s, heard) for time_s, heard in found if has_two_arms(time_s[heard])]
    known = list(patterns(clear, search.closeness, stretches.count(500), interval_s))
    search.release()
    for time_s, heard in repeats(known, search.closeness, search.chance, interval_s):
        yield search.take(time_s, heard)._replace(is_repeat=True)
    yield from search.best_first()
