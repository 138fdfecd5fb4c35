"""A first place for a note, by robust least squares. It also shows which picks are strays."""

from typing import NamedTuple

import numpy as np

from cetalab.das.extras.fit.arrivals import Arrivals
from cetalab.das.extras.fit.kernels import step_towards_fit
from cetalab.das.extras.fit.priors import Priors
from cetalab.das.positions.grid_search import MAD_TO_SD, Grid

PLACE_SD_M = 20_000  # of the prior on the place, which says next to nothing
SLOWNESS_SD = 0.02  # as a share: wide, since here it stands for every delay that grows with range
LEAST_SCATTER_S = 0.04  # of the picks, however well they fit
USUAL_SD_S = 0.06  # of a block's own error, as in real marked arrivals
USUAL_WORTH = 2  # blocks; a note with few cannot show that it is more precise than is usual
TAIL = 2.4  # scatters, at which a pick's weight has fallen by half (Cauchy)
MOST_ROUNDS = 40  # of Gauss-Newton
SETTLED_M = 10  # a shorter step ends them


class Fit(NamedTuple):
    place: np.ndarray
    emitted_s: float
    residual_s: np.ndarray
    scatter_s: float


def robust_fit(heard: Arrivals, start: np.ndarray, grid: Grid, priors: Priors) -> Fit:
    """Gauss-Newton on x, y, emission, slowness and the delay of picks with few bands."""
    first_s = heard.time_s.min()
    block = heard.blocks()
    share = 1 / np.bincount(block)[block]
    prior = np.array([*start, 0, 1, priors.band_s])
    sd = np.array([PLACE_SD_M, PLACE_SD_M, 1e3, SLOWNESS_SD, priors.band_sd_s])
    now = prior.copy()
    time_s = heard.time_s - first_s
    system = np.empty((len(now) + 1, len(now) + 1))
    for round_ in range(MOST_ROUNDS):
        range_m = heard.ranges_m(now[:2], grid.source_depth_m)
        emitted_s, slowness, band_s = now[2:].tolist()
        residual_s = time_s - emitted_s - slowness / grid.speed_m_s * range_m - band_s * heard.bands
        if round_ == 0:
            now[2] = median(residual_s)
            residual_s -= now[2]
        scatter_s = max(MAD_TO_SD * median(np.abs(residual_s)), LEAST_SCATTER_S)
        weight = share * trust(residual_s, scatter_s) / scatter_s**2
        picks = heard.where, heard.bands, range_m, residual_s, weight
        if step_towards_fit(now, prior, sd, picks, float(grid.speed_m_s), system) < SETTLED_M:
            break
    return Fit(now[:2], first_s + now[2], residual_s, scatter_s)


def trust(residual_s: np.ndarray, scatter_s: float) -> np.ndarray:
    """Each pick's weight, from 1 on the curve to 0 far off it."""
    return 1 / (1 + (residual_s / (TAIL * scatter_s)) ** 2)


def best_first(fits: list[Fit]) -> list[Fit]:
    """In order of how well they fit, with heavy tails and the least of their scatters."""
    scatter_s = min(fit.scatter_s for fit in fits)
    return sorted(fits, key=lambda fit: -np.log(trust(fit.residual_s, scatter_s)).sum())


def in_blocks(heard: Arrivals, fits: list[Fit], grid: Grid) -> tuple[Arrivals, np.ndarray]:
    """One arrival for each block of cable, and the standard deviation of its own error.

    ``fits`` are those of the two sides, the better first. A pick is a stray only if both say so.
    """
    best = fits[0]
    weight = np.max([trust(fit.residual_s, best.scatter_s) for fit in fits], axis=0)
    block = heard.blocks()
    total = np.bincount(block, weight)
    block_weight = total / np.bincount(block)

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(block, weight * values) / total

    def travel_s(arrivals: Arrivals) -> np.ndarray:
        return arrivals.ranges_m(best.place, grid.source_depth_m) / grid.speed_m_s

    where = np.column_stack([mean(axis) for axis in heard.where.T])
    blocks = Arrivals(where, mean(heard.distance_m), mean(heard.time_s), mean(heard.bands))
    # Near the apex the curve bends within a block, so its mean time is not that of its middle.
    bend_s = mean(travel_s(heard)) - travel_s(blocks)
    blocks = blocks._replace(time_s=blocks.time_s - bend_s)

    # What neighbouring blocks share drops out of the steps between them.
    squares = np.diff(mean(best.residual_s)) ** 2 / (1 / block_weight[1:] + 1 / block_weight[:-1])
    variance = (squares.sum() + USUAL_WORTH * USUAL_SD_S**2) / (len(squares) + USUAL_WORTH)
    return blocks, np.sqrt(variance / block_weight)


def median(values: np.ndarray) -> float:
    """As np.median, which takes several times as long on so few values."""
    ordered = np.sort(values)
    n = len(values)
    return float(ordered[(n - 1) // 2] + ordered[n // 2]) / 2
