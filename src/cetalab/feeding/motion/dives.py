"""Dives, their phases and shapes, as tagtools finds them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import xarray as xr

from cetalab.errors import InputError
from cetalab.feeding.extras.zero_offset import ZeroOffset, correct_offset
from cetalab.feeding.motion import filters
from cetalab.feeding.tags import (
    has_settings,
    is_prepared,
    noted,
    notes_of,
    with_series,
    with_settings,
)

CUT = "cut dive"  # by a gap or by an end of the record, so that its shape is unknown
PHASES = ["surface", "descent", "bottom", "ascent", CUT]
SHAPES = ["U", "V", "square"]
COLUMNS = ["start_s", "end_s", "max_depth_m", "bottom_start_s", "bottom_end_s"]
TIMES = ["start_s", "bottom_start_s", "bottom_end_s", "end_s"]
FILTER_S = 16  # the length of the filter that smooths the rate of sinking


@dataclass(frozen=True, kw_only=True)
class Dives:
    """What counts as a dive, and what gives it its shape.

    Attributes
    ----------
    surface_m, deeper_than_m
        A dive leaves and regains the first, and passes the second.
    bottom_fraction
        Of a dive's depth, below which is its bottom phase: 0.8 in the paper, 0.85 in its code.
    square_above, v_below
        Shares of the dive's time that are spent in the bottom phase. Between them it is a U.
    slow_m_s, search_s
        Each end is moved out, by up to that long, to where depth changes more slowly than this.
    late_ends
        As in the authors' code, whose filter of that change lags by 8 s, and which moves an end the
        whole way if depth never slows. Otherwise the ends are those of tagtools.
    """

    surface_m: float = 1
    deeper_than_m: float = 5
    bottom_fraction: float = 0.8
    square_above: float = 0.5
    v_below: float = 0.2
    slow_m_s: float = 0.25
    search_s: float = 20
    late_ends: bool = False

    def __post_init__(self) -> None:
        if not 0 < self.bottom_fraction < 1:
            raise InputError(
                f"bottom_fraction must be between 0 and 1, not {self.bottom_fraction}."
            )


def find_dives(
    tag: xr.Dataset, settings: Dives | None = None, *, bottom_fraction: float | None = None
) -> pd.DataFrame:
    """A row for each whole dive, with its times, ``max_depth_m`` and ``shape``.

    The bottom phase runs from the first to the last sample below ``bottom_fraction`` of the
    dive's depth. As in Kirkham et al. (2026), the shape is "square" if that takes over half of the
    dive, "V" if under a fifth, and otherwise "U". As in tagtools, sample n is at n / rate seconds
    counting from 1. A dive with a gap of over a second in it is left out.

    Parameters
    ----------
    tag
        If it has not been through `correct_offset`, that is done first. ``attrs["notes"]`` of the
        result has any doubt about it.
    settings
        A `Dives`.
    bottom_fraction
        In place of the one in ``settings``.
    """
    settings = settings or Dives()
    if bottom_fraction is not None:
        settings = replace(settings, bottom_fraction=bottom_fraction)
    if not (is_prepared(tag) or has_settings(tag, ZeroOffset)):
        tag = correct_offset(tag)
    on_whale = np.where(tag["on_whale"], tag["depth_m"], np.nan).astype(float)
    depth_m = filters.bridge_short_gaps(on_whale, tag.rate_hz)
    rows = []
    for first, stop in filters.runs(np.isfinite(depth_m)):
        for start, end in first + _bounds(depth_m[first:stop], tag.rate_hz, settings):
            dive_m = depth_m[start : end + 1]
            bottom = np.flatnonzero(dive_m > settings.bottom_fraction * dive_m.max())
            # tagtools puts the bottom phase one sample late.
            down, up = start + 1 + bottom[[0, -1]]
            rows.append([start + 1, end + 1, dive_m.max(), down + 1, up + 1])
    dives = pd.DataFrame(rows, columns=COLUMNS, dtype=float)
    share = (dives["bottom_end_s"] - dives["bottom_start_s"]) / (dives["end_s"] - dives["start_s"])
    dives[TIMES] /= tag.rate_hz
    rules = [share > settings.square_above, share >= settings.v_below]
    dives["shape"] = np.select(rules, ["square", "U"], "V")
    dives.attrs["notes"] = notes_of(tag)
    return dives.rename_axis("dive")


def add_dives(tag: xr.Dataset, settings: Dives | None = None) -> xr.Dataset:
    """Give each sample its ``dive`` from `find_dives` (-1 for none), ``phase`` and verdict.

    The verdict, ``shape_feeding``, is the usual one without video: the bottom phases of square and
    U dives are feeding. ``phase`` counts from 0 through surface, descent, bottom, ascent and a
    dive that a gap cuts, and is -1 without a depth.

    Parameters
    ----------
    settings
        A `Dives`.
    """
    settings = settings or Dives()
    dives = find_dives(tag, settings)
    depth_m = tag["depth_m"].to_numpy()
    number = np.full(len(depth_m), -1, np.int32)
    phase = np.where(np.isnan(depth_m), -1, 0).astype(np.int8)
    feeds = np.zeros(len(depth_m), bool)
    # Whatever part of this belongs to a whole dive is written over below.
    for start, stop in filters.runs(depth_m >= settings.surface_m):
        if depth_m[start:stop].max() > settings.deeper_than_m:
            phase[start:stop] = PHASES.index(CUT)
    edges = (dives[TIMES].to_numpy() * tag.rate_hz).round().astype(int) - [1, 2, 1, 0]
    for dive, (start, down, up, end) in enumerate(edges):
        number[start:end] = dive
        phase[start:down] = PHASES.index("descent")
        phase[down:up] = PHASES.index("bottom")
        phase[up:end] = PHASES.index("ascent")
        feeds[down:up] = dives["shape"].iat[dive] != "V"

    if dives.empty:
        tag = noted(tag, f"It has no whole dive below {settings.deeper_than_m:g} m.")
    if missing_s := int((np.isnan(depth_m) & tag["on_whale"].to_numpy()).sum()) / tag.rate_hz:
        tag = noted(tag, f"{missing_s:,.0f} s have no depth, and count in no total.")
    tag = with_series(tag, dive=number, phase=phase, shape_feeding=feeds)
    return with_settings(tag, settings).assign_attrs(bottom_fraction=settings.bottom_fraction)


def count_shapes(dives: pd.DataFrame, whales: Iterable[str]) -> pd.DataFrame:
    """How many dives of each shape each of those whales made."""
    counts = pd.crosstab(dives["whale"], dives["shape"])
    return counts.reindex(index=pd.Index(whales, name="whale"), columns=SHAPES, fill_value=0)


def _bounds(depth_m: np.ndarray, rate_hz: float, settings: Dives) -> np.ndarray:
    """First and last sample of each dive, moved out to where the whale is nearly level."""
    sinking = filters.fir(np.append(0, np.diff(depth_m)) * rate_hz, rate_hz, 0.25, FILTER_S)
    if settings.late_ends:
        lag = round(FILTER_S / 2 * rate_hz)
        sinking = np.pad(sinking, (lag, 0))[: len(depth_m)]
    reach = round(settings.search_s * rate_hz)
    if_never_level = reach if settings.late_ends else 0
    bounds = []
    for leaves, regains in filters.runs(depth_m >= settings.surface_m):
        is_cut = leaves == 0 or regains == len(depth_m)
        if is_cut or depth_m[leaves:regains].max() <= settings.deeper_than_m:
            continue
        earliest = max(leaves - 1 - reach, 0)
        slow = np.flatnonzero(sinking[earliest:leaves] < settings.slow_m_s)
        level = np.flatnonzero(sinking[regains : regains + reach + 1] > -settings.slow_m_s)
        start = earliest + (slow[-1] if len(slow) else 0)
        end = regains + (level[0] if len(level) else if_never_level)
        bounds.append((start, min(end, len(depth_m) - 1)))
    return np.array(bounds, int).reshape(-1, 2)
