"""Notes among crossing arrivals: take the likeliest arrival curve, remove it, and look again.

A curve is the time that sound takes from one place to each channel. It gains by every stretch of
cable that was picked on it, the more so where picks are rare, and loses by every stretch that was
not, except abeam of the place, where a fibre is deaf. Only its best unbroken part counts, so one
score serves notes that are narrow, wide or one-armed, and a curve ends at a long silence.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.ndimage import maximum_filter, uniform_filter1d
from scipy.stats import poisson

from cetalab.das import curve_kernels as kernels
from cetalab.das.cable import positions
from cetalab.das.clustering import NONE
from cetalab.das.curve_kernels import CELL_S, NEAR_S, SPEED_M_S, TICK_S
from cetalab.errors import InputError
from cetalab.parallel import thread_map

STRETCH_M, CELL_SHARE = 100.0, 0.12  # a cell is a burst of picks on this share of a stretch
APEX_STEP_M, BEYOND_M = 300, 6000
RANGES_M = [200, 600, 1100, 1700, 2400, 3300, 4400, 5700, 7300, 9300, 12_000, 16_000]
HEARD, RAREST = 0.5, 0.03  # chances of a cell on a note, and off one at the least
EVIDENCE = 15.0  # the log likelihood ratio that a note needs; about log(curves tried)
TAKEN_S, ECHO_S, MARGIN_M = 0.5, 1.0, 1000
FLAT_S, ALONG_SHARE, CROSSING_M = 0.25, 0.7, 2000
STEP_S, CONTEXT_S, LONGEST_M = 120, 10, 1e6


class Curve(NamedTuple):
    time_s: np.ndarray  # at each stretch of cable
    heard: slice  # the stretches of its best part
    cells: np.ndarray  # that lie on that part
    used: np.ndarray  # those, and their echoes


@dataclass(frozen=True)
class Stretches:
    """The cable in equal lengths of whole channels, about 100 m each."""

    middle_m: np.ndarray
    width_m: float
    channels_each: int
    route: np.ndarray  # x, y, depth, and the x and y of the cable's direction
    places: np.ndarray  # to try, over (apex, range, x and y)

    def count(self, length_m: float) -> int:
        return max(1, round(length_m / self.width_m))


def notes_on_curves(picks: pd.DataFrame, cable: pd.DataFrame | None = None) -> np.ndarray:
    """Each pick's note, or -1. Notes are numbered in order of their first pick."""
    order = np.argsort(picks["time_s"].to_numpy(), kind="stable")
    t, d = picks[["time_s", "distance_m"]].to_numpy(float)[order].T
    note, misfit = np.full(len(t), NONE), np.full(len(t), TAKEN_S)
    if len(channels := np.unique(d)) < 5:
        return note
    t, stretches = t - t[0], _stretches(channels, cable)
    cell_s, cell_at = _cells(t, d, stretches)
    is_stripe = kernels.in_stripes(cell_s, stretches.middle_m[cell_at])
    before, after = np.searchsorted(cell_s[is_stripe], [t - 0.03, t + 0.03])
    misfit[before < after] = 0  # no curve can be nearer, so these picks stay without a note
    for number, curve in _numbered_curves(cell_s[~is_stripe], cell_at[~is_stripe], stretches):
        heard_s, heard_m = curve.time_s[curve.heard], stretches.middle_m[curve.heard]
        rows = np.arange(*np.searchsorted(t, [heard_s.min() - 2, heard_s.max() + 2]))
        rows = rows[(d[rows] >= heard_m[0] - MARGIN_M) & (d[rows] <= heard_m[-1] + MARGIN_M)]
        off_s = np.abs(t[rows] - np.interp(d[rows], stretches.middle_m, curve.time_s))
        is_nearer = off_s < misfit[rows]
        note[rows[is_nearer]], misfit[rows[is_nearer]] = number, off_s[is_nearer]
    numbered = np.full(len(t), NONE)
    numbered[order[note != NONE]] = pd.factorize(note[note != NONE])[0]
    return numbered


