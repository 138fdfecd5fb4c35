"""Compiled loops of the fit, whose arrays are too short for numpy's calls to pay."""

import numpy as np

from cetalab.compute.compilation import inner
from cetalab.das.extras.curves.kernels import solve


@inner
def fill_ranges(places: np.ndarray, channels: np.ndarray, depth_m: float, out: np.ndarray) -> None:
    """Over (place, channel), given rows of the channels' x, y and depth."""
    for place in range(len(places)):
        x_m = places[place, 0]
        y_m = places[place, 1]
        for i in range(channels.shape[1]):
            east_m = x_m - channels[0, i]
            north_m = y_m - channels[1, i]
            below_m = channels[2, i] - depth_m
            out[place, i] = np.sqrt(east_m * east_m + north_m * north_m + below_m * below_m + 1)


@inner
def step_towards_fit(
    now: np.ndarray,
    prior: np.ndarray,
    sd: np.ndarray,
    picks: tuple[np.ndarray, ...],
    speed_m_s: float,
    system: np.ndarray,
) -> float:
    """Move ``now`` by one round of Gauss-Newton, and return its full step in metres.

    ``system`` is room for the normal equations with their right side, and for one more row.
    """
    where, bands, range_m, residual_s, weight = picks
    n = len(now)
    slopes = system[n]
    for i in range(n):
        for j in range(n):
            system[i, j] = i == j
        system[i, n] = (prior[i] - now[i]) / sd[i]
    nearest_m = np.inf
    for pick in range(len(weight)):
        nearest_m = min(nearest_m, range_m[pick])
        for axis in range(2):
            slopes[axis] = sd[axis] * (now[axis] - where[pick, axis]) / range_m[pick] / speed_m_s
        slopes[2] = sd[2]
        slopes[3] = sd[3] * range_m[pick] / speed_m_s
        slopes[4] = sd[4] * bands[pick]
        slopes[n] = residual_s[pick]
        for i in range(n):
            weighted = weight[pick] * slopes[i]
            for j in range(n + 1):
                system[i, j] += weighted * slopes[j]
    solve(system[:n])
    moved_m = np.hypot(sd[0] * system[0, n], sd[1] * system[1, n])
    # Half the way to the cable at most, so that the fit keeps to its side.
    share = min(1, 0.5 * nearest_m / (moved_m + 1e-9))
    for i in range(n):
        now[i] += share * sd[i] * system[i, n]
    return moved_m
