"""Trace the whistle in a box, where the paper's analyst clicked and dragged."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import xarray as xr

from cetalab.errors import InputError, listing
from cetalab.whistles.measurement import grids, path_search, steps
from cetalab.whistles.measurement.grids import Cells, Field
from cetalab.whistles.measurement.rocca import MIN_POINTS
from cetalab.whistles.measurement.spectrograms import (
    PAPERS_RESOLUTION,
    Resolution,
    Sound,
    as_audio,
    describe_box,
    spectrogram,
)

LONGEST_BOX_S = 30  # the search keeps 37 scores for every cell of a box in memory
STEP_COST = 16  # of a jump in frequency: what a loud whistle gains in two frames
HARMONICS = (4, 3, 2)  # that a path may be; the highest first, since a fourth is a second too
FUNDAMENTAL_DB = 6  # over the noise, for a cell below a path to be taken for its fundamental
FUNDAMENTAL_SHARE = 0.45  # of the path must have such a cell below it
NEAR_BINS = 4  # either side of where the fundamental should be, within which it is traced
LOPSIDED = 0.5  # a path whose margin on one side is under this share of the other is at the edge
SNUG = 0.5  # of that path's wider margin: another whose margins are both less fits the box better
SNUG_BINS = 16  # 750 Hz, and no more, since a loose box says nothing of what it was drawn round
MORE_BENDING = 16  # bins a frame in all: a path that bends more has only visited a neighbour
EQUAL_POWER = np.float32(16)  # 12 dB, beyond which no ridge is better in the search for that other
CLEAR_DB = 7  # over the noise, which it must be for CLEAR_SHARE of where the two paths differ
CLEAR_SHARE = 0.75
CONTOUR = pd.Index(["time_s", "frequency_hz", "snr_db"])

type Tracer = Callable[[xr.DataArray], pd.DataFrame]


def best_path(spectrogram: xr.DataArray) -> pd.DataFrame:
    """The contour that gathers the most level while bending least, from one side to the other.

    Of all paths with one bin in each frame of the paper's grid, dynamic programming finds the
    highest sum of::

        max(15.6 tanh((level - 3.7) / 35), -2) - cost of the slope - cost of the bend or the step

    The level is in dB over the noise. A steep whistle is smeared, so the steeper the path, the more
    bins its level is taken over. If a whistle lies at a half, a third or a quarter of that path's
    frequency, the path was a harmonic, and the one below is traced. A path that jumps between two
    whistles gives way to one that keeps to one, and a path to one side of the box to a clear one
    that fills it. Each point is then moved to the centre of the power about it, and the contour is
    laid on the spectrogram's own grid. The method is ours; the paper's whistles were traced by
    hand.

    Parameters
    ----------
    spectrogram
        As `spectrogram` gives it.

    Returns
    -------
    contour
        A row for each frame: ``time_s``, ``frequency_hz``, and the ``snr_db`` there.
    """
    cells = Cells.of(spectrogram)
    if not cells.snr_db.size:
        return pd.DataFrame(columns=CONTOUR, dtype=float)
    field = Field.of(cells)
    path = path_search.path_across(field.power, STEP_COST)
    if _changes_voice(field, path):
        path = _one_voice(field, path)
    near_fundamental = _near_fundamental(field, path)
    if near_fundamental is not None:
        path = path_search.path_across(field.power * near_fundamental, STEP_COST)
    else:
        path = _the_one_boxed(field, path)
    known_s = field.time_s(np.arange(len(path)))
    known_hz = field.frequency_hz(grids.centred(field.power, 0, path))
    bins = grids.nearest(cells.frequency_hz, grids.between_frames(cells.time_s, known_s, known_hz))
    columns = [cells.time_s, cells.frequency_hz[bins], cells.snr_db[np.arange(len(bins)), bins]]
    return pd.DataFrame(np.column_stack(columns), columns=CONTOUR, copy=False)


def trace(
    path: Sound,
    *,
    begin_s: float,
    end_s: float,
    low_hz: float,
    high_hz: float,
    channel: int = 1,
    resolution: Resolution = PAPERS_RESOLUTION,
    tracer: Tracer = best_path,
) -> pd.DataFrame:
    """The contour in a box of a sound file: the `best_path` through its `spectrogram`.

    A box that is too small to measure, or lies in dead sound, is refused.

    Parameters
    ----------
    begin_s, end_s, low_hz, high_hz
        The box, in seconds from the start of the file. It may reach beyond the file or above
        Nyquist.
    tracer
        A function of your own in place of `best_path`. It takes the spectrogram, and gives a
        DataFrame of ``time_s`` and ``frequency_hz``.

    Returns
    -------
    contour
        A row for each frame: ``time_s``, ``frequency_hz``, and the ``snr_db`` there.
    """
    box = {"begin_s": begin_s, "end_s": end_s, "low_hz": low_hz, "high_hz": high_hz}
    snr_db = checked_spectrogram(path, **box, channel=channel, resolution=resolution)
    contour = with_levels(tracer(snr_db), snr_db, needs=["time_s", "frequency_hz"])
    if len(contour) < MIN_POINTS:
        raise InputError(f"{describe_box(**box)} gave a trace of under {MIN_POINTS} points.")
    return contour


def checked_spectrogram(
    path: Sound, *, channel: int, resolution: Resolution, **box: float
) -> xr.DataArray:
    """The `spectrogram` of a box, which is refused if no whistle could be traced in it."""
    file = as_audio(path)
    if not (0 < box["end_s"] - box["begin_s"] <= LONGEST_BOX_S and box["high_hz"] > box["low_hz"]):
        raise InputError(
            f"{describe_box(**box)} must end after it begins, within {LONGEST_BOX_S} s, and its "
            "top be above its bottom."
        )
    snr_db = spectrogram(file, **box, channel=channel, resolution=resolution)
    if len(snr_db) < MIN_POINTS:
        raise InputError(
            f"{describe_box(**box)} holds under {MIN_POINTS} frames of {file.path.name}, which "
            f"lasts {file.seconds:g} s and reaches {file.rate_hz / 2:g} Hz."
        )
    if snr_db.coords.variables["is_dead"].values.mean() > 0.5:
        raise InputError(
            f"{describe_box(**box)} lies where channel {channel} of {file.path.name} is dead."
        )
    return snr_db


def _changes_voice(field: Field, path: np.ndarray) -> bool:
    return steps.changes_voice(steps.Track(field.power, 0, 1, path))


def _one_voice(field: Field, path: np.ndarray) -> np.ndarray:
    """In place of a path that jumps to a neighbour, one that no loudness draws aside, if any."""
    other = path_search.path_across(np.minimum(field.power, EQUAL_POWER), path_search.NO_STEP)
    return path if _changes_voice(field, other) else other


def _near_fundamental(field: Field, path: np.ndarray) -> np.ndarray | None:
    """The cells at a half, third or quarter of a path's frequency, if a whistle lies along them."""
    n_frames, n_bins = field.power.shape
    frames = np.arange(n_frames)[:, None]
    for harmonic in HARMONICS:
        below = np.round((path + field.first_bin) / harmonic).astype(int) - field.first_bin
        is_in_view = (below >= 0) & (path - below > 2 * NEAR_BINS)
        if not is_in_view.any():
            continue
        about = (below[:, None] + [-1, 0, 1]).clip(0, n_bins - 1)
        is_loud = field.power[frames, about].max(axis=1) > 10 ** (FUNDAMENTAL_DB / 10)
        if (is_in_view & is_loud).mean() > FUNDAMENTAL_SHARE:
            return np.abs(np.arange(n_bins) - below.clip(min=0)[:, None]) <= NEAR_BINS
    return None