def _stretches(channels_m: np.ndarray, cable: pd.DataFrame | None) -> Stretches:
    if (length_m := np.ptp(channels_m)) > LONGEST_M:
        raise InputError(f"The picks span {length_m:,.0f} m; the limit is {LONGEST_M:,.0f} m.")
    spacing_m = np.quantile(np.diff(channels_m), 0.1)
    each = max(1, round(STRETCH_M / spacing_m))
    width_m = each * spacing_m
    n = max(2, int((length_m + spacing_m / 2) / width_m) + 1)
    middle_m = channels_m[0] - spacing_m / 2 + width_m * (np.arange(n) + 0.5)
    where = _laid_out(middle_m, cable)
    flat = where[:, 0] + 1j * where[:, 1]
    along = uniform_filter1d(np.gradient(flat), max(1, round(2000 / width_m)))
    along = np.exp(1j * np.angle(along))
    # Places lie abeam of the cable, and of a line past each end. Only a bend gives it two sides.
    at_m = np.arange(-BEYOND_M, length_m + BEYOND_M, APEX_STEP_M)
    nearest = np.round(at_m / width_m).astype(int).clip(0, n - 1)
    apex = flat[nearest] + along[nearest] * (at_m - nearest * width_m)
    ranges = np.outer([1] if cable is None else [1, -1], RANGES_M).ravel()
    places = apex[:, None] + 1j * along[nearest, None] * ranges
    route = np.column_stack([where, along.real, along.imag])
    return Stretches(middle_m, width_m, each, route, np.stack([places.real, places.imag], -1))


def _laid_out(distance_m: np.ndarray, cable: pd.DataFrame | None) -> np.ndarray:
    """x, y and depth; straight on wherever the route is not known."""
    if cable is None:
        return np.outer(distance_m, [1, 0, 0])
    low, high = cable["distance_m"].min(), cable["distance_m"].max()
    inside = distance_m.clip(low, high)
    ahead, behind = (positions(cable, (inside + step).clip(low, high)) for step in (100, -100))
    beyond = (distance_m - inside)[:, None] / 100
    return positions(cable, inside) + (ahead - behind) * [1, 1, 0] * beyond


def _cells(t: np.ndarray, d: np.ndarray, stretches: Stretches) -> tuple[np.ndarray, np.ndarray]:
    """Bursts of picks that are too full to be common by chance, in order of time."""
    at = np.round((d - stretches.middle_m[0]) / stretches.width_m).astype(np.int64)
    at = at.clip(0, len(stretches.middle_m) - 1)
    by_chance = np.bincount(at) * CELL_S / max(t[-1], 60) + 1e-9
    fewest = np.maximum(
        round(CELL_SHARE * stretches.channels_each), poisson.isf(0.2, by_chance) + 1
    )
    order = np.argsort(at, kind="stable")
    cell_s, cell_at = kernels.cells(t[order], at[order], fewest)
    order = np.argsort(cell_s, kind="stable")
    return cell_s[order], cell_at[order]


