"""One note's place and its mirror image, with their odds and their errors."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import expit

from cetalab.das.extras.fit.abeam import Abeam, Stretch
from cetalab.das.extras.fit.arrivals import Arrivals
from cetalab.das.extras.fit.least_squares import Fit, best_first, in_blocks, median, robust_fit
from cetalab.das.extras.fit.posterior import Side, weigh_side
from cetalab.das.extras.fit.priors import Priors
from cetalab.das.extras.fit.regions import REGION
from cetalab.das.io.cable import Route
from cetalab.das.io.water import Water
from cetalab.das.positions import reasons
from cetalab.das.positions.grid_search import Grid

APEX_SHARE = 0.04  # of a note's width, beyond which from the apex a pick is on an arm
ARM_M = 150, 400  # the least and the most that this comes to
START_M = 1000  # to each side of the earliest picks, where the fits begin
SAME_NOTE_S = 1.0  # the median misfit within which a second cable heard the same note
ON_CABLE_M = 50  # a side whose best place is nearer to the cable has none of its own
# Of the log odds of a side, the share that is believed. At face value, simulated sides were wrong
# more often than their odds allowed.
BELIEVED = 0.8
SOLUTION = ["x_m", "y_m", "var_x_m2", "cov_xy_m2", "var_y_m2"]
COLUMNS = [*SOLUTION, *(f"mirror_{name}" for name in SOLUTION)]
COLUMNS += ["probability", "uncertainty_m", "emitted_s", "scatter_s", "cables"]


def fit_position(
    picks: pd.DataFrame,
    route: Route,
    *,
    grid: Grid,
    priors: Priors,
    water: Water | None,
    others: Sequence[Arrivals],
) -> list[float] | str:
    """The ``COLUMNS`` of one note, or the reason why it has no place.

    ``others`` are notes on a second cable, of which one may be the same.
    """
    heard = Arrivals.of(picks, route, priors)
    stretch = Stretch(route, heard.distance_m)
    first_tenth_s = np.sort(heard.time_s)[(len(heard.time_s) - 1) // 10]
    earliest_m = heard.distance_m[heard.time_s <= first_tenth_s].mean()
    starts = [stretch.abeam(earliest_m, off_m).place for off_m in (-START_M, START_M)]
    fits = best_first([robust_fit(heard, start, grid, priors) for start in starts])

    apex_m, _ = stretch.beside(fits[0].place)
    if _on_shorter_arm(heard.distance_m - apex_m) < grid.picks_on_each_arm:
        return reasons.ONE_ARM.format(grid.picks_on_each_arm)

    n_cables = 1
    if same := _same_note(fits, others, grid.speed_m_s):
        n_cables = 2
        heard = heard.joined(same)
        fits = best_first([robust_fit(heard, fit.place, grid, priors) for fit in fits])

    blocks, own_sd_s = in_blocks(heard, fits, grid)
    firsts = _one_on_each_side(fits, stretch)
    sides = [weigh_side(blocks, own_sd_s, first, grid, priors) for first in firsts]
    sides.sort(key=lambda side: -side.log_evidence)
    if sides[1].off_m < ON_CABLE_M:
        # The other side has no best place of its own, so the plain reflection stands for it.
        along_m, left_m = stretch.beside(sides[0].place)
        image = stretch.abeam(along_m, -left_m)
        sides[1] = sides[1]._replace(place=image.place, covariance=sides[0].covariance)
    log_odds = BELIEVED * (sides[0].log_evidence - sides[1].log_evidence)
    if water is not None:
        is_sea = water(*np.array([side.place for side in sides]).T)
        if not is_sea.any():
            return reasons.ON_LAND
        if not is_sea.all():
            log_odds = np.inf
        if not is_sea[0]:
            sides.reverse()

    best, mirror = sides
    uncertainty_m = REGION * np.sqrt(np.linalg.eigvalsh(best.covariance).max())
    quality = [expit(log_odds), uncertainty_m, best.emitted_s, fits[0].scatter_s, n_cables]
    return [*_solution(best), *_solution(mirror), *quality]


def _on_shorter_arm(from_apex_m: np.ndarray) -> int:
    """How many picks it has. A wide note's first few hundred metres can bend by chance alone."""
    arm_m = np.clip(APEX_SHARE * np.ptp(from_apex_m), *ARM_M)
    return int(min((from_apex_m > arm_m).sum(), (from_apex_m < -arm_m).sum()))


def _one_on_each_side(fits: list[Fit], stretch: Stretch) -> list[Abeam]:
    """The better fit's place, and the other's if it is across the cable, or else the reflection."""
    (along_m, left_m), other = (stretch.beside(fit.place) for fit in fits)
    if left_m * other[1] >= 0 or abs(other[1]) < ON_CABLE_M:
        other = along_m, -left_m
    return [stretch.abeam(along_m, left_m), stretch.abeam(*other)]


def _solution(side: Side) -> list[float]:
    """The values of ``SOLUTION``."""
    (var_x, cov_xy), (_, var_y) = side.covariance
    return [*side.place, var_x, cov_xy, var_y]


def _same_note(fits: list[Fit], others: Sequence[Arrivals], speed_m_s: float) -> Arrivals | None:
    """That of the other cable's notes which either side's place explains, if one does."""
    misfits_s = [min(_misfit(fit, other, speed_m_s) for fit in fits) for other in others]
    if not others or min(misfits_s) >= SAME_NOTE_S:
        return None
    return others[int(np.argmin(misfits_s))]


def _misfit(fit: Fit, other: Arrivals, speed_m_s: float) -> float:
    range_m = other.ranges_m(fit.place, 0)
    return median(np.abs(other.time_s - fit.emitted_s - range_m / speed_m_s))
