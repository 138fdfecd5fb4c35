"""What a sensor on a whale cannot read: such values are masked, and a wrong unit is refused."""

from functools import reduce
from typing import NamedTuple

import numpy as np
import xarray as xr

from cetalab.errors import InputError, listing, refuse
from cetalab.feeding.extras.surfacings import LEVEL_M, ZeroOffset
from cetalab.feeding.tags import GRAVITY, noted

LARGEST_OFFSET_M = ZeroOffset.largest_offset_m


class Limits(NamedTuple):
    low: float
    high: float
    unit: str
    most_outside: float = 0.02  # a larger share of the samples means another unit


LIMITS = {
    "depth_m": Limits(-LARGEST_OFFSET_M, 3500, "metres, positive down"),
    # Jiggle gives wild speeds for as long as the whale is at the surface.
    "speed_m_s": Limits(-0.5, 15, "m/s", most_outside=0.5),
    "acc_g": Limits(-200, 200, "g or m/s2"),
    "gyro_rad_s": Limits(-35, 35, "rad/s"),
    "mag_ut": Limits(-np.inf, np.inf, "any unit"),  # only its direction is used
    "pitch": Limits(-np.pi / 2 - 0.01, np.pi / 2 + 0.01, "radians"),
    "roll": Limits(-2 * np.pi - 0.01, 2 * np.pi + 0.01, "radians"),
    "heading": Limits(-2 * np.pi - 0.01, 2 * np.pi + 0.01, "radians"),
}
# The range of a whole record's median size.
TYPICAL = {"speed_m_s": (0, 6), "acc_g": (0.7, 1.4), "gyro_rad_s": (0, 2)}
# What loggers write for a missing value, with either sign, as they do anything larger.
FILLS = [0, 99, 100, 999, 1000, 9999, 10_000, 32_767, 32_768, 65_535]
LARGE_FILL = 99_999
ACC_FILLS = [-99, -99.9, -99.99]  # which a hard knock could give, but not exactly
FASTEST_DIVE_M_S = 15
LARGEST_STEP_M = 5  # of a coarse or noisy sensor
TYPICAL_OF = 20_000  # samples, which are enough for a median


def screen(tag: xr.Dataset, *, file: str | None = None) -> xr.Dataset:
    """Mask and note what no sensor on a whale can read, and refuse a wrong unit.

    A logger's code for a missing value, such as −999, becomes NaN. Acceleration in m/s² becomes g.

    Parameters
    ----------
    file
        What an error should name, in place of the tag.
    """
    on = tag["on_whale"].to_numpy()
    problems: list[str] = []
    screened = {}
    notes = []
    for name in LIMITS:
        if name not in tag:
            continue
        recorded = tag.variables[name]
        try:
            values, note = possible(name, recorded.values, tag.rate_hz, on)
            values = _in_our_unit(name, values, on)
        except InputError as error:
            problems.append(str(error))
        else:
            notes.append(note)
            if values is not recorded.values:
                screened[name] = (recorded.dims, values)
    tag = noted(tag.assign(screened) if screened else tag, *notes)
    if "mouth_open" in tag:
        problems += label_faults(tag["mouth_open"].to_numpy())
    problems = problems or _surface_faults(tag["depth_m"].to_numpy()[on], tag.rate_hz)
    refuse(file or tag.name, problems)
    return tag


def possible(
    name: str, values: np.ndarray, rate_hz: float, on: np.ndarray | None = None
) -> tuple[np.ndarray, str]:
    """One of `LIMITS` with NaN for what it cannot be while ``on`` the whale, and a note of that."""
    limits = LIMITS[name]
    columns = values.reshape(len(values), -1)
    is_bad = (columns < limits.low) | (columns > limits.high) | np.isinf(columns)
    if name == "depth_m":
        is_bad[:, 0] |= _is_out_of_reach(columns[:, 0], rate_hz)
    elif name == "mag_ut":
        is_bad[_on_every_axis(columns == columns[:, :1])] = True
    elif name == "acc_g":  # which always feels gravity, unless it is dead
        is_bad[_on_every_axis(columns == 0)] = True
        is_bad |= np.isin(columns, ACC_FILLS)
    elif name == "speed_m_s" and not np.nansum(np.abs(columns)):
        is_bad |= columns == 0
    if not is_bad.any():
        return values, ""

    on = np.ones(len(values), bool) if on is None else on
    bad = columns[is_bad & on[:, None]]
    odd = bad[~is_fill(bad)]
    is_many = len(odd) > limits.most_outside * np.isfinite(columns[on]).sum()
    # One value over and over is a logger's own code, and no wrong unit.
    if name != "mag_ut" and is_many and (odd != odd[0]).any():
        raise InputError(
            f"{name} must be in {limits.unit}, but it runs from {np.nanmin(columns[on]):.4g} to "
            f"{np.nanmax(columns[on]):.4g}."
        )
    is_masked = is_bad.any(axis=1) & on
    if not is_masked.any():
        return values, ""
    examples = listing((f"{value:g}" for value in np.unique(bad)), most=3)
    note = f"{is_masked.sum():,} impossible sample(s) of {name} are taken as missing: {examples}."
    return np.where(is_masked[:, None], np.nan, columns).reshape(values.shape), note


