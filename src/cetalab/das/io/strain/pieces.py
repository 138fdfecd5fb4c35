"""A piece of evenly sampled strain, whether it lies in a file or in memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from cetalab.das.io.strain.quantities import DIFFERENCED, STRAIN
from cetalab.das.picking.cleaning_kernels import blank_dead
from cetalab.errors import InputError
from cetalab.io.files import check_claim

FINEST_M = 0.05  # between channels; distances in km that pass for metres are closer
MOST_CHANNELS = 1_000_000  # beyond which a header is taken to be damaged
READ_AT_ONCE = 2**24  # samples, which take 70 MB
GAUGE_M = 10  # over which velocity is differenced: the paper's spacing, an eighth of a note's wave
# On whose word a piece holds its quantity.
FROM_FILE = "the file"
FROM_PARAMETER = "the parameter"
ASSUMED = "assumed"

type Reader = Callable[[int, int], np.ndarray]


@dataclass(frozen=True, eq=False)
class Piece:
    """Evenly sampled strain. ``read(start, stop)`` gives those samples as (channel, time)."""

    read: Reader
    start: pd.Timestamp
    rate_hz: float
    n_samples: int
    distance_m: np.ndarray
    quantity: str = STRAIN  # empty if a file does not say, until `as_strain` settles it
    units: str = ""
    path: Path | None = None
    jitter_s: float = 0.0  # by which its time stamp may be off
    is_virtual: bool = False  # its samples lie in other files
    quantity_from: str = FROM_FILE
    recorded_as: str = ""  # the quantity in the file, where that was differenced

    @property
    def seconds(self) -> float:
        return self.n_samples / self.rate_hz

    def blocks(self, start: int, stop: int) -> Iterator[tuple[int, np.ndarray]]:
        """Those samples a little at a time, each block with the number of its first."""
        n_channels = len(self.distance_m)
        step = READ_AT_ONCE // n_channels
        for first in range(start, stop, step):
            end = min(first + step, stop)
            yield first, self.read(first, end).reshape(n_channels, end - first)

    @property
    def description(self) -> str:
        """What the samples are, and on whose word."""
        if self.quantity_from == ASSUMED:
            return f"{self.quantity}, assumed"
        return f"{self.recorded_as or self.quantity}, by {self.quantity_from}"


def as_strain(piece: Piece, quantity: str | None = None) -> Piece:
    """Settle what a piece holds, and turn velocity or displacement into strain rate or strain.

    A ``quantity`` overrules the header. Where neither says, it is taken for strain.
    """
    if not len(piece.distance_m) or not np.isfinite(piece.distance_m).all():
        raise InputError("It needs one channel or more, each with its distance along the fibre.")
    if why := why_not_metres(piece.distance_m):
        raise InputError(f"{why} Give distance in metres, or set its units to km.")
    if quantity is not None:
        units = piece.units if quantity == piece.quantity else ""
        piece = replace(piece, quantity=quantity, units=units, quantity_from=FROM_PARAMETER)
    elif not piece.quantity:
        piece = replace(piece, quantity=STRAIN, quantity_from=ASSUMED)
    return _differenced(piece) if piece.quantity in DIFFERENCED else piece


def check_shape(path: Path, n_channels: int, n_samples: int, *, is_virtual: bool) -> None:
    """Refuse an absurd header before anything is made to its size."""
    if not is_virtual:
        check_claim(path, n_channels * n_samples)
    if n_channels > MOST_CHANNELS:
        raise InputError(f"It has {n_channels:,} channels; the limit is {MOST_CHANNELS:,}.")
    if not n_channels * n_samples:
        raise InputError("It holds no samples.")


def why_not_metres(distance_m: np.ndarray) -> str:
    """Why these cannot be channels' distances in metres, or nothing."""
    channels_m = np.unique(distance_m)
    if len(channels_m) < 10 or np.ptp(channels_m) >= FINEST_M * (len(channels_m) - 1):
        return ""
    return (
        f"Its {len(channels_m):,} channels lie within {np.ptp(channels_m):.3g} m, which is too "
        "close for metres."
    )


def _differenced(piece: Piece) -> Piece:
    """Each new channel lies midway between two that are a gauge apart."""
    distance_m = piece.distance_m
    steps_m = np.diff(distance_m)
    if not len(steps_m) or not ((steps_m > 0).all() or (steps_m < 0).all()):
        raise InputError(
            f"It holds the fibre's {piece.quantity}, which gives strain only from two channels or "
            "more, in order of distance."
        )
    apart = int(np.clip(round(GAUGE_M / abs(np.median(steps_m))), 1, len(steps_m)))
    near_m = distance_m[:-apart]
    far_m = distance_m[apart:]
    return replace(
        piece,
        read=partial(_read_differences, piece.read, apart, far_m - near_m),
        distance_m=(near_m + far_m) / 2,
        quantity=DIFFERENCED[piece.quantity],
        units=f"({piece.units}) / m" if piece.units else "",
        recorded_as=piece.quantity,
    )


def _read_differences(
    read: Reader, apart: int, gauge_m: np.ndarray, start: int, stop: int
) -> np.ndarray:
    summed = read(start, stop)
    summed = np.array(summed, np.result_type(summed, np.float32), order="C")
    # Less a stuck channel, its neighbour would pass for strain with the whole fibre's in it.
    blank_dead(summed)
    return (summed[apart:] - summed[:-apart]) / gauge_m[:, None].astype(summed.dtype)