def _the_one_boxed(field: Field, path: np.ndarray) -> np.ndarray:
    """That path or, if a louder neighbour drew it to one side of the box, the one that fits."""
    n_frames, n_bins = field.power.shape
    below = path.min()
    above = n_bins - 1 - path.max()
    if min(below, above) >= LOPSIDED * max(below, above):
        return path
    reach = min(int(SNUG * max(below, above)), SNUG_BINS) + 1
    first = 0 if below > above else n_bins - reach
    empty_side = field.power[:, first : first + reach]
    frame, at = divmod(int(empty_side.argmax()), reach)
    if empty_side[frame, at] < EQUAL_POWER:
        return path
    equal = np.minimum(field.power, EQUAL_POWER)
    other = path_search.path_across(equal, STEP_COST, through=(frame, int(first + at)))
    is_apart = np.abs(other - path) > NEAR_BINS
    if not is_apart.any() or max(other.min(), n_bins - 1 - other.max()) >= reach:
        return path
    if _bending(other) > _bending(path) + MORE_BENDING:
        return path
    about = (other[:, None] + [-1, 0, 1]).clip(0, n_bins - 1)
    is_clear = field.snr_db[np.arange(n_frames)[:, None], about].max(axis=1) > CLEAR_DB
    if is_clear[is_apart].mean() < CLEAR_SHARE or _near_fundamental(field, other) is not None:
        return path
    return other


def _bending(path: np.ndarray) -> int:
    return np.abs(np.diff(path, 2)).sum()


def stacked(contours: Sequence[pd.DataFrame], names: Sequence[object]) -> pd.DataFrame:
    """Contours as one table, in which each has its name as its ``whistle``."""
    every = pd.concat(contours or [pd.DataFrame(columns=CONTOUR, dtype=float)], ignore_index=True)
    whistle = pd.Index(names, dtype=None if names else int).repeat(list(map(len, contours)))
    return every.assign(whistle=whistle)[["whistle", *CONTOUR]]


def with_levels(points: pd.DataFrame, snr_db: xr.DataArray, *, needs: list[str]) -> pd.DataFrame:
    """Check what a tracer or a finder gave, and add the levels if it left those out."""
    if not isinstance(points, pd.DataFrame) or not all(name in points for name in needs):
        found = listing(points) if isinstance(points, pd.DataFrame) else type(points).__name__
        raise InputError(
            f"Your function must give a DataFrame of {listing(needs)}. It gave: {found}."
        )
    if "snr_db" in points:
        return points
    points = points[needs].dropna().reset_index(drop=True)
    places = {name: xr.DataArray(points[name].to_numpy(float)) for name in snr_db.dims}
    return points.assign(snr_db=snr_db.sel(places, method="nearest").to_numpy())