def is_fill(values: np.ndarray) -> np.ndarray:
    size = np.abs(values).round()
    return np.isin(size, FILLS) | (size >= LARGE_FILL)


def label_faults(mouth_open: np.ndarray) -> list[str]:
    others = mouth_open[(mouth_open != 0) & (mouth_open != 1) & ~np.isnan(mouth_open)]
    if not len(others):
        return []
    found = listing((f"{value:g}" for value in np.unique(others)), most=3)
    return [f"mouth_open must be 1, 0, or empty where it was not seen. It also holds {found}."]


def typical_size(values: np.ndarray) -> float:
    """The median size of a series or of vectors; NaN if there are none."""
    some = values.reshape(len(values), -1)[:: 1 + len(values) // TYPICAL_OF]
    sizes = np.linalg.norm(some, axis=1)
    known = sizes[np.isfinite(sizes)]
    return float(np.median(known)) if len(known) else np.nan


def _on_every_axis(is_so: np.ndarray) -> np.ndarray:
    """``all(axis=1)``, which is slow along rows of three."""
    return reduce(np.logical_and, is_so.T)


def _in_our_unit(name: str, values: np.ndarray, on: np.ndarray) -> np.ndarray:
    if name not in TYPICAL or not on.any():
        return values
    typical = typical_size(values if on.all() else values[on])
    # Gravity gives the unit away, and real files state it wrongly.
    unit = GRAVITY if name == "acc_g" and typical > GRAVITY / 2 else 1
    low, high = TYPICAL[name]
    if typical / unit < low or typical / unit > high:
        raise InputError(
            f"{name} must be in {LIMITS[name].unit}, but it is typically {typical:.3g}."
        )
    return values if unit == 1 else values / unit


def _is_out_of_reach(depth_m: np.ndarray, rate_hz: float) -> np.ndarray:
    """Steady values that the whale would have had to leap to and from, such as a fill of 999."""
    is_out = np.zeros(len(depth_m), bool)
    rows = np.flatnonzero(np.isfinite(depth_m))
    depths = depth_m[rows]
    reach_m = LARGEST_STEP_M + FASTEST_DIVE_M_S * np.diff(rows) / rate_hz
    landings = 1 + np.flatnonzero(np.abs(np.diff(depths)) > reach_m)
    if not len(landings):
        return is_out
    starts = np.append(0, landings)
    lengths = np.diff(starts, append=len(depths))
    is_steady = np.minimum.reduceat(depths, starts) == np.maximum.reduceat(depths, starts)
    is_code = is_steady & np.isin(np.abs(depths[starts]).round(), FILLS)
    # A stretch at either end has only one leap, and may be a whale at rest on the surface.
    is_steady[[0, -1]] = is_code[[0, -1]] & (np.abs(depths[[0, -1]]) > LARGEST_OFFSET_M)
    # What lies between two fills is sound.
    is_steady[1:-1] &= is_code[1:-1] | ~(is_code[:-2] & is_code[2:])
    is_out[rows] = np.repeat(is_steady, lengths)
    # A small fill, such as -1, is within reach of the surface. One leap to it gives all away.
    others = depths[~is_out[rows] & (depths > LIMITS["depth_m"].low)]
    highest_m = others.min(initial=0)
    is_apart = not ((others > highest_m) & (others < highest_m + LEVEL_M)).any()
    if highest_m < 0 and is_apart and highest_m in depths[np.append(landings - 1, landings)]:
        is_out |= depth_m == highest_m
    return is_out


def _surface_faults(depth_m: np.ndarray, rate_hz: float) -> list[str]:
    known = depth_m[np.isfinite(depth_m)]
    if not len(known):
        return ["It has no depths from time on the whale."]
    shallowest, deepest = np.percentile(known[:: 1 + len(known) // TYPICAL_OF], [0.1, 99.9])
    is_upside_down = -shallowest > max(ZeroOffset.usual_offset_m, deepest)
    must_breathe = len(known) / rate_hz > ZeroOffset.longest_dive_s
    never_surfaces = shallowest > LARGEST_OFFSET_M and must_breathe
    if not (is_upside_down or never_surfaces):
        return []
    return [
        f"Depth runs from {shallowest:.1f} to {deepest:.1f}. It must be in metres, positive "
        "down, and near 0 at the surface."
    ]
