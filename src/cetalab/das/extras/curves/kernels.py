"""Compiled loops of the search for arrival curves. Images are over (stretch of cable, tick)."""

from typing import NamedTuple

import numpy as np

from cetalab.compute.compilation import inner, kernel
from cetalab.compute.lanes import clipped_sum, larger_whole, load, repeated, store

SPEED_M_S = 1500.0  # of sound
CELL_S = 0.3  # the longest burst of picks that is one cell
TICK_S = 0.125  # between the columns of an image
NEAR_S = 0.3  # within which a cell lies on a curve
REACHES_S = 0.45, 0.4, 0.35, 0.3  # how far each round of refinement reaches for cells
PLACE_SD_M = 1500.0  # this prior and the next damp its steps
SPEED_SD = 0.02
DAMPING_SDS = PLACE_SD_M, PLACE_SD_M, 1.0, SPEED_SD  # of the four numbers of a guess
SCATTER_S = 0.15  # of cells about their curve
MARKED = 4  # ticks each side of a cell, which cover the longest reach
UNITS = 8  # to one of evidence: the scan counts it in 16 bits, to fit more into a vector
NOTHING = -(2**15)  # stands for no evidence there, so that a clipped sum cannot fall below it
TILE = 64  # ticks that the scan follows at once, which fit in the registers
LEVEL_S = 0.06  # within which two cells share an instant
LEVEL_M = 1500, 4000  # how far apart they must then be, to count towards a stripe
STRIPE_CELLS = 25  # the fewest in a stripe
GAP = 8.0  # a curve that loses this much evidence has left its note: 1.2 km of silence, end-on
ABEAM = 0.2  # what a cell counts for where the fibre should be deaf
SPARE_ROWS = 6  # in which `refine` works, each as long as the cable


class Terms(NamedTuple):
    """What a curve is judged by. The last is the evidence below which it is not refined."""

    nearest_s: np.ndarray
    route: np.ndarray
    worth: np.ndarray
    miss: np.ndarray
    chance: np.ndarray
    hopeless: float


