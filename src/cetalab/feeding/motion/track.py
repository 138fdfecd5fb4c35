"""Where the whale went: dead reckoning, pulled through the known positions."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
import xarray as xr

from cetalab.feeding.motion import filters
from cetalab.feeding.motion.daylight import DAYLIGHT
from cetalab.feeding.motion.fluking import FILTER_PERIODS
from cetalab.feeding.tags import has_position, seconds, table_of
from cetalab.io import geography
from cetalab.io.pieces.disk_table import DiskTable


@dataclass(frozen=True, kw_only=True)
class Reckoning:
    """Which speed a track is made with.

    Attributes
    ----------
    assumed_m_s
        For a tag without one.
    trusted_below_m
        Nearer the surface jiggle measures the waves, so speed is carried across that time.
    """

    assumed_m_s: float = 1.5
    trusted_below_m: float = 2


def pseudotrack(tag: xr.Dataset, settings: Reckoning | None = None) -> pd.DataFrame:
    """A prepared tag's track, a row a second: metres east and north, and degrees if it has a fix.

    Each sample moves the whale by speed × cos(body orientation) / rate along its heading. The miss
    at each fix is spread evenly back to the one before and carried forward; ``free_east_m`` and
    ``free_north_m`` are without that. Without a heading there is no track.

    Parameters
    ----------
    settings
        A `Reckoning`.
    """
    if not can_be_tracked(tag):
        return pd.DataFrame(columns=["time_s", "east_m", "north_m"])
    time_s = seconds(tag)
    free_m = _dead_reckoning_m(tag, settings or Reckoning())
    rows = slice(None, None, max(1, round(tag.rate_hz)))
    track = pd.DataFrame(free_m[rows], columns=["east_m", "north_m"]).assign(time_s=time_s[rows])
    track = track.assign(**{name: tag[name].to_numpy()[rows] for name in ("depth_m", "daylight")})
    fixes = _anchors(tag)
    if len(fixes):
        project = geography.local_projection(*fixes[["latitude", "longitude"]].iloc[0], units="m")
        places = project(fixes["longitude"].to_numpy(), fixes["latitude"].to_numpy())
        for name, reckoned, fixed in zip(["east_m", "north_m"], free_m.T, places, strict=True):
            miss = fixed - np.interp(fixes["time_s"], time_s, reckoned)
            track[f"free_{name}"] = track[name] + miss[0]
            track[name] += np.interp(track["time_s"], fixes["time_s"], miss)
        track["longitude"], track["latitude"] = project(
            track["east_m"], track["north_m"], inverse=True
        )
    return track[track["depth_m"].notna()]


def can_be_tracked(tag: xr.Dataset) -> bool:
    return "heading" in tag and "body_orientation" in tag


def time_in_places(
    tracks: pd.DataFrame | DiskTable,
    *,
    zone: shapely.Geometry | None = None,
    bathymetry: str | Path | None = None,
    near_seafloor_m: float = 5,
    diving_m: float = 5,
) -> pd.DataFrame:
    """By daylight, the share of time inside a zone, and the share of diving near the seafloor.

    Parameters
    ----------
    zone, bathymetry
        A polygon, and the path of a netCDF grid of depths.
    near_seafloor_m, diving_m
        How near is near, and below which depth a whale is diving.
    """
    sums = []
    counts = []
    for placed in _placed(tracks):
        shares = pd.DataFrame(index=placed.index)
        where = placed[["longitude", "latitude"]].to_numpy().T
        if zone is not None:
            shares["inside_zone"] = geography.contains(zone, *where).astype(float)
        if bathymetry:
            above_m = geography.seafloor_depth(bathymetry, *where) - placed["depth_m"]
            is_counted = above_m.notna() & (placed["depth_m"] > diving_m)
            shares["near_seafloor"] = (above_m <= near_seafloor_m).astype(float).where(is_counted)
        by_light = shares.groupby(np.take(DAYLIGHT, placed["daylight"].to_numpy(int)))
        sums.append(by_light.sum())
        counts.append(by_light.count())
    if not sums:
        return pd.DataFrame(index=pd.Index([], name="daylight"))
    return _totals(sums) / _totals(counts)


def without_place(tracks: pd.DataFrame | DiskTable, whales: Iterable[str]) -> list[str]:
    """A sentence for each of those whales that `time_in_places` cannot count."""
    placed = {name for piece in _placed(tracks) for name in piece["whale"].unique()}
    return [
        f"{name} is not in time_in_places: a track needs pitch, heading and a position."
        for name in sorted(set(whales) - placed)
    ]


def _placed(tracks: pd.DataFrame | DiskTable) -> Iterator[pd.DataFrame]:
    """The rows that have a position, in pieces of which none is empty."""
    for piece in tracks.pieces() if isinstance(tracks, DiskTable) else [tracks]:
        if "latitude" in piece and piece["latitude"].notna().any():
            yield piece.dropna(subset="latitude")


def _totals(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """Tables by daylight added up, with a last row for all of it."""
    by_light = pd.concat(parts).groupby(level=0).sum()
    return pd.concat([by_light, by_light.sum().to_frame("all").T]).rename_axis("daylight")


def _dead_reckoning_m(tag: xr.Dataset, settings: Reckoning) -> np.ndarray:
    """East and north of the start, at each sample."""
    time_s = seconds(tag)
    speed = np.full(len(time_s), settings.assumed_m_s)
    if "speed_m_s" in tag:
        trusted = tag["speed_m_s"].where(tag["depth_m"] > settings.trusted_below_m).to_numpy()
        is_known = np.isfinite(trusted)
        if is_known.any():
            speed = np.interp(time_s, time_s[is_known], trusted[is_known])
    heading = tag["heading"].to_numpy().astype(float)
    pointing = np.column_stack([np.sin(heading), np.cos(heading)])
    low_hz = tag.fluking_low_hz
    course = filters.fir(pointing, tag.rate_hz, low_hz, FILTER_PERIODS / low_hz)
    ahead_m = speed * np.cos(tag["body_orientation"].to_numpy()) / tag.rate_hz
    scale = ahead_m / np.hypot(*course.T).clip(min=1e-9)
    return np.nancumsum(course * scale[:, None], axis=0)


def _anchors(tag: xr.Dataset) -> pd.DataFrame:
    """The fixes within the record or, without any, where the tag was put on."""
    fixes = table_of(tag, "fix").sort_values("time_s")
    fixes = fixes[fixes["time_s"].between(-1, seconds(tag)[-1] + 1)]
    if fixes.empty and has_position(tag):
        return pd.DataFrame({"time_s": [0.0], "latitude": tag.latitude, "longitude": tag.longitude})
    return fixes
