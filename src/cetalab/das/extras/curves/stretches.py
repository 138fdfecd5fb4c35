"""The cable in stretches of about 100 m, and the layouts of channels on it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.ndimage import uniform_filter1d

from cetalab.das.extras.curves.kernels import CELL_S
from cetalab.das.io.cable import route_at
from cetalab.das.io.stored_picks import StoredPicks
from cetalab.errors import InputError

STRETCH_M = 100.0  # about which a stretch is long
APEX_STEP_M = 300  # between the places along the cable that are tried
BEYOND_M = 6000  # how far past each end those reach
RANGES_M = [200, 600, 1100, 1700, 2400, 3300, 4400, 5700, 7300, 9300, 12_000, 16_000]
LONGEST_M = 1e6  # of cable, beyond which the distances are taken for a slip
FEWEST_CHANNELS = 5  # for a curve
OFF_GRID = 0.25  # of the spacing, beyond which a step is no whole number of channels


@dataclass(frozen=True)
class Stretches:
    """The cable in equal lengths of whole channels, about 100 m each."""

    middle_m: np.ndarray
    width_m: float
    channels_each: int
    route: np.ndarray  # rows of x, y, depth, and the x and y of the cable's direction
    places: np.ndarray  # to try, over (apex, range, x and y)

    def count(self, length_m: float) -> int:
        return max(1, round(length_m / self.width_m))

    def at(self, distance_m: np.ndarray) -> np.ndarray:
        """The stretch in which each distance lies."""
        at = np.round((distance_m - self.middle_m[0]) / self.width_m).astype(np.int64)
        return at.clip(0, len(self.middle_m) - 1)


def spacing_of(channels_m: np.ndarray) -> float:
    """From one channel to the next, given the sorted distances of those that have picks."""
    return float(np.quantile(np.diff(channels_m), 0.1))


def is_regular(channels_m: np.ndarray) -> bool:
    """Whether sorted distances are those of evenly spaced channels, rounded or not."""
    steps = np.diff(channels_m) / spacing_of(channels_m)
    are_whole = np.mean(np.abs(steps - steps.round()) <= OFF_GRID) >= 0.8
    are_neighbours = np.quantile(steps, 0.75) <= 2
    return bool(are_whole or are_neighbours)


def effective_spacing_m(
    channels_m: np.ndarray, time_s: np.ndarray, distance_m: np.ndarray
) -> float:
    """From one channel to the next or, off any grid, from one pick of a clear arrival to the next.

    Distances that were marked by eye, or worked out for each pick, differ by next to nothing.
    Taken for channels, they would be so many that no arrival could fill a share of them.
    """
    if is_regular(channels_m):
        return spacing_of(channels_m)
    bursts = pd.DataFrame({"when": time_s // CELL_S, "where": distance_m // STRETCH_M})
    sizes = bursts.groupby(["when", "where"])["when"].transform("size")
    return STRETCH_M / float(sizes.quantile(0.9, interpolation="lower"))


def layouts(picks: StoredPicks) -> dict[int, int]:
    """For each ``gaps_before``, the number of its set of channels, which any gap can change."""
    if "gaps_before" not in picks:
        return {}
    by_record: dict[int, np.ndarray] = {}
    for piece in picks.pieces(["gaps_before", "distance_m"]):
        for gaps, own_m in piece.groupby("gaps_before")["distance_m"]:
            by_record[gaps] = np.union1d(by_record.get(gaps, []), own_m)
    found: list[np.ndarray] = []
    numbers = {}
    for gaps, channels_m in sorted(by_record.items(), key=lambda item: (-len(item[1]), item[0])):
        fitting = (number for number, each in enumerate(found) if _fits(channels_m, each))
        numbers[gaps] = next(fitting, len(found))
        if numbers[gaps] == len(found):
            found.append(channels_m)
    return numbers


def _fits(channels_m: np.ndarray, layout_m: np.ndarray) -> bool:
    """Whether a record's channels lie neither between those of a fuller one nor further apart."""
    if len(channels_m) < FEWEST_CHANNELS:
        return True
    spacing_m = spacing_of(layout_m)
    own_m = spacing_of(channels_m)
    # Scattered picks of noise are far apart on any layout.
    is_unbroken = np.median(np.diff(channels_m)) < 1.1 * own_m
    is_coarser = is_unbroken and own_m > 1.5 * spacing_m
    return not is_coarser and spacing_of(np.union1d(channels_m, layout_m)) > 0.9 * spacing_m


def divide(channels_m: np.ndarray, spacing_m: float, cable: pd.DataFrame | None) -> Stretches:
    if (length_m := np.ptp(channels_m)) > LONGEST_M:
        raise InputError(f"The picks span {length_m:,.0f} m; the limit is {LONGEST_M:,.0f} m.")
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
    route = np.array([*where.T, along.real, along.imag])
    return Stretches(middle_m, width_m, each, route, np.stack([places.real, places.imag], -1))


def _laid_out(distance_m: np.ndarray, cable: pd.DataFrame | None) -> np.ndarray:
    """x, y and depth; straight on wherever the route is not known."""
    if cable is None:
        return np.outer(distance_m, [1, 0, 0])
    low = cable["distance_m"].min()
    high = cable["distance_m"].max()
    inside = distance_m.clip(low, high)
    ahead, behind = (route_at(cable, (inside + step).clip(low, high)) for step in (100, -100))
    beyond = (distance_m - inside)[:, None] / 100
    return route_at(cable, inside) + (ahead - behind) * [1, 1, 0] * beyond