def _numbered_curves(
    cell_s: np.ndarray, cell_at: np.ndarray, stretches: Stretches
) -> Iterator[tuple[int, Curve]]:
    """Every curve with its note, two minutes at a time. A part that lies along a note joins it."""
    reach_s = np.ptp(stretches.middle_m) / SPEED_M_S + CONTEXT_S
    is_free, n_notes = np.ones(len(cell_s), bool), 0
    recent: list[tuple[int, Curve]] = []
    for from_s in np.unique(cell_s // STEP_S) * STEP_S:
        rows = np.arange(*np.searchsorted(cell_s, [from_s - CONTEXT_S, from_s + STEP_S + reach_s]))
        rows = rows[is_free[rows]]
        recent = [(n, curve) for n, curve in recent if curve.time_s.max() > from_s - CONTEXT_S]
        for curve in _search(cell_s[rows], cell_at[rows], stretches) if len(rows) else []:
            heard_s, own = curve.time_s[curve.heard], rows[curve.cells]
            if heard_s.min() >= from_s + STEP_S:  # the next step sees more of it
                continue
            is_free[rows[curve.used]] = False
            if np.ptp(np.quantile(cell_s[own], [0.1, 0.9])) < FLAT_S:
                continue
            parents = [
                number
                for number, other in recent
                if _is_on(cell_s[own] - other.time_s[cell_at[own]]).mean() >= ALONG_SHARE
                or _runs_on(other, curve, stretches.count(MARGIN_M))
            ]
            recent.append((parents[0] if parents else n_notes, curve))
            n_notes += not parents
            yield recent[-1]


def _runs_on(parent: Curve, part: Curve, margin: int) -> bool:
    """Whether ``part`` is an arm that begins where one of ``parent`` ends, as after a bend."""
    first = part.heard.start + int(part.time_s[part.heard].argmin())
    for end, outward in [(parent.heard.start, -1), (parent.heard.stop - 1, 1)]:
        behind = first - part.heard.start if outward > 0 else part.heard.stop - 1 - first
        is_rising = parent.time_s[end] > parent.time_s[parent.heard].min() + ECHO_S
        if behind < 3 and is_rising and abs(first - end) <= 2 * margin:
            return bool(abs(part.time_s[first] - parent.time_s[first]) < ECHO_S)
    return False


def _is_on(late_s: np.ndarray) -> np.ndarray:
    return (late_s > -TAKEN_S) & (late_s < ECHO_S)


def _is_crossing(time_s: np.ndarray, first: int, last: int, image: np.ndarray, reach: int) -> bool:
    """Whether both arms run on through the apex to earlier times, so are two notes' halves."""
    apex = first + int(time_s[first : last + 1].argmin())
    if min(apex - first, last - apex) < reach // 2:
        return False
    at = (apex + np.outer([-1, 1], np.arange(reach // 3, reach + 1))).clip(0, len(image) - 1)
    ticks = np.round((2 * time_s[apex] - time_s[at]) / TICK_S).astype(int)
    is_picked = image[at, ticks.clip(0, image.shape[1] - 1)] > 0
    return bool(is_picked.mean(axis=1).min() > 0.5)


def _search(cell_s: np.ndarray, cell_at: np.ndarray, stretches: Stretches) -> Iterator[Curve]:
    """Each curve that has enough evidence, best first."""
    start_s, route = cell_s[0] - 2, stretches.route
    cell_s = cell_s - start_s
    rate = np.bincount(cell_at, minlength=len(route)) / max(cell_s[-1], 60)
    rate = np.maximum(rate, uniform_filter1d(rate, stretches.count(1000)))
    chance = (2 * NEAR_S * rate).clip(RAREST, 0.9 * HEARD)
    miss = np.log((1 - chance) / (1 - HEARD))
    worth = np.log(HEARD / chance) + miss
    ticks = (cell_s / TICK_S).astype(int)
    image = np.zeros((len(route), ticks[-1] + round(2 / TICK_S)), np.int16)
    kernels.paint(image, cell_s, cell_at, worth)
    held_s = np.full(image.shape, np.inf)
    held_s[cell_at, ticks] = cell_s

    parts = np.array_split(stretches.places, 4)
    scans = thread_map(lambda places: kernels.scan(image, route, miss, places), parts)
    score, which = map(np.concatenate, zip(*scans, strict=True))
    peaks = np.argwhere((score > 0.6 * EVIDENCE) & (score == maximum_filter(score, 3)))
    # Removing cells only lowers evidence, so a guess need be refined only when it comes to the top.
    queue = [
        (-1.3 * score[apex, tick], (*stretches.places[apex, which[apex, tick]], tick * TICK_S, 1.0))
        for apex, tick in peaks
    ]
    heapq.heapify(queue)
    is_free, margin = np.ones(len(cell_s), bool), stretches.count(MARGIN_M)
    while queue:
        guess = np.array(heapq.heappop(queue)[1])
        time_s, first, last, evidence = kernels.refine(guess, held_s, route, worth, miss, chance)
        if evidence < EVIDENCE:
            continue
        if queue and evidence < -queue[0][0]:
            heapq.heappush(queue, (-evidence, tuple(guess)))
            continue
        if _is_crossing(time_s, first, last, image, stretches.count(CROSSING_M)):
            continue
        late_s, outside = cell_s - time_s[cell_at], np.maximum(first - cell_at, cell_at - last)
        used = is_free & _is_on(late_s) & (outside <= margin)
        is_free &= ~used
        held_s[cell_at[used], ticks[used]] = np.inf
        cells = used & (late_s < TAKEN_S) & (outside <= 0)
        yield Curve(time_s + start_s, slice(first, last + 1), cells, used)