@kernel
def cells(
    time_s: np.ndarray, stretch: np.ndarray, fewest: np.ndarray, until_s: float
) -> tuple[np.ndarray, np.ndarray]:
    """Of picks sorted by stretch and then time: the middle one of each burst, and those that wait.

    A pick after ``until_s`` begins no burst, but waits for those that follow it.
    """
    n = len(time_s)
    count = np.empty(n, np.int64)
    stop = 0
    for i in range(n):
        while stop < n and stretch[stop] == stretch[i] and time_s[stop] - time_s[i] <= CELL_S:
            stop += 1
        count[i] = stop - i
    is_middle = np.zeros(n, np.bool_)
    is_waiting = np.zeros(n, np.bool_)
    i = 0
    while i < n:
        is_waiting[i] = time_s[i] > until_s
        if is_waiting[i] or count[i] < fewest[stretch[i]]:
            i += 1
            continue
        fullest = i
        for j in range(i, i + count[i]):
            if count[j] > count[fullest]:
                fullest = j
        is_middle[fullest + count[fullest] // 2] = True
        i = fullest + count[fullest]
    return is_middle, is_waiting


def in_stripes(cell_s: np.ndarray, cell_m: np.ndarray) -> np.ndarray:
    """Which cells, sorted by time, share an instant with kilometres of cable, as no sound could."""
    starts = np.searchsorted(cell_s, cell_s - LEVEL_S)
    stops = np.searchsorted(cell_s, cell_s + LEVEL_S)
    n_level = np.append(0, np.cumsum(_has_far_partner(cell_m, starts, stops)))
    return n_level[stops] - n_level[starts] >= np.maximum(STRIPE_CELLS, 0.6 * (stops - starts))


@kernel
def _has_far_partner(cell_m: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    found = np.zeros(len(cell_m), np.bool_)
    for i in range(len(cell_m)):
        for j in range(starts[i], stops[i]):
            if LEVEL_M[0] < abs(cell_m[j] - cell_m[i]) < LEVEL_M[1]:
                found[i] = True
                break
    return found


@inner
def mark_nearest(nearest_s: np.ndarray, cell_s: np.ndarray, cell_at: np.ndarray) -> None:
    """Note each cell's time at the ticks round it that hold no nearer one."""
    for i in range(len(cell_s)):
        row = nearest_s[cell_at[i]]
        middle = int(cell_s[i] / TICK_S + 0.5)
        for tick in range(middle - MARKED, middle + MARKED + 1):
            if abs(cell_s[i] - tick * TICK_S) < abs(row[tick] - tick * TICK_S):
                row[tick] = cell_s[i]


@inner
def unmark(nearest_s: np.ndarray, cell_s: np.ndarray, cell_at: np.ndarray) -> None:
    for i in range(len(cell_s)):
        middle = int(cell_s[i] / TICK_S + 0.5)
        for tick in range(middle - MARKED, middle + MARKED + 1):
            nearest_s[cell_at[i], tick] = np.inf


@kernel
def closeness_image(nearest_s: np.ndarray) -> np.ndarray:
    image = np.empty_like(nearest_s)
    for at in range(image.shape[0]):
        for tick in range(image.shape[1]):
            image[at, tick] = _closeness(nearest_s[at, tick] - tick * TICK_S)
    return image


def scan(
    image: np.ndarray, route: np.ndarray, miss: np.ndarray, places: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Over (apex, tick of the first arrival): the best evidence of any range, and which that is."""
    n_stretches, n_ticks = image.shape
    delays = np.empty((*places.shape[:2], n_stretches), np.uint16)
    costs = np.zeros((*places.shape[:2], n_stretches + 1), np.int32)
    _delays_and_costs(route, miss, places, np.empty((2, n_stretches)), delays, costs)
    # Each tile is a small copy, so that every curve finds it in the processor's cache.
    tile = np.empty((n_stretches, TILE + int(delays.max(initial=0))), np.int16)
    firsts = range(0, n_ticks, TILE)
    score = np.full((len(firsts), len(places), TILE), NOTHING, np.int16)
    which = np.zeros_like(score)
    for number, first in enumerate(firsts):
        shown = image[:, first : first + tile.shape[1]]
        tile[:, : shown.shape[1]] = shown
        tile[:, shown.shape[1] :] = 0
        # A run of silent stretches only costs, so it is passed in one step.
        is_picked = shown.any(axis=1)
        edges = np.flatnonzero(np.append(is_picked, False) | np.append(False, is_picked))
        _scan_tile(tile, edges.astype(np.uint64), delays, costs, score[number], which[number])
    evidence = (np.hstack(list(score)) - np.float64(NOTHING)) / UNITS
    return evidence[:, :n_ticks], np.hstack(list(which))[:, :n_ticks]


@inner
def _delays_and_costs(
    route: np.ndarray,
    miss: np.ndarray,
    places: np.ndarray,
    spare: np.ndarray,
    delays: np.ndarray,
    costs: np.ndarray,
) -> None:
    """Over (apex, range, stretch): ticks after the first arrival, and what all before it cost."""
    range_m = spare[0]
    exposure = spare[1]
    for apex in range(len(places)):
        for k in range(places.shape[1]):
            nearest = _geometry(route, places[apex, k, 0], places[apex, k, 1], range_m, exposure)
            nearest_m = range_m[nearest]
            for at in range(len(miss)):
                delays[apex, k, at] = np.int32((range_m[at] - nearest_m) / SPEED_M_S / TICK_S + 0.5)
            total = 0
            for at in range(len(miss)):
                total += int(UNITS * miss[at] * exposure[at] + 0.5)
                costs[apex, k, at + 1] = total


@inner
def _scan_tile(
    tile: np.ndarray,
    edges: np.ndarray,
    delays: np.ndarray,
    costs: np.ndarray,
    score: np.ndarray,
    which: np.ndarray,
) -> None:
    """From each of the ``edges`` to the next is one stretch with cells, or several without."""
    width = np.uint64(tile.shape[1])
    for apex in range(len(delays)):
        for k in range(delays.shape[1]):
            running = repeated(np.int16(NOTHING), TILE)
            best = running
            for i in range(len(edges) - 1):
                at = edges[i]
                loss = max(costs[apex, k, at] - costs[apex, k, edges[i + 1]], NOTHING)
                gains = load(tile, at * width + delays[apex, k, at], TILE) + loss
                running = clipped_sum(running, gains)
                best = larger_whole(best, running)
            so_far = load(score, apex * TILE, TILE)
            k_where_better = ((so_far >= best) & k) ^ k
            store(which, apex * TILE, larger_whole(load(which, apex * TILE, TILE), k_where_better))
            store(score, apex * TILE, larger_whole(so_far, best))


def refine(guess: np.ndarray, terms: Terms) -> tuple[np.ndarray, int, int, float]:
    """Move ``guess`` (x, y, first arrival, slowness) onto the cells in ``nearest_s``.

    Returns the curve's times, and the first stretch, last stretch and evidence of its best part.
    """
    spare = np.empty((SPARE_ROWS, len(terms.miss)))
    first, last, evidence = _refine(guess, terms, spare, np.empty((5, 5)))
    return spare[0].copy(), first, last, evidence


def count_failing(guesses: np.ndarray, terms: Terms, needed: float) -> int:
    """How many of the guesses, from the first on, `refine` leaves without that evidence."""
    spare = np.empty((SPARE_ROWS, len(terms.miss)))
    return _count_failing(guesses, terms, needed, np.empty(4), spare, np.empty((5, 5)))


@inner
def _count_failing(
    guesses: np.ndarray,
    terms: Terms,
    needed: float,
    guess: np.ndarray,
    spare: np.ndarray,
    system: np.ndarray,
) -> int:
    for i in range(len(guesses)):
        for k in range(len(guess)):
            guess[k] = guesses[i, k]
        if _refine(guess, terms, spare, system)[2] >= needed:
            return i
    return len(guesses)


@inner
def _refine(
    guess: np.ndarray, terms: Terms, spare: np.ndarray, system: np.ndarray
) -> tuple[int, int, float]:
    """Leaves the curve's times in the first row of ``spare``."""
    nearest_s, route, worth, miss, chance, hopeless = terms
    time_s = spare[0]
    travel_s = spare[1]
    off_s = spare[2]
    gains = spare[3]
    range_m = spare[4]
    exposure = spare[5]
    slopes = system[4]  # the rows before it are the normal equations, each with its right side
    for round_ in range(len(REACHES_S) + 1):
        nearest = _geometry(route, guess[0], guess[1], range_m, exposure)
        nearest_m = range_m[nearest]
        for at in range(len(miss)):
            travel_s[at] = (range_m[at] - nearest_m) / SPEED_M_S
            time_s[at] = guess[2] + guess[3] * travel_s[at]
        first = 0
        last = 0
        start = 0
        running = 0.0
        evidence = 0.0
        peak = 0.0
        for at in range(len(miss)):
            tick = min(max(int(time_s[at] * (1 / TICK_S) + 0.5), 0), nearest_s.shape[1] - 1)
            off_s[at] = nearest_s[at, tick] - time_s[at]
        for at in range(len(miss)):
            gain = worth[at] * min(ABEAM + 2 * exposure[at], 1)
            # Even abeam, a stretch costs more than chance alone would gain there.
            cost = max(miss[at] * exposure[at], 1.5 * gain * chance[at])
            gains[at] = gain * _closeness(off_s[at]) - cost
        for at in range(len(miss)):
            running += gains[at]
            peak = max(peak, running)
            if running <= 0 or running < peak - GAP:
                running = 0.0
                peak = 0.0
                start = at + 1
            elif running > evidence and abs(off_s[at]) < NEAR_S:
                first = start
                last = at
                evidence = running
        if round_ == len(REACHES_S) or evidence < hopeless:
            break
        for i in range(4):
            for j in range(5):
                system[i, j] = 1 / DAMPING_SDS[i] ** 2 if i == j else 0
        system[3, 4] = (1 - guess[3]) / SPEED_SD**2
        for at in range(first, last + 1):
            if abs(off_s[at]) < REACHES_S[round_]:
                for axis in range(2):
                    towards = (guess[axis] - route[axis, at]) / range_m[at]
                    towards -= (guess[axis] - route[axis, nearest]) / range_m[nearest]
                    slopes[axis] = towards / SPEED_M_S
                slopes[2] = 1
                slopes[3] = travel_s[at]
                for i in range(4):
                    system[i, 4] += slopes[i] * off_s[at] / SCATTER_S**2
                    for j in range(4):
                        system[i, j] += slopes[i] * slopes[j] / SCATTER_S**2
        solve(system[:4])
        for i in range(4):
            guess[i] += system[i, 4]
    return first, last, evidence


@inner
def solve(system: np.ndarray) -> None:
    """Leave the solution in the last column. Normal equations need no pivoting.

    numba takes seconds to compile np.linalg.solve.
    """
    for pivot in range(len(system)):
        for row in range(len(system)):
            if row != pivot:
                factor = system[row, pivot] / system[pivot, pivot]
                for column in range(pivot, system.shape[1]):
                    system[row, column] -= factor * system[pivot, column]
    for row in range(len(system)):
        system[row, -1] /= system[row, row]


@inner
def _closeness(off_s: float) -> float:
    return max(0.0, 1 - (off_s * (1 / (1.3 * NEAR_S))) ** 4)


@inner
def _geometry(
    route: np.ndarray, x_m: float, y_m: float, range_m: np.ndarray, exposure: np.ndarray
) -> int:
    """Fill in each stretch's range and exposure, and return the nearest.

    Exposure is 0 where sound arrives side-on, and 1 where it arrives end-on.
    """
    x = route[0]
    y = route[1]
    depth = route[2]
    east = route[3]
    north = route[4]
    for at in range(len(x)):
        dx = x[at] - x_m
        dy = y[at] - y_m
        square = dx * dx + dy * dy + depth[at] * depth[at] + 1
        along = dx * east[at] + dy * north[at]
        range_m[at] = np.sqrt(square)
        exposure[at] = min(max((along * along / square - 0.3) * 2.5, 0.1), 1.0)
    nearest = 0
    nearest_m = range_m[0]
    for at in range(len(x)):
        if range_m[at] < nearest_m:
            nearest = at
            nearest_m = range_m[at]
    return nearest
